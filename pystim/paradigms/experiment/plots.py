"""The figures of an experiment."""

import functools
import itertools
import math
from typing import Any

import pandas as pd

from pystim.inputs.text import natural_key
from pystim.paradigms.experiment.answers import Answers
from pystim.paradigms.experiment.likeness import FEWEST_CELLS, shared_means
from pystim.report import figures
from pystim.report.figures import Figure, in_order, literal
from pystim.report.tables import plain

MOST_BARS, BINS, MOST_SOURCES = 12, 15, 6


def make_figures(answers: Answers, means: pd.DataFrame) -> list[Figure]:
    made = [
        Figure(
            "means",
            "Means by Condition",
            "Small points are items. The effects' intervals are in their own figure, as overlap says "
            "nothing about differences within items.",
            functools.partial(_means, answers, means),
        ),
        Figure(
            "distributions",
            "Distributions of Answers",
            "Answers are pooled over items."
            + f" The first {MOST_SOURCES} sources are shown." * (len(answers.units) > MOST_SOURCES),
            functools.partial(_distributions, answers, list(means["_cell"].unique())),
        ),
    ]
    shared = [shared_means(answers, source).assign(source=source) for source in answers.compared]
    if shared := [cells for cells in shared if len(cells) >= FEWEST_CELLS]:
        draw = functools.partial(_items, answers, pd.concat(shared), list(means["_cell"].unique()))
        made.append(
            Figure(
                "items",
                f"Item Means Against Those of {plain(answers.reference)}",
                "Each point is one item in one condition.",
                draw,
            )
        )
    return made


def _size(panels: int, height: float) -> Any:
    across = min(3, panels)
    width = min(figures.PAGE_WIDTH, max(figures.COLUMN_WIDTH, 2.3 * across))
    return figures.theme(width, 0.9 + height * math.ceil(panels / across))


def _one_measure(answers: Answers) -> tuple[bool, str]:
    is_shared = len(set(answers.units.values())) == 1
    return is_shared, literal(answers.measure(next(iter(answers.units))) if is_shared else "Response")


def _means(answers: Answers, means: pd.DataFrame) -> Any:
    import plotnine as p9

    first, *others = answers.factors

    def placed(rows: pd.DataFrame) -> pd.DataFrame:
        line = rows[others].agg(" / ".join, axis="columns") if others else pd.Series("", rows.index)
        return pd.DataFrame(
            {
                "source": in_order(rows["source"], answers.units),
                "x": in_order(rows[first].str.wrap(12), pd.Series(answers.factors[first]).str.wrap(12)),
                "line": in_order(line),
                "y": rows["_y"].to_numpy(),
            }
        )

    items = answers.rows.groupby(["source", "item", *answers.factors])["_y"].mean().reset_index()
    levels = {name: means[str(i)] for i, name in enumerate(answers.factors)}
    centers = placed(pd.DataFrame(levels).assign(source=means["source"], _y=means["estimate"]))
    points = placed(items).assign(
        line=lambda d: d["line"].cat.reorder_categories(centers["line"].cat.categories)
    )
    is_shared, measure = _one_measure(answers)
    dodge = p9.position_dodge(0.45)
    lines = [line.replace(r"\$", "$") for line in centers["line"].cat.categories]
    return p9.ggplot(centers, p9.aes("x", "y", color="line", shape="line", group="line")) + [
        p9.geom_point(data=points, position=dodge, size=1.3, alpha=0.3, stroke=0, show_legend=False),
        p9.geom_line(position=dodge, size=0.6, show_legend=False),
        p9.geom_point(position=dodge, size=2.4, stroke=0.3, show_legend=bool(others)),
        *figures.group_scales(lines),
        p9.scale_y_continuous(labels=figures.true_minus),
        p9.facet_wrap("source", ncol=3, scales="fixed" if is_shared else "free_y"),
        p9.labs(
            x=literal(first), y=measure, color=literal(" / ".join(others)), shape=literal(" / ".join(others))
        ),
        _size(len(answers.units), 2),
        p9.theme(legend_title=p9.element_text(size=8)),
    ]


def _distributions(answers: Answers, conditions: list[str]) -> Any:
    import plotnine as p9

    titles = {
        " / ".join(cell): "\n".join(
            f"{name}: {level}" for name, level in zip(answers.factors, cell, strict=True)
        )
        for cell in itertools.product(*answers.factors.values())
    }
    rows = answers.rows[answers.rows["source"].isin(list(answers.units)[:MOST_SOURCES])]
    is_shared, measure = _one_measure(answers)
    data = pd.DataFrame(
        {
            "source": in_order(rows["source"], answers.units),
            "condition": in_order(rows["_cell"].map(titles), map(titles.get, conditions)),
            "y": rows["_y"].to_numpy(),
            "weight": 1 / rows.groupby(["source", "_cell"])["_y"].transform("size").to_numpy(),
        }
    )
    layers: list[Any] = [p9.scale_x_continuous(labels=figures.true_minus, breaks=figures.few_breaks)]
    if (rows["_label"] != "").all():
        labels = sorted(map(str, set(rows["_label"])), key=natural_key)
        data["y"], measure = in_order(rows["_label"], labels), "Answer"
        ticks = p9.scale_x_discrete(
            labels=lambda texts: [text if len(text) <= 14 else f"{text[:8]}…{text[-5:]}" for text in texts]
        )
        layers = [p9.geom_bar(fill="#555555", width=0.7), ticks]
        layers += [p9.theme(axis_text_x=p9.element_text(angle=45, ha="right"))] * (sum(map(len, labels)) > 14)
    elif rows["_y"].nunique() <= MOST_BARS:
        layers.append(p9.geom_bar(fill="#555555"))
    else:
        layers.append(p9.geom_histogram(bins=BINS, fill="#555555"))
    width = min(figures.PAGE_WIDTH, max(figures.COLUMN_WIDTH, 0.8 + 1.9 * data["source"].nunique()))
    return p9.ggplot(data, p9.aes("y", weight="weight")) + [
        p9.facet_grid("condition", "source", scales="fixed" if is_shared else "free_x"),
        p9.scale_y_continuous(labels=figures.no_leading_zero, breaks=figures.few_breaks),
        p9.labs(x=measure, y="Share of answers"),
        figures.theme(width, min(9, 0.8 + 0.95 * len(conditions))),
        p9.theme(panel_spacing=0.02, strip_text_y=p9.element_text(angle=0, size=8)),
        *layers,
    ]


def _items(answers: Answers, cells: pd.DataFrame, conditions: list[str]) -> Any:
    import plotnine as p9

    data = cells.assign(source=in_order(cells["source"]), condition=in_order(cells["condition"], conditions))
    is_shared, measure = _one_measure(answers)
    ends = (min(cells["x"].min(), cells["y"].min()), max(cells["x"].max(), cells["y"].max()))
    limits = {"limits": ends} if is_shared else {}
    return p9.ggplot(data, p9.aes("x", "y", color="condition", shape="condition")) + [
        *[p9.geom_abline(color="#999999", size=0.3)] * is_shared,
        p9.geom_point(size=1.3, stroke=0.2, alpha=0.8),
        *figures.group_scales(conditions),
        p9.scale_x_continuous(labels=figures.true_minus, **limits),
        p9.scale_y_continuous(labels=figures.true_minus, **limits),
        p9.facet_wrap("source", ncol=3, scales="fixed" if is_shared else "free_y"),
        p9.labs(x=f"{measure}: {literal(answers.reference)}", y=measure),
        _size(cells["source"].nunique(), 2.5),
    ]
