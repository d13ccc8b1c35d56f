"""How the first free choice changes with the horizon, and how choices improve after it."""

from pathlib import Path

import pandas as pd

from pystim.errors import PystimError, listing
from pystim.measures.claims import Claim
from pystim.measures.findings import Finding, Measures
from pystim.measures.indices import Index, indices
from pystim.measures.lines import line_figure
from pystim.measures.players import Players, cell_means, players_of
from pystim.measures.rows import SOURCE
from pystim.measures.statuses import statuses
from pystim.paradigms.horizon.design import FORCED_TRIALS
from pystim.paradigms.horizon.options import Options
from pystim.paradigms.horizon.trials import GAME
from pystim.report.tables import Column, Table, interval_column, row_notes

MORE_INFORMATION = Claim(
    "directed exploration",
    "The less known option was chosen more often in long games, which is directed exploration,",
    "The less known option was chosen less often in long games",
)
MORE_NOISE = Claim(
    "random exploration",
    "Choices followed the means less closely in long games, which is random exploration,",
    "Choices followed the means more closely in long games",
)
DIRECTED = Index("exploration", "directed", "Directed exploration", "b", "binomial", MORE_INFORMATION)
RANDOM = Index("exploration", "random", "Random exploration", "a:b", "binomial", MORE_NOISE, sign=-1)
METHOD = (
    "The first free choice was fitted by a logistic regression on the difference between the true means "
    "and on the horizon, coded as ±1. Directed exploration is the horizon's effect on choosing the less "
    "known option, and random exploration is minus the interaction where both were equally known (Wilson "
    "et al., 2014)."
)
SHARES = {"high_information": "Less known option", "low_mean": "Lower observed mean"}


def first_choices(valid: pd.DataFrame) -> pd.DataFrame:
    """`y` if the target was chosen, with its advantage `a` and the horizon `b`.

    The target is the less known option, or with equal information the right one.
    """
    forced = valid[valid["trial"] <= FORCED_TRIALS]
    seen = forced.groupby([*GAME, "choice"])["reward"].agg(["size", "mean"]).unstack()
    seen = seen.reindex(columns=pd.MultiIndex.from_product([["size", "mean"], ["left", "right"]]))
    seen = seen[seen["size"].sum(axis="columns", skipna=False) == FORCED_TRIALS]
    about = {"_left": seen["size", "left"], "_lead": seen["mean", "right"] - seen["mean", "left"]}
    rows = valid[valid["trial"] == FORCED_TRIALS + 1].join(pd.DataFrame(about), GAME, "inner")
    rows = rows.dropna(subset=["mean_left", "mean_right"])
    is_target_right, is_right = rows["_left"] >= 2, rows["choice"] == "right"
    advantage, is_equal = rows["mean_right"] - rows["mean_left"], rows["_left"] == 2
    chose_target = (is_right == is_target_right).astype(float)
    is_long = rows["horizon"] > rows.groupby("source")["horizon"].transform("min")
    return rows.assign(
        y=chose_target,
        a=advantage.where(is_target_right, -advantage),
        b=2.0 * is_long - 1,
        information=is_equal.map({True: "equal", False: "unequal"}),
        high_information=chose_target.mask(is_equal),
        low_mean=(is_right == (rows["_lead"] < 0)).astype(float).where(is_equal & (rows["_lead"] != 0)),
        length=rows["horizon"].map("horizon {:g}".format),
    )


