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
    given = rows if isinstance(rows, pd.DataFrame) else pd.DataFrame(rows)

    def column(name: str) -> Any:
        if name not in TEXT_COLUMNS:
            return given[name].astype(float).to_numpy() if name in given else np.full(len(given), np.nan)
        values = given[name].to_numpy(object) if name in given else np.full(len(given), "", object)
        return pd.array(np.where(pd.isna(values), "", values), "str")

    return pd.DataFrame({name: column(name) for name in COLUMNS})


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
