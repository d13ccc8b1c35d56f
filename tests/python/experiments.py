"""Simulated experiments, for the tests and the calibration."""

import itertools

import numpy as np
import pandas as pd


def world(random, items=24, levels=(2,), slope_sd=0.5):
    """Each cell's levels, and how each item departs in each cell."""
    cells = list(itertools.product(*map(range, levels)))
    return cells, random.normal(0, 0.6, (items, 1)) + random.normal(0, slope_sd / 2**0.5, (items, len(cells)))


def _frame(source, participant, item, cell, cells, response):
    names = ["condition"] if len(cells[0]) == 1 else ["voice", "number"]
    labels = np.array(list("abcd"))[np.array(cells)[cell]]
    columns = {"source": source, "participant": participant + 1, "item": item + 1}
    return pd.DataFrame(columns | dict(zip(names, labels.T, strict=True)) | {"response": response})


def people(random, cells, departures, effect=0.5, count=32):
    """A Latin square, in which people differ in their means and in their effects."""
    person, item = np.indices((count, len(departures))).reshape(2, -1)
    cell = (person + item) % len(cells)
    own = random.normal(0, 0.5, (count, 1)) + random.normal(0, 0.3, (count, len(cells)))
    first = np.array(cells)[cell, 0]
    response = 4 + effect * first + departures[item, cell] + own[person, cell] + random.normal(size=len(cell))
    return _frame("human", person, item, cell, cells, response)


def model(random, cells, departures, effect=0.5, repetitions=10, noise=1.0, own_sd=0.4, source="lm"):
    """It shares people's items, and has quirks of its own in each cell."""
    repetition, item, cell = np.indices((repetitions, *departures.shape)).reshape(3, -1)
    means = 4 + departures + random.normal(0, own_sd, departures.shape) + effect * np.array(cells)[:, 0]
    return _frame(
        source, repetition, item, cell, cells, means[item, cell] + random.normal(0, noise, len(cell))
    )


def as_ratings(trials):
    return trials.assign(response=trials["response"].round().clip(1, 7))
