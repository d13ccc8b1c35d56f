"""Reading, annotating and analyzing. Nothing here calls a model."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd
from pydantic import Field

from pystim.api import hand_coding, methods, registry
from pystim.api.inputs import Input, load_sheets
from pystim.errors import PystimError
from pystim.inputs.sheet import Sheet
from pystim.paradigms import Paradigm, headlines, wordings
from pystim.paradigms.sections import extended
from pystim.report.replace import check_destination
from pystim.report.result import Result
from pystim.validation import Checked, Seed, validate


def analyze(
    kind: str,
    *inputs: Input,
    out: str | os.PathLike[str] | None = None,
    columns: Mapping[str, str] | None = None,
    decimal: str | None = None,
    coded: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Result:
    """Analyze tables, data frames, run folders, `data:NAME` or `example:NAME`.

    `options` are the flags of `pystim analyze KIND --help`, with underscores. `columns` maps
    pystim's column names to yours. With `out`, the report folder is written too. `coded` is a blind
    sheet from `annotate` that has been filled in.

    >>> analyze("similarity", "example:similarity").tidy()  # doctest: +SKIP
    """
    analysis = registry.find_kind(kind)
    checked = validate(analysis.options, options, f"The options of {kind}")
    if out is not None:
        check_destination(Path(out))
    further = []
    if isinstance(analysis, Paradigm):
        sheets = _sheets_for(kind, analysis, inputs, columns, decimal)
        hand = hand_coding.compare(analysis, sheets, checked, Path(coded)) if coded else None
        result = _analyze_trials(analysis, sheets, checked)
        if hand:
            result, further = extended(result, hand[0]), [hand[1]]
    elif coded:
        raise PystimError(f"coded is for the paradigms, and {kind} codes no replies. Leave it out.")
    else:
        sheets = load_sheets(
            inputs, analysis.columns(checked), columns, decimal, lambda path: analysis.open(path, checked)
        )
        result = analysis.analyze(sheets, checked)
    warnings = [warning for sheet in sheets for warning in sheet.record.get("warnings", [])]
    result = replace(
        methods.with_origins(result, sheets),
        notes=list(dict.fromkeys([*warnings, *result.notes])),
        provenance={
            "kind": kind,
            "options": checked.model_dump(mode="json") | {"columns": dict(columns or {}), "decimal": decimal},
            "inputs": [*(sheet.record for sheet in sheets), *further],
        },
    )
    if out is not None:
        result.save(out)
    return result


def _analyze_trials(paradigm: Paradigm, sheets: list[Sheet], options: Any) -> Result:
    sheets, names = (sheets, {}) if paradigm.pools_wordings else wordings.as_sources(sheets)
    result = paradigm.analyze(paradigm.read_trials(sheets, options), options)
    if paradigm.headline and not (headline := paradigm.headline(result.rows)).empty:
        section = wordings.spread(wordings.by_wording(headline, names), getattr(options, "conf_level", 0.95))
        section.files[headlines.FILE] = headline
        result = extended(result, section)
    return replace(result, methods=[*result.methods, *methods.describe_counts(result.rows)])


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
    sheets = _sheets_for(kind, paradigm, inputs, columns, decimal)
    return paradigm.read_trials(
        sheets if paradigm.pools_wordings else wordings.as_sources(sheets)[0], checked
    )


class Sample(Checked):
    blind: int | None = Field(None, ge=1)
    """Write a sheet of so many replies for coding by hand, without their source or pystim's coding."""
    seed: Seed = 1


def annotate(
    kind: str,
    *inputs: Input,
    columns: Mapping[str, str] | None = None,
    blind: int | None = None,
    seed: int = 1,
    **options: Any,
) -> pd.DataFrame:
    """Code raw replies afresh, adding the paradigm's columns and a `status`. No row is dropped.

    With `blind`, the result is instead a sheet of so many replies, drawn by `seed`, for coding by hand.
    """
    sample = validate(Sample, {"blind": blind, "seed": seed}, f"The options of {kind}")
    paradigm = registry.find_paradigm(kind)
    checked = validate(paradigm.annotation_options, options, f"The options of {kind}")
    sheets = _sheets_for(kind, paradigm, inputs, columns, None)
    if sample.blind:
        return hand_coding.blind_sheet(paradigm, sheets, checked, sample.blind, sample.seed)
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
