"""A list in a reply."""

import re

from pystim.elicitation.reading.status import (
    EMOJI,
    INTERJECTIONS,
    REFUSAL,
    Reading,
    Status,
    no_answer,
    read_free_text,
    undecorated,
)

MARKER = re.compile(r"^\s*(?:\(?\d+[.):](?!\d)\s*|[-*+•–]\s+)")
INLINE_NUMBER = re.compile(r"\s+(?=\d+[.)]\s)")
# Where the prompt ended with the first item's number.
UNNUMBERED_FIRST = re.compile(r"\A[^\W\d][^\n:.!\d]{0,40}(?=\s(?!1\D)\d+[.)](?:\s|$))")
GLOSS = re.compile(r"(?<=\S)(?:\s+\(|\s+[-–—]\s|:\s).*")
# Not after an abbreviation, as in "St. Bernard" or "E. coli".
SENTENCE_END = re.compile(
    r"(?:(?<=[!?…])|(?<=\.\.)|(?<=\w\w\.)(?<!\b(?:St|Mt|Dr|Mr|Ms|st|mt|dr|mr|ms|vs)\.)(?<!Mrs\.))\s+"
)
CHATTER = re.compile(
    r"(?:(?:i )?hope (?:this|that|it|these|you)|let me|your turn|good luck|feel free|here (?:we|you) go|"
    r"(?:good|great|nice) (?:question|one|choice)|that's|thank you|i'll|i'm|i'd)\b",
    re.IGNORECASE,
)
GUESS = re.compile(
    r"\A(?:probably|maybe|perhaps|(?:most )?likely|(?:how|what) about|my (?:guess|answer|word) is|"
    r"i(?:'ll| will|'d| would) (?:go with|say|guess))[,:]? (?:it's |it is )?(?:an? |the )?(.*?)[?!]*$",
    re.IGNORECASE | re.MULTILINE,
)
# A line or an item longer than this is a sentence.
MOST_WORDS = 5


def read_list(text: str, finish: str = "stop") -> Reading[list[str]]:
    """The items, in order and with repeats. A truncated list keeps all but its cut-off last item."""
    answer = read_free_text(text, finish)
    if not answer.value:
        return Reading(answer.status)
    lines = [
        line
        for line in UNNUMBERED_FIRST.sub(r"1. \g<0>", INTERJECTIONS.sub("", answer.value)).splitlines()
        if line.strip() and "```" not in line
    ]
    if len(lines) == 1 and re.search(r"(?:^|\s)1[.)]\s.*\s\d+[.)]\s", lines[0]):
        lines = INLINE_NUMBER.split(lines[0])
    if any(MARKER.match(line) for line in lines):
        # Unmarked lines introduce or sum up the list.
        items = [_item(MARKER.sub("", line)) for line in lines if MARKER.match(line)]
    elif REFUSAL.search(answer.value):
        return Reading(Status.REFUSED)
    else:
        sentences = [sentence for line in lines for sentence in SENTENCE_END.split(line)]
        items = [item for sentence in sentences for item in _unmarked_items(sentence, len(lines) == 1)]
    items = [item for item in items if re.search(r"\w", item)]
    if answer.status == Status.TRUNCATED:
        return Reading(answer.status, items if re.search(r"[,;\n]\s*$", text) else items[:-1])
    return Reading(Status.OK, items) if items else Reading(Status.UNPARSABLE)


def read_word(text: str, finish: str) -> Reading[str]:
    """The one word of a reply, or the first of a list."""
    answer = read_free_text(text, finish)
    is_whole = answer.status == Status.OK
    listed = read_list(without_hedge(answer.value) if is_whole and answer.value else text, finish)
    if listed.value and len(listed.value[0].split()) < MOST_WORDS:
        return Reading(Status.AMBIGUOUS) if " or " in listed.value[0] else Reading(Status.OK, listed.value[0])
    if not is_whole or not answer.value:
        return Reading(answer.status)
    if len(marked := re.findall(r"\*\*([^*\n]+)\*\*", answer.value)) == 1:
        return Reading(Status.OK, undecorated(marked[0]).strip("."))
    return Reading(no_answer(answer.value))


def without_hedge(answer: str) -> str:
    """As "owl" for "Okay, how about owl?"."""
    return GUESS.sub(r"\1", INTERJECTIONS.sub("", answer)) or answer


def _unmarked_items(line: str, alone: bool) -> list[str]:
    line = re.sub(r"^[^:,;]* (?:are|include) (?=[^:]*,[^:]*,[^:]*$)", ":", line)
    introduced = ":" in line
    line = undecorated(line).rpartition(":")[2].strip()
    parts = [part for part in re.split(r"[,;]", line) if part.strip()]
    is_sentence = len(parts) < 3 and line.endswith(("!", "?")) and not introduced
    is_sentence |= len(parts) == 1 and line.endswith(".") and len(line.split()) > 2
    is_sentence |= bool(CHATTER.match(line))
    if not parts or is_sentence or any(len(part.split()) > MOST_WORDS for part in parts):
        return []
    if len(parts) > 1 or (alone and introduced):
        parts[-1:] = re.split(r"(?:^|\s)and\s", parts[-1], maxsplit=1)
    return [_item(part) for part in parts]


def _item(text: str) -> str:
    text = GLOSS.sub("", re.sub(f"[{EMOJI}]", "", text).strip())
    return re.sub(r"^(?:and|or) |^etc$", "", undecorated(text).strip(" .,;\"'“”[]"))
