"""What an affordance study found, in words."""

from collections.abc import Sequence

import pandas as pd

from pystim.measures.claims import NO_CEILING, Claim, Statistic, described, judged
from pystim.measures.findings import Finding
from pystim.measures.rows import of
from pystim.measures.sources import belonging_to
from pystim.paradigms.affordance.curves import Boundary

QUESTION = "Is there a size at which what can be done with objects changes abruptly?"


def troughs(tests: pd.DataFrame) -> Finding:
    claim = Claim(
        "a boundary",
        "Similarity between neighboring sizes dipped more than chance allows, which marks a boundary,",
    )
    if tests["subset"].nunique() == 1:
        tests = tests.assign(subset="")
    found = tests["how"].map({"searched": "deepest dip", "predicted": "at the predicted place"})
    places = found + " between size ranks " + tests["term"].str.replace("-", " and ")
    # The test is one-sided, and the tables judge it at .05.
    return judged(tests.assign(remark=places, sign=1), claim, Statistic("", 0.95))


def locations(rows: pd.DataFrame, boundaries: Sequence[Boundary], conf_level: float) -> Finding:
    """Every curve has a deepest trough, so only one that is significant has a size worth giving."""
    cells = {
        (one.cell.source, one.cell.condition)
        for one in boundaries
        if one.is_significant and one.deepest == one.trough.place
    }
    sizes = of(rows, "boundary", "resampled")
    sizes = sizes[pd.MultiIndex.from_frame(sizes[["source", "subset"]]).isin(cells)]
    sentence = "The size midway between the boundary's two ranks, in centimeters, was {}."
    return described(sizes, sentence, Statistic("size", conf_level, digits=0))


def agreement(rows: pd.DataFrame, reference: str, conf_level: float) -> Finding:
    other = belonging_to(reference, "similarities")
    claim = Claim(
        f"a correlation of the objects' similarities with {other}",
        f"The objects' similarities correlated with {other}",
        caveat=NO_CEILING,
    )
    return judged(rows, claim, Statistic("*r*", conf_level, is_bounded=True))
