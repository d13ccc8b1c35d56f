"""The figure of the adjusted Rand indices."""

from typing import Any

import pandas as pd

from pystim.report import figures
from pystim.report.figures import in_order


def draw_indices(data: pd.DataFrame, halves: pd.DataFrame) -> Any:
    import plotnine as p9

    names = [
        row.source if row.source == row.reference else f"{row.source} vs. {row.reference}"
        for row in data.itertuples()
    ]
    panels = list(data["subset"].unique())
    data = data.assign(pair=in_order(names, names[::-1]), panel=in_order(data["subset"]))

    def interval(kind: str, size: float, color: str) -> Any:
        ends = p9.aes(f"{kind}_conf_low", xend=f"{kind}_conf_high", yend="pair")
        return p9.geom_segment(ends, size=size, color=color, na_rm=True)

    plot = p9.ggplot(data, p9.aes("answers_estimate", "pair"))
    if not halves.empty:
        halves = halves.assign(
            panel=pd.Categorical(map(figures.literal, halves["subset"]), data["panel"].cat.categories)
        )
        plot += p9.geom_vline(p9.aes(xintercept="estimate"), halves, linetype="dashed", size=0.5)
    width = min(figures.PAGE_WIDTH, max(figures.COLUMN_WIDTH, 2.2 + 0.065 * max(map(len, names))))
    return plot + [
        interval("stimuli", 0.45, "black"),
        interval("answers", 2, figures.COLORS[5]),
        p9.geom_point(size=1.5, stroke=0.3),
        p9.facet_wrap("panel", ncol=1, scales="free_y"),
        p9.expand_limits(x=[0, 1]),
        p9.scale_x_continuous(labels=figures.no_leading_zero, breaks=[-0.4, -0.2, 0, 0.2, 0.4, 0.6, 0.8, 1]),
        p9.labs(x="Adjusted Rand index", y=""),
        figures.theme(width, 0.6 + len(panels) * (0.35 + 0.2 * data.groupby("subset").size().max())),
        p9.theme(panel_spacing_y=0.03),
    ]
