"""Pictures of the affordance vectors and of the clustered similarity matrix."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pystim.paradigms.affordance.cells import Cell
from pystim.paradigms.affordance.curves import Boundary
from pystim.paradigms.affordance.objects import can_cluster, linkage
from pystim.report import figures, heat_maps
from pystim.report.figures import Figure
from pystim.report.tables import plain

MOST_CELLS, MOST_LABELS, MOST_ACTIONS = 6, 60, 30
SIDES = {"below": figures.COLORS[1], "above": figures.COLORS[0], "": "black"}


def matrix_figures(cells: Sequence[Cell], boundaries: Sequence[Boundary]) -> list[Figure]:
    made, cells = [], cells[:MOST_CELLS]
    for cell, suffix in zip(
        cells, figures.file_names("", [f"{c.source} {c.condition}".strip() for c in cells]), strict=True
    ):
        boundary = next((one for one in boundaries if one.cell is cell), None)
        note = "Objects run from small to large, with their rank." * bool(len(cell.ranks))
        note += f" The {MOST_ACTIONS} most afforded actions are shown." * (
            cell.vectors.shape[1] > MOST_ACTIONS
        )
        made.append(
            Figure(
                f"vectors{suffix}",
                f"Affordances: {plain(cell.name)}",
                f"Means over participants or repetitions. {note}",
                functools.partial(_vectors, cell),
            )
        )
        if can_cluster(cell):
            note = "Correlations between affordance vectors, clustered by complete linkage."
            note += (
                f" Orange objects are below the trough at {boundary.place}, and blue ones above."
                if boundary
                else ""
            )
            made.append(
                Figure(
                    f"similarity{suffix}",
                    f"Similarity of Objects: {plain(cell.name)}",
                    note,
                    functools.partial(_clustered, cell, boundary),
                )
            )
    return made


def _frame(rows: Sequence[str], columns: Sequence[str], legend: str, extra: float = 0) -> list[Any]:
    """Axes with these labels, and a figure that fits them."""

    def ticks(labels: Sequence[str]) -> dict[int, str]:
        return {i: figures.literal(label, 20) for i, label in enumerate(labels) if len(labels) <= MOST_LABELS}

    left, bottom = (0.25 + 0.055 * min(20, max(map(len, labels))) for labels in (rows, columns))
    step = min(0.15, (figures.PAGE_WIDTH - left) / (max(len(rows), len(columns)) * (1 + extra)))
    width = max(figures.COLUMN_WIDTH, left + step * len(columns) * (1 + extra))
    return [
        figures.theme(width, bottom + 0.6 + step * len(rows)),
        *heat_maps.axes(ticks(rows), ticks(columns), legend, min(7.5, step * 62)),
    ]


def _vectors(cell: Cell) -> Any:
    import plotnine as p9

    vectors = cell.vectors[cell.vectors.mean().nlargest(MOST_ACTIONS).index]
    # Actions that small objects afford come first.
    center = vectors.mul(np.arange(len(vectors)), axis="index").sum() / vectors.sum()
    vectors = vectors[center.sort_values(kind="stable").index]
    labels = [f"{label} ({cell.ranks[label]})" if label in cell.ranks else label for label in vectors.index]
    top = 1 if vectors.max(axis=None) > 0.5 else vectors.max(axis=None) or 1
    return p9.ggplot(heat_maps.tiles(vectors), p9.aes("x", "y", fill="value")) + [
        p9.geom_raster(),
        p9.scale_fill_cmap(
            "viridis", limits=(0, top), breaks=figures.few_breaks, labels=figures.no_leading_zero
        ),
        *_frame(labels, list(vectors.columns), "Afforded"),
    ]


def _clustered(cell: Cell, boundary: Boundary | None) -> Any:
    import plotnine as p9
    from scipy.cluster import hierarchy

    tree = hierarchy.dendrogram(linkage(cell), no_plot=True)
    matrix = cell.similarities.iloc[tree["leaves"], tree["leaves"]]
    count, heights = len(matrix), np.array(tree["dcoord"])
    branches = pd.DataFrame(
        {
            "x": count - 0.3 + 0.2 * count * heights.ravel() / heights.max(),
            "y": (5 - np.ravel(tree["icoord"])) / 10,
            "branch": np.arange(len(heights)).repeat(4),
        }
    )
    plot = p9.ggplot(heat_maps.tiles(matrix), p9.aes("x", "y")) + [
        p9.geom_raster(p9.aes(fill="value")),
        p9.geom_path(p9.aes(group="branch"), branches, size=0.4),
        p9.expand_limits(x=1.21 * count),
        p9.scale_fill_cmap("PuOr_r", limits=(-1.001, 1.001), breaks=[-1, 0, 1], labels=figures.true_minus),
        *_frame(list(matrix.index), list(matrix.index), "$r$", extra=0.22),
    ]
    if boundary and count <= MOST_LABELS:
        ranks = cell.ranks.reindex(matrix.index)
        colors = [
            SIDES[side]
            for side in np.select([ranks <= boundary.ranks[0], ranks.notna()], ["below", "above"], "")
        ]
        plot += p9.theme(axis_text_x=p9.element_text(color=colors), axis_text_y=p9.element_text(color=colors))
    return plot
