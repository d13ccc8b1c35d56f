"""What a paradigm asks, and what a backend is sent and returns."""

import functools
import hashlib
import json
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

Message = dict[str, str]

SCORED = "scored"
"""The finish of the reply to a cloze."""


def shuffled(labels: Iterable[str], *key: object) -> list[str]:
    """An order that depends only on `key`, in every version of Python, so that stored runs resume."""
    return sorted(labels, key=lambda label: hashlib.sha256(json.dumps([key, label]).encode()).digest())


@functools.cache
def scale_points(scale: tuple[float, float]) -> tuple[str, ...]:
    """The whole numbers of a scale of 3 to 11 points; for any other, 11 even steps."""
    low, high = map(float, scale)
    if low.is_integer() and high.is_integer() and 2 <= high - low <= 10:
        return tuple(str(point) for point in range(int(low), int(high) + 1))
    points = [round(low + step * (high - low) / 10, 6) for step in range(11)]
    decimals = max(len(f"{point:g}".partition(".")[2]) for point in points)
    return tuple(f"{point:.{decimals}f}" for point in points)


def turn_name(position: int) -> str:
    """For a conversation of many alike turns, counted from 0."""
    return f"turn_{position + 1}" if position else "reply"


class Cloze(NamedTuple):
    """A text whose gap a model fills by giving each option's probability."""

    prefix: str = ""
    options: tuple[str, ...] = ()
    """Without any, such a model passes the turn over."""
    suffix: str = ""
    dropout: bool = False


@dataclass(frozen=True)
class Turn:
    name: str
    """The column that the reply goes in."""
    prompt: str
    max_tokens: int
    stop: tuple[str, ...] = ()
    """Where a base model's answer ends. Chat models end theirs themselves."""
    options: tuple[str, ...] = ()
    """The possible answers, for forced choice and for option probabilities."""
    is_valid: Callable[[str, str], bool] | None = None
    """Given the text and finish of a reply, whether it needs no second attempt."""
    chat_prompt: str = ""
    """What a chat model is sent in place of the prompt, in a turn that stands alone."""
    openings: tuple[str, ...] = ()
    """A local model is made to start with one of these words. Others must be told in the prompt."""
    always_score: bool = False
    """Whether a local model gives the options' probabilities when it writes freely, too."""
    to_score: tuple[str, ...] = ()
    """Pieces of text that a local model scores after the prompt. The reply lists their log-probabilities."""
    speaker: str = ""
    """Another model of the study, which answers this turn in place of the trial's own."""
    fill: Callable[[str, Sequence[tuple[str, str]]], str] | None = None
    """Completes a prompt, given the text and finish of the earlier replies. The turn then stands alone."""
    cloze: Cloze | None = None
    """What a local model with no chat format gets in place of the conversation."""
    goes_on: bool = False
    """Whether the conversation continues after a last attempt that is invalid."""
    is_greedy: bool = False
    """Whether it is asked at temperature 0, whatever the model's setting."""

    def accepts(self, text: str, finish: str) -> bool:
        return self.is_valid is None or finish == SCORED or self.is_valid(text, finish)


@dataclass(frozen=True)
class Quota:
    """A cell's trials are asked in order, only until `size` of them have a reply that counts."""

    cell: tuple[str, ...]
    size: int
    counts: Callable[[str, str], bool]
    """Given the text and finish of the first reply."""
    is_spare: bool
    """Whether the trial comes after the cell's first `size`, and so may never be needed."""


@dataclass(frozen=True)
class Trial:
    """One conversation."""

    item: tuple[str, ...]
    """What is asked about. With the repetition it tells trials apart, even if their prompts agree."""
    repetition: int
    fields: Mapping[str, Any]
    """The trial's columns in the table of replies."""
    turns: tuple[Turn, ...]
    quota: Quota | None = None
    then: "Callable[[str, str], Iterable[Trial]] | None" = None
    """Given the text and finish of a valid first reply, the trials that are built on it."""
    stand_in: str = ""
    """A likely reply, from which a dry run builds those trials."""


@dataclass(frozen=True)
class Request:
    step: str
    """A hash of the settings, item, repetition and conversation so far."""
    attempt: int
    messages: tuple[Message, ...]
    turn: Turn

    @property
    def id(self) -> str:
        return f"{self.step}-{self.attempt}"

    @property
    def seed(self) -> int:
        """Different for each repetition and attempt, and small enough for every server."""
        return (int(self.step[:12], 16) + self.attempt * 2_654_435_761) % 2**31

    @property
    def as_chat(self) -> tuple[Message, ...]:
        if not self.turn.chat_prompt:
            return self.messages
        return (*self.messages[:-1], {"role": "user", "content": self.turn.chat_prompt})

    @property
    def as_document(self) -> str:
        """The conversation as one text, for a model that only continues text."""
        parts = [self.messages[0]["content"]]
        for message in self.messages[1:]:
            is_reply = message["role"] == "assistant"
            parts.append(f" {message['content'].strip()}" if is_reply else f"\n{message['content']}")
        return "".join(parts).rstrip(" ")


@dataclass(frozen=True)
class Reply:
    text: str
    finish: str
    """`stop`, `length`, `refusal`, `content_filter`, or whatever else a server calls it."""
    sent: Mapping[str, Any]
    received: Mapping[str, Any] = field(default_factory=dict)
    model_version: str = ""
    fingerprint: str = ""
    request_id: str = ""
    input_tokens: int | None = None
    output_tokens: int | None = None
    probabilities: Mapping[str, float | None] | None = None
    """Of the turn's options, before temperature. None for one whose probability is unknown."""
    seconds: float | None = None


@dataclass(frozen=True)
class Failure:
    """A request that got no reply. It is asked again when the study is run again."""

    error: str
