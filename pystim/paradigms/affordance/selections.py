"""Which of the offered objects a reply picks."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pystim.elicitation.reading import Reading, Status, read_free_text, read_list
from pystim.elicitation.reading.lists import MARKER
from pystim.elicitation.reading.status import REFUSAL, no_answer, undecorated

IRREGULAR = {
    "mouse": "mice",
    "foot": "feet",
    "tooth": "teeth",
    "goose": "geese",
    "child": "children",
    "person": "people",
    "die": "dice",
}
NEGATIVE = re.compile(
    r"\b(?:no|not|none|nothing|neither|nor|never|cannot|too|unable|impossible|unsuitable|false|un\w+able|"
    r"non-?\w+able)\b|n't\b|[❌✗✘]"
)
EXCEPT = (
    r"except(?: for)?|with the exception of|other than|apart from|aside from|besides|excluding|save for|minus"
)
# Where one claim ends and the next begins.
TURN = re.compile(
    rf"\b(?P<exception>{EXCEPT}|but)\b|[;.!?](?:\s|$)|\b(?:while|whereas|although|though|however|yet)\b|"
    r"(?:,|\band)\s+(?=not\b|(?:and )?(?:you|i|one|we|the rest|the others|all (?:the )?other|everything "
    r"else)\b)"
)
EVERY = re.compile(
    r"\b(?:all|every|everything|each|any|anything|both|the rest|the others|others|the remaining)\b"
)
NOTHING = re.compile(r"\b(?:none|nothing|neither|no objects?|no items?)\b|^\W*(?:no|n/a|\[\])\W*$")
HEDGE = re.compile(
    r"\b(?:most|some|almost|nearly|many|several|depends|not all|not every\w*|not sure|don't know)\b"
)
DECLINE = re.compile(r"\b(?:answer|help|assist|provide|comply|respond|request)\b")
REASON = re.compile(
    r"\b(?:because|since|unlike|as (?:they|it|these|those)|which (?:is|are)|rather "
    r"than)\b.*?(?=[;.]|\bbut\b|$)"
)
GLOSS = re.compile(r"\s*(?:[:(|=→]|\s[-–—]+\s)")
OBJECT = re.compile("\ue000(\\d+)\ue001")


@functools.lru_cache(maxsize=64)
def _patterns(objects: tuple[str, ...]) -> list[tuple[int, re.Pattern[str]]]:
    """Exact names before plurals, so that "glasses" is not "glass", and longer ones before their parts."""
    forms = []
    for number, label in enumerate(objects):
        name = (
            re.sub(r"^(?:an?|the) ", "", re.sub(r"[\s_-]+", " ", undecorated(label.lower()))) or label.lower()
        )
        head, _, last = name.rpartition(" ")
        others = {f"{last}s", f"{last}es", IRREGULAR.get(last, last)}
        for ending, new in (
            ("y", "ies"),
            ("f", "ves"),
            ("fe", "ves"),
            ("man", "men"),
            ("us", "i"),
            ("s", ""),
            ("es", ""),
            ("ies", "y"),
        ):
            if last.endswith(ending) and len(last) > len(ending) + 1:
                others.add(last.removesuffix(ending) + new)
        forms += [
            (name, True, number),
            *((f"{head} {other}".strip(), False, number) for other in sorted(others)),
        ]
    forms.sort(key=lambda form: (-form[0].count(" "), not form[1], -len(form[0])))
    return [
        (
            number,
            re.compile(
                r"(?<![\w\ue000])"
                + r"[\s_-]?".join(map(re.escape, form.split(" ")))
                + r"(?![\w\ue001]|-\w|'t)"
            ),
        )
        for form, _, number in forms
    ]


@dataclass
class _Claims:
    picked: set[int] = field(default_factory=set)
    refused: set[int] = field(default_factory=set)
    of_the_rest: set[bool] = field(default_factory=set)
    """What was said of objects that were not named."""
    is_hedged: bool = False

    def add(self, text: str, is_positive: bool) -> None:
        (self.picked if is_positive else self.refused).update(map(int, OBJECT.findall(text)))


def read_selection(text: str, finish: str, objects: tuple[str, ...]) -> Reading[frozenset[str]]:
    """Names that were not offered are passed over. A reply of only such names is out of range."""
    answer = read_free_text(text, finish)
    if answer.status != Status.OK or not answer.value:
        return Reading(answer.status)
    marked = "\n".join(_plain(line) for line in answer.value.lower().splitlines())
    for number, pattern in _patterns(objects):
        marked = pattern.sub(f"\ue000{number}\ue001", marked)
    if (
        not OBJECT.search(marked)
        and REFUSAL.search(answer.value)
        and (DECLINE.search(marked) or not re.search(r"\b(?:any|none|all) of\b", marked))
    ):
        return Reading(Status.REFUSED)
    claims = _read_claims(marked, len(objects))
    if not (claims.picked or claims.refused or claims.of_the_rest or claims.is_hedged):
        return Reading(Status.OUT_OF_RANGE if read_list(text).value else no_answer(answer.value))
    is_complete = len(claims.refused) == len(objects)
    if (
        claims.picked & claims.refused
        or len(claims.of_the_rest) > 1
        or not (claims.picked or claims.of_the_rest or is_complete)
    ):
        return Reading(Status.AMBIGUOUS)
    chosen = set(range(len(objects))) - claims.refused if True in claims.of_the_rest else claims.picked
    return Reading(Status.OK, frozenset(objects[number] for number in chosen))


def _plain(line: str) -> str:
    return ("- " if MARKER.match(line) or line.lstrip().startswith("|") else "") + undecorated(
        MARKER.sub("", line)
    ).strip("| ")


def _read_claims(text: str, offered: int) -> _Claims:
    claims, heading = _Claims(), True
    lines = [line for line in text.splitlines() if line.strip()]
    for position, line in enumerate(lines):
        head, *gloss = GLOSS.split(line.removeprefix("- "), maxsplit=1)
        is_name = OBJECT.search(head) and len(OBJECT.sub("", head).replace(",", " ").split()) < 3
        if (
            is_name
            and gloss
            and not NEGATIVE.search(head)
            and not EVERY.search(head)
            and not re.search(r"[),]\s*(?:and |the )*\ue000", gloss[0])
        ):
            # "Chair: yes" and "Car (too heavy)". Other objects in the gloss only explain.
            verdict = re.split(r"[,;.]|\bbut\b|\bif\b|\s[-–—]\s", gloss[0])[0]
            is_no = NEGATIVE.search(re.sub(r"(?:not|n't) too\b", "", verdict)) or verdict.strip(" |") == "0"
            claims.add(head, heading and not is_no)
            continue
        label, colon, body = line.rpartition(":")
        is_followed = position + 1 < len(lines) and OBJECT.search(lines[position + 1])
        if (
            colon
            and (not OBJECT.search(label) or len(set(OBJECT.findall(label))) == offered)
            and (body.strip() or is_followed)
        ):
            clauses = list(_clauses(label))
            if len(clauses) > 1 and clauses[-1][0] and not clauses[-1][1].strip():
                # "All except:" says something of the rest, and its list holds the exceptions.
                heading = not _read_sentences(label, True, claims)
            else:
                heading = not NEGATIVE.search(REASON.sub("", clauses[-1][1]))
            line = body
        elif not line.startswith("- ") and len(OBJECT.sub("", line).split()) > 3 + 2 * len(
            OBJECT.findall(line)
        ):
            heading = True
        elif (
            not OBJECT.search(line)
            and is_followed
            and not line.startswith("- ")
            and not NOTHING.search(line)
            and not EVERY.search(line)
        ):
            heading = not NEGATIVE.search(line)
            continue
        _read_sentences(line, heading, claims)
    return claims


def _clauses(text: str) -> Iterator[tuple[str, str]]:
    """Each with the word that makes it an exception to the one before, if there is one."""
    start, exception = 0, ""
    for turn in TURN.finditer(text):
        yield exception, text[start : turn.start()]
        start, exception = turn.end(), turn["exception"] or ""
    yield exception, text[start:]


def _read_sentences(text: str, heading: bool, claims: _Claims) -> bool:
    """Returns whether its last general claim was positive."""
    text = re.sub(rf"\((?!\s*(?:{EXCEPT}|but|not)\b)[^()]*\)", "", text)
    before, general = heading, None
    for exception, clause in _clauses(REASON.sub("", text)):
        if not clause.strip():
            continue
        is_negative, names = bool(NEGATIVE.search(clause)), OBJECT.search(clause)
        # "But" makes an exception only to "all" or "none", and only with bare names after it.
        is_bare = (
            len(
                re.sub(
                    r"\b(?:the|an?|and|or|maybe|perhaps|possibly)\b|,", " ", OBJECT.sub("", clause)
                ).split()
            )
            == 0
        )
        if names and exception and (exception != "but" or (general is not None and is_bare)):
            claims.add(clause, not before)
            if general is None and not (claims.picked if before else claims.refused):
                claims.of_the_rest.add(before)
        elif names:
            before, general = heading and not is_negative, None
            claims.add(clause, before)
        elif HEDGE.search(clause):
            claims.is_hedged, general = True, False
        elif NOTHING.search(clause) or EVERY.search(clause):
            before = general = heading and not is_negative and not NOTHING.search(clause)
            # "They all have handles", after a list, is about that list.
            is_rest = re.search(r"\b(?:rest|others?|else|remaining)\b", clause)
            if (heading or is_rest) and (is_rest or not claims.picked):
                claims.of_the_rest.add(before)
        else:
            before = heading and not is_negative
    return before
