"""The subject and the first anaphor of a German continuation.

Case and agreement decide where they can. The parser, which often errs on "sie", settles the rest.
"""

import re
from collections.abc import Iterator, Sequence

from pystim.paradigms.continuation.clauses import (
    BOTH,
    Clause,
    Mention,
    Token,
    in_order,
    named,
    together,
    word_at,
)
from pystim.paradigms.continuation.sentences import Sentence

PRONOUNS = {"er": "m", "ihn": "m", "ihm": "m", "sie": "f", "ihr": "f", "ihnen": BOTH}
RELATIVES = {"der": "m", "den": "m", "dem": "m", "welcher": "m", "die": "f", "welche": "f"}
DEMONSTRATIVES = {"dieser": "m", "diesen": "m", "diesem": "m", "jener": "m", "diese": "f", "jene": "f"}
OBLIQUE = {"ihn", "ihm", "ihr", "ihnen", "diesen", "diesem", "den", "dem"}
ONLY_NOMINATIVE = {"ich", "du", "wir", "man", "jemand", "niemand", "keiner"}
SUBORDINATORS = {
    "dass",
    "daß",
    "weil",
    "wenn",
    "ob",
    "obwohl",
    "nachdem",
    "bevor",
    "sobald",
    "falls",
    "sodass",
}
EMBEDDING_TAGS = ("KOUS", "KOUI", "PRELS", "PRELAT", "PWAV")
SINGULARS_IN_N = ("kann", "gann", "wann", "sann", "rann", "schien", "bin")
TRANSITIVE = re.compile(r"h[aä]t(?:te)?|mag|mochte|findet|fand|kennt|kannte|(?:lieb|hass|brauch|mach)te?")
DETERMINER = re.compile(r"der|die|das|(?:ein|sein|ihr)e?")
FELT_BY_OBJECT = re.compile(
    "amüsier|ärger|beeindruck|begeister|berühr|beunruhig|enttäusch|erschreck|faszinier|inspirier|interessier|"
    "irritier|langweil|nerv|quäl|schockier|stör|überrasch|verwirr"
)
RECIPROCALS = {"gegenseitig", "einander", "miteinander", "beide"}
BREAKS = {",", ";", ":", "–", "—", "(", ")", ".", "!", "?"}


def read(tokens: Sequence[Token], sentence: Sentence, *, after_comma: bool) -> Clause:
    """`after_comma` says that no connective comes first, so that a relative clause may."""
    clause = _FirstClause(tokens, sentence, after_comma)
    subject = clause.subject()
    found = clause.as_subject(subject) if subject else None
    has_subject = subject is not None or any(token.dep_ in ("sb", "ep") for token in clause.tokens)
    return Clause(
        found, in_order(tokens, clause.mention, subject, found), clause.verb is not None or has_subject
    )


