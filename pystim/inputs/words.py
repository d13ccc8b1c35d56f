"""When two spellings are the same word."""

import re

from pystim.inputs.text import clean_label

SEPARATORS = re.compile(r"[\s_'’‐‑–-]+")
ENDINGS = (
    *((last, f"{last}es") for last in ("s", "x", "z", "h", "o")),
    ("y", "ies"), ("f", "ves"), ("fe", "ves"), ("man", "men"), ("us", "i"), ("ouse", "ice"), ("oose", "eese"),
    ("foot", "feet"), ("tooth", "teeth"), ("child", "children"), ("person", "people"),
)  # fmt: skip


def spaced(text: str) -> str:
    """In lower case, with single spaces for underscores and hyphens."""
    return SEPARATORS.sub(" ", re.sub("['’]", "", clean_label(text).lower())).strip()


def word_key(text: str) -> str:
    """Equal for "Polar bear", "polar_bear" and "polarbear"."""
    return SEPARATORS.sub("", clean_label(text).lower())


def plurals(word: str) -> set[str]:
    """What the English plural of a word in lower case may be. Most of these are no words."""
    changed = {
        word.removesuffix(singular) + plural for singular, plural in ENDINGS if word.endswith(singular)
    }
    return {f"{word}s", *changed}
