"""How much a model's results depend on the wording of its prompts."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pystim.inputs.folders import is_people
from pystim.inputs.table import InputTable
from pystim.measures.dots import dot_figure
from pystim.measures.findings import Finding
from pystim.measures.rows import SOURCE, kept_together, subset_column
from pystim.measures.sources import is_of_model, with_detail
from pystim.report.tables import Column, Table, digits_for, interval_column

Names = dict[str, tuple[str, str]]
"""For each source that stands for one wording: the model and the wording."""

KEYS = ["source", "subset", "label"]
SUMMARIES = {"mean": "mean", "sd": "standard deviation", "min": "lowest value", "max": "highest value"}
MOST_PANELS = 12


def as_sources(tables: Sequence[InputTable]) -> tuple[list[InputTable], Names]:
    """A model that was asked in several wordings becomes one source for each, so that none are pooled."""
    worded = {i: table.with_source() for i, table in enumerate(tables) if table.find("wording")}
    pairs = set()
    for table in worded.values():
        for source, wording in set(zip(table.frame["source"], table.labels("wording"), strict=True)):
            if wording and not is_people(source):
                pairs.add((source.replace(f" ({wording})", ""), wording))
    counts = Counter(model for model, _ in pairs)
    names = {
        f"{model} ({wording})": (model, wording) for model, wording in sorted(pairs) if counts[model] > 1
    }
    for i, table in worded.items():
        sources = table.frame["source"]
        split = with_detail(sources, table.labels("wording"))
        worded[i] = replace(table, frame=table.frame.assign(source=split.where(split.isin(names), sources)))
    return [worded.get(i, table) for i, table in enumerate(tables)], names


def by_wording(headline: pd.DataFrame, names: Names) -> pd.DataFrame:
    """A paradigm may have added a detail to a source, which stays with the model."""
    found = []
    for row in headline.to_dict("records"):
        fitting = [name for name in names if is_of_model(row["source"], name)]
        if fitting:
            name = max(fitting, key=len)
            model, wording = names[name]
            found.append(row | {"source": model + row["source"].removeprefix(name), "wording": wording})
    return pd.DataFrame(found)


def spread(rows: pd.DataFrame, conf_level: float) -> Finding:
    """From rows with a `source`, `subset`, `wording`, `label` and an estimate."""
    if rows.empty:
        return Finding()
    rows = kept_together(rows, *KEYS)
    estimates = rows.groupby(KEYS, sort=False)["estimate"]
    summary = estimates.agg(n="count", mean="mean", sd="std", min="min", max="max").reset_index()
    results = [rows.assign(analysis="wording", term=rows["label"] + " | " + rows["wording"])]
    for name, meaning in SUMMARIES.items():
        named = summary.assign(analysis=f"wording_{name}", method=f"{meaning} over wordings")
        results.append(named.rename(columns={"label": "term", name: "estimate"}))
    panels = rows["label"] + (": " + rows["subset"]).where(rows["subset"] != "", "")
    drawn = rows.assign(panel=panels, subset=rows["wording"])[panels.isin(panels.unique()[:MOST_PANELS])]
    return Finding(
        rows=results,
        tables=_tables(rows, summary, conf_level),
        figures=dot_figure("wordings", "Results by Wording", drawn, conf_level),
        methods=["Models were asked in several wordings, and the main results were computed for each."],
    )


def _tables(rows: pd.DataFrame, summary: pd.DataFrame, conf_level: float) -> list[Table]:
    digits = min(4, digits_for(summary["sd"]))
    stubs = [SOURCE, *subset_column("Subset", rows["subset"]), Column("Statistic", "label")]
    each = [*stubs, Column("Wording", "wording"), Column("Value", "estimate", "number", digits)]
    if rows["conf_low"].notna().any():
        each.append(interval_column(conf_level, digits=digits))
    overall = [
        *stubs,
        Column("Wordings", "n", "count"),
        Column("*M*", "mean", "number", digits),
        Column("*SD*", "sd", "number", digits),
        Column("Range", ("min", "max"), "number", digits),
    ]
    caution = (
        "The spread includes sampling noise. It describes these wordings, and is no interval for all "
        "possible ones."
    )
    return [
        Table(
            "wordings",
            "Results by Wording",
            rows,
            each,
            ["Every wording that was asked is shown."],
            len(stubs),
            "A result that holds in one wording only may be due to the prompt.",
        ),
        Table(
            "wording_spread",
            "Spread Over Wordings",
            summary,
            overall,
            [caution],
            1,
            "The wider the range, the more a result depends on the wording.",
        ),
    ]
