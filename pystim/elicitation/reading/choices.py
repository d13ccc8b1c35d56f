"""One of several options in a reply."""

import re
from collections.abc import Sequence

from pystim.elicitation.reading.status import Reading, Status, no_answer, read_free_text, undecorated

LETTER = re.compile(r"(?<![\w'.-])[A-Z](?![\w'-]|\.\w)")
# "A" and "I" are words too.
WORD_USE = re.compile(r"[AI] +(?!(?:or|and|is|because|seems|fits)\b)[a-z]")
NAMED = re.compile(r"\b(?:option|choice|answer|letter)(?: is)?:? $", re.IGNORECASE)
NEGATED = re.compile(
    r"(?:\b(?:has no|with no|not|neither|nor|never|than|не|ни|чем|nicht)|n't)(?: \w+){0,2} [(\"“„«]?$",
    re.IGNORECASE,
)
# "No it is not" answers, and "no idea" does not.
CLAUSE = r"(?:i|it|he|she|they|you|we|that|this|there|the|because)\b"
DENIED = re.compile(r"[)\"”“»]? (?:(?:is|does|would)(?: not|n't)|is (?:wrong|incorrect))\b", re.IGNORECASE)


def read_choice(text: str, finish: str = "stop", *, options: Sequence[str]) -> Reading[str]:
    """The option chosen, as it is spelled in `options`: letters, words or phrases."""
    answer = read_free_text(text, finish)
    if answer.status != Status.OK or answer.value is None:
        return Reading(answer.status)
    cleaned = undecorated(answer.value)
    by_key = {option.casefold(): option for option in options}
    bare = cleaned.strip(" .:!()[]\"'“”«»").casefold()
    for whole in (answer.value.casefold(), bare):
        if whole in by_key:
            return Reading(Status.OK, by_key[whole])

    if all(re.fullmatch("[A-Za-z]", option) for option in options):
        if re.fullmatch("[a-z]", bare):
            return Reading(Status.OUT_OF_RANGE)
        mentions = [
            match
            for match in LETTER.finditer(cleaned)
            if NAMED.search(_before(match)) or not WORD_USE.match(cleaned, match.start())
        ]
    else:
        if no_answer(cleaned) == Status.REFUSED:  # "No, I can't answer that" is not a "no"
            return Reading(Status.REFUSED)
        longest_first = "|".join(map(re.escape, sorted(by_key, key=len, reverse=True)))
        pattern = rf"(?<![\w-])(?:{longest_first})(?![\w'-])(?!(?<=\bno) (?!{CLAUSE})\w)"
        mentions = list(re.finditer(pattern, cleaned.casefold()))
    chosen = {
        match[0].casefold()
        for match in mentions
        if not NEGATED.search(_before(match)) and not DENIED.match(match.string, match.end())
    }
    if len(chosen) != 1:
        return Reading(Status.AMBIGUOUS if chosen else no_answer(cleaned))
    option = by_key.get(chosen.pop())
    return Reading(Status.OK, option) if option else Reading(Status.OUT_OF_RANGE)


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 40) : match.start()]
