"""From tables and runs to one table of choices."""

import re
from collections.abc import Sequence

import pandas as pd

from pystim.coding.reading import STATUSES
from pystim.errors import PystimError, listing
from pystim.inputs.grids import Grid
from pystim.inputs.labels import blank_if_missing, recoded
from pystim.inputs.loader import Label, Schema, StatusColumn, load
from pystim.inputs.overlaps import refuse_silent_pooling
from pystim.inputs.spellings import with_one_spelling
from pystim.inputs.table import InputTable
from pystim.paradigms.triplets.annotate import NUMBERS, PLACES, annotate
from pystim.paradigms.triplets.options import Options


def read_trials(tables: Sequence[InputTable], options: Options) -> pd.DataFrame:
    tables = [with_one_spelling([table], *PLACES, "choice")[0] for table in tables]
    parts = [load(table, SCHEMA, options) for table in tables]
    refuse_silent_pooling(parts, tables, ["source", "participant"], "choices")
    return pd.concat(parts, ignore_index=True)


def odd_one_last(grid: Grid) -> InputTable | None:
    """As the THINGS project keeps triplets: no header, and three whole numbers to a line."""
    if not all(len(_numbers(cells)) == 3 for _, cells in grid.sample()) or grid.has_header:
        return None
    rows = {line: _numbers(cells) for line, cells in grid.rows()}
    if odd := [line for line, numbers in rows.items() if len(numbers) != 3]:
        raise PystimError(f"{grid.name}, line {odd[0]} is not three whole numbers. Correct or remove it.")
    frame = pd.DataFrame(list(rows.values()), list(rows), PLACES, "str")
    table = InputTable(grid.name, frame.assign(choice=frame["c"]), grid.record | {"header_line": 0})
    return table.noting("Each line has three numbers and there is no header, so the last is the odd one out.")


def _numbers(cells: Sequence[str]) -> list[str]:
    words = " ".join(cells).split()
    return words if all(re.fullmatch(r"\d+", word) for word in words) else []


def check_distinct(rows: pd.DataFrame, table: InputTable) -> None:
    has_twice = (rows["a"] == rows["b"]) | (rows["a"] == rows["c"]) | (rows["b"] == rows["c"])
    if has_twice.any():
        raise PystimError(
            f"{table.where(has_twice.idxmax())} has one stimulus twice. Correct or remove the row."
        )


def _complete(rows: pd.DataFrame, table: InputTable, _options: Options) -> pd.DataFrame:
    check_distinct(rows, table)
    is_shown = rows[PLACES].eq(rows["choice"], axis="index").any(axis="columns")
    choices = rows["choice"].where(is_shown, recoded(rows["choice"], blank_if_missing))
    is_stray = (choices != "") & ~is_shown
    if not is_stray.any():
        return rows.assign(choice=choices)
    for names in (PLACES, NUMBERS):
        if choices.str.casefold().isin([*names, ""]).all():
            table.warn(f"choice has only {listing(names)}, so it was read as the place of the odd one.")
            for name, place in zip(names, PLACES, strict=True):
                choices = choices.mask(rows["choice"].str.casefold() == name, rows[place])
            return rows.assign(choice=choices)
    row = is_stray.idxmax()
    raise PystimError(
        f"{table.where(row)}: the choice {choices[row]!r} is none of {listing(rows.loc[row, PLACES])}. Give "
        "the odd one's label, or in every row its place as 1, 2 or 3."
    )


SCHEMA = Schema(
    [
        Label("participant"),
        *(Label(place, "filled") for place in PLACES),
        Label("choice", "present"),
        StatusColumn([*STATUSES, "missing"]),
    ],
    answer="choice",
    annotate=annotate,
    complete=_complete,
)