class _FirstClause:
    def __init__(self, tokens: Sequence[Token], sentence: Sentence, after_comma: bool) -> None:
        self._sentence, self._after_comma = sentence, after_comma
        self.tokens = _first_clause(tokens, after_comma)
        self.verb = _finite_verb(self.tokens)
        # By its ending, which is surer than the tagger's number.
        form = self.verb.lower_ if self.verb else ""
        self._plural = form == "sind" or (form.endswith("n") and not form.endswith(SINGULARS_IN_N))

    def mention(self, token: Token) -> Mention | None:
        word, opens = token.lower_, token in self.tokens[:1]
        if word in PRONOUNS:
            is_possessive = word == "ihr" and token.tag_ == "PPOSAT" and self._is_possessive(token)
            return None if is_possessive else Mention(PRONOUNS[word], "pronoun")
        if word in ("beide", "beiden"):
            return None if token.tag_ != "PIS" and _noun_after(token) else Mention(BOTH, "other")
        if word in RELATIVES and opens and self._stands_alone(token):
            is_relative = self._after_comma and self.verb != token.nbor()
            return Mention(RELATIVES[word], "other" if is_relative else "demonstrative")
        if word in DEMONSTRATIVES and (self._stands_alone(token) if opens else token.tag_ == "PDS"):
            return Mention(DEMONSTRATIVES[word], "demonstrative") if token in self.tokens else None
        return named(token, self._sentence)

    def _is_possessive(self, token: Token) -> bool:
        """As a possessive, "ihr" fits only a neuter noun, or a masculine one in the nominative."""
        noun = _noun_after(token)
        gender = noun.morph.get("Gender") if noun else ["Fem"]
        follows_subject = word_at(token.doc, token.i - 1) in ("es", "er") and not _is_copular(self.tokens)
        return gender != ["Fem"] and not (gender == ["Masc"] and follows_subject)

    def _stands_alone(self, token: Token) -> bool:
        """Whether an opening "dieser" or "die" is a pronoun, rather than the start of a phrase."""
        word, following = token.lower_, word_at(token.doc, token.i + 1)
        is_article = word in RELATIVES
        if following in ("beiden", "meisten", "anderen", "zwei") or (
            is_article and following in ("", *BREAKS)
        ):
            return False
        noun = _noun_after(token)
        if token.dep_ == "sb" or (token.tag_ == "PRELS" and self._after_comma):
            return True
        # The tagger takes many a word after "dieser" for a noun, capital or not.
        if noun is None or (not is_article and noun.is_lower):
            return not is_article or not (token.nbor().tag_ in ("NE", "PIS") or _is_attribute(token.nbor()))
        if word in OBLIQUE or any(
            other.lower_ in ("er", "sie", *ONLY_NOMINATIVE) and other.dep_ == "sb" for other in self.tokens
        ):
            return False
        rest = [other for other in self.tokens if other.i > noun.i]
        if self.verb is None or self._plural or any(other.dep_ in ("sb", "ep") for other in rest):
            return False
        # The clause needs a subject, so if the phrase cannot be one, the word is. So it is if the
        # verb needs an object and the noun alone can be that, as in "diese Angst hatte".
        others = [other for other in rest if other != self.verb]
        lacks_object = TRANSITIVE.fullmatch(self.verb.lower_) and all(
            t.pos_ in ("ADV", "PART") for t in others
        )
        return bool(lacks_object) or not _is_singular_nominative(token, noun)

    def subject(self) -> Token | None:
        """The mention that is the subject, if one is."""
        free = [t for t in self.tokens if self.mention(t) and (t == self.tokens[0] or not _is_bound(t))]
        for token in free:
            before = word_at(token.doc, token.i - 1)
            if token.lower_ == "er" and (before not in ("als", "wie") or token == self.tokens[0]):
                return token.nbor(-2) if before == "und" and token.nbor(-2) in free else token
        candidate = next((token for token in free if token.lower_ not in OBLIQUE), None)
        others = [token for token in self.tokens if not self.mention(token)]
        if candidate is None or any(self._outranks(other, candidate) for other in others):
            return None
        return candidate

    def _outranks(self, rival: Token, candidate: Token) -> bool:
        """Whether the rival is the subject, which makes the candidate an object."""
        if rival.text in ONLY_NOMINATIVE:  # with a capital, it is part of a title
            return word_at(rival.doc, rival.i - 1) not in ("als", "wie") and (
                rival.dep_ == "sb" or rival.lower_ == "man"
            )
        # A clause has one accusative at most, so with "ihn" in it, the candidate is none.
        if rival.i > candidate.i and any(
            t.lower_ == "ihn" and t.nbor(-1).tag_ != "APPR" for t in self.tokens
        ):
            return False
        if rival.i == candidate.i + 1 and DETERMINER.fullmatch(rival.lower_) and (noun := _noun_after(rival)):
            # These verbs take the one who feels as their object, and it tends to come first.
            if candidate.lower_ == "sie" and self.verb and FELT_BY_OBJECT.match(self.verb.lower_):
                return True
            if (
                not rival.lower_.endswith("e")
                and rival.lower_ != "das"
                and noun.morph.get("Gender") == ["Masc"]
            ):
                is_singular = "Plur" not in noun.morph.get("Number") and rival.lower_ != "ihr"
                return is_singular and not _is_copular(self.tokens)
        if rival.dep_ not in ("sb", "ep") or rival.lower_ == "sich" or candidate.head == rival:
            return False
        if rival.i < candidate.i:
            return True
        if candidate.dep_ == "sb" or (self.verb and "Plur" in rival.morph.get("Number") and not self._plural):
            return False
        # The subject comes first, unless a definite phrase or the verb's number says otherwise.
        is_definite = rival.tag_ == "NE" or any(child.pos_ == "DET" for child in rival.lefts)
        return is_definite or self._plural

    def as_subject(self, token: Token) -> Mention | None:
        mention = self.mention(token)
        if mention and word_at(token.doc, token.i + 1) == "und" and token.i + 2 < len(token.doc):
            return together(mention, self.mention(token.nbor(2)), self._sentence)
        if mention is None or mention.who != "f":
            return mention
        # "sie" cannot be the two of them if the clause names one of them apart.
        others = (self.mention(other) for other in self.tokens if other != token and other.lower_ != "sie")
        if any(other and other.who != BOTH for other in others):
            return None if self._plural and self.verb != self.tokens[-1] else mention
        is_reciprocal = self.verb is None and any(other.lower_ in RECIPROCALS for other in self.tokens)
        return Mention(BOTH, mention.form) if self._plural or is_reciprocal else mention


