"""From whatever INPUT was named to tables."""

import functools
import gzip
import itertools
import json
import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from pystim.api import registry
from pystim.collect import records, sample
from pystim.collect.records import read_people
from pystim.collect.store import has_people
from pystim.elicitation.runs import read_paradigm, read_run
from pystim.elicitation.store import is_run
from pystim.errors import NoDataError, PystimError, listing, suggestion
from pystim.inputs.files import in_own_layout, parse_table, read_file
from pystim.inputs.folders import read_folder
from pystim.inputs.options import Layout, ReadingOptions, Wanted
from pystim.inputs.overlaps import once_each, with_people_apart
from pystim.inputs.personas import split_by
from pystim.inputs.preparation import prepare
from pystim.inputs.public import Dataset, is_public, load_public
from pystim.inputs.selection import with_selections
from pystim.inputs.spellings import with_one_spelling
from pystim.inputs.table import InputTable
from pystim.paradigms import Analysis, Paradigm
from pystim.settings import as_path


@dataclass(frozen=True)
class Named:
    """An input that was given under the name of its source, as in `human=people`."""

    source: str
    given: str | os.PathLike[str] | pd.DataFrame


Input: TypeAlias = str | os.PathLike[str] | pd.DataFrame | Named


def arguments(
    first: Input, inputs: Sequence[Input], keywords: Mapping[str, Any]
) -> tuple[str, tuple[Input, ...], dict[str, Any]]:
    """The kind, inputs and options of a call. A run or an example may stand in place of its kind."""
    if isinstance(first, str) and first in registry.kind_entries():
        kind = first
    else:
        kind, inputs = _kind_of(first), [first, *inputs]
    known = {*registry.find_kind(kind).options.model_fields, *ReadingOptions.model_fields}
    known |= {"coded", "model_codes"}
    if "predicted" not in keywords:
        known.discard("human")  # the name of a source, but of a column beside `predicted`
    options, named = {}, []
    for name, value in keywords.items():
        if name in known and isinstance(value, pd.DataFrame):
            raise PystimError(f"The option {name} takes a file. Save the table as CSV first.")
        if name not in known and (isinstance(value, pd.DataFrame) or _is_on_disk(value)):
            named.append(Named(name, value))
        else:
            options[name] = value
    return kind, (*inputs, *named), options


def _is_on_disk(value: object) -> bool:
    # Unlike Path.exists, this takes text that is too long to be a file's name.
    return isinstance(value, str | os.PathLike) and os.path.exists(os.path.expanduser(value))  # noqa: PTH110, PTH111


def _kind_of(first: Input) -> str:
    if isinstance(first, str) and first.startswith("example:"):
        return _example(first.removeprefix("example:")).record["paradigm"]
    if isinstance(first, str | os.PathLike) and (kind := kind_of_run(as_path(first))):
        registry.find_paradigm(kind)
        return kind
    raise registry.no_such_kind(first)


def datasets() -> list[Dataset]:
    return [dataset for _, paradigm in registry.paradigms() for dataset in paradigm.datasets]


def examples() -> dict[str, Path]:
    return {name: paradigm.example for name, paradigm in registry.paradigms() if paradigm.example}


def wanted_by(analysis: Analysis | Paradigm, options: Any, reading: ReadingOptions) -> Wanted:
    """Without `options`, as when a file is only checked, a general analysis wants nothing."""
    if isinstance(analysis, Paradigm):
        columns, layout = list(analysis.columns), analysis.layout(options) or Layout()
        columns += [key for key in layout.keys if key not in columns]
    elif options is None:
        return Wanted()
    else:
        columns, layout = list(analysis.columns(options)), analysis.layout(options) or Layout()
    theirs = [reading.columns[name] for name in layout.numbers if name in reading.columns]
    people = [layout.participant] if isinstance(analysis, Paradigm) else list(analysis.participants(options))
    is_pooled = isinstance(analysis, Paradigm) or analysis.pools_inputs
    layout = replace(layout, numbers=(*layout.numbers, *theirs))
    return Wanted([*columns, *reading.columns.values()], layout, people, is_pooled)


def load_tables(
    inputs: Sequence[Input | Sequence[Input]],
    wanted: Wanted,
    reading: ReadingOptions,
    open_other: Callable[[Path], InputTable | None] = lambda _: None,
) -> list[InputTable]:
    given = [one for each in inputs for one in (each if isinstance(each, list | tuple) else [each])]
    if not given:
        raise PystimError("Name at least one input: a table, a folder, data:NAME or example:NAME.")
    tables = [table for one in given for table in _load(one, wanted, reading, open_other)]
    if wanted.is_pooled:
        tables = once_each(tables)
    # What pystim wrote itself stays as it is: the options are about the user's own tables.
    is_users = ["paradigm" not in table.record for table in tables]
    unused = [name for name in ("where", "wide", "join", "source", "columns") if getattr(reading, name)]
    if unused and not any(is_users):
        raise PystimError(
            f"--{unused[0].removesuffix('s')} is for your own tables, and none was named. For a run, write "
            "its table with `pystim annotate`, and name that."
        )
    tables = [
        sample.without_the_inattentive(table, reading.where) if "collected" in table.record else table
        for table in tables
    ]
    prepared = iter(prepare(list(itertools.compress(tables, is_users)), wanted, reading))
    tables = [next(prepared) if theirs else table for table, theirs in zip(tables, is_users, strict=True)]
    tables = [sample.with_its_sample(table) if "collected" in table.record else table for table in tables]
    empty = [table.name for table in tables if table.frame.empty]
    if len(empty) == len(tables):
        raise PystimError(
            f"No row of {listing(empty)} is left. {' '.join(describe(tables[0]))} Check --where."
        )
    selections = [one for table in tables if table.frame.empty for one in table.record.get("selections", [])]
    tables = _with_one_name_for_each_source([table for table in tables if not table.frame.empty])
    if selections:  # the Method counts what was left out, even with all of a file
        tables[-1] = with_selections(tables[-1], selections)
    if reading.split_by:
        tables = split_by(tables, reading.split_by)
    for person in wanted.people:
        tables = with_people_apart(with_one_spelling(tables, person), person, reading)
    if empty:
        tables[0] = tables[0].warned(f"Beside it, no row of {listing(empty)} is left.")
    return tables


