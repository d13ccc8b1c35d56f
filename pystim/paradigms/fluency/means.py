"""What the parts of a fluency report share: means with intervals, their notes, and lines by rank."""

import functools
import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from pystim.paradigms.fluency.options import Options
from pystim.paradigms.sections import SOURCE, as_met
from pystim.report import figures
from pystim.report.figures import Figure, in_order
from pystim.report.tables import Column, row_notes
from pystim.stats.resampling import bootstrap_means
from pystim.stats.results import join_notes, tidy_rows

Measures = Mapping[str, tuple[str, str]]
"""By a column of scores: the `analysis` and `term` of its rows."""

KEYS = ["subset", "source"]


def mean_rows(
    scores: pd.DataFrame, measures: Measures, options: Options, unit: str = "lists"
) -> pd.DataFrame:
    """Means by category and source, with intervals that resample the column `person`."""
    present = [name for name in measures if name in scores and scores[name].notna().any()]
    if not present:
        return tidy_rows([])
    keyed = scores.assign(subset=as_met(scores["category"]), source=as_met(scores["source"]))
    long = keyed.melt([*KEYS, "person"], present, "measure", "_value")
    long["measure"] = pd.Categorical(long["measure"], present)
    settings = options.model_dump(include={"draws", "conf_level", "seed"})
    rows = bootstrap_means(long, [*KEYS, "measure"], "_value", "person", type="expanded", **settings)
    lacking = (
        keyed.groupby(KEYS, observed=True).size().reindex(pd.MultiIndex.from_frame(rows[KEYS])).to_numpy()
        - rows["n"]
    )
    notes = [
        join_notes(note, f"undefined for {count:,} {unit}" * (count > 0))
        for note, count in zip(rows["note"], lacking, strict=True)
    ]
    analysis, term = zip(*(measures[name] for name in rows["measure"]), strict=True)
    method = rows["method"].str.replace("persons", "people or repetitions")
    return tidy_rows(rows.assign(analysis=analysis, term=term, note=notes, method=method))


def stubs(rows: pd.DataFrame) -> list[Column]:
    return [*[Column("Category", "subset")] * (rows["subset"].nunique() > 1), SOURCE]


def remarks(rows: pd.DataFrame) -> list[str]:
    notes = (
        rows["note"].str.replace(r"(^|; )every resample gave the same value", "", regex=True).str.split("; ")
    )
    labels = KEYS if rows["subset"].nunique() > 1 else ["source"]
    return row_notes(rows.assign(note=notes).explode("note"), *labels)


def line_figure(name: str, title: str, note: str, data: pd.DataFrame, label: str) -> list[Figure]:
    """`value` by `position`, with a line for each `line` and a panel for each `panel`."""
    return [] if data.empty else [Figure(name, title, note, functools.partial(_lines, data, label))]


def _lines(data: pd.DataFrame, label: str) -> Any:
    import plotnine as p9

    lines, panels = list(data["line"].unique()), data["panel"].nunique()
    per_row = 2 if max(map(len, lines)) < 45 else 1
    wide = panels > 1 or max(map(len, lines)) > 18
    data = data.assign(line=in_order(data["line"]), panel=in_order(data["panel"]))
    return p9.ggplot(data, p9.aes("position", "value", color="line", shape="line")) + [
        p9.geom_line(size=0.5),
        p9.geom_point(size=1.1, stroke=0.3),
        *figures.group_scales(lines, per_row=per_row + 1),
        p9.facet_wrap("panel", ncol=2),
        p9.expand_limits(y=0),
        p9.labs(x="Rank in the list", y=label),
        figures.theme(
            figures.PAGE_WIDTH if wide else figures.COLUMN_WIDTH,
            0.7 + 2 * math.ceil(panels / 2) + 0.2 * math.ceil(len(lines) / per_row),
        ),
    ]
