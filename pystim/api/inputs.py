"""From whatever INPUT was named to tables."""

import gzip
import json
import os
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from pystim.api import registry
from pystim.elicitation.runs import read_run
from pystim.elicitation.store import is_run
from pystim.errors import PystimError, suggestion
from pystim.inputs.delimited import parse_table, read_table
from pystim.inputs.public import Dataset
from pystim.inputs.sheet import Sheet, check_renaming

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


def load_sheets(
    inputs: Sequence[Input | Sequence[Input]],
    expected: Collection[str],
    columns: Mapping[str, str] | None,
    decimal: str | None,
    open_other: Callable[[Path], Sheet | None] = lambda _: None,
) -> list[Sheet]:
    given = [one for each in inputs for one in (each if isinstance(each, list | tuple) else [each])]
    if not given:
        raise PystimError("Name at least one input: a table, a run folder, data:NAME or example:NAME.")
    if decimal not in (None, ".", ","):
        raise PystimError(f"The decimal mark must be '.' or ',', not {decimal!r}.")
    columns = columns or {}
    sheets = [_load(one, [columns.get(name, name) for name in expected], open_other) for one in given]
    check_renaming(sheets, columns)
    # What pystim wrote itself stays as it is: the options are about the user's own tables.
    return [
        sheet if "paradigm" in sheet.record else replace(sheet, decimal=decimal).renamed(columns)
        for sheet in sheets
    ]


def _load(given: Input, expected: Collection[str], open_other: Callable[[Path], Sheet | None]) -> Sheet:
    if isinstance(given, pd.DataFrame):
        return Sheet.from_frame(given, given.attrs.get("name"))
    if not isinstance(given, str | os.PathLike):
        raise PystimError(f"An input must be a path or a pandas DataFrame, not {type(given).__name__}.")
    if isinstance(given, str) and given.startswith("data:"):
        sheet = find_dataset(given.removeprefix("data:")).load()
        return replace(sheet, record=sheet.record | {"paradigm": None})
    if isinstance(given, str) and given.startswith("example:"):
        return _example(given.removeprefix("example:"))
    path = Path(given).expanduser()
    if other := open_other(path):
        return other
    return Sheet(str(path), *read_run(path), decimal=".") if is_run(path) else read_table(path, expected)


def _example(name: str) -> Sheet:
    known = examples()
    if name not in known:
        raise PystimError(f"There is no example {name!r}. {suggestion(name, known)}")
    sheet = parse_table(gzip.decompress((known[name] / "trials.csv.gz").read_bytes()), f"example:{name}")
    record = json.loads((known[name] / "run.json").read_text(encoding="utf-8"))
    return replace(sheet, record=record | {"input": sheet.name, "paradigm": name}, decimal=".")
