"""Completing the start of a sentence."""

import functools
import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from pystim.coding.reading import Reading, Status
from pystim.coding.responses import (
    Text,
)
from pystim.collect.screens import one_row_each
from pystim.collect.settings import CollectSettings
from pystim.elicitation.study import Study
from pystim.engine import parsers
from pystim.errors import PystimError
from pystim.inputs.text import read_text
from pystim.paradigms import People
from pystim.paradigms.continuation import languages, materials
from pystim.paradigms.continuation.annotate import read_sentence
from pystim.paradigms.continuation.coding import Coder
from pystim.paradigms.continuation.design import Design
from pystim.paradigms.continuation.languages import GENDERS, PROMPT_CONNECTIVES
from pystim.paradigms.continuation.sentences import Person, standardize
from pystim.tasks.content import TextStimulus
from pystim.tasks.prompts import Prompt
from pystim.tasks.scripts import Ask, Script
from pystim.tasks.templates import Template
from pystim.tasks.trials import Participant, Quota, Task, Trial

Pair = tuple[Person, Person]

# The paper's limits.
TOKENS = {"coreference": 18, "coherence": 25, "form": 20, "names": 18}
FRAME, FRAME_FIELDS = "{subject} {verb} {object}", ("subject", "verb", "object")
NOBODY = Person("", "")
QUESTIONS = {"en": "Complete this sentence.", "de": "Bitte vervollständigen Sie diesen Satz."}
FOCUS = {"en": "Write about {name}.", "de": "Schreiben Sie über {name}."}


class Settings(CollectSettings):
    question: str | None = None
    focus_question: str | None = None


@dataclass(frozen=True)
class Item:
    experiment: str
    connective: str
    verb: Any
    """A row with the `verb`, its `verb_class`, and the words that come `after` the object."""
    pair: Pair
    focus: str = ""
    """Whom the sentence must go on about: the subject, the object, or anyone."""


@dataclass(frozen=True, kw_only=True)
class Sentence(Text):
    """The rest of a sentence."""

    start: str
    connective: str
    pronouns: tuple[str, ...]
    stop: tuple[str, ...] = ()

    def read(self, reply: str, finish: str) -> Reading[str]:
        status, text = read_sentence(reply, finish, self.start, self.connective)
        return Reading(Status(status), text or None)

    @property
    def forced_options(self) -> tuple[str, ...]:
        return self.pronouns


def _verbs(settings: Design, study: Study, *, for_form: bool) -> pd.DataFrame:
    verbs = materials.verbs(settings.verbs, settings.language, study, for_form=for_form)
    return verbs[verbs["verb"].isin(study.sample(verbs["verb"], settings.max_verbs))]


