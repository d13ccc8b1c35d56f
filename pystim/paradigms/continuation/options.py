"""The options of `pystim annotate continuation` and `pystim analyze continuation`."""

import os
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field

from pystim.paradigms.continuation.languages import Language
from pystim.validation import Checked, ConfLevel, Seed


def _path_as_text(value: Any) -> Any:
    return os.fspath(value) if isinstance(value, os.PathLike) else value


class AnnotationOptions(Checked):
    relations: Annotated[str | None, BeforeValidator(_path_as_text)] = None
    """lexicon (the default), coders, your table of connectives, or DiMLex's XML."""
    language: Language | None = None
    """de or en, where neither a column nor the text shows it."""


class Options(AnnotationOptions):
    measure: Literal["referent", "first_mention", "probability"] = "referent"
    """What coreference biases are computed from."""
    reference: str | None = None
    """The source whose verb biases the others are correlated with. Default: human."""
    keep_names: bool = False
    """Keep the trials of names that fail their screening."""
    draws: int = Field(2000, ge=100)
    """Bootstrap resamples."""
    conf_level: ConfLevel = 0.95
    seed: Seed = 1
