"""The adjusted Rand index. Colors are random points in a cube, named by noisy nearness to 12 prototypes."""

import functools

import numpy as np
import pandas as pd
from scenario import Random, Rows, coverage, pick, rejections, scenario, seed, stream
from scipy.special import softmax
from sklearn.metrics import adjusted_rand_score

from pystim.engine import pool

AREA, MIRROR = "Naming", np.array([-1, 1, 1])
# People's terms are symmetric and the models mirror each other, so both agree equally with people.
_half = stream("prototypes").uniform(-1, 1, (6, 3))
PEOPLE = np.vstack([_half, _half * MIRROR])
MODEL = stream("model's prototypes").normal(PEOPLE, 0.15)
NAMERS = [(PEOPLE, 19), (MODEL, 10), (MODEL * MIRROR, 10)]


def name_colors(random: Random, chips: int) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """For each namer, the chances and the counts of each term for each chip."""
    colors = random.uniform(-1, 1, (chips, 1, 3))
    chances = [softmax(-((colors - terms) ** 2).sum(axis=2) / 0.1, axis=1) for terms, _ in NAMERS]
    return chances, [random.multinomial(n, own) for own, (_, n) in zip(chances, NAMERS, strict=True)]


def index(tables: list[np.ndarray]) -> float:
    return adjusted_rand_score(tables[0].argmax(axis=1), tables[1].argmax(axis=1))


@functools.cache
def index_over_all_colors() -> float:
    return index(name_colors(stream("colors"), 300_000)[1])


def compare(random: Random, counts: list[np.ndarray], pairs: list[tuple], draws: int) -> pd.DataFrame:
    cells = np.indices(np.shape(counts)).reshape(3, -1).T.repeat(np.ravel(counts), axis=0) + 1
    return pool.call(
        "compare_namers",
        answers=pd.DataFrame(cells, columns=["namer", "stimulus", "label"]).assign(person=np.nan),
        names=list("abc")[: len(counts)],
        pairs=pd.DataFrame(pairs, columns=["first", "second", "reference"], dtype=float),
        draws=draws,
        conf_level=0.95,
        seed=seed(random),
    )


@scenario(AREA, costly=True)
def ari_answers(random: Random, runs: int) -> Rows:
    studies = [name_colors(random, 330) for _ in range(runs)]
    rows = pd.concat(compare(random, counts[:2], [(2, 1, None)], 39) for _, counts in studies)
    setting = "330 chips × 19 and 10 answers; 39 resamples; truth: these chips' index with endless answers"
    truth = [index(chances) for chances, _ in studies]
    yield coverage(
        pick(rows, "ari"), truth, "Bootstrap of answers", "ari", setting, "paper's", "`ari_stimuli`"
    )


@scenario(AREA)
def ari_stimuli(random: Random, runs: int) -> Rows:
    pairs = [(2, 1, None), (3, 2, 1)]
    rows = pd.concat(compare(random, name_colors(random, 330)[1], pairs, 1) for _ in range(runs))
    truth, setting = index_over_all_colors(), "330 chips × 19 and 10 answers"
    meaning = f"{setting}; truth: the index over all colors with as many answers, {truth:.2f}"
    yield coverage(pick(rows, "ari_stimuli"), truth, "Jackknife over stimuli", "ari_stimuli", meaning)
    p = pick(rows, "ari_difference")["p_value"]
    yield rejections(p, "Difference of two models", "ari_difference", setting)
