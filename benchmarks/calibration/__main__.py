"""Simulate pystim's tests and intervals, and update results.csv and the table in docs/calibration.md."""

import argparse
import dataclasses
import importlib
import os
import re
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scenario import SCENARIOS, Row, Scenario

HERE = Path(__file__).parent
RESULTS, PAGE = HERE / "results.csv", HERE.parents[1] / "docs" / "calibration.md"
RUNS, RERUN_BATCHES = 1000, 10
# Shares of true nulls that are rejected, or of intervals that lack the truth.
CONSERVATIVE, MOST, FAR = 0.035, {"test": 0.065, "interval": 0.07, "power": 1}, 0.15


def error_rate(kind: str, rate: float) -> float:
    return round(1 - rate if kind == "interval" else rate, 4)


def needs_rerun(row: Row, scenario: Scenario) -> bool:
    errors = error_rate(row.kind, np.nanmean(row.outcomes))
    return errors > MOST[row.kind] and not (scenario.costly and errors > FAR)


def verdict(kind: str, rate: float, runs: int) -> str:
    if kind == "power":
        return ""
    if error_rate(kind, rate) > MOST[kind]:
        return "misses" if runs > RUNS else "misses, not rerun"
    return "conservative" if error_rate(kind, rate) < CONSERVATIVE else "holds"


def simulate(scenario: Scenario, rerun: bool) -> pd.DataFrame:
    rows = scenario.run(0, RUNS)
    if rerun and any(needs_rerun(row, scenario) for row in rows):
        batches = [scenario.run(batch, RUNS) for batch in range(1, RERUN_BATCHES + 1)]
        rows = [
            dataclasses.replace(parts[0], outcomes=np.concatenate([part.outcomes for part in parts]))
            for parts in zip(*batches, strict=True)
        ]
    labels = ("method", "analysis", "setting", "kind", "role", "instead")
    return pd.DataFrame(
        {
            "scenario": scenario.name,
            "area": scenario.area,
            **{label: getattr(row, label) for label in labels},
            "runs": len(row.outcomes),
            "undefined": np.isnan(row.outcomes).sum(),
            "rate": round(np.nanmean(row.outcomes), 4),
            "verdict": verdict(row.kind, np.nanmean(row.outcomes), len(row.outcomes)),
        }
        for row in rows
    )


def table(results: pd.DataFrame) -> str:
    lines = []
    for area, rows in results.groupby("area"):
        lines += [
            "",
            f"### {area}",
            "",
            "| Method | Setting | Role | Runs | Rate | Verdict |",
            "|---" * 6 + "|",
        ]
        for row in rows.itertuples():
            verb = {"test": "rejects", "interval": "covers", "power": "power"}[row.kind]
            method, runs, said = row.method, f"{row.runs:,}", row.verdict
            if row.analysis:
                method += f" (`{row.analysis}`)"
            if row.undefined > 0:
                runs += f" ({row.undefined:,} undefined)"
            if said.startswith("misses"):
                said = f"**{said}**; use {row.instead}" if row.instead else f"**{said}**"
            lines.append(
                f"| {method} | {row.setting} | {row.role} | {runs} | {verb} {row.rate:.1%} | {said} |"
            )
    return "\n".join(lines)


def save(new: pd.DataFrame) -> None:
    old = pd.read_csv(RESULTS, keep_default_na=False) if RESULTS.exists() else new[:0]
    results = pd.concat([old[~old["scenario"].isin(new["scenario"])], new])
    place = results["scenario"].map({name: place for place, name in enumerate(SCENARIOS)})
    results = results.assign(place=place).dropna(subset="place").sort_values("place", kind="stable")
    results.drop(columns="place").to_csv(RESULTS, index=False)
    before, _, after = re.split("<!-- table -->", PAGE.read_text(encoding="utf-8"))
    PAGE.write_text(f"{before}<!-- table -->\n{table(results)}\n\n<!-- table -->{after}", encoding="utf-8")


def main() -> None:
    os.environ["PYSTIM_WORKERS"] = "1"  # loops.R is loaded into one worker
    for module in sorted((HERE / "areas").glob("*.py")):
        importlib.import_module(f"areas.{module.stem}")
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Scenarios: {', '.join(SCENARIOS)}")
    parser.add_argument("names", nargs="*", metavar="NAME", help="a scenario, or its name up to a hyphen")
    parser.add_argument("--no-rerun", action="store_true", help="leave misses at 1,000 runs")
    options = parser.parse_args()
    chosen = []
    for name in options.names or SCENARIOS:
        found = [one for one in SCENARIOS.values() if f"{one.name}-".startswith(f"{name}-")]
        chosen += found or parser.error(f"There is no scenario {name}. --help lists them.")
    for one in dict.fromkeys(chosen):
        start = time.perf_counter()
        results = simulate(one, not options.no_rerun)
        save(results)
        shown = results[["method", "kind", "runs", "rate", "verdict"]].to_string(index=False, header=False)
        print(f"{one.name} ({time.perf_counter() - start:.0f} s)\n{shown}", flush=True)


if __name__ == "__main__":
    main()