def exploration(players: Players, options: Options) -> Finding:
    first = first_choices(players.valid)
    if first.empty:
        raise PystimError(
            "No game has four forced trials that show both options, and then a valid free choice."
        )
    is_equal = first["information"] == "equal"
    models = [(first[~is_equal], [DIRECTED]), (first[is_equal], [RANDOM])]
    title = "Directed and Random Exploration"
    finding = indices("exploration", title, models, players.reference, options.conf_level, METHOD)
    finding.question = "Does a player explore more when there are more choices left?"
    finding.methods += players.methods
    finding.notes += [*players.notes, *_doubts(players, first)]
    curves = first.groupby(["source", "information", "length", "a"], sort=False)["y"].mean().reset_index()
    points = pd.DataFrame(
        {
            "panel": curves["source"] + ", " + curves["information"] + " information",
            "line": curves["length"],
            "position": curves["a"],
            "estimate": curves["y"],
            "order": curves["source"].factorize()[0],
        }
    ).sort_values(["order", "panel", "line", "position"])
    note = "The target is the less known option, or with equal information the right one."
    labels = {"x": "Target's mean minus the other's", "y": "Target chosen"}
    finding.figures += line_figure("choice_curves", "The First Free Choice", note, points, **labels)
    return finding


def _doubts(players: Players, first: pd.DataFrame) -> list[str]:
    notes = []
    answered = players.valid[players.valid["trial"] == FORCED_TRIALS + 1].groupby("source").size()
    for source, own in first.groupby("source", sort=False):
        if lost := answered[source] - len(own):
            notes.append(
                f"{source}: {lost:,} games lack their means, or four forced trials with both options."
            )
        if own["horizon"].nunique() != 2:
            notes.append(
                f"{source} has the horizons {listing(sorted(own['horizon'].astype(int).unique()))}, and two "
                "are expected. All but the shortest count as long. If games were broken off, add a column "
                "horizon."
            )
    return notes


def shares(players: Players, options: Options) -> Finding:
    first = first_choices(players.valid).sort_values("horizon", kind="stable")
    rows = pd.concat(
        cell_means(first, name, ["length"], options.conf_level, is_share=True).assign(
            analysis=name, label=label
        )
        for name, label in SHARES.items()
    ).rename(columns={"length": "term"})
    columns = [Column("Choice", "label"), Column("Game", "term"), SOURCE, Column("Games", "n", "count")]
    columns += [Column("Share", "estimate", "bounded"), interval_column(options.conf_level, "bounded")]
    note = (
        "The first share is of games with unequal information, and the second of the others, less any ties."
    )
    return Finding(
        [rows],
        [Table("shares", "Exploratory First Choices", rows, columns, [note, *row_notes(rows, "source")], 2)],
    )


def learning(players: Players, options: Options) -> Finding:
    valid = players.valid
    free = valid[valid["trial"] > FORCED_TRIALS].dropna(subset=["mean_left", "mean_right"])
    free = free[free["mean_left"] != free["mean_right"]]
    is_better = (free["choice"] == "right") == (free["mean_right"] > free["mean_left"])
    free = free.assign(better=is_better.astype(float), position=free["trial"] - FORCED_TRIALS)
    curve = cell_means(free, "better", ["horizon", "position"], options.conf_level, is_share=True)
    lines = curve["horizon"].map("horizon {:g}".format)
    curve = curve.assign(
        analysis="learning", term=lines + curve["position"].map(", choice {:g}".format), line=lines
    )
    means = cell_means(valid, "reward", [], options.conf_level, is_share=False).assign(
        analysis="reward", term="mean"
    )
    points, title = (
        curve.assign(panel=curve["source"]).sort_values("horizon", kind="stable"),
        "Choices of the Better Option",
    )
    return Finding(
        rows=[curve, means],
        figures=line_figure(
            "learning",
            title,
            "The better option has the higher true mean.",
            points,
            x="Free choice",
            y="Share",
        ),
    )


def counts(players: Players, _options: Options) -> Finding:
    free = players.trials[players.trials["trial"] > FORCED_TRIALS]
    return statuses(free.assign(subset=""), "subset", ["Forced trials are not counted."])


analyze = Measures(
    "Horizon Task",
    lambda trials, options: players_of(trials, options.reference),
    [exploration, shares, learning, counts],
    Path(__file__).with_name("guides.toml"),
)
