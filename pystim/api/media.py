"""What a report says of a study's pictures and sounds: those that models got, and those that they did not."""

import json
import re
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from pystim.elicitation.media import read_media
from pystim.elicitation.store import is_run
from pystim.elicitation.study import Study
from pystim.errors import PystimError, counted, in_prose
from pystim.inputs.files import is_table, read_file, split_sheet
from pystim.inputs.labels import as_text
from pystim.inputs.options import ReadingOptions, Wanted
from pystim.inputs.table import InputTable
from pystim.measures.sources import is_of_model
from pystim.report.result import Result
from pystim.report.thumbnails import Thumbnail
from pystim.tasks.attachments import PATCH_SIDE
from pystim.tasks.stimuli import ENDINGS, MEDIA_COLUMNS, OTHER_ENDINGS

MEDIA_ENDINGS = (*ENDINGS, *OTHER_ENDINGS, ".mp4", ".webm", ".mov")
MEDIA_FILE = f"(?i).+(?:{'|'.join(map(re.escape, MEDIA_ENDINGS))})"


def unseen_media(study: Study) -> list[str]:
    """Where a study that shows models nothing names pictures or sounds, as in "the column image"."""
    settings = study.settings
    designs = [settings.design, *settings.wordings.values()]
    words = _used_columns(json.dumps(designs))
    columns = [name for table in _tables(designs, study) for name in _media_columns(table, words)]
    return _places(columns, settings.collect)


def unseen_media_of_run(record: Mapping[str, Any], trials: pd.DataFrame) -> list[str]:
    """As the run recorded it, or else as its study file and its trials show."""
    if "unseen_media" in record:
        return list(record["unseen_media"])
    own = trials
    if "source" in trials:
        names = [model["source"] for model in record["models"]]
        sources = [one for one in trials["source"].unique() if any(is_of_model(one, name) for name in names)]
        own = trials[trials["source"].isin(sources)]
    words = _used_columns(record["study"])
    return _places(_media_columns(own, words), tomllib.loads(record["study"]).get("collect", {}))


def with_media(result: Result, tables: Sequence[InputTable]) -> Result:
    """With the thumbnails and the list of what the runs showed."""
    runs = [Path(table.name) for table in tables if "study" in table.record and is_run(Path(table.name))]
    shown = pd.concat([pd.DataFrame(), *map(read_media, runs)])
    if shown.empty:
        return result
    shown = shown.drop_duplicates(["label", "mark"])
    pictures = shown.dropna(subset="thumbnail")[["label", "mark", "thumbnail"]]
    return replace(
        result,
        thumbnails=[Thumbnail(*picture) for picture in pictures.to_numpy()],
        files=result.files | {"media.csv": shown.drop(columns="thumbnail")},
        methods=[_paragraph(shown.drop_duplicates("mark")), *result.methods],
    )


def _paragraph(shown: pd.DataFrame) -> str:
    is_sound, is_patch = shown["type"].str.startswith("audio"), shown["mark"].str.startswith("[patch")
    pictures = shown[~is_sound & ~is_patch]
    sentences = []
    if is_patch.any():
        sentences.append(
            f"Models were shown {counted(is_patch.sum(), 'color')}, each as a square of {PATCH_SIDE} by "
            f"{PATCH_SIDE} pixels in sRGB."
        )
    if len(pictures):
        longest = int(pictures[["width", "height"]].max(axis=None))
        sentences.append(
            f"Models were shown {counted(len(pictures), 'picture')} in sRGB, without file names or metadata. "
            f"The longest side had {longest:,} pixels."
        )
        changes = pictures["changes"].str.split(", ").explode().value_counts().drop("", errors="ignore")
        if len(changes):
            told = [
                f"{count:,} {'was' if count == 1 else 'were'} {change}" for change, count in changes.items()
            ]
            sentences.append(f"Of the pictures, {in_prose(told)}.")
    if not is_sound.all():
        sentences.append("A model's own preprocessing may scale or crop a picture further.")
    if is_sound.any():
        sentences.append(f"Models were played {counted(is_sound.sum(), 'sound')}, without file names.")
    return " ".join(sentences)


def sentence(sources: list[str], places: list[str]) -> str:
    return (
        f"Only text was sent, so {in_prose(sources)} answered without the pictures or sounds in "
        f"{in_prose(places)}."
    )


def _used_columns(design: str) -> set[str]:
    """A template's fields and the factors. These describe something, unless they plainly hold files."""
    return set(re.findall(r'[{"](\w+)(?:=[^"]*)?[}"]', design.lower()))


def _places(columns: list[str], collect: Mapping[str, Any]) -> list[str]:
    places = [f"the column {name}" for name in dict.fromkeys(columns)]
    if not places and collect.get("media"):
        return [f"the folder {collect['media']}"]
    return places


def _tables(designs: list[dict[str, Any]], study: Study) -> Iterator[pd.DataFrame]:
    named = (value for design in designs for value in design.values() if isinstance(value, str))
    for name in dict.fromkeys(name for name in named if len(name) < 250 and "\n" not in name):
        path = study.file(name)
        if is_table(path) and split_sheet(path)[0].is_file():
            try:
                yield read_file(path, Wanted(), ReadingOptions()).frame
            except PystimError:
                continue  # a prompt in a text file, and no table


def _media_columns(table: pd.DataFrame, used: set[str]) -> list[str]:
    found = []
    for name, column in table.items():
        cells = as_text(column.drop_duplicates().head(200))
        cells = cells[cells != ""]
        is_named = name.lower() in MEDIA_COLUMNS and name.lower() not in used
        if len(cells) and (is_named or cells.str.fullmatch(MEDIA_FILE).mean() > 0.5):
            found.append(name)
    return found
