"""PsychoPy: one file for each run, with columns named after its loops and components."""

import re
from collections.abc import Collection

import pandas as pd

from pystim.errors import listing
from pystim.inputs.platforms.export import Export, with_participant, without
from pystim.inputs.sheet import Sheet, recoded

COUNTER = r"\.this(?:N|TrialN|RepN|Index)$"
PRACTICE = r"(?i)(?<!un)(?<!cons)(?:pract|train)(?!i[cs]ed|ed)"
ANSWER = r"\.(?:keys|response|text|clicked_name)$"


def fits(sheet: Sheet) -> bool:
    return bool(sheet.find("psychopyVersion")) or sheet.frame.columns.str.contains(COUNTER).any()


def tidy(sheet: Sheet, _expected: Collection[str]) -> Export:
    names = sheet.frame.columns
    counters = {
        re.sub(COUNTER, "", name): sheet.labels(name) != "" for name in names[names.str.contains(COUNTER)]
    }
    in_loop = None
    if counters:
        loops = pd.DataFrame(counters)
        practice = loops.filter(regex=PRACTICE)
        is_practice = practice.any(axis="columns")
        in_loop = loops.any(axis="columns") & (~is_practice | is_practice[loops.any(axis="columns")].all())
        if (is_practice & ~in_loop).any():
            sheet = sheet.noting(f"The loop {listing(practice.columns)} is taken for practice.")
        if len(counters) > 1 and not sheet.find("loop"):
            sheet = sheet.holding(
                sheet.frame.assign(loop=loops.idxmax(axis="columns").where(loops.any(axis="columns"), ""))
            )
    answers = {name: recoded(sheet.labels(name), _answer) for name in names[names.str.contains(ANSWER)]}
    sheet = with_participant(sheet.holding(sheet.frame.assign(**answers)), sheet.stem)
    # A key that only moves on is the same every time.
    varied = [
        name
        for name, own in answers.items()
        if set(own if in_loop is None else own[in_loop]) - {"", "space", "return"}
        and not _is_loops_copy(name, counters, answers)
    ]
    if len(varied) == 1 and not sheet.find("response"):
        times = {"rt": sheet.labels(found)} if (found := sheet.find(re.sub(ANSWER, ".rt", varied[0]))) else {}
        frame = sheet.frame.assign(response=answers[varied[0]], **({} if sheet.find("rt") else times))
        sheet = sheet.holding(frame).noting(f"response is {varied[0]}.")
    unused = (
        r"\.(?:started|stopped)$|^(?:date|expStart|expName|frameRate|psychopyVersion|OS|thisRow\.t|notes)$"
    )
    return Export(without(sheet, unused), in_loop, ("loop",))


def _is_loops_copy(name: str, loops: Collection[str], answers: Collection[str]) -> bool:
    """Since 2024, PsychoPy writes key_resp.keys a second time, as trials.key_resp.keys."""
    loop, _, component = name.partition(".")
    return loop in loops and component in answers


def _answer(text: str) -> str:
    """Several key presses are written as a list, which is read as text and never run."""
    if re.fullmatch(r"\[(?:u?'[^']*'(?:, )?)*\]", text):
        return ", ".join(re.findall(r"'([^']*)'", text))
    return "" if text == "None" else text
