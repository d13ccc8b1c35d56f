"""The valid answers, and what kind of sample each source is."""

import functools
from dataclasses import dataclass, field
from enum import Enum

import pandas as pd

from pystim.errors import listing
from pystim.inputs.folders import is_people
from pystim.inputs.labels import as_categories
from pystim.inputs.personas import PERSONA, has_personas, personas_in
from pystim.measures.sources import (
    choose_reference,
    from_runs,
    in_categories,
    in_report_order,
    reference_hint,
)
from pystim.paradigms.questionnaire.key import read_key
from pystim.paradigms.questionnaire.options import Options
from pystim.report import counts
from pystim.stats.psychometrics import subscale_scores


class Unit(Enum):
    """What a source's participants are."""

    RESPONDENT = "respondents"
    REPETITION = "repetitions"
    UNKNOWN = "answers or shares without participants"


@dataclass
class Sample:
    trials: pd.DataFrame
    valid: pd.DataFrame
    key: pd.DataFrame
    """The `item`, `subscale` and `reverse` of the items that have a subscale."""
    reference: str
    units: dict[str, Unit]
    """By source, in the order of the report."""
    notes: list[str] = field(default_factory=list)

    def sources(self, *units: Unit) -> list[str]:
        return [source for source, unit in self.units.items() if unit in units]

    @functools.cached_property
    def ends(self) -> pd.DataFrame:
        """Each item's `scale_min` and `scale_max`."""
        return self.trials.groupby("item")[["scale_min", "scale_max"]].first()

    def of(self, source: str) -> pd.DataFrame:
        return self.valid[self.valid["source"] == source]

    def answers(self, source: str, repetition: int = 1) -> pd.DataFrame:
        """A row for each participant and a column for each item. A persona counts once, as a person does."""
        rows = self.of(source)
        if self.units[source] is Unit.RESPONDENT and has_personas(rows):
            personas = personas_in(rows)
            repetitions = rows.groupby(personas)["participant"].transform(
                lambda own: as_categories(own).cat.codes + 1
            )
            rows = rows.assign(participant=personas)[repetitions == repetition]
        return rows.pivot(index="participant", columns="item", values="response")

    def subscales(self, answers: pd.DataFrame) -> dict[str, pd.DataFrame]:
        """These answers by subscale, with the reversed items recoded."""
        recoded = {}
        for subscale, key in self.key[self.key["item"].isin(answers.columns)].groupby("subscale", sort=False):
            recoded[subscale] = answers[key["item"]].copy()
            for item in key.loc[key["reverse"], "item"]:
                recoded[subscale][item] = self.ends.loc[item].sum() - answers[item]
        return recoded

    def scored(self, answers: pd.DataFrame) -> pd.DataFrame:
        """A column for each subscale."""
        subscales = self.subscales(answers)
        if not subscales or answers.empty:
            return pd.DataFrame(index=answers.index)
        # An item may be reversed in one subscale, and not in another.
        items = pd.concat(subscales, axis="columns")
        return subscale_scores(
            items, {name: [(name, item) for item in own] for name, own in subscales.items()}
        )

    @functools.cached_property
    def scores(self) -> dict[str, pd.DataFrame]:
        """By source, for those that have participants."""
        sources = self.sources(Unit.RESPONDENT, Unit.REPETITION)
        return {source: self.scored(self.answers(source)) for source in sources}

    def about(self, source: str) -> pd.DataFrame:
        """By participant, the columns that are the same in all of a participant's rows."""
        rows = self.of(source).dropna(axis="columns", how="all")
        by_participant = rows.groupby("participant")
        return by_participant.first().loc[:, by_participant.nunique().max() <= 1]


def prepare(trials: pd.DataFrame, options: Options) -> Sample:
    named = list(trials["source"].unique())
    reference = choose_reference(named, options.reference)
    trials = in_categories(counts.with_analyzed(trials), reference)
    valid = trials[trials["analyzed"]].astype({"source": "str"})
    counts.check_some_are_valid(trials, "answer")
    key = _key(trials, options)
    sources = in_report_order(valid["source"].unique(), reference)
    units = {source: _unit(valid[valid["source"] == source], source, options) for source in sources}
    sample = Sample(trials, valid, key[key["subscale"] != ""], reference, units)
    sample.notes = [*reference_hint(named, reference), *_about_units(sample), *_about_items(sample)]
    return sample


def _key(trials: pd.DataFrame, options: Options) -> pd.DataFrame:
    key = read_key(options.key) if options.key else trials.drop_duplicates("item")
    return key[["item", "subscale", "reverse"]]


def _unit(rows: pd.DataFrame, source: str, options: Options) -> Unit:
    if (rows["participant"] == "").any() or ("share" in rows and rows["share"].notna().any()):
        return Unit.UNKNOWN
    if has_personas(rows):
        return Unit.RESPONDENT if rows[PERSONA].nunique() > 1 else Unit.REPETITION
    return Unit.REPETITION if source in options.repeated or from_runs(rows) else Unit.RESPONDENT


def _about_units(sample: Sample) -> list[str]:
    notes = []
    for source, unit in sample.units.items():
        rows = sample.of(source)
        if unit is Unit.UNKNOWN and "share" not in rows:
            notes.append(
                f"{source}: not every answer has a participant, so only its distributions are given."
            )
        if unit is Unit.RESPONDENT and not has_personas(rows) and not is_people(source):
            if source != sample.reference:
                notes.append(
                    f"The participants of {source} are taken to be different respondents. If they are "
                    "repetitions of one prompt, name the source with --repeated."
                )
        elif (
            unit is Unit.RESPONDENT
            and has_personas(rows)
            and rows["participant"].nunique() > rows[PERSONA].nunique()
        ):
            notes.append(
                f"{source}: scores and reliability are from each persona's first repetition, as a person "
                "answers once. The items' distributions use all repetitions."
            )
    return notes


def _about_items(sample: Sample) -> list[str]:
    if sample.key.empty:
        return ["No item has a subscale, so there are no scores. For those, name a table with --key."]
    notes = []
    if unkeyed := [item for item in sample.valid["item"].unique() if item not in set(sample.key["item"])]:
        notes.append(f"The items {listing(unkeyed)} are in no subscale, and so in no score.")
    scales = sample.key.join(sample.ends, "item").groupby("subscale")[["scale_min", "scale_max"]].nunique()
    if mixed := list(scales.index[scales.max(axis="columns") > 1]):
        notes.append(
            f"The scores of {listing(mixed)} average items on different scales, which weigh unequally."
        )
    for source in sample.units:
        answered = sample.key["item"].isin(sample.of(source)["item"].unique())
        is_begun = answered.groupby(sample.key["subscale"]).transform("any")
        if lacking := list(sample.key.loc[is_begun & ~answered, "item"].unique()):
            notes.append(
                f"{source} has no valid answer to {listing(lacking)}, so its scores rest on fewer items than "
                "the key has, and may differ from others' for that reason alone."
            )
    return notes
