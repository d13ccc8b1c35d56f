"""CSV and its relatives, read as text so that `001` and `NA` stay what they are."""

import contextlib
import csv
import gc
import hashlib
import io
import itertools
import re
import statistics
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

import pandas as pd

from pystim.errors import PystimError, listing
from pystim.inputs.sheet import Sheet, header_key
from pystim.inputs.text import clean_label, decode, read_bytes, read_text

SEPARATORS = ("\t", ";", ",", "|")
OTHER_FORMATS = (".xls", ".xlsx", ".ods", ".parquet", ".json", ".jsonl", ".sav", ".rds", ".npy")
SAMPLE_ROWS = 200
# The apostrophe that pystim, like spreadsheets, writes before text that would run as a formula.
FORMULA_GUARD = re.compile(r"^'(?='*[=+\-@\t\r])")
# A table that was copied from a chat, with the fence around it.
FENCED = re.compile(r"\A\s*```\w*(?=[\r\n])(.*)```\s*\Z", re.DOTALL)

Row = tuple[int, list[str]]


def read_table(path: Path, expected: Collection[str] = ()) -> Sheet:
    """Read a table. `expected` column names help to find a header that is below title rows."""
    if path.is_dir():
        raise PystimError(f"{path} is a folder that holds no run. Name the table files in it.")
    if path.suffix.lower() in OTHER_FORMATS:
        raise PystimError(f"pystim does not read {path.suffix} files. Save {path} as CSV.")
    return parse_table(read_bytes(path), str(path), expected)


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


@_collector_paused()
def parse_table(data: bytes, name: str, expected: Collection[str] = ()) -> Sheet:
    text, encoding = decode(data, name)
    separator, rows = _split(text, name)
    if not rows:
        raise PystimError(f"{name} is empty. It needs a header row and data below it.")
    start = _header_position(rows[:SAMPLE_ROWS], expected)
    header_line, header = rows[start]
    # Files joined end to end repeat their header.
    body = [row for row in rows[start + 1 :] if row[1] != header]
    if not body:
        raise PystimError(f"{name} has a header but no data. Check that it is the file you meant.")
    record = {
        "input": name,
        "sha256": hashlib.sha256(data).hexdigest(),
        "encoding": encoding,
        "separator": separator,
        "header_line": header_line,
    }
    return Sheet(name, _frame(header, body, name), record)


def read_headless(path: Path, columns: Sequence[Collection[str]]) -> Sheet:
    """A table whose header is optional, and in which # starts a comment.

    Each of `columns` lists the names that a header may give it. Without one, they are in this order.
    """
    text = re.sub(r'(?m)^"?#.*$', "", read_text(path))
    separator, rows = _split(text, str(path))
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
    return Sheet(str(path), frame, {"input": str(path), "separator": separator, "header_line": 0})


def _split(text: str, name: str) -> tuple[str, list[Row]]:
    text = FENCED.sub(r"\1", text)
    if declared := re.match(r'"?sep=(.)"?[^\w\r\n]*(?=[\r\n])', text):
        separator, text = declared[1], text[declared.end() :]
    else:
        separator = max(SEPARATORS, key=lambda candidate: _fit(text, candidate))
    return separator, _read_rows(text, separator, name)


def _records(text: str, separator: str, *, strict: bool) -> Iterator[Row]:
    csv.field_size_limit(2**31 - 1)
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=strict)
    line = 1
    try:
        for cells in reader:
            if any(map(str.strip, cells)):
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(line, str(error)) from error


def _read_rows(text: str, separator: str, name: str) -> list[Row]:
    try:
        return list(_records(text, separator, strict=True))
    except csv.Error as error:
        rows = list(_records(text, separator, strict=False))
        # Stray quotes are harmless unless one swallows the lines below it.
        if any("\n" in cell or "\r" in cell for _, cells in rows for cell in cells):
            raise PystimError(
                f"{name}, line {error.args[0]}: a quotation mark is not closed where it should be. "
                "Close it, or save the file as CSV again."
            ) from None
        return rows


def _fit(text: str, separator: str) -> float:
    """The share of rows that the separator splits into the commonest number of cells."""
    sample = itertools.islice(_records(text[:200_000], separator, strict=False), SAMPLE_ROWS)
    widths = [len(cells) for _, cells in sample]
    split = [width for width in widths if width > 1]
    if not split:
        return 0
    # The second term decides for a triangular matrix, whose rows all differ in length.
    return (split.count(statistics.mode(split)) + 2 * len(split)) / len(widths)


def _header_position(rows: list[Row], expected: Collection[str]) -> int:
    wanted = {header_key(name) for name in expected}
    hits = [len(wanted & {header_key(cell) for cell in cells}) for _, cells in rows]
    filled = [sum(bool(cell.strip()) for cell in cells) for _, cells in rows]
    # A matrix's header has one cell fewer than its rows: the corner is empty.
    enough = max(statistics.median_low(filled) - 1, min(2, max(filled)))
    first_full = next(i for i, count in enumerate(filled) if count >= enough)
    if wanted and max(hits) >= max(min(2, len(wanted)), len(wanted) / 3):
        return hits.index(max(hits))
    return first_full


def _frame(header: list[str], body: list[Row], name: str) -> pd.DataFrame:
    # R's write.table leaves the column of row names out of the header.
    if all(len(cells) == len(header) + 1 for _, cells in body) and any(c[-1] for _, c in body):
        first_cells = [cells[0] for _, cells in body]
        numbered = first_cells == [str(number + 1) for number in range(len(body))]
        if numbered or set(first_cells) == set(header):
            header = ["", *header]
    width = len(header)
    for line, cells in body:
        if len(cells) > width and any(map(str.strip, cells[width:])):
            raise PystimError(
                f"{name}, line {line} has {len(cells)} cells, and the header has {width}. "
                "Put quotation marks around text or numbers that contain the separator."
            )
    frame = pd.DataFrame(
        [(cells + [""] * width)[:width] for _, cells in body], index=[line for line, _ in body], dtype="str"
    )
    frame = frame.apply(_unguarded)
    names = [FORMULA_GUARD.sub("", clean_label(cell)) for cell in header]
    used = [i for i in range(width) if names[i] or frame[i].str.strip().ne("").any()]
    return frame[used].set_axis([names[i] for i in used], axis="columns")


def _unguarded(column: pd.Series) -> pd.Series:
    guarded = column.str.startswith("'")
    return column.mask(guarded, column[guarded].map(lambda text: FORMULA_GUARD.sub("", text)))


def read_column(path: Path, name: str) -> list[str]:
    """The labels in a table's column `name`, or the lines of a file that has no such header."""
    lines = [line for line in FENCED.sub(r"\1", read_text(path)).splitlines() if line.strip()]
    cells = (cell for line in lines[:SAMPLE_ROWS] for cell in re.split(r'[\t;,|"]', line))
    if not lines or header_key(name) in map(header_key, cells):
        return list(read_table(path, [name]).labels(name, required=True))
    if all(re.search(r"[\t;,|]\s*\S", line) for line in lines):
        raise PystimError(f"{path} has several columns, and none is named {name!r}. Name the right one so.")
    return [clean_label(line.strip('";,\t')) for line in lines]
