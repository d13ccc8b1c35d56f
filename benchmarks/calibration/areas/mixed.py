"""Mixed models, on the continuation study's 38 verbs. Every tested effect is 0."""

from typing import Any

import numpy as np
import pandas as pd
from scenario import Random, Rows, coverage, pick, rejections, scenario, seed
from scipy.special import expit

from pystim.engine import pool

AREA, VERBS = "Mixed models", 38


def trials(random: Random, family: str, per_cell: int, verbs: int = VERBS, **sd: float) -> pd.DataFrame:
    """Class varies between verbs; order and `within` (connective or focus) vary within them."""
    verb, order, within, _ = np.indices((verbs, 2, 2, per_cell)).reshape(4, -1)
    data = pd.DataFrame({"verb": verb, "verb_class": verb % 2 - 0.5, "order": order - 0.5})
    data["within"] = within - 0.5
    mean = sum(random.normal(0, spread, verbs)[verb] * data.get(name, 1) for name, spread in sd.items())
    if family == "binomial":
        return data.assign(y=random.binomial(1, expit(mean)))
    return data.assign(y=random.poisson(np.exp(1 + mean)) if family == "poisson" else random.normal(mean))


def fit(random: Random, runs: int, formula: str, family: str, design: dict[str, Any], **options: Any):
    options |= {"formula": formula, "family": family}
    calls = [{"data": trials(random, family, **design), "seed": seed(random), **options} for _ in range(runs)]
    return pd.concat(found["rows"] for found in pool.call_each("worker_mixed", calls, pymer4=True))


@scenario(AREA)
def logistic(random: Random, runs: int) -> Rows:
    formula = "y ~ verb_class + order + (1 + order | verb)"
    design = {"per_cell": 20, "intercept": 1, "order": 0.5}
    rows = fit(random, runs, formula, "binomial", design, test=["verb_class"])
    setting = "38 verbs × 80 trials; by-verb intercept and order"
    yield rejections(pick(rows, "lrt")["p_value"], "Logistic, LRT of verb class", "lrt", setting)
    intercept = pick(rows, "fixed", "(Intercept)")["p_value"]
    yield rejections(intercept, "Logistic, Wald *z* of the intercept", "wald", setting, "paper's", "`lrt`")
    yield coverage(pick(rows, "fixed", "verb_class"), 0, "Logistic, Wald interval", "fixed", setting)


@scenario(AREA)
def logistic_slopes(random: Random, runs: int) -> Rows:
    formula = "y ~ verb_class * within + order + (1 + order * within | verb)"
    design = {"per_cell": 40, "intercept": 0.7, "order": 0.5, "within": 1}
    rows = fit(random, runs, formula, "binomial", design, test=["verb_class:within"])
    setting = "38 verbs × 160 trials; by-verb order × connective or focus"
    yield rejections(pick(rows, "lrt")["p_value"], "Logistic, LRT of the interaction", "lrt_slopes", setting)


@scenario(AREA, costly=True)
def logistic_form(random: Random, runs: int) -> Rows:
    formula = "y ~ verb_class * within + order + (1 + order | verb)"
    design = {"per_cell": 50, "intercept": 0.7, "order": 0.5, "within": 0.5}
    p = pick(fit(random, runs, formula, "binomial", design, test=["within"]), "lrt")["p_value"]
    setting = "38 verbs × 200 trials; the effect of focus varies by verb (*SD* 0.5)"
    yield rejections(p, "Logistic, LRT of focus without its slope", "lrt", setting, "paper's", "`lrt_slopes`")


@scenario(AREA)
def rare_answers(random: Random, runs: int) -> Rows:
    def one() -> pd.DataFrame:
        item, person = np.indices((12, 20)).reshape(2, -1)
        x = (item + person) % 2 - 0.5
        own = random.normal(0, 0.6, (2, 12))[:, item] + random.normal(0, 0.6, (2, 20))[:, person]
        y = random.binomial(1, expit(2.5 + own[0] + own[1] * x))
        return pd.DataFrame({"item": item, "person": person, "x": x, "y": y})

    options = {"formula": "y ~ x + (1 + x || item) + (1 + x || person)", "family": "binomial"}
    calls = [{"data": one(), "seed": seed(random), **options} for _ in range(runs)]
    rows = pd.concat(found["rows"] for found in pool.call_each("worker_mixed", calls, pymer4=True))
    setting = "12 items × 20 people; an intercept of 2.5 log odds; mostly singular"
    yield coverage(pick(rows, "fixed", "x"), 0, "Logistic, Wald interval", "fixed", setting)
    intercept = pick(rows, "fixed", "(Intercept)")
    yield coverage(intercept, 2.5, "Logistic, Wald interval of the intercept", "fixed", setting)


@scenario(AREA)
def linear(random: Random, runs: int) -> Rows:
    design = {"per_cell": 2, "intercept": 1}
    rows = fit(random, runs, "y ~ verb_class + (1 | verb)", "gaussian", design, test=["verb_class"])
    setting = "38 verbs × 8 trials; by-verb intercept"
    yield rejections(pick(rows, "satterthwaite")["p_value"], "Linear, *F*", "satterthwaite", setting)
    yield rejections(
        pick(rows, "lrt")["p_value"], "Linear, LRT", "lrt", setting, "optional", "`satterthwaite`"
    )
    yield coverage(pick(rows, "fixed", "verb_class"), 0, "Linear, Wald interval", "fixed", setting)


@scenario(AREA)
def simplify(random: Random, runs: int) -> Rows:
    design = {"per_cell": 2, "intercept": 1, "within": 0.4}
    rows = fit(random, runs, "y ~ within + (1 + within | verb)", "gaussian", design, simplify=True)
    setting = "38 verbs × 8 trials; a small by-verb slope (*SD* 0.4)"
    p = pick(rows, "fixed", "within")["p_value"]
    yield rejections(p, "Linear, *t* after `--simplify`", "fixed", setting, "optional")


@scenario(AREA)
def poisson(random: Random, runs: int) -> Rows:
    design = {"per_cell": 1, "intercept": 0.5}
    rows = fit(random, runs, "y ~ verb_class + (1 | verb)", "poisson", design, test=["verb_class"])
    setting = "38 items × 4 counts; by-item intercept"
    yield rejections(pick(rows, "lrt")["p_value"], "Poisson, LRT", "lrt", setting)
    yield coverage(pick(rows, "fixed", "verb_class"), 0, "Poisson, Wald interval", "fixed", setting)


@scenario(AREA)
def parametric_bootstrap(random: Random, runs: int) -> Rows:
    design, options = {"per_cell": 1, "intercept": 1}, {"interval": "bootstrap", "draws": 39}
    rows = fit(random, runs, "y ~ verb_class + (1 | verb)", "gaussian", design, **options)
    setting = "38 verbs × 4 trials; 39 resamples"
    found = pick(rows, "fixed", "verb_class")
    yield coverage(
        found, 0, "Linear, parametric bootstrap", "fixed", setting, "optional", "the Wald interval"
    )
