"""The parts that a report is put together from, and common ways to lay out their rows."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from pystim.report import figures
from pystim.report.figures import Figure, in_order
from pystim.report.result import Result
from pystim.report.tables import Column, Style, Table, percent
from pystim.stats.results import tidy_rows

SOURCE = Column("Source", "source")


@dataclass
class Section:
    rows: list[pd.DataFrame] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    """Sentences."""
    notes: list[str] = field(default_factory=list)
    files: dict[str, pd.DataFrame | bytes] = field(default_factory=dict)


def assemble(
    title: str, trials: pd.DataFrame, sections: Sequence[Section], packages: tuple[str, ...] = ()
) -> Result:
    return Result(
        title=title,
        rows=pd.concat([tidy_rows(rows) for section in sections for rows in section.rows], ignore_index=True),
        trials=trials,
        packages=packages,
        tables=[table for section in sections for table in section.tables if not table.data.empty],
        figures=[figure for section in sections for figure in section.figures],
        methods=[" ".join(text for section in sections for text in section.methods)],
        notes=[note for section in sections for note in section.notes],
        files={name: content for section in sections for name, content in section.files.items()},
    )


def extended(result: Result, section: Section) -> Result:
    return replace(
        result,
        rows=pd.concat([result.rows, *map(tidy_rows, section.rows)], ignore_index=True),
        tables=[*result.tables, *section.tables],
        figures=[*result.figures, *section.figures],
        methods=[*result.methods, *[" ".join(section.methods)] * bool(section.methods)],
        notes=[*result.notes, *section.notes],
        files=result.files | section.files,
    )


def published(file: Path, citation: str, note: str, subset: str = "") -> Section:
    """People's figures from a paper, for a report that has no people's data."""
    values = pd.read_csv(file, dtype=str)
    printed = values["estimate"].str.partition(".")
    values = values.astype({"estimate": float}).assign(
        is_bounded=printed[0] == "", digits=printed[2].str.len()
    )
    rows = values.assign(analysis="published", source="human", subset=subset, method=citation)
    columns = [Column("Measure", "label"), Column("Value", "estimate", "by_row")]
    notes = [f"These figures are not from this study. They are as published by {citation} {note}"]
    return Section([rows], [Table("published", "Published Figures for People", values, columns, notes)])


def as_met(values: pd.Series) -> pd.Categorical:
    """So that grouping keeps their order."""
    return pd.Categorical(values, values.unique())


def of(rows: pd.DataFrame, analysis: str, term: str | None = None) -> pd.DataFrame:
    return rows[(rows["analysis"] == analysis) & (term is None or rows["term"] == term)]


def side_by_side(
    parts: Mapping[str, pd.DataFrame], keys: Sequence[str] = ("subset", "source")
) -> pd.DataFrame:
    """One row for each key, with each part's columns under its name, as in `bleu_estimate`."""
    data = pd.concat(part[list(keys)] for part in parts.values()).drop_duplicates()
    for name, part in parts.items():
        values = part[[*keys, "estimate", "conf_low", "conf_high", "statistic", "p_value", "n"]]
        data = data.merge(
            values.rename(columns=lambda c, name=name: c if c in keys else f"{name}_{c}"), "left", list(keys)
        )
    return data


def with_interval(
    header: str, name: str, conf_level: float, style: Style = "number", digits: int = 2
) -> list[Column]:
    return [
        Column(header, f"{name}_estimate", style, digits),
        Column(f"{percent(conf_level)} CI", (f"{name}_conf_low", f"{name}_conf_high"), style, digits),
    ]


def dot_figure(
    name: str,
    title: str,
    rows: pd.DataFrame,
    conf_level: float,
    note: str = "",
    *,
    shared_axis: str = "",
    line_at: float | None = None,
    band: tuple[float, float] | None = None,
) -> list[Figure]:
    """Each source's estimate and interval, in a panel for each value of `panel`."""
    rows = rows.dropna(subset="estimate")
    note = f"Lines are {percent(conf_level)} intervals. {note}".strip()
    return (
        []
        if rows.empty
        else [Figure(name, title, note, functools.partial(_dots, rows, shared_axis, line_at, band))]
    )


def _dots(
    rows: pd.DataFrame, shared_axis: str, line_at: float | None, band: tuple[float, float] | None
) -> Any:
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
    heading = 0.75 + 0.13 * max(0, rows["panel"].str.count("\n").max() - 1)
    dodge = p9.position_dodge(-0.7)
    lines = len(sources) * max(0.05 + 0.14 * max(map(len, parts)), 0.09 * rows["subset"].nunique())
    width = min(figures.PAGE_WIDTH, max(figures.COLUMN_WIDTH, 0.4 + 0.065 * longest + 1.7 * across))
    behind = [] if line_at is None else [p9.geom_hline(yintercept=line_at, color="#999999", size=0.3)]
    if band:
        ends = {"xmin": -math.inf, "xmax": math.inf, "ymin": band[0], "ymax": band[1]}
        behind = [p9.scale_x_discrete(), p9.annotate("rect", fill="#e8e8e8", **ends), *behind]
    return p9.ggplot(data, p9.aes("source", "estimate", color="subset", shape="subset", group="subset")) + [
        *behind,
        p9.geom_linerange(
            p9.aes(ymin="conf_low", ymax="conf_high"), position=dodge, size=0.5, na_rm=True, show_legend=False
        ),
        p9.geom_point(position=dodge, size=1.6, stroke=0.3, show_legend=several),
        *figures.group_scales(rows["subset"].unique()),
        p9.scale_y_continuous(labels=figures.true_minus, breaks=figures.few_breaks),
        p9.coord_flip(),
        p9.facet_wrap("panel", ncol=across, scales="fixed" if shared_axis else "free_x"),
        p9.labs(x="", y=shared_axis),
        figures.theme(width, 0.2 + 0.5 * several + math.ceil(panels / across) * (heading + lines)),
        p9.theme(panel_spacing_x=0.03, panel_spacing_y=0.02),
    ]
