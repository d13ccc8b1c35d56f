"""Where a boundary lies, how surely, and how it shifts between conditions and groups."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pystim.inputs.personas import sampled_units
from pystim.measures.findings import Finding, combined
from pystim.measures.rows import COMPARED_WITH, of
from pystim.measures.wide import widened
from pystim.paradigms.affordance import statements
from pystim.paradigms.affordance.cells import Cell
from pystim.paradigms.affordance.curves import Boundary
from pystim.paradigms.affordance.judgments import Judgments
from pystim.paradigms.affordance.layout import RANKS, cell_table
from pystim.paradigms.affordance.options import Options
from pystim.report.tables import Column, Table, interval_column, percent
from pystim.stats.results import tidy_rows
from pystim.stats.troughs import Array, resample_places

HEADLINE = "Size at the deepest trough (cm)"


def locations(judgments: Judgments, options: Options) -> Finding:
    boundaries = judgments.boundaries
    if not boundaries:
        return Finding()
    answers = [_numbered_answers(boundary.cell) for boundary in boundaries]
    sets = [(boundary.cell.name, boundary.profiles, answers[i]) for i, boundary in enumerate(boundaries)]
    draws = resample_places(sets, draws=options.draws, seed=options.seed)
    found = []
    for boundary, places, by_participant in zip(boundaries, draws, answers, strict=True):
        resamples = f"{options.draws:,} resamples of objects within ranks"
        if by_participant is not None:
            resamples += " and of participants"
        elif boundary.cell.ranks.is_unique:  # so there is nothing to resample
            places[:] = np.nan
        for analysis, by_term in (
            ("trough_place", _shares(boundary.cell, places, resamples)),
            ("boundary", _sizes(boundary, places, resamples, options.conf_level)),
        ):
            labels = boundary.cell.keys | {"analysis": analysis}
            found += [labels | {"term": term} | row for term, row in by_term.items()]
    rows = tidy_rows(found)
    shifts = _shifts(boundaries, draws, judgments.reference, options)
    tables = [_table(boundaries, rows, options), _shift_table(shifts, options)]
    method = (
        f"The trough's place was found again in {options.draws:,} bootstrap resamples of the "
        "objects within ranks and, where known, of the participants."
    )
    headline = of(rows, "boundary", "resampled").assign(label=HEADLINE, is_bounded=False)
    finding = Finding([rows, shifts], tables, methods=[method], headline=[headline])
    return combined([finding, statements.locations(rows, boundaries, options.conf_level)])


def _numbered_answers(cell: Cell) -> pd.DataFrame | None:
    """None if there are no participants to resample."""
    answers = cell.answers.assign(
        object=cell.ranks.index.get_indexer(cell.answers["object"]),
        action=cell.vectors.columns.get_indexer(cell.answers["action"]),
    ).query("object >= 0 and action >= 0")
    units = sampled_units(answers)
    if units.nunique() < 2 or (units == "").any():
        return None
    return answers.assign(participant=pd.factorize(units, sort=True)[0])


def _shares(cell: Cell, places: Array, resamples: str) -> dict[str, dict[str, Any]]:
    """How often each place with two banks was the deepest."""
    if np.isnan(places).all():
        return {}
    inner = enumerate(list(cell.places)[1:-1], start=1)
    return {name: {"estimate": (places == i).mean(), "method": f"share of {resamples}"} for i, name in inner}


def _sizes(boundary: Boundary, places: Array, resamples: str, conf_level: float) -> dict[str, dict[str, Any]]:
    from scipy import stats

    cell = boundary.cell
    cm = cell.sizes.loc[cell.ranks.index, "size_cm"]
    below, above = (cm[cell.ranks == rank].to_numpy() for rank in boundary.ranks)
    pairs = np.add.outer(below, above).ravel() / 2
    if np.isnan(pairs).any():
        return {}
    margin = np.nan
    if len(pairs) > 1:
        margin = stats.t.ppf((1 + conf_level) / 2, len(pairs) - 1) * stats.sem(pairs)
    means = cell.rank_sizes.to_numpy()
    return {
        "object_pairs": {
            "estimate": pairs.mean(),
            "conf_low": pairs.mean() - margin,
            "conf_high": pairs.mean() + margin,
            "n": len(pairs),
            "method": "mean size in cm of the pairs of objects across the trough; t interval over pairs",
            "note": "the interval shows how these sizes spread, not where the boundary may lie",
        },
        "resampled": {
            # The resamples search for the place, so the estimate must too.
            "estimate": _at(_midpoints(means), boundary.deepest),
            "conf_low": _limits(_at(means[:-1], places), conf_level).get("conf_low"),
            "conf_high": _limits(_at(means[1:], places), conf_level).get("conf_high"),
            "method": f"the deepest trough; mean sizes of the ranks around it in {resamples}",
        },
        "rank_below": {"estimate": below.mean(), "n": len(below), "method": "mean size in cm"},
        "rank_above": {"estimate": above.mean(), "n": len(above), "method": "mean size in cm"},
        "largest_below": {"estimate": below.max(), "method": "size in cm"},
        "smallest_above": {"estimate": above.min(), "method": "size in cm"},
    }


def _midpoints(values: Array) -> Array:
    return (values[:-1] + values[1:]) / 2


def _at(positions: Array, places: ArrayLike) -> Array:
    """The position of each place, and NaN for a place that is NaN."""
    return np.append(positions, np.nan)[np.nan_to_num(places, nan=-1).astype(int)]


def _limits(draws: Array, conf_level: float) -> dict[str, float]:
    """The limits are places that occurred, and never lie between two."""
    draws = np.sort(draws[~np.isnan(draws)])
    cut = int((1 - conf_level) / 2 * len(draws))
    return {"conf_low": draws[cut], "conf_high": draws[-1 - cut]} if len(draws) else {}


def _table(boundaries: Sequence[Boundary], rows: pd.DataFrame, options: Options) -> Table:
    data = pd.DataFrame([boundary.cell.keys | {"term": boundary.place} for boundary in boundaries])
    data = data.merge(of(rows, "trough_place"), "left")
    columns = [RANKS, Column("Share of resamples", "estimate", "bounded")]
    note = [
        "The share is that of bootstrap resamples whose deepest trough is at this place. With "
        "few objects in a rank it overstates certainty."
    ]
    sizes = widened(rows, "term", ["object_pairs", "rank_below", "rank_above", "resampled"])
    if not sizes.empty:
        data = data.merge(sizes, "left")
        level = percent(options.conf_level)
        columns += [
            Column("Size (cm)", "object_pairs_estimate", "number", 0),
            Column("Between (cm)", ("rank_below_estimate", "rank_above_estimate"), "number", 0),
            Column(f"{level} CI (cm)", ("resampled_conf_low", "resampled_conf_high"), "number", 0),
        ]
        note.append(
            "Size follows Feng et al. (2024): the mean size of the pairs of objects across the trough. It is "
            "only the midpoint of the two ranks' mean sizes, between which the boundary can lie anywhere. "
            "The interval is for the deepest trough, wherever it lies."
        )
    return cell_table("boundaries", "Where the Trough Lies", data, columns, note)


def _shifts(
    boundaries: Sequence[Boundary], draws: Sequence[Array], reference: str, options: Options
) -> pd.DataFrame:
    """Between the conditions of a source, and between the sources of a condition."""
    cells = [boundary.cell for boundary in boundaries]
    rows = []
    for i, j in itertools.combinations(range(len(cells)), 2):
        first, second = cells[i], cells[j]
        if first.source == second.source:
            subset = f"{second.condition} vs {first.condition}"
        elif _are_compared(first, second, cells, reference):
            subset = first.condition
        else:
            continue
        labels = {"analysis": "shift", "source": second.source, "reference": first.source, "subset": subset}
        labels["method"] = "difference between the places of the deepest troughs; percentile bootstrap"
        if not (boundaries[i].is_significant and boundaries[j].is_significant):
            labels["note"] = "one or both troughs are not significant"
        positions = {"ranks": [cell.rank_vectors.index for cell in (first, second)]}
        positions["cm"] = _comparable_sizes(first, second)
        for unit, by_cell in positions.items():
            before, after = (_midpoints(values.to_numpy(float)) for values in by_cell)
            # The resamples search for the place, so the estimate must too.
            estimate = _at(after, boundaries[j].deepest) - _at(before, boundaries[i].deepest)
            if not np.isnan(estimate):
                limits = _limits(_at(after, draws[j]) - _at(before, draws[i]), options.conf_level)
                rows.append(labels | {"term": unit, "estimate": estimate} | limits)
    sources = [cell.source for cell in cells]
    return tidy_rows(sorted(rows, key=lambda row: sources.index(row["source"])))


def _are_compared(first: Cell, second: Cell, cells: Sequence[Cell], reference: str) -> bool:
    """In one condition: the reference with each source, and the groups of a source. Else every two."""
    if first.condition != second.condition:
        return False
    has_reference = any(cell.source == reference and cell.condition == first.condition for cell in cells)
    are_groups = first.source.partition(" (")[0] == second.source.partition(" (")[0]
    return first.source == reference or are_groups or not has_reference


def _comparable_sizes(first: Cell, second: Cell) -> list[pd.Series]:
    """Each cell's rank sizes. Of one set of objects, one that a side lacks must not move the places."""
    shared = first.sizes.index.intersection(second.sizes.index)
    are_alike = first.sizes.loc[shared].equals(second.sizes.loc[shared])
    if not are_alike or 2 * len(shared) < min(len(first.sizes), len(second.sizes)):
        return [first.rank_sizes, second.rank_sizes]
    objects = first.sizes.combine_first(second.sizes)
    sizes = objects.groupby("size_rank")["size_cm"].mean(skipna=False).rename(int)
    return [sizes[cell.rank_vectors.index] for cell in (first, second)]


def _shift_table(shifts: pd.DataFrame, options: Options) -> Table:
    data = of(shifts, "shift", "ranks")
    data["reference"] = data["reference"].mask(data["reference"] == data["source"], "")
    data["are_significant"] = np.where(data["note"] == "", "yes", "no")
    columns = [
        Column("Shift (ranks)", "estimate", "number", 1),
        interval_column(options.conf_level, digits=1),
        Column("Both significant", "are_significant"),
    ]
    if (data["reference"] != "").any():
        columns.insert(0, COMPARED_WITH)
    note = [
        "A positive shift puts the deepest trough among larger objects. Where both sides have the same "
        "objects, these are resampled alike, and participants independently.",
        "A shift is one of a boundary only if both troughs are significant, at .05.",
    ]
    return cell_table("shifts", "Shifts of the Trough", data, columns, note)
