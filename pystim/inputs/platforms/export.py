"""What the platforms' readers share."""

from dataclasses import dataclass, field

import pandas as pd

from pystim.inputs.sheet import Sheet


@dataclass(frozen=True)
class Export:
    """A table with `participant`, and with `response` where the platform says which column that is."""

    sheet: Sheet
    is_answer: pd.Series | None = None
    """Which rows are answers, and not instructions or other events."""
    event_columns: tuple[str, ...] = field(default=())
    """A --where on one of these takes the place of that choice."""


def with_participant(sheet: Sheet, otherwise: "pd.Series | str") -> Sheet:
    own = sheet.optional("participant")
    frame = sheet.frame.drop(columns=[found] if (found := sheet.find("participant")) else [])
    return sheet.holding(frame.assign(participant=own.mask(own == "", otherwise)))


def without(sheet: Sheet, pattern: str) -> Sheet:
    """Less the columns whose names match."""
    return sheet.holding(sheet.frame.loc[:, ~sheet.frame.columns.str.contains(pattern, case=False)])
