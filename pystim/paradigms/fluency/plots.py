"""The figures of a fluency report."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pystim.paradigms.fluency.lists import Category, WordList
from pystim.report import figures, heat_maps, maps
from pystim.report.figures import Figure, in_order
from pystim.report.tables import plain
from pystim.stats.scaling import scale_distances

MOST_HEAT_MAPS, MOST_TRAJECTORIES, LONGEST_TRAJECTORY = 12, 6, 20


def transition_figure(name: str, category: Category, matrices: dict[str, pd.DataFrame]) -> Figure:
    title = f"Transitions Between Subcategories{f': {plain(category.name.title())}' * bool(category.name)}"
    note = (
        "The mean over lists of the probability of going from the row's subcategory to the column's, on a "
        "square-root scale."
    )
    roots = {source: np.sqrt(matrix) for source, matrix in list(matrices.items())[:MOST_HEAT_MAPS]}
    labels, key = list(next(iter(roots.values())).index), {0: "0", 0.1**0.5: ".1", 0.5**0.5: ".5", 1: "1"}
    return Figure(name, title, note, functools.partial(heat_maps.panels, roots, labels, "Probability", key))


def trajectories(name: str, category: Category, lists: Sequence[WordList]) -> list[Figure]:
    note = (
        f"The first list of each source, up to its {LONGEST_TRAJECTORY}th word, on one map from classical "
        "multidimensional scaling of the words' vectors. The large point is the first word."
    )
    title = f"Paths Through Semantic Space{f': {plain(category.name.title())}' * bool(category.name)}"
    return (
        [Figure(name, title, note, functools.partial(_paths, category, lists[:MOST_TRAJECTORIES]))]
        if lists
        else []
    )


def _paths(category: Category, lists: Sequence[WordList]) -> Any:
    import plotnine as p9

    paths = {
        own.group: [word for word in own.words if word in category.vectors][:LONGEST_TRAJECTORY]
        for own in lists
    }
    words = sorted({word for path in paths.values() for word in path})
    points = np.array([category.vectors[word] for word in words])
    places = scale_distances(pd.DataFrame(np.linalg.norm(points[:, None] - points, axis=2), words, words), 2)
    places = maps.centered(places)
    panels = []
    for source, path in paths.items():
        placed = maps.labeled_points(
            places.loc[list(dict.fromkeys(path))], [figures.literal(word, 18) for word in dict.fromkeys(path)]
        )
        panels.append(
            placed.set_axis(list(dict.fromkeys(path)))
            .loc[path]
            .assign(source=source, is_first=np.arange(len(path)) == 0)
        )
    data = pd.concat(panels, ignore_index=True)
    data["source"] = in_order(data["source"])
    marks = [
        p9.geom_path(data=data, color=figures.COLORS[5], size=0.4),
        p9.geom_point(color=figures.COLORS[0], size=1),
        p9.geom_point(data=data[data["is_first"]], color=figures.COLORS[1], size=2.6),
    ]
    return maps.map_panels(data.drop_duplicates(["source", "label"]), marks, legend=False)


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