def _segments(tokens: Sequence[Token]) -> Iterator[list[Token]]:
    """Split at punctuation, and at conjunctions, before which people often leave the comma out."""
    segment: list[Token] = []
    for token in tokens:
        has_verb = any(earlier.tag_.endswith("FIN") for earlier in segment)
        opens = token.lower_ in SUBORDINATORS or (has_verb and token.tag_ in ("KON", "KOUS"))
        if segment and (token.text in BREAKS or opens):
            yield segment
            segment = []
        if token.text not in BREAKS and not token.is_quote:
            segment.append(token)
    if segment:
        yield segment


def _first_clause(tokens: Sequence[Token], after_comma: bool) -> list[Token]:
    """Up to the end of the first finite verb's segment, without the clauses embedded before it."""
    clause: list[Token] = []
    for segment in _segments(tokens):
        opens = segment[0] == tokens[0]
        is_embedded = segment[0].lower_ in SUBORDINATORS or (not opens and segment[0].tag_ in EMBEDDING_TAGS)
        if is_embedded and not (opens and after_comma):
            continue
        # A phrase such as "ohne zu zögern" is no part of a clause that follows it.
        if clause and after_comma and not any(t.dep_ == "sb" or t.lower_ in ("er", "sie") for t in clause):
            break
        clause += segment
        if _finite_verb(segment):
            break
    return clause


def _finite_verb(clause: Sequence[Token]) -> Token | None:
    if not clause:
        return None
    last = clause[-1]
    finite = [token for token in clause if token.tag_.endswith("FIN")]
    if last.i == len(last.doc) - 1:
        # The text breaks off, and "treffen" may be an infinitive that still waits for its "wollte".
        is_doubtful = (
            last.tag_ == "VVFIN" and last.lower_.endswith("n") and "Past" not in last.morph.get("Tense")
        )
        return next((verb for verb in finite if verb != last or not is_doubtful), None)
    # The tagger often takes a plural at the end for an infinitive or a participle.
    could_be_finite = last.tag_.endswith("INF") or (last.tag_ == "VVPP" and "ge" not in last.lower_[:-4])
    if len(finite) != 1 and could_be_finite and last.nbor(-1).lower_ != "zu":
        return finite[0] if finite else last
    return finite[-1] if finite and finite[-1] == last else next(iter(finite), None)


def _is_bound(token: Token) -> bool:
    """By a preposition, or as a name in quotation marks."""
    return token.nbor(-1).tag_ == "APPR" or token.nbor(-1).is_quote


def _is_attribute(token: Token) -> bool:
    return token.tag_ in ("CARD", "PIAT") or (
        token.tag_ == "ADJA" and token.lower_.endswith(("e", "en", "er", "es", "em"))
    )


def _noun_after(token: Token) -> Token | None:
    """The noun of which the token may be the determiner."""
    for following in token.doc[token.i + 1 :]:
        is_intensifier = (
            following.i + 1 < len(token.doc)
            and following.head == following.nbor()
            and _is_attribute(following.nbor())
        )
        if following.tag_ == "NN":
            return following
        if not _is_attribute(following) and not (is_intensifier and token.dep_ == "nk"):
            return None
    return None


def _is_singular_nominative(determiner: Token, noun: Token) -> bool:
    gender = "Masc" if determiner.lower_.endswith("r") else "Fem"
    adjectives = [token for token in noun.doc[determiner.i + 1 : noun.i] if token.tag_ == "ADJA"]
    agrees = noun.morph.get("Gender") in ([gender], []) and "Plur" not in noun.morph.get("Number")
    return agrees and all(adjective.lower_.endswith("e") for adjective in adjectives)


def _is_copular(clause: Sequence[Token]) -> bool:
    """As "sie der Mittelpunkt war", which has two nominatives."""
    return any(
        t.lower_ in ("ist", "war", "sei", "wäre", "sein", "wurde", "wird", "werden", "blieb") for t in clause
    )
