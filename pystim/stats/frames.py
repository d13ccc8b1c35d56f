"""Checks on the data frames that the statistics are given."""

from collections.abc import Iterable
from typing import Literal

import pandas as pd

from pystim.engine.worker.wire import Matrix
from pystim.errors import PystimError, counted, listing

Missing = Literal["error", "drop"]
Alternative = Literal["two-sided", "greater", "less"]


def as_list(names: str | Iterable[str] | None) -> list[str]:
    return [names] if isinstance(names, str) else list(names or [])


def r_alternative(alternative: str) -> str:
    return alternative.replace("-", ".")


def select(data: pd.DataFrame, columns: Iterable[str | None]) -> pd.DataFrame:
    """Only these columns, as numbers, logicals, factors or text: the types that R can be sent."""
    if not isinstance(data, pd.DataFrame):
        raise PystimError(f"The data must be a pandas DataFrame, not {type(data).__name__}.")
    wanted = list(dict.fromkeys(column for column in columns if column is not None))
    if absent := [column for column in wanted if column not in data.columns]:
        raise PystimError(
            f"The data have no column {listing(absent)}. The columns are {listing(data.columns, 20)}."
        )
    chosen = data[wanted].reset_index(drop=True).infer_objects()
    if chosen.columns.has_duplicates:
        repeated = chosen.columns[chosen.columns.duplicated()]
        raise PystimError(f"The data have more than one column {listing(repeated)}. Rename one.")
    return chosen.astype({name: "str" for name in wanted if chosen[name].dtype == object})


def complete_rows(data: pd.DataFrame, missing: Missing) -> pd.DataFrame:
    gaps = data.isna()
    if missing != "drop" and gaps.any(axis=None):
        raise PystimError(
            f"There is no value for {listing(data.columns[gaps.any()])} in "
            f"{counted(gaps.any(axis=1).sum(), 'row')}. "
            'Fill them in, or set missing="drop" to leave them out.'
        )
    return data.dropna()


def labeled_matrix(frame: pd.DataFrame, title: str) -> Matrix:
    """The frame with its columns in the order of its rows."""
    if not isinstance(frame, pd.DataFrame) and hasattr(frame, "to_data_frame"):
        frame = frame.to_data_frame()  # scikit-bio's DistanceMatrix
    if not isinstance(frame, pd.DataFrame) or isinstance(frame.index, pd.RangeIndex):
        raise PystimError(
            f"{title} has no labels. Stimuli are matched by label, so pass a DataFrame with the "
            "same labels as its index and its columns."
        )
    frame = frame.rename(index=str, columns=str)
    odd = set(frame.index) ^ set(frame.columns)
    odd |= {*frame.index[frame.index.duplicated()], *frame.columns[frame.columns.duplicated()]}
    if odd or frame.empty:
        raise PystimError(
            f"{title} must have each label once on its rows and once on its columns. "
            + (f"Check {listing(sorted(odd))}." if odd else "It is empty.")
        )
    try:
        return Matrix(frame[frame.index].to_numpy(dtype=float), list(frame.index))
    except (TypeError, ValueError) as error:
        raise PystimError(f"{title} must hold only numbers: {error}.") from error
