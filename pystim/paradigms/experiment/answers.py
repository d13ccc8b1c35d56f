"""The valid answers as numbers, and which sources can be compared."""

import itertools
from dataclasses import dataclass, field

import pandas as pd

from pystim.elicitation.reading import Status
from pystim.errors import PystimError, listing, suggestion
from pystim.inputs import numbers
from pystim.inputs.sheet import as_text
from pystim.inputs.text import natural_key
from pystim.paradigms.experiment import coding
from pystim.paradigms.experiment.options import TrialOptions
from pystim.paradigms.experiment.trials import codings, factors_of
from pystim.paradigms.sources import choose_reference, in_report_order, is_people
from pystim.report import counts

AFFIRMATIVE = ("yes", "true", "correct", "y", "ja", "wahr")
# More answers than this off a study's scale are no slips, but a measure of another kind.
MOST_OFF_SCALE = 0.2
SHARE, SURPRISAL, NUMBER = "share", "surprisal", "number"


@dataclass
class Answers:
    trials: pd.DataFrame
    rows: pd.DataFrame
    """The valid trials, with their number in `_y`, their label in `_label`, and `_cell` and `_variant`."""
    factors: dict[str, list[str]]
    reference: str
    people: list[str]
    target: str | None
    units: dict[str, str]
    """By source, in the order of the report. Only sources of one unit can be subtracted."""
    notes: list[str] = field(default_factory=list)

    @property
    def compared(self) -> list[str]:
        return [source for source in self.units if source != self.reference and self.reference in self.units]

    def of(self, source: str) -> pd.DataFrame:
        """With `_person` where participants are people. A model's repetitions are never that."""
        own = self.rows[self.rows["source"] == source]
        is_known = source in self.people and (own["participant"] != "").all()
        return own.assign(_person=own["participant"]) if is_known else own

    def lacking(self, rows: pd.DataFrame) -> str:
        present = set(rows["_cell"])
        absent = [
            cell for cell in map(" / ".join, itertools.product(*self.factors.values())) if cell not in present
        ]
        return f"failed: no valid answer in the condition {listing(absent)}" if absent else ""

    def measure(self, source: str) -> str:
        named = {
            SHARE: f"Share of “{self.target}”" if self.target else "Share",
            SURPRISAL: "Surprisal (bits)",
        }
        return named.get(self.units[source], "Response")


def prepare(trials: pd.DataFrame, options: TrialOptions) -> Answers:
    factors = factors_of(trials, options)
    sources = trials["source"].unique().tolist()
    people = _people(trials, options)
    reference = choose_reference(sources, options.reference or (people[0] if len(people) == 1 else None))
    rows = trials[trials["status"] == "ok"].astype(dict.fromkeys(factors, "str"))
    if rows.empty:
        raise PystimError(
            f"There is no valid answer to analyze. {' '.join(counts.loss_notes(trials))} `pystim "
            "annotate` lists "
            "the replies. A small local (hf:) model needs forced_choice = true, and free text needs "
            "codes, or a "
            "column response that you filled in."
        )
    is_label = rows["response"].map(lambda value: isinstance(value, str)).astype(bool)
    labels = _one_spelling(as_text(rows["response"])).where(is_label, "")
    target = _target(labels[is_label], trials, options)
    first, *rest = (rows[name] for name in factors)
    rules = rows.get(coding.COLUMN, pd.Series("", rows.index)).fillna("").astype("str")
    rows = rows.assign(
        _y=rows["response"].mask(is_label, labels == target).astype(float),
        _label=labels,
        _cell=first.str.cat(rest, sep=" / ") if rest else first,
        _rule=rules,
        _variant=rules + (as_text(rows["wording"]) if "wording" in rows else ""),
    )
    units, off_scale = _units(rows)
    trials = trials.assign(
        status=trials["status"].mask(trials.index.isin(off_scale), str(Status.OUT_OF_RANGE))
    )
    ordered = {source: units[source] for source in in_report_order(units, reference)}
    answers = Answers(trials, rows.drop(off_scale), factors, reference, people, target, ordered)
    answers.notes = _doubts(answers)
    return answers


def _from_runs(trials: pd.DataFrame) -> set[str]:
    return set(trials.loc[trials["finish"].fillna("") != "", "source"]) if "finish" in trials else set()


def _people(trials: pd.DataFrame, options: TrialOptions) -> list[str]:
    sources = trials["source"].unique().tolist()
    for source in options.people:
        if source not in sources:
            raise PystimError(f"--people: there is no source {source!r}. {suggestion(source, sources)}")
    named = [source for source in sources if is_people(source) or source in options.people]
    return named or [
        source for source in sources if source == options.reference and source not in _from_runs(trials)
    ]


def _one_spelling(labels: pd.Series) -> pd.Series:
    spellings = {label.casefold(): label for label in sorted(labels.unique())}
    return labels.str.casefold().map(spellings)


