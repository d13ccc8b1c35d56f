"""Stars for significance, and marks for results in and against people's direction."""

import re

import pandas as pd

from pystim.paradigms.continuation.ladders import ALPHA, PEOPLES_SIGN

WITH, AGAINST = "✓", "✗"
STARS = ((0.001, "***"), (0.01, "**"), (ALPHA, "*"))
KEY = f"{WITH} marks a result in people's direction and {AGAINST} one against it."
STARS_KEY = r"\**p* < .05. \*\**p* < .01. \*\*\**p* < .001."
UNTESTED = re.compile("constant|empty cell|too few|failed")
DOUBTFUL = {"unreliable": "unreliable", "not converge": "not converged"}


def mark(row: pd.Series) -> str:
    expected = PEOPLES_SIGN.get((row["subset"], row["term"]))
    if expected is None or pd.isna(row["p_value"]):
        return ""
    if row["p_value"] >= ALPHA:
        return WITH if expected == 0 else ""
    return WITH if row["sign"] == expected else AGAINST


def failure(row: pd.Series) -> str:
    # Cells that all have one outcome say nothing about a difference between them.
    if "separated" in row["note"] and pd.isna(row["estimate"]) and row["statistic"] < 0.005:
        return "separated"
    if found := UNTESTED.search(row["note"]) if pd.isna(row["p_value"]) else None:
        return found[0]
    return next((word for sign, word in DOUBTFUL.items() if sign in row["note"]), "")


def verdict(row: pd.Series) -> str:
    """The stars and the mark, or why there is no test."""
    stars = next((stars for level, stars in STARS if row["p_value"] < level), "")
    return failure(row) or stars + mark(row)
