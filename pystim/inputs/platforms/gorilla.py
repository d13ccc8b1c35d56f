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
SCREEN = ("Tree Node Key", "Display", "Screen Number", "Screen Name", "Screen", "Screen Counter")
TRIAL = ("participant", "Repeat Key", "Trial Number", "Spreadsheet Row", "Current Spreadsheet Row", *SCREEN)
# A slider logs these before its answer, which is its end value.
SLIDER_STEPS = ("_initialValue", "_firstInteraction")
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
        is_unfinished = zone.str.endswith(SLIDER_STEPS)
        is_answer = zone.str.startswith("response_") & ~is_unfinished
        sheet, is_answer = _with_timeouts(sheet, is_answer, sheet.optional("Timed Out") == "1", is_unfinished)
    elif sheet.find("Response Type"):
        is_answer = (kind == "response") & (sheet.optional("Key") != "quantised")
        sheet, is_answer = _with_timeouts(sheet, is_answer, kind == "timedOut", pd.Series(False, kind.index))
    elif sheet.find("Question Key"):
        is_answer = ~key.str.endswith(("QUESTIONNAIRE", "-quantised"))
    if is_answer is not None and sheet.find("Trial Number"):
        is_rating = is_answer & sheet.optional("Component Name").str.contains("Rating|Slider|Dropdown")
        places = pd.DataFrame({name: sheet.optional(name) for name in (*TRIAL, "Object Name", "Object ID")})
        is_changed = places[is_rating].duplicated(keep="last").reindex(is_rating.index, fill_value=False)
        sheet = sheet.keeping(~is_changed, "are ratings that were changed")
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


def _with_timeouts(
    sheet: Sheet, is_answer: pd.Series, is_timeout: pd.Series, is_unfinished: pd.Series
) -> tuple[Sheet, pd.Series]:
    """With one missing answer for each question whose time ran out.

    A screen that asks nothing, such as a fixation cross, ends by its time limit too, and is no trial.
    """
    screens, trials = ([sheet.optional(name) for name in names] for names in (SCREEN, TRIAL))
    asks = (is_answer | is_unfinished).groupby(screens).transform("any")
    is_unanswered = asks & (is_timeout | is_unfinished) & ~is_answer.groupby(trials).transform("any")
    is_missing = is_unanswered & (is_unanswered.groupby(trials).cumsum() == 1)
    if found := sheet.find("Response"):
        sheet = sheet.holding(sheet.frame.assign(**{found: sheet.frame[found].mask(is_missing)}))
    return sheet, is_answer | is_missing
