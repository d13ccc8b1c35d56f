"""A logistic mixed model and its likelihood-ratio test, beside default glmer on single rows.

    python benchmarks/bench_mixed.py [TRIALS.csv]

The file needs the columns source, verb, y, cls, con and order. Without one, trials are simulated.
"""

import subprocess
import sys
import tempfile
import time

import numpy as np
import pandas as pd

import pystim
from pystim.engine.locate import ensure_interpreter

FORMULA = "y ~ cls * con + order + (1 + order * con | verb)"
PEER = f"""
d <- read.csv(commandArgs(TRUE)); invisible(loadNamespace("lme4"))
seconds <- system.time({{
  full <- lme4::glmer({FORMULA}, d, binomial)
  test <- anova(update(full, . ~ . - cls:con), full)
}})[["elapsed"]]
cat(seconds, test$Chisq[2])
"""


def simulated() -> pd.DataFrame:
    random, sides = np.random.default_rng(1), [-0.5, 0.5]
    cells = pd.MultiIndex.from_product([range(38), sides, sides, range(40)])
    data = cells.to_frame(index=False, name=["verb", "con", "order", "names"])
    data["cls"] = data["verb"] % 2 - 0.5
    own = random.normal(scale=0.6, size=(38, 3))[data["verb"]]
    odds = np.exp(2 * data["cls"] * data["con"] + (own * data[["con", "order"]].assign(one=1)).sum(axis=1))
    return data.assign(source="simulated", y=random.binomial(1, odds / (1 + odds)))


def ours(data: pd.DataFrame) -> tuple[float, float]:
    started = time.perf_counter()
    rows = pystim.fit_mixed(FORMULA, data, family="binomial", test="cls:con").tidy()
    return time.perf_counter() - started, rows.query("analysis == 'lrt'")["statistic"].item()


def peer(data: pd.DataFrame) -> tuple[float, float]:
    with tempfile.NamedTemporaryFile(suffix=".csv") as file:
        data.to_csv(file.name)
        environment = ensure_interpreter().environment | {"OPENBLAS_NUM_THREADS": "1"}
        command = ["Rscript", "-", file.name]
        done = subprocess.run(
            command, input=PEER, env=environment, capture_output=True, text=True, check=True
        )
    seconds, chi_square = map(float, done.stdout.split())
    return seconds, chi_square


if __name__ == "__main__":
    trials = pd.read_csv(sys.argv[1]) if sys.argv[1:] else simulated()
    print(
        "Starting R and pymer4, and a first fit: "
        f"{ours(trials[trials['source'] == trials['source'][0]])[0]:.1f} s"
    )
    totals = np.zeros(2)
    for source, own in trials.groupby("source"):
        (fast, value), (slow, expected) = ours(own), peer(own)
        totals += fast, slow
        print(
            f"{source}, {len(own):,} rows: pystim {fast:.2f} s (chi-square {value:.2f}), "
            f"glmer {slow:.1f} s ({expected:.2f}): {slow / fast:.1f} times as fast"
        )
    print(f"In all: {totals[0]:.2f} s against {totals[1]:.1f} s, {totals[1] / totals[0]:.1f} times as fast")
