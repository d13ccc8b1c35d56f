"""The tables and the method section of a similarity report."""

import pandas as pd

from pystim.paradigms.sections import of
from pystim.paradigms.similarity.matrices import PHYSICAL, Domain
from pystim.paradigms.similarity.options import Options
from pystim.paradigms.sources import is_people
from pystim.report.tables import Column, Style, Table, percent, plain, row_notes

KEYS = ["subset", "source", "reference"]
WHICH_INTERVAL = (
    "The interval over stimuli supports claims about the domain, and is wide with few of them. The one "
    "over repetitions reflects only a model's sampling noise, for these stimuli and this prompt."
)
REVERSED_SIGN = (
    "The sign of physical distance is reversed: *r* is positive when closer stimuli are rated more alike."
)


def make_tables(rows: pd.DataFrame, domains: list[Domain], options: Options) -> list[Table]:
    stub = [Column("Domain", "subset")] if any(domain.name for domain in domains) else []
    order = {(d.name, source): None for d in domains for source in d.means}
    made = [
        _correlations(rows, stub, list(order), options),
        _differences(rows, stub, options),
        _reliability(rows, stub, options),
        _published(rows),
    ]
    return [table for table in made if not table.data.empty]


def _both_intervals(rows: pd.DataFrame, analysis: str) -> pd.DataFrame:
    repetitions = of(rows, analysis, "repetitions")[[*KEYS, "conf_low", "conf_high"]]
    return of(rows, analysis, "stimuli").merge(repetitions, "left", KEYS, suffixes=("", "_repetitions"))


def _interval_columns(options: Options, style: Style) -> list[Column]:
    level = percent(options.conf_level)
    return [
        Column(f"{level} CI, stimuli", ("conf_low", "conf_high"), style),
        Column(f"{level} CI, repetitions", ("conf_low_repetitions", "conf_high_repetitions"), style),
    ]


def _remarks(rows: pd.DataFrame) -> list[str]:
    """Rows' notes, less the counts of a few undefined resamples, which results.csv keeps."""
    minor = r"(^|; )undefined in \d{1,2} of \d{4,} resamples"
    notes = rows["note"].str.replace(minor, "", regex=True).str.removeprefix("; ").str.split("; ")
    return row_notes(rows.assign(note=notes), "subset", "source")


def _correlations(
    rows: pd.DataFrame, stub: list[Column], order: list[tuple[str, str]], options: Options
) -> Table:
    data = pd.DataFrame(order, columns=KEYS[:2]).merge(_both_intervals(rows, "correlation"))
    for analysis in ("mantel", "partial_mantel"):
        test = of(rows, analysis)[[*KEYS, "estimate", "p_value"]]
        data = data.merge(test, "left", KEYS, suffixes=("", f"_{analysis}"))
    references = list(data["reference"].unique())
    columns = [*stub, Column("Source", "source")]
    columns += [Column("Reference", "reference")] * (len(references) > 1)
    columns += [Column("Pairs", "n", "count"), Column("*r*", "estimate", "bounded")]
    columns += [*_interval_columns(options, "bounded"), Column("*p*", "p_value_mantel", "p")]
    note = [
        "*r* is the Pearson correlation of mean ratings over pairs of different stimuli.",
        *[REVERSED_SIGN] * (PHYSICAL in references),
        WHICH_INTERVAL,
        f"*p* is from a one-sided Mantel test with up to {options.permutations:,} permutations, "
        "not corrected for the number of tests.",
    ]
    if not of(rows, "partial_mantel").empty:
        columns += [
            Column("*r*~partial~", "estimate_partial_mantel", "bounded"),
            Column("*p*~partial~", "p_value_partial_mantel", "p"),
        ]
        note.append(
            "The partial test holds linear physical distance constant, where the domain has one. Its "
            "*p* is far too small if similarity falls off along a curve, as it mostly does, so read it "
            "only as a description."
        )
    named = {name: "People's Ratings" for name in references if is_people(name)} | {
        PHYSICAL: "Physical Distance"
    }
    target = named.get(references[0], plain(references[0])) if len(references) == 1 else "the Reference"
    note += _remarks(rows[rows["analysis"].isin(["correlation", "mantel", "partial_mantel"])])
    return Table(
        "correlations", f"Correlations of Similarity Ratings With {target}", data, columns, note, len(stub)
    )


