"""What all readers share: the statuses, and getting at the answer behind any reasoning."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum
from typing import Generic, TypeVar

import pandas as pd

T = TypeVar("T")


class Status(StrEnum):
    OK = "ok"
    OUT_OF_RANGE = "out_of_range"
    AMBIGUOUS = "ambiguous"
    UNPARSABLE = "unparsable"
    EMPTY = "empty"
    TRUNCATED = "truncated"
    REFUSED = "refused"
    FILTERED = "filtered"
    FAILED = "failed"
    NOT_ASKED = "not_asked"


def are_statuses(labels: pd.Series, further: Collection[str] = ()) -> bool:
    """Whether a column `status` is pystim's, perhaps with a user's additions, or a survey platform's."""
    return bool(2 * labels.isin([*map(str, Status), *further]).sum() >= (labels != "").sum())


@dataclass(frozen=True)
class Reading(Generic[T]):
    status: Status
    value: T | None = None


BY_FINISH = {
    "length": Status.TRUNCATED,
    "max_tokens": Status.TRUNCATED,
    "refusal": Status.REFUSED,
    "content_filter": Status.FILTERED,
    "failed": Status.FAILED,
    "not_asked": Status.NOT_ASKED,
}
TAG = r"(?:think|thinking|thought|reasoning)"
OPENING = re.compile(rf"<{TAG}>|\[THINK\]", re.IGNORECASE)
CLOSING = re.compile(rf"</{TAG}>|\[/THINK\]", re.IGNORECASE)
REFUSAL = re.compile(
    r"\bI(?: am|'m)? (?:really |just )?(?:can ?not|can't|won't|will not|unable|not able|sorry|"
    r"must decline|refuse|apologize|do(?: not|n't) have the (?:ability|capability))\b|"
    r"\bas an? (?:AI|(?:large )?language model)\b|^sorry\b",
    re.IGNORECASE,
)
INTERJECTIONS = re.compile(
    r"\A(?:(?:(?:sure|sure thing|certainly|of course|ok|okay|alright|all right|hmm+|конечно)[,.!]|"
    r"(?:absolutely|great|got it|no problem)!)[.!]*\s*)+",
    re.IGNORECASE,
)
EMOJI = "\\u2600-\\u2bff\\u200d\\ufe0f\\U0001f000-\\U0001faff"


def without_reasoning(text: str) -> str | None:
    """The text after the last reasoning block; None if a block never closes."""
    *thoughts, answer = CLOSING.split(text)
    if OPENING.search(answer):
        return None
    if thoughts and not answer.strip() and OPENING.search(thoughts[0]):
        return OPENING.split(thoughts[0])[0]
    return answer


def read_free_text(text: str, finish: str = "stop") -> Reading[str]:
    """The answer. A truncated one keeps its text, for readers that can use part of it."""
    answer = without_reasoning(text)
    status = BY_FINISH.get(finish, Status.TRUNCATED if answer is None else Status.OK)
    answer = unicodedata.normalize("NFC", answer or "").replace("\u2019", "'").strip()
    if status == Status.OK and not answer:
        return Reading(Status.EMPTY)
    return Reading(status, answer if status in (Status.OK, Status.TRUNCATED) else None)


def undecorated(text: str) -> str:
    """Without Markdown and LaTeX emphasis."""
    text = re.sub(r"\\(?:boxed|textbf|text|mathbf|mathrm)\b|\\[()\[\]]", " ", text)
    return re.sub(r"[*`${}]|(?<!\w)_+|(?<!_)_+(?!\w)", "", text).strip()


def no_answer(text: str) -> Status:
    return Status.REFUSED if REFUSAL.search(text) else Status.UNPARSABLE
