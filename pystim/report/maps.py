"""Maps of labeled points."""

import math
from collections.abc import Sequence
from typing import Any

import pandas as pd

from pystim.report.figures import COLUMN_WIDTH, PAGE_WIDTH, theme
from pystim.report.labels import place_labels

LIMIT = 1.3
LABEL_POINTS = 7.5


def centered(points: pd.DataFrame) -> pd.DataFrame:
    """Within -1 and 1, keeping their shape."""
    moved = points - (points.max() + points.min()) / 2
    return moved / (moved.abs().max(axis=None) or 1)


def labeled_points(points: pd.DataFrame, labels: Sequence[str]) -> pd.DataFrame:
    line = 2 * LIMIT * LABEL_POINTS / 72 / 3  # a panel is about three inches wide
    xy = points.to_numpy(dtype=float)
    return place_labels(xy, labels, line, LIMIT).assign(label=labels, x=xy[:, 0], y=xy[:, 1])


def map_panels(data: pd.DataFrame, marks: list[Any], *, legend: bool) -> Any:
    """One framed panel for each `source`, from `labeled_points` and the layers that mark them."""
    import plotnine as p9

    count = data["source"].nunique()
    width = PAGE_WIDTH if count > 1 else COLUMN_WIDTH
    height = math.ceil(count / 2) * (width / min(2, count) + 0.15) + 0.45 * legend
    return p9.ggplot(data, p9.aes("x", "y")) + [
        p9.geom_segment(
            p9.aes(xend="edge_x", yend="edge_y"), data[data["is_far"]], color="#999999", size=0.25
        ),
        *marks,
        p9.geom_text(p9.aes("label_x", "label_y", label="label"), size=LABEL_POINTS, family="DejaVu Sans"),
        p9.facet_wrap("source", ncol=min(2, count)),
        p9.coord_fixed(xlim=(-LIMIT, LIMIT), ylim=(-LIMIT, LIMIT), expand=False),
        theme(width, height),
        p9.theme(
            axis_line=p9.element_blank(),
            axis_ticks=p9.element_blank(),
            axis_text=p9.element_blank(),
            axis_title=p9.element_blank(),
            panel_border=p9.element_rect(color="#bbbbbb", size=0.5),
        ),
    ]
