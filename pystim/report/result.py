"""What an analysis returns."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from pystim.report.figures import Figure
from pystim.report.tables import Table


@dataclass(frozen=True, repr=False)
class Result:
    """Statistics with the tables and figures that show them. `save` writes the report folder."""

    title: str
    rows: pd.DataFrame
    trials: pd.DataFrame
    tables: list[Table] = field(default_factory=list)
    figures: list[Figure] = field(default_factory=list)
    methods: list[str] = field(default_factory=list)
    """Paragraphs, in the markup of table notes."""
    prompts: list[tuple[str, str]] = field(default_factory=list)
    """Examples of what models were sent: a caption in that markup, and the plain text."""
    notes: list[str] = field(default_factory=list)
    """Warnings that a reader must see before using the numbers, as plain text."""
    files: dict[str, pd.DataFrame | bytes] = field(default_factory=dict)
    """Further files by name. A table is written as CSV."""
    packages: tuple[str, ...] = ()
    """Python packages besides the usual ones whose versions the numbers depend on."""
    provenance: dict[str, Any] = field(default_factory=dict)

    def tidy(self) -> pd.DataFrame:
        """Every statistic, unrounded, one a row: the content of results.csv."""
        return self.rows.copy()

    def save(self, folder: str | os.PathLike[str]) -> Path:
        """Write the report folder and return the path of its page.

        An earlier report there is replaced only once the new one is complete.
        """
        from pystim.report.folder import save_report

        return save_report(self, Path(folder))

    def __repr__(self) -> str:
        return (
            f"<Result {self.title!r}: {len(self.rows)} statistics, {len(self.tables)} tables, "
            f"{len(self.figures)} figures>"
        )
