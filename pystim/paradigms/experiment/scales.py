"""Putting responses on a scale: which label counts as 1, and which sources share a unit."""

import shlex
from dataclasses import dataclass, field

import pandas as pd

from pystim.errors import PystimError, listing, suggestion
from pystim.inputs import numbers
from pystim.inputs.labels import as_text, recoded
from pystim.inputs.text import natural_key
from pystim.measures.sources import check_sources
from pystim.paradigms.experiment import coding
from pystim.paradigms.experiment.options import TrialOptions
from pystim.paradigms.experiment.right_answers import CORRECT

AFFIRMATIVE = ("yes", "true", "correct", "y", "ja", "wahr")
# More answers than this off a study's scale are no slips, but a measure of another kind.
MOST_OFF_SCALE = 0.2
SHARE, SURPRISAL, NUMBER = "share", "surprisal", "number"
TARGET, OTHER = "the target", "another"


@dataclass
class Scaled:
    rows: pd.DataFrame
    """Those on their scale, with their number in `_y`, and labels in `_label` and, as given, `_chosen`."""
    target: str | None = None
    units: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def on_scales(rows: pd.DataFrame, options: TrialOptions) -> Scaled:
    """`rows` are valid trials, with their coding, if any, in `_rule`."""
    scaled = _labels_as_numbers(rows, options)
    _find_units(scaled, options)
    return scaled


def as_accuracy(rows: pd.DataFrame) -> Scaled:
    notes = []
    if offered := _offered(rows):
        is_foreign = ~as_text(rows["response"]).str.casefold().isin(offered)
        rows, notes = rows[~is_foreign], _notes_on_foreign(rows, is_foreign, offered)
    if (is_unknown := rows["_right"].isna()).any():
        first = rows[is_unknown].iloc[0]
        raise PystimError(
            f"The item {first['item']!r} of {first['source']} has no right answer that pystim can use. "
            "Give it in the column correct, written as the responses are."
        )
    chosen = as_text(rows["response"])
    spelling = chosen.groupby(chosen.str.casefold()).transform("first")
    labels = rows["_right"].map({1: CORRECT, 0: "wrong"})
    scaled = rows.assign(_y=rows["_right"], _label=labels, _chosen=spelling)
    return Scaled(scaled, CORRECT, dict.fromkeys(rows["source"].unique(), SHARE), notes)


def _labels_as_numbers(rows: pd.DataFrame, options: TrialOptions) -> Scaled:
    rules = {text: coding.parse(text) for text in rows["_rule"].unique() if text}
    is_label = rows["response"].map(lambda value: isinstance(value, str)).astype(bool)
    offered = _offered(rows)
    labels = as_text(rows["response"]).where(is_label, "")
    known = offered or {label.casefold(): label for label in sorted(labels[is_label].unique())}
    is_foreign = is_label & ~labels.str.casefold().isin(known)
    notes = _notes_on_foreign(rows, is_foreign, known)
    rows, is_label = rows[~is_foreign], is_label[~is_foreign]
    labels = recoded(labels[~is_foreign].str.casefold(), known)

    declared = rows["_rule"].map({text: rule.target for text, rule in rules.items()})
    # Wordings may ask the question the other way round, each with its own target.
    is_mixed = declared.nunique() > 1
    if not is_mixed:
        target = _target(known, options.target or next(iter(declared.dropna()), None), must_be_given=False)
        is_target = labels == target
    else:
        is_needed = (is_label & declared.isna()).any()
        target = _target(known, options.target, must_be_given=True) if is_needed else None
        is_target = labels == declared.astype(object).where(declared.notna(), target)
    if target and not offered and len(known) > 2:
        notes.append(
            f"{target!r} counts as 1, and {listing(sorted(set(known.values()) - {target}))} count as 0."
        )
    rows = rows.assign(
        _y=rows["response"].mask(is_label, is_target).astype(float), _label=labels, _chosen=labels
    )
    if is_mixed:
        rows["_label"] = is_target.map({True: TARGET, False: OTHER}).where(is_label, "")
    return Scaled(rows, TARGET if is_mixed else target, notes=notes)


