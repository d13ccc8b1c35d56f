"""Playing a user's script, with the checks that keep a slip in it from becoming wrong data."""

import functools
import numbers
import pickle
import random
import traceback
from collections.abc import Callable, Collection, Generator, Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from pystim.coding.reading import GROUNDS
from pystim.coding.responses import Rating
from pystim.collect.screens import Visit
from pystim.elicitation.conversations import Transcript
from pystim.elicitation.study import Study
from pystim.errors import PystimError, listing
from pystim.inputs.personas import PERSONA
from pystim.paradigms.played import luck_of
from pystim.tasks.scripts import MOST_REHEARSED, Ask, Playthrough, Record, Script
from pystim.tasks.trials import Participant, Task, Trial

# The columns that pystim writes itself.
TAKEN = {
    "source", "participant", "turn", "response", "status", "analyzed", "reply", "finish", "attempts",
    "probabilities", "mass", "wording", "rt", "finished", "attentive", "study_version", "persona", PERSONA,
    *GROUNDS,
}  # fmt: skip


class ScriptedTask(Task):
    def __init__(
        self, script: Callable[[random.Random], Script], numeric: Collection[str], study: Study
    ) -> None:
        self._script, self._numeric, self._study = script, numeric, study
        self._has_tried_blanks = False
        # Two rehearsals can agree by chance, so see too that the shared generators were left alone.
        before = _shared_luck()
        if self._rehearsed() != self._rehearsed() or _shared_luck() != before:
            raise PystimError(
                f"{study.name}: the script gave different steps for the same answers, so it could never "
                "resume. Take all of its chance from its second argument, and use no clock."
            )

    def for_models(self) -> Iterator[Trial]:
        return map(self._trial, range(1, self._study.settings.repetitions + 1))

    def size(self) -> int:
        return self._study.settings.repetitions

    def for_person(self, participant: Participant) -> list[Trial]:
        if not self._has_tried_blanks:
            _leave_everything_blank(self._play(1))
            self._has_tried_blanks = True
        return [self._trial(participant.slot + 1)]

    def _trial(self, number: int) -> Trial:
        # An item of its own, so that shards divide the repetitions among them.
        item = ("script", str(number))
        return Trial(functools.partial(self._play, number), {}, item, number, is_adaptive=True)

    def _rehearsed(self) -> tuple[Any, ...]:
        trial = self._trial(1)
        screens = Visit([trial], self._study.folder).rehearse()
        kinds = {screen.kind for screen in screens} - {"info"}
        if kinds == {"rating"} and "response" not in self._numeric:
            raise PystimError('Every question is a Rating, so add "response" to numbers in define_paradigm.')
        if not kinds:
            raise PystimError(f"{self._study.name}: the script asks nothing. Make it yield an Ask.")
        return Transcript.rehearsed(trial).as_stored(), [screen.text for screen in screens]

    def _play(self, number: int) -> Script:
        """The script's steps, with each question's number and answer recorded."""
        script = self._script(luck_of(self._study, number))
        if not isinstance(script, Generator):
            raise PystimError("A script must be a function with `yield` before each Say, Ask and Record.")
        turn, answer, sent = 0, None, None
        in_every_row: set[str] = set()
        while (step := _next_step(script, sent, turn, answer)) is not None:
            sent = None
            if isinstance(step, Ask):
                self._check_ask(step)
                turn += 1
                answer = sent = yield replace(step, columns={"turn": turn, **self._checked(step.columns)})
                yield Record(response="; ".join(answer) if isinstance(answer, list) else answer)
            elif isinstance(step, Record):
                if turn == 0:
                    in_every_row.update(step.columns)
                elif again := sorted(in_every_row & step.columns.keys()):
                    raise PystimError(
                        f"The script records {listing(again)} before its first question, and again later. "
                        "Record adds to the question before it, so give this as Ask(..., columns={...})."
                    )
                yield Record(**self._checked(step.columns))
            else:
                yield step

    def _check_ask(self, ask: Ask) -> None:
        if ask.speaker or ask.name or ask.right_answer:
            raise PystimError(
                "speaker, name and right_answer are for pystim's own paradigms. Leave them out."
            )
        if "response" in self._numeric and not isinstance(ask.response, Rating):
            raise PystimError(
                'Not every question is a Rating, so take "response" out of numbers. Record a rating under a '
                "name of its own."
            )

    def _checked(self, columns: Mapping[str, Any]) -> dict[str, Any]:
        """A column must have one type, or it would mean something else after a CSV file."""
        checked = dict(columns)
        for name, value in columns.items():
            is_number = isinstance(value, numbers.Real | np.bool_)
            if name in TAKEN:
                raise PystimError(
                    f"The script records {name!r}, which pystim writes itself. Use another name."
                )
            if value is None:
                continue
            if not is_number and not isinstance(value, str):
                raise PystimError(
                    f"The script cannot record {value!r}. Record a number, a text, True or False."
                )
            if is_number != (name in self._numeric):
                remedy = "Add it to" if is_number else "Take it out of"
                raise PystimError(
                    f"The script records {value!r} as {name!r}. {remedy} numbers in define_paradigm."
                )
            if is_number:
                checked[name] = float(value)
        return checked


def _shared_luck() -> bytes:
    return pickle.dumps((random.getstate(), np.random.get_state()))


def _next_step(script: Script, sent: Any, turn: int, last_answer: Any) -> Any:
    """None at the script's end."""
    try:
        step = script.send(sent)
    except StopIteration:
        return None
    except PystimError:
        raise
    except Exception as error:
        frames = traceback.extract_tb(error.__traceback__)
        place = frames[min(1, len(frames) - 1)]
        message = f"{place.filename}, line {place.lineno}: the script failed with {error!r}."
        if turn:
            message += (
                f" Its last answer was {last_answer!r}. It must cope with any answer that a player could "
                "give, and pystim tries it with made-up ones."
            )
        raise PystimError(message) from error
    if step is None:
        raise PystimError("A script yielded nothing. It can yield Say, Ask and Record.")
    return step


def _leave_everything_blank(script: Script) -> None:
    """No person is forced to type or to tick anything."""
    play = Playthrough(script)
    while play.ask and play.position < MOST_REHEARSED:
        control = play.ask.response.control
        if control.kind in ("rating", "choice"):
            play.answer(play.example())
        else:
            play.answer(play.ask.response.take([""] * control.boxes if control.kind == "text" else []))
