"""How often the permutation test finds a trough among 24 objects, 14 actions and 20 raters."""

import sys
from pathlib import Path

import numpy as np

from pystim.stats.troughs import Profiles, find_troughs

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "python"))
from raters import RANKS, chances

RUNS, RATERS, PERMUTATIONS = 1000, 20, 999

for seed, kind in enumerate(("exchangeable", "gradient", "step")):
    for spread in (0.7, 0.2, 1.5):
        random = np.random.default_rng([seed, int(10 * spread)])
        shares = [random.binomial(RATERS, chances(random, kind, 4, spread)) / RATERS for _ in range(RUNS)]
        searched, predicted = (
            find_troughs(
                [Profiles(one, RANKS - 2, place) for one in shares], permutations=PERMUTATIONS, seed=1
            )
            for place in (None, 2)
        )
        rates = [np.mean([trough.p_value <= 0.05 for trough in troughs]) for troughs in (searched, predicted)]
        found = np.mean([trough.place == 2 for trough in searched])
        print(
            f"{kind:>12}, object SD {spread}: rejects {rates[0]:.1%} searched, {rates[1]:.1%} "
            f"predicted; deepest at 4-5 in {found:.1%}"
        )
