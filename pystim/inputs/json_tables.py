"""JSON and JSON Lines. Numbers are kept as they were written."""

import json
import re
from collections.abc import Iterator
from typing import Any

import pandas as pd

from pystim.errors import PystimError
from pystim.inputs import limits

BETWEEN_DOCUMENTS = re.compile(r"[\s,]*")


def json_frame(text: str, name: str) -> pd.DataFrame:
    """Nested values stay JSON. A matrix has its row labels in a first column without a name."""
    records: list[dict[str, str]] = []
    for document in _documents(text, name):
        records += ({key: as_cell(value) for key, value in row.items()} for row in _records(document, name))
        limits.check_rows(len(records), name)
    limits.check_rows(len(records), name, len({key for row in records for key in row}))
    return pd.DataFrame(records, dtype="str").fillna("")


def parse(text: str) -> Any:
    return json.loads(text, parse_float=str, parse_int=str, parse_constant=str)


def as_cell(value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()  # JSON can spell half a character
    if value is None or isinstance(value, bool):
        return "" if value is None else str(value).upper()
    return as_cell(json.dumps(value, ensure_ascii=False))


def _documents(text: str, name: str) -> Iterator[Any]:
    """One for JSON, one to a line for JSON Lines, and one after another as JATOS joins them."""
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str)
    position = 0
    while (position := BETWEEN_DOCUMENTS.match(text, position).end()) < len(text):  # type: ignore[union-attr]
        try:
            document, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise PystimError(
                f"{name}, line {error.lineno} is not valid JSON ({error.msg}). Correct it, or export "
                "the file again."
            ) from None
        except RecursionError:
            raise PystimError(
                f"{name} is nested too deeply to be a table. Give one object for each row."
            ) from None
        yield document


def _are(values: Any, kind: type) -> bool:
    return len(values) > 0 and all(isinstance(value, kind) for value in values)


def _records(document: Any, name: str) -> list[dict[str, Any]]:
    if isinstance(document, list) and (not document or _are(document, dict)):
        return document
    if isinstance(document, list) and _are(document, list):
        if all(_are(part, dict) for part in document):
            return [row for part in document for row in part]
        document = {"columns": document[0], "data": document[1:]}
    if not isinstance(document, dict):
        raise PystimError(f"{name} is JSON, but no table. It needs a list with one object for each row.")
    if isinstance(document.get("columns"), list) and _are(document.get("data") or [], list):
        header = list(map(as_cell, document["columns"]))
        if any(len(row) != len(header) for row in document["data"]):
            raise PystimError(f"{name} has rows of different lengths. Give one object for each row.")
        return _labeled(
            [dict(zip(header, row, strict=True)) for row in document["data"]], document.get("index")
        )
    if _are(document.values(), dict):
        labels = list(dict.fromkeys(label for column in document.values() for label in column))
        return _labeled(
            [{key: column.get(label) for key, column in document.items()} for label in labels], labels
        )
    tables = [key for key, value in document.items() if isinstance(value, list) and _are(value, dict)]
    if len(tables) > 1:
        raise PystimError(
            f"{name} holds several tables: {', '.join(tables)}. Save the one you need by itself."
        )
    if tables:
        shared = {key: value for key, value in document.items() if not isinstance(value, list | dict)}
        return [shared | row for row in document[tables[0]]]
    if _are(document.values(), list):
        if len(set(map(len, document.values()))) > 1:
            raise PystimError(f"{name} has lists of different lengths. Give one object for each row.")
        return [dict(zip(document, row, strict=True)) for row in zip(*document.values(), strict=True)]
    return [document]


def _labeled(rows: list[dict[str, Any]], labels: Any) -> list[dict[str, Any]]:
    if (
        not isinstance(labels, list)
        or len(labels) != len(rows)
        or set(map(as_cell, labels)) != set(rows[0] if rows else ())
    ):
        return rows
    return [{"": label} | row for label, row in zip(labels, rows, strict=True)]
