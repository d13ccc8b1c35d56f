"""Reading a run as a table."""

import json
import sqlite3
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from pystim.elicitation import store as stores
from pystim.elicitation.conversations import ASKED, SPARE, speaker_of, stored_replies
from pystim.elicitation.provenance import Observed, reasoning_of, record_of
from pystim.elicitation.requests import turn_name
from pystim.elicitation.store import Store
from pystim.errors import PystimError
from pystim.inputs.personas import persona_columns
from pystim.inputs.table import InputTable

REASONING = "model_reasoning"
REPLY_FACTS = ("finish", "attempts", "probabilities", "mass", REASONING)


@dataclass(frozen=True)
class Run:
    """A run folder. It can be passed wherever a path can."""

    folder: Path
    pending: int
    """Requests that wait in a provider's batches."""

    def __fspath__(self) -> str:
        return str(self.folder)


def read_run(folder: Path) -> tuple[pd.DataFrame, dict[str, Any]]:
    """One row per trial with the last attempt at each turn, and a record of how the run was made."""
    rows: list[dict[str, Any]] = []
    record = _read(folder, rows.append, unasked=True)
    return pd.DataFrame(rows, index=range(1, len(rows) + 1)), record


def one_row_per_question(run: InputTable) -> pd.DataFrame:
    """For a run whose questions have columns of their own."""
    shared = run.frame.columns.intersection(
        ["source", "participant", "persona", "wording", *persona_columns(run)]
    )
    rows = []
    for conversation in run.frame.to_dict("records"):
        for position, columns in enumerate(json.loads(conversation[ASKED])):
            rows.append(
                {name: conversation[name] for name in shared} | columns | reply_at(conversation, position)
            )
    return pd.DataFrame(rows, range(1, len(rows) + 1))


def reply_at(conversation: Mapping[str, Any], position: int) -> dict[str, Any]:
    """From a row of `read_run`, one reply's columns under the names that the first reply's have."""
    name = turn_name(position)
    prefix = f"{name}_" if position else ""
    facts = [fact for fact in REPLY_FACTS if prefix + fact in conversation]
    return {"reply": conversation[name]} | {fact: conversation[prefix + fact] for fact in facts}


def read_warnings(folder: Path, *, unasked: bool = False) -> list[str]:
    return _read(folder, lambda _: None, unasked=unasked)["warnings"]


def read_paradigm(folder: Path) -> str:
    with stores.reading(folder) as store:
        return study_of(store, folder)["paradigm"]


def _read(folder: Path, take: Callable[[dict[str, Any]], None], *, unasked: bool) -> dict[str, Any]:
    with stores.reading(folder) as store:
        study = study_of(store, folder)
        sources = store.query("SELECT source FROM trials GROUP BY source ORDER BY min(position)")
        observed = {source: Observed() for (source,) in sources}
        unanswered = 0
        for trial in store.stream("SELECT * FROM trials ORDER BY position"):
            row = {"source": trial["source"], "participant": trial["repetition"]}
            row |= json.loads(trial["fields"])
            row |= _read_turns(trial, store, observed)
            if row.pop(SPARE, False) and row["finish"] == "not_asked":
                continue
            unanswered += row["attempts"] == 0
            take(row)
        record = {"input": str(folder), **record_of(store, study, observed)}
    if unasked and unanswered:
        record["warnings"].append(
            f"The run in {folder} is unfinished: {unanswered:,} trials have no reply. "
            "Run `pystim elicit` on it again, or merge the missing shards."
        )
    return record


def study_of(store: Store, folder: Path) -> Any:
    if not store.query("PRAGMA user_version")[0][0] or not (study := store.latest_study()):
        raise PystimError(f"The run in {folder} is empty. Fill it with `pystim elicit`.")
    return study


def _read_turns(trial: sqlite3.Row, store: Store, observed: dict[str, Observed]) -> dict[str, Any]:
    row: dict[str, Any] = {}
    turns = json.loads(trial["turns"])
    steps = stored_replies(trial["root"], turns, store)
    first_own = next((position for position, turn in enumerate(turns) if not speaker_of(turn)), 0)
    for position, (name, prompt, *settings) in enumerate(turns):
        prefix = f"{name}_" if position else ""
        step, reply = next(steps, ("", None))
        if reply is None:
            failed = store.query("SELECT 1 FROM failures WHERE step = ?", step)
            finish = "failed" if failed else "not_asked"
            row |= {name: "", f"{prefix}finish": finish, f"{prefix}attempts": 0}
            continue
        row |= {name: reply["text"], f"{prefix}finish": reply["finish"]}
        row[f"{prefix}attempts"] = reply["attempt"]
        if reasoning := reasoning_of(reply):
            row[prefix + REASONING] = reasoning
        if reply["probabilities"]:
            row[f"{prefix}probabilities"] = reply["probabilities"]
            row[f"{prefix}mass"] = sum(filter(None, json.loads(reply["probabilities"]).values()))
        seen = observed[speaker_of(turns[position]) or trial["source"]]
        seen.add_reply(reply, has_reasoned=bool(reasoning))
        if position == first_own:
            row["model_version"] = reply["model_version"]
            seen.add_trial(prompt, reply, row.get("mass"), is_greedy=["is_greedy", True] in settings)
    return row
