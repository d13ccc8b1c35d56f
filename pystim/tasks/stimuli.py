"""The pictures, sounds and patches that a design shows in place of its stimuli's words."""

import itertools
import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

import pandas as pd
from pydantic import Field, model_validator

from pystim.errors import PystimError, listing
from pystim.inputs.table import InputTable
from pystim.inputs.text import clean_label, natural_key
from pystim.tasks.content import (
    LONGEST_SIDE,
    Attachment,
    Content,
    Image,
    Media,
    Part,
    Patch,
    Sound,
    StudyImage,
    is_color,
)
from pystim.validation import Checked

log = logging.getLogger(__name__)

MEDIA_COLUMNS = ("image", "sound")
ENDINGS = (*Image.TYPES, *Sound.TYPES)
OTHER_ENDINGS = (".tif", ".tiff", ".bmp", ".heic", ".avif", ".svg", ".flac", ".aif", ".aiff")


class Showing(Checked):
    """The keys of a [design] that show its stimuli to models. docs/images.md describes them."""

    media: str | None = Field(None, min_length=1)
    patches: bool = False
    image_size: int = Field(LONGEST_SIDE, ge=16, le=8000)

    @model_validator(mode="after")
    def _size_applies(self) -> Self:
        if "image_size" in self.model_fields_set and not self.media:
            raise ValueError('image_size is for pictures. Name their folder, as in media = "images".')
        return self


@dataclass(frozen=True)
class Shown:
    """By label, the stimuli that models and people both see or hear. It is empty if models get words."""

    by_label: Mapping[str, Attachment] = field(default_factory=dict)

    @classmethod
    def of(cls, design: Showing, base: Path, files: Mapping[str, str], colors: Mapping[str, str]) -> "Shown":
        """`files` has every label, with the name of its file or else an empty text."""
        if design.patches and design.media:
            raise PystimError("A stimulus is a patch or a file. Remove either patches or media.")
        if design.patches:
            codes = {label: colors.get(label) or label for label in files}
            if plain := [label for label, code in codes.items() if not is_color(code)]:
                raise PystimError(
                    f"patches needs each stimulus's color, and {listing(plain, 3)} has none. Write colors as "
                    "in #1e90ff."
                )
            return cls({label: Patch(code, label) for label, code in codes.items()})
        if not design.media:
            return cls()
        names = {label: name or label for label, name in files.items()}
        found = named_media(names.values(), base / design.media)
        shown = {label: as_in_study(found[name], label, design) for label, name in names.items()}
        _refuse_copies(shown)
        return cls(shown)

    def __bool__(self) -> bool:
        return bool(self.by_label)

    def key(self, label: str) -> str:
        """What a run knows the stimulus by, so that a renamed file is not asked about again."""
        shown = self.by_label.get(label)
        return str(shown) if isinstance(shown, Media) else label

    def mark(self, label: str, words: str) -> str:
        """What fills a template's field for the stimulus."""
        return str(self.by_label[label]) if self else words

    def prompt(self, text: str, labels: Iterable[str]) -> Content:
        return with_attachments(text, [self.by_label[label] for label in labels]) if self else text


def as_in_study(media: Media, label: str, design: Showing) -> Media:
    return StudyImage(media.path, label, design.image_size) if isinstance(media, Image) else media


def _refuse_copies(shown: Mapping[str, Media]) -> None:
    first: dict[str, str] = {}
    for label, media in shown.items():
        if (other := first.setdefault(str(media), label)) != label:
            raise PystimError(
                f"The stimuli {other!r} and {label!r} have the same content, {media.path}. Remove one of "
                "them."
            )


def with_attachments(text: str, attachments: Sequence[Attachment]) -> Content:
    """Each takes the place of its mark in the text. One that has no place there comes first."""
    by_mark = {str(attachment): attachment for attachment in attachments}
    if not by_mark:
        return text
    if named := re.search(rf"\S+(?:{'|'.join(map(re.escape, ENDINGS))})\b", text, re.IGNORECASE):
        raise PystimError(
            f"A prompt would give away the name of the file {named[0]}. To show that file, put it in a "
            "column whose name starts with image or sound."
        )
    pieces = re.split(f"({'|'.join(map(re.escape, by_mark))})", text)
    parts: list[Part] = [attachment for attachment in attachments if str(attachment) not in pieces]
    return parts + [by_mark.get(piece, piece) for piece in pieces if piece.strip()]


def without_marks(text: str, attachments: Iterable[Attachment]) -> str:
    """For people, who see the stimuli below the question."""
    for mark in map(str, attachments):
        text = re.sub(rf"(?m)^ *{re.escape(mark)} *$\n?", "", text).replace(mark, "this")
    return text.strip()


def file_names(table: InputTable) -> pd.Series:
    """Each row's cell in the column image or else sound. It is empty if there is none."""
    images, sounds = map(table.optional, MEDIA_COLUMNS)
    return images.where(images != "", sounds)


def labels_in_folder(folder: Path) -> list[str]:
    """For a design that has no list of stimuli but its folder."""
    labels = sorted((clean_label(path.stem) for path in media_files(folder).values()), key=natural_key)
    if not labels:
        raise PystimError(f"{folder} holds no image or sound. Their names end in {', '.join(ENDINGS)}.")
    others = [path for path in folder.glob("[!.]*") if path.is_dir() or path.suffix.lower() in OTHER_ENDINGS]
    if others:
        log.warning(
            "%s is left out of the stimuli, which are the files directly in %s that end in %s.",
            listing(sorted(path.name for path in others)), folder, ", ".join(ENDINGS),
        )  # fmt: skip
    if twice := sorted({label for label, after in itertools.pairwise(labels) if label == after}):
        raise PystimError(f"{folder} has several files called {listing(twice)}. Keep one of each.")
    return labels


def media_files(folder: Path) -> dict[str, Path]:
    """The images and sounds directly in a folder, by name."""
    if not folder.is_dir():
        raise PystimError(f"media: there is no folder {folder}. Check its name.")
    # A Mac leaves a hidden ._salt.png beside salt.png on a stick or in an archive.
    return {path.name: path for path in sorted(folder.glob("[!.]*")) if _is_media_in(folder, path)}


def _is_media_in(folder: Path, path: Path) -> bool:
    """Study files get shared, so neither a link nor a name may lead out of the folder."""
    is_media = path.suffix.lower() in ENDINGS and path.is_file()
    return is_media and path.resolve().is_relative_to(folder.resolve())


def named_media(names: Iterable[str], folder: Path) -> Mapping[str, Media]:
    """By name, the file that has it, with or without its ending. One in a subfolder needs its ending."""
    names, files = list(names), media_files(folder)
    paths = {clean_label(path.stem): path for path in files.values()} | files
    stems = Counter(clean_label(path.stem) for path in files.values())
    for name in names:
        if stems[name] > 1 and name not in files:
            log.warning("%s has several files called %r, and %s is used.", folder, name, paths[name].name)
        if name not in paths and _is_media_in(folder, path := folder / name.replace("\\", "/")):
            paths[name] = path
    if absent := [name for name in names if name not in paths]:
        raise PystimError(
            f"{folder} has no image or sound named {listing(absent)}. Add one for each, ending in "
            f"{', '.join(ENDINGS)}."
        )
    return {name: _as_media(paths[name]) for name in names}


def _as_media(path: Path) -> Media:
    return Sound(path) if path.suffix.lower() in Sound.TYPES else Image(path)
