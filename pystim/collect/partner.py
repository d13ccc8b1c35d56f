"""A model as someone's partner."""

import asyncio
import contextlib
import functools
import json
import logging
import threading
import time
from collections.abc import Awaitable, Callable, Sequence
from concurrent.futures import Future
from dataclasses import replace
from typing import Any

from pystim.coding.reading.reasoning import without_reasoning
from pystim.collect import answers
from pystim.collect.store import Store
from pystim.elicitation.backends.base import Backend, Control
from pystim.elicitation.conversations import digest, turn_of
from pystim.elicitation.requests import Failure, Message, Reply, Request, Turn
from pystim.elicitation.study import StudySettings
from pystim.errors import PystimError
from pystim.inputs.words import is_same_word, spaced
from pystim.tasks.partners import against, replayed
from pystim.tasks.scripts import Playthrough
from pystim.tasks.trials import Task

log = logging.getLogger(__name__)

ATTEMPTS = 5
MOST_WORDS_IN_A_NAME = 3
REPEATED = "These were named already, so do not give them again: {words}."


class ModelPartner:
    def __init__(
        self, backend: Backend, task: Task, store: Store, study: StudySettings, *, is_local: bool
    ) -> None:
        self._backend, self._task, self._store = backend, task, store
        self._seed, self._attempts = study.seed, study.attempts
        # A local model takes one request at a time. A server's hung requests must hold up no others.
        self._one_at_a_time = threading.Lock() if is_local else contextlib.nullcontext()

    async def next_word(self, round_id: int, fields: dict[str, Any], words: Sequence[str]) -> str | None:
        """A new word, written as people's are shown; None if the model fails or takes too long."""
        return await _in_time(functools.partial(self._new_word, round_id, fields, words), round_id, fields)

    async def next_move(
        self, match_id: int, fields: dict[str, Any], persons_moves: Sequence[str]
    ) -> str | None:
        """The move that meets the person's last; None if the model fails or takes too long."""
        return await _in_time(
            functools.partial(self._move, match_id, fields, persons_moves), match_id, fields
        )

    async def _new_word(
        self, round_id: int, fields: dict[str, Any], words: Sequence[str], control: Control
    ) -> str:
        repeated: list[str] = []
        for attempt in range(1, ATTEMPTS + 1):
            turn = _warned_of(repeated, self._turn(fields, words))
            request = Request(digest(self._seed, round_id, list(words)), attempt, turn)
            reply = await self._stored_reply(request, round_id, len(words) + 1, control)
            word = _usable(turn.response.read(reply.text, reply.finish).value or "")
            if any(is_same_word(word, said) for said in words):
                repeated.append(word)
            elif word and not is_same_word(word, fields["category"]):
                return word
        raise PystimError(f"no new word in {ATTEMPTS} replies")

    async def _move(
        self, match_id: int, fields: dict[str, Any], persons_moves: Sequence[str], control: Control
    ) -> str:
        """The model's side is played from the start, with its stored replies as far as they go."""
        own_moves: list[str] = []
        play = Playthrough(against(self._task.for_partner(fields), replayed(persons_moves, own_moves)))
        earlier: tuple[Message, ...] = ()
        # Each exchange that an answer leads to adds to `own_moves`.
        while play.ask and len(own_moves) < len(persons_moves):
            turn, position = turn_of(play, play.ask), play.position + 1
            request = Request(digest(self._seed, match_id, position), 1, turn, earlier)
            text, answer = await self._answer(request, match_id, position, control)
            earlier += Message("user", turn.prompt.parts), Message("assistant", [text])
            play.answer(answer)
        return own_moves[len(persons_moves) - 1]

    async def _answer(
        self, request: Request, match_id: int, position: int, control: Control
    ) -> tuple[str, Any]:
        """The last attempt's text, and what it says. None if no attempt could be read."""
        sql = "SELECT text, finish FROM model_replies WHERE round = ? AND position = ? ORDER BY rowid"
        for attempt in range(1, self._attempts + 1):
            if len(self._store.all(sql, match_id, position)) < attempt:
                await self._stored_reply(replace(request, attempt=attempt), match_id, position, control)
            text, finish = self._store.all(sql, match_id, position)[attempt - 1]
            reading = request.turn.response.read(text, finish)
            if request.turn.response.accepts(reading):
                return text, reading.value
        return text, None

    async def _stored_reply(self, request: Request, round_id: int, position: int, control: Control) -> Reply:
        reply = await self._ask(request, control)
        # Its line breaks stay, as the rules that read a reply go by them.
        lines = (without_reasoning(reply.text) or "")[:4000].splitlines()
        text = "\n".join(answers.typed(line, 4000) for line in lines)
        self._store.insert(
            "model_replies", round_id, position, time.time(), json.dumps(reply.sent), text, reply.finish,
            reply.model_version,
        )  # fmt: skip
        return reply

    def _turn(self, fields: dict[str, Any], words: Sequence[str]) -> Turn:
        play = Playthrough(self._task.for_pair(fields))
        for word in words:
            play.answer(word)
        assert play.ask
        return turn_of(play, play.ask).filled()

    async def _ask(self, request: Request, control: Control) -> Reply:
        future = Future[Reply]()

        def ask() -> None:
            with self._one_at_a_time:
                if not future.set_running_or_notify_cancel():
                    return
                try:
                    future.set_result(self._reply(request, control))
                except Exception as error:
                    future.set_exception(error)

        # Not a pool, whose threads would keep the program from ending at Ctrl-C.
        threading.Thread(target=ask, daemon=True).start()
        return await asyncio.wrap_future(future)

    def _reply(self, request: Request, control: Control) -> Reply:
        _, outcome = next(self._backend.generate([request], control), (request, Failure("it was stopped")))
        if isinstance(outcome, Failure):
            raise PystimError(outcome.error)
        return outcome


async def _in_time(
    work: Callable[[Control], Awaitable[str]], round_id: int, fields: dict[str, Any]
) -> str | None:
    control = Control()
    try:
        async with asyncio.timeout(fields["absent_seconds"]):
            return await work(control)
    except TimeoutError:
        why = f"no answer within {fields['absent_seconds']:g} s"
    except Exception as error:  # whatever a backend raises, the person must not be left waiting
        why = str(error)
    finally:
        control.stop.set()
    log.warning("%s failed in round %d: %s", fields["model"], round_id, why)
    return None


def _warned_of(repeated: Sequence[str], turn: Turn) -> Turn:
    """As a person is told of a repeat. A base model, which goes on from the end, reads it first."""
    if not repeated:
        return turn
    warning = REPEATED.format(words=", ".join(dict.fromkeys(repeated)))
    chat = f"{turn.prompt.chat or turn.prompt.text}\n\n{warning}"
    return replace(turn, prompt=replace(turn.prompt, content=f"{warning}\n\n{turn.prompt.text}", chat=chat))


def _usable(answer: str) -> str:
    """Anything but a plain name would give the model away."""
    word = spaced(answer)
    is_plain = word.replace(" ", "").isalpha() and len(word.split()) <= MOST_WORDS_IN_A_NAME
    return word if is_plain and len(word) <= answers.LONGEST_WORD else ""
