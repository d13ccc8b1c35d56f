import signal
import subprocess
import sys
import time
from pathlib import Path

import pandas as pd
import pytest
from samples import distances, ratings, reaction_times, stored

import pystim
from pystim.stats.results import tidy_rows

pytestmark = pytest.mark.slow

SCRIPT = """
library(pystim)
read <- function(file, ...) read.csv(file, na.strings = "", check.names = FALSE, encoding = "UTF-8", ...)
matrix_in <- function(file) as.matrix(read(file, row.names = 1))
times <- read("times.csv")
inputs <- list(human = read("people.csv"), model = matrix_in("x.csv"))
results <- list(
  fit_mixed(rt ~ a * b + (1 | participant), times, test = "a:b"),
  mantel_test(matrix_in("x.csv"), matrix_in("y.csv"), permutations = 999),
  bootstrap_ci(~ rt | participant, times, type = "bca"),
  compare_correlations(~ x + y | x + z, read("scores.csv")),
  analyze("similarity", inputs, draws = 200, permutations = 99)
)
write.csv(do.call(rbind, lapply(results, tidy)), commandArgs(TRUE)[1], row.names = FALSE, na = "")
quit(status = 3)
"""


def test_r_cmd_build_and_check_have_nothing_to_report():
    """They run the R tests, the examples and the vignettes."""
    command = [sys.executable, "scripts/dev_r.py", "scripts/check.R"]
    done = subprocess.run(
        command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    assert done.returncode == 0, done.stdout
    assert "Status: OK" in done.stdout


def test_r_and_python_give_the_same_rows(start_pystim):
    times, x, y = reaction_times(), distances(1), distances(2)
    people = ratings("human", 1, participants=4).drop(columns="source")
    scores = pd.DataFrame(times["rt"].to_numpy().reshape(-1, 3), columns=list("xyz"))
    for name, frame in {"times": times, "people": people, "scores": scores, "x": x, "y": y}.items():
        frame.to_csv(f"{name}.csv", index=name in "xy")
    Path("my script.R").write_text(SCRIPT)
    process = start_pystim("rscript", "my script.R", "rows ä.csv")
    model = x.copy()
    model.attrs["name"] = "model"
    results = [
        pystim.fit_mixed("rt ~ a * b + (1 | participant)", times, test="a:b"),
        pystim.mantel_test(x, y, permutations=999),
        pystim.bootstrap_ci(times, "mean", "rt", cluster="participant", type="bca"),
        pystim.compare_correlations(scores, ["x", "y"], ["x", "z"]),
        pystim.analyze("similarity", people.assign(source="human"), model, draws=200, permutations=99),
    ]
    output = process.communicate(timeout=200)[0]
    assert process.returncode == 3, output
    from_r = tidy_rows(pd.read_csv("rows ä.csv"))
    pd.testing.assert_frame_equal(
        from_r, pd.concat([result.tidy() for result in results], ignore_index=True), rtol=1e-9
    )
    assert {"lrt", "mantel", "bootstrap", "pearson_filon", "ceiling"} <= set(from_r["analysis"])


def test_progress_shows_in_r_and_ctrl_c_stops_the_child(server, start_pystim):
    server.latency = 0.2
    server.study(stimuli=40, model="concurrency = 2")
    Path("run.R").write_text(
        'tryCatch(pystim::elicit("study.toml", "my run"), interrupt = function(e) cat("R goes on\\n"))'
    )
    process = start_pystim("rscript", "run.R")
    assert any("/780 trials" in line for line in iter(process.stdout.readline, ""))
    process.send_signal(signal.SIGINT)
    assert "R goes on" in process.communicate(timeout=60)[0]
    asked = len(server.requests)
    time.sleep(1)
    assert len(stored("my run")) == len(server.requests) == asked < 780
