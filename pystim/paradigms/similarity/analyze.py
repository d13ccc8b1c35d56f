"""From trials to a result."""

import pandas as pd

from pystim.errors import PystimError, in_prose, listing
from pystim.inputs.text import natural_key
from pystim.paradigms import headlines
from pystim.paradigms.sections import Section, assemble, of
from pystim.paradigms.similarity import explanations, orders, plots, stimuli, tables
from pystim.paradigms.similarity.matrices import PHYSICAL, Domain, build_domain
from pystim.paradigms.similarity.options import Options
from pystim.paradigms.sources import choose_reference, in_report_order
from pystim.report import counts
from pystim.report.result import Result
from pystim.stats.mantel import mantel_rows
from pystim.stats.resampling import correlate_ratings, split_half
from pystim.stats.results import join_notes, tidy_rows

MEAN_OF_OTHERS = "mean of others"
FEWEST_TO_SPLIT, FEWEST_REPETITIONS = 4, 5


def analyze(trials: pd.DataFrame, options: Options) -> Result:
    trials = counts.with_analyzed(trials)
    reference = choose_reference(trials["source"].unique().tolist(), options.reference, [PHYSICAL])
    sources = in_report_order(trials["source"], reference)
    built_in = [name for name in stimuli.domains() if (trials["domain"] == name).any()]
    names = [*built_in, *sorted(set(trials["domain"]) - set(built_in), key=natural_key)]
    ordered = trials.astype({"source": pd.CategoricalDtype(sources), "domain": pd.CategoricalDtype(names)})
    domains = [build_domain(name, ordered[ordered["domain"] == name], reference, options) for name in names]
    losses = counts.loss_notes(ordered)
    _check_something_is_usable(domains, losses)

    statistics = [*_correlations(domains, options), *_mantel_tests(domains, options)]
    statistics += [rows for domain in domains for rows in (*_reliability(domain, options), _failures(domain))]
    rows = pd.concat(map(tidy_rows, [*statistics, _published(domains)]), ignore_index=True)
    self_pairs = ["Pairs of a stimulus with itself are counted here and enter no correlation."]
    statuses = counts.status_table(ordered, "domain", self_pairs * bool((trials["a"] == trials["b"]).any()))
    sections = [
        Section(
            [rows],
            tables.make_tables(rows, domains, options),
            plots.make_figures(rows, domains, sources, reference, options),
            tables.methods(rows, trials, options),
            [*_reference_notes(domains, reference, sources), *losses, *_domain_notes(domains)],
        ),
        orders.order_bias(ordered, options.seed),
        explanations.commonest_words(ordered),
        Section([counts.status_rows(ordered, "domain")], [statuses]),
    ]
    return assemble("Similarity Judgments", trials, sections)


def _check_something_is_usable(domains: list[Domain], losses: list[str]) -> None:
    """One failed source does not stop the others, but a report of failures alone is an error."""
    failures = [f"{d.prefix}{source} ({why})" for d in domains for source, why in d.failures.items()]
    described = any(d.reference is None and len(d.failures) < len(d.means) for d in domains)
    if failures and not described and not any(domain.compared for domain in domains):
        raise PystimError(
            f"Nothing can be compared: {'; '.join(failures[:4])}. {' '.join(losses)} Check the "
            "ratings; `pystim annotate` lists a run's replies. A small local (hf:) model needs "
            "forced_choice = true to give valid ones.".replace("  ", " ")
        )


def _labeled(rows: pd.DataFrame, domain: Domain) -> pd.DataFrame:
    notes = [join_notes(domain.remarks.get(row.source), row.note) for row in rows.itertuples()]
    sign = "; sign of distance reversed" if domain.reference == PHYSICAL else ""
    repetitions = rows["source"].map(domain.ratings.groupby("source")["participant"].nunique())
    is_rough = (rows["term"] == "repetitions") & repetitions.between(2, FEWEST_REPETITIONS - 1)
    rough = f"the interval over repetitions is too narrow with fewer than {FEWEST_REPETITIONS} of them"
    notes = [join_notes(note, rough * applies) for note, applies in zip(notes, is_rough, strict=True)]
    return rows.assign(subset=domain.name, note=notes, method=rows["method"] + sign)


def _correlations(domains: list[Domain], options: Options) -> list[pd.DataFrame]:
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


