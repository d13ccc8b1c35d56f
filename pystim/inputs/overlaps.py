"""What several inputs have in common: one that is named twice, and participants who share an id."""

import itertools
import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pystim.errors import PystimError, listing
from pystim.inputs.options import ReadingOptions
from pystim.inputs.sheet import Sheet, header_key
from pystim.inputs.tables import split_sheet
from pystim.inputs.text import natural_key

PERSON = re.compile(
    r"(?:participant|subject|subj|sub|sbj|person|worker|rater|respondent|student|child|patient|user|proband|"
    r"vpn?|ppt?|p|s)?(?:id|nr|no|num|number|code)?"
)
REMEDY = "Add --shared-ids different if they are different people, or --shared-ids same if they are the same."


def is_person(column: str) -> bool:
    """Whether a column's name says that it identifies participants."""
    return bool(PERSON.fullmatch(header_key(column)))


def once_each(sheets: Sequence[Sheet]) -> list[Sheet]:
    """Without a table that was named before, by any path or as a part of a folder."""
    first: dict[object, Sheet] = {}
    for sheet in sheets:
        is_frame = "format" not in sheet.record and "paradigm" not in sheet.record
        place = id(sheet) if is_frame else split_sheet(Path(sheet.name))[0].resolve()
        # A workbook has several sheets, and a run folder has the models' replies and people's answers.
        identity = (place, sheet.record.get("sheet"), "collected" in sheet.record)
        if first.setdefault(identity, sheet) is not sheet:
            first[identity].warn("It was named more than once, and is read once.")
    return list(first.values())


def refuse_copies(sheets: Sequence[Sheet]) -> None:
    for first, second in itertools.combinations(sheets, 2):
        if first.frame.equals(second.frame):
            raise PystimError(
                f"{first.name} and {second.name} have exactly the same rows, which would count twice. Leave "
                "one out."
            )


def with_people_apart(sheets: Sequence[Sheet], person: str, options: ReadingOptions) -> list[Sheet]:
    """With the user's word on shared ids. Different people get their input's name before the id."""
    if options.shared_ids is None:
        return list(sheets)
    sheets = [replace(sheet, record=sheet.record | {"shared_ids": options.shared_ids}) for sheet in sheets]
    if options.shared_ids == "same":
        return sheets
    stems = [Path(sheet.name).stem for sheet in sheets]
    names = stems if len(set(stems)) == len(stems) else [str(number + 1) for number in range(len(stems))]
    return [_prefixed(sheet, person, name) for sheet, name in zip(sheets, names, strict=True)]


def _prefixed(sheet: Sheet, person: str, name: str) -> Sheet:
    if not (found := sheet.find(person)):
        return sheet
    ids = sheet.labels(found)
    return sheet.holding(sheet.frame.assign(**{found: (f"{name}/" + ids).where(ids != "", "")}))


def check_shared_ids(sheets: Sequence[Sheet], person: str, conditions: Sequence[str]) -> None:
    """Two labs both count their participants from 1, and one lab may test the same people twice.

    If an id has the same `conditions` in two inputs, nothing shows which it is, and the user must say.
    Otherwise they are taken for the same people, with a warning.
    """
    if len(sheets) < 2:
        return
    cells = [pd.DataFrame({name: sheet.optional(name) for name in (person, *conditions)}) for sheet in sheets]
    if text := shared_ids(sheets, cells, [person, *conditions]):
        raise PystimError(f"{text} {REMEDY}")
    warn_of_shared_ids(sheets, cells, [person])


def warn_of_shared_ids(sheets: Sequence[Sheet], parts: Sequence[pd.DataFrame], keys: Sequence[str]) -> None:
    if text := shared_ids(sheets, parts, keys):
        record = sheets[0].record
        record["warnings"] = [*record.get("warnings", []), f"{text} They count as the same people. {REMEDY}"]


def shared_ids(sheets: Sequence[Sheet], parts: Sequence[pd.DataFrame], keys: Sequence[str]) -> str:
    """A sentence on two inputs whose `parts` agree in some row's `keys`. The first key is the id."""
    if any(sheet.record.get("shared_ids") for sheet in sheets):
        return ""
    units = pd.concat(part[list(keys)].drop_duplicates().assign(_input=i) for i, part in enumerate(parts))
    shared = units[units.duplicated(keys, keep=False) & (units[keys[0]] != "")]
    if shared.empty:
        return ""
    first, second = shared.sort_values([*keys, "_input"])["_input"].iloc[:2]
    ids = set.intersection(*(set(shared.loc[shared["_input"] == i, keys[0]]) for i in (first, second)))
    named = listing(sorted(ids, key=natural_key), 6)
    return f"{sheets[first].name} and {sheets[second].name} share the ids {named} in {keys[0]}."
