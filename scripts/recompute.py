"""Analyze the papers' public data, and write the table in docs/papers.md beside the values in printed.csv."""

from collections.abc import Mapping
from pathlib import Path

import pandas as pd

import pystim

HERE = Path(__file__).absolute().parent
PAGE, MARK = HERE.parent / "docs" / "papers.md", "<!-- table -->"
PAPERS = {
    "similarity": "Marjieh et al.: similarity",
    "naming": "Marjieh et al.: naming",
    "continuation": "Kankowski et al.",
    "fluency": "Lacosse et al.",
    "association": "Abramski et al.",
    "affordance": "Feng et al.",
}
ANALYSES = {
    "similarity": (["data:sensory-similarity"], {}),
    "naming": (["data:color-naming"], {}),
    "continuation": (["data:ic-german"], {}),
    "fluency": (["data:hills-animals", "data:llm-animals"], {"scheme": "data:snafu-scheme"}),
}
KEYS = ["analysis", "source", "reference", "subset", "term"]


def recomputed(row: pd.Series, results: Mapping[str, pd.DataFrame]) -> str:
    """Written as the printed value is."""
    if not row["analysis"]:
        return "not recomputed"
    rows, given = results[row["paper"]], row[KEYS][lambda keys: keys != ""]
    (value,) = rows.loc[(rows[given.index] == given).all(axis="columns"), row["column"]]
    whole, _, decimals = row["printed"].partition(".")
    text = f"{value:.{len(decimals)}f}"
    return text if whole.strip("-") else text.replace("0.", ".")


def table(results: Mapping[str, pd.DataFrame]) -> str:
    printed = pd.read_csv(HERE / "printed.csv", dtype=str, keep_default_na=False)
    printed["is_first"] = ~printed["paper"].duplicated()
    lines = ["| Paper | Statistic | Printed | Recomputed | Note |", "|---|---|--:|--:|---|"]
    for _, row in printed.iterrows():
        values = [text.replace("-", "−") for text in (row["printed"], recomputed(row, results))]
        cells = [PAPERS[row["paper"]] * row["is_first"], row["statistic"], *values, row["remark"]]
        lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)


if __name__ == "__main__":
    found = {
        kind: pystim.analyze(kind, *inputs, **options).tidy() for kind, (inputs, options) in ANALYSES.items()
    }
    before, _, after = PAGE.read_text(encoding="utf-8").split(MARK)
    PAGE.write_text(f"{before}{MARK}\n\n{table(found)}\n\n{MARK}{after}", encoding="utf-8")
