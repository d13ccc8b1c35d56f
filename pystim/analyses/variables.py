"""From the user's tables to typed columns."""

from collections.abc import Collection, Sequence

import pandas as pd

from pystim.errors import PystimError, counted, listing
from pystim.inputs.numbers import is_number
from pystim.inputs.overlaps import check_shared_ids, refuse_copies
from pystim.inputs.sheet import Sheet, as_categories
from pystim.inputs.spellings import with_one_spelling
from pystim.stats.frames import Missing


def read_variables(
    sheets: Sequence[Sheet],
    names: Collection[str],
    missing: Missing,
    *,
    labels: Collection[str] = (),
    numbers: Collection[str] = (),
    people: Collection[str] = (),
) -> pd.DataFrame:
    """These columns of all the sheets. Those in neither `labels` nor `numbers` are as they look.

    `people` are the columns that identify participants.
    """
    sheets = [sheet.with_source() if "source" in names else sheet for sheet in sheets]
    refuse_copies(sheets)
    factors = [
        name for name in names if name not in numbers and (name in labels or not _holds_numbers(sheets, name))
    ]
    for name in factors:
        sheets = with_one_spelling(sheets, name)
    for person in people:
        check_shared_ids(sheets, person, [name for name in factors if name != person])
    parts = []
    for sheet in sheets:
        part = pd.DataFrame(
            {
                name: sheet.numbers(name)
                if name in numbers
                else sheet.variable(name, factor=name in labels, na_is_missing=missing == "drop")
                for name in names
            }
        )
        gaps = part.isna()
        if missing == "error" and gaps.any(axis=None):
            first = gaps.index[gaps.any(axis=1)][0]
            raise PystimError(
                f"{sheet.where(first)} has no value for {listing(part.columns[gaps.loc[first]])}. Values are "
                f"missing in {counted(gaps.any(axis=1).sum(), 'row')}. Fill them in, or add --missing drop."
            )
        if named := [
            name for name, column in part.items() if column.dtype == "category" and (column == "NA").any()
        ]:
            sheet.warn(f"NA counts as a label in {listing(named)}. If it marks no value, add --missing drop.")
        parts.append(part)
    data = pd.concat(parts, ignore_index=True)
    for name in names:
        numeric = {pd.api.types.is_numeric_dtype(part[name]) for part in parts if part[name].notna().any()}
        if len(numeric) > 1:
            raise PystimError(
                f"Column {name!r} holds numbers in one input and text in another. Make them alike."
            )
        if numeric == {False}:
            data[name] = as_categories(data[name])
    return data


def _holds_numbers(sheets: Sequence[Sheet], name: str) -> bool:
    first = sheets[0].holding(sheets[0].frame.head(1000))
    return bool(first.labels(name).map(is_number).mean() > 0.5)


def summary(data: pd.DataFrame) -> list[str]:
    return [
        f"{name}: {column.nunique():,} labels ({listing(column.cat.categories, 6)})."
        if column.dtype == "category"
        else f"{name}: {column.count():,} numbers from {column.min():g} to {column.max():g}."
        for name, column in data.items()
    ]
