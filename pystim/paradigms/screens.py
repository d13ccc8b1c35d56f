"""What a paradigm shows to people: the counterpart of a model's trials."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

from pydantic import Field

from pystim.elicitation.templates import Template
from pystim.elicitation.trials import Turn, shuffled
from pystim.errors import PystimError, listing
from pystim.inputs.text import clean_label, read_text
from pystim.validation import Checked

T = TypeVar("T")
Kind = Literal["info", "rating", "choice", "several", "text", "timed_list", "typing", "marking", "pair"]
Row = dict[str, Any]

IMAGES = {
    ".png": "image/png",
    ".jpg": "image/jpeg",
    ".jpeg": "image/jpeg",
    ".gif": "image/gif",
    ".webp": "image/webp",
}
SOUNDS = {".wav": "audio/wav", ".mp3": "audio/mpeg", ".ogg": "audio/ogg", ".m4a": "audio/mp4"}


class CollectSettings(Checked):
    """A study's [collect]. docs/collect.md describes the keys."""

    consent: str = Field(min_length=1)
    instructions: str = ""
    completion_code: str | None = None
    completion_url: str | None = Field(None, pattern="^https://")
    max_participants: int = Field(1000, ge=1)
    language: str = Field("en", pattern="^[A-Za-z-]{2,12}$")
    texts: dict[str, str] = Field(default={})


class TrialSettings(CollectSettings):
    """For paradigms that show one stimulus after another."""

    question: str | None = None
    trials: int | None = Field(None, ge=1)
    media: str | None = None

    def asking(self, built_in: str, **values: object) -> str:
        return Template(self.question or built_in, "[collect], question", values).fill(**values)


@dataclass(frozen=True)
class Screen:
    kind: Kind
    prompt: str = ""
    stimuli: Sequence[Mapping[str, str]] = ()
    """Each has one of `text`, `color` and `file`."""
    options: Sequence[str] = ()
    anchors: Sequence[str] = ()
    boxes: int = 1
    seconds: float = 0
    history: Sequence[str] = ()
    """The words so far, of a list that is being predicted."""
    key: str | None = None
    """The right answer, for feedback afterward."""
    about: Sequence[int] = ()
    """How many screens back, and which of its boxes, the answer is that this one shows."""
    fields: Row = field(default_factory=dict)
    """The trial's columns. Like `key`, they never reach the browser."""

    @property
    def text(self) -> str:
        return json.dumps(asdict(self))


class Answer(NamedTuple):
    screen: Screen
    value: Any
    """An option's number, several of them, texts, or None for a screen that was not finished."""
    seconds: float
    entries: Sequence[tuple[str, float]] = ()
    """A timed list's words, with the seconds since its start."""

    @property
    def chosen(self) -> str:
        return self.screen.options[self.value]


class Seat(NamedTuple):
    slot: int
    """The place in the counterbalancing. One that is abandoned is given out again."""
    key: tuple[int, int]
    """Differs for each participant, and seeds their orders."""

    def shuffle(self, items: Sequence[T], *more: object) -> list[T]:
        return [items[int(i)] for i in shuffled(map(str, range(len(items))), *self.key, *more)]

    def deal(self, items: Sequence[T], count: int | None) -> list[tuple[T, int]]:
        """The next `count` of one shuffled deck, so that all are seen equally often, each with its pass."""
        count, deck = min(count or len(items), len(items)), Seat(0, (self.key[0], 0)).shuffle(items)
        places = range(self.slot * count, (self.slot + 1) * count)
        return self.shuffle([(deck[place % len(deck)], place // len(deck)) for place in places])


@dataclass(frozen=True)
class Script:
    screens: Callable[[Seat], Sequence[Screen]]
    partner: Callable[[Row, Sequence[str]], Turn] | None = None
    """Given a pair screen's fields and the words so far, what a model is asked."""


def text_or_file(given: str, folder: Path) -> str:
    if given.lower().endswith((".txt", ".md")) and "\n" not in given:
        if not (text := read_text(folder / given).strip()):
            raise PystimError(f"{folder / given} is empty. Write the text in it.")
        return text
    if re.fullmatch(r"[^\n]{1,100}\.(?:docx?|pdf|html?|rtf|odt)", given, re.IGNORECASE):
        raise PystimError(f"[collect]: pystim cannot show {given}. Save it as plain text, in a .txt file.")
    return given.strip()


def media_files(folder: Path) -> dict[str, Path]:
    """The images and sounds directly in a folder, by name. A link that leads out of it is none."""
    if not folder.is_dir():
        raise PystimError(f"[collect], media: there is no folder {folder}. Check its name.")
    files = (path for path in sorted(folder.iterdir()) if path.suffix.lower() in IMAGES | SOUNDS)
    return {path.name: path for path in files if path.is_file() and path.resolve().parent == folder.resolve()}


def as_stimuli(
    plain: Mapping[str, Mapping[str, str]], media: str | None, folder: Path
) -> dict[str, Mapping[str, str]]:
    """By label: the file in `media` that has the label as its name, or without `media` the plain form."""
    if not media:
        return dict(plain)
    files = media_files(folder / media)
    names = {clean_label(path.stem): name for name, path in files.items()} | {name: name for name in files}
    if absent := [label for label in plain if label not in names]:
        raise PystimError(
            f"{folder / media} has no image or sound named {listing(absent)}. Add one for each, ending in "
            f"{', '.join(IMAGES | SOUNDS)}."
        )
    return {label: {"file": names[label]} for label in plain}


def one_row_each(column: str) -> Callable[[Iterable[Answer]], Iterator[Row]]:
    """For screens that each have one option or one text as their answer."""

    def rows(answers: Iterable[Answer]) -> Iterator[Row]:
        for answer in (answer for answer in answers if answer.screen.fields):
            value = answer.chosen if answer.screen.options else answer.value[0]
            yield answer.screen.fields | {column: value, "rt": answer.seconds}

    return rows
