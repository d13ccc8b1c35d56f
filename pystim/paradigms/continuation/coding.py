"""Parsing sentences and coding them, each distinct one once."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from pystim.engine import parsers
from pystim.paradigms.continuation import connectives, english, german
from pystim.paradigms.continuation.clauses import Mention
from pystim.paradigms.continuation.sentences import Sentence

GRAMMARS = {"de": german.read, "en": english.read}
AMBIGUOUS = "ambiguous"


@dataclass(frozen=True)
class Codes:
    referent: str
    first_mention: str
    form: str
    marker: str
    subject_form: str
    """Of the first mention of the prompt's subject, in any role."""
    object_form: str


class Coder:
    def __init__(self, own_markers: Iterable[str] = ()) -> None:
        own = frozenset(own_markers)
        self._markers = {language: connectives.built_in_markers(language) | own for language in GRAMMARS}
        self._codes: dict[Sentence, Codes] = {}

    def code(self, sentences: list[Sentence]) -> list[Codes]:
        for language in GRAMMARS:
            new = [s for s in dict.fromkeys(sentences) if s.language == language and s not in self._codes]
            if new:
                parses = parsers.load(language).pipe(sentence.carrier + sentence.text for sentence in new)
                self._codes |= {s: self._read(s, parse) for s, parse in zip(new, parses, strict=True)}
        return [self._codes[sentence] for sentence in sentences]

    def _read(self, sentence: Sentence, parse: Any) -> Codes:
        marker, end = "", 0
        if not sentence.connective:
            marker, end = connectives.opening_marker(
                sentence.text, sentence.language, self._markers[sentence.language]
            )

        def read(start: int) -> Any:
            tokens = [token for token in parse if token.idx >= len(sentence.carrier) + start]
            return GRAMMARS[sentence.language](
                tokens, sentence, after_comma=not sentence.connective and not start
            )

        clause = read(end)
        # "als Freund" and "since childhood" are phrases, in which the word is no connective.
        if marker and not clause.is_clause:
            marker = ""
        first_form = {_who(mention, sentence): mention.form for mention in reversed(clause.mentions)}
        return Codes(
            referent=_who(clause.subject, sentence),
            first_mention=_who(next(iter(clause.mentions), None), sentence),
            form=clause.subject.form if clause.subject else "none",
            marker=marker,
            subject_form=first_form.get("subject", "none"),
            object_form=first_form.get("object", "none"),
        )


def _who(mention: Mention | None, sentence: Sentence) -> str:
    if mention is None:
        return "neither"
    if mention.who not in ("f", "m"):
        return mention.who
    people = {"subject": sentence.subject, "object": sentence.object}
    roles = [role for role, person in people.items() if person.gender == mention.who]
    return AMBIGUOUS if len(roles) > 1 else next(iter(roles), "neither")
