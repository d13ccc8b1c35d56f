"""A trough in the correlations between neighboring groups of objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from pystim.engine import pool
from pystim.engine.worker.wire import Matrix

Array = np.ndarray[Any, Any]


@dataclass(frozen=True)
class Profiles:
    """Places and groups count from 0. Place i lies between the groups i and i + 1."""

    values: Array
    """A row for each object, and a column for each action."""
    groups: Array
    place: int | None = None
    """Where the trough was predicted, if it was."""

    def arguments(self) -> dict[str, Any]:
        return {"profiles": Matrix(self.values), "group": (self.groups + 1).tolist()}


@dataclass(frozen=True)
class Trough:
    values: Array
    """The trough value of each place."""
    place: int | None
    p_value: float
    null: Array


def find_troughs(sets: Sequence[Profiles], *, permutations: int, seed: int) -> list[Trough]:
    """Tested by shuffling objects among groups, allowing for the search where no place was predicted."""
    settings = {"permutations": permutations, "seed": seed}
    calls = [
        one.arguments() | settings | {"place": None if one.place is None else one.place + 1} for one in sets
    ]
    troughs = []
    for found in pool.call_each("trough_test", calls):
        values = found["values"]["value"].to_numpy(float)
        place = None if pd.isna(found["place"]) else int(found["place"]) - 1
        is_defined = place is not None and not np.isnan(values[place])
        troughs.append(
            Trough(
                values, place, found["p_value"] if is_defined else np.nan, found["null"]["value"].to_numpy()
            )
        )
    return troughs


def resample_places(
    sets: Sequence[tuple[str, Profiles, pd.DataFrame | None]], *, draws: int, seed: int
) -> list[Array]:
    """For each name, profiles and answers: the deepest place in each resample, or NaN.

    Objects are resampled within groups. So are the participants of the answers, which have the numbers
    of an `object`, an `action` and a `participant`, and the value `afforded`.
    """
    calls = []
    for name, profiles, answers in sets:
        if answers is not None:
            cells = answers["object"] + len(profiles.groups) * answers["action"] + 1
            answers = answers[["afforded"]].assign(cell=cells, participant=answers["participant"] + 1)
        calls.append(profiles.arguments() | {"answers": answers, "name": name, "draws": draws, "seed": seed})
    return [found["place"].to_numpy(float) - 1 for found in pool.call_each("resampled_troughs", calls)]
