"""What a scenario is: a function that simulates studies with a known truth, and yields rows of the table."""

import functools
import itertools
import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from pystim.engine import pool
from pystim.engine.worker.wire import Matrix

Random = np.random.Generator
Role = Literal["recommended", "paper's", "optional"]


@dataclass(frozen=True)
class Row:
    kind: Literal["test", "interval", "power"]
    outcomes: np.ndarray
    """For each run, 1 if it rejected or covered, 0 if not, and NaN if it gave no p or no interval."""
    method: str
    analysis: str
    setting: str
    role: Role = "recommended"
    instead: str = ""


Rows = Iterator[Row]


def rejections(p: Any, *labels: Any, kind: Any = "test", **more: Any) -> Row:
    """From each run's p value. The other arguments are those of `Row`, from `method` on."""
    p = np.asarray(p, float)
    return Row(kind, np.where(np.isnan(p), np.nan, p <= 0.05), *labels, **more)


def coverage(found: pd.DataFrame, truth: Any, *labels: Any, **more: Any) -> Row:
    """From each run's `conf_low` and `conf_high`, and one true value or one for each run."""
    low, high = found[["conf_low", "conf_high"]].to_numpy(float).T
    truth = np.asarray(truth, float)
    holds = (low - 1e-9 <= truth) & (truth <= high + 1e-9)
    return Row("interval", np.where(np.isnan(low + high + truth), np.nan, holds), *labels, **more)


@dataclass(frozen=True)
class Scenario:
    name: str
    area: str
    simulate: Callable[[Random, int], Rows] = field(repr=False)
    costly: bool

    def run(self, batch: int, runs: int) -> list[Row]:
        return list(self.simulate(stream(self.name, batch), runs))


SCENARIOS: dict[str, Scenario] = {}


def scenario(area: str, *, costly: bool = False, **levels: Sequence[Any]) -> Callable[[Any], Any]:
    """Register `function(random, runs, **one of each of levels)`, as `function-level-level`.

    A `costly` scenario is not run again for a method that misses by far.
    """

    def register(function: Callable[..., Rows]) -> Callable[..., Rows]:
        for values in itertools.product(*levels.values()):
            name = "-".join([function.__name__, *map(str, values)])
            assert name not in SCENARIOS, f"Two scenarios are called {name}."
            simulate = functools.partial(function, **dict(zip(levels, values, strict=True)))
            SCENARIOS[name] = Scenario(name, area, simulate, costly)
        return function

    return register


def stream(name: str, batch: int = 0) -> Random:
    return np.random.default_rng([zlib.crc32(name.encode()), batch])


def seed(random: Random) -> int:
    """For pystim's own resampling, so that runs do not share their draws."""
    return int(random.integers(2**31 - 1))


def pick(rows: pd.DataFrame, analysis: str, term: str | None = None) -> pd.DataFrame:
    rows = rows[rows["analysis"] == analysis]
    return rows if term is None else rows[rows["term"] == term]


@functools.cache
def _load_loops() -> None:
    """A loop in R saves the 10 ms that each call from Python costs."""
    pool.call("source", file=str(Path(__file__).with_name("loops.R")))


def each_frame(function: str, random: Random | None, data: dict[str, Any], **options: Any) -> pd.DataFrame:
    """The result rows of an R function of a data frame, for each run. Columns have the shape (runs, rows).

    With `random`, each call gets a seed of its own.
    """
    _load_loops()
    columns = dict(zip(data, np.broadcast_arrays(*data.values()), strict=True))
    runs, size = next(iter(columns.values())).shape
    stacked = pd.DataFrame({name: values.ravel() for name, values in columns.items()})
    seeds = None if random is None else [seed(random) for _ in range(runs)]
    return pool.call("each_frame", name=function, stacked=stacked, size=size, seeds=seeds, options=options)


def each_matrix(
    function: str, random: Random, matrices: dict[str, Any], *, confint: bool = False, **options: Any
) -> pd.DataFrame:
    """The same for a function of matrices, which have the shape (runs, rows, columns)."""
    _load_loops()
    runs, size, _ = np.shape(next(iter(matrices.values())))
    stacked = {name: Matrix(np.concatenate(values)) for name, values in matrices.items()}
    settings = {"seeds": [seed(random) for _ in range(runs)], "options": options, "confint": confint}
    return pool.call("each_matrix", name=function, stacked=stacked, size=size, **settings)
