"""How closely each source's similarities follow the reference's."""

import pandas as pd

from pystim.inputs.folders import is_people
from pystim.measures.dots import dot_figure
from pystim.measures.findings import Finding, combined
from pystim.measures.rows import COMPARED_WITH, SOURCE, both_interval_columns, of, with_noise_interval
from pystim.paradigms.similarity import statements
from pystim.paradigms.similarity.matrices import PHYSICAL, REVERSED_SIGN, Domain
from pystim.paradigms.similarity.options import Options
from pystim.paradigms.similarity.ratings import Ratings, table_notes
from pystim.report.figures import Figure
from pystim.report.lettering import literal
from pystim.report.tables import Column, Table, percent, plain
from pystim.stats.mantel import mantel_rows
from pystim.stats.resampling import correlate_ratings
from pystim.stats.results import join_notes, tidy_rows

MEAN_OF_OTHERS = "mean of others"
FEWEST_REPETITIONS = 5
KEYS = ["subset", "source", "reference"]
WHICH_INTERVAL = (
    "The interval over stimuli supports claims about the domain, and is wide with few of them. The one "
    "over repetitions reflects only a model's sampling noise, for these stimuli and this prompt."
)


def correlations(ratings: Ratings, options: Options) -> Finding:
    parts = [*_correlation_rows(ratings.domains, options), *_mantel_rows(ratings.domains, options)]
    parts += map(_failure_rows, ratings.domains)
    rows = pd.concat(map(tidy_rows, parts), ignore_index=True)
    if rows.empty:
        return Finding()
    main = of(rows, "correlation", "stimuli")
    finding = Finding(
        rows=[rows],
        tables=[_correlation_table(rows, ratings, options), _difference_table(rows, ratings, options)],
        figures=_figure(_both_intervals(rows, "correlation"), ratings, options),
        methods=_methods(set(rows["analysis"]), options),
        headline=[main.assign(label="r with " + main["reference"], is_bounded=True, chance=0)],
    )
    return combined([finding, statements.correlations(main, ratings)])


def _correlation_rows(domains: list[Domain], options: Options) -> list[pd.DataFrame]:
    domains = [domain for domain in domains if domain.compared]
    sets = []
    for domain in domains:
        ratings = domain.ratings[domain.ratings["source"].isin(domain.compared)]
        sets.append((ratings.astype({"source": pd.CategoricalDtype(domain.compared)}), domain.target))
    results = correlate_ratings(sets, draws=options.draws, conf_level=options.conf_level, seed=options.seed)
    for domain, rows in zip(domains, results, strict=True):
        is_difference = rows["analysis"] == "difference"
        rows["reference"] = (
            rows["reference"].replace("", MEAN_OF_OTHERS).where(is_difference, domain.reference)
        )
        rows.loc[is_difference, "method"] = f"difference in r with {domain.reference}; " + rows["method"]
    return [_labeled(rows, domain) for domain, rows in zip(domains, results, strict=True)]


def _mantel_rows(domains: list[Domain], options: Options) -> list[pd.DataFrame]:
    compared, tests = [], []
    for domain in domains:
        for source in domain.compared:
            shared = domain.means[source].notna().any() & domain.target.notna().any()
            test = {"x": domain.means[source].loc[shared, shared], "y": domain.target.loc[shared, shared]}
            compared.append((domain, source))
            tests.append(test)
            if domain.closeness is not None and domain.reference != PHYSICAL:
                compared.append((domain, source))
                tests.append(test | {"control": domain.closeness.loc[shared, shared]})
    results = mantel_rows(tests, permutations=options.permutations, seed=options.seed)
    return [
        _labeled(rows.assign(source=source, reference=domain.reference), domain)
        for (domain, source), rows in zip(compared, results, strict=True)
    ]


def _labeled(rows: pd.DataFrame, domain: Domain) -> pd.DataFrame:
    repetitions = domain.ratings.groupby("source")["participant"].nunique()
    rough = f"the interval over repetitions is too narrow with fewer than {FEWEST_REPETITIONS} of them"
    notes = []
    for row in rows.itertuples():
        note = join_notes(domain.remarks.get(row.source), row.note)
        if row.term == "repetitions" and 2 <= repetitions.get(row.source, 0) < FEWEST_REPETITIONS:
            note = join_notes(note, rough)
        notes.append(note)
    sign = "; sign of distance reversed" if domain.reference == PHYSICAL else ""
    return rows.assign(subset=domain.name, note=notes, method=rows["method"] + sign)


