"""A model on a server."""

import logging
import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

import httpx2

from pystim.coding.reading.reasoning import CLOSING, IN_REASONING, reasoning_in
from pystim.elicitation import secrets
from pystim.elicitation.backends import protocol, refusals, servers
from pystim.elicitation.backends.base import Control, Outcomes
from pystim.elicitation.backends.connection import Connection, GaveUpError, StoppedError
from pystim.elicitation.backends.protocol import echo, embeddings
from pystim.elicitation.budget import likely_input_tokens, token_limit
from pystim.elicitation.models import Model
from pystim.elicitation.requests import FILTERED, Failure, Reply, Request
from pystim.errors import PystimError

log = logging.getLogger(__name__)


class HostedBackend:
    batch_size = 1

    def __init__(self, model: Model) -> None:
        if servers.continues_text_as_chat(model):
            raise PystimError(
                f"{model.source}: at /v1, Ollama puts every prompt into the chat template, so mode = "
                '"completion" would be a chat. End base_url in /api in place of /v1.'
            )
        self._model, self.concurrency = model, model.concurrency
        self._connection = Connection(model)
        self._is_checked = False

    def close(self) -> None:
        self._connection.close()

    def room_for(self, requests: Sequence[Request]) -> int:
        return len(requests)

    def generate(self, requests: Sequence[Request], control: Control) -> Outcomes:
        for request in requests:
            try:
                if request.turn.is_embedding:
                    yield request, self._embed(request, control)
                elif request.turn.to_score:
                    yield request, self._score(request, control)
                else:
                    yield request, self._ask(request, control)
            except StoppedError:
                return

    def _ask(self, request: Request, control: Control) -> Reply | Failure:
        model, connection = self._model, self._connection
        body = protocol.request_body(model, request)
        sent = protocol.as_stored(body, request)

        def send() -> Reply:
            started = time.monotonic()
            response = connection.client.post(protocol.path(model), cast_to=httpx2.Response, body=body)
            request_id = connection.scrub(response.headers.get("x-request-id", ""))
            received, seconds = connection.parse(response.text), time.monotonic() - started
            return protocol.read_reply(received, sent, request.turn.options, request_id, seconds, model)

        tokens = likely_input_tokens(model, request) + token_limit(model, request.turn)
        try:
            reply = connection.with_retries(send, control, tokens, body)
        except GaveUpError as error:
            if refusals.is_filtered(error.details):
                return Reply("", FILTERED, sent, {"error": str(error)}, input_tokens=0, output_tokens=0)
            return Failure(str(error))
        if not self._is_checked:
            self._check(request, reply)
        if servers.needs_provider(self._model) and isinstance(reply.received.get("provider"), str):
            self._model = model.model_copy(update={"provider": reply.received["provider"]})
        return with_open_reasoning_marked(reply, model)

    def _score(self, request: Request, control: Control) -> Reply | Failure:
        body = echo.body(self._model, request.turn)

        def read(received: Any, seconds: float) -> Reply:
            return echo.read(received, secrets.without_keys(body), request.turn, seconds)

        return self._post(echo.PATH, body, read, request, control)

    def _embed(self, request: Request, control: Control) -> Reply | Failure:
        body = embeddings.body(self._model, request)

        def read(received: Any, seconds: float) -> Reply:
            return embeddings.read(received, protocol.as_stored(body, request), seconds)

        return self._post(protocol.path(self._model), body, read, request, control)

    def _post(
        self,
        path: str,
        body: dict[str, Any],
        read: Callable[[Any, float], Reply],
        request: Request,
        control: Control,
    ) -> Reply | Failure:
        """For a request to which the model writes nothing."""
        connection = self._connection

        def send() -> Reply:
            started = time.monotonic()
            response = connection.client.post(path, cast_to=httpx2.Response, body=body)
            return read(connection.parse(response.text), time.monotonic() - started)

        try:
            return connection.with_retries(send, control, likely_input_tokens(self._model, request), body)
        except GaveUpError as error:
            return Failure(str(error))

    def _check(self, request: Request, reply: Reply) -> None:
        """HTTP 200 does not prove that a setting was used."""
        model = self._model
        if problem := _unused_setting(model, request, reply):
            raise PystimError(f"{model.source}: {problem}")
        if not reply.text or (model.forced_choice and not request.turn.options):
            return
        self._is_checked = True
        if (caution := servers.profile(model).caution) and model.temperature > 0:
            log.warning("%s: %s", model.source, caution)


def _unused_setting(model: Model, request: Request, reply: Reply) -> str | None:
    completion = protocol.read_completion(reply.received)
    if (choices := len(reply.received.get("choices", ()))) > 1:
        return f"the server gave {choices} choices for one request, and may bill each. Set it to give one."
    has_reasoned = completion.reasoning_tokens or reply.reasoning.strip() or reasoning_in(reply.text)
    if model.thinking is False and has_reasoned:
        return (
            "the model reasoned although thinking = false. Remove that, or use a model that can do without."
        )
    if model.logprobs and reply.text and not completion.first_token:
        return (
            "the server ignored logprobs. Remove it from the study file, or use a server and model that "
            "give log-probabilities."
        )
    is_forced = protocol.is_forced(reply.sent) and reply.finish == "stop" and reply.text
    if is_forced and not protocol.forced_answer(completion.text, request.turn.options):
        return (
            f"the server ignored forced_choice, and answered {completion.text[:80]!r}. Remove it from the "
            "study file, or use a server and model that have structured output."
        )
    return None


def with_open_reasoning_marked(reply: Reply, model: Model) -> Reply:
    """Where the chat template opens the reasoning, one that is cut off has no tag at all."""
    shows_reasoning = model.reasons and servers.profile(model).thinking_by == "template"
    has_left_it = reply.reasoning or CLOSING.search(reply.text)
    if shows_reasoning and reply.finish == "length" and not has_left_it:
        return replace(reply, finish=IN_REASONING)
    return reply
