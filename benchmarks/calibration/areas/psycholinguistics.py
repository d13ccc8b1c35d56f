"""Norms, accuracy, reading times and the probe for contamination."""

import numpy as np
import pandas as pd
from scenario import Random, Rows, coverage, each_frame, pick, rejections, scenario
from scipy import special

from pystim.paradigms.reading.fits import fit_measure, usable_rows
from pystim.paradigms.reading.options import Options
from pystim.paradigms.reading.words import prepare
from pystim.stats import items
from pystim.stats.conditions import mean_against_zero
from pystim.stats.regression import difference_of_means

AREA = "Norms, accuracy, reading and contamination"
POPULATION = 2_000_000


def ratings(random: Random, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """People's skewed means from 1 to 7, and the whole numbers of two models that are equally good."""
    truth = random.normal(0, 1, shape)
    shared = random.normal(0, 0.4, shape)

    def on_scale(values: np.ndarray) -> np.ndarray:
        return 1 + 6 * special.expit(1 + 1.2 * values)

    models = [on_scale(truth + shared + random.normal(0.3, 0.5, shape)).round() for _ in range(2)]
    return {"x": on_scale(truth + random.normal(0, 0.3, shape)), "y": models[0], "other": models[1]}


@scenario(AREA, words=(30, 200))
def norms(random: Random, runs: int, words: int) -> Rows:
    everything = pd.DataFrame(ratings(random, (POPULATION,)))
    x, y = everything["x"], everything["y"]
    data, setting = ratings(random, (runs, words)), f"{words} items; skewed, with whole numbers from models"
    found = each_frame("norm_agreement", random, data, conf_level=0.95)
    for term in ("pearson", "spearman"):
        truth = x.corr(y, term)
        method = f"{term.title()}'s correlation of norms; truth {truth:.2f}"
        yield coverage(pick(found, "correlation", term), truth, method, "correlation", setting)
    found = each_frame("norm_difference", random, data, conf_level=0.95)
    for term in ("pearson", "spearman"):
        p = pick(found, "difference", term)["p_value"]
        yield rejections(p, f"Two models' norms, by {term.title()}", "difference", setting)
    sets = [
        (pd.DataFrame({"x": one, "y": other}), None) for one, other in zip(data["x"], data["y"], strict=True)
    ]
    found = pd.concat(items.norm_bias(sets, 0.95, 1))
    truths = {
        "mean": ("Bias", (y - x).mean()),
        "sd_ratio": ("Ratio of SDs", y.std() / x.std()),
        "rmse": ("Root mean squared error", np.sqrt(((y - x) ** 2).mean())),
    }
    for term, (method, truth) in truths.items():
        yield coverage(pick(found, "bias", term), truth, method, "bias", setting)


def answers(random: Random, runs: int, logit: float, people: int, repetitions: int) -> pd.DataFrame:
    """To 24 items that differ in difficulty. The subset is the run."""
    run, unit, column = np.indices((runs, 24, people or repetitions)).reshape(3, -1)
    logits = logit + random.normal(0, 1.5, (runs, 24))[run, unit]
    frame = pd.DataFrame({"subset": run, "unit": unit, "chance": 0.5})
    if people:
        logits += random.normal(0, 0.8, (runs, people))[run, column]
        frame["participant"] = column
    return frame.assign(y=random.random(len(frame)) < special.expit(logits))


@scenario(AREA)
def accuracy(random: Random, runs: int) -> Rows:
    designs = {"24 items, once": (0, 1), "24 items, 10 repetitions": (0, 10), "24 items, 30 people": (30, 0)}
    for setting, (people, repetitions) in designs.items():
        found = items.accuracy(answers(random, runs, 0, people, repetitions), 0.95)
        yield rejections(found["p_value"], "Accuracy against chance", "accuracy", setting)
        for logit in (1.3, 3.3):
            spread = np.hypot(1.5, 0.8 if people else 0)
            truth = special.expit(random.normal(logit, spread, POPULATION)).mean()
            found = items.accuracy(answers(random, runs, logit, people, repetitions), 0.95)
            yield coverage(found, truth, f"Accuracy; truth {truth:.2f}", "accuracy", setting)
    theirs = answers(random, runs, 1.3, 30, 0)
    # A model that is as accurate as people, on items whose difficulty for it is its own.
    chances = special.expit(random.normal(1.3, np.hypot(1.5, 0.8), (runs, 24)))
    own = (random.binomial(10, chances) / 10)[theirs["subset"], theirs["unit"]]
    found = items.clustered_means(theirs.assign(y=own - theirs["y"]), 0.95)
    setting = "24 items, 30 people, 10 repetitions"
    yield rejections(found["p_value"], "Accuracy against people's", "accuracy_difference", setting)


@scenario(AREA)
def personas_accuracy(random: Random, runs: int) -> Rows:
    """Personas are as accurate as people, and differ among themselves as much."""
    own, theirs = (answers(random, runs, 1.3, count, 0) for count in (12, 30))
    means = own.groupby(["subset", "unit"])["y"].mean().rename("own")
    gaps = theirs.assign(y=theirs.join(means, ["subset", "unit"])["own"] - theirs["y"])
    p = items.mean_differences(gaps, own, 0.95)["p_value"]
    setting = "24 items, 30 people, 12 personas"
    yield rejections(p, "Accuracy against people's", "accuracy_difference", setting)


def texts(random: Random, count: int, words: int, people: int, slope: float) -> pd.DataFrame:
    """Skewed times. Texts and people differ in their level and their slope, and neighbors are alike."""
    text, position = np.indices((count, words)).reshape(2, -1)
    length = random.integers(2, 10, len(text))
    surprisals = {name: random.gamma(2, 1 + length / 5) for name in ("first", "second")}
    total = surprisals["first"] + surprisals["second"] - 8.4
    noise = np.convolve(random.gamma(2, 12, len(text) + 1), [1, 0.5], "valid")
    times = 250 + 8 * length + random.normal(0, 20, count)[text] + noise
    times += random.normal(slope, 1, count)[text] * total
    frame = pd.DataFrame({"text": text.astype(str), "position": position, "length": length} | surprisals)
    rows = []
    for person in range(people):
        own = times
        if people > 1:
            own = times + random.normal(0, 40) + random.normal(0, 1) * total + random.gamma(2, 30, len(text))
        rows.append(frame.assign(participant=str(person), rt=own))
    return pd.concat(rows, ignore_index=True).assign(source="human", word="w", status="ok", is_model=False)


def regression(trials: pd.DataFrame, *surprisals: str) -> pd.DataFrame:
    words = prepare(trials, Options(surprisal=surprisals, baseline="length + position", unit="bits"))
    return fit_measure(words, usable_rows(words, "rt"), 0.95)


@scenario(AREA, costly=True, count=(10, 60))
def reading(random: Random, runs: int, count: int) -> Rows:
    words = 1200 // count
    setting = f"{count} texts of {words} words"
    found = pd.concat(regression(texts(random, count, words, 1, 0), "first") for _ in range(runs))
    yield rejections(pick(found, "slope")["p_value"], "Slope of surprisal", "slope", setting)
    p = pick(found, "slope_ols")["p_value"]
    yield rejections(p, "The slope's usual t", "slope_ols", setting, "optional", "`slope`")
    gains = pick(found, "heldout_loglik")
    p = gains["p_value"].where(gains["statistic"] > 0, 1)
    yield rejections(p, "A gain on held-out texts", "heldout_loglik", setting)
    found = pd.concat(regression(texts(random, count, words, 1, 3), "first", "second") for _ in range(runs))
    yield rejections(
        pick(found, "difference")["p_value"], "Two models' held-out gains", "difference", setting
    )
    first = found[found["source"] == "first"]
    yield coverage(pick(first, "slope"), 3, "Slope of surprisal; truth 3", "slope", setting)


@scenario(AREA, costly=True)
def reading_by_people(random: Random, runs: int) -> Rows:
    found = pd.concat(regression(texts(random, 12, 8, 10, 0), "first") for _ in range(runs))
    setting = "12 texts of 8 words, 10 people"
    yield rejections(
        pick(found, "slope")["p_value"], "Slope of surprisal, by a mixed model", "slope", setting
    )


@scenario(AREA)
def contamination(random: Random, runs: int) -> Rows:
    def overlaps() -> tuple[pd.Series, pd.Series]:
        """Of 30 endings of six words, mostly missed, under two instructions that make no difference."""
        ease = random.beta(0.5, 2.5, 30)
        return pd.Series(random.binomial(6, ease) / 6), pd.Series(random.binomial(6, ease) / 6)

    guidance, familiarity = [], []
    for _ in range(runs):
        (guided, general), (controls, _) = overlaps(), overlaps()
        guidance.append(mean_against_zero(guided - general, 0.95)["p_value"])
        familiarity.append(difference_of_means(guided, controls, 0.95)["p_value"])
    setting = "30 items and 30 controls, with skewed overlaps"
    yield rejections(guidance, "Guided against general completion", "guidance", setting)
    yield rejections(familiarity, "Items against controls", "familiarity", setting)
