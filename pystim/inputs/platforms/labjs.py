"""lab.js: one row for each screen, and one for each sequence and loop that held screens."""

from collections.abc import Collection

import pandas as pd

from pystim.inputs.platforms.export import Export, with_participant, without
from pystim.inputs.sheet import Sheet

IDS = ("participant", "participantID", "subject_id", "subject", "openLabId", "PROLIFIC_PID")
OWN_ANSWERS = ("rating", "label", "word", "afforded")
UNUSED = r"^(?:sender_id|timestamp|meta|url|time_(?:run|render|show|end|commit|switch))$"


def fits(sheet: Sheet) -> bool:
    return all(map(sheet.find, ("sender", "sender_type", "sender_id")))


def tidy(sheet: Sheet, expected: Collection[str]) -> Export:
    # Where files were joined, each person's rows end with the study itself, which has no id.
    is_last = sheet.labels("sender_id").isin(["", "NA"])
    session = is_last.shift(fill_value=False).cumsum() + 1
    people = sheet.stem + "-" + session.astype("str") if session.max() > 1 else sheet.stem
    for name in IDS:
        ids = sheet.optional(name).replace(["", "NA"], None)
        if ids.notna().any():
            # An id that was typed into a form stands in that row alone.
            people = ids.groupby(session).ffill().groupby(session).bfill().fillna(people)
            break
    sheet = with_participant(sheet.holding(sheet.frame.drop(columns=sheet.find("participant") or [])), people)

    # A pause or a fixation has its trial's parameters too, but never an answer.
    names = [name for name in set(expected) - {"participant"} if sheet.find(name)]
    if sheet.find("response") and not any(map(sheet.find, OWN_ANSWERS)):
        names = list({*names, "response"})
    is_filled = [~sheet.labels(name).isin(["", "NA"]) for name in names]
    filled = sum(is_filled, pd.Series(0, sheet.frame.index)).mask(
        sheet.labels("sender_type").str.startswith("flow."), -1
    )
    is_answer = filled.groupby(sheet.labels("sender")).transform("max") == filled.max()
    if sheet.find("duration") and not sheet.find("rt"):
        sheet = sheet.holding(sheet.frame.assign(rt=sheet.column("duration")))
    return Export(without(sheet, UNUSED), is_answer, ("sender", "sender_type"))
