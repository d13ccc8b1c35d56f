"""Answering the items of a list, or one item."""

import functools
import itertools
import json
import logging
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from pystim.coding.reading.text import TYPED
from pystim.coding.responses import (
    Probability,
    Rating,
    Response,
)
from pystim.collect.screens import Answer, Row
from pystim.collect.settings import CollectSettings
from pystim.elicitation.study import Study
from pystim.errors import PystimError
from pystim.paradigms import People
from pystim.paradigms.experiment import coding, materials
from pystim.paradigms.experiment.coding import SCORES
from pystim.paradigms.experiment.design import Question, Questions
from pystim.tasks.content import Color, Content, Part, is_color, parts_of
from pystim.tasks.scripts import Ask, Script
from pystim.tasks.stimuli import MEDIA_COLUMNS, named_media, with_attachments, without_marks
from pystim.tasks.templates import Template
from pystim.tasks.trials import Participant, Task, Trial, shuffled

log = logging.getLogger(__name__)


class Settings(CollectSettings):
    question: str | None = None
    media: str | None = None


class ExperimentTask(Task):
    def __init__(self, study: Study, collect: Settings) -> None:
        self._study, self._collect = study, collect
        self._questions = Questions(study)
        self._design, self._materials = self._questions.settings, self._questions.materials
        self.media = self._design.media
        # A score is the same every time.
        self._repetitions = 1 if self._design.response in SCORES else study.settings.repetitions

    def script(
        self,
        rows: Sequence[materials.Row],
        list_name: str,
        repetition: int,
        *,
        persona: str = "",
        is_person: bool,
    ) -> Script:
        """The words are among the trial's columns, so each player's are chosen here."""
        is_numbered = is_person or self._questions.is_list
        for position, row in enumerate(rows):
            question = self._questions.question(row, repetition, is_person=is_person)
            response, rule = self._response(question), question.coding
            if is_person:
                text = self._peoples_prompt(question)
                if isinstance(response, Probability):
                    cloze = {"kind": "text", "codes": response.as_cloze.codes, "target": "target"}
                    rule = rule.model_copy(update=cloze)
                    if not self._collect.question:
                        text = f"{self._collect.all_texts['cloze']}\n\n{text}"
                content: Content = [text, *self._stimuli(row, question)]
            else:
                text = self._questions.prompt(question, persona, is_first=position == 0)
                content = with_attachments(text, question.attachments)
            columns = self._questions.columns(row, list_name, position if is_numbered else None)
            columns |= {"prompt": text, coding.COLUMN: rule.text}
            yield Ask(content, response, columns=columns, if_invalid="accept" if row.is_filler else "go on")

    def for_models(self) -> Iterator[Trial]:
        self._questions.check_for_models()
        return self._models_trials()

    def _models_trials(self) -> Iterator[Trial]:
        personas = self._design.personas or {"": ""}
        for persona, list_name, repetition in itertools.product(
            personas, self._materials.lists, range(1, self._repetitions + 1)
        ):
            columns = {"persona": persona} if persona else {}
            for item, rows in self._conversations(persona, list_name, repetition):
                script = functools.partial(
                    self.script, rows, list_name, repetition, persona=personas[persona], is_person=False
                )
                yield Trial(script, columns, item, repetition, is_asked_once=self._design.response in SCORES)

    def size(self) -> int:
        lists = self._materials.lists.values()
        conversations = len(lists) if self._questions.is_list else sum(map(len, lists))
        return len(self._design.personas or [""]) * conversations * self._repetitions

    def check_for_people(self) -> None:
        if self._design.sentence:
            raise PystimError(
                f"{self._study.name}: people cannot answer with a sentence's probability. Give them a "
                "rating, or bring their reading times from elsewhere."
            )
        if self._design.response == "text" and not self._design.codes:
            log.warning("The design has no codes, so you will have to code every answer before the analysis.")
        self._questions.check_distinct(
            lambda row, question: (self._peoples_prompt(question), *self._stimuli(row, question))
        )

    def for_person(self, participant: Participant) -> Iterator[Trial]:
        """Each person gets one list of the Latin square."""
        earlier_passes, number = divmod(participant.slot, len(self._materials.lists))
        list_name, rows = list(self._materials.lists.items())[number]
        if not self._materials.has_runs:
            rows = _practice_first(participant.shuffle(rows))
        yield Trial(functools.partial(self.script, rows, list_name, earlier_passes + 1, is_person=True))

    def _conversations(
        self, persona: str, list_name: str, repetition: int
    ) -> list[tuple[tuple[str, ...], list[materials.Row]]]:
        rows = self._materials.lists[list_name]
        if not self._questions.is_list:
            # Alone in its conversation, a filler would hide nothing.
            return [
                (("item", persona, row.run, row.item, *row.cell), [row]) for row in rows if not row.is_filler
            ]
        if not self._materials.has_runs:
            by_key = {json.dumps([row.item, row.cell]): row for row in rows}
            order = shuffled(by_key, self._study.settings.seed, list_name, repetition)
            rows = _practice_first([by_key[key] for key in order])
        return [(("list", persona, list_name), rows)]

    def _response(self, question: Question) -> Response[Any]:
        response = question.coding.response
        if isinstance(response, Probability):
            return replace(response, pieces=question.pieces, is_corrected=self._design.correction)
        if isinstance(response, Rating) and self._design.anchors:
            return replace(response, anchors=(question.values["low_label"], question.values["high_label"]))
        return response

    def _peoples_prompt(self, question: Question) -> str:
        values = question.values
        if question.coding.has_letters:
            # The buttons take the place of a list of options, but a sentence needs its own.
            is_list = re.search(r"^\s*\{options\}\s*$", self._peoples_template.text, re.MULTILINE)
            in_a_sentence = " or ".join(text for _, text in question.coding.options)
            values = values | {"options": "" if is_list else in_a_sentence}
        text = without_marks(self._peoples_template.fill(**values), question.attachments)
        return re.sub(r"\n{3,}", "\n\n", text)

    @functools.cached_property
    def _peoples_template(self) -> Template:
        template = self._questions.template
        if self._collect.question:
            template = self._questions.load(self._collect.question, "[collect] question")
        written = template.text.casefold()
        names_anchors = all(anchor.casefold() in written for anchor in self._design.anchors or ())
        if self._design.reverse and names_anchors and "low_label" not in template.fields:
            raise PystimError(
                f"{self._study.name}: reverse swaps the anchors, so write them in the question as "
                "{low_label} and {high_label}."
            )
        return template

    def _in_order_of_mention(self, question: Question) -> list[Part]:
        """The attachments, as people's question places them, or else as the models' does."""
        if not question.attachments:
            return []
        text = self._peoples_template.fill(**question.values)
        if not any(str(attachment) in text for attachment in question.attachments):
            text = self._questions.template.fill(**question.values)
        parts = parts_of(with_attachments(text, question.attachments))
        return [part for part in parts if not isinstance(part, str)]

    def _stimuli(self, row: materials.Row, question: Question) -> list[Part]:
        stimuli = self._in_order_of_mention(question)
        for name, text in row.values.items():
            if name.lower() in MEDIA_COLUMNS and text and not self._design.media:
                stimuli.append(self._files[text])
            # A column `color` that holds no hex codes is some other property of the items.
            elif name.lower() == "color" and is_color(text) and not self._design.patches:
                stimuli.append(Color(text))
        return stimuli

    @functools.cached_property
    def _files(self) -> Mapping[str, Part]:
        if not self._collect.media:
            raise PystimError(
                f"{self._study.name}: the items name images or sounds. Give their folder as media in "
                "[design], or in [collect] for people alone."
            )
        cells = [cell for row in self._materials.rows for cell in row.values.items()]
        names = dict.fromkeys(text for name, text in cells if name.lower() in MEDIA_COLUMNS and text)
        return named_media(names, self._study.folder / self._collect.media)


def _practice_first(rows: list[materials.Row]) -> list[materials.Row]:
    return sorted(rows, key=lambda row: not row.is_practice)


def rows(answers: Sequence[Answer]) -> Iterator[Row]:
    for answer in answers:
        rule = coding.parse(answer.screen.fields[coding.COLUMN])
        reply = answer.text
        response, status = (rule.labels[answer.value], "ok") if rule.options else rule.read(reply, TYPED)
        yield answer.screen.fields | {
            "reply": reply,
            "response": response,
            "status": status,
            "rt": answer.seconds,
        }


PEOPLE = People(Settings, rows)
