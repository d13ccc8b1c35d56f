"""Whole commands that do little but start."""

import json
import sys
from collections.abc import Iterator
from dataclasses import replace

import simulated
from measuring import PYSTIM, Side, median_of, peer_engine, whole
from rows import Row, check_same, faster, rounded, shown

FORMULA = "response ~ voice + (1 | participant) + (1 | item)"
OURS = f"""
import pandas, pystim
print(pystim.fit_mixed({FORMULA!r}, pandas.read_csv("people.csv")).tidy()["estimate"][:2].tolist())
"""
PEER = f"""
import polars
from pymer4.models import lmer
model = lmer({FORMULA!r}, polars.read_csv("people.csv"))
model.fit()
print(model.result_fit["estimate"].to_list())
"""


def with_estimates(side: Side) -> Side:
    return replace(side, answer=json.loads(side.answer.splitlines()[-1]))


def run() -> Iterator[Row]:
    click = median_of(lambda: whole([sys.executable, "-c", "import click"]), 21)
    commands = {
        "pystim --help": [*PYSTIM, "--help"],
        "import pystim": [sys.executable, "-c", "import pystim"],
    }
    for name, command in commands.items():
        ours = median_of(lambda command=command: whole(command), 21)
        ratio = ours.seconds / click.seconds
        peer = f"`import click`: {shown(click)}"
        yield Row(f"`{name}`", shown(ours), peer, f"{rounded(ratio)}× as long", "≤ 4×", ratio <= 4)

    simulated.experiment(1).query("source == 'human'").to_csv("people.csv", index=False)
    engine = peer_engine()
    install = [engine.python, "-m", "pip", "install", "great-tables", "formulae"]
    whole(install, engine.environment())
    ours = with_estimates(median_of(lambda: whole([sys.executable, "-c", OURS]), 3))
    theirs = with_estimates(median_of(lambda: whole([engine.python, "-c", PEER], engine.environment()), 3))
    check_same(ours, theirs, within=1e-4)
    yield faster("From start to a first mixed model", ours, "pymer4", theirs, 3)
