"""The amounts that are given, and how far a source's whole distribution is from people's."""

from typing import Any

import pandas as pd

from pystim.measures.claims import Claim, Statistic, described, judged
from pystim.measures.findings import Finding, combined
from pystim.measures.players import cell_means
from pystim.measures.rows import P_VALUE, SOURCE, kept_together, subset_column
from pystim.measures.sources import belonging_to
from pystim.paradigms.game.choices import MATCH
from pystim.paradigms.game.moves import Moves
from pystim.paradigms.game.options import Options
from pystim.report import figures
from pystim.report.figures import in_order
from pystim.report.tables import Column, Table, interval_column, row_notes
from pystim.stats.distributions import PERMUTATIONS, tenths, turing_test, wasserstein_test
from pystim.stats.regression import from_reference


def amounts(moves: Moves, options: Options) -> Finding:
    rows, level, reference = moves.amounts, options.conf_level, moves.players.reference
    if rows.empty:
        return Finding()
    means = cell_means(rows, "y", ["game"], level, is_share=False).rename(columns={"game": "subset"})
    means = kept_together(means, "subset").assign(analysis="amount", term="mean")
    gaps = from_reference(means, reference, level).assign(
        analysis="amount_difference", method="Welch's t test"
    )
    stubs = subset_column("Game", means["subset"])
    columns = [
        *stubs,
        SOURCE,
        Column("Moves", "n", "count"),
        Column("*M*", "estimate", "number"),
        interval_column(level),
    ]
    theirs = belonging_to(reference, "amounts")
    claim = Claim(
        f"a difference from {theirs}",
        f"Amounts were higher than {theirs}",
        f"Amounts were lower than {theirs}",
    )
    statistic = Statistic("difference", level, "*t*")
    # What a trustee has is not the stake.
    stakes = rows[rows["game"] != "trust trustee"].groupby("game")["stake"].max()
    finding = Finding(
        rows=[means, gaps],
        tables=[Table("amounts", "Mean Amounts", means, columns, row_notes(means, "source"), len(stubs))],
        figures=figures.paged(
            "amounts",
            "Distribution of the Amounts",
            "Each point is a tenth of the range, such as the amounts from 50 to 59.",
            _histograms(rows),
            _draw,
            "game",
        ),
        headline=[means.assign(label="Mean amount", chance=means["subset"].map(stakes / 2))],
    )
    return combined(
        [finding, described(means, "The mean amount was {}.", statistic), judged(gaps, claim, statistic)]
    )


def _most(amounts: pd.DataFrame) -> float:
    """The top of one game's range: the stake, unless it is unknown or, as for a trustee, exceeded."""
    return amounts[["y", "stake"]].max().max() or 1


def _histograms(rows: pd.DataFrame) -> pd.DataFrame:
    parts = []
    for game, own in rows.groupby("game", sort=False):
        most = _most(own)
        shares = pd.crosstab(own["source"], tenths(own["y"], most), normalize="index")
        shares = shares.reindex(own["source"].unique(), columns=range(10), fill_value=0)
        long = shares.rename_axis(index="source", columns="bin").stack().rename("share").reset_index()
        parts.append(long.assign(game=game, amount=(long["bin"] + 0.5) * most / 10))
    return pd.concat(parts)


def _draw(shares: pd.DataFrame) -> Any:
    import plotnine as p9

    data = shares.assign(game=in_order(shares["game"]), source=in_order(shares["source"]))
    return p9.ggplot(data, p9.aes("amount", "share", color="source", shape="source")) + [
        p9.geom_line(size=0.5, show_legend=False),
        p9.geom_point(size=1.4, stroke=0.2),
        p9.scale_y_continuous(labels=figures.no_leading_zero),
        p9.labs(x="Amount", y="Share"),
        *figures.panels(data["game"], 1.9, shares["source"].unique(), scales="free_x"),
    ]


def distances(moves: Moves, options: Options) -> Finding:
    reference, found = moves.players.reference, []
    choices = moves.choices[moves.choices["is_comparable"]]
    matches = choices.groupby([*MATCH, "unit"], sort=False, as_index=False)["y"].mean()
    for game, values in pd.concat([matches, moves.amounts]).groupby("game", sort=False):
        people = values[values["source"] == reference]
        if people.empty:
            continue
        for source, own in values.groupby("source", sort=False):
            about = {"source": source, "reference": reference, "subset": game, "n": len(own)}
            if source != reference:
                test = wasserstein_test(own, people, options.seed)
                found.append(
                    about | {"analysis": "wasserstein", "estimate": test.distance, "p_value": test.p_value}
                )
                found.append(about | {"analysis": "sampling_floor", "estimate": test.floor})
            if game not in moves.targets:
                chances = turing_test(own["y"], people["y"], _most(pd.concat([own, people])))
                found += [
                    about | {"analysis": "turing", "term": term, "estimate": chance}
                    for term, chance in chances.items()
                ]
    rows = pd.DataFrame(found).reindex(
        columns=["analysis", "source", "reference", "subset", "term", "estimate", "p_value", "n"]
    )
    data = rows[rows["analysis"] == "wasserstein"]
    if data.empty:
        return Finding([rows])
    beside = rows.assign(name=rows["term"].astype(object).fillna(rows["analysis"])).pivot(
        index=["source", "subset"], columns="name", values="estimate"
    )
    theirs = belonging_to(reference, "distribution")
    claim = Claim(f"a distance from {theirs}", f"The distribution differed from {theirs}")
    stated = judged(data, claim, Statistic("distance", options.conf_level))
    table = _table(data.join(beside, ["source", "subset"]), reference)
    return Finding([rows], [table], methods=_methods(reference), results=stated.results)


def _methods(reference: str) -> list[str]:
    return [
        f"Distributions were compared with {belonging_to(reference, 'distribution')} by the Wasserstein "
        "distance: those of the amounts, or else those of each match's share of one action.",
        f"Its test and its floor, the mean distance if two sources were alike, are from {PERMUTATIONS:,} "
        "permutations of the participants.",
    ]


def _table(data: pd.DataFrame, reference: str) -> Table:
    stubs, note = subset_column("Game", data["subset"]), _methods(reference)
    columns = [
        *stubs,
        SOURCE,
        Column("Distance", "estimate", "number"),
        Column("Floor", "sampling_floor", "number"),
        P_VALUE,
    ]
    if "win" in data:
        columns += [Column(name.capitalize(), name, "bounded") for name in ("win", "tie", "loss")]
        note.append(
            "In the Turing test of Mei et al. (2024), an amount wins against one of the reference's if its "
            "tenth of the range is the more common there. Always giving the most common amount wins it, so "
            "read the distance too."
        )
    return Table("distances", "Distance of the Whole Distribution", data, columns, note, len(stubs))
