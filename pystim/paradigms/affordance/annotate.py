"""From replies to a table with one object and action to a row."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from pystim.coding.reading import GROUNDS, Reading, Status, read_choice, read_free_text
from pystim.coding.reading.text import committed_part
from pystim.coding.responses import Selection
from pystim.elicitation.requests import SCORED
from pystim.elicitation.runs import REASONING, reply_at
from pystim.errors import PystimError, listing
from pystim.inputs.personas import persona_columns
from pystim.inputs.table import InputTable
from pystim.inputs.words import word_key
from pystim.paradigms import Replies
from pystim.paradigms.affordance import materials
from pystim.paradigms.affordance.heights import read_height
from pystim.paradigms.affordance.numbered import NUMBERED, NumberedSelection
from pystim.paradigms.affordance.options import AnnotationOptions
from pystim.paradigms.hand_codes import list_entries, with_codes

Row = dict[str, Any]


def annotate(table: InputTable, options: AnnotationOptions) -> pd.DataFrame:
    if "paradigm" in table.record and table.find("actions"):
        carried = [*persona_columns(table), *table.frame.columns.intersection(["wording"])]
        return pd.DataFrame(
            row | {name: conversation[name] for name in carried}
            for conversation in table.frame.to_dict("records")
            for row in _of_run(conversation)
        )
    # Probabilities and people's judgments have no reply to code, and numbers mean nothing without their list.
    has_reply = (table.optional("reply") != "") & (table.optional(NUMBERED).str.casefold() != "true")
    if table.find("afforded") and table.find("object") and not has_reply.all():
        again = annotate(replace(table, frame=table.frame[has_reply]), options) if has_reply.any() else None
        kept = table.frame[~has_reply]
        return pd.concat([again, kept if table.find("status") else kept.assign(status="ok")]).sort_index()
    known = {"action": table.labels("action", required=True), "reply": table.raw_text("reply")}
    replies = table.with_others(
        {"source": table.frame["source"], **known}, ("afforded", "status", "object", *GROUNDS)
    )
    sizes = materials.read_objects(options.objects) if options.objects else materials.built_in_objects()
    finishes = table.optional("finish")
    if table.find("object"):
        labels = table.labels("object", required=True)
        offered = tuple(labels.unique())
        coded = [_of_object(*row, offered) for row in zip(known["reply"], finishes, labels, strict=True)]
        return replies.assign(object=labels).join(pd.DataFrame(coded, replies.index))
    rows = []
    for reply, finish, listed in zip(
        replies.to_dict("records"), finishes, table.optional("offered"), strict=True
    ):
        offered = tuple(filter(None, map(str.strip, re.split("[,;|]", listed)))) or tuple(sizes.index)
        reading = Selection(offered).read(reply["reply"], finish)
        rows += [reply | {"object": label} | _coded(reading, label) for label in offered]
    return pd.DataFrame(rows)


def _coded(reading: Reading[list[str]], label: str) -> Row:
    return {
        "afforded": np.nan if reading.value is None else float(label in reading.value),
        "status": str(reading.status),
        **reading.grounds(),
    }


def _of_object(reply: str, finish: str, label: str, offered: tuple[str, ...]) -> Row:
    """The reply may be a list of objects, or a yes or no about this one."""
    reading = Selection(offered).read(reply, finish)
    answer = committed_part(read_free_text(reply, finish).value or "")
    if re.match(r"\W*(?:yes|no)\b(?! objects?| items?)", answer, re.IGNORECASE):
        verdict = read_choice(reply, finish, options=("yes", "no"))
        picked = {"yes": [label], "no": []}
        reading = verdict.holding(picked.get(verdict.value or ""))
    return _coded(reading, label)


def _of_run(conversation: Mapping[str, Any]) -> Iterator[Row]:
    sizes = json.loads(conversation["objects"])
    shared = {name: conversation[name] for name in ("source", "participant", "condition")}
    checked: Row = {}
    if isinstance(height := conversation.get("height"), str) and conversation["height_finish"] != SCORED:
        checked = {"height_cm": read_height(height, conversation["height_finish"]), "height_reply": height}
    for position, (action, numbers) in enumerate(json.loads(conversation["actions"])):
        turn = reply_at(conversation, position)
        reply, finish = turn["reply"], turn["finish"]
        offered = tuple(sizes[number][0] for number in numbers)
        if finish == SCORED:
            probabilities = json.loads(turn["probabilities"])
            coded = [
                {"afforded": probabilities[label], "status": str(Status.OK), "measure": "probability"}
                for label in offered
            ]
        else:
            is_numbered = conversation.get(NUMBERED) is True
            reading = (NumberedSelection if is_numbered else Selection)(offered).read(reply, finish)
            said = {name: turn[name] for name in ("reply", "attempts", REASONING) if name in turn}
            if is_numbered:
                said[NUMBERED] = True
            coded = [_coded(reading, label) | said for label in offered]
        for place, (number, own) in enumerate(zip(numbers, coded, strict=True), start=1):
            described = dict(zip(["object", *materials.SIZES], sizes[number], strict=True))
            yield shared | {"action": action} | described | own | checked | {"list_position": place}


def replies(table: InputTable, options: AnnotationOptions) -> Replies | None:
    if not table.find("reply"):
        return None
    coded = replace(table, frame=annotate(table, options).reset_index(drop=True))
    keys = {name: coded.optional(name) for name in ("source", "participant", "condition", "action")}
    rows = pd.DataFrame(keys | {"reply": coded.raw_text("reply") if coded.find("reply") else ""})
    rows = rows.assign(
        offered=coded.labels("object"), objects=coded.labels("object").where(coded.numbers("afforded") == 1)
    )
    groups = rows[rows["reply"] != ""].groupby([*keys, "reply"], sort=False)
    listed = groups.agg(lambda labels: ", ".join(labels.dropna())).reset_index()

    def recoded(given: pd.DataFrame) -> pd.DataFrame:
        # Each reply stands in a row for each of its objects.
        numbers = groups.ngroup()
        numbers = numbers[numbers.isin(given.index)]
        own = given.loc[numbers].set_axis(numbers.index)
        afforded = map(_is_picked, rows["offered"][own.index], own["objects"], listed["offered"][numbers])
        return with_codes(coded.frame, own.drop(columns="objects").assign(afforded=list(afforded)))

    return Replies(listed[["action", "offered", "reply"]], listed[["objects"]], recoded, are_lists=True)


def _is_picked(label: str, written: str, offered: str) -> float:
    """Whether a coder lists the object."""
    picked = {word_key(entry) for entry in list_entries(written)}
    if unknown := picked - set(map(word_key, offered.split(","))):
        raise PystimError(f"The coded sheet names {listing(unknown)}, which was not offered. Correct it.")
    return float(word_key(label) in picked)
