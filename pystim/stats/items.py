"""Statistics whose sampled unit is the item or the text: norms, accuracy and reading."""

from collections.abc import Sequence
from dataclasses import dataclass

import pandas as pd

from pystim.engine import pool
from pystim.stats.conditions import numbered
from pystim.stats.regression import with_variance_added
from pystim.stats.results import tidy_rows

STIMULI = ["stimulus_1", "stimulus_2", "stimulus_3"]
"""The columns with which answers to triplets get an error that allows for the stimuli that they share."""


def norm_agreement(sets: Sequence[pd.DataFrame], conf_level: float, seed: int) -> list[pd.DataFrame]:
    """Each frame has a row for each item, with the reference's mean in `x` and a source's in `y`."""
    return _over_items("norm_agreement", sets, conf_level, seed)


def norm_differences(sets: Sequence[pd.DataFrame], conf_level: float, seed: int) -> list[pd.DataFrame]:
    """The same with a second source's means in `other`. It gives r(x, y) minus r(x, other)."""
    return _over_items("norm_difference", sets, conf_level, seed)


def norm_bias(
    sets: Sequence[tuple[pd.DataFrame, pd.DataFrame | None]], conf_level: float, seed: int
) -> list[pd.DataFrame]:
    """For each frame of means, with the reference's single ratings if it has raters."""
    calls = []
    for items, people in sets:
        gaps = pd.DataFrame({"item": range(len(items)), "y": items["y"] - items["x"]})
        if people is not None:
            rows = people.join(items["y"].rename("_mean"), "item", "inner")
            gaps = rows[["item", "participant"]].apply(numbered).assign(y=rows["_mean"] - rows["response"])
        calls.append(
            {"items": items.sort_values(["x", "y"]), "gaps": gaps, "conf_level": conf_level, "seed": seed}
        )
    return [tidy_rows(rows) for rows in pool.call_each("norm_bias", calls)]


def _over_items(
    function: str, sets: Sequence[pd.DataFrame], conf_level: float, seed: int
) -> list[pd.DataFrame]:
    # Sorted by value, so that neither labels nor the order of rows decide the random groups.
    calls = [
        {"items": items.sort_values(list(items.columns)), "conf_level": conf_level, "seed": seed}
        for items in sets
    ]
    return [tidy_rows(rows) for rows in pool.call_each(function, calls)]


def accuracy(answers: pd.DataFrame, conf_level: float) -> pd.DataFrame:
    """A row for each `subset` of answers, which have `y`, `unit`, `chance` and perhaps `participant`."""
    return _by_subset("accuracy_rows", answers, conf_level)


def wilson(share: float, size: int, conf_level: float) -> pd.DataFrame:
    return tidy_rows(pool.call("wilson_row", share=share, size=size, conf_level=conf_level))


def clustered_means(answers: pd.DataFrame, conf_level: float) -> pd.DataFrame:
    """The same for the mean of any `y`, with its test against zero."""
    return _by_subset("clustered_mean_rows", answers, conf_level)


def mean_differences(gaps: pd.DataFrame, averaged: pd.DataFrame, conf_level: float) -> pd.DataFrame:
    """The same for the gaps between one side's answers and the item means of the `averaged` side's.

    If that side has participants too, the error that they leave in its means is added.
    """
    rows = clustered_means(gaps, conf_level)
    if "participant" not in averaged or averaged["participant"].nunique() < 2:
        return rows
    with_people, without = (
        clustered_means(answers, conf_level).set_index("subset")["std_error"].astype(float).fillna(0) ** 2
        for answers in (averaged, averaged.drop(columns="participant"))
    )
    added = rows["subset"].map((with_people - without).clip(lower=0))
    df = rows["subset"].map(averaged.groupby("subset")["participant"].nunique() - 1).clip(lower=1)
    return with_variance_added(rows, added, df, conf_level)


def _by_subset(function: str, answers: pd.DataFrame, conf_level: float) -> pd.DataFrame:
    codes, subsets = pd.factorize(answers["subset"])
    sent = answers.filter(["y", "chance"]).astype(float).assign(subset=codes)
    for name in answers.columns.intersection(["unit", "participant"]):
        sent[name] = numbered(answers[name]).to_numpy()
    if "stimulus_1" in answers:
        numbers = numbered(pd.concat([answers[name] for name in STIMULI], ignore_index=True))
        sent[["a", "b", "c"]] = numbers.to_numpy().reshape(3, -1).T
    rows = pool.call(function, answers=sent.sort_values(list(sent.columns)), conf_level=conf_level)
    return tidy_rows(rows).assign(subset=list(subsets))


@dataclass(frozen=True)
class Regression:
    rows: pd.DataFrame
    held_out: pd.Series | None
    """Each word's gain in log likelihood, under fits that have not seen its text. None if there is no fit."""


def reading_regressions(
    sets: Sequence[tuple[pd.DataFrame, Sequence[str]]], baseline: str, conf_level: float
) -> list[Regression]:
    """For each (words, predictors to add to the baseline). Words have the measure in `.y`, and a `.unit`."""
    calls = [
        {"words": words, "baseline": baseline, "added": list(added), "conf_level": conf_level}
        for words, added in sets
    ]
    fits = []
    for (words, _), fit in zip(sets, pool.call_each("reading_regression", calls), strict=True):
        held_out = pd.Series(fit["held_out"], words.index) if "held_out" in fit else None
        fits.append(Regression(tidy_rows(fit["rows"]), held_out))
    return fits