def _with_one_name_for_each_source(tables: Sequence[InputTable]) -> list[InputTable]:
    """A file's own name may be the other spelling, as with HUMAN.csv beside a source `human`."""
    tables = with_one_spelling(tables, "source", can_differ=False)
    named = {label.casefold(): label for table in tables for label in table.distinct("source")}
    for table in (table for table in tables if not table.find("source")):
        if (name := named.setdefault(table.stem.casefold(), table.stem)) != table.stem:
            table.warn(f"Its source {table.stem!r} was read as {name!r}.")
            table.record["source"] = name
    return tables


def describe(table: InputTable, *, only_unusual: bool = False) -> list[str]:
    """What was guessed and done in reading a table."""
    usual = {
        "format": "text",
        "encoding": "utf-8",
        "separator": ",",
        "header_line": 1,
        "sheet": None,
        "platform": None,
    }
    facts = []
    for name, usual_value in usual.items():
        value = table.record.get(name)
        if value is not None and not (only_unusual and value == usual_value):
            shown = repr(value) if name in ("separator", "sheet") else value
            facts.append(f"{name.replace('_', ' ')} {shown}")
    opening = [f"Read with {', '.join(facts)}."] if facts else []
    return [*opening, *table.record.get("steps", [])]


def _load(
    given: Input, wanted: Wanted, reading: ReadingOptions, open_other: Callable[[Path], InputTable | None]
) -> list[InputTable]:
    if isinstance(given, Named):
        return _load_named(given, wanted, reading, open_other)
    if isinstance(given, pd.DataFrame):
        return [in_own_layout(InputTable.from_frame(given, given.attrs.get("name")), wanted, reading)]
    if not isinstance(given, str | os.PathLike):
        raise PystimError(f"An input must be a path or a pandas DataFrame, not {type(given).__name__}.")
    if is_public(given):
        table = load_public(str(given), datasets())
        return [replace(table, record=table.record | {"paradigm": None})]
    if isinstance(given, str) and given.startswith("example:"):
        return [_example(given.removeprefix("example:"))]
    path = as_path(given)
    if other := open_other(path):
        return [other]
    if is_run(path) or has_people(path):
        return _parts_of_run(path)
    read = functools.partial(read_file, wanted=wanted, options=reading)
    return read_folder(path, read) if path.is_dir() else [read(path)]


def _load_named(
    named: Named, wanted: Wanted, reading: ReadingOptions, open_other: Callable[[Path], InputTable | None]
) -> list[InputTable]:
    given = named.given
    if isinstance(given, pd.DataFrame):
        given = given.copy(deep=False)
        given.attrs["name"] = named.source
    tables = []
    for table in _load(given, wanted, reading, open_other):
        table = replace(table, record=table.record | {"source": named.source, "is_named": True})
        if table.find("source") and set(table.distinct("source")) != {named.source}:
            table.warn(f"Its own column source was used, and not the name {named.source!r}.")
        tables.append(table)
    return tables


def _parts_of_run(folder: Path) -> list[InputTable]:
    """Models' replies and people's answers, whichever are there."""
    tables = [InputTable(str(folder), *read_run(folder), decimal=".")] if is_run(folder) else []
    try:
        return [*tables, *([_peoples_answers(folder)] if has_people(folder) else [])]
    except NoDataError:
        if not tables:
            raise
        return [tables[0].warned("no person has answered yet.")]


def _peoples_answers(folder: Path) -> InputTable:
    return read_people(folder, registry.find_people(records.read_paradigm(folder)).rows)


def kind_of_run(folder: Path) -> str | None:
    if is_run(folder):
        return read_paradigm(folder)
    return records.read_paradigm(folder) if has_people(folder) else None


def _example(name: str) -> InputTable:
    known = examples()
    if name not in known:
        raise PystimError(f"There is no example {name!r}. {suggestion(name, known)}")
    table = parse_table(gzip.decompress((known[name] / "trials.csv.gz").read_bytes()), f"example:{name}")
    record = json.loads((known[name] / "run.json").read_text(encoding="utf-8"))
    return replace(table, record=record | {"input": table.name, "paradigm": name}, decimal=".")
