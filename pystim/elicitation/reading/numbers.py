"""A rating in a reply."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from pystim.elicitation.reading.status import Reading, Status, no_answer, read_free_text, undecorated

UNSIGNED = r"(?:\d+(?:[.,]\d+)*|\.\d+)"
NUMBER = rf"(?:(?<![\w)])[+-])?{UNSIGNED}"
VALUE = re.compile(
    rf"(?<![\w#.,])(?<![a-z]-)(?P<number>{NUMBER})"
    rf"(?:\s*(?:/|out of)\s*(?P<whole>{UNSIGNED})|\s*(?P<percent>%|percent\b))?(?!\w|[.,]\d)"
)
SPAN = re.compile(rf"(?<![\w.])({NUMBER})\s*(?:\([^()\d]*\)\s*)?(?:-|to|and|through)\s*({NUMBER})(?!\w)")
# "where 0 is unrelated and 1 is identical", "(1 = same)"
ANCHOR = re.compile(
    rf"(?:\b(?:where|with|and|while)|[(,;])\s*({NUMBER})\s*"
    r"(?:=|(?:is|being|means|meaning|(?:indicat|represent|denot)(?:es|s|ing))\b)"
)
LABEL_BEFORE = re.compile(r"\b(?:rating|answer|score|response|similarity)\W*(?:(?:is|of)\W+)?$")
# The number names something or bounds the answer, and is not the answer.
OTHER_BEFORE = re.compile(
    r"(?:\b(?:colou?r|tone|note|item|option|stimulus|pair|step|example|number|consonant|sound|"
    r"instrument|flavou?r|taste|word|sentence)|"
    r"\b(?:not|never|than|above|below|under|over|least|most|by|close to|closer to|out of)(?: an?)?|"
    r"(?:\bnot|\bnever|n't)(?: be| say| (?:give|rate|call|score)(?: [a-z]+){0,3})(?: an?)?|"
    r"n't|/|[<>≤≥]=?)\s*$"
)
# Any other word after a number makes it a count of something, as in "2 semitones".
UNIT_AFTER = re.compile(
    r"(?: +|-)(?!(?:or|to|and|on|in|is|as|for|but|because|since|due|given|based|which|would|seems|"
    r"if|so|with|here|overall|similar|similarity|rating|points?|stars?)\b)[^\W\d]"
)
JOINT = re.compile(r"-|\s+(?:to|or|nor|and|through)\s+(?:an? )?")
WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
# Only where it stands as a rating, unlike in "the two" or "five and a half".
SPELLED = re.compile(
    rf"(?m)(^|: |\bsay |\b(?:it|is|it's|say) an? |\bout of )({'|'.join(WORDS)})"
    r"(?=[.!]?$|[.!] | \(| ?/ ?\d| out of | on an? )"
)


def read_number(
    text: str, finish: str = "stop", *, low: float, high: float, ignore: Iterable[str] = ()
) -> Reading[float]:
    """The one rating on the scale from `low` to `high`.

    `ignore` lists texts that a reply may quote and that are not the answer, such as the stimuli.
    """
    answer = read_free_text(text, finish)
    if answer.status != Status.OK or answer.value is None:
        return Reading(answer.status)
    if re.search("[¼-¾⅐-⅞]", answer.value):
        return Reading(Status.UNPARSABLE)
    cleaned = _without_distractions(answer.value, low, high, ignore)
    found = list(_candidates(cleaned))
    if not found:
        return Reading(no_answer(answer.value))
    values = [_value(match, high) for match in found]
    if None in values:
        return Reading(Status.AMBIGUOUS)
    numbers = [value for value in values if value is not None]
    on_scale = {value for value in numbers if low <= value <= high}
    if len(set(numbers)) > 1:
        # Numbers off the scale, in the prose around an answer that is marked as one, are no rivals.
        marked = {value for value, match in zip(numbers, found, strict=True) if _is_marked(match)}
        if len(on_scale) != 1 or marked != on_scale:
            return Reading(Status.AMBIGUOUS)
    return Reading(Status.OK, on_scale.pop() + 0.0) if on_scale else Reading(Status.OUT_OF_RANGE)


def _without_distractions(text: str, low: float, high: float, ignore: Iterable[str]) -> str:
    def fold(part: str) -> str:
        return re.sub("[\u2212\u2013\u2011]", "-", unicodedata.normalize("NFKC", part).casefold())

    text = re.sub(r"\\frac\{(\d+)\}\{(\d+)\}", r"\1/\2", text)
    text = undecorated(fold(text))
    quotes = sorted(map(fold, ignore), key=len, reverse=True)
    for quoted in quotes:
        if re.search(r"\d", quoted) and not re.fullmatch(NUMBER, quoted):
            text = re.sub(rf"(?<![\w.]){re.escape(quoted)}(?!\w)", "it", text)
    if re.search(r"(?m)^\s*1[.)] +[^\W\d]", text):  # a numbered list, or a 1 that may be one
        text = re.sub(r"(?m)^\s*\d+[.)] +(?=[^\W\d])", "", text)
    text = SPELLED.sub(lambda m: m[0] if m[2] in quotes else f"{m[1]}{WORDS.index(m[2])}", text)
    text = re.sub(r"\d+[- ]point\b", " ", text)
    text = SPAN.sub(lambda m: " " if (_float(m[1]), _float(m[2])) == (low, high) else m[0], text)
    if "scale" in text or "where" in text or "=" in text:
        text = ANCHOR.sub(lambda m: " " if _float(m[1]) in (low, high) else m[0], text)
    return text


def _candidates(text: str) -> Iterator[re.Match[str]]:
    # What is said of one end of "1 to 5" or "2 or 3" holds for the other.
    chains: list[list[re.Match[str]]] = []
    for match in VALUE.finditer(text):
        if not chains or not JOINT.fullmatch(text, chains[-1][-1].end(), match.start()):
            chains.append([])
        chains[-1].append(match)
    for chain in chains:
        before = text[max(0, chain[0].start() - 40) : chain[0].start()]
        is_quantity = UNIT_AFTER.match(text, chain[-1].end()) and not LABEL_BEFORE.search(before)
        if not is_quantity and not OTHER_BEFORE.search(before):
            yield from chain


def _is_marked(match: re.Match[str]) -> bool:
    """On a line of its own, or after a word such as "rating"."""
    before = match.string[: match.start()].rpartition("\n")[2]
    after = match.string[match.end() :].partition("\n")[0]
    alone = not before.strip() and not after.strip(" .")
    continues = re.match(r"\s*(?:-|,|to|or|and)\s*\d", after)
    return alone or (bool(LABEL_BEFORE.search(before[-40:])) and not continues)


def _float(text: str) -> float | None:
    """None for 1,000, which is one or a thousand, and for 1,2,3."""
    if len(re.findall("[.,]", text)) > 1 or re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", text):
        return None
    return float(text.replace(",", "."))


def _value(match: re.Match[str], high: float) -> float | None:
    number = _float(match["number"])
    whole = 100.0 if match["percent"] else _float(match["whole"]) if match["whole"] else high
    if number is None or whole is None:
        return None
    if whole == high:
        return number
    # A share is a number from 0 to 1. On any other scale, 7/10 answers a question not asked.
    return number / whole if high == 1 and whole > 0 else float("inf")