def _notes_on_foreign(rows: pd.DataFrame, is_foreign: pd.Series, known: dict[str, str]) -> list[str]:
    notes = []
    for source, foreign in as_text(rows["response"])[is_foreign].groupby(rows["source"]):
        text = f"{source} has the answers {listing(foreign.unique())}, and the options are "
        text += f"{listing(known.values())}."
        if len(foreign) > MOST_OFF_SCALE * (rows["source"] == source).sum():
            raise PystimError(f"{text} Spell them alike, and leave a cell empty for no answer.")
        notes.append(f"{text} They are set aside.")
    return notes


def _offered(rows: pd.DataFrame) -> dict[str, str]:
    rules = [coding.parse(text) for text in rows["_rule"].unique() if text]
    return {label.casefold(): label for rule in rules for label in rule.labels}


def _target(known: dict[str, str], given: str | None, *, must_be_given: bool) -> str | None:
    if given:
        if given.casefold() not in known:
            hint = suggestion(given, known.values()) if known else "The answers are numbers, so leave it out."
            raise PystimError(f"--target: no answer is {given!r}. {hint}")
        return known[given.casefold()]
    if len(known) > 2 or must_be_given:
        remedy = ", or write all ratings as numbers" if any(map(numbers.is_number, known)) else ""
        raise PystimError(
            f"The responses are the labels {listing(known.values())}. Name the one that counts as 1 with "
            f"--target{remedy}."
        )
    fitting = [known[word] for word in AFFIRMATIVE if word in known]
    return next(iter(fitting or sorted(known.values(), key=natural_key, reverse=True)), None)


def _refuse_codes(source: str, values: pd.Series, rows: pd.DataFrame) -> None:
    """A survey can number its options, and only the user knows which number is which."""
    options = _offered(rows).values()
    if values.max() > 1 and values.isin(range(1, len(options) + 1)).all():
        raise PystimError(
            f"{source} has the answers {listing(f'{code:g}' for code in sorted(values.unique()))}, and the "
            f"options are {listing(options)}. If these numbers are codes, write the options in their place, "
            "or export the survey with its choices as text. Otherwise add --other-scale "
            f"{shlex.quote(source)}."
        )


def _find_units(scaled: Scaled, options: TrialOptions) -> None:
    """A run states its scale. A table is taken to share it if its numbers fit."""
    rows, units = scaled.rows, scaled.units
    check_sources("--other-scale", options.other_scale, rows["source"].unique())
    for source in options.other_scale:
        units[source] = f"{NUMBER} of {source}"
    ranges: dict[str, tuple[float, float]] = {}
    for source, answers in rows[~rows["source"].isin(units)].groupby("source"):
        rules = [coding.parse(text) for text in answers["_rule"].unique() if text]
        kinds = {(rule.kind in ("choice", "text", "probability"), rule.scale) for rule in rules}
        if len(kinds) > 1:
            raise PystimError(
                f"{source} has answers on different scales. Give each scale a source of its own."
            )
        if (answers["_label"] != "").any() or any(is_share for is_share, _ in kinds):
            units[source], ranges[SHARE] = SHARE, (0, 1)
        elif rules and (scale := rules[0].scale):
            units[source] = f"{scale[0]:g} to {scale[1]:g}"
            ranges[units[source]] = scale
        elif rules:
            units[source] = SURPRISAL
    for source, answers in rows[~rows["source"].isin(units)].groupby("source"):
        values = answers["_y"]
        _refuse_codes(source, values, rows)
        units[source] = NUMBER if ranges or not rows["_y"].isin([0, 1]).all() else SHARE
        for unit, (low, high) in ranges.items():
            # Single answers between a scale's points are more likely times, and means have no participant.
            is_between = (values % 1 != 0).mean() > 0.5 and answers["participant"].nunique() > 1
            is_off = ~values.between(low, high)
            if is_off.mean() > MOST_OFF_SCALE or (is_between and options.scale != (low, high)):
                continue
            units[source], scaled.rows = unit, scaled.rows.drop(answers.index[is_off])
            lacks_an_end = (values % 1 == 0).all() and not {low, high} <= set(values)
            if lacks_an_end and unit != SHARE and not options.scale:
                scaled.notes.append(
                    f"{source} only has answers from {values.min():g} to {values.max():g}, and is taken to "
                    f"share the scale from {unit}. If it does not, add --other-scale {shlex.quote(source)}."
                )
            break
