"""The rules for where a list switches to a new cluster.

Each gives one code per word: 1 starts a cluster, 0 continues one, and NaN is undefined.
"""

import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import optimize

Array = np.ndarray[Any, Any]

# forager's floor for similarities, which it also gives a list's first word.
FLOOR = 0.0001


def by_norms(masks: Sequence[int], *, static: bool) -> list[float]:
    """Fluid: no subcategory is shared with the previous word. Static: none with the whole cluster."""
    codes, shared = [], 0
    for mask in masks:
        common = shared & mask
        codes.append(0.0 if common else 1.0)
        shared = common if common and static else mask
    return [math.nan, *codes[1:]][: len(masks)]


def below(similarities: Array, threshold: float) -> Array:
    return np.r_[np.nan, similarities[1:] < threshold]


def drop(similarities: Array) -> Array:
    """A similarity below those before and after it (Hills et al., 2012). The last word has none after it."""
    s, codes = np.r_[FLOOR, similarities[1:]], np.full(len(similarities), np.nan)
    codes[1:-1] = (s[1:-1] < s[:-2]) & (s[1:-1] < s[2:])
    return codes


def delta(similarities: Array, rise: float, fall: float) -> Array:
    """A cluster ends when z falls by over `fall`, and starts when it rises by over `rise`."""
    real, codes = similarities[1:], np.full(len(similarities), np.nan)
    if len(real) < 2 or real.std() == 0:
        return codes
    z = (real - real.mean()) / real.std()
    codes[1] = z[0] < np.median(z)
    for i, change in enumerate(np.diff(z), start=2):
        codes[i] = change <= rise if codes[i - 1] else -change > fall
    return codes


def slope_difference(intervals: Array) -> Array:
    """A word that comes more slowly than the list's fitted exponential predicts.

    A word that took no time, or less, is no switch.
    """
    codes = np.full(len(intervals), np.nan)
    if len(intervals) < 3 or np.isnan(intervals[1:]).any():
        return codes
    onsets = np.nan_to_num(intervals).cumsum()
    if onsets[-1] <= 0:
        return codes
    onsets, counts = onsets / onsets[-1], np.arange(1, len(onsets) + 1)

    def height(rate: float) -> tuple[float, Array]:
        shape = -np.expm1(-rate * onsets)
        return shape @ counts / (shape @ shape), shape

    def misfit(log_rate: float) -> float:
        return float(((counts - np.multiply(*height(math.exp(log_rate)))) ** 2).sum())

    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        rate = math.exp(optimize.minimize_scalar(misfit, bounds=(-12, 5), options={"xatol": 1e-8}).x)
    slopes = height(rate)[0] * rate * np.exp(-rate * (onsets[1:] + onsets[:-1]) / 2)
    codes[1:] = slopes * np.diff(onsets) > 1
    return codes
