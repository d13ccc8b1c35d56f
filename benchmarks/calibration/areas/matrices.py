"""Mantel tests, and the correlations of a similarity report.

Stimuli are random points in a plane, which each source sees with errors for each stimulus and each pair.
"""

import functools

import numpy as np
import pandas as pd
from scenario import Random, Rows, coverage, each_matrix, pick, rejections, scenario, seed, stream
from scipy.spatial.distance import pdist, squareform

from pystim import mantel_test
from pystim.engine import pool
from pystim.engine.worker.wire import Matrix

MANTEL, SIMILARITY = "Mantel tests", "Similarity"


def view(random: Random, points: np.ndarray, noise: float) -> np.ndarray:
    """A value for each pair."""
    return random.normal(pdist(random.normal(points, noise)), noise)


def views(random: Random, runs: int, size: int, noise: float, sources: int) -> np.ndarray:
    """Matrices, by source and run."""
    points = random.normal(size=(runs, size, 2))
    return np.array([[squareform(view(random, own, noise)) for own in points] for _ in range(sources)])


def unrelated(random: Random, runs: int, size: int) -> dict[str, np.ndarray]:
    return {role: views(random, runs, size, 0.25, 1)[0] for role in "xy"}


@functools.cache
def domain_r(noise: float) -> float:
    """The r of two sources over all the stimuli that there could be."""
    random = stream("domain")
    points = random.normal(size=(2, 1_000_000, 2))
    distances = [np.linalg.norm(np.subtract(*random.normal(points, noise)), axis=1) for _ in range(2)]
    return np.corrcoef(random.normal(distances, noise))[0, 1]


@scenario(MANTEL, method=["pearson", "spearman"], size=[8, 25])
def mantel(random: Random, runs: int, method: str, size: int) -> Rows:
    rows = each_matrix("mantel_test", random, unrelated(random, runs, size), method=method, permutations=499)
    yield rejections(rows["p_value"], method.title(), "mantel", f"{size} stimuli; 499 permutations")


@scenario(MANTEL, lacking=["same", "other"])
def missing_cells(random: Random, runs: int, lacking: str) -> Rows:
    def gaps() -> np.ndarray:
        return np.array([squareform(own) for own in random.random((runs, 91)) < 0.3])

    pair, first = unrelated(random, runs, 14), gaps()
    pair["x"][first] = np.nan
    pair["y"][first if lacking == "same" else gaps()] = np.nan
    rows = each_matrix("mantel_test", random, pair, permutations=199)
    which = "the same in both matrices" if lacking == "same" else "others in each matrix"
    setting = f"14 stimuli; 30% of the cells missing, {which}; 199 permutations"
    yield rejections(rows["p_value"], "Pearson, with missing cells", "mantel", setting)


@scenario(MANTEL)
def transitions(random: Random, runs: int) -> Rows:
    def matrices() -> np.ndarray:
        popularity = random.dirichlet(np.ones(28), runs)
        counts = random.poisson(5000 * popularity[:, :, None] * (popularity[:, None] + np.eye(28)) / 2)
        return counts / np.maximum(counts.sum(axis=2, keepdims=True), 1)

    pair, setting = {"x": matrices(), "y": matrices()}, "28 subcategories; asymmetric; 199 permutations"
    options = {"method": "spearman", "diagonal": True, "alternative": "two.sided"}
    whole = each_matrix("mantel_test", random, pair, permutations=199, **options)
    yield rejections(whole["p_value"], "Transitions, all cells", "mantel", setting)
    lower = each_matrix("lower_triangle_mantel", random, pair, permutations=199)
    labels = ("Transitions, lower triangle", "mantel_lower", setting, "paper's", "`mantel`")
    yield rejections(lower["p_value"], *labels)


@scenario(MANTEL, cells=["distinct", "tied"])
def scikit_bio(random: Random, runs: int, cells: str) -> Rows:
    def matrix() -> pd.DataFrame:
        is_apart = pdist(random.permutation(14)[:, None] % 3) > 0
        values = is_apart.astype(float) if cells == "tied" else pdist(random.normal(size=(14, 2)))
        return pd.DataFrame(squareform(values), *[list("abcdefghijklmn")] * 2)

    options = {"backend": "scikit-bio", "permutations": 499}
    p = [
        mantel_test(matrix(), matrix(), seed=seed(random), **options).rows["p_value"][0] for _ in range(runs)
    ]
    stimuli = "14 stimuli in 3 categories, cells 0 or 1" if cells == "tied" else "14 stimuli"
    setting = f"{stimuli}; 499 permutations"
    yield rejections(p, "scikit-bio backend", "mantel", setting, "optional", "the backend `r`")


