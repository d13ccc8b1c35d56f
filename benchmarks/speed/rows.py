"""A row of the table in docs/performance.md: two sides, their ratio, and whether it meets its target."""

import math
from dataclasses import dataclass

import numpy as np
from measuring import Side


@dataclass(frozen=True)
class Row:
    work: str
    ours: str
    theirs: str
    ratio: str
    target: str = ""
    holds: bool = True

    def cells(self) -> list[str]:
        target = self.target if self.holds else f"**{self.target}: missed**"
        return [self.work, self.ours, self.theirs, self.ratio, target]


def rounded(value: float) -> str:
    """To two digits, as a third would be noise."""
    places = 1 - math.floor(math.log10(float(f"{value:.2g}")))
    return f"{round(value, places):,.{max(places, 0)}f}"


def shown(side: Side) -> str:
    time = f"{rounded(side.seconds)} s" if side.seconds >= 0.1 else f"{rounded(1000 * side.seconds)} ms"
    return f"{time}, {rounded(side.megabytes)} MB"


def check_same(ours: Side, theirs: Side, within: float = 0, share: float = 1e-9) -> None:
    np.testing.assert_allclose(ours.answer, theirs.answer, rtol=share, atol=within)


def faster(work: str, ours: Side, peer: str, theirs: Side, least: float | None = None) -> Row:
    ratio = theirs.seconds / ours.seconds
    text = f"{rounded(ratio)}× as fast" if ratio >= 1 else f"{rounded(1 / ratio)}× as long"
    row = work, shown(ours), f"{peer}: {shown(theirs)}", text
    return Row(*row) if least is None else Row(*row, f"{least:g}×", ratio >= least)


def grown(work: str, large: Side, small: Side, most: float = 12) -> Row:
    """For the same work on ten times the data."""
    time, memory = large.seconds / small.seconds, large.megabytes / small.megabytes
    ratio = f"{rounded(time)}× the time, {rounded(memory)}× the memory"
    return Row(work, shown(large), f"a tenth: {shown(small)}", ratio, f"≤ {most}×", max(time, memory) <= most)
