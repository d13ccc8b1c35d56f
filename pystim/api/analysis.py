"""Reading, annotating and analyzing. Nothing here calls a model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from pystim.api import registry
from pystim.api.inputs import Input, load_sheets
from pystim.api.methods import describe_input
from pystim.errors import PystimError
from pystim.inputs.sheet import Sheet
from pystim.paradigms import Paradigm
from pystim.report.replace import check_destination
from pystim.report.result import Result
from pystim.validation import validate


def analyze(
    kind: str,
    *inputs: Input,
    out: str | os.PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    decimal: str | None = None,
    **options: Any,
) -> Result:
    """Analyze tables, data frames, run folders, `data:NAME` or `example:NAME`.

    `options` are the flags of `pystim analyze KIND --help`, with underscores. `columns` maps
    pystim's column names to yours. With `out`, the report folder is written too.

    >>> analyze("similarity", "example:similarity").tidy()  # doctest: +SKIP
    """
    analysis = registry.find_kind(kind)
    checked = validate(analysis.options, options, f"The options of {kind}")
    if out is not None:
        check_destination(Path(out))
    if isinstance(analysis, Paradigm):
        sheets = _sheets_for(kind, analysis, inputs, columns, decimal)
        result = analysis.analyze(analysis.read_trials(sheets, checked), checked)
    else:
        sheets = load_sheets(
            inputs, analysis.columns(checked), columns, decimal, lambda path: analysis.open(path, checked)
        )
        result = analysis.analyze(sheets, checked)
    warnings = [warning for sheet in sheets for warning in sheet.record.get("warnings", [])]
    result = replace(
        result,
        notes=list(dict.fromkeys([*warnings, *result.notes])),
        methods=[*(text for sheet in sheets for text in describe_input(sheet.record)), *result.methods],
        provenance={
            "kind": kind,
            "options": checked.model_dump(mode="json") | {"columns": dict(columns or {}), "decimal": decimal},
            "inputs": [sheet.record for sheet in sheets],
        },
    )
    if out is not None:
        result.save(out)
    return result


def read_trials(
    kind: str,
    *inputs: Input,
    columns: Mapping[str, str] | None = None,
    decimal: str | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The one trial table that `analyze` would work on. Needs no R."""
    paradigm = registry.find_paradigm(kind)
    checked = validate(paradigm.options, options, f"The options of {kind}")
    return paradigm.read_trials(_sheets_for(kind, paradigm, inputs, columns, decimal), checked)


def annotate(
    kind: str, *inputs: Input, columns: Mapping[str, str] | None = None, **options: Any
) -> pd.DataFrame:
    """Code raw replies afresh, adding the paradigm's columns and a `status`. No row is dropped."""
    paradigm = registry.find_paradigm(kind)
    checked = validate(paradigm.annotation_options, options, f"The options of {kind}")
    sheets = _sheets_for(kind, paradigm, inputs, columns, None)
    return pd.concat([paradigm.annotate(sheet.with_source(), checked) for sheet in sheets], ignore_index=True)


def _sheets_for(
    kind: str,
    paradigm: Paradigm,
    inputs: Sequence[Input],
    columns: Mapping[str, str] | None,
    decimal: str | None,
) -> list[Sheet]:
    sheets = load_sheets(inputs, paradigm.columns, columns, decimal)
    for sheet in sheets:
        if (own := sheet.record.get("paradigm")) not in (None, kind):
            raise PystimError(f"{sheet.name} is a {own} run, so it cannot be read as {kind}.")
    return sheets
