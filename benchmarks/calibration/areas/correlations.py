"""Pearson's r, and comparisons of two that are equal in truth."""

import numpy as np
from scenario import Random, Rows, coverage, each_frame, pick, rejections, scenario, stream
from scipy.special import expit

AREA = "Correlations"
POPULATIONS = {
    "normal": (14, "14 normal pairs"),
    "actions": (14, "14 actions' shares in two ranks"),
    "verbs": (38, "38 verbs' two biases, in two classes"),
}


def normal(random: Random, shape: tuple[int, ...], correlations: np.ndarray) -> dict[str, np.ndarray]:
    values = random.multivariate_normal(np.zeros(len(correlations)), correlations, shape, method="cholesky")
    return dict(zip("abcd", np.moveaxis(values, -1, 0), strict=False))


def pairs(random: Random, runs: int, size: int, population: str) -> np.ndarray:
    if population == "verbs":
        classes = np.array([1, -1])[:, None, None] * (np.arange(size) % 2 * 4 - 2)
        return random.binomial(80, expit(random.normal(classes, 1, (2, runs, size)))) / 80
    logits = random.normal(random.normal(0, 1.8, (runs, size)), 0.7, (2, runs, size))
    return expit(logits) if population == "actions" else logits


@scenario(AREA, population=list(POPULATIONS))
def pearson(random: Random, runs: int, population: str) -> Rows:
    size, setting = POPULATIONS[population]
    truth = np.corrcoef(pairs(stream(population), 1, 500_000, population)[:, 0])[0, 1]
    x, y = pairs(random, runs, size, population)
    related = each_frame(
        "pearson_row", None, {"x": x, "y": y}, conf_level=0.95, jackknife=population == "actions"
    )
    analysis = {"normal": "correlation", "actions": "neighbor_similarity", "verbs": "bias_correlation"}[
        population
    ]
    yield coverage(related, truth, "Pearson's *r*", analysis, f"{setting}; truth: {truth:.2f}")
    unrelated = each_frame("pearson_row", None, {"x": x, "y": random.permuted(y, axis=1)}, conf_level=0.95)
    yield rejections(unrelated["p_value"], "Pearson's *r*", analysis, f"{setting}, unrelated")


@scenario(AREA, kind=["overlapping", "nonoverlapping"], size=[14, 38])
def dependent(random: Random, runs: int, kind: str, size: int) -> Rows:
    correlations = np.array([[1, 0.5, 0.3, 0.3], [0.5, 1, 0.5, 0.3], [0.3, 0.5, 1, 0.5], [0.3, 0.3, 0.5, 1]])
    data, second = (
        normal(random, (runs, size), correlations),
        ["b", "c"] if kind == "overlapping" else ["c", "d"],
    )
    rows = each_frame("compare_correlations", None, data, first=["a", "b"], second=second)
    setting = f"*n* = {size}; {kind}; both *r* are 0.5"
    p = pick(rows, "pearson_filon")["p_value"]
    yield rejections(p, "Pearson-Filon", "pearson_filon", setting, "paper's", "`steiger`")
    yield rejections(pick(rows, "steiger")["p_value"], "Steiger", "steiger", setting)
    yield coverage(pick(rows, "zou"), 0, "Zou", "zou", setting)


@scenario(AREA, size=[14, 38])
def independent(random: Random, runs: int, size: int) -> Rows:
    data = normal(random, (runs, 2 * size), np.array([[1, 0.5], [0.5, 1]])) | {
        "group": np.arange(2 * size) % 2
    }
    rows = each_frame("compare_correlations", None, data, first=["a", "b"], between="group")
    setting = f"Two groups of {size}; both *r* are 0.5"
    yield rejections(pick(rows, "fisher")["p_value"], "Fisher", "fisher", setting)
    yield coverage(pick(rows, "zou"), 0, "Zou", "zou", setting)
