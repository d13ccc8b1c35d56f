"""The options of `pystim annotate naming` and `pystim analyze naming`."""

from pydantic import Field

from pystim.validation import Checked, ConfLevel, Location, Names, Seed


class AnnotationOptions(Checked):
    term: Names = ()
    """A term that was offered, for replies that do not come from a run. Without any, naming is free."""


class Options(AnnotationOptions):
    reference: str | None = None
    """The source that the others are compared with first: human by default."""
    language: str | None = None
    """The language of tables that do not state theirs."""
    stimuli: Location = None
    """A table of the stimuli's colors and places in the map, or data:wcs-chips."""
    draws: int = Field(2000, ge=100)
    """Bootstrap resamples."""
    conf_level: ConfLevel = 0.95
    seed: Seed = 1
