"""Python values to R objects and back. Nothing here builds R code from text."""

import math
from typing import Any

import numpy as np
import pyarrow as pa
import rpy2.rinterface as ri

from .wire import Matrix

base = ri.baseenv


def to_r(value: Any) -> Any:
    if value is None:
        return ri.NULL
    if isinstance(value, pa.Table):
        columns = {name: _column_to_r(value[name].combine_chunks()) for name in value.column_names}
        return base["list2DF"](_named_list(columns))
    if isinstance(value, Matrix):
        cells = _doubles(value.values.ravel(order="F"))
        labels = to_r([value.labels, value.labels]) if value.labels else ri.NULL
        return base["matrix"](cells, nrow=value.values.shape[0], dimnames=labels)
    if isinstance(value, dict):
        return _named_list({name: to_r(item) for name, item in value.items()})
    items = value if isinstance(value, list) else [value]
    if all(isinstance(item, str) for item in items):
        return ri.StrSexpVector(items)
    if all(isinstance(item, bool) for item in items):
        return ri.BoolSexpVector(items)
    if all(isinstance(item, int | float) for item in items):
        return _doubles(items)
    return ri.ListSexpVector([to_r(item) for item in items])


def _named_list(items: dict[str, Any]) -> Any:
    result = ri.ListSexpVector(list(items.values()))
    return base["names<-"](result, ri.StrSexpVector(list(items))) if items else result


def _doubles(values: Any) -> Any:
    array = np.array(values, dtype=float)
    return ri.FloatSexpVector.from_memoryview(array.data) if array.size else base["double"]()


def _column_to_r(column: pa.Array) -> Any:
    if pa.types.is_dictionary(column.type):
        levels = [str(level) for level in column.dictionary.to_pylist()]
        codes = base["as.integer"](_doubles(column.indices.to_numpy(zero_copy_only=False) + 1.0))
        return base["structure"](codes, levels=to_r(levels), **{"class": "factor"})
    if pa.types.is_boolean(column.type):
        return base["as.logical"](_column_to_r(column.cast(pa.float64())))
    if pa.types.is_integer(column.type) or pa.types.is_floating(column.type):
        values = np.array(column.to_numpy(zero_copy_only=False), dtype=float)
        # Whole numbers too long for a double are IDs, which rounding would merge.
        if pa.types.is_floating(column.type) or not (np.abs(values) >= 2**53).any():
            return _doubles(values)
    texts = column.cast(pa.string()).to_pylist()
    return ri.StrSexpVector([ri.NA_Character if text is None else text for text in texts])


def from_r(value: Any) -> Any:
    if value is ri.NULL:
        return None
    if "data.frame" in value.rclass:
        columns = zip(value.names, value, strict=True)
        return pa.table({name: _column_from_r(column) for name, column in columns})
    if "matrix" in value.rclass:
        shape = tuple(base["dim"](value))
        return Matrix(np.array(base["as.double"](value).memoryview()).reshape(shape, order="F"))
    if value.typeof == ri.RTYPES.VECSXP:
        items = [from_r(item) for item in value]
        return items if value.names is ri.NULL else dict(zip(value.names, items, strict=True))
    items = _column_from_r(value).to_pylist()
    if value.typeof == ri.RTYPES.REALSXP:
        items = [math.nan if item is None else item for item in items]
    # R has no scalars: a vector wrapped in I() stays a list whatever its length.
    return items[0] if len(items) == 1 and "AsIs" not in value.rclass else items


def _column_from_r(column: Any) -> pa.Array:
    missing = np.array(base["is.na"](column), dtype=bool)
    if column.typeof == ri.RTYPES.STRSXP or "factor" in column.rclass:
        texts = base["enc2utf8"](base["as.character"](column))
        kept = [None if absent else text for text, absent in zip(texts, missing, strict=True)]
        return pa.array(kept, pa.string())
    numbers = np.array(list(base["as.double"](column)), dtype=float)
    is_logical = column.typeof == ri.RTYPES.LGLSXP
    return pa.array(numbers == 1 if is_logical else numbers, mask=missing)
