"""What the grammars of both languages find in a continuation. Tokens are spaCy's."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from pystim.paradigms.continuation.sentences import Sentence

Token = Any
BOTH = "both"


@dataclass(frozen=True)
class Mention:
    who: str
    """subject or object for a name, f or m for a pronoun, or both."""
    form: str


@dataclass(frozen=True)
class Clause:
    subject: Mention | None
    """None if the subject is neither of the two people, or there is none."""
    mentions: list[Mention]
    """In any role, in the whole sentence, in order."""
    is_clause: bool


def word_at(tokens: Sequence[Token], position: int) -> str:
    return tokens[position].lower_ if 0 <= position < len(tokens) else ""


def named(token: Token, sentence: Sentence) -> Mention | None:
    role = {sentence.subject.name: "subject", sentence.object.name: "object"}.get(token.text)
    return Mention(role, "name") if role else None


def in_order(
    tokens: Sequence[Token],
    mention: Callable[[Token], Mention | None],
    subject: Token | None,
    found: Mention | None,
) -> list[Mention]:
    """All mentions. The subject's is `found`, which has taken its verb and its conjunct into account."""
    return [own for token in tokens if (own := found if found and token == subject else mention(token))]


def together(first: Mention, second: Mention | None, sentence: Sentence) -> Mention | None:
    """For "A and B": both if these are the two people, else a group that is neither."""
    gender = {"subject": sentence.subject.gender, "object": sentence.object.gender}
    if second is None or first.who == second.who:
        return None
    are_two = {gender.get(first.who, first.who), gender.get(second.who, second.who)} == set(gender.values())
    return Mention(BOTH, "name" if first.form == second.form == "name" else "other") if are_two else None
