"""Simulated raters of affordances, for the tests and for benchmarks/calibration."""

import numpy as np
import pandas as pd

RANKS = np.repeat([2, 3, 4, 5, 6, 7, 8], [4, 6, 4, 3, 3, 2, 2])
ACTIONS = 14


def chances(random, kind, boundary=4, spread=0.7):
    """That each object affords each action: alike for all ranks, changing smoothly, or with a step."""
    start, end = random.normal(0, 1.8, (2, ACTIONS))
    way = {"exchangeable": 0 * RANKS, "gradient": (RANKS - 2) / 6, "step": boundary < RANKS}[kind][:, None]
    logits = start * (1 - way) + end * way + random.normal(0, spread, (len(RANKS), ACTIONS))
    return 1 / (1 + np.exp(-logits))


def judgments(seed, kind="step", boundary=4, people=20, **columns):
    random = np.random.default_rng(seed)
    answers = random.random((people, len(RANKS), ACTIONS)) < chances(random, kind, boundary)
    person, thing, action = np.indices(answers.shape).reshape(3, -1)
    data = {
        "participant": person,
        "object": np.char.add("thing", thing.astype(str)),
        "action": np.char.add("act", action.astype(str)),
        "afforded": answers.ravel().astype(int),
        "size_rank": RANKS[thing],
        "size_cm": 2.0 ** RANKS[thing] * 5 + thing,
    }
    return pd.DataFrame({"source": "human", **data, **columns})
