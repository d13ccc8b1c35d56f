"""Running a whole study, and estimating it beforehand."""

import json
import logging
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from pystim.elicitation import store as stores
from pystim.elicitation.backends import open_backend
from pystim.elicitation.budget import Budget, likely_input_tokens, token_limit
from pystim.elicitation.plan import Plan, conversation
from pystim.elicitation.progress import Progress
from pystim.elicitation.runner import Runner
from pystim.elicitation.store import Store
from pystim.elicitation.study import Model
from pystim.elicitation.trials import Request
from pystim.errors import PystimError

log = logging.getLogger(__name__)

MOST_SAMPLES = 12


def run_plan(plan: Plan, folder: Path, *, batch: bool) -> int:
    """Ask what is missing. Returns the number of requests that wait in batches."""
    _check_before_asking(plan, batch)
    with stores.writing(folder) as store:
        in_use = _replies_in_use(store)
        plan.save(store)
        if (set_aside := in_use - _replies_in_use(store)) > 0:
            log.warning(
                "The study has changed, so %s stored replies no longer count. They stay in the run, "
                "and count again if the change is undone.", f"{set_aside:,}",
            )  # fmt: skip
        try:
            _ask_models(plan, store, batch)
        except PystimError as error:
            raise PystimError(
                f"{error}\nThe replies so far are in {folder}. Run the same command to resume."
            ) from None
        return store.query("SELECT count(*) FROM batched")[0][0]


def _check_before_asking(plan: Plan, batch: bool) -> None:
    settings = plan.study.settings
    for model in settings.models:
        plan.model_key(model)
        if model.is_local:
            continue
        from pystim.elicitation.backends.servers import check_settings

        check_settings(model)
        if settings.budget is not None and model.price_input is None:
            raise PystimError(
                f"A budget needs prices. Give {model.source} price_input and price_output, "
                "per million tokens (0 for a free server)."
            )
    if batch and all(model.is_local for model in settings.models):
        raise PystimError("--batch is for openai: models, and this study has none. Leave it out.")


def _ask_models(plan: Plan, store: Store, batch: bool) -> None:
    if batch or store.query("SELECT 1 FROM batched LIMIT 1"):
        from pystim.elicitation import batches

        batches.collect(store)
    cap = plan.study.settings.budget
    budget = Budget(None if cap is None else cap / plan.shard.count, store.spent())
    failures = []
    for model in plan.study.settings.models:
        missing = _count(plan, model, store)
        if not missing:
            log.info("%s: nothing left to ask.", model.source)
            continue
        in_batches = batch and not model.is_local
        work = plan.unfinished(model, store)
        if in_batches:
            # One request at full price finds a wrong setting now rather than tomorrow.
            probe = [] if _has_answered(model, store) else [next(work)]
            work, missing = iter(probe), len(probe)
        if missing:
            with (
                open_backend(model, plan.study.folder) as backend,
                Progress(model.source, missing) as progress,
            ):
                runner = Runner(plan, model, backend, store, budget, progress)
                runner.run(work)
                # Replies that do not count toward a quota call for further trials.
                while not in_batches and not progress.failed and (more := _count(plan, model, store)):
                    progress.total += more
                    runner.run(plan.unfinished(model, store))
            if progress.failed:
                failures.append(
                    f"{model.source}: {progress.failed} trial(s) failed, the last with {runner.last_failure}."
                )
                continue
        if in_batches:
            batches.submit(plan, model, store, budget)
    if budget.spent:
        log.info("Spent or committed in this run folder: %.4g", budget.spent)
    if failures:
        raise PystimError("\n".join(failures))


def _count(plan: Plan, model: Model, store: Store) -> int:
    return sum(1 for _ in plan.unfinished(model, store))


def _has_answered(model: Model, store: Store) -> bool:
    trials = store.stream("SELECT root, turns FROM trials WHERE source = ?", model.source)
    first_turns = (next(conversation(root, json.loads(turns), store)) for root, turns in trials)
    return any(reply and reply["text"].strip() for _, reply in first_turns)


def _replies_in_use(store: Store) -> int:
    return sum(
        reply is not None
        for root, turns in store.stream("SELECT root, turns FROM trials")
        for _, reply in conversation(root, json.loads(turns), store)
    )


@dataclass(frozen=True)
class Estimate:
    """What `elicit` would do. What is asked because of invalid replies comes on top."""

    models: pd.DataFrame
    """Per source: trials, calls, input_tokens (about), output_tokens (at most) and cost."""
    prompts: list[str]


def estimate_plan(plan: Plan, folder: Path | None, *, batch: bool) -> Estimate:
    _check_before_asking(plan, batch)
    rows = []
    prompts: dict[tuple[str, str], list[str]] = {}
    with stores.reading(folder) if folder and stores.is_run(folder) else stores.empty() as store:
        for model in plan.study.settings.models:
            row = {"trials": 0, "calls": 0, "input_tokens": 0, "output_tokens": 0}
            for (_, trial), request in plan.unfinished(model, store):
                row["trials"] += 1
                messages = request.messages[:-1]
                for turn in trial.turns[len(messages) // 2 :]:
                    messages += ({"role": "user", "content": turn.prompt},)
                    row["calls"] += 1
                    row["input_tokens"] += likely_input_tokens(model, Request("", 1, messages, turn))
                    row["output_tokens"] += token_limit(model, turn)
                    messages += ({"role": "assistant", "content": ""},)
                    # An item starts with the part of the design that it belongs to.
                    if len(prompts) < MOST_SAMPLES:
                        prompts.setdefault((trial.item[0], turn.name), [turn.prompt, turn.chat_prompt])
            cost = model.cost(row["input_tokens"], row["output_tokens"]) / (2 if batch else 1)
            priced = model.is_local or model.price_input is not None
            rows.append({"source": model.source, **row, "cost": cost if priced else float("nan")})
    samples = (f"{text}\n\nTo a chat model:\n{chat}" if chat else text for text, chat in prompts.values())
    return Estimate(pd.DataFrame(rows), list(dict.fromkeys(samples)))
