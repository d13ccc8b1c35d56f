"""Studies that are read from a file, or made in code."""

import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import tomli_w

from pystim.api import registry
from pystim.elicitation.models import Model
from pystim.elicitation.study import Study, is_general, parse_study
from pystim.elicitation.wordings import in_every_wording
from pystim.errors import PystimError, listing
from pystim.inputs.text import read_text
from pystim.paradigms.experiment.coding import FILLERS
from pystim.report.spreadsheets import csv_text
from pystim.settings import as_path
from pystim.validation import as_tuple, validate

PathLike = str | os.PathLike[str]


def load_study(path: PathLike) -> Study:
    """Read a study file and check all of it, design included, without calling a model.

    Parameters
    ----------
    path
        The study's TOML file. The paths in it are relative to its folder.

    Returns
    -------
    Study
        What `elicit` and `run` take in place of the path.

    Raises
    ------
    PystimError
        If the file, or one that it names, is missing or has a mistake.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("study.toml").write_text('''
    ... paradigm = "similarity"
    ... repetitions = 2
    ... design.stimuli = ["cat", "dog", "cow", "car"]
    ... models = [{id = "hf:openai-community/gpt2", forced_choice = true}]
    ... ''')
    >>> load_study("study.toml").settings.repetitions
    2
    """
    return checked_study(parse_study(read_text(as_path(path)), as_path(path)))


def checked_study(given: Study) -> Study:
    paradigm = registry.find_paradigm(given.settings.paradigm)
    encoders = [model.source for model in given.settings.models if model.embeds]
    if encoders and not paradigm.from_vectors:
        raise PystimError(
            f"{given.name}: embeddings answer only the kinds similarity and triplets. Remove {encoders[0]}."
        )
    given = with_usual_attempts(given)
    in_every_wording(given, paradigm.task_for_models, paradigm.columns)
    return given


def with_usual_attempts(given: Study) -> Study:
    if "attempts" in given.settings.model_fields_set:
        return given
    attempts = registry.find_paradigm(given.settings.paradigm).attempts
    return replace(given, settings=given.settings.model_copy(update={"attempts": attempts}))


def model(id: str, **settings: Any) -> Model:
    """A language model and its settings, for `study`.

    Parameters
    ----------
    id
        "hf:NAME" for a model that runs on this machine, or "openai:NAME" for one on a server.
    **settings
        The keys of a study file's [[models]], such as `temperature`, `forced_choice` or `base_url`.
        docs/study-files.md lists them.

    Returns
    -------
    Model
        The checked settings. Nothing is loaded or asked.

    Raises
    ------
    PystimError
        If a setting is unknown, or does not apply to this kind of model.

    Examples
    --------
    >>> model("hf:openai-community/gpt2", forced_choice=True)
    model('hf:openai-community/gpt2', forced_choice=True)
    """
    return validate(Model, _plain({"id": id, **settings}, "model"), "model")


def study(kind: str, /, *, models: Model | str | Sequence[Model | str] = (), **settings: Any) -> Study:
    """Make a study from data frames, and check all of it without calling a model.

    Parameters
    ----------
    kind
        A paradigm, such as "experiment".
    models
        What `model` returned or a model's id, or a list of them.
    **settings
        The keys of a study file: `repetitions`, `seed`, `attempts`, `budget`, `personas`,
        `persona_template`, `wordings` and `collect`, and those of the kind's [design]. A data frame can stand
        wherever the study names a table. Paths are relative to the working directory.

    Returns
    -------
    Study
        What `elicit`, `run` and `write_study` take. It prints as its study file.

    Raises
    ------
    PystimError
        If a setting or a table has a mistake.

    Examples
    --------
    >>> items = pd.DataFrame({"item": [1, 1, 2, 2], "condition": ["plain", "odd"] * 2})
    >>> items["sentence"] = ["Dogs bark.", "Dogs barks.", "Cats purr.", "Cats purrs."]
    >>> ratings = study(
    ...     "experiment", items=items, template="Rate this from 1 to 7: {sentence}", response="rating",
    ...     models=model("hf:openai-community/gpt2", forced_choice=True), repetitions=5,
    ... )
    >>> import pystim
    >>> pystim.elicit(ratings, dry_run=True).models["calls"].tolist()
    [20]
    """
    registry.find_paradigm(kind)
    if own := settings.keys() & {"paradigm", "design"}:
        raise PystimError(
            f"study takes no {own.pop()!r}. Name the kind first, and the design's keys one by one."
        )
    frames = {key: value for key, value in settings.items() if isinstance(value, pd.DataFrame)}
    tables = {f"{key}.csv": csv_text(frame) for key, frame in frames.items()}
    settings = _plain(settings | {key: f"{key}.csv" for key in frames}, "study")
    general = {key: value for key, value in settings.items() if is_general(key, value)}
    design = {key: value for key, value in settings.items() if key not in general}
    if kind in registry.PARADIGMS and (strays := design.keys() & Model.model_fields.keys()):
        raise PystimError(f"{min(strays)} is a setting of the model. Give it to model().")
    if kind == "experiment" and "items" in frames:
        design |= _baselines(design, frames["items"])
    listed = [_model_table(one) for one in as_tuple(models)]
    if not listed and not general.get("collect"):
        raise PystimError('A study needs models to ask, as in models = model("hf:openai-community/gpt2").')
    document = {"paradigm": kind, **general, "design": design}
    # One table after another, as people write them, and not all in one line.
    parts = [tomli_w.dumps(document), *(f"[[models]]\n{_inline(one)}" for one in listed)]
    made = replace(parse_study("\n".join(parts), Path("study")), tables=tables)
    try:
        return checked_study(made)
    except PystimError as error:
        raise PystimError(_about_frames(str(error), made, frames)) from None


