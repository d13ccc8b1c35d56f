"""The subject and the first anaphor of an English continuation."""

from collections.abc import Sequence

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

NOMINATIVES = {"he": "m", "she": "f", "they": BOTH}
PRONOUNS = NOMINATIVES | {"him": "m", "her": "f", "them": BOTH}
SUBJECT_ROLES = ("nsubj", "nsubjpass", "csubj", "expl")
SUBORDINATORS = {
    "when",
    "whenever",
    "if",
    "although",
    "though",
    "while",
    "as",
    "after",
    "before",
    "once",
    "since",
}
INVERTING = ("did", "was", "were", "had")
FINITE_TAGS = ("VBD", "VBP", "VBZ", "MD")
# After these words, "'s" is "is" or "has". Before anything else, a name with it is a possessive.
AFTER_CONTRACTION = ("DET", "ADV", "PART", "AUX")


def read(tokens: Sequence[Token], sentence: Sentence, *, after_comma: bool) -> Clause:
    """`after_comma` says that no connective comes first, so that a relative clause may."""

    def mention(token: Token) -> Mention | None:
        if after_comma and token == tokens[0] and token.lower_ in ("who", "whom"):
            return Mention("object", "other")
        return _mention(token, sentence)

    subject = _subject(tokens, sentence, after_comma)
    found = mention(subject) if subject else None
    if (
        subject
        and found
        and word_at(subject.doc, subject.i + 1) == "and"
        and subject.i + 2 < len(subject.doc)
    ):
        found = together(found, mention(subject.nbor(2)), sentence)
    # In "admired John, and so asked him out", the clause shares the prompt's subject.
    if (
        sentence.connective.endswith("so")
        and tokens
        and tokens[0].tag_ == "VBD"
        and tokens[0].lower_ not in INVERTING
    ):
        found = Mention("subject", "other")
        return Clause(found, [found, *in_order(tokens, mention, None, None)], True)
    has_verb = any(token.tag_ in FINITE_TAGS for token in _opening(tokens))
    return Clause(found, in_order(tokens, mention, subject, found), subject is not None or has_verb)


def _opening(tokens: Sequence[Token]) -> Sequence[Token]:
    """Up to the first comma or embedded clause."""
    stops = (
        i for i, t in enumerate(tokens) if i and (t.text == "," or t.dep_ == "mark" or t.tag_[:1] == "W")
    )
    return tokens[: next(stops, None)]


def _mention(token: Token, sentence: Sentence) -> Mention | None:
    word, following = token.lower_, word_at(token.doc, token.i + 1)
    if word in PRONOUNS:
        return None if token.tag_ == "PRP$" and word == "her" else Mention(PRONOUNS[word], "pronoun")
    # "both", "the two" or "both of them", but not "both parents".
    is_pair = word == "both" or (word == "two" and word_at(token.doc, token.i - 1) == "the")
    if is_pair and (token.dep_ in SUBJECT_ROLES or following == "of"):
        return (
            Mention(BOTH, "other") if following != "of" or word_at(token.doc, token.i + 2) == "them" else None
        )
    if following == "'s":
        after = token.doc[token.i + 2 : token.i + 3]
        if token.nbor().tag_ == "POS" and not any(t.pos_ in AFTER_CONTRACTION for t in after):
            return None
    return named(token, sentence)


def _subject(tokens: Sequence[Token], sentence: Sentence, after_comma: bool) -> Token | None:
    if not tokens:
        return None
    first = tokens[0]
    if first.lower_ in NOMINATIVES or (
        after_comma and first.lower_ == "who" and not _has_own_subject(tokens)
    ):
        return first
    if first.lower_ == "of":  # "because of"
        return None
    if _mention(first, sentence) and first.lower_ not in PRONOUNS:
        return first
    subjects = [token for token in tokens if token.dep_ in SUBJECT_ROLES or token.lower_ in NOMINATIVES]
    if after_comma and first.lower_ in ("who", "whom"):
        return next((token for token in subjects if token != first), None)
    if after_comma:  # a clause further on, as after an apposition, is not the first
        subjects = [token for token in subjects if token in _opening(tokens)]
    elif SUBORDINATORS & {token.lower_ for token in tokens[:2]}:
        # "because when she came, he left": the clause of "because" is the second one.
        is_fronted = bool(subjects) and all(token.text != "," for token in tokens if token.i < subjects[0].i)
        subjects = subjects[is_fronted:]
    for token in subjects:
        if any(
            earlier.tag_ in FINITE_TAGS and earlier.pos_ != "AUX"
            for earlier in _stretch_before(token, tokens)
        ):
            return None  # a clause without a subject of its own came first
        if not _is_embedded(token, tokens):
            return token
    return None


def _stretch_before(token: Token, tokens: Sequence[Token]) -> Sequence[Token]:
    return [earlier for earlier in tokens[:2] if earlier.i < token.i]


def _is_embedded(subject: Token, tokens: Sequence[Token]) -> bool:
    """Whether it is the subject of a clause within a phrase, as in "the way she smiled"."""
    verb = subject.head
    if subject.left_edge.i <= tokens[0].i:
        return False
    return (
        verb.dep_ in ("relcl", "acl", "pcomp", "csubj", "ccomp", "advcl")
        and verb.head.i >= tokens[0].i
        and (verb.head.i < subject.i or verb.dep_ == "csubj")
        and not any(t.text == "," and t.i == subject.left_edge.i - 1 for t in tokens)
    )


def _has_own_subject(tokens: Sequence[Token]) -> bool:
    """Whether a relative clause has a subject of its own, as "who she admired" does."""
    return len(tokens) > 1 and (tokens[1].lower_ in NOMINATIVES or tokens[1].dep_ in SUBJECT_ROLES)
