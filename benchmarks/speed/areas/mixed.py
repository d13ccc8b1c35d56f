"""Logistic mixed models and their likelihood-ratio tests, beside glmer with its defaults on single rows."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd
import simulated
from measuring import PYSTIM, in_python, in_r, timed, whole
from rows import Row, check_same, faster

import pystim

FORMULA = "y ~ cls * con + order + (1 + order * con | verb)"
TERMS = ["verb_class:connective", "gender_order", "verb_class|cause", "verb_class|consequence"]
# The fits are singular, and optimizers stop at slightly different points.
TOLERANCE = {"within": 0.1, "share": 0.01}


def one_test() -> tuple[float, list[float]]:
    def chi_square(data: pd.DataFrame) -> list[float]:
        rows = pystim.fit_mixed(FORMULA, data, family="binomial", test="cls:con").tidy()
        return rows.query("analysis == 'lrt'")["statistic"].tolist()

    data = pd.read_csv("trials.csv")
    chi_square(data)
    return timed(lambda: chi_square(data), 3)


def run() -> Iterator[Row]:
    for name_pairs, whose in ((40, "a model's"), (12, "people's")):
        (data := simulated.coreference(5, name_pairs)).to_csv("trials.csv", index=False)
        ours, theirs = in_python(one_test), in_r("mixed.R", "one")
        check_same(ours, theirs, **TOLERANCE)
        yield faster(work := f"One test, on {whose} {len(data):,} rows", ours, "glmer", theirs, 20)
        check_same(ours, theirs := in_r("mixed.R", "counts"), **TOLERANCE)
        yield faster(work, ours, "glmer, given counts", theirs)

    sources = [simulated.coreference(number) for number in range(11)]
    pd.concat(sources).to_csv("trials.csv", index=False)
    ours = whole([*PYSTIM, "analyze", "continuation", "trials.csv", "--out", "report"])
    tests = pd.read_csv("report/results.csv").query("analysis == 'lrt'").set_index(["source", "term"])
    order = pd.MultiIndex.from_product([[own["source"][0] for own in sources], TERMS])
    ours, theirs = replace(ours, answer=tests["statistic"].reindex(order).dropna()), in_r("mixed.R", "table")
    check_same(ours, theirs, **TOLERANCE)
    work = "Table 1 of `continuation` for 11 sources of 6,080 rows: the whole command, with its report"
    yield faster(work, ours, "a glmer loop", theirs, 20)
