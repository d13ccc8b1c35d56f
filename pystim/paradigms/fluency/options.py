"""The options of `pystim annotate fluency` and `pystim analyze fluency`."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from pystim.validation import (
    Checked,
    ConfLevel,
    Draws,
    Location,
    Locations,
    Names,
    Permutations,
    Reference,
    Seed,
)

Rule = Literal["fluid", "static", "median", "drop", "multimodal", "delta", "multimodal_delta", "slope", "own"]


class AnnotationOptions(Checked):
    scheme: Locations = ()
    """Subcategories: a file in SNAFU's format, or data:snafu-scheme. Default: built-in animals."""
    category: Names = ()
    """Use only this category."""
    spelling: Location = None
    """A file of correct and incorrect spellings, or data:snafu-spelling."""
    letters_only: bool = False
    """Remove digits and punctuation from words."""
    singular: bool = False
    """Replace an English plural by its singular, where only that is in the vocabulary."""
    match: float | None = Field(default=None, ge=0.5, le=1)
    """Replace an unknown word by the vocabulary's most similar one, if the similarity reaches this."""
    vocabulary: Path | None = None
    """A file with one word to a line, for --singular and --match. Default: the scheme's words."""
    drop_repeats: bool = False
    """Leave out words that a list has had before."""
    drop_intrusions: bool = False
    """Leave words outside the scheme out of every analysis."""
    exclude: Path | None = None
    """A table of lists to leave out, by participant and optionally source, category and list."""
    unknown: Literal["drop", "switch"] = "drop"
    """For switches by norms: drop a word outside the scheme, or switch to it and from it."""


class Options(AnnotationOptions):
    reference: Reference = None
    vectors: Location = None
    """A word2vec or GloVe text file, data:numberbatch, or an encoder as hf:NAME."""
    frequencies: Path | None = None
    """A table of words and their frequencies, for the foraging models."""
    phonology: Path | None = None
    """A table of two words and their phonological similarity."""
    semantic_weight: float = Field(0.5, ge=0, le=1)
    """The weight of semantic against phonological similarity."""
    rise: float = Field(0.5, ge=0)
    """The delta rule's rise, in standard deviations, that ends a run of switches."""
    fall: float = Field(0.5, ge=0)
    """The delta rule's fall, in standard deviations, that makes a switch."""
    switch_rule: Rule | None = None
    """What predicted switches are scored against. Default: median with vectors, else fluid."""
    all_references: bool = False
    """Give models all of people's lists as BLEU references, one more than people have."""
    ngram: int = Field(2, ge=1, le=5)
    """The order of the n-gram that predicts next words."""
    draws: Draws = 2000
    permutations: Permutations = 9999
    conf_level: ConfLevel = 0.95
    seed: Seed = 1