@scenario(MANTEL, link=["linear", "autocorrelated", "curved"])
def partial_mantel(random: Random, runs: int, link: str) -> Rows:
    """The two sources are independent, given the physical distances."""
    physical = pdist(np.linspace(0, 1, 14)[:, None])

    def source() -> np.ndarray:
        if link == "autocorrelated":
            return squareform(pdist(random.normal(size=(14, 2)).cumsum(axis=0)))
        shared = 1 - np.exp(-3 * physical) if link == "curved" else physical
        return squareform(shared + 0.1 * view(random, random.normal(size=(14, 2)), 0.7))

    matrices = {role: [source() for _ in range(runs)] for role in "xy"}
    rows = each_matrix(
        "mantel_test", random, matrices | {"control": [squareform(physical)] * runs}, permutations=199
    )
    how = {"autocorrelated": "random walks along", "linear": "linear in", "curved": "exponential in"}[link]
    setting = f"14 stimuli; independent sources, both {how} the control; 199 permutations"
    yield rejections(rows["p_value"], "Partial", "partial_mantel", setting, "optional")


@scenario(MANTEL, size=[8, 14, 25], noise=[0.25, 0.7])
def mantel_confint(random: Random, runs: int, size: int, noise: float) -> Rows:
    pair = dict(zip("xy", views(random, runs, size, noise, 2), strict=True))
    rows = each_matrix("mantel_test", random, pair, confint=True, permutations=1)
    setting = f"{size} stimuli; truth: the domain's *r*, {domain_r(noise):.2f}"
    yield coverage(rows, domain_r(noise), "R's `confint()`", "", setting, "optional")


def correlate(random: Random, people: np.ndarray, ratings: np.ndarray, draws: int) -> pd.DataFrame:
    """`people` has a matrix for each run, and `ratings` the axes run, source, repetition and pair."""
    a, b = np.triu_indices(people.shape[1], 1)
    source, repetition, pair = np.indices(ratings.shape[1:]).reshape(3, -1)
    design = pd.DataFrame({"source": source, "participant": repetition, "a": a[pair] + 1, "b": b[pair] + 1})
    calls = [
        {"ratings": design.assign(rating=own.ravel()), "reference": Matrix(reference), "seed": seed(random)}
        | {"draws": draws, "conf_level": 0.95}
        for reference, own in zip(people, ratings, strict=True)
    ]
    rows = pd.concat(pool.call_each("correlate_ratings", calls))
    return rows[(rows["analysis"] == "difference") | (rows["source"] == "0")]


@scenario(SIMILARITY, size=[8, 14, 25], noise=[0.25, 0.7])
def over_stimuli(random: Random, runs: int, size: int, noise: float) -> Rows:
    people, *models = views(random, runs, size, noise, 3)
    rows = correlate(random, people, np.stack(models, 1)[:, :, None, *np.triu_indices(size, 1)], 499)
    truth, setting = domain_r(noise), f"{size} stimuli; 499 resamples; truth:"
    found = pick(rows, "correlation", "stimuli")
    yield coverage(
        found, truth, "*r* over stimuli", "correlation", f"{setting} the domain's *r*, {truth:.2f}"
    )
    found = pick(rows, "difference", "stimuli")
    yield coverage(found, 0, "Δ*r* over stimuli", "difference", f"{setting} 0, as both *r* are {truth:.2f}")


@scenario(SIMILARITY)
def over_repetitions(random: Random, runs: int) -> Rows:
    matrices = views(random, runs, 14, 0.25, 3)
    people, *models = matrices[:, :, *np.triu_indices(14, 1)]
    ratings = random.normal(np.stack(models, 1)[:, :, None], 0.3, (runs, 2, 10, 91))
    rows = correlate(random, matrices[0], ratings, 199)
    first, second = (
        np.array([np.corrcoef(*pair)[0, 1] for pair in zip(people, model, strict=True)]) for model in models
    )
    setting, paper = (
        "14 stimuli × 10 repetitions; 199 resamples; truth:",
        ("paper's", "the interval over stimuli"),
    )
    for name, analysis, truth, meaning in (
        ("*r*", "correlation", first, "these stimuli's *r* with endless repetitions"),
        ("Δ*r*", "difference", second - first, "these stimuli's Δ*r* with endless repetitions"),
        ("Δ*r*", "difference", 0, "the domain's Δ*r*, 0"),
    ):
        found = pick(rows, analysis, "repetitions")
        yield coverage(found, truth, f"{name} over repetitions", analysis, f"{setting} {meaning}", *paper)
