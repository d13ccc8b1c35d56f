"""The effects of an experiment's factors, and how alike two sources' answers are."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from pystim.engine import pool
from pystim.stats.regression import with_variance_added
from pystim.stats.results import tidy_rows

Factors = Mapping[str, Sequence[str]]
"""Each factor's levels, of which the first is the baseline."""

INTERCEPT = "(Intercept)"
LETTERS = "ABCD"
VARIANCES = ["by_item", "by_participant", "by_answer"]


@dataclass(frozen=True)
class Effects:
    coefficients: pd.DataFrame
    """Rows with their `term`, a `label` that shows the direction, and the `VARIANCES`."""
    tests: pd.DataFrame
    """For the terms that have several coefficients."""
    formula: str
    groups: tuple[str, ...]
    is_exact: bool
    is_averaged: bool
    separated: Mapping[str, str]
    """By group, the factors between its units whose levels have variances of their own."""
    kept: int | None
    """How many units were used, if those that lack a condition were left out."""


def numbered(values: pd.Series) -> pd.Series:
    """From 1, in an order that does not depend on that of the rows."""
    return pd.Series(pd.factorize(values.astype("str"), sort=True)[0] + 1, values.index)


def condition_effects(
    sets: Sequence[tuple[pd.DataFrame, str]], factors: Factors, conf_level: float
) -> list[Effects]:
    """For each (answers, family), with `_y`, `item`, the factors, and maybe `_person` and `_variant`."""
    calls = []
    for answers, family in sets:
        columns = {
            letter: pd.Categorical(answers[name].astype("str"), levels).codes + 1
            for letter, (name, levels) in zip(LETTERS, factors.items(), strict=False)
        }
        known = {"item": "item", "participant": "_person", "variant": "_variant"}
        columns |= {new: numbered(answers[old]).to_numpy() for new, old in known.items() if old in answers}
        data = pd.DataFrame(columns | {"y": answers["_y"].to_numpy(float)})
        data = data.sort_values(list(data.columns))
        calls.append({"data": data, "family": family, "conf_level": conf_level})
    # Starting pymer4 takes seconds, and averaged answers to a complete design do not need it.
    is_fitted = [_needs_lme4(call["data"], len(factors)) for call in calls]
    found: dict[int, Any] = {}
    for pymer4 in set(is_fitted):
        places = [place for place in range(len(calls)) if is_fitted[place] == pymer4]
        replies = pool.call_each("condition_effects", [calls[place] for place in places], pymer4=pymer4)
        found.update(zip(places, replies, strict=True))
    return [_effects(found[place], factors) for place in range(len(calls))]


def _needs_lme4(data: pd.DataFrame, count: int) -> bool:
    cells = data[["item", *LETTERS[:count]]].drop_duplicates()
    return "participant" in data or cells.groupby("item").size().nunique() > 1


def _effects(answer: Mapping[str, Any], factors: Factors) -> Effects:
    names = dict(zip(LETTERS, factors, strict=False))

    def term(letters: str) -> str:
        if letters in (INTERCEPT, "1"):
            return letters
        return ":".join(names[letter] for letter in letters.split(":"))

    def label(column: str) -> str:
        if column == INTERCEPT:
            return "Mean"
        parts = [(names[part[0]], int(part[1:]) - 1) for part in column.split(":")]
        if len(parts) > 1 and all(len(factors[name]) == 2 for name, _ in parts):
            return " × ".join(name for name, _ in parts)
        return " × ".join(f"{name} ({factors[name][i]} − {factors[name][0]})" for name, i in parts)

    rows = answer["coefficients"]
    coefficients = tidy_rows(rows).assign(
        term=rows["effect"].map(term), label=rows["term"].map(label), **rows[VARIANCES].astype(float)
    )
    tests = tidy_rows(answer["tests"].assign(term=answer["tests"]["term"].map(term)))
    tests = tests[tests["term"].map(coefficients["term"].value_counts()) > 1]
    random = answer["random"] or {}

    def quoted(letters: str) -> str:
        def plain(match: re.Match[str]) -> str:
            return name if (name := names[match[0]]).isidentifier() else f"`{name}`"

        return re.sub("[A-D]", plain, letters)

    is_exact, is_averaged = answer["is_exact"], answer["is_averaged"]
    correlated = tuple(answer["correlated"] or ())
    separated = {group: quoted(":".join(by)) for group, by in (answer["separated"] or {}).items()}

    def block(group: str, terms: Sequence[str]) -> str:
        bar = "|" if is_exact or group in correlated or len(terms) == 1 else "||"
        # lme4 has no short form for separate variances, so this is brms's.
        units = f"gr({group}, by = {separated[group]})" if group in separated else group
        return f"({quoted(_crossed(terms))} {bar} {units})"

    # With one value for each, a group's intercept is the residual.
    blocks = [block(group, terms) for group, terms in random.items() if not (is_exact and terms == ["1"])]
    formula = " + ".join([f"response ~ {quoted(' * '.join(names))}", *blocks])
    groups, kept = tuple(random), answer.get("kept")
    return Effects(coefficients, tests, formula, groups, is_exact, is_averaged, separated, kept)


