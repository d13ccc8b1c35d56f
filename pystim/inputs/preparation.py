"""From the user's tables as they were read to tables with pystim's columns, one answer to a row."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pystim.errors import PystimError, listing, suggestion
from pystim.inputs import folders, privacy, selection, shapes
from pystim.inputs.matrices import looks_like_matrix
from pystim.inputs.options import ReadingOptions, Shape, Wanted
from pystim.inputs.platforms import gorilla, jspsych, labjs, mturk, pcibex, psychopy, qualtrics
from pystim.inputs.sheet import Sheet, header_key
from pystim.inputs.summaries import without_summary_rows
from pystim.inputs.tables import read_table

PLATFORMS = {
    "pcibex": pcibex,
    "qualtrics": qualtrics,
    "gorilla": gorilla,
    "jspsych": jspsych,
    "psychopy": psychopy,
    "mturk": mturk,
    "labjs": labjs,
}
KINDS_OF_ANSWER = (
    "question",
    "trial_type",
    "Zone Name",
    "Object Name",
    "PennElementName",
    "loop",
    "sender",
    "Screen",
    "Screen Number",
)
PARTICIPANT_NAMES = (
    "participant_id",
    "subject_id",
    "subject",
    "subj",
    "subj_id",
    "subject_nr",
    "prolific_pid",
    "prolific_id",
    "worker_id",
    "vp",
    "vpn",
    "proband",
    "rater",
)


def prepare(sheets: Sequence[Sheet], wanted: Wanted, options: ReadingOptions) -> list[Sheet]:
    """One for each of `sheets`, though perhaps with no rows left."""
    conditions = selection.parse_conditions(options.where)
    pattern = "_".join(f"{{{key}}}" for key in wanted.shape.keys or [wanted.shape.participant])
    sheets = [
        without_summary_rows(replace(sheet, decimal=options.decimal, wide_pattern=pattern))
        for sheet in sheets
    ]
    sheets = jspsych.with_plain_stimuli([_tidied(privacy.marked(sheet), wanted, options) for sheet in sheets])
    known = [name for sheet in sheets for name in sheet.frame.columns]

    # Options may name columns as the file has them, or as a later step makes them.
    selection.check_conditions(sheets, conditions)
    early = [{key: values for key, values in conditions.items() if sheet.find(key[0])} for sheet in sheets]
    sheets = [selection.filtered(sheet, own) for sheet, own in zip(sheets, early, strict=True)]
    late = [
        {ours: theirs for ours, theirs in options.columns.items() if not sheet.find(theirs)}
        for sheet in sheets
    ]
    sheets = [_with_participant(sheet.renamed(options.columns), wanted) for sheet in sheets]
    sheets = _reshaped(sheets, wanted, options)
    known += [name for sheet in sheets for name in sheet.frame.columns]
    sheets = [sheet.renamed(own) for sheet, own in zip(sheets, late, strict=True)]
    _check_names(
        [
            *(("--column", name) for name in options.columns.values()),
            *(("--where", name) for name, _ in conditions),
        ],
        [*known, *options.columns],
    )
    rest = [{key: values for key, values in conditions.items() if key not in own} for own in early]
    selection.check_conditions(
        sheets, {key: values for key, values in conditions.items() if all(key in own for own in rest)}
    )
    sheets = [
        _completed(selection.filtered(sheet, own), wanted) for sheet, own in zip(sheets, rest, strict=True)
    ]

    by_folder = itertools.groupby(sheets, lambda sheet: sheet.record.get("folder"))
    person = wanted.shape.participant
    takes_people = person in wanted.columns
    sheets = [
        sheet
        for folder, own in by_folder
        for sheet in (folders.as_participants(list(own), person) if folder and takes_people else own)
    ]
    for sheet in sheets if takes_people else ():
        _check_participants(sheet, person)
    if options.source:
        sheets = [replace(sheet, record=sheet.record | {"source": options.source}) for sheet in sheets]
    return privacy.anonymized(sheets, [*wanted.columns, *wanted.shape.keys, wanted.shape.value], person)


def _check_participants(sheet: Sheet, person: str) -> None:
    """An id that stands only on a person's first row would leave the others to no one."""
    is_named = sheet.optional(person) != ""
    is_gap = ~is_named & is_named.groupby(sheet.optional("source")).transform("any")
    if is_gap.any() and not sheet.find("speaker") and not _is_ours(sheet):
        raise PystimError(
            f"{sheet.where(is_gap.idxmax())}: {person!r} is empty. Fill it in, or remove the row."
        )


def _is_ours(sheet: Sheet) -> bool:
    return list(sheet.frame.columns[:1]) == ["source"] and "status" in sheet.frame.columns


def _check_names(named: Sequence[tuple[str, str]], known: Sequence[str]) -> None:
    for flag, name in named:
        if header_key(name) not in map(header_key, known):
            raise PystimError(
                f"{flag}: no input has a column {name!r}. {suggestion(name, dict.fromkeys(known))}"
            )


