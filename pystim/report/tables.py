"""What a table shows. The R package formats it."""

import math
import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from pystim.engine import pool

Style = Literal["text", "number", "bounded", "p", "count", "df"]


def plain(text: object) -> str:
    """Protect a user's text inside a title, header or note, where *, ^ and ~ are markup."""
    return re.sub(r"([\\*^~])", r"\\\1", str(text))


@dataclass(frozen=True)
class Column:
    header: str
    fields: str | tuple[str, str]
    """A column of the data, or the two limits of an interval."""
    style: Style = "text"
    """`bounded` is for what cannot exceed 1, and so has no leading zero."""
    digits: int = 2


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    data: pd.DataFrame
    columns: Sequence[Column]
    note: Sequence[str]
    """Sentences. They may mark *italics*, ^superscripts^ and ~subscripts~, as titles may."""
    stubs: int = 0
    """How many of the first columns show a repeated value only once."""


def interval_column(conf_level: float, style: Style = "number", digits: int = 2) -> Column:
    return Column(f"{percent(conf_level)} CI", ("conf_low", "conf_high"), style, digits)


def percent(share: float) -> str:
    return f"{100 * share:g}%"


def digits_for(errors: pd.Series) -> int:
    """Two decimals, or as many as show the first digit of the smallest standard error."""
    smallest = errors[errors > 0].min()
    return 2 if pd.isna(smallest) else min(8, max(2, -math.floor(math.log10(smallest))))


def row_notes(rows: pd.DataFrame, *label_columns: str) -> list[str]:
    """The rows' own notes as sentences for a table's note, each after the rows it applies to."""
    labels: dict[str, dict[str, None]] = {}
    for _, row in rows[rows["note"].fillna("") != ""].iterrows():
        label = ", ".join(str(row[column]) for column in label_columns if row[column])
        labels.setdefault(row["note"], {})[label] = None
    everyone = len(rows[list(label_columns)].drop_duplicates()) if label_columns else 1
    sentences = []
    for note, where in labels.items():
        subject = "all rows" if len(where) == everyone > 1 else "; ".join(filter(None, where))
        sentence = f"For {subject}: {note}" if subject else note[0].upper() + note[1:]
        sentences.append(plain(sentence.rstrip(".") + "."))
    return sentences


def render_tables(tables: Sequence[Table], word_folder: Path | None = None) -> list[dict[str, Any]]:
    """Each table as html, latex, markdown, and plain cells and headers; and as a Word file."""
    calls = []
    for number, table in enumerate(tables, start=1):
        columns = [asdict(column) for column in table.columns]
        pairs = ([c.fields] if isinstance(c.fields, str) else c.fields for c in table.columns)
        fields = list(dict.fromkeys(field for pair in pairs for field in pair))
        calls.append(
            {
                "data": table.data[fields].infer_objects(),
                "columns": columns,
                "word_path": str(word_folder.absolute() / f"{table.name}.docx") if word_folder else "",
                "title": table.title,
                "note": list(table.note),
                "number": number,
                "stubs": table.stubs,
            }
        )
    return pool.call_each("worker_table", calls)


def render_markup(texts: Sequence[str], format: Literal["html", "markdown"]) -> list[str]:
    return pool.call("worker_markup", texts=list(texts), format=format)
