"""Questionnaires, personas and prediction-powered inference."""

import numpy as np
import pandas as pd
from scenario import Random, Rows, coverage, each_frame, pick, rejections, scenario
from scipy import special

from pystim.stats.distributions import distances, uniform_guess
from pystim.stats.psychometrics import opposed_items
from pystim.stats.regression import from_reference, mean_rows, robust_regressions

AREA = "Questionnaires and prediction-powered inference"
MODELS = {"biased": "a biased model", "useless": "a useless model"}
FURTHER = 1000


def predictions(random: Random, model: str, truth: np.ndarray, x: np.ndarray) -> np.ndarray:
    """The biased model follows people, but is too high, too flat, and wrong about the predictor."""
    noise = random.normal(0, 1, truth.shape)
    return 2 + 0.5 * truth - 0.8 * x + 0.3 * noise if model == "biased" else 3 + x + noise


def known(values: np.ndarray, rows: int) -> np.ndarray:
    return np.where(np.arange(values.shape[1]) < rows, values, np.nan)


@scenario(AREA, model=MODELS, people=(30, 200))
def ppi(random: Random, runs: int, model: str, people: int) -> Rows:
    shape = (runs, people + FURTHER)
    x = random.integers(0, 2, shape)
    # Skewed, and with more spread in one group.
    y = 0.4 * x + (1 + 0.5 * x) * (random.gamma(8, 1, shape) - 8) / 8**0.5
    data = {"x": x, "y": known(y, people), "f": predictions(random, model, y, x)}
    names, setting = {"human": "y", "predicted": "f"}, f"{people} people, {FURTHER:,} more by {MODELS[model]}"
    for label, formula, term, truth in (("mean", None, "mean", 0.2), ("slope", "x", "x", 0.4)):
        found = each_frame("ppi", None, data, **names, formula=formula)
        yield coverage(pick(found, "ppi", term), truth, f"PPI, {label}", "ppi", setting)
        usual = pick(found, "ppi_large_sample", term)
        labels = (f"PPI, {label}, normal interval", "ppi_large_sample", setting)
        yield coverage(usual, truth, *labels, role="paper's", instead="`ppi`")


@scenario(AREA, model=MODELS)
def ppi_binary(random: Random, runs: int, model: str) -> Rows:
    shape = (runs, 100 + FURTHER)
    x = random.integers(0, 2, shape)
    latent = -1 + 0.8 * x + random.logistic(0, 1, shape)
    f = special.expit(predictions(random, model, latent, x) - 2)
    data = {"x": x, "y": known(latent > 0, 100), "f": f}
    names, setting = {"human": "y", "predicted": "f"}, f"100 people, {FURTHER:,} more by {MODELS[model]}"
    truth = special.expit([-1, -0.2]).mean()
    found = each_frame("ppi", None, data, **names)
    yield coverage(pick(found, "ppi"), truth, f"PPI, proportion; truth {truth:.2f}", "ppi", setting)
    found = each_frame("ppi", None, data, **names, formula="x", family="binomial")
    yield coverage(pick(found, "ppi", "x"), 0.8, "PPI, log odds", "ppi", setting)


@scenario(AREA, costly=True, model=MODELS)
def ppi_clusters(random: Random, runs: int, model: str) -> Rows:
    person = np.repeat(np.arange(130), np.resize([2, 5, 8], 130))
    x = np.broadcast_to(person % 2, (runs, len(person)))
    y = 0.4 * x + random.normal(0, 1, (runs, 130))[:, person] + random.normal(0, 1, x.shape)
    f = predictions(random, model, y, x) + random.normal(0, 0.3, (runs, 130))[:, person]
    data = {"x": x, "y": known(y, (person < 30).sum()), "f": f, "person": person}
    names = {"human": "y", "predicted": "f", "cluster": "person"}
    setting = f"30 people with 2 to 8 answers, 100 more by {MODELS[model]}"
    found = each_frame("ppi", None, data, **names, formula="x")
    yield coverage(pick(found, "ppi", "x"), 0.4, "PPI, slope between clusters", "ppi", setting)
    labels = ("PPI, slope between clusters, normal interval", "ppi_large_sample", setting)
    yield coverage(pick(found, "ppi_large_sample", "x"), 0.4, *labels, role="paper's", instead="`ppi`")


def answers(random: Random, runs: int, people: int, loading: float) -> np.ndarray:
    """To five items, on six points."""
    trait = loading * random.normal(0, 1, (runs, people, 1))
    return np.clip(np.round(3.9 + trait + random.normal(0, 1.1, (runs, people, 5))), 1, 6)


@scenario(AREA, people=(30, 200))
def alpha(random: Random, runs: int, people: int) -> Rows:
    covariances = np.cov(answers(random, 1, 2_000_000, 0.9)[0].T)
    truth = 5 / 4 * (1 - covariances.trace() / covariances.sum())
    data = answers(random, runs, people, 0.9)
    found = each_frame("reliability_rows", None, {f"v{i}": data[..., i] for i in range(5)}, conf_level=0.95)
    setting = f"{people} respondents, 5 items of 6 points"
    yield coverage(pick(found, "alpha"), truth, f"Cronbach's alpha; truth {truth:.2f}", "alpha", setting)
    warned = [bool(opposed_items(pd.DataFrame(own), [False] * 5)) for own in answers(random, runs, people, 0)]
    yield rejections(np.where(warned, 0, 1), "Warning about the key", "", f"{setting}, all noise")


@scenario(AREA)
def groups(random: Random, runs: int) -> Rows:
    """Both sources have the same effect. Personas are fewer, in unequal groups, and vary less."""
    parts = []
    for source, count, share, spread in (("human", 300, 0.35, 1), ("model", 40, 0.25, 0.5)):
        group = np.arange(count) < share * count
        scores = 0.3 * group + spread * (1 + 0.5 * group) * random.normal(0, 1, (runs, count))
        fits = robust_regressions([pd.DataFrame({".y": own, "group": group}) for own in scores], 0.95)
        parts.append(pd.concat(fit.tail(1) for fit in fits).assign(source=source, subset=range(runs)))
    setting = "40 personas and 300 people, in unequal groups"
    yield coverage(parts[1], 0.3, "Effect of a group on a score", "group", setting)
    gaps = from_reference(pd.concat(parts), "human", 0.95)
    yield rejections(gaps["p_value"], "Effect of a group against people's", "group_difference", setting)


@scenario(AREA, count=(12, 100))
def random_answers(random: Random, runs: int, count: int) -> Rows:
    """A source that answers at random, beside people whose shares differ from item to item."""
    gaps = []
    for people in random.dirichlet(np.full(6, 3), (runs, 25)):
        guesses = random.multinomial(count, np.full(6, 1 / 6), 25) / count
        own = [distances(*pair)["total_variation"] for pair in zip(guesses, people, strict=True)]
        gaps.append(pd.Series(own) - [uniform_guess(shares, count) for shares in people])
    p = pd.concat(mean_rows(gaps, 0.95))["p_value"]
    setting = f"25 items of 6 points; {count} random answers to each"
    yield rejections(p, "Distance against a uniform guess", "minus_uniform_guess", setting)
