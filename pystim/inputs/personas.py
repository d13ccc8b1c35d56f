"""Trials that a model answered as personas from a table."""

from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pystim.errors import PystimError, suggestion
from pystim.inputs.labels import as_text, repeated
from pystim.inputs.table import InputTable

PERSONA = "persona_id"
"""The column that names the persona. Trials that have one are from simulated respondents."""


def persona_columns(table: InputTable) -> list[str]:
    """Those of a run that describe its personas."""
    return table.record.get("personas", {}).get("columns", [])


def personas_in(trials: pd.DataFrame) -> pd.Series:
    """Each trial's persona, or empty text."""
    return as_text(trials[PERSONA]) if PERSONA in trials else repeated("", trials.index)


def has_personas(trials: pd.DataFrame) -> bool:
    return len(trials) > 0 and bool((personas_in(trials) != "").all())


def sampled_units(trials: pd.DataFrame) -> pd.Series:
    """Each trial's participant. Where a source has several personas, one persona's repetitions are one."""
    if PERSONA not in trials:
        return trials["participant"]
    personas = personas_in(trials)
    has_several = personas.groupby(trials["source"], observed=True).transform("nunique") > 1
    return trials["participant"].mask(has_several & (personas != ""), personas)


def split_by(tables: Sequence[InputTable], column: str) -> list[InputTable]:
    """The personas that agree in a column become one source, as in "llama (female)"."""
    if not any(table.find(PERSONA) for table in tables):
        raise PystimError("--split-by is for a run with a table of personas, and none was named.")
    return [_split(table, column) if table.find(PERSONA) else table for table in tables]


def _split(table: InputTable, column: str) -> InputTable:
    if not table.find(column):
        hint = suggestion(column, persona_columns(table) or table.frame.columns)
        raise PystimError(f"--split-by: the personas of {table.name} have no column {column!r}. {hint}")
    table = table.with_source()
    sources, values = table.frame["source"], table.labels(column)
    is_split = (table.labels(PERSONA) != "") & (values != "")
    return replace(
        table, frame=table.frame.assign(source=sources.mask(is_split, sources + " (" + values + ")"))
    )