def _failure_rows(domain: Domain) -> pd.DataFrame:
    rows = []
    for source, why in domain.failures.items():
        if domain.reference not in (None, source):
            rows += [{"source": source, "term": term, "note": why} for term in ("stimuli", "repetitions")]
    return pd.DataFrame(rows).assign(analysis="correlation", reference=domain.reference, subset=domain.name)


def _both_intervals(rows: pd.DataFrame, analysis: str) -> pd.DataFrame:
    return with_noise_interval(of(rows, analysis, "stimuli"), of(rows, analysis, "repetitions"))


def _correlation_table(rows: pd.DataFrame, ratings: Ratings, options: Options) -> Table:
    order = [(domain.name, source) for domain in ratings.domains for source in domain.means]
    data = pd.DataFrame(order, columns=KEYS[:2]).merge(_both_intervals(rows, "correlation"))
    for analysis in ("mantel", "partial_mantel"):
        test = of(rows, analysis)[[*KEYS, "estimate", "p_value"]]
        data = data.merge(test, "left", KEYS, suffixes=("", f"_{analysis}"))
    references = list(data["reference"].unique())
    columns = [*ratings.domain_column, SOURCE]
    if len(references) > 1:
        columns.append(Column("Reference", "reference"))
    columns += [Column("Pairs", "n", "count"), Column("*r*", "estimate", "bounded")]
    columns += both_interval_columns("repetitions", options.conf_level, "bounded")
    columns.append(Column("*p*", "p_value_mantel", "p"))
    note = [f"*r* is the Pearson correlation of mean {ratings.noun} over pairs of different stimuli."]
    if PHYSICAL in references:
        note.append(REVERSED_SIGN)
    note += [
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
    note += table_notes(rows[rows["analysis"] != "difference"])
    values = "Similarity Ratings" if ratings.noun == "ratings" else "Similarities"
    title = f"Correlations of {values} With {_reference_title(references, ratings.noun)}"
    return Table("correlations", title, data, columns, note, len(ratings.domain_column))


def _reference_title(references: list[str], noun: str) -> str:
    if len(references) != 1:
        return "the Reference"
    if references[0] == PHYSICAL:
        return "Physical Distance"
    return f"People's {noun.capitalize()}" if is_people(references[0]) else plain(references[0])


def _difference_table(rows: pd.DataFrame, ratings: Ratings, options: Options) -> Table:
    stub = ratings.domain_column
    columns = [*stub, SOURCE, COMPARED_WITH, Column("Δ*r*", "estimate", "number")]
    columns += both_interval_columns("repetitions", options.conf_level, "number")
    note = [
        "Δ*r* is the difference between correlations with the reference, on the pairs that the "
        "compared sources all rated. The intervals are not corrected for the number of comparisons.",
        WHICH_INTERVAL,
        *table_notes(of(rows, "difference")),
    ]
    title = "Differences Between the Sources' Correlations"
    return Table("differences", title, _both_intervals(rows, "difference"), columns, note, len(stub))


def _figure(data: pd.DataFrame, ratings: Ratings, options: Options) -> list[Figure]:
    ceilings = of(ratings.reliability, "ceiling").set_index("subset")["estimate"]
    data = data.dropna(subset="estimate")
    data = data.assign(panel=data["subset"], dashed_at=data["subset"].map(ceilings), subset="")
    references = list(data["reference"].unique())
    axis = "$r$ with the reference"
    if len(references) == 1:
        axis = f"$r$ with {literal(references[0])}"
    else:
        data["panel"] += " (" + data["reference"] + ")"
    note = "Thin ones are over stimuli, and thick ones over repetitions."
    if data["dashed_at"].notna().any():
        note += " A dashed line is the noise ceiling."
    if PHYSICAL in references:
        note += f" {REVERSED_SIGN}"
    title = "Correlation With the Reference"
    return dot_figure(
        "correlations", title, data, options.conf_level, note, shared_axis=axis, line_at=0, is_bounded=True
    )


def _methods(analyses: set[str], options: Options) -> list[str]:
    sentences = [
        "Each source's means were correlated with the reference (Pearson's *r*), with two "
        f"{percent(options.conf_level)} intervals from {options.draws:,} resamples each. One resamples "
        "stimuli, leaves out the pairs of a stimulus with its own copy, and takes percentiles. The "
        "other, as in Marjieh et al. (2024), resamples whole repetitions and takes a normal interval "
        "around *r* from the *SD* of the resamples."
    ]
    if "mantel" in analyses:
        sentences.append(
            "Correlations were tested with one-sided Mantel tests (Mantel, 1967; up to "
            f"{options.permutations:,} permutations)."
        )
    if "partial_mantel" in analyses:
        sentences.append("Partial Mantel tests (Smouse et al., 1986) held physical distance constant.")
    return [*sentences, f"The random seed was {options.seed}."]