def _differences(rows: pd.DataFrame, stub: list[Column], options: Options) -> Table:
    columns = [
        *stub,
        Column("Source", "source"),
        Column("Compared with", "reference"),
        Column("Δ*r*", "estimate", "number"),
    ]
    note = [
        "Δ*r* is the difference between correlations with the reference, on the pairs that the "
        "compared sources all rated. The intervals are not corrected for the number of comparisons.",
        WHICH_INTERVAL,
        *_remarks(of(rows, "difference")),
    ]
    data = _both_intervals(rows, "difference")
    columns += _interval_columns(options, "number")
    return Table(
        "differences", "Differences Between the Sources' Correlations", data, columns, note, len(stub)
    )


def _reliability(rows: pd.DataFrame, stub: list[Column], options: Options) -> Table:
    data = of(rows, "split_half")
    for analysis in ("spearman_brown", "ceiling"):
        data = data.merge(
            of(rows, analysis)[["subset", "estimate"]], on="subset", suffixes=("", f"_{analysis}")
        )
    columns = [
        *stub,
        Column("Source", "source"),
        Column("*N*", "n", "count"),
        Column("Split-half *r*", "estimate", "bounded"),
        Column(f"{percent(options.conf_level)} of halvings", ("conf_low", "conf_high"), "bounded"),
        Column("Spearman-Brown", "estimate_spearman_brown", "bounded"),
        Column("Noise ceiling", "estimate_ceiling", "bounded"),
    ]
    note = [
        "*N* counts participants. Split-half *r* is the mean over 1,000 random halvings of them.",
        "The noise ceiling, the square root of the Spearman-Brown reliability, is the *r* that a perfect "
        "model can expect. Compare models with it rather than with split-half *r*, which rests on half "
        "the data.",
        *_remarks(data),
    ]
    return Table("reliability", "Reliability of the Reference Ratings", data, columns, note)


def _published(rows: pd.DataFrame) -> Table:
    published = of(rows, "published")
    data = published.pivot(index="subset", columns="term", values="estimate")
    data = data.reindex(index=published["subset"].unique(), columns=["physical", "split_half"]).reset_index()
    columns = [
        Column("Domain", "subset"),
        Column("*r* with physical distance", "physical", "bounded"),
        Column("Split-half *r*", "split_half", "bounded"),
    ]
    note = [
        "These figures are not from this study. Split-half *r* is as published by Marjieh et al. (2023), "
        "and *r* with physical distance is computed from the mean ratings that they published.",
        REVERSED_SIGN,
    ]
    return Table("published", "Published Figures for People", data, columns, note)


def _size(source: str, ratings: pd.DataFrame) -> str:
    people = ratings["participant"].replace("", None).nunique()
    if not is_people(source) or people < 2:
        return f"{len(ratings):,} valid ratings by {plain(source)}"
    others = (ratings["participant"] == "").sum()
    more = f", and {others:,} values for pairs that are tied to no participant" * int(others > 0)
    return f"{len(ratings) - others:,} valid ratings by {plain(source)} ({people:,} participant ids){more}"


def methods(rows: pd.DataFrame, trials: pd.DataFrame, options: Options) -> list[str]:
    done, measures = set(rows["analysis"]), set(trials["measure"])
    valid = trials[trials["status"] == "ok"]
    sizes = "; ".join(_size(str(source), own) for source, own in valid.groupby("source"))
    sentences = {
        f"There were {sizes}.": True,
        "Ratings were averaged for each pair of different stimuli, over both orders and all "
        "participants or repetitions.": True,
        "Dissimilarities were reversed.": "dissimilarity" in measures,
        "Confusion probabilities *p* became similarities as the square root of "
        "*p*~ab~*p*~ba~/(*p*~aa~*p*~bb~).": "confusion" in measures,
        "Each source's means were correlated with the reference (Pearson's *r*), with two "
        f"{percent(options.conf_level)} intervals from {options.draws:,} resamples each. One resamples "
        "stimuli, leaves out the pairs of a stimulus with its own copy, and takes percentiles. The "
        "other, as in Marjieh et al. (2024), resamples whole repetitions and takes a normal interval "
        "around *r* from the *SD* of the resamples.": "correlation" in done,
        f"Correlations were tested with one-sided Mantel tests (Mantel, 1967; up to "
        f"{options.permutations:,} permutations).": "mantel" in done,
        "Partial Mantel tests (Smouse et al., 1986) held physical distance constant.": "partial_mantel"
        in done,
        "The reference's split-half reliability is the mean *r* over 1,000 random halvings of "
        "participants, and the noise ceiling is the square root of its "
        "Spearman-Brown correction.": "split_half" in done,
        f"The random seed was {options.seed}.": "correlation" in done or "split_half" in done,
    }
    return [" ".join(sentence for sentence, applies in sentences.items() if applies)]
