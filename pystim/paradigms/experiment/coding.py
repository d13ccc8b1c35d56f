"""How a reply becomes a response."""

import functools
import json
import math
import re
import string
from collections.abc import Iterable
from typing import Literal

from pystim.elicitation.reading import Reading, Status, read_choice, read_free_text, read_number
from pystim.elicitation.reading.status import no_answer, undecorated
from pystim.errors import PystimError
from pystim.validation import Checked, validate

Kind = Literal["rating", "choice", "text", "probability", "surprisal"]
SCORES = ("probability", "surprisal")

COLUMN = "pystim_coding"
"""Holds each row's `Coding`, so that a table from a run can be coded and analyzed without the study file."""
UNCODED = "uncoded"
"""The status of free text for which there are no rules."""
FILLERS = ("filler", "fillers", "practice")
# Columns of the trial table, which those of the items must not replace.
TAKEN = (
    "source",
    "participant",
    "reply",
    "response",
    "status",
    "finish",
    "attempts",
    "prompt",
    "persona",
    "mass",
    "probabilities",
)
WORD = re.compile(r"\w+(?:'\w+)*")
SENTENCE_END = re.compile(r"[.!?](?=\s)|\n")


class Coding(Checked):
    kind: Kind
    scale: tuple[float, float] | None = None
    is_reversed: bool = False
    options: tuple[tuple[str, str], ...] = ()
    """Each one's name and text, in the order shown."""
    has_letters: bool = False
    is_shown: bool = False
    codes: tuple[tuple[str, tuple[str, ...]], ...] = ()
    target: str | None = None
    factors: tuple[str, ...] = ()
    margin: float | None = None

    @property
    def text(self) -> str:
        return self.model_dump_json(exclude_defaults=True)

    @property
    def letters(self) -> tuple[str, ...]:
        return tuple(string.ascii_uppercase[: len(self.options)])

    @property
    def labels(self) -> list[str]:
        return [name for name, _ in self.options or self.codes]

    def flipped(self, rating: float) -> float:
        return sum(self.scale) - rating if self.is_reversed and self.scale else rating

    def read(self, reply: str, finish: str) -> tuple[float | str | None, str]:
        """The response and its status."""
        reading: Reading[float] | Reading[str]
        if self.kind in SCORES:
            reading = self._score(reply, finish)
        elif self.scale:
            reading = read_number(reply, finish, low=self.scale[0], high=self.scale[1])
            reading = Reading(reading.status, None if reading.value is None else self.flipped(reading.value))
        elif self.options:
            reading = self._choice(reply, finish)
        elif self.codes:
            reading = self._code(reply, finish)
        else:
            answer = read_free_text(reply, finish)
            return None, UNCODED if answer.value else str(answer.status)
        return reading.value, str(reading.status)

    def accepts(self, reply: str, finish: str) -> bool:
        return self.read(reply, finish)[1] in (Status.OK, UNCODED)

    def _score(self, reply: str, finish: str) -> Reading[float]:
        if not reply:
            return Reading(read_free_text(reply, finish).status)
        log_prob = sum(json.loads(reply))
        if not math.isfinite(log_prob):
            return Reading(Status.UNPARSABLE)
        return Reading(
            Status.OK, math.exp(log_prob) if self.kind == "probability" else -log_prob / math.log(2)
        )

    def _choice(self, reply: str, finish: str) -> Reading[str]:
        names = {text.strip(" .!?") or text: name for name, text in self.options}
        by_text = read_choice(reply, finish, options=list(names))
        by_text = Reading(by_text.status, names.get(by_text.value or ""))
        if not self.has_letters:
            return by_text
        # The "A" of a quoted option, as in "A dog barked", is no letter.
        rest = reply
        for text in sorted((text for text in names if len(text) > 1), key=len, reverse=True):
            rest = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", "it", rest, flags=re.IGNORECASE)
        by_letter = read_choice(rest, finish, options=self.letters)
        if by_letter.value is None:
            return by_letter if by_letter.status == Status.AMBIGUOUS or not by_text.value else by_text
        name = self.options[self.letters.index(by_letter.value)][0]
        return Reading(Status.OK, name) if by_text.value in (None, name) else Reading(Status.AMBIGUOUS)

    def _code(self, reply: str, finish: str) -> Reading[str]:
        answer = read_free_text(reply, finish)
        if not answer.value:
            return Reading(answer.status)
        if no_answer(answer.value[:60]) == Status.REFUSED:
            return Reading(Status.REFUSED)
        sentences = [WORD.findall(part) for part in SENTENCE_END.split(undecorated(answer.value).casefold())]
        found = sorted(
            (number, place, -len(WORD.findall(rule)), name)
            for number, words in enumerate(filter(None, sentences))
            for name, rules in self.codes
            for rule in rules
            if (place := _first_match(rule, words, number)) is not None
        )
        if found:
            rivals = {name for *rank, name in found if rank == list(found[0][:3])}
            return Reading(Status.OK, found[0][3]) if len(rivals) == 1 else Reading(Status.AMBIGUOUS)
        if answer.status != Status.OK:
            return Reading(answer.status)
        other = next((name for name, rules in self.codes if not rules), None)
        return Reading(Status.OK if other else Status.UNPARSABLE, other)


def _first_match(rule: str, words: list[str], sentence: int) -> int | None:
    """Where the rule's words start. `*` stands for any words, and `^` for the start of the reply."""
    phrases = [WORD.findall(part.casefold().replace("\u2019", "'")) for part in rule.split("*")]
    places, position = [], 0
    for phrase in filter(None, phrases):
        starts = (i for i in range(position, len(words)) if words[i : i + len(phrase)] == phrase)
        if (start := next(starts, None)) is None:
            return None
        places.append(start)
        position = start + len(phrase)
    return places[0] if places and not (rule.lstrip().startswith("^") and (sentence or places[0])) else None


@functools.lru_cache(maxsize=4096)
def parse(text: str) -> Coding:
    try:
        given = json.loads(text)
    except ValueError:
        given = {}
    return validate(Coding, given, f"The column {COLUMN} was changed. Restore it")


def check_factor_names(names: Iterable[str], where: str, further: Iterable[str] = ()) -> None:
    for name in (
        name for name in names if name.lower() in (*TAKEN, "item", *further) or name.startswith("_")
    ):
        raise PystimError(
            f"{where}: pystim's tables have a column {name!r} of their own. Rename that factor."
        )


def factor_names(factors: Iterable[str]) -> list[str]:
    """Without the first levels that may follow them."""
    return list(dict.fromkeys(factor.partition("=")[0].strip() for factor in factors))
