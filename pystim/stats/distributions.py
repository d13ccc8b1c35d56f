"""Distances between two distributions."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

Shares = NDArray[np.float64]
"""Of the points of a scale, from the lowest to the highest."""
PERMUTATIONS = 999


def distances(first: Shares, second: Shares) -> dict[str, float]:
    """Jensen-Shannon is the divergence in bits, and Wasserstein takes the points to be one unit apart."""
    from scipy.special import rel_entr

    middle = (first + second) / 2
    return {
        "total_variation": np.abs(first - second).sum() / 2,
        "jensen_shannon": (rel_entr(first, middle) + rel_entr(second, middle)).sum() / (2 * math.log(2)),
        "wasserstein": np.abs(np.cumsum(first - second)).sum(),
    }


def sampling_floor(shares: Shares, people: int, answers: float) -> float:
    """The expected total variation between two samples from these shares. The second may be infinite."""
    from scipy.stats import binom

    observed = np.arange(people + 1)[:, None] / people
    chances = binom.pmf(np.arange(people + 1)[:, None], people, shares)
    return float((chances * _expected_gaps(observed, shares, answers)).sum() / 2)


def uniform_guess(shares: Shares, answers: float) -> float:
    """The expected total variation between these shares and so many answers that are picked at random."""
    uniform = np.full_like(shares, 1 / len(shares))
    return float(_expected_gaps(shares, uniform, answers).sum() / 2)


def _expected_gaps(observed: Shares, true: Shares, answers: float) -> Shares:
    """The mean absolute distance of each observed share from that in a sample of the true ones."""
    from scipy.stats import binom

    if math.isinf(answers):
        return np.abs(observed - true)
    # It follows from the sample's probability of lying below the observed share, and its mean there.
    below = np.floor(observed * answers)
    partial_mean = true * binom.cdf(below - 1, answers - 1, true)
    return 2 * (observed * binom.cdf(below, answers, true) - partial_mean) + true - observed


@dataclass(frozen=True)
class WassersteinTest:
    distance: float
    floor: float
    """The mean distance if units are exchanged at random."""
    p_value: float


def wasserstein_test(first: pd.DataFrame, second: pd.DataFrame, seed: int) -> WassersteinTest:
    """Of the values `y` of two frames, whose `unit`s are permuted."""
    rows = pd.concat([first.assign(side=0), second.assign(side=1)], ignore_index=True)
    # Sorted by value, so that neither labels nor the order of rows decide the permutations.
    means = rows.groupby(["side", "unit"])["y"].transform("mean")
    rows = rows.assign(mean=means).sort_values(["side", "mean", "y"])
    units = rows.groupby(["side", "unit"], sort=False).ngroup().to_numpy()
    values, places = np.unique(rows["y"], return_inverse=True)

    def distance(is_first: NDArray[np.bool_]) -> float:
        counts = [
            np.bincount(places[chosen], minlength=len(values))
            for chosen in (is_first[units], ~is_first[units])
        ]
        gaps = np.cumsum(counts[0] / counts[0].sum() - counts[1] / counts[1].sum())
        return float(np.abs(gaps[:-1]) @ np.diff(values))

    sides, random = np.arange(units.max() + 1) < first["unit"].nunique(), np.random.default_rng(seed)
    observed = distance(sides)
    permuted = np.array([distance(random.permutation(sides)) for _ in range(PERMUTATIONS)])
    p_value = (1 + (permuted >= observed * (1 - 1e-9)).sum()) / (1 + PERMUTATIONS)
    return WassersteinTest(observed, permuted.mean(), p_value)


def tenths(amounts: pd.Series, most: float) -> NDArray[np.int64]:
    """From 0 to 9. The largest amount is in the last."""
    return np.clip(np.floor(amounts.to_numpy(float) * 10 / most + 1e-9), 0, 9).astype(int)


def turing_test(amounts: pd.Series, reference: pd.Series, most: float) -> dict[str, float]:
    """The chances that an amount's tenth is more, as and less common in the reference than one of its own."""
    own, theirs = (np.bincount(tenths(one, most), minlength=10) for one in (amounts, reference))
    chances, lead = np.outer(own / own.sum(), theirs / theirs.sum()), theirs[:, None] - theirs
    return {"win": chances[lead > 0].sum(), "tie": chances[lead == 0].sum(), "loss": chances[lead < 0].sum()}