def _mantel_tests(domains: list[Domain], options: Options) -> list[pd.DataFrame]:
    owners, tests = [], []
    for domain in domains:
        for source in domain.compared:
            shared = domain.means[source].notna().any() & domain.target.notna().any()
            given = {"x": domain.means[source], "y": domain.target, "control": domain.closeness}
            matrices = {role: m.loc[shared, shared] for role, m in given.items() if m is not None}
            is_partial = "control" in matrices and domain.reference != PHYSICAL
            for roles in (["x", "y"], ["x", "y", "control"])[: 1 + is_partial]:
                owners.append((domain, source))
                tests.append({role: matrices[role] for role in roles})
    results = mantel_rows(tests, permutations=options.permutations, seed=options.seed)
    return [
        _labeled(rows.assign(source=source, reference=domain.reference), domain)
        for (domain, source), rows in zip(owners, results, strict=True)
    ]


def _reliability(domain: Domain, options: Options) -> list[pd.DataFrame]:
    ratings = domain.ratings[domain.ratings["source"] == domain.reference]
    # The ceiling depends on the pairs, so it is for those that the correlations rest on.
    compared = domain.ratings[domain.ratings["source"].isin(domain.compared)].drop_duplicates(
        ["source", "a", "b"]
    )
    raters = compared.groupby(["a", "b"]).size()
    if domain.compared:
        ratings = ratings[pd.MultiIndex.from_frame(ratings[["a", "b"]]).isin(raters.index)]
    if ratings["participant"].nunique() < FEWEST_TO_SPLIT or domain.reference in domain.failures:
        return []
    result = split_half(
        ratings, "rating", ["a", "b"], "participant", conf_level=options.conf_level, seed=options.seed
    )
    rows = result.tidy().assign(source=domain.reference, subset=domain.name)
    uneven = "for all pairs that any compared source rated, though some rated fewer" * (raters.nunique() > 1)
    return [rows.assign(note=[join_notes(note, uneven) for note in rows["note"]])]


def _failures(domain: Domain) -> pd.DataFrame:
    row = {"analysis": "correlation", "reference": domain.reference, "subset": domain.name}
    return pd.DataFrame(
        row | {"source": source, "term": term, "note": why}
        for source, why in domain.failures.items()
        for term in ("stimuli", "repetitions")
        if domain.reference not in (None, source)
    )


def _published(domains: list[Domain]) -> pd.DataFrame:
    """People's figures, for whole built-in domains in which no people's data were given."""
    whole = [
        domain.name
        for domain in domains
        if domain.is_built_in and domain.reference in (None, PHYSICAL) and "human" not in domain.means
        if len(domain.stimuli) == len(stimuli.built_in(domain.name))
    ]
    published = pd.read_csv(stimuli.DATA / "published.csv")
    return published[published["subset"].isin(whole)]


def _reference_notes(domains: list[Domain], reference: str, sources: list[str]) -> list[str]:
    notes = []
    lacking = f"There are no ratings by {reference!r}"
    for used, outcome in (
        (PHYSICAL, "the reference is physical distance"),
        (None, "ratings are only described"),
    ):
        names = [domain.name for domain in domains if domain.reference == used]
        if names and not (used == reference == PHYSICAL):
            where = f" for {in_prose(names)}" if all(names) else ""
            cause = "There are no physical values" if reference == PHYSICAL else lacking
            notes.append(f"{cause}{where}, so {outcome}.")
    if reference not in (*sources, PHYSICAL) and len(sources) > 1:
        notes.append(
            f"The sources are {listing(sources)}. If one of them is people, name it with --reference."
        )
    return notes


def _domain_notes(domains: list[Domain]) -> list[str]:
    notes = [warning for domain in domains for warning in domain.warnings]
    for domain in domains:
        for remarks in (domain.failures, domain.remarks):
            notes += [f"{domain.prefix}{source}: {remark}." for source, remark in remarks.items()]
    return notes


def headline(rows: pd.DataFrame) -> pd.DataFrame:
    shown = of(rows, "correlation", "stimuli")
    ceilings = of(rows, "ceiling")
    return headlines.beside_people(
        shown.assign(label="r with " + shown["reference"], is_bounded=True),
        ceilings.assign(label="r with " + ceilings["source"], benchmark_label="noise ceiling"),
        headlines.published(rows, "physical", f"r with {PHYSICAL}").assign(
            benchmark_label="people's published data"
        ),
    )
