"""Reading one file as a table, whatever its format."""

import contextlib
import gc
import hashlib
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pystim.errors import NoDataError, PystimError, listing
from pystim.inputs import delimited, limits, typed_files
from pystim.inputs.grids import SAMPLE_ROWS, Grid, to_sheet
from pystim.inputs.json_tables import json_frame
from pystim.inputs.options import ReadingOptions, Wanted
from pystim.inputs.platforms import pcibex
from pystim.inputs.sheet import Sheet, header_key
from pystim.inputs.text import clean_label, decode, opened, read_bytes, read_text
from pystim.inputs.workbooks import workbook_grid

TYPED = {"parquet": typed_files.read_parquet, "sav": typed_files.read_sav, "rds": typed_files.read_rds}
SIGNATURES = {b"PK\x03\x04": "xlsx", b"PAR1": "parquet", b"$FL2": "sav", b"$FL3": "sav"}
ENDINGS = {
    **dict.fromkeys((".csv", ".tsv", ".txt", ".tab", ".dlm"), "text"),
    **dict.fromkeys((".json", ".jsonl", ".ndjson"), "json"),
    **dict.fromkeys((".xlsx", ".xlsm"), "xlsx"),
    **{".parquet": "parquet", ".sav": "sav", ".zsav": "sav", ".rds": "rds"},
}
OTHER_ENDINGS = (
    ".xls",
    ".ods",
    ".numbers",
    ".rdata",
    ".rda",
    ".npy",
    ".mat",
    ".dta",
    ".psydat",
    ".pkl",
    ".zip",
    ".gz",
)
AS_THEY_ARE = ReadingOptions()


def read_table(path: Path, expected: Collection[str] = ()) -> Sheet:
    """`expected` column names help to find a header that is below title rows."""
    return read_file(path, Wanted(expected), AS_THEY_ARE)


@contextlib.contextmanager
def _collector_paused() -> Iterator[None]:
    """It would walk the rows read so far again and again, which doubles the time for a large file."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


def split_sheet(path: Path) -> tuple[Path, str | None]:
    """A workbook's sheet can follow its name, as in data.xlsx#people."""
    found = re.fullmatch(r"(.*\.xls[xm])#(.+)", str(path), re.IGNORECASE)
    return (Path(found[1]), found[2]) if found and not path.exists() else (path, None)


def _format(path: Path) -> str:
    if path.is_dir():
        raise PystimError(f"{path} is a folder. Name a table in it.")
    if path.suffix.lower() in OTHER_ENDINGS:
        raise PystimError(
            f"pystim does not read {path.suffix} files. Unpack {path}, or save it as CSV, .xlsx or .rds."
        )
    with opened(path) as file:
        return SIGNATURES.get(file.read(4)) or ENDINGS.get(path.suffix.lower(), "text")


@_collector_paused()
def read_file(path: Path, wanted: Wanted, options: ReadingOptions) -> Sheet:
    name, (path, title) = str(path), split_sheet(path)
    kind = _format(path)
    if kind == "text" or path.suffix.lower() in (".jsonl", ".ndjson"):
        delimited.check_size(path)
    with opened(path) as file:
        record = {"input": name, "sha256": hashlib.file_digest(file, "sha256").hexdigest(), "format": kind}
    if kind in TYPED:
        frame, steps = TYPED[kind](path, wanted, options.encoding)
        return _as_sheet(frame, name, record | {"steps": steps})
    if kind == "xlsx":
        grid = workbook_grid(
            path, title or options.sheet, record | ({"source": title} if title else {}), wanted.columns
        )
        return _from_grid(replace(grid, name=name), wanted, options)
    limits.check_bytes(path.stat().st_size, limits.TEXT_BYTES, name)
    text, record["encoding"] = decode(read_bytes(path), name, options.encoding)
    if kind == "json" or re.match(r'\s*[\[\s]*\{\s*"', text):
        return _as_sheet(
            typed_files.without_empty_rows(json_frame(delimited.FENCED.sub(r"\1", text), name)),
            name,
            record | {"format": "json"},
        )
    if options.platform == "pcibex" or (options.platform == "auto" and pcibex.is_results(text)):
        return pcibex.parse(text, name, record)
    return _from_grid(
        delimited.text_grid(text, name, record, wanted.columns, options.separator), wanted, options
    )


