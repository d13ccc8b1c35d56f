"""Labeled square matrices."""

import pandas as pd

from pystim.errors import PystimError, listing
from pystim.inputs import numbers
from pystim.inputs.sheet import Sheet, as_text


def looks_like_matrix(sheet: Sheet) -> bool:
    columns = list(sheet.frame.columns)
    labels = set(as_text(sheet.frame.iloc[:, 0]))
    is_square = len(columns) == len(sheet.frame) + 1 and columns[0] == ""
    return is_square or len(labels & set(columns[1:])) >= max(2, len(labels) / 2)


def read_matrix(sheet: Sheet) -> pd.DataFrame:
    """The matrix, with its columns in the order of its rows. Empty cells are NaN."""
    frame = sheet.frame
    first = as_text(frame.iloc[:, 0])
    # Without a column of labels, the rows are in the order of the header.
    headed_only = frame.shape[0] == frame.shape[1] and frame.columns[0] != ""
    if headed_only and not set(first) & set(frame.columns) - {
        cell for cell in first if numbers.is_number(cell)
    }:
        rows, cells = list(frame.columns), frame
    else:
        rows, cells = list(first), frame.iloc[:, 1:]
    columns = list(cells.columns)
    repeated = [label for labels in (rows, columns) for label in set(labels) if labels.count(label) > 1]
    if not set(rows) & set(columns) and len(rows) != len(columns):
        raise PystimError(
            f"{sheet.name} is not a square matrix with labels on its first row and first column. "
            "For ratings with one pair to a row, use `pystim analyze similarity`."
        )
    if repeated:
        raise PystimError(
            f"{sheet.name} has the label {listing(sorted(set(repeated)))} more than once. "
            "Give each stimulus a label of its own."
        )
    if set(rows) != set(columns) or not rows:
        raise PystimError(
            f"{sheet.name} is not a square matrix with the same labels on its first row and first column. "
            f"Only on the rows: {listing(r for r in rows if r not in columns) or 'none'}. Only on the "
            f"columns: {listing(c for c in columns if c not in rows) or 'none'}."
        )
    values = {label: sheet.to_numbers(cells[label], label).to_numpy() for label in rows}
    return pd.DataFrame(values, index=rows)
