"""Means and rank tests over lists and pairs, nominal pairs, and response times."""

import itertools

import numpy as np
import pandas as pd
from scenario import Random, Rows, coverage, each_frame, pick, rejections, scenario, seed

from pystim.paradigms.fluency.options import Options
from pystim.paradigms.fluency.pair_regression import regression
from pystim.stats import ranks
from pystim.stats.agreement import agreement
from pystim.stats.resampling import nominal_difference

AREA = "Fluency"


@scenario(AREA, size=[46, 141])
def list_means(random: Random, runs: int, size: int) -> Rows:
    data = {"value": random.poisson(random.gamma(18, 2, (runs, size))), "unit": np.arange(size), "sample": 0}
    rows = each_frame("worker_means", random, data, type="expanded", draws=999)
    yield coverage(
        rows, 36, "Bootstrap mean", "words", f"{size} lists or pairs; 999 resamples; truth: 36 words"
    )


@scenario(AREA)
def rank_tests(random: Random, runs: int) -> Rows:
    """Three equally good predictors of each person's 35 words, and two kinds of pair that do not differ."""
    found = []
    for _ in range(runs):
        wide = pd.DataFrame(random.binomial(35, random.beta(4, 16, (141, 1)), (141, 3)) / 35)
        pairs = pd.DataFrame(ranks.wilcoxon(wide[a], wide[b]) for a, b in itertools.combinations(range(3), 2))
        holm = pick(ranks.with_holm(pairs.assign(analysis="")), "_holm")["p_value"].min()
        counts = pd.Series(random.poisson(random.gamma(30, 1.1, 144)))
        between = ranks.mann_whitney(counts[:96], counts[96:])["p_value"]
        found.append((pairs["p_value"][0], holm, ranks.friedman(wide)["p_value"], between))
    wilcoxon, holm, friedman, between = np.transpose(found)
    yield rejections(wilcoxon, "Wilcoxon", "accuracy_wilcoxon", "141 people, with ties")
    yield rejections(holm, "Any of 3, by Holm", "accuracy_wilcoxon_holm", "141 people × 3 predictors")
    yield rejections(friedman, "Friedman", "accuracy_friedman", "141 people × 3 predictors")
    yield rejections(between, "Mann-Whitney", "pair_mann_whitney", "96 and 48 pairs, with ties")


@scenario(AREA)
def own_marks(random: Random, runs: int) -> Rows:
    """A person's mark follows the rule, or else is a guess. People differ in how often it follows."""
    rule, guess = random.random((2, runs, 30 * 40)) < 0.35
    follows = random.random((runs, 30 * 40)) < random.beta(5, 5, (runs, 30)).repeat(40, axis=1)
    marks = np.where(follows, rule, guess)
    rows = pd.concat(
        agreement(pd.Series(a), pd.Series(b), 0.95, pd.Series(range(30)).repeat(40))
        for a, b in zip(rule, marks, strict=True)
    )
    setting = "30 people × 40 words; people's κ has *SD* 0.15; truth: 0.5"
    yield coverage(pick(rows, "kappa"), 0.5, "κ with people's own marks", "kappa", setting)


@scenario(AREA, costly=True)
def nominal_pairs(random: Random, runs: int) -> Rows:
    """A real pair names what two more people would name alone."""
    weights = 1 / (np.arange(350) + 10)
    rows, p = [], []
    for _ in range(runs):
        effort = random.gamma(12, 1, (61 + 2 * 48, 1))
        named = random.random((len(effort), len(weights))) < -np.expm1(-effort * weights)
        alone, real = named[:61] * 1.0, (named[61::2] | named[62::2]).sum(axis=1)
        unions = np.add.outer(*[alone.sum(axis=1)] * 2) - alone @ alone.T
        rows.append(nominal_difference(unions, real, draws=499, conf_level=0.95, seed=seed(random)))
        p.append(ranks.mann_whitney(pd.Series(unions[np.triu_indices(61, 1)]), pd.Series(real))["p_value"])
    setting = "61 people alone and 48 pairs"
    yield coverage(
        pd.concat(rows), 0, "Nominal pairs", "nominal_difference", f"{setting}; 499 resamples; truth: 0"
    )
    yield rejections(p, "Nominal pairs", "nominal_mann_whitney", setting, "paper's", "`nominal_difference`")


@scenario(AREA, costly=True)
def response_times(random: Random, runs: int) -> Rows:
    """Times vary by person and by pair. 144 of the 192 people also have a model as a partner."""
    person = np.r_[:192, :144].repeat(2)
    pair = np.r_[np.arange(192) // 2, 96 + np.arange(144)].repeat(2)
    has_model = pair >= 96
    design = pd.DataFrame(
        {
            "category": np.where((person // 2 + has_model) % 2, "animals", "clothes"),
            "condition": np.where(has_model, np.array(["a", "b", "c"])[person % 3], "human-human"),
            "pair": pair.astype(str),
            "speaker": person.astype(str),
            "speaker_type": "human",
            "is_late": np.arange(len(person)) % 2 == 1,
        }
    )
    parts = []
    for _ in range(runs):
        logs = random.normal(random.normal(0, 0.3, 192)[person] + random.normal(0, 0.15, 240)[pair], 0.25)
        similarity = random.normal(random.normal(0.35, 0.05, 240)[pair], 0.05)
        parts += regression(design.assign(rt=np.exp(logs), similarity=similarity), Options()).rows
    rows = pd.concat(parts)
    for term, name in (
        ("a", "kind of pair"),
        ("similarity", "similarity"),
        ("similarity:late:a", "interaction"),
    ):
        setting = "96 pairs of people and 144 with a model"
        p = pick(rows, "rt_regression", term)["p_value"]
        yield rejections(p, f"Times, {name}", "rt_regression", setting, "paper's", "`rt_mixed`")
        yield rejections(pick(rows, "rt_mixed", term)["p_value"], f"Times, {name}", "rt_mixed", setting)
