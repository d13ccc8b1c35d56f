"""Numbers as people write them, with a point or a comma for the decimals."""

import math
import re
from collections.abc import Iterable

MISSING = frozenset({"", "na", "n/a", "nan", "null", "none", ".", "#n/a", "#nv", "<na>"})
# 1.234 and 1,234 could each be about one or about a thousand.
AMBIGUOUS = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
PLAIN = r"(?:-?[0-9]+(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?)?"


def _pattern(decimal: str, thousands: str) -> re.Pattern[str]:
    whole = rf"\d+|[1-9]\d{{0,2}}(?:[{thousands} ']\d{{3}})+"
    return re.compile(rf"[+-]?(?:(?:{whole})(?:[{decimal}]\d*)?|[{decimal}]\d+)(?:[eE][+-]?\d+)?")


PATTERNS = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def normalized(text: str) -> str:
    return " ".join(text.split()).replace("\u2212", "-").replace("\u2019", "'")


def is_missing(text: str) -> bool:
    return text.strip().casefold() in MISSING


def is_number(text: str) -> bool:
    return any(pattern.fullmatch(normalized(text)) for pattern in PATTERNS.values())


def has_marks(text: str) -> bool:
    """Whether it is a number with a mark for its decimals or its thousands."""
    return is_number(text) and any(mark in normalized(text) for mark in ".,' ")


def decimal_marks(texts: Iterable[str]) -> set[str]:
    """The marks that some value shows beyond doubt to be the decimal mark."""
    marks = set()
    for text in map(normalized, texts):
        fitting = [mark for mark, pattern in PATTERNS.items() if pattern.fullmatch(text)]
        if len(fitting) == 1:
            marks.add(fitting[0])
    return marks


def parse(text: str, decimal: str) -> float | None:
    """The number; NaN for a missing value; None for anything else."""
    if is_missing(text):
        return math.nan
    text = normalized(text)
    if not PATTERNS[decimal].fullmatch(text):
        return None
    value = float(re.sub(rf"[^\d{decimal}eE+-]", "", text).replace(",", "."))
    return value if math.isfinite(value) else None
