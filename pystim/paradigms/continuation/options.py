"""The options of `pystim annotate continuation` and `pystim analyze continuation`."""

from typing import Literal

from pystim.paradigms.continuation.languages import Language
from pystim.validation import Checked, ConfLevel, Draws, Location, Seed


class AnnotationOptions(Checked):
    relations: Location = None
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
    draws: Draws = 2000
    conf_level: ConfLevel = 0.95
    seed: Seed = 1
