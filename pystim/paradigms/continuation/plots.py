"""The figures of a continuation report."""

import functools
import itertools
import math
from typing import Any

import pandas as pd

from pystim.paradigms.continuation.connectives import RELATIONS
from pystim.paradigms.continuation.languages import CAUSE, CONSEQUENCE
from pystim.paradigms.continuation.options import Options
from pystim.paradigms.continuation.tables import CLASSES
from pystim.report import figures
from pystim.report.figures import Figure, in_order
from pystim.report.tables import percent

CLASS_NAMES = {"se": "SE", "es": "ES", "": "No class"}
FORMS = ("pronoun", "demonstrative", "name", "other")
SHARES = {"breaks": [0, 0.5, 1], "labels": ["0", ".5", "1"]}


def make_figures(
    trials: pd.DataFrame,
    biases: pd.DataFrame,
    pairs: pd.DataFrame,
    codings: dict[str, pd.DataFrame],
    options: Options,
) -> list[Figure]:
    keys = ["source", "verb", "verb_class"]
    verbs = biases[biases["bias_type"] == CAUSE].merge(biases[biases["bias_type"] == CONSEQUENCE], on=keys)
    relations = pd.concat(own.assign(panel=f"Coding: {name}") for name, own in codings.items())
    forms = trials[(trials["experiment"] == "form") & trials["analyzed"]]
    one_sided = biases[~biases["source"].isin(verbs["source"])]
    made = [
        (
            "biases",
            "Biases of the Verbs",
            _one_axis,
            one_sided,
            "Each point is a verb. 0 is always the object, and 1 always the subject.",
        ),
        (
            "verbs",
            "Verbs on the Two Bias Axes",
            _verbs,
            verbs,
            "0 is always the object, and 1 always the subject. Large diamonds are the means of the classes. "
            f"Lines are {percent(options.conf_level)} bootstrap intervals, which are too narrow near 0 "
            "and 1.",
        ),
        (
            "relations",
            "Discourse Relations After a Comma",
            _relations,
            relations,
            "Shares of the clauses that open with a connective.",
        ),
        (
            "forms",
            "Forms of Reference to the Person in Focus",
            _forms,
            forms,
            "Shares of the continuations whose subject is that person.",
        ),
        (
            "verb_comparison",
            "The Verbs' Causality Biases in Each Source and in the Reference",
            _comparison,
            pairs[pairs["bias_type"] == CAUSE],
            "Each point is a verb. On the dashed line, the two biases are equal.",
        ),
    ]
    return [
        Figure(name, title, f"{note} {CLASSES}", functools.partial(draw, data.assign(source=_sources(data))))
        for name, title, draw, data, note in made
        if not data.empty
    ]


def _sources(data: pd.DataFrame) -> pd.Categorical:
    return in_order(
        data["source"], data["source"].cat.categories if data["source"].dtype == "category" else None
    )


def _with_classes(data: pd.DataFrame) -> pd.DataFrame:
    return data.assign(verb_class=in_order(data["verb_class"].map(CLASS_NAMES), CLASS_NAMES.values()))


def _squares(count: int, panels: str) -> list[Any]:
    import plotnine as p9

    across = 2 if count == 4 else min(3, count)
    width = figures.COLUMN_WIDTH if across == 1 else min(figures.PAGE_WIDTH, 0.5 + 2.6 * across)
    return [
        p9.facet_wrap(panels, ncol=across),
        *figures.group_scales(CLASS_NAMES.values()),
        p9.scale_x_continuous(**SHARES),
        p9.scale_y_continuous(**SHARES),
        p9.coord_fixed(xlim=(0, 1), ylim=(0, 1)),
        figures.theme(width, 0.8 + math.ceil(count / across) * ((width - 0.5) / across + 0.2)),
    ]


def _verbs(verbs: pd.DataFrame) -> Any:
    import plotnine as p9

    data = _with_classes(verbs)
    means = (
        data.groupby(["source", "verb_class"], observed=True)[["estimate_x", "estimate_y"]]
        .mean()
        .reset_index()
    )
    faint = {
        "data": data.dropna(subset=["conf_low_x", "conf_low_y"]),
        "size": 0.25,
        "alpha": 0.3,
        "show_legend": False,
    }
    return p9.ggplot(data, p9.aes("estimate_x", "estimate_y", color="verb_class")) + [
        p9.geom_hline(yintercept=0.5, color="#cccccc", size=0.3),
        p9.geom_vline(xintercept=0.5, color="#cccccc", size=0.3),
        p9.geom_segment(p9.aes("conf_low_x", xend="conf_high_x", yend="estimate_y"), **faint),
        p9.geom_segment(p9.aes(y="conf_low_y", xend="estimate_x", yend="conf_high_y"), **faint),
        p9.geom_point(p9.aes(shape="verb_class"), size=1.4, stroke=0.2, alpha=0.8),
        p9.geom_point(data=means, shape="D", size=3.6, stroke=0, color="black", show_legend=False),
        p9.geom_point(data=means, shape="D", size=2.4, stroke=0, show_legend=False),
        p9.labs(x="Causality bias", y="Consequentiality bias"),
        *_squares(data["source"].nunique(), "source"),
    ]


