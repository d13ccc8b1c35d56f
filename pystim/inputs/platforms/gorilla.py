"""Gorilla: one row for each event, in the layout of the older or of the newer builder."""

from collections.abc import Collection

import pandas as pd

from pystim.inputs.platforms.export import Export, with_participant, without
from pystim.inputs.sheet import Sheet

PERSON = "Participant Private ID"
EVENTS = ("Zone Type", "Response Type", "Question Key")
PLACE = (
    "Tree Node Key",
    "Repeat Key",
    "Display",
    "Trial Number",
    "Screen Number",
    "Screen Counter",
    "Zone Name",
    "Object Name",
)
UNUSED = (
    r"^(?:Participant |UTC |Local |Experiment |Schedule |Checkpoint|Event Index|[XY] Coordinate)|-quantised$"
)


def fits(sheet: Sheet) -> bool:
    return all(map(sheet.find, ("Event Index", PERSON)))


def tidy(sheet: Sheet, _expected: Collection[str]) -> Export:
    sheet = sheet.holding(sheet.frame[sheet.labels("Event Index") != "END OF FILE"])
    # The public id can be one of Prolific or MTurk.
    sheet = with_participant(sheet, sheet.labels(PERSON))
    zone, kind, key = map(sheet.optional, EVENTS)
    is_answer = None
    if sheet.find("Zone Type"):
        is_answer = zone.str.startswith("response_") | (sheet.optional("Timed Out") == "1")
    elif sheet.find("Response Type"):
        is_answer = kind.isin(["response", "timedOut"]) & (sheet.optional("Key") != "quantised")
    elif sheet.find("Question Key"):
        is_answer = ~key.str.endswith(("QUESTIONNAIRE", "-quantised"))
    if (
        is_answer is not None
        and (attempt := pd.to_numeric(sheet.optional("Attempt"), errors="coerce")).max() > 1
    ):
        last = attempt.groupby([sheet.optional(name) for name in ("participant", *PLACE)]).transform("max")
        sheet = sheet.keeping(~(attempt < last), "are attempts that a later one replaced")
    names = {
        name: name.removeprefix("Spreadsheet: ") for name in sheet.frame if not sheet.find(name[13:] or name)
    }
    known = {"rt": "Reaction Time", "question": "Question Key"}
    sheet = without(sheet.holding(sheet.frame.rename(columns=names)), UNUSED)
    sheet = sheet.renamed({ours: theirs for ours, theirs in known.items() if not sheet.find(ours)})
    return Export(sheet, None if is_answer is None else is_answer[sheet.frame.index], (*EVENTS, "question"))
