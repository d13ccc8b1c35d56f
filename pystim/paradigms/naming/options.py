"""The options of `pystim annotate naming` and `pystim analyze naming`."""

from pystim.validation import Checked, ConfLevel, Draws, Location, Names, Reference, Seed


class AnnotationOptions(Checked):
    term: Names = ()
    """A term that was offered, for replies that do not come from a run. Without any, naming is free."""


class Options(AnnotationOptions):
    reference: Reference = None
    language: str | None = None
    """The language of tables that do not state theirs."""
    stimuli: Location = None
    """A table of the stimuli's colors and places in the map, or data:wcs-chips."""
    draws: Draws = 2000
    conf_level: ConfLevel = 0.95
    seed: Seed = 1
