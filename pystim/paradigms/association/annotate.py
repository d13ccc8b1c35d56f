"""From a table of replies, one to a row, to a table with one associate to a row."""

import functools
import logging
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from pystim.coding.reading import Reading, Status, read_number
from pystim.inputs.table import InputTable
from pystim.inputs.words import plurals, word_key
from pystim.paradigms import Replies
from pystim.paradigms.association.options import AnnotationOptions
from pystim.paradigms.association.rated_lists import NO_RATING, Associate, read_rated_list
from pystim.paradigms.hand_codes import read_or_take, with_lists

log = logging.getLogger(__name__)

Row = Mapping[str, Any]

REPEATS_CUE, SURPLUS, TOO_FEW = "repeats_cue", "surplus", "too_few"
# The statuses of words that are in the frame, though they have no rating.
UNRATED = (NO_RATING, str(Status.OUT_OF_RANGE), str(Status.AMBIGUOUS))
OF_THE_REQUEST = re.compile(r"task|associates|probabilities|mass|rating_\d+.*")


def repeats_cue(words: Iterable[str], cue: str) -> bool:
    forms = {word_key(cue), *plurals(word_key(cue))}
    return any(word_key(word) in forms for word in words)


def read_associates(
    text: str, finish: str, scale: tuple[float, float], wanted: int
) -> Reading[list[Associate]]:
    """A reply that was cut off counts only if it has all the words that were asked for."""
    reading = read_rated_list(text, finish, *scale)
    if reading.status == Status.TRUNCATED:
        is_whole = len(reading.value or []) >= wanted > 0
        return replace(reading, status=Status.OK) if is_whole else Reading(reading.status)
    return reading


def annotate(table: InputTable, options: AnnotationOptions) -> pd.DataFrame:
    # Each reply already stands in a row for each of its words, and ratings asked apart are only there.
    if all(map(table.find, ("word", "status"))):
        log.warning(
            "%s is already coded, and stays as it is. To code afresh, name the raw replies.", table.name
        )
        return table.frame
    is_run = "paradigm" in table.record
    known = {
        "source": table.frame["source"],
        "participant": table.labels("participant") if table.find("participant") else table.frame.index,
        "cue": table.labels("cue", required=True),
        "reply": table.raw_text("reply"),
        "finish": table.optional("finish"),
    }
    replies = table.with_others(known, ("word", "valence", "status", "position"))
    is_cue = replies["task"] == "cue" if is_run else pd.Series(False, replies.index)
    kept = [name for name in replies if not (is_run and OF_THE_REQUEST.fullmatch(name))]
    rows = [
        {name: reply[name] for name in kept} | row
        for reply in replies[~is_cue].to_dict("records")
        for row in _associates(reply, _scale(reply) if is_run else options.scale, is_run=is_run)
    ]
    words = pd.DataFrame(rows).astype({"valence": float, "position": float})
    if not is_run and "scale" in options.model_fields_set:
        words["scale_min"], words["scale_max"] = options.scale
    if is_cue.any():
        keys = [name for name in ("source", "participant", "cue", "persona", "wording") if name in replies]
        ratings = replies[is_cue]
        read = [
            read_number(
                row["reply"], row["finish"], low=_scale(row)[0], high=_scale(row)[1], ignore=[row["cue"]]
            )
            for row in ratings.to_dict("records")
        ]
        ratings = ratings[keys].assign(
            cue_valence=pd.Series([reading.value for reading in read], ratings.index, float),
            cue_status=[str(reading.status) for reading in read],
            cue_reply=ratings["reply"],
            cue_reading_rule=[reading.rule for reading in read],
            cue_reading_evidence=[reading.evidence for reading in read],
        )
        words = words.merge(ratings, "left", keys)
    first = [
        name
        for name in ("source", "participant", "cue", "position", "word", "valence", "cue_valence", "status")
        if name in words
    ]
    return words[[*first, *words.columns.drop(first)]]


def _scale(reply: Row) -> tuple[float, float]:
    return float(reply["scale_min"]), float(reply["scale_max"])


def _associates(reply: Row, scale: tuple[float, float], *, is_run: bool) -> Iterator[dict[str, Any]]:
    wanted = int(reply["associates"]) if is_run else 0
    reading, grounds = read_or_take(reply, lambda text, finish: read_associates(text, finish, scale, wanted))
    if not reading.value:
        yield {"position": None, "word": "", "valence": None, "status": str(reading.status)} | grounds
        return
    is_repeat = repeats_cue([one.word for one in reading.value[: wanted or None]], reply["cue"])
    is_apart = is_run and isinstance(reply.get("rating_1"), str)
    for position, (word, rating, status) in enumerate(reading.value, start=1):
        if is_apart and position <= wanted:
            name = f"rating_{position}"
            own = read_number(
                reply[name], reply[f"{name}_finish"], low=scale[0], high=scale[1], ignore=[word]
            )
            grounds = grounds | {"valence_reading_rule": own.rule, "valence_reading_evidence": own.evidence}
            rating, status = own.value, str(own.status) if own.status in ("ok", *UNRATED) else NO_RATING
        if is_apart and len(reading.value) < wanted:
            status = TOO_FEW
        status = SURPLUS if 0 < wanted < position else REPEATS_CUE if is_repeat else status
        yield {"position": position, "word": word, "valence": rating, "status": status} | grounds


def has_answer(table: InputTable) -> pd.Series:
    """A status may be about the word's rating alone."""
    answers = table.optional("valence").where(table.optional("status").isin(UNRATED), table.optional("word"))
    return answers != ""


def replies(table: InputTable, options: AnnotationOptions) -> Replies | None:
    if not table.find("reply"):
        return None
    shown = pd.DataFrame(
        {"cue": table.optional("cue"), "reply": table.raw_text("reply"), "finish": table.optional("finish")}
    )
    # A coded table has each reply once for each of its words.
    shown = shown[(table.optional("task") != "cue") & table.optional("position").isin(["", "1"])]
    scale = _scale(table.frame.iloc[0].to_dict()) if table.find("scale_min") else options.scale
    found = (
        read_rated_list(*reply, *scale).value or []
        for reply in zip(shown["reply"], shown.pop("finish"), strict=True)
    )
    words = [
        ", ".join(word if rating is None else f"{word} {rating:g}" for word, rating, _ in own)
        for own in found
    ]
    codes = pd.DataFrame({"words": words}, shown.index)
    return Replies(shown, codes, functools.partial(with_lists, table), are_lists=True)
