"""Means and regressions whose errors hold for clustered rows, and differences between independent ones."""

from collections.abc import Sequence
from typing import Literal

import pandas as pd

from pystim.engine import pool
from pystim.stats.results import tidy_rows

Family = Literal["gaussian", "binomial"]
Errors = Literal["jackknife", "clustered", "independent"]


def robust_regressions(
    sets: Sequence[pd.DataFrame], conf_level: float, family: Family = "gaussian", errors: Errors = "jackknife"
) -> list[pd.DataFrame]:
    """Each frame has `.y`, perhaps `.cluster`, and a column for each term. The intercept's term is `mean`."""
    calls = []
    for data in sets:
        data = data.dropna()
        clusters = pd.factorize(data[".cluster"])[0] if ".cluster" in data else range(len(data))
        numbers = data.assign(**{".cluster": clusters}).astype(float)
        calls.append({"data": numbers, "conf_level": conf_level, "family": family, "errors": errors})
    return [tidy_rows(rows) for rows in pool.call_each("robust_regression", calls)]


def mean_rows(sets: Sequence[pd.Series], conf_level: float) -> list[pd.DataFrame]:
    """The mean of each set of independent values, with its t test against zero."""
    return robust_regressions([values.to_frame(".y") for values in sets], conf_level)


def with_variance_added(
    rows: pd.DataFrame, added: pd.Series, df: pd.Series | float, conf_level: float
) -> pd.DataFrame:
    """The rows' t tests again, with an independent error that has `df` degrees of freedom."""
    from scipy import stats

    own = rows["std_error"] ** 2
    error = (own + added) ** 0.5
    df = error**4 / (own**2 / rows["df"] + added**2 / df)  # Satterthwaite's
    half = error * stats.t.ppf((1 + conf_level) / 2, df)
    t = rows["estimate"] / error
    return rows.assign(
        std_error=error,
        conf_low=rows["estimate"] - half,
        conf_high=rows["estimate"] + half,
        statistic=t,
        df=df,
        p_value=2 * stats.t.sf(t.abs(), df),
    )


def from_reference(rows: pd.DataFrame, reference: str, conf_level: float) -> pd.DataFrame:
    """Each other source's estimate minus the reference's of the same `subset` and `term`, by Welch's t."""
    keys = ["subset", "term"]
    theirs = rows.loc[rows["source"] == reference, [*keys, "estimate", "std_error", "df", "n", "note"]]
    both = rows[rows["source"] != reference].merge(theirs, on=keys, suffixes=("", "_reference"))
    # A few answers can all agree by chance, so a side without variance is taken to vary as the other does.
    for side, other in (("", "_reference"), ("_reference", "")):
        is_constant = both[f"note{side}"].str.startswith("constant")
        error = both[f"std_error{other}"] * (both[f"n{other}"] / both[f"n{side}"]) ** 0.5
        both[f"std_error{side}"] = both[f"std_error{side}"].mask(is_constant, error)
        both[f"df{side}"] = both[f"df{side}"].mask(is_constant, both[f"df{other}"])
    both = both.assign(estimate=both["estimate"] - both["estimate_reference"], reference=reference)
    both = with_variance_added(both, both["std_error_reference"] ** 2, both["df_reference"], conf_level)
    why_not = both["note"].where(both["note"] != "", both["note_reference"])
    return both.assign(note=why_not.where(both["p_value"].isna(), ""))


def difference_of_means(first: pd.Series, second: pd.Series, conf_level: float) -> dict[str, object]:
    """By Welch's t."""
    rows = pd.concat(mean_rows([first, second], conf_level)).assign(source=["first", "second"])
    row = from_reference(rows, "second", conf_level).iloc[0]
    found = ["estimate", "std_error", "conf_low", "conf_high", "statistic", "df", "p_value", "note"]
    if pd.notna(row["p_value"]) and rows["note"].str.startswith("constant").any():
        row["note"] = "one set does not vary, and is taken to vary as the other does"
    return {**row[found], "n": row["n"] + row["n_reference"]}


def shares_from_reference(rows: pd.DataFrame, reference: str) -> pd.DataFrame:
    """The same for shares, from their two intervals (Newcombe, 1998), which holds near 0 and 1 too."""
    keys = ["subset", "term"]
    rows = rows.assign(below=rows["estimate"] - rows["conf_low"], above=rows["conf_high"] - rows["estimate"])
    theirs = rows.loc[rows["source"] == reference, [*keys, "estimate", "below", "above"]]
    both = rows[rows["source"] != reference].merge(theirs, on=keys, suffixes=("", "_reference"))
    gap = both["estimate"] - both["estimate_reference"]
    return both.drop(columns=["std_error", "df"]).assign(
        estimate=gap,
        conf_low=gap - (both["below"] ** 2 + both["above_reference"] ** 2) ** 0.5,
        conf_high=gap + (both["above"] ** 2 + both["below_reference"] ** 2) ** 0.5,
        reference=reference,
    )