class ContinuationTask(Task):
    def __init__(self, study: Study, collect: Settings) -> None:
        settings = study.design(Design)
        self._study, self._design = study, settings
        self._repetitions = range(1, study.settings.repetitions + 1)
        self._question = collect.question or QUESTIONS[settings.language]
        focus = collect.focus_question or FOCUS[settings.language]
        self._focus_question = Template(focus, "[collect], focus_question", ["name"], ["name"])
        self._language = languages.built_in(settings.language)
        self._connectives = settings.connectives or self._language["connectives"]
        self._verbs = _verbs(settings, study, for_form=False)
        self._form_verbs = _verbs(settings, study, for_form=True)
        names = materials.names(settings.names, settings.language, study)
        self._people = {
            g: [Person(name, g) for name in own[: settings.name_pairs]] for g, own in names.items()
        }
        if (settings.name_pairs or 0) > (most := min(map(len, names.values()))):
            raise PystimError(
                f"{study.name}: the names make only {most} pairs. Lower name_pairs or add names."
            )

        def template(file: str | None, otherwise: str, allowed: Any, required: Any) -> Template:
            text = read_text(study.folder / file).strip() if file else otherwise
            return Template(text, file or "", allowed, required)

        self._frame = template(settings.template, FRAME, FRAME_FIELDS, FRAME_FIELDS)
        needed = ["prompt", "openings"] if "form" in settings.experiments else ["prompt"]
        self._instruction = template(
            settings.instruction, self._language["instruction"], ("prompt", "openings"), needed
        )
        self._coder = Coder()
        if "form" in settings.experiments and (self._form_verbs["verb_class"] == "").any():
            raise PystimError(
                f"{study.name}: form needs the class of every verb. Take it out of experiments."
            )

    def script(self, item: Item) -> Script:
        """A base model gets the start alone. A chat model and a person are told what to do with it."""
        start, question = self._start(item), self._question
        openings: tuple[str, ...] = ()
        told = ""
        if item.focus:
            target = item.pair[0] if item.focus == "subject" else item.pair[1]
            forms = [self._language[kind].get(target.gender) for kind in ("pronouns", "demonstratives")]
            openings = (*filter(None, forms), target.name)
            told = self._language["openings"].format(words=", ".join(openings))
            question += f" {self._focus_question.fill(name=target.name)}"
        has_pronouns = item.experiment in ("coreference", "names")
        pronouns = tuple(self._language["pronouns"].values()) if has_pronouns else ()
        chat = self._instruction.fill(prompt=start, openings=told)
        yield Ask(
            [question, TextStimulus(f"{start}\u00a0…")],
            Sentence(
                start=start, connective=item.connective, pronouns=pronouns, max_tokens=TOKENS[item.experiment]
            ),
            for_models=Prompt(start, chat, openings=openings, always_score=has_pronouns),
            name="continuation",
        )

    def for_models(self) -> Iterator[Trial]:
        if "form" in self._design.experiments:
            parsers.load(self._design.language)  # which decides whether a model's cell is full
        return self._models_trials()

    def _models_trials(self) -> Iterator[Trial]:
        for experiment in dict.fromkeys(self._design.experiments):
            if experiment == "form":
                yield from self._forced()
                continue
            for item in self._screening() if experiment == "names" else self._free(experiment):
                yield from (self._trial(item, repetition) for repetition in self._repetitions)

    def size(self) -> int:
        pairs = len(GENDERS) * max(map(len, self._people.values()))
        cells = len(self._design.experiments) * len(self._connectives) * len(self._verbs)
        return cells * pairs * self._study.settings.repetitions

    def for_person(self, participant: Participant) -> list[Trial]:
        """Each person does one experiment, and sees each verb once."""
        experiments = [name for name in dict.fromkeys(self._design.experiments) if name != "names"]
        if not experiments:
            raise PystimError(
                f"{self._study.name}: names screens models only. Add another experiment for people."
            )
        list_number, experiment = divmod(participant.slot, len(experiments))
        items = self._latin_list(experiments[experiment], list_number)
        return [self._trial(item) for item in participant.shuffle(items)]

    def _trial(self, item: Item, repetition: int = 1) -> Trial:
        (subject, object), verb = item.pair, item.verb
        columns = {
            "experiment": item.experiment, "language": self._design.language, "verb": verb.verb,
            "verb_class": verb.verb_class, "connective": item.connective, "focus": item.focus,
            "subject_name": subject.name, "subject_gender": subject.gender,
            "object_name": object.name, "object_gender": object.gender, "prompt": self._start(item),
        }  # fmt: skip
        names = (item.experiment, item.connective, item.focus, verb.verb, subject.name, object.name)
        return Trial(functools.partial(self.script, item), columns, names, repetition)

    def _start(self, item: Item) -> str:
        (subject, object), verb = item.pair, item.verb
        if object == NOBODY:
            start = f"{subject.name} {verb.verb}"
        else:
            start = self._frame.fill(subject=subject.name, verb=verb.verb, object=object.name)
        start += verb.after if verb.after[:1] in ("", ",") else f" {verb.after}"
        if not item.connective:
            return f"{start},"
        _, relation = PROMPT_CONNECTIVES[item.connective]
        return start + self._language["before"][relation] + item.connective

    def _pairs(self, subject_gender: str, shift: int = 0) -> Iterator[Pair]:
        """Each name with one of the other gender. Another shift gives other partners."""
        fewer, more = sorted(self._people.values(), key=len)
        for i in range(len(more)):
            first, second = fewer[i % len(fewer)], more[(i + shift) % len(more)]
            yield (first, second) if first.gender == subject_gender else (second, first)

    def _free(self, experiment: str) -> Iterator[Item]:
        endings = self._connectives if experiment == "coreference" else [""]
        for connective, verb, gender in itertools.product(endings, self._verbs.itertuples(), GENDERS):
            for pair in self._pairs(gender):
                yield Item(experiment, connective, verb, pair)

    def _latin_list(self, experiment: str, number: int) -> list[Item]:
        """Each verb once. Over the lists, a verb takes every condition in turn, with new names."""
        endings = [""] if experiment == "coherence" else self._connectives
        focuses = ("subject", "object") if experiment == "form" else [""]
        cells = list(itertools.product(GENDERS, focuses, endings))
        verbs = self._form_verbs if experiment == "form" else self._verbs
        shift = number // len(cells)
        items = []
        for i, verb in enumerate(verbs.sort_values("verb_class", kind="stable").itertuples()):
            gender, focus, connective = cells[(i + number) % len(cells)]
            pairs = list(self._pairs(gender, shift))
            items.append(Item(experiment, connective, verb, pairs[(i + shift) % len(pairs)], focus))
        return items

    def _screening(self) -> Iterator[Item]:
        verbs = pd.DataFrame({"verb": self._language["intransitives"], "verb_class": "", "after": ""})
        for person, verb in itertools.product(itertools.chain(*self._people.values()), verbs.itertuples()):
            yield Item("names", self._language["connectives"][0], verb, (person, NOBODY))

    def _forced(self) -> Iterator[Trial]:
        size = self._design.per_cell
        shifts = range(max(map(len, self._people.values())))
        classes = self._form_verbs.groupby("verb_class", sort=False)
        for connective, (verb_class, verbs), focus, gender in itertools.product(
            self._connectives, classes, ("subject", "object"), GENDERS
        ):
            # Verbs change fastest, so that a cell holds them evenly wherever it stops.
            pairs = [pair for shift in shifts for pair in self._pairs(gender, shift)]
            candidates = self._in_repetitions(list(itertools.product(pairs, verbs.itertuples())), len(verbs))
            most = self._design.max_per_cell or 3 * size
            for position, (repetition, (pair, verb)) in enumerate(itertools.islice(candidates, most)):
                item = Item("form", connective, verb, pair, focus)
                counts = functools.partial(self._is_about_its_focus, item)
                quota = Quota((connective, verb_class, focus, gender), size, counts, position >= size)
                trial = self._trial(item, repetition)
                yield replace(trial, columns={**trial.columns, "per_cell": size}, quota=quota)

    def _in_repetitions(self, candidates: list[Any], verbs: int) -> Iterator[tuple[int, Any]]:
        """Personas stand in for repetitions. They take turns, as a cell is full within the first round."""
        count = len(self._repetitions)
        for round_ in range(count):
            for place, candidate in enumerate(candidates):
                turn = 0
                if self._study.settings.personas:
                    # One is skipped now and then, so that no persona stays with the same verbs.
                    turn = place + place // math.lcm(verbs, count)
                yield (round_ + turn) % count + 1, candidate

    def _is_about_its_focus(self, item: Item, text: str) -> bool:
        sentence = standardize(text, self._design.language, *item.pair, item.connective)
        return self._coder.code([sentence])[0].referent == item.focus


PEOPLE = People(Settings, one_row_each("continuation"))
