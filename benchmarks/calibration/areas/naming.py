"""The adjusted Rand index. Colors are random points in a cube, named by noisy nearness to 12 prototypes."""

import functools

import numpy as np
import pandas as pd
from scenario import Random, Rows, coverage, pick, rejections, scenario, seed, stream
from scipy.spatial.distance import cdist
from scipy.special import softmax
from scipy.stats import mode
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
    answers = pd.DataFrame(cells, columns=["namer", "stimulus", "label"]).assign(person=np.nan)
    return compare_answers(random, answers, pairs, draws)


def compare_answers(random: Random, answers: pd.DataFrame, pairs: list[tuple], draws: int) -> pd.DataFrame:
    return pool.call(
        "compare_namers",
        answers=answers,
        names=list("abc")[: answers["namer"].max()],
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


@scenario(AREA, costly=True)
def ari_participants(random: Random, runs: int) -> Rows:
    """Each of 19 people names all chips, by prototypes of their own. The model always gives one answer."""

    def names(colors: np.ndarray, prototypes: np.ndarray) -> np.ndarray:
        """For each set of prototypes, the nearest to each color."""
        return np.array([cdist(colors, own).argmin(axis=1) for own in prototypes])

    found, truth = [], []
    for _ in range(runs):
        colors = random.uniform(-1, 1, (330, 3))
        everyone, (model,) = names(colors, random.normal(PEOPLE, 0.15, (1000, 12, 3))), names(colors, [MODEL])
        truth.append(adjusted_rand_score(mode(everyone).mode, model))
        person, stimulus = np.indices((19, 330)).reshape(2, -1) + 1
        answers = pd.concat(
            [
                pd.DataFrame({"namer": 1, "stimulus": stimulus, "label": everyone[:19].ravel() + 1}),
                pd.DataFrame({"namer": 2, "stimulus": stimulus[:330], "label": model + 1}),
            ]
        )
        answers["person"] = np.append(person, [np.nan] * 330)
        found.append(compare_answers(random, answers, [(2, 1, None)], 39))
    setting = "330 chips × 19 people; 39 resamples; truth: these chips' index with 1,000 people"
    labels = ("Bootstrap of participants", "ari", setting, "paper's", "`ari_stimuli`")
    yield coverage(pick(pd.concat(found), "ari"), truth, *labels)


@scenario(AREA)
def ari_stimuli(random: Random, runs: int) -> Rows:
    pairs = [(2, 1, None), (3, 2, 1)]
    rows = pd.concat(compare(random, name_colors(random, 330)[1], pairs, 1) for _ in range(runs))
    truth, setting = index_over_all_colors(), "330 chips × 19 and 10 answers"
    meaning = f"{setting}; truth: the index over all colors with as many answers, {truth:.2f}"
    yield coverage(pick(rows, "ari_stimuli"), truth, "Jackknife over stimuli", "ari_stimuli", meaning)
    p = pick(rows, "ari_difference")["p_value"]
    yield rejections(p, "Difference of two models", "ari_difference", setting)
