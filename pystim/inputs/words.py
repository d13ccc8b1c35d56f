"""When two spellings are the same word."""

import re

from pystim.inputs.text import clean_label

SEPARATORS = re.compile(r"[\s_'’‐‑–-]+")


def spaced(text: str) -> str:
    """In lower case, with single spaces for underscores and hyphens."""
    return SEPARATORS.sub(" ", re.sub("['’]", "", clean_label(text).lower())).strip()


def word_key(text: str) -> str:
    """Equal for "Polar bear", "polar_bear" and "polarbear"."""
    return SEPARATORS.sub("", clean_label(text).lower())
