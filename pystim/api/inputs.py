"""From whatever INPUT was named to tables."""

import functools
import gzip
import itertools
import json
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from pystim.api import registry
from pystim.collect import records
from pystim.collect.records import read_people
from pystim.collect.store import has_people
from pystim.elicitation.runs import read_paradigm, read_run
from pystim.elicitation.store import is_run
from pystim.errors import NoDataError, PystimError, listing, suggestion
from pystim.inputs.folders import read_folder
from pystim.inputs.options import ReadingOptions, Shape, Wanted
from pystim.inputs.overlaps import once_each, with_people_apart
from pystim.inputs.preparation import prepare
from pystim.inputs.public import Dataset
from pystim.inputs.sheet import Sheet
from pystim.inputs.spellings import with_one_spelling
from pystim.inputs.tables import in_own_layout, parse_table, read_file
from pystim.paradigms import Analysis, Paradigm

Input: TypeAlias = str | os.PathLike[str] | pd.DataFrame


def datasets() -> dict[str, Dataset]:
    return {data.name: data for _, paradigm in registry.paradigms() for data in paradigm.datasets}


def find_dataset(name: str) -> Dataset:
    known = datasets()
    if name not in known:
        raise PystimError(f"There is no data set {name!r}. {suggestion(name, known)}")
    return known[name]


def examples() -> dict[str, Path]:
    return {name: paradigm.example for name, paradigm in registry.paradigms() if paradigm.example}


def wanted_by(analysis: Analysis | Paradigm, options: Any, reading: ReadingOptions) -> Wanted:
    """Without `options`, as when a file is only checked, a general analysis wants nothing."""
    if isinstance(analysis, Paradigm):
        columns, shape = list(analysis.columns), analysis.shape(options) or Shape()
        columns += [key for key in shape.keys if key not in columns]
    elif options is None:
        return Wanted()
    else:
        columns, shape = list(analysis.columns(options)), analysis.shape(options) or Shape()
    theirs = [reading.columns[name] for name in shape.numbers if name in reading.columns]
    people = [shape.participant] if isinstance(analysis, Paradigm) else list(analysis.participants(options))
    is_pooled = isinstance(analysis, Paradigm) or analysis.pools_inputs
    shape = replace(shape, numbers=(*shape.numbers, *theirs))
    return Wanted([*columns, *reading.columns.values()], shape, people, is_pooled)


def load_sheets(
    inputs: Sequence[Input | Sequence[Input]],
    wanted: Wanted,
    reading: ReadingOptions,
    open_other: Callable[[Path], Sheet | None] = lambda _: None,
) -> list[Sheet]:
    given = [one for each in inputs for one in (each if isinstance(each, list | tuple) else [each])]
    if not given:
        raise PystimError("Name at least one input: a table, a folder, data:NAME or example:NAME.")
    sheets = [sheet for one in given for sheet in _load(one, wanted, reading, open_other)]
    if wanted.is_pooled:
        sheets = once_each(sheets)
    # What pystim wrote itself stays as it is: the options are about the user's own tables.
    is_own = ["paradigm" not in sheet.record for sheet in sheets]
    if not any(is_own) and (
        unused := [name for name in ("where", "wide", "join", "source", "columns") if getattr(reading, name)]
    ):
        raise PystimError(
            f"--{unused[0].removesuffix('s')} is for your own tables, and none was named. For a run, write "
            "its table with `pystim annotate`, and name that."
        )
    prepared = iter(prepare(list(itertools.compress(sheets, is_own)), wanted, reading))
    sheets = [next(prepared) if own else sheet for sheet, own in zip(sheets, is_own, strict=True)]
    empty = [sheet.name for sheet in sheets if sheet.frame.empty]
    if len(empty) == len(sheets):
        raise PystimError(
            f"No row of {listing(empty)} is left. {' '.join(describe(sheets[0]))} Check --where."
        )
    sheets = _with_one_name_for_each_source([sheet for sheet in sheets if not sheet.frame.empty])
    for person in wanted.people:
        sheets = with_people_apart(with_one_spelling(sheets, person), person, reading)
    return (
        [sheets[0].warned(f"Beside it, no row of {listing(empty)} is left."), *sheets[1:]]
        if empty
        else sheets
    )


