"""Collecting the batches that have ended, even if the study has changed since."""

import contextlib
import json
import logging
import sqlite3
from dataclasses import dataclass, field
from typing import Any

from pystim.elicitation import batches
from pystim.elicitation.backends import protocol, refusals
from pystim.elicitation.backends.batch_service import QUEUE_IS_FULL, Batch, BatchService
from pystim.elicitation.backends.connection import GaveUpError
from pystim.elicitation.backends.hosted import with_open_reasoning_marked
from pystim.elicitation.budget import BATCH_PRICE_SHARE, cost_of
from pystim.elicitation.models import Model
from pystim.elicitation.requests import FILTERED, Failure, Reply
from pystim.elicitation.store import Store
from pystim.errors import PystimError, counted

log = logging.getLogger(__name__)

# The state of a batch whose results did not all arrive at the last try.
INCOMPLETE = "incomplete"


@dataclass
class Download:
    replies: int = 0
    errors: list[str] = field(default_factory=list)
    """Of single requests, which are not billed."""
    damage: str = ""
    """Why results may be missing."""


def collect(store: Store) -> dict[str, str]:
    """Returns, by source, why it must not be asked anything until the user has seen this."""
    problems = {}
    for row in store.query("SELECT * FROM batches WHERE token IN (SELECT token FROM batched)"):
        model = Model.model_validate_json(row["model"])
        try:
            with contextlib.closing(BatchService(model)) as service:
                _collect(row, service, store)
        except GaveUpError as error:
            problems[model.source] = f"{model.source}: the state of a batch is unknown after {error}."
        except PystimError as error:
            problems[model.source] = "\n".join(filter(None, [problems.get(model.source), str(error)]))
    return problems


def _collect(row: sqlite3.Row, service: BatchService, store: Store) -> None:
    token, source = row["token"], service.model.source
    batch = service.find(token, row["batch_id"])
    if batch is None and row["batch_id"] is None:
        batches.close(store, token, "not sent")
        return
    if batch is None:
        _report_loss(row, "the provider does not know it, at least under this key", source, store)
        return
    batches.remember(store, token, batch)
    if not batch.has_ended:
        log.info("%s: batch %s is %s.", source, batch.id, batch.status.replace("_", " "))
        return
    for problem in batch.problems:
        is_too_large = QUEUE_IS_FULL in problem.codes and not batch.output_file_id
        if is_too_large and batches.split(store, token, service.model, problem.message):
            return
    download = _download(batch, token, service, store)
    replies, errors = download.replies, [problem.message for problem in batch.problems] + download.errors
    log.info(
        "%s: batch %s %s, with %d replies and %d errors.",
        source,
        batch.id,
        batch.status,
        replies,
        len(errors),
    )
    if download.damage and _waiting(store, token):
        _report_loss(row, download.damage, source, store)
        return
    batches.close(store, token, batch.status)
    # Sending it again unchanged would most likely fail again, so the user decides.
    if not replies and (errors or batch.status == "failed"):
        raise PystimError(f"{source}: batch {batch.id} gave no replies: {' '.join(errors[:1])}.")


def _download(batch: Batch, token: str, service: BatchService, store: Store) -> Download:
    """Store each result that can be read."""
    download = Download()
    for file_id in filter(None, (batch.output_file_id, batch.error_file_id)):
        try:
            lines = service.lines(file_id)
        except GaveUpError as error:
            download.damage = f"its file {file_id} gave {error}, and providers keep results for only 30 days"
            continue
        for line in lines:
            if not isinstance(line, dict) or "custom_id" not in line:
                download.damage = f"its file {file_id} arrived damaged"
            elif failure := _store_result(line, token, service.model, store):
                download.errors.append(failure.error)
            else:
                download.replies += 1
    billed = batch.request_counts.completed if batch.request_counts else None
    if not download.damage and (batch.status == "completed" or download.replies < (billed or 0)):
        download.damage = "its results were cut short"
    return download


def _store_result(line: dict[str, Any], token: str, model: Model, store: Store) -> Failure | None:
    step = str(line["custom_id"]).rpartition("-")[0]
    waiting = store.query("SELECT * FROM batched WHERE step = ? AND token = ?", step, token)
    if not waiting:
        return None
    asked = waiting[0]
    outcome = _read_result(line, json.loads(asked["sent"]), json.loads(asked["options"]), model)
    cost = 0.0
    if isinstance(outcome, Reply):
        cost = BATCH_PRICE_SHARE * cost_of(model, outcome, asked["reserved"] / BATCH_PRICE_SHARE)
    with store.transaction():
        store.add(step, asked["attempt"], outcome, cost)
        store.query("DELETE FROM batched WHERE step = ?", step)
    return outcome if isinstance(outcome, Failure) else None


def _read_result(
    line: dict[str, Any], sent: dict[str, Any], options: list[str], model: Model
) -> Reply | Failure:
    response = line["response"] if isinstance(line.get("response"), dict) else {}
    try:
        reply = protocol.read_reply(
            response.get("body"), sent, options, response.get("request_id"), model=model
        )
        return with_open_reasoning_marked(reply, model)
    except protocol.MalformedError:
        error = protocol.error_details(line.get("error") or response.get("body"))
    if refusals.is_filtered(error):
        return Reply("", FILTERED, sent, {"error": error.message}, input_tokens=0, output_tokens=0)
    return Failure(error.message)


def _waiting(store: Store, token: str) -> int:
    return store.query("SELECT count(*) FROM batched WHERE token = ?", token)[0][0]


def _report_loss(row: sqlite3.Row, cause: str, source: str, store: Store) -> None:
    """Nothing is bought again until the user has been told, and the results were sought once more."""
    token = row["token"]
    loss = (
        f"{source}: a batch lacks the results of {counted(_waiting(store, token), 'request')}, which the "
        f"provider may have billed: {cause}."
    )
    if row["state"] != INCOMPLETE:
        store.query("UPDATE batches SET state = ? WHERE token = ?", INCOMPLETE, token)
        raise PystimError(
            f"{loss} The next run seeks them once more, and then asks again, at your cost, for those that "
            "are still missing."
        )
    log.warning("%s They are asked again.", loss)
    # No trial leads to this step, but the budget counts its cost.
    store.add(f"lost-{token}", 1, Reply("", "lost", {}, input_tokens=0), batches.reserved(store, token))
    batches.close(store, token, "lost")