def _target(labels: pd.Series, trials: pd.DataFrame, options: TrialOptions) -> str | None:
    rules = codings(trials)
    known = {label.casefold(): label for rule in rules for label in rule.labels}
    known |= {label.casefold(): label for label in labels.unique()}
    declared = {rule.target for rule in rules if rule.target}
    if given := options.target or (declared.pop() if len(declared) == 1 else None):
        if given.casefold() not in known:
            hint = suggestion(given, known.values()) if known else "The answers are numbers, so leave it out."
            raise PystimError(f"--target: no answer is {given!r}. {hint}")
        return known[given.casefold()]
    if len(known) > 2:
        odd = [label for label in known.values() if numbers.is_number(label)]
        raise PystimError(
            f"The responses are the labels {listing(known.values())}. Name the one that counts as 1 "
            "with --target"
            f"{', or write all ratings as numbers' * bool(odd)}."
        )
    fitting = [known[word] for word in AFFIRMATIVE if word in known]
    return next(iter(fitting or sorted(known.values(), key=natural_key, reverse=True)), None)


def _units(rows: pd.DataFrame) -> tuple[dict[str, str], pd.Index]:
    """Each source's unit, and the rows of tables that lie off the scale which the runs share."""
    declared: dict[str, str] = {}
    ranges: dict[str, tuple[float, float]] = {}
    for source, own in rows.groupby("source"):
        rules = [coding.parse(text) for text in own["_rule"].unique() if text]
        kinds = {(rule.kind in ("choice", "text", "probability"), rule.scale) for rule in rules}
        if len(kinds) > 1:
            raise PystimError(
                f"{source} has answers on different scales. Analyze them apart, as two sources."
            )
        if (own["_label"] != "").any() or any(is_share for is_share, _ in kinds):
            declared[source], ranges[SHARE] = SHARE, (0, 1)
        elif rules and (scale := rules[0].scale):
            declared[source] = f"{scale[0]:g} to {scale[1]:g}"
            ranges[declared[source]] = scale
        elif rules:
            declared[source] = SURPRISAL
    units, off_scale = dict(declared), rows.index[:0]
    for source, own in rows[~rows["source"].isin(declared)].groupby("source"):
        units[source] = NUMBER if ranges or not rows["_y"].isin([0, 1]).all() else SHARE
        for unit, ends in ranges.items():
            if (is_off := ~own["_y"].between(*ends)).mean() <= MOST_OFF_SCALE:
                units[source], off_scale = unit, off_scale.union(own.index[is_off])
                break
    return units, off_scale


def _doubts(answers: Answers) -> list[str]:
    notes, runs = [], _from_runs(answers.trials)
    for source in answers.units:
        own = answers.of(source)
        if source in answers.people and "_person" not in own:
            notes.append(
                f"{source}: not every answer has a participant, so answers were averaged by item, and the "
                "intervals ignore that people differ. Add a column participant."
            )
        if not answers.people and source not in runs:
            notes.append(
                f"{source} is taken to be a model, so its answers were averaged by item. If it is "
                "people, add "
                f"--people {source}."
            )
        if source not in runs and answers.units[source] == NUMBER and len(strays := _strays(own["_y"])):
            notes.append(
                f"{source}: the responses {listing(f'{value:g}' for value in strays)} lie far from the "
                "others. "
                "If they are codes for no answer, state the scale with --scale."
            )
    if (
        answers.target
        and answers.rows["_label"].isin(["", answers.target]).all()
        and answers.rows["_label"].any()
    ):
        notes.append(f"Every labeled answer is {answers.target!r}.")
    reference = set(answers.of(answers.reference)["item"])
    for source in answers.compared:
        if answers.units[source] != answers.units[answers.reference]:
            notes.append(
                f"{source} and {answers.reference} did not answer on one scale, so their effects and "
                "answers are "
                "not compared, only correlated. If they did, recode one of them."
            )
        own = set(answers.of(source)["item"])
        if not own & reference:
            raise PystimError(
                f"{source} has the items {listing(sorted(own, key=natural_key), 4)}, and {answers.reference} "
                f"{listing(sorted(reference, key=natural_key), 4)}. Items are matched by label, so "
                "label them alike."
            )
        if odd := sorted(own ^ reference, key=natural_key):
            notes.append(
                f"Only one of {source} and {answers.reference} has valid answers to the items "
                f"{listing(odd)}, "
                "so these are left out of their comparison."
            )
    return notes


def _strays(values: pd.Series) -> list[float]:
    """Codes such as 99 beside a rating scale."""
    low, high = values.quantile([0.1, 0.9])
    is_far = (values < low - 3 * (high - low + 1)) | (values > high + 3 * (high - low + 1))
    return sorted(values[is_far].unique()) if values.nunique() <= 15 else []
