"""The one shape in which every statistic is returned."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pystim.engine import pool

COLUMNS = (
    "analysis", "source", "reference", "subset", "term", "estimate", "std_error", "conf_low",
    "conf_high", "statistic", "df", "df2", "p_value", "n", "method", "note",
)  # fmt: skip
TEXT_COLUMNS = (*COLUMNS[:5], *COLUMNS[-2:])


def tidy_rows(rows: Any) -> pd.DataFrame:
    """Exactly the columns of results.csv, with empty text and NaN for what does not apply."""
    frame = pd.DataFrame(rows).reindex(columns=COLUMNS).reset_index(drop=True)
    for column in COLUMNS:
        values = frame[column]
        is_text = column in TEXT_COLUMNS
        frame[column] = values.astype(object).fillna("").astype("str") if is_text else values.astype(float)
    return frame


def join_notes(*notes: str | None) -> str:
    return "; ".join(dict.fromkeys(note for note in notes if note))


@dataclass(frozen=True, repr=False)
class Statistics:
    rows: pd.DataFrame
    notes: tuple[str, ...] = ()
    """Sentences that belong with the numbers, such as how factors were coded."""
    draws: np.ndarray[Any, Any] = field(default_factory=lambda: np.empty(0))
    """The null distribution or the bootstrap replicates, where there are any."""

    def tidy(self) -> pd.DataFrame:
        """Every statistic, one a row, in the columns of results.csv."""
        return tidy_rows(self.rows)

    def __repr__(self) -> str:
        shown = self.tidy().replace("", np.nan).dropna(axis="columns", how="all")
        return "\n".join([shown.to_string(index=False, na_rep=""), *self.notes])


def from_r(answer: dict[str, Any]) -> Statistics:
    return Statistics(tidy_rows(answer["rows"]), draws=answer["draws"]["value"].to_numpy())


def run_in_r(function: str, **arguments: Any) -> Statistics:
    return from_r(pool.call("worker_result", name=function, **arguments))
