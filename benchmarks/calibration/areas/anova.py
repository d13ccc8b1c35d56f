"""ANOVA, for the imaging study's 12 participants. There is no effect."""

from typing import Any

import numpy as np
import pandas as pd
from scenario import Random, Rows, coverage, pick, rejections, scenario

from pystim import anova

AREA, PEOPLE = "ANOVA and fMRI", 12


def analyze(values: np.ndarray, **factors: Any) -> pd.DataFrame:
    """`values` has the axes run, participant, a and b. The first 12 participants are a group."""
    person, a, b = np.indices(values.shape[1:]).reshape(3, -1)
    design = pd.DataFrame({"participant": person, "a": a, "b": b, "group": person < PEOPLE})
    return pd.concat(
        anova(design.assign(y=own.ravel()), "y", **factors).rows.assign(run=run)
        for run, own in enumerate(values)
    )


def drifting(random: Random, runs: int, people: int) -> np.ndarray:
    """Four levels along a random walk, so that neighbors are most alike: epsilon is 0.64."""
    return random.normal(size=(runs, people, 4, 1)).cumsum(axis=2)


@scenario(AREA)
def two_by_two(random: Random, runs: int) -> Rows:
    people = random.normal(size=(runs, PEOPLE, 1, 1)) + random.normal(0, 0.5, (runs, PEOPLE, 2, 1))
    rows, setting = (
        analyze(random.normal(people, 1, (runs, PEOPLE, 2, 2)), within=["a", "b"]),
        "12 people; 2 × 2",
    )
    yield rejections(pick(rows, "anova", "a")["p_value"], "Main effect", "anova", setting)
    yield rejections(pick(rows, "anova", "a:b")["p_value"], "Interaction", "anova", setting)
    p = pick(rows, "simple_effect", "a").groupby("run")["p_value"].first()
    yield rejections(p, "Simple effect", "simple_effect", setting)
    p = pick(rows, "simple_effect_holm", "a").groupby("run")["p_value"].min()
    yield rejections(p, "Either simple effect", "simple_effect_holm", setting)
    yield coverage(
        pick(rows, "mean").drop_duplicates("run"), 0, "A cell's mean", "mean", f"{setting}; truth: 0"
    )


@scenario(AREA)
def nonspherical(random: Random, runs: int) -> Rows:
    rows, setting = analyze(drifting(random, runs, PEOPLE), within="a"), "12 people; 4 levels; ε = 0.64"
    yield rejections(
        pick(rows, "anova")["p_value"], "Uncorrected", "anova", setting, "optional", "`anova_gg`"
    )
    yield rejections(pick(rows, "anova_gg")["p_value"], "Greenhouse-Geisser", "anova_gg", setting)


@scenario(AREA)
def mixed_anova(random: Random, runs: int) -> Rows:
    rows = analyze(drifting(random, runs, 20), within="a", between="group")
    setting = "12 and 8 people; 4 levels; ε = 0.64"
    yield rejections(pick(rows, "anova", "group")["p_value"], "Mixed, groups", "anova", setting)
    yield rejections(pick(rows, "anova_gg", "a:group")["p_value"], "Mixed, interaction", "anova_gg", setting)