def _tidied(sheet: Sheet, wanted: Wanted, options: ReadingOptions) -> Sheet:
    # A report's trials.csv has been through this, and may still have a platform's columns.
    is_tidy = _is_ours(sheet)
    names = (
        [name for name, platform in PLATFORMS.items() if platform.fits(sheet)]
        if options.platform == "auto"
        else [options.platform]
    )
    if not names or names[0] == "none" or is_tidy:
        return sheet
    if names[0] == "mturk" and options.wide:
        mturk.refuse_positions_as_items(sheet)
        return sheet
    export = PLATFORMS[names[0]].tidy(sheet, wanted.columns)
    sheet = replace(export.sheet, record=export.sheet.record | {"platform": names[0], "source": "human"})
    chosen = {header_key(column) for column, _ in selection.parse_conditions(options.where)}
    if export.is_answer is None or chosen & set(map(header_key, export.event_columns)):
        return sheet
    others = f"{(~export.is_answer).sum():,} rows of instructions and other events were left out."
    return sheet if export.is_answer.all() else sheet.holding(sheet.frame[export.is_answer]).noting(others)


def _with_participant(sheet: Sheet, wanted: Wanted) -> Sheet:
    if "participant" not in wanted.columns or sheet.find("participant") or looks_like_matrix(sheet):
        return sheet
    named = {header_key(name) for name in wanted.columns}
    for name in (
        found
        for alias in PARTICIPANT_NAMES
        if header_key(alias) not in named and (found := sheet.find(alias))
    ):
        # A sentence has a subject too.
        if header_key(name) not in ("subject", "subj") or sheet.labels(name).str.contains(r"\d").all():
            return sheet.renamed({"participant": name})
    return sheet


def _reshaped(sheets: list[Sheet], wanted: Wanted, options: ReadingOptions) -> list[Sheet]:
    if options.wide:
        is_long = [
            bool(sheet.find(wanted.shape.value)) and "platform" not in sheet.record for sheet in sheets
        ]
        long = [
            None if own else shapes.by_pattern(sheet, options.wide, wanted)
            for sheet, own in zip(sheets, is_long, strict=True)
        ]
        if not any(long):
            raise PystimError(
                f"--wide: no column or question of a wide table fits {options.wide}. The columns are "
                f"{listing(sheets[0].frame.columns, 20)}."
            )
        sheets = [new or sheet for new, sheet in zip(long, sheets, strict=True)]
    if options.join:
        key = read_table(Path(options.join))
        added = [selection.joined(sheet, key) if len(sheet.frame) else None for sheet in sheets]
        if not any(added):
            raise PystimError(
                f"--join: the first column of {key.name} must be one that an input has, such as "
                "question, and a later one must be new."
            )
        about = {"join": key.record}
        sheets = [
            replace(new, record=new.record | about) if new else sheet
            for new, sheet in zip(added, sheets, strict=True)
        ]
    return (
        sheets
        if options.wide
        else [shapes.guessed(sheet, wanted) if len(sheet.frame) else sheet for sheet in sheets]
    )


def _completed(sheet: Sheet, wanted: Wanted) -> Sheet:
    """An export's answer gets the analysis's name, and its rows that are about no stimulus go."""
    if "platform" not in sheet.record:
        return sheet
    shape, sheet = wanted.shape, privacy.without_personal_questions(sheet)
    if not sheet.find(shape.value) and not (sheet.find("reply") and shape.keys):
        sheet = sheet.renamed({shape.value: "response"})
    if keys := [
        sheet.labels(key).replace(re.compile("^(?:NULL|undefined)$"), "")
        for key in shape.keys
        if sheet.find(key)
    ]:
        is_trial = (pd.concat(keys, axis="columns") != "").any(axis="columns")
        sheet = sheet.keeping(is_trial, f"have no {' or '.join(shape.keys)}")
    return _of_one_kind(sheet, shape)


def _of_one_kind(sheet: Sheet, shape: Shape) -> Sheet:
    """A rating and the confidence in it must not be taken for two ratings."""
    if not sheet.find(shape.value) and not sheet.find("reply"):
        return sheet  # the analysis will say which column it lacks
    trial = [sheet.labels(name) for name in ("participant", *shape.keys) if sheet.find(name)]
    for name in filter(sheet.find, KINDS_OF_ANSWER):
        kinds = sheet.labels(name)
        if (
            shape.keys
            and len(trial) > len(shape.keys)
            and (kinds.groupby(trial).transform("nunique") > 1).mean() > 0.5
        ):
            raise PystimError(
                f"{sheet.name} has several answers to each trial, whose {name} is "
                f"{listing(kinds.unique())}. Choose one, as in --where '{name}={kinds.iloc[0]}'."
            )
        if kinds.nunique() > 1 and (name != "question" or not shape.keys):
            sheet = sheet.warned(
                f"The answers of each {name} ({listing(kinds.unique())}) are read alike. --where picks "
                "among them."
            )
    return sheet
