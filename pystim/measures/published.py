"""People's figures from a paper, for a report that has no people's data."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import pandas as pd

from pystim.measures import headlines
from pystim.measures.findings import Finding
from pystim.measures.rows import of
from pystim.report.numbers import number
from pystim.report.tables import Column, Table

GUIDE = "These come from another study, so compare your results with them only roughly."


def published(
    file: Path, citation: str, note: str, subset: str = "", benchmarks: Mapping[str, str] | None = None
) -> Finding:
    """`benchmarks` gives, by a term of the file, the label of the headline that it stands beside."""
    values = pd.read_csv(file, dtype=str)
    printed = values["estimate"].str.partition(".")
    values = values.astype({"estimate": float}).assign(
        is_bounded=printed[0] == "", digits=printed[2].str.len()
    )
    rows = values.assign(analysis="published", source="human", subset=subset, method=citation)
    columns = [Column("Measure", "label"), Column("Value", "estimate", "by_row")]
    notes = [f"These figures are not from this study. They are as published by {citation} {note}"]
    return Finding(
        rows=[rows],
        tables=[Table("published", "Published Figures for People", values, columns, notes, guide=GUIDE)],
        benchmarks=[headlines.published(rows, term, label) for term, label in (benchmarks or {}).items()],
    )


def beside_the_answer(finding: Finding, term: str, sentence: str) -> Finding:
    """The published figure takes the place of {} in the sentence, which the report's answer then has."""
    row = of(finding.rows[0], "published", term).iloc[0]
    value = number(row["estimate"], row["digits"], is_bounded=row["is_bounded"])
    caveat = f"There are no people to compare with here, but in published data {sentence.format(value)}."
    return replace(finding, caveats=[caveat])
