"""A frame as a star, and on a circle with bundled edges. Coordinates are in points."""

import functools
import math
from typing import Any

import numpy as np
import pandas as pd

from pystim.paradigms.association.plots import COLORS, UNRATED
from pystim.report import figures
from pystim.report.figures import Figure
from pystim.report.labels import text_width
from pystim.report.tables import plain

MOST_WORDS, LONGEST = 150, 22
FONT, CUE_FONT, POINTS_PER_INCH = 7.5, 11, 72
THIN, THICK = 0.15, 0.65


def draw_frame(graph: Any, links: pd.DataFrame, names: tuple[str, str]) -> list[Figure]:
    """`links` are those of one cue and source."""
    cue, source = links["cue"].iloc[0], links["source"].iloc[0]
    words = links.sort_values(["count", "word"], ascending=[False, True]).head(MOST_WORDS)
    words = words.assign(
        label=words["label"].fillna(UNRATED),
        text=[figures.literal(word, LONGEST) for word in words["spelled"]],
    )
    center = graph.nodes.get(cue.lower(), {}).get("valence", UNRATED)
    title = f"The Frame of *{plain(cue)}* in {plain(source)}"
    note = "Blue words are positive, black ones neutral and red ones negative. " * bool(
        (words["label"] != UNRATED).any()
    )
    note += "Gray words have no rating. " * bool((words["label"] == UNRATED).any())
    note += "Each word has its commonest form in this frame. Thin lines are links that were given once."
    note += f" The {MOST_WORDS} commonest of {len(links):,} words are shown." * (len(links) > MOST_WORDS)
    among = sorted(
        (*sorted(edge[:2]), edge[2]) for edge in graph.subgraph(words["word"]).edges(data="weight")
    )
    hub = (figures.literal(cue, LONGEST), center)
    return [
        Figure(
            names[0],
            f"{title}, as a Star",
            f"{note} Commoner words are nearer the center.",
            functools.partial(_star, words, hub),
        ),
        Figure(
            names[1],
            f"{title}, With Bundled Edges",
            f"{note} Links are bundled by label, and include those between words of the frame.",
            functools.partial(_bundled, words, hub, among),
        ),
    ]


def _star(words: pd.DataFrame, hub: tuple[str, str]) -> Any:
    """Each word takes the free place nearest the center, in its label's part of the circle if it can."""
    shares = words["label"].value_counts(normalize=True).reindex(list(COLORS)).dropna()
    middles = 2 * np.pi * (shares.cumsum() - shares / 2)
    steps = np.arange(30_000)
    radii, angles = 34 + 2.2 * np.sqrt(steps), steps * np.pi * (3 - math.sqrt(5))
    places = np.column_stack([1.15 * radii * np.sin(angles), radii * np.cos(angles) / 1.15])
    padding = np.array([3.5, 2.5]) * (1 + 20 / max(len(words), 20))
    boxes = [np.array([0, 0, CUE_FONT * 1.2 * text_width(hub[0]) / 2 + 6, CUE_FONT])]
    for word in words.itertuples():
        half = FONT * np.array([text_width(word.text) / 2, 0.6]) + padding
        away = (
            np.abs((angles - middles[word.label] + np.pi) % (2 * np.pi) - np.pi) - np.pi * shares[word.label]
        )
        cost = radii * (1 + 3 * away.clip(0))
        for box in boxes:
            cost[
                (np.abs(places[:, 0] - box[0]) < half[0] + box[2])
                & (np.abs(places[:, 1] - box[1]) < half[1] + box[3])
            ] = np.inf
        boxes.append(np.concatenate([places[cost.argmin()], half]))
    x, y, half_x, half_y = np.transpose(boxes[1:])
    words = words.assign(x=x, y=y, angle=0, side="center")
    ends = words.assign(link=range(len(words)))
    paths = pd.concat([ends.assign(x=0.0, y=0.0), ends])
    limits = (
        min((x - half_x).min(), -boxes[0][2]),
        max((x + half_x).max(), boxes[0][2]),
        min((y - half_y).min(), -CUE_FONT),
        max((y + half_y).max(), CUE_FONT),
    )
    return _plot(words, paths, hub, limits)