def _with_one_name_for_each_source(sheets: Sequence[Sheet]) -> list[Sheet]:
    """A file's own name may be the other spelling, as with HUMAN.csv beside a source `human`."""
    sheets = with_one_spelling(sheets, "source", can_differ=False)
    named = {label.casefold(): label for sheet in sheets for label in sheet.optional("source").unique()}
    for sheet in (sheet for sheet in sheets if not sheet.find("source")):
        if (name := named.setdefault(sheet.stem.casefold(), sheet.stem)) != sheet.stem:
            sheet.warn(f"Its source {sheet.stem!r} was read as {name!r}.")
            sheet.record["source"] = name
    return sheets


def describe(sheet: Sheet, *, only_unusual: bool = False) -> list[str]:
    """What was guessed and done in reading a table."""
    usual = {
        "format": "text",
        "encoding": "utf-8",
        "separator": ",",
        "header_line": 1,
        "sheet": None,
        "platform": None,
    }
    facts = [
        f"{name.replace('_', ' ')} {value!r}"
        if name in ("separator", "sheet")
        else f"{name.replace('_', ' ')} {value}"
        for name in usual
        if (value := sheet.record.get(name)) is not None and not (only_unusual and value == usual[name])
    ]
    opening = [f"Read with {', '.join(facts)}."] if facts else []
    return [*opening, *sheet.record.get("steps", [])]


def _load(
    given: Input, wanted: Wanted, reading: ReadingOptions, open_other: Callable[[Path], Sheet | None]
) -> list[Sheet]:
    if isinstance(given, pd.DataFrame):
        return [in_own_layout(Sheet.from_frame(given, given.attrs.get("name")), wanted, reading)]
    if not isinstance(given, str | os.PathLike):
        raise PystimError(f"An input must be a path or a pandas DataFrame, not {type(given).__name__}.")
    if isinstance(given, str) and given.startswith("data:"):
        sheet = find_dataset(given.removeprefix("data:")).load()
        return [replace(sheet, record=sheet.record | {"paradigm": None})]
    if isinstance(given, str) and given.startswith("example:"):
        return [_example(given.removeprefix("example:"))]
    path = Path(given).expanduser()
    if other := open_other(path):
        return [other]
    if is_run(path) or has_people(path):
        return _parts_of_run(path)
    read = functools.partial(read_file, wanted=wanted, options=reading)
    return read_folder(path, read) if path.is_dir() else [read(path)]


def _parts_of_run(folder: Path) -> list[Sheet]:
    """Models' replies and people's answers, whichever are there."""
    sheets = [Sheet(str(folder), *read_run(folder), decimal=".")] if is_run(folder) else []
    try:
        return [*sheets, *([read_people(folder, registry.find_people)] if has_people(folder) else [])]
    except NoDataError:
        if not sheets:
            raise
        return [sheets[0].warned("no person has answered yet.")]


def kind_of_run(folder: Path) -> str | None:
    return (
        read_paradigm(folder)
        if is_run(folder)
        else records.read_paradigm(folder)
        if has_people(folder)
        else None
    )


def _example(name: str) -> Sheet:
    known = examples()
    if name not in known:
        raise PystimError(f"There is no example {name!r}. {suggestion(name, known)}")
    sheet = parse_table(gzip.decompress((known[name] / "trials.csv.gz").read_bytes()), f"example:{name}")
    record = json.loads((known[name] / "run.json").read_text(encoding="utf-8"))
    return replace(sheet, record=record | {"input": sheet.name, "paradigm": name}, decimal=".")
