"""The models that the battery is given."""

import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

from pystim.elicitation.models import Model
from pystim.elicitation.study import StudySettings
from pystim.errors import PystimError
from pystim.inputs.text import read_text
from pystim.settings import as_path
from pystim.validation import validate

Given: TypeAlias = Model | str | os.PathLike[str]


def battery_models(given: Sequence[Given]) -> list[Model]:
    tables = [table for one in given for table in _tables(one)]
    if not tables:
        raise PystimError("Name at least one model, such as hf:HuggingFaceTB/SmolLM2-360M-Instruct.")
    # As a study's models, so that two of one name are refused.
    return validate(StudySettings, {"paradigm": "", "models": tables}, "battery").models


def _tables(given: Given) -> list[dict[str, object]]:
    if isinstance(given, Model):
        return [given.model_dump(mode="json", exclude_unset=True)]
    if not isinstance(given, str | os.PathLike):
        raise PystimError(f"A model is an id, a file or what model() returns, not {type(given).__name__}.")
    if not os.fspath(given).lower().endswith(".toml"):
        return [{"id": os.fspath(given)}]
    return _from_file(as_path(given))


def _from_file(path: Path) -> list[dict[str, object]]:
    try:
        tables = tomllib.loads(read_text(path)).get("models")
    except tomllib.TOMLDecodeError as error:
        raise PystimError(f"{path} is not valid TOML: {error}.") from None
    if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
        raise PystimError(f"{path} has no models. Start each with [[models]], as in a study file.")
    for table in tables:
        # The paths in a file start at its own folder.
        if str(table.get("id")).startswith("hf:."):
            table["id"] = f"hf:{(path.parent / table['id'].removeprefix('hf:')).resolve()}"
    return tables
