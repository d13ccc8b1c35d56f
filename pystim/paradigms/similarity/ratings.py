"""The trials by domain, as all of the measures use them."""

import functools
from dataclasses import dataclass

import pandas as pd

from pystim.elicitation.embeddings import FROM_VECTORS
from pystim.errors import PystimError, in_prose
from pystim.inputs.text import natural_key
from pystim.measures import ceilings
from pystim.measures.rows import subset_column
from pystim.measures.sources import choose_reference, in_categories, reference_hint
from pystim.paradigms.similarity import stimuli
from pystim.paradigms.similarity.matrices import PHYSICAL, Domain, build_domain
from pystim.paradigms.similarity.options import Options
from pystim.report import counts
from pystim.report.tables import Column, row_notes
from pystim.stats.results import join_notes, tidy_rows


@dataclass(frozen=True)
class Ratings:
    trials: pd.DataFrame
    ordered: pd.DataFrame
    """The same trials, with sources and domains as categories in the report's order."""
    sources: list[str]
    reference: str
    domains: list[Domain]
    options: Options

    @property
    def domain_column(self) -> list[Column]:
        return subset_column("Domain", [domain.name for domain in self.domains])

    @functools.cached_property
    def noun(self) -> str:
        """What the report calls the values, as no one rated a brain's matrix or an encoder's."""
        has_vectors = FROM_VECTORS in self.trials
        return "similarities" if has_vectors or (self.trials["measure"] != "similarity").any() else "ratings"

    @functools.cached_property
    def reliability(self) -> pd.DataFrame:
        """The reference's, with the noise ceiling that follows from it."""
        return pd.concat([_reliability(domain, self.options) for domain in self.domains])

    @property
    def notes(self) -> list[str]:
        notes = _reference_notes(self.domains, self.reference, self.sources)
        for domain in self.domains:
            notes += domain.warnings
        for domain in self.domains:
            for source, remark in (*domain.failures.items(), *domain.remarks.items()):
                notes.append(f"{domain.prefix}{source}: {remark}.")
        return notes


def prepare(trials: pd.DataFrame, options: Options) -> Ratings:
    trials = counts.with_analyzed(trials)
    reference = choose_reference(trials["source"].unique().tolist(), options.reference, [PHYSICAL])
    built_in = [name for name in stimuli.domains() if (trials["domain"] == name).any()]
    names = [*built_in, *sorted(set(trials["domain"]) - set(built_in), key=natural_key)]
    ordered = in_categories(trials, reference, domain=names)
    domains = [build_domain(name, ordered[ordered["domain"] == name], reference, options) for name in names]
    _check_something_is_usable(domains, ordered)
    return Ratings(trials, ordered, list(ordered["source"].cat.categories), reference, domains, options)


def table_notes(rows: pd.DataFrame) -> list[str]:
    """Rows' notes, less the counts of a few undefined resamples, which results.csv keeps."""
    minor = r"(^|; )undefined in \d{1,2} of \d{4,} resamples"
    notes = rows["note"].str.replace(minor, "", regex=True).str.removeprefix("; ").str.split("; ")
    return row_notes(rows.assign(note=notes), "subset", "source")


def _check_something_is_usable(domains: list[Domain], trials: pd.DataFrame) -> None:
    """One failed source does not stop the others, but a report of failures alone is an error."""
    failures = [f"{d.prefix}{source} ({why})" for d in domains for source, why in d.failures.items()]
    described = any(d.reference is None and d.usable for d in domains)
    if failures and not described and not any(domain.compared for domain in domains):
        losses = " ".join(counts.loss_notes(trials))
        raise PystimError(
            f"Nothing can be compared: {'; '.join(failures[:4])}. {losses} Check the "
            "ratings; `pystim annotate` lists a run's replies. A small local (hf:) model needs "
            "forced_choice = true to give valid ones.".replace("  ", " ")
        )


def _reliability(domain: Domain, options: Options) -> pd.DataFrame:
    ratings = domain.ratings[domain.ratings["source"] == domain.reference]
    compared = domain.ratings[domain.ratings["source"].isin(domain.compared)]
    if domain.compared:
        ratings = ceilings.on_items_of(compared, ratings, ["a", "b"])
    if domain.reference in domain.failures:
        return tidy_rows([])
    rows = ceilings.reliability(ratings, "rating", ["a", "b"], "participant", options)
    rows = rows.assign(source=domain.reference, subset=domain.name)
    sources_by_pair = compared.groupby(["a", "b"])["source"].nunique()
    if sources_by_pair.nunique() > 1:
        uneven = "for all pairs that any compared source rated, though some rated fewer"
        rows["note"] = [join_notes(note, uneven) for note in rows["note"]]
    return rows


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
    if reference != PHYSICAL:
        notes += reference_hint(sources, reference)
    return notes