def _baselines(design: Mapping[str, Any], items: pd.DataFrame) -> dict[str, list[str]]:
    """CSV has no order of levels, so the design names each categorical factor's first."""
    given = list(as_tuple(design.get("factors", "condition")))
    factors = []
    for name in given:
        if name in items and items[name].dtype == "category":
            levels = items[name].cat.remove_unused_categories().cat.categories
            tested = [level for level in levels if str(level).casefold() not in FILLERS]
            factors.append(f"{name}={tested[0]}" if tested else name)
        else:
            factors.append(name)
    return {} if factors == given else {"factors": factors}


def _model_table(given: object) -> dict[str, Any]:
    if isinstance(given, str):
        given = model(given)
    if not isinstance(given, Model):
        raise PystimError(
            f"models takes what model() returns, or a list of those, not {type(given).__name__}."
        )
    return given.model_dump(mode="json", exclude_unset=True)


def _inline(table: Mapping[str, Any]) -> str:
    """A table within it, such as `extra`, gets its whole name."""
    return tomli_w.dumps({"models": table}).removeprefix("[models]\n")


def _plain(value: Any, key: str) -> Any:
    """In the types that TOML has. A setting that is None is left out."""
    if isinstance(value, Mapping):
        return {str(name): _plain(one, name) for name, one in value.items() if one is not None}
    if isinstance(value, list | tuple | range | np.ndarray | pd.Series | pd.Index):
        return [_plain(one, key) for one in value]
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, str | int | float) and not pd.isna(value):
        return value
    if pd.api.types.is_scalar(value) and pd.isna(value):
        raise PystimError(f"{key} has a missing value. Remove it, or fill it in.")
    raise PystimError(f"{key} cannot be a {type(value).__name__}. Give text, numbers, or lists of them.")


def _about_frames(message: str, made: Study, frames: Mapping[str, pd.DataFrame]) -> str:
    """The user gave arguments and data frames, and knows neither a file's headings nor its lines."""
    message = message.replace("study, [design]", "study")
    for key, frame in frames.items():
        path = str(made.file(f"{key}.csv"))
        if path in message:
            breaks = frame.astype(object).map(lambda cell: str(cell).count("\n")).sum(axis="columns")
            first_lines = 2 + np.cumsum([0, *(breaks + 1)])
            for row, line in enumerate(first_lines, start=1):
                message = re.sub(rf"\bline {line}\b", f"row {row}", message)
        message = message.replace(path, key).replace(f"{key}.csv", key)
    return message


def write_study(study: Study, path: PathLike, *, overwrite: bool = False) -> Path:
    """Write a study's file, and its data frames as CSV beside it, to preregister or to share.

    The file asks the same trials, so it resumes a run that the study began.

    Parameters
    ----------
    study
        What `study` or `load_study` returned.
    path
        The TOML file. Its folder is created if it does not exist.
    overwrite
        Whether to replace files of the same names that hold something else.

    Returns
    -------
    Path
        The study file.

    Raises
    ------
    PystimError
        If a file would be replaced, or the study names a file that cannot be found from that folder.

    Examples
    --------
    >>> pairs = study("similarity", stimuli=["cat", "dog", "car"], models="hf:openai-community/gpt2")
    >>> load_study(write_study(pairs, "preregistration/study.toml")).settings.design
    {'stimuli': ['cat', 'dog', 'car']}
    """
    path = as_path(path)
    if not isinstance(study, Study) or path.suffix != ".toml":
        raise PystimError("write_study takes a study, and then the name of a file that ends in .toml.")
    try:
        checked_study(replace(study, folder=path.absolute().parent))
    except PystimError as error:
        raise PystimError(
            f"{error} A study file's paths start at its own folder, so copy what it names there."
        ) from None
    files = {path.with_name(name): text.encode("utf-8-sig") for name, text in study.tables.items()}
    files[path] = study.text.encode()
    try:
        others = [file for file, content in files.items() if file.exists() and file.read_bytes() != content]
        if others and not overwrite:
            raise PystimError(
                f"This would replace {listing(others)}. Choose another folder, or set overwrite."
            )
        path.parent.mkdir(parents=True, exist_ok=True)
        for file, content in files.items():
            file.write_bytes(content)
    except OSError as error:
        raise PystimError(f"Cannot write {path}: {error.strerror}. Choose another folder.") from error
    return path
