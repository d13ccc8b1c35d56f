"""What a study would ask and cost."""

import html
import itertools
import logging
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import pandas as pd

from pystim.elicitation import store as stores
from pystim.elicitation.budget import BATCH_PRICE_SHARE, likely_input_tokens, likely_tokens, token_limit
from pystim.elicitation.conversations import Conversation
from pystim.elicitation.models import Model
from pystim.elicitation.plan import Plan
from pystim.elicitation.requests import Message, Request, Turn
from pystim.elicitation.resuming import in_stored_spelling
from pystim.elicitation.session import check_before_asking
from pystim.elicitation.study import study_hash
from pystim.elicitation.windows import likely_requests
from pystim.tasks.scripts import MOST_REHEARSED

log = logging.getLogger(__name__)

MOST_SAMPLES = 12
COUNTS = ("trials", "calls", "input_tokens", "output_tokens")


@dataclass(frozen=True)
class Estimate:
    """What `elicit` would do. What is asked because of invalid replies comes on top."""

    models: pd.DataFrame
    """Per source: trials, calls, input_tokens (about), output_tokens (at most), cost and longest_input."""
    prompts: list[str]
    hashes: dict[str, str]
    """To preregister: of the `study` file and, unless they depend on replies, of the planned `trials`."""
    downloads: list[str] = field(default_factory=list)
    """For the battery: what would be downloaded."""

    def _repr_html_(self) -> str:
        prompts = [f"<pre>{html.escape(prompt)}</pre>" for prompt in self.prompts]
        hashes = [f"<p>Hash of the {name}: <code>{value}</code></p>" for name, value in self.hashes.items()]
        downloads = [f"<p>To download: {html.escape(download)}</p>" for download in self.downloads]
        return "\n".join(
            [self.models.to_html(index=False, na_rep="", border=0), *prompts, *hashes, *downloads]
        )


def estimate_plan(plan: Plan, folder: Path | None, *, batch: bool) -> Estimate:
    check_before_asking(plan, batch)
    counts = {model.source: Counter[str]() for model in plan.study.settings.models}
    samples: dict[tuple[str, str], Turn] = {}
    longest = 0
    with stores.reading(folder) if folder and stores.is_run(folder) else stores.empty() as store:
        plan = in_stored_spelling(plan, store).informed(store, guess=True)
        models = {model.source: model for model in plan.study.settings.models}
        for source, owner in models.items():
            for conversation, first in plan.waiting(owner, store):
                counts[source]["trials"] += 1
                requests = list(_likely_requests(conversation, first))
                longest = max(longest, len(conversation.transcript.turns) - 1 + len(requests))
                for request, earlier_tokens in requests:
                    model = models[request.turn.speaker or source]
                    tokens = earlier_tokens + likely_input_tokens(model, replace(request, earlier=()))
                    own = counts[model.source]
                    own.update(calls=1, input_tokens=tokens, output_tokens=token_limit(model, request.turn))
                    own["longest_input"] = max(own["longest_input"], tokens)
                    if len(samples) < MOST_SAMPLES and (request is first or _is_worth_showing(request.turn)):
                        # An item starts with the part of the design that it belongs to.
                        samples.setdefault((conversation.trial.item[0], request.turn.name), request.turn)
    if plan.is_adaptive:
        log.info("The answers may decide what is asked, and this estimate rests on made-up ones.")
    if plan.is_adaptive and longest >= MOST_REHEARSED:
        log.warning("The estimate stops at %d questions in a conversation, so it is too low.", MOST_REHEARSED)
    rows = [_row(model, counts[source], batch) for source, model in models.items()]
    prompts = [_as_sent(turn, list(models.values())) for turn in samples.values()]
    hashes = {"study": study_hash(plan.study.text)}
    if not plan.has_stages:
        hashes["trials"] = plan.fingerprint()
    return Estimate(pd.DataFrame(rows), list(dict.fromkeys(prompts)), hashes)


def _likely_requests(conversation: Conversation, first: Request) -> Iterator[tuple[Request, int]]:
    """This request, and those that follow it in a rehearsal, each with the tokens of its earlier messages."""
    yield first, likely_tokens(first.earlier)
    yield from itertools.islice(likely_requests(conversation.trial), len(conversation.transcript.turns), None)


def _is_worth_showing(later: Turn) -> bool:
    """Not if earlier answers are still missing from it, or if it is one more cloze."""
    cloze = later.prompt.cloze
    return not later.prompt.fill and not (cloze and cloze.options)


def _row(model: Model, counts: Counter[str], batch: bool) -> dict[str, object]:
    cost = float("nan")
    if model.is_local or model.price_input is not None:
        cost = model.cost(counts["input_tokens"], counts["output_tokens"]) * (
            BATCH_PRICE_SHARE if batch else 1
        )
    row = {"source": model.source, **{name: counts[name] for name in COUNTS}}
    return row | {"cost": cost, "longest_input": counts["longest_input"]}


def _as_sent(turn: Turn, models: Sequence[Model]) -> str:
    """In each form that a model may get. Whether a local one can chat is known only once it is loaded."""
    if turn.is_embedding:
        return f"To embed: {turn.prompt.text}"
    models = [model for model in models if not model.embeds]
    modes = {model.mode if model.is_local or model.mode == "completion" else "chat" for model in models}
    prompt, cloze = turn.prompt, turn.prompt.cloze
    forms = []
    if cloze and cloze.options and any(model.is_local and model.mode != "chat" for model in models):
        forms.append(f"{cloze.prefix}[each option is scored here]{cloze.suffix}")
    elif modes != {"chat"} and not Message("user", prompt.parts).media:
        forms.append(prompt.text)
    if modes != {"completion"}:
        forms.append(prompt.chat or Message("user", prompt.parts).marked)
    return "\n\nTo a chat model:\n".join(dict.fromkeys(forms))
