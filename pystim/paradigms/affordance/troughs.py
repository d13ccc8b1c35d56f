"""Whether the trough is deeper than chance, and lower than its banks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from pystim.measures.findings import Finding, combined
from pystim.measures.rows import P_VALUE, of, stacked
from pystim.measures.wide import widened
from pystim.paradigms.affordance import statements
from pystim.paradigms.affordance.cells import FEWEST_RANKS
from pystim.paradigms.affordance.curves import Boundary
from pystim.paradigms.affordance.judgments import Judgments
from pystim.paradigms.affordance.layout import KEYS, RANKS, cell_table
from pystim.paradigms.affordance.options import Options
from pystim.report import figures
from pystim.report.figures import in_order
from pystim.report.tables import Column, row_notes
from pystim.stats.correlations import greater_correlation_rows
from pystim.stats.results import tidy_rows


def troughs(judgments: Judgments, options: Options) -> Finding:
    warnings = _warnings(judgments)
    if not judgments.boundaries:
        sentence = (
            "No boundary could be tested, as that takes varied judgments of objects in several size ranks."
        )
        return Finding(notes=warnings, answer=[sentence], results=[sentence])
    shuffles = f"{options.permutations:,} shuffles"
    tests = pd.DataFrame([_test_row(boundary, shuffles) for boundary in judgments.boundaries])
    tests = tests.merge(judgments.curves[[*KEYS, "estimate"]].rename(columns={"estimate": "r"}))
    values = pd.concat(map(_value_rows, judgments.boundaries))
    columns = [
        RANKS,
        Column("Place", "how"),
        Column("*r*", "r", "bounded"),
        Column("Trough value", "estimate", "number"),
        P_VALUE,
    ]
    note = [
        "The trough value is how far *r* between these neighboring ranks lies below the mean of its "
        "two banks.",
        f"*p* is one-sided, from {shuffles} of the objects among the ranks. Where the place was searched "
        "for, so was each shuffle. Every curve has a deepest place, so call it a boundary only if *p* is "
        "small.",
        *row_notes(tests, "source", "subset"),
    ]
    table = cell_table("troughs", "The Trough in Affordance Similarity", tests, columns, note)
    method = (
        "Mean affordance vectors of neighboring size ranks were correlated over actions. The trough value "
        f"was tested with {shuffles} of the objects among ranks, against the deepest trough of each shuffle "
        "unless its place had been predicted."
    )
    rows = tidy_rows(tests)
    # Every curve has a deepest trough, so its size means little without its test.
    headline = [
        rows.assign(label="Trough value", is_bounded=False),
        rows.assign(label="p of the trough", estimate=rows["p_value"], is_bounded=True),
    ]
    finding = Finding([rows, values], [table], methods=[method], notes=warnings, headline=headline)
    return combined([finding, statements.troughs(rows.assign(how=tests["how"]))])


def _test_row(boundary: Boundary, shuffles: str) -> dict[str, Any]:
    value = boundary.trough.values[boundary.trough.place]
    note = ""
    if np.isnan(value) and boundary.is_at_end:
        note = "no trough value, as the place has a bank on one side only"
    elif np.isnan(value):
        note = "undefined: a rank here affords no action more than another"
    how = "at the predicted place" if boundary.was_predicted else "corrected for the search over places"
    return boundary.cell.keys | {
        "analysis": "trough",
        "term": boundary.place,
        "estimate": value,
        "p_value": boundary.trough.p_value,
        "n": len(boundary.cell.ranks),
        "method": f"{shuffles} of objects among ranks; one-sided, {how}",
        "note": note,
        "how": "predicted" if boundary.was_predicted else "searched",
    }


def _value_rows(boundary: Boundary) -> pd.DataFrame:
    rows = pd.DataFrame({"term": list(boundary.cell.places), "estimate": boundary.trough.values}).dropna()
    return rows.assign(**boundary.cell.keys, analysis="trough_value", method="mean of the two banks minus r")


def _warnings(judgments: Judgments) -> list[str]:
    notes = []
    curves = judgments.curves.set_index("term").groupby(["source", "subset"])["estimate"]
    for cell in judgments.cells:
        boundary = judgments.boundary_of(cell)
        if boundary is None and len(cell.rank_vectors) >= FEWEST_RANKS:
            notes.append(f"{cell.name}: no trough can be computed, as too many similarities are undefined.")
        if boundary and not boundary.was_predicted:
            curve = curves.get_group((cell.source, cell.condition))
            if curve.idxmin() in (curve.index[0], curve.index[-1]):
                notes.append(
                    f"{cell.name}: similarity is lowest at {curve.idxmin()}, the end of the curve. That "
                    "place has only one bank, so it was not among those searched."
                )
    return notes


def null_distributions(judgments: Judgments, _options: Options) -> Finding:
    tested = [boundary for boundary in judgments.boundaries if not np.isnan(boundary.trough.p_value)]
    if not tested:
        return Finding()
    title = "The Trough Value Against Shuffles of the Objects"
    note = "The bars are the trough values of the shuffles, and the line is the observed one."
    return Finding(figures=figures.paged("permutations", title, note, _bars(tested), _histograms, "panel"))


def _bars(boundaries: Sequence[Boundary]) -> pd.DataFrame:
    parts = []
    for boundary in boundaries:
        counts, edges = np.histogram(boundary.trough.null, 30)
        bars = pd.DataFrame({"low": edges[:-1], "high": edges[1:], "share": counts / max(1, counts.sum())})
        observed = boundary.trough.values[boundary.trough.place]
        parts.append(bars.assign(panel=f"{boundary.cell.name} ({boundary.place})", observed=observed))
    return pd.concat(parts)


def _histograms(bars: pd.DataFrame) -> Any:
    import plotnine as p9

    data = bars.assign(panel=in_order(bars["panel"]))
    lines = data.drop_duplicates("panel")
    return p9.ggplot(data) + [
        p9.geom_rect(p9.aes(xmin="low", xmax="high", ymin=0, ymax="share"), fill="#bbbbbb"),
        p9.geom_vline(p9.aes(xintercept="observed"), lines, color=figures.COLORS[1], size=0.8),
        p9.scale_x_continuous(labels=figures.true_minus, breaks=figures.few_breaks),
        p9.scale_y_continuous(labels=figures.no_leading_zero, breaks=figures.few_breaks),
        p9.labs(x="Trough value", y="Share of shuffles"),
        *figures.panels(data["panel"], 1.5, scales="free"),
    ]


def banks(judgments: Judgments, options: Options) -> Finding:
    """The trough against every other place, of which the two beside it are its banks."""
    if not judgments.boundaries:
        return Finding()
    rows = _comparisons(judgments.boundaries, options.conf_level)
    shown = rows[rows["is_shown"].eq(True)]
    columns = [
        RANKS,
        Column("Δ*r*", "steiger_estimate", "number"),
        Column("*Z*~PF~", "pearson_filon_statistic", "number"),
        Column("*p*~PF~", "pearson_filon_p_value", "p"),
        Column("*Z*~Steiger~", "steiger_statistic", "number"),
        Column("*p*~Steiger~", "steiger_p_value", "p"),
    ]
    note = [
        "One-sided tests that the first *r* is the higher, with *n* = actions. Feng et al. (2024) use "
        "Pearson and Filon's (PF). Both can reject too often on such data, unlike the permutation test of "
        "the trough."
    ]
    if not all(boundary.was_predicted for boundary in judgments.boundaries):
        note.append("Neither allows for the search that found the trough.")
    note.append("results.csv compares the trough with every other pair of ranks.")
    note += row_notes(of(shown, "steiger"), *KEYS)
    data = widened(shown, "analysis", ["pearson_filon", "steiger"], KEYS)
    table = cell_table("banks", "The Trough Against Its Banks", data, columns, note)
    method = (
        "The trough was compared with its banks by the tests of Pearson and Filon (1898) and Steiger "
        "(1980), in cocor."
    )
    return Finding([rows], [table], methods=[method])


def _comparisons(boundaries: Sequence[Boundary], conf_level: float) -> pd.DataFrame:
    tests, labels = [], []
    for boundary in boundaries:
        cell = boundary.cell
        vectors = cell.rank_vectors.T.add_prefix("rank ")
        trough = [f"rank {rank}" for rank in boundary.ranks]
        for place, ranks in cell.places.items():
            if place != boundary.place:
                tests.append((vectors, [f"rank {rank}" for rank in ranks], trough))
                is_shown = boundary.is_at_end or any(rank in boundary.ranks for rank in ranks)
                labels.append(cell.keys | {"term": f"{place} vs {boundary.place}", "is_shown": is_shown})
    return stacked(greater_correlation_rows(tests, conf_level), labels)
