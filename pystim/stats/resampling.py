"""Bootstrap intervals and split-half reliability."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from pystim.engine import pool
from pystim.engine.worker.wire import Matrix
from pystim.stats.frames import Missing, as_list, select
from pystim.stats.results import Statistics, run_in_r, tidy_rows

SAMPLES_PER_CALL = 40


def bootstrap_ci(
    data: pd.DataFrame,
    statistic: Literal["mean", "median", "pearson", "spearman"],
    columns: str | Sequence[str],
    *,
    cluster: str | None = None,
    strata: str | None = None,
    type: Literal["percentile", "expanded", "bca"] = "percentile",
    draws: int = 2000,
    conf_level: float = 0.95,
    missing: Missing = "error",
    seed: int = 1,
) -> Statistics:
    """A bootstrap interval for a statistic of one column, or a correlation of two.

    Rows are resampled, or whole groups of the column `cluster`, within the groups of `strata`.
    """
    return run_in_r(
        "bootstrap_ci",
        data=select(data, [*as_list(columns), cluster, strata]),
        statistic=statistic if isinstance(statistic, str) else repr(statistic),
        columns=as_list(columns),
        cluster=cluster,
        strata=strata,
        type=type,
        draws=draws,
        conf_level=conf_level,
        missing=missing,
        seed=seed,
    )


def split_half(
    data: pd.DataFrame,
    value: str,
    item: str | Sequence[str],
    participant: str,
    *,
    splits: int = 1000,
    conf_level: float = 0.95,
    missing: Missing = "error",
    seed: int = 1,
) -> Statistics:
    """Split-half reliability of item means, its Spearman-Brown correction and the noise ceiling."""
    return run_in_r(
        "split_half",
        data=select(data, [value, *as_list(item), participant]),
        value=value,
        item=as_list(item),
        participant=participant,
        splits=splits,
        conf_level=conf_level,
        missing=missing,
        seed=seed,
    )


def correlate_ratings(
    sets: Sequence[tuple[pd.DataFrame, pd.DataFrame]], *, draws: int, conf_level: float, seed: int
) -> list[pd.DataFrame]:
    """For each (ratings, reference matrix): each source's r with the matrix, and their differences.

    The ratings have the columns source, participant, a, b and rating, where a and b are different
    labels of the symmetric matrix. A difference from the mean of the rest has no `reference`.
    """
    calls = []
    for ratings, reference in sets:
        positions = ratings[["a", "b"]].apply(lambda labels, m=reference: m.index.get_indexer(labels))
        indexed = ratings[["source", "participant", "rating"]].assign(
            a=positions.min(axis=1) + 1, b=positions.max(axis=1) + 1
        )
        options = {"draws": draws, "conf_level": conf_level, "seed": seed}
        calls.append({"ratings": indexed, "reference": Matrix(reference.to_numpy()), **options})
    return [tidy_rows(rows) for rows in pool.call_each("correlate_ratings", calls)]


def bootstrap_means(
    data: pd.DataFrame,
    by: Sequence[str],
    value: str,
    cluster: str | None = None,
    *,
    type: Literal["percentile", "expanded"],
    draws: int,
    conf_level: float,
    seed: int,
) -> pd.DataFrame:
    """One row for each group of `by`, with those columns: its mean and a percentile interval.

    Rows are resampled, or the groups of `cluster`. `n` counts the rows that have a value.
    """
    data = data.dropna(subset=value).sort_values([*filter(None, [cluster]), value], kind="stable")
    groups = data.groupby(list(by), observed=True)
    keys = groups.size().reset_index(name="n")
    if keys.empty:
        return tidy_rows([]).assign(**keys)
    units = data.groupby(cluster, observed=True).ngroup() if cluster else range(len(data))
    long = pd.DataFrame({"sample": groups.ngroup(), "unit": units, "value": data[value].astype(float)})
    parts = long.reset_index(drop=True).groupby(long["sample"].to_numpy() // SAMPLES_PER_CALL)
    options = {"draws": draws, "conf_level": conf_level, "seed": seed}
    rows = tidy_rows(
        pd.concat(
            pool.call_each("worker_means", [{"data": part, "type": type, **options} for _, part in parts])
        )
    )
    rows["method"] = rows["method"].str.replace("of unit", f"of {cluster or 'trial'}s")
    return rows.assign(**keys)


def nominal_difference(
    unions: np.ndarray[Any, Any], real: Sequence[float], *, draws: int, conf_level: float, seed: int
) -> pd.DataFrame:
    """The mean over all pairs of people in the matrix `unions`, less that of real pairs."""
    options = {"draws": draws, "conf_level": conf_level, "seed": seed}
    return tidy_rows(
        pool.call("nominal_difference", unions=Matrix(unions), real=pd.DataFrame({"count": real}), **options)
    )