def _one_axis(biases: pd.DataFrame) -> Any:
    """For sources that had only one connective."""
    import plotnine as p9

    data = _with_classes(biases)
    return p9.ggplot(data, p9.aes("source", "estimate", color="verb_class", shape="verb_class")) + [
        p9.geom_hline(yintercept=0.5, color="#cccccc", size=0.3),
        p9.geom_point(
            position=p9.position_jitterdodge(0.2, 0, 0.6, random_state=1), size=1.4, stroke=0.2, alpha=0.8
        ),
        *figures.group_scales(CLASS_NAMES.values()),
        p9.scale_y_continuous(**SHARES),
        p9.coord_flip(ylim=(0, 1)),
        p9.labs(x="", y="Share of subject references"),
        figures.theme(figures.COLUMN_WIDTH, 1.2 + 0.5 * data["source"].nunique()),
    ]


def _comparison(pairs: pd.DataFrame) -> Any:
    import plotnine as p9

    data, references = _with_classes(pairs), pairs["reference"].map(figures.literal)
    alike = references.nunique() == 1
    data["panel"] = data["source"] if alike else data["source"].astype("str") + "\nagainst " + references
    return p9.ggplot(data, p9.aes("standard", "estimate", color="verb_class", shape="verb_class")) + [
        p9.geom_abline(color="#999999", size=0.3, linetype="dashed"),
        p9.geom_point(size=1.5, stroke=0.2, alpha=0.8),
        p9.labs(x=f"Bias in {references.iloc[0] if alike else 'the reference'}", y="Bias in the source"),
        *_squares(data["panel"].nunique(), "panel"),
    ]


def _bars(data: pd.DataFrame, column: str, known: tuple[str, ...], bar_width: float) -> Any:
    """Stacked shares of the column, with a row of panels for each value of `panel`."""
    import plotnine as p9

    levels = [*known, *sorted(set(data[column]) - set(known))]
    colors = dict(zip(map(figures.literal, levels), itertools.cycle(figures.COLORS), strict=False))
    data = data.assign(level=in_order(data[column], levels), panel=in_order(data["panel"]))
    width = 1.2 + data["source"].nunique() * data["bar"].nunique() * bar_width
    return p9.ggplot(data, p9.aes("bar", fill="level")) + [
        p9.geom_bar(position=p9.position_fill(reverse=True), width=0.75, color="white", size=0.3),
        p9.facet_grid("panel", "source"),
        p9.scale_fill_manual(values=colors),
        p9.scale_y_continuous(**SHARES, expand=(0, 0)),
        p9.guides(fill=p9.guide_legend(ncol=3 if width < 5 else 6, byrow=True)),
        p9.labs(x="", y="Share"),
        figures.theme(
            min(figures.PAGE_WIDTH, max(figures.COLUMN_WIDTH, width)), 1.1 + 1.5 * data["panel"].nunique()
        ),
        p9.theme(panel_spacing_y=0.035),
    ]


def _relations(trials: pd.DataFrame) -> Any:
    import plotnine as p9

    data = _with_classes(trials)
    half = p9.geom_hline(yintercept=0.5, color="black", size=0.3, linetype="dashed")
    return _bars(data.assign(bar=data["verb_class"]), "relation", RELATIONS, 0.6) + half


def _forms(trials: pd.DataFrame) -> Any:
    data = trials.sort_values("bias_type")
    bars = (
        data["verb_class"].map(CLASS_NAMES) + "\n" + data["focus"].map({"subject": "subj.", "object": "obj."})
    )
    order = [f"{name}\n{focus}" for focus in ("subj.", "obj.") for name in CLASS_NAMES.values()]
    return _bars(
        data.assign(bar=in_order(bars, order), panel=data["bias_type"].str.capitalize()), "form", FORMS, 0.45
    )
