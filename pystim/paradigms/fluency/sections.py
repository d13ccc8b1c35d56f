"""What the parts of a fluency report share: means with intervals, and plain tables and figures."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from pystim.paradigms.fluency.options import Options
from pystim.report import figures
from pystim.report.figures import Figure, in_order
from pystim.report.tables import Column, Style, Table, percent, row_notes
from pystim.stats.resampling import bootstrap_means
from pystim.stats.results import join_notes, tidy_rows

Measures = Mapping[str, tuple[str, str]]
"""By a column of scores: the `analysis` and `term` of its rows."""

SOURCE = Column("Source", "source")
KEYS = ["subset", "source"]


@dataclass
class Section:
    rows: list[pd.DataFrame] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    files: dict[str, pd.DataFrame] = field(default_factory=dict)


def as_met(values: pd.Series) -> pd.Categorical:
    """So that grouping keeps their order."""
    return pd.Categorical(values, values.unique())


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
    rows = bootstrap_means(long, [*KEYS, "measure"], "_value", "person", **settings)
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


def of(rows: pd.DataFrame, analysis: str, term: str | None = None) -> pd.DataFrame:
    return rows[(rows["analysis"] == analysis) & (term is None or rows["term"] == term)]


def stubs(rows: pd.DataFrame) -> list[Column]:
    return [*[Column("Category", "subset")] * (rows["subset"].nunique() > 1), SOURCE]


def remarks(rows: pd.DataFrame) -> list[str]:
    notes = (
        rows["note"].str.replace(r"(^|; )every resample gave the same value", "", regex=True).str.split("; ")
    )
    labels = KEYS if rows["subset"].nunique() > 1 else ["source"]
    return row_notes(rows.assign(note=notes).explode("note"), *labels)


def side_by_side(parts: Mapping[str, pd.DataFrame], keys: Sequence[str] = KEYS) -> pd.DataFrame:
    """One row for each key, with each part's columns under its name, as in `bleu_estimate`."""
    data = pd.concat(part[list(keys)] for part in parts.values()).drop_duplicates()
    for name, part in parts.items():
        values = part[[*keys, "estimate", "conf_low", "conf_high", "statistic", "p_value", "n"]]
        data = data.merge(
            values.rename(columns=lambda c, name=name: c if c in keys else f"{name}_{c}"), "left", list(keys)
        )
    return data


def with_interval(
    header: str, name: str, options: Options, style: Style = "number", digits: int = 2
) -> list[Column]:
    return [
        Column(header, f"{name}_estimate", style, digits),
        Column(f"{percent(options.conf_level)} CI", (f"{name}_conf_low", f"{name}_conf_high"), style, digits),
    ]


def dot_figure(name: str, title: str, rows: pd.DataFrame, options: Options, note: str = "") -> list[Figure]:
    """Each source's estimate and interval, in a panel for each value of `panel`."""
    rows = rows.dropna(subset="estimate")
    note = f"Lines are {percent(options.conf_level)} intervals. {note}".strip()
    return [] if rows.empty else [Figure(name, title, note, functools.partial(_dots, rows))]


def _dots(rows: pd.DataFrame) -> Any:
    import plotnine as p9

    rows = rows.assign(source=rows["source"].str.replace(" (", "\n("), panel=rows["panel"].str.wrap(18))
    sources, panels = list(rows["source"].unique()), rows["panel"].nunique()
    parts = [source.splitlines() for source in sources]
    longest = max(len(line) for lines in parts for line in lines)
    across, several = min(3, panels), rows["subset"].nunique() > 1
    data = rows.assign(
        source=in_order(rows["source"], sources[::-1]),
        panel=in_order(rows["panel"]),
        subset=in_order(rows["subset"]),
    )
    dodge = p9.position_dodge(-0.7)
    lines = len(sources) * max(0.05 + 0.14 * max(map(len, parts)), 0.09 * rows["subset"].nunique())
    width = min(figures.PAGE_WIDTH, max(figures.COLUMN_WIDTH, 0.4 + 0.065 * longest + 1.7 * across))
    return p9.ggplot(data, p9.aes("source", "estimate", color="subset", shape="subset", group="subset")) + [
        p9.geom_linerange(
            p9.aes(ymin="conf_low", ymax="conf_high"), position=dodge, size=0.5, na_rm=True, show_legend=False
        ),
        p9.geom_point(position=dodge, size=1.6, stroke=0.3, show_legend=several),
        *figures.group_scales(rows["subset"].unique()),
        p9.scale_y_continuous(labels=figures.true_minus, breaks=figures.few_breaks),
        p9.coord_flip(),
        p9.facet_wrap("panel", ncol=across, scales="free_x"),
        p9.labs(x="", y=""),
        figures.theme(width, 0.2 + 0.5 * several + math.ceil(panels / across) * (0.75 + lines)),
        p9.theme(panel_spacing_x=0.03, panel_spacing_y=0.02),
    ]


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