def with_participants_of(fit: Effects, other: Effects, count: int, conf_level: float) -> Effects:
    """The fit with the variance added that another source's effects get from its `count` participants."""
    added = other.coefficients["by_participant"].fillna(0)
    rows = with_variance_added(fit.coefficients, added, max(1, count - len(added)), conf_level)
    why = "failed: both sources have participants, so only the single contrasts are tested"
    tests = fit.tests.assign(statistic=np.nan, p_value=np.nan, note=why)
    return replace(fit, coefficients=rows, tests=tests)


def _crossed(terms: Sequence[str]) -> str:
    letters = terms[-1].split(":")
    if "1" not in terms:
        return " + ".join(["0", *terms])
    if len(terms) == 2 ** len(letters) and terms[-1] != "1":
        return f"1 + {' * '.join(letters)}"
    return " + ".join(terms)


def cell_correlations(sets: Sequence[pd.DataFrame], conf_level: float) -> list[pd.DataFrame]:
    """Each frame has a row for each `item` and `condition`, with two sources' means in `x` and `y`."""
    calls = [{"cells": _numbered_cells(cells), "conf_level": conf_level} for cells in sets]
    return [tidy_rows(rows) for rows in pool.call_each("cell_correlation", calls)]


def correlation_differences(sets: Sequence[pd.DataFrame], conf_level: float) -> list[pd.DataFrame]:
    """The same with a third source's means in `other`. It gives r(x, y) minus r(x, other)."""
    calls = [{"cells": _numbered_cells(cells), "conf_level": conf_level} for cells in sets]
    return [tidy_rows(rows) for rows in pool.call_each("correlation_difference", calls)]


def _numbered_cells(cells: pd.DataFrame) -> pd.DataFrame:
    keys = ["item", "condition"]
    return cells.assign(**cells[keys].apply(numbered)).sort_values(keys)


def _numbered_answers(answers: pd.DataFrame) -> pd.DataFrame:
    known = {"condition": "_cell", "item": "item", "participant": "_person"}
    data = pd.DataFrame({new: numbered(answers[old]) for new, old in known.items() if old in answers})
    return data.assign(y=answers["_y"]).sort_values([*data.columns, "y"])


def mean_intervals(sets: Mapping[str, pd.DataFrame], conf_level: float) -> pd.DataFrame:
    """By source and `_cell`, the standard error and limits of the mean of the items' means."""
    calls = [{"data": _numbered_answers(answers), "conf_level": conf_level} for answers in sets.values()]
    parts = {}
    for (source, answers), rows in zip(sets.items(), pool.call_each("condition_means", calls), strict=True):
        parts[source] = rows.set_axis(sorted(answers["_cell"].unique()))
    return pd.concat(parts)[["std_error", "conf_low", "conf_high", "note"]]


def standardized_effects(
    sets: Sequence[tuple[pd.DataFrame, pd.DataFrame]], conf_level: float
) -> pd.DataFrame:
    """For each (rows of effects, answers that they come from). The result has the index of those rows."""
    calls = [
        {
            "effects": rows[["estimate", "conf_low", "conf_high"]],
            "data": _numbered_answers(answers),
            "conf_level": conf_level,
        }
        for rows, answers in sets
    ]
    found = pool.call_each("standardized_effects", calls)
    parts = [tidy_rows(sizes).set_axis(rows.index) for (rows, _), sizes in zip(sets, found, strict=True)]
    return pd.concat([tidy_rows([]), *parts])


def compare_answers(
    sets: Sequence[pd.DataFrame], *, is_nominal: bool, conf_level: float, seed: int
) -> list[pd.DataFrame]:
    """Each frame has `y`, `is_reference`, `item`, `cell`, and `participant`, which is empty for a model."""
    calls = [
        {
            "answers": answers[["y", "is_reference"]].assign(
                **answers[["item", "cell"]].apply(numbered),
                participant=numbered(answers["participant"]).where(answers["participant"] != "", np.nan),
            ),
            "is_nominal": is_nominal,
            "conf_level": conf_level,
            "seed": seed,
        }
        for answers in sets
    ]
    return [tidy_rows(rows) for rows in pool.call_each("compare_answers", calls)]


def equivalence(rows: pd.DataFrame, margin: float, conf_level: float) -> pd.DataFrame:
    """Two one-sided t tests that each estimate lies within the margin, with their interval."""
    from scipy import stats

    t = (margin - rows["estimate"].abs()) / rows["std_error"]
    half = rows["std_error"] * stats.t.ppf(conf_level, rows["df"])
    return rows.assign(
        conf_low=rows["estimate"] - half,
        conf_high=rows["estimate"] + half,
        statistic=t,
        p_value=stats.t.sf(t, rows["df"]),
    )


def mean_against_zero(values: pd.Series, conf_level: float) -> dict[str, object]:
    from scipy import stats

    values = values.dropna()
    row: dict[str, object] = {"estimate": values.mean(), "n": len(values)}
    if len(values) < 2 or values.max() - values.min() < 1e-10:
        return row | {"note": "constant: the same throughout, so there is no test"}
    test = stats.ttest_1samp(values, 0)
    low, high = test.confidence_interval(conf_level)
    found = {"std_error": values.sem(), "statistic": test.statistic, "df": test.df, "p_value": test.pvalue}
    return row | found | {"conf_low": low, "conf_high": high}