def _bundled(words: pd.DataFrame, hub: tuple[str, str], among: list[tuple[str, str, int]]) -> Any:
    words = words.assign(group=words["label"].map(list(COLORS).index)).sort_values(["group", "word"])
    slots = np.arange(len(words)) + 2 * words["group"].rank(method="dense").to_numpy()
    turns = 2 * np.pi * (slots - 1) / slots.max()
    radius = max(60, slots.max() * FONT * 1.05 / (2 * np.pi))
    words = words.assign(
        x=(radius + 3) * np.sin(turns),
        y=(radius + 3) * np.cos(turns),
        angle=np.where(turns < np.pi, 90, 270) - np.degrees(turns),
        side=np.where(turns < np.pi, "left", "right"),
        turn=turns,
    ).set_index("word", drop=False)
    tips = radius * np.exp(1j * words["turn"])
    # A word's edges pass through the points of its neighborhood on the circle, and of its whole label.
    branch = words.groupby("group").cumcount() // 8
    near = 0.75 * radius * np.exp(1j * words.groupby(["group", branch])["turn"].transform("mean"))
    far = 0.4 * tips.groupby(words["group"]).transform("mean")
    routes = [
        ([0, far[w], near[w], near[w], tips[w]], words.at[w, "label"], words.at[w, "count"])
        for w in words.index
    ]
    routes += [
        ([tips[a], near[a], far[a], far[b], near[b], tips[b]], UNRATED, count) for a, b, count in among
    ]
    along = np.linspace(0, 1, 24)
    paths = []
    for link, (points, label, count) in enumerate(routes):
        degree = len(points) - 1
        curve = sum(
            math.comb(degree, i) * along**i * (1 - along) ** (degree - i) * point
            for i, point in enumerate(points)
        )
        paths.append(
            pd.DataFrame(
                {"x": np.imag(curve), "y": np.real(curve), "link": link, "label": label, "count": count}
            )
        )
    reach = (radius + 6 + FONT * words["text"].map(text_width)) * np.exp(1j * words["turn"])
    x, y = np.append(np.imag(reach), [-radius, radius]), np.append(np.real(reach), [-radius, radius])
    return _plot(
        words.reset_index(drop=True),
        pd.concat(paths),
        hub,
        (x.min() - 4, x.max() + 4, y.min() - 4, y.max() + 4),
    )


def _plot(words: pd.DataFrame, paths: pd.DataFrame, hub: tuple[str, str], limits: tuple[float, ...]) -> Any:
    import plotnine as p9

    left, right, bottom, top = limits
    # A drawing that is wider than the page shrinks as a whole, so its labels stay apart.
    scale = min(1, figures.PAGE_WIDTH * POINTS_PER_INCH / (right - left))
    paths = paths.assign(width=np.where(paths["count"] > 1, THICK, THIN))
    box = {"fill": "white", "label_size": 0, "va": "center"}
    texts = p9.aes(label="text", angle="angle", ha="side")
    is_star = (words["side"] == "center").all()
    return p9.ggplot(words, p9.aes("x", "y", color="label")) + [
        p9.geom_path(p9.aes(group="link", size="width"), paths, alpha=0.45),
        p9.geom_label(texts, size=FONT * scale, label_padding=0.08, **box)
        if is_star
        else _radial_text()(texts, size=FONT * scale),
        p9.annotate(
            "label", 0, 0, label=hub[0], color=COLORS[hub[1]], size=CUE_FONT * scale, fontweight="bold", **box
        ),
        p9.scale_color_manual(values=COLORS, guide=None),
        p9.scale_size_identity(),
        p9.coord_cartesian((left, right), (bottom, top), expand=False),
        figures.bare_theme(
            scale * (right - left) / POINTS_PER_INCH, scale * (top - bottom) / POINTS_PER_INCH
        ),
        p9.theme(plot_margin=0),
    ]


@functools.cache
def _radial_text() -> Any:
    """plotnine aligns text after turning it, which moves a slanted label off its spoke."""
    import plotnine as p9

    def draw_group(data: pd.DataFrame, _panel: Any, _coord: Any, axes: Any, params: dict[str, Any]) -> None:
        for row in data.itertuples():
            style = {
                "color": row.color,
                "size": row.size,
                "ha": row.ha,
                "va": "center_baseline",
                "zorder": params["zorder"],
            }
            axes.text(row.x, row.y, row.label, rotation=row.angle, rotation_mode="anchor", **style)

    return type("geom_radial_text", (p9.geom_text,), {"draw_group": staticmethod(draw_group)})
