"""Columns of labels. Each distinct label is cleaned or changed once, however many rows it has."""

import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from pystim.inputs.text import clean_label, natural_key

CHUNK_ROWS = 2**17


@functools.lru_cache(maxsize=2**14)
def header_key(name: str) -> str:
    """Equal for headers that differ only in case or spacing."""
    return re.sub(r"[\s_.-]+", "", clean_label(name).casefold())


@dataclass(frozen=True)
class Labels:
    """A column of any type, as its distinct labels and each row's place among them."""

    column: pd.Series
    codes: np.ndarray[Any, Any]
    distinct: list[str]
    """One may come twice, if the column spells it with different spaces."""
    is_clean: bool
    """Whether the column holds these labels already."""

    @classmethod
    def of(cls, column: pd.Series) -> "Labels":
        codes, given = factorized(column)
        distinct = [_as_label(value) for value in given]
        return cls(column, codes, distinct, column.dtype == "str" and distinct == given)

    @functools.cached_property
    def text(self) -> pd.Series:
        return self.column if self.is_clean else self.each(self.distinct, "str")

    def each(self, values: list[Any], dtype: Any) -> pd.Series:
        """Given a value for each of the distinct labels, that of each row."""
        return pd.Series(pd.array(values, dtype).take(self.codes), self.column.index, name=self.column.name)


def factorized(column: pd.Series) -> tuple[np.ndarray[Any, Any], list[Any]]:
    """Each row's place among the distinct values, and those. Arrow does it for text in half the memory."""
    if column.dtype == "str":
        encoded = pa.chunked_array(column).dictionary_encode("encode").combine_chunks()
        return encoded.indices.to_numpy(), encoded.dictionary.to_pylist()
    codes, values = pd.factorize(column, use_na_sentinel=False)
    return codes, values.astype(object).where(values.notna(), None).tolist()


def _as_label(value: Any) -> str:
    """A whole float is written as `3`, as its owner sees it."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    return str(value) if isinstance(value, int) else clean_label(str(value))


def blank_if_missing(label: str) -> str:
    """R writes a missed choice as NA, which must not become an option."""
    return "" if label.upper() in ("NA", "N/A", "#N/A", "NAN", "NULL") else label


def as_text(column: pd.Series) -> pd.Series:
    """Labels from any type of column."""
    return Labels.of(column).text.copy(deep=False)


def repeated(label: str | None, index: pd.Index) -> pd.Series:
    """One chunk of memory serves for all of the rows."""
    chunk = pa.repeat(pa.scalar(label, pa.large_string()), min(len(index), CHUNK_ROWS))
    column = pa.chunked_array([chunk] * (len(index) // CHUNK_ROWS + 1))[: len(index)]
    return pd.Series(pd.array(column, "str"), index)


def recoded(labels: pd.Series, change: Callable[[str], str] | Mapping[str, str]) -> pd.Series:
    """Each distinct label is changed once. One that a mapping lacks stays as it is."""
    codes, distinct = pd.factorize(labels, use_na_sentinel=False)
    new = [change(label) if callable(change) else change.get(label, label) for label in distinct]
    return pd.Series(pd.array(new, "str").take(codes), labels.index, name=labels.name)


def as_categories(column: pd.Series) -> pd.Series:
    """A factor whose levels keep a categorical's order, and are otherwise sorted naturally."""
    labels = as_text(column)
    if isinstance(column.dtype, pd.CategoricalDtype):
        levels = list(dict.fromkeys(as_text(column.cat.categories.to_series())))
    else:
        levels = sorted(set(labels), key=natural_key)
    levels = [level for level in levels if level]
    return labels.where(labels != "").astype(pd.CategoricalDtype(levels))
