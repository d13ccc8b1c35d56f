"""Differences between correlations, by cocor."""

from collections.abc import Sequence

import pandas as pd

from pystim.engine import pool
from pystim.stats.frames import Alternative, Missing, as_list, labeled_matrix, r_alternative, select
from pystim.stats.results import Statistics, run_in_r, tidy_rows


def compare_correlations(
    data: pd.DataFrame,
    first: Sequence[str],
    second: Sequence[str] | None = None,
    *,
    between: str | None = None,
    n: int | None = None,
    alternative: Alternative = "two-sided",
    conf_level: float = 0.95,
    missing: Missing = "error",
) -> Statistics:
    """Test r(`first`) against r(`second`), or against itself in the two groups of `between`.

    Gives the Pearson-Filon and Steiger tests (Fisher's for independent groups) and Zou's interval.
    With `n`, `data` is a labeled correlation matrix. docs/statistics.md has the methods.
    """
    columns = [*as_list(first), *as_list(second), between]
    return run_in_r(
        "compare_correlations",
        data=select(data, columns) if n is None else labeled_matrix(data, "The correlation matrix"),
        first=as_list(first),
        second=as_list(second) or None,
        between=between,
        n=n,
        alternative=r_alternative(alternative),
        conf_level=conf_level,
        missing=missing,
    )


def pearson_rows(
    pairs: Sequence[pd.DataFrame], conf_level: float, *, jackknife: bool = False
) -> list[pd.DataFrame]:
    """The correlation of each frame's two columns. One that is undefined gives a row that says why."""
    calls = [
        {
            "data": pair.dropna().set_axis(["x", "y"], axis="columns").astype(float),
            "conf_level": conf_level,
            "jackknife": jackknife,
        }
        for pair in pairs
    ]
    return [tidy_rows(rows) for rows in pool.call_each("pearson_row", calls)]


def greater_correlation_rows(
    tests: Sequence[tuple[pd.DataFrame, Sequence[str], Sequence[str]]], conf_level: float
) -> list[pd.DataFrame]:
    """For each frame and two pairs of its columns, one-sided tests that the first pair's r is the greater."""
    settings = {"alternative": "greater", "conf_level": conf_level}
    calls = [
        {"data": data, "first": list(first), "second": list(second), **settings}
        for data, first, second in tests
    ]
    return [tidy_rows(rows) for rows in pool.call_each("worker_comparison", calls)]
