"""A Spearman Mantel test beside vegan's and scikit-bio's."""

from collections.abc import Iterator

import numpy as np
from measuring import in_python, in_r, timed
from rows import Row, check_same, faster
from scipy.spatial.distance import cdist


def scikit_bio() -> tuple[float, list[float]]:
    from skbio.stats.distance import mantel

    x, y = np.loadtxt("x.txt"), np.loadtxt("y.txt")
    return timed(lambda: list(map(float, mantel(x, y, "spearman", 9999, "greater", seed=1)[:2])), 3)


def run() -> Iterator[Row]:
    for size in (25, 250):
        random = np.random.default_rng(1)
        points = random.normal(size=(size, 2))
        for name, own in {"x": points, "y": points + random.normal(scale=4, size=(size, 2))}.items():
            np.savetxt(f"{name}.txt", cdist(own, own))
        ours, work = in_r("mantel.R", "pystim"), f"Spearman, 9,999 permutations, {size} stimuli"
        peers = ("vegan", in_r("mantel.R", "vegan"), 10), ("scikit-bio", in_python(scikit_bio), None)
        for peer, theirs, target in peers:
            np.testing.assert_allclose(ours.answer[0], theirs.answer[0])
            check_same(ours, theirs, within=0.025)  # each has its own permutations, and so its own p
            yield faster(work, ours, peer, theirs, target)
