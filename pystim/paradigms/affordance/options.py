"""The options of `pystim annotate affordance` and `pystim analyze affordance`."""

from pathlib import Path

from pydantic import Field

from pystim.validation import Checked, ConfLevel, Draws, Names, Reference, Seed


class AnnotationOptions(Checked):
    objects: Path | None = None
    """A table of the objects, with size_rank or size_cm."""


class Options(AnnotationOptions):
    reference: Reference = None
    boundary: Names = ()
    """The place of the trough, if it was predicted: 4-5, or cat=3-4 for one condition."""
    ranks: int | None = Field(None, ge=2)
    """Divide the objects into this many equal ranks by size_cm. The default without size_rank is 7."""
    by: str | None = None
    """A column of groups, such as gender, to analyze apart and compare."""
    keep_heights: bool = False
    """Keep participants who were to imagine another body but gave a height of 100 to 200 cm."""
    permutations: int = Field(5000, ge=1)
    """Shuffles of the objects among the ranks."""
    draws: Draws = 2000
    conf_level: ConfLevel = 0.95
    seed: Seed = 1