def _from_grid(grid: Grid, wanted: Wanted, options: ReadingOptions) -> Sheet:
    is_free = wanted.shape.from_rows and not options.header_line and not options.columns and not options.wide
    special = wanted.shape.from_rows(grid) if is_free and wanted.shape.from_rows else None
    return special or to_sheet(grid, wanted.columns, options.header_line)


def _as_sheet(frame: pd.DataFrame, name: str, record: dict[str, object]) -> Sheet:
    frame = frame.rename(columns=lambda column: clean_label(str(column)))
    if frame.empty:
        raise NoDataError(f"{name} has no data. Check that it is the file you meant.")
    return Sheet(name, frame, record)


@_collector_paused()
def parse_table(data: bytes, name: str) -> Sheet:
    text, encoding = decode(data, name)
    return to_sheet(delimited.text_grid(text, name, {"input": name, "encoding": encoding}), ())


def _plain_grid(path: Path, comments: bool = False) -> Grid:
    path, title = split_sheet(path)
    if _format(path) == "xlsx":
        return workbook_grid(path, title, {"input": str(path)}, ())
    text = re.sub(r'(?m)^"?#.*$', "", read_text(path)) if comments else read_text(path)
    return delimited.text_grid(text, str(path), {"input": str(path)})


def read_headless(path: Path, columns: Sequence[Collection[str]]) -> Sheet:
    """A table whose header is optional, and in which # starts a comment.

    Each of `columns` lists the names that a header may give it. Without one, they are in this order.
    """
    grid = _plain_grid(path, comments=True)
    rows = list(grid.rows())
    rows = [
        (line, cells)
        for line, cells in rows
        if sum(bool(cell.strip()) for cell in cells) > 1 or line > rows[0][0]
    ]
    places = list(range(len(columns)))
    for position, (_, cells) in enumerate(rows[:SAMPLE_ROWS]):
        keys = [header_key(cell) for cell in cells]
        named = [next((keys.index(name) for name in names if name in keys), -1) for names in columns]
        if -1 not in named:
            places, rows = named, [row for row in rows[position + 1 :] if row[1] != cells]
            break
    names = [next(iter(names)) for names in columns]
    # A preamble in prose, above rows that all fit.
    fitting = next((i for i, (_, cells) in enumerate(rows[:SAMPLE_ROWS]) if len(cells) > max(places)), 0)
    rows = (
        rows[fitting:]
        if all(" " in cells[0].strip() or not re.search(r"\w", cells[0]) for _, cells in rows[:fitting])
        else rows
    )
    if short := next((line for line, cells in rows if len(cells) <= max(places)), None if rows else 1):
        raise PystimError(f"{path}, line {short} needs the cells {listing(names)}. Complete or remove it.")
    frame = pd.DataFrame(
        [[cells[i] for i in places] for _, cells in rows], [line for line, _ in rows], names, "str"
    )
    return Sheet(str(path), frame, grid.record | {"header_line": 0})


def read_column(path: Path, name: str) -> list[str]:
    """The labels in a table's column `name`, or the lines of a file that has no such header."""
    kind = _format(split_sheet(path)[0])
    if kind == "xlsx":
        lines = ["\t".join(cells) for _, cells in _plain_grid(path).rows()]
    else:
        text = delimited.FENCED.sub(r"\1", read_text(path)) if kind == "text" else ""
        lines = [line for line in text.splitlines() if line.strip()]
    cells = (cell for line in lines[:SAMPLE_ROWS] for cell in re.split(r'[\t;,|"]', line))
    if not lines or header_key(name) in map(header_key, cells):
        return list(read_table(path, [name]).labels(name, required=True))
    if all(re.search(r"\S\s*[\t;,|]\s*\S", line) for line in lines):
        raise PystimError(f"{path} has several columns, and none is named {name!r}. Name the right one so.")
    return [clean_label(line.strip('";,\t')) for line in lines]
