"""From a study's [design] to trials."""

import functools
import itertools
from collections.abc import Callable, Iterator
from typing import Annotated, Any, Literal, Self

import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from pystim.elicitation.study import Study
from pystim.elicitation.templates import Template
from pystim.elicitation.trials import Quota, Trial, Turn
from pystim.engine import parsers
from pystim.errors import PystimError, suggestion
from pystim.inputs.text import read_text
from pystim.paradigms.continuation import languages, materials
from pystim.paradigms.continuation.annotate import read_sentence
from pystim.paradigms.continuation.coding import Coder
from pystim.paradigms.continuation.languages import GENDERS, PROMPT_CONNECTIVES, Language
from pystim.paradigms.continuation.sentences import Person, standardize
from pystim.validation import Checked, Names, as_tuple

Experiment = Literal["coreference", "coherence", "form", "names"]
Pair = tuple[Person, Person]

# The paper's limits.
TOKENS = {"coreference": 18, "coherence": 25, "form": 20, "names": 18}
FRAME, FRAME_FIELDS = "{subject} {verb} {object}", ("subject", "verb", "object")
NOBODY = Person("", "")


def _words_or_source(value: Any) -> Any:
    lists = value.values() if isinstance(value, dict) else None
    if isinstance(value, str) or (lists and all(isinstance(own, list) for own in lists)):
        return value
    raise ValueError(
        'give a file, or lists by kind: { se = ["amazed"], es = ["feared"] }, { f = ["Ann"], m = ["Bob"] }.'
    )


Words = Annotated[str | dict[str, list[str]] | None, BeforeValidator(_words_or_source)]


class Design(Checked):
    """docs/continuation.md describes the keys."""

    language: Language = "en"
    experiments: Annotated[tuple[Experiment, ...], BeforeValidator(as_tuple), Field(min_length=1)] = (
        "coreference", "coherence", "form",
    )  # fmt: skip
    verbs: Words = None
    names: Words = None
    name_pairs: int | None = Field(None, ge=1)
    connectives: Names = ()
    per_cell: int = Field(100, ge=1)
    max_per_cell: int | None = None
    template: str | None = None
    instruction: str | None = None

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        known = [word for word, (language, _) in PROMPT_CONNECTIVES.items() if language == self.language]
        for word in self.connectives:
            if word not in known:
                raise ValueError(
                    f"{word!r} is no connective of language {self.language!r}. {suggestion(word, known)}"
                )
        if len({PROMPT_CONNECTIVES[word] for word in self.connectives}) < len(self.connectives):
            raise ValueError("connectives takes one for causes and one for consequences at most.")
        for source, language in ((materials.GERMAN, "de"), (materials.NORMS, "en")):
            if self.verbs == source and self.language != language:
                raise ValueError(f'the verbs of {source} need language = "{language}".')
        if self.max_per_cell is not None and self.max_per_cell < self.per_cell:
            raise ValueError("max_per_cell must be at least per_cell.")
        return self


def design(study: Study) -> Callable[[], Iterator[Trial]]:
    return designer_of(study).trials


def designer_of(study: Study) -> "Designer":
    return Designer(study.design(Design), study)


class Designer:
    def __init__(self, settings: Design, study: Study) -> None:
        self.settings, self._repetitions = settings, range(1, study.settings.repetitions + 1)
        self._language = languages.built_in(settings.language)
        self._connectives = settings.connectives or self._language["connectives"]
        self._verbs, self._form_verbs = (
            materials.verbs(settings.verbs, settings.language, study.folder, for_form=for_form)
            for for_form in (False, True)
        )
        names = materials.names(settings.names, settings.language, study.folder)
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
        needed = ["prompt", *["openings"] * ("form" in settings.experiments)]
        self._instruction = template(
            settings.instruction, self._language["instruction"], ("prompt", "openings"), needed
        )
        self._coder = Coder()
        if "form" in settings.experiments:
            if (self._form_verbs["verb_class"] == "").any():
                raise PystimError(
                    f"{study.name}: form needs the class of every verb. Take it out of experiments."
                )
            parsers.load(settings.language)

    def trials(self) -> Iterator[Trial]:
        for experiment in dict.fromkeys(self.settings.experiments):
            if experiment == "form":
                yield from self._forced()
            elif experiment == "names":
                yield from self._screening()
            else:
                yield from self._free(experiment)

    def _pairs(self, subject_gender: str, shift: int = 0) -> Iterator[Pair]:
        """Each name with one of the other gender. Another shift gives other partners."""
        fewer, more = sorted(self._people.values(), key=len)
        for i in range(len(more)):
            first, second = fewer[i % len(fewer)], more[(i + shift) % len(more)]
            yield (first, second) if first.gender == subject_gender else (second, first)

    def _free(self, experiment: str) -> Iterator[Trial]:
        endings = self._connectives if experiment == "coreference" else [""]
        for connective, verb, gender in itertools.product(endings, self._verbs.itertuples(), GENDERS):
            for pair in self._pairs(gender):
                item, fields, turn = self._ask(experiment, connective, verb, pair)
                yield from (Trial(item, repetition, fields, (turn,)) for repetition in self._repetitions)

    def latin_list(self, experiment: str, number: int) -> list[dict[str, Any]]:
        """Each verb once. Over the lists, a verb takes every condition in turn, with new names."""
        endings = [""] if experiment == "coherence" else self._connectives
        cells = list(
            itertools.product(GENDERS, ("subject", "object") if experiment == "form" else [""], endings)
        )
        verbs = (self._form_verbs if experiment == "form" else self._verbs).sort_values(
            "verb_class", kind="stable"
        )
        rows = []
        for i, verb in enumerate(verbs.itertuples()):
            gender, focus, connective = cells[(i + number) % len(cells)]
            pairs = list(self._pairs(gender, number // len(cells)))
            rows.append(
                self._ask(
                    experiment, connective, verb, pairs[(i + number // len(cells)) % len(pairs)], focus
                )[1]
            )
        return rows

    def _screening(self) -> Iterator[Trial]:
        verbs = pd.DataFrame({"verb": self._language["intransitives"], "verb_class": "", "after": ""})
        for person, verb in itertools.product(itertools.chain(*self._people.values()), verbs.itertuples()):
            item, fields, turn = self._ask("names", self._language["connectives"][0], verb, (person, NOBODY))
            yield from (Trial(item, repetition, fields, (turn,)) for repetition in self._repetitions)

    def _forced(self) -> Iterator[Trial]:
        size = self.settings.per_cell
        shifts = range(max(map(len, self._people.values())))
        classes = self._form_verbs.groupby("verb_class", sort=False)
        for connective, (verb_class, verbs), focus, gender in itertools.product(
            self._connectives, classes, ("subject", "object"), GENDERS
        ):
            # Verbs change fastest, so that a cell holds them evenly wherever it stops.
            candidates = (
                (repetition, pair, verb)
                for repetition in self._repetitions
                for shift in shifts
                for pair in self._pairs(gender, shift)
                for verb in verbs.itertuples()
            )
            most = self.settings.max_per_cell or 3 * size
            for position, (repetition, pair, verb) in enumerate(itertools.islice(candidates, most)):
                item, fields, turn = self._ask("form", connective, verb, pair, focus)
                counts = functools.partial(self._is_about, focus, pair, turn.prompt, connective)
                quota = Quota((connective, verb_class, focus, gender), size, counts, position >= size)
                yield Trial(item, repetition, fields | {"per_cell": size}, (turn,), quota)

    def _is_about(
        self, focus: str, pair: Pair, prompt: str, connective: str, reply: str, finish: str
    ) -> bool:
        _, text = read_sentence(reply, finish, prompt, connective)
        sentence = standardize(text, self.settings.language, *pair, connective)
        return bool(text) and self._coder.code([sentence])[0].referent == focus

    def _ask(
        self, experiment: str, connective: str, verb: Any, pair: Pair, focus: str = ""
    ) -> tuple[tuple[str, ...], dict[str, Any], Turn]:
        (subject, object), language = pair, self._language
        clause = self._frame.fill(subject=subject.name, verb=verb.verb, object=object.name)
        clause = f"{subject.name} {verb.verb}" if object == NOBODY else clause
        after = verb.after if verb.after[:1] in ("", ",") else f" {verb.after}"
        prompt = (
            clause
            + after
            + (language["before"][PROMPT_CONNECTIVES[connective][1]] + connective if connective else ",")
        )
        openings: tuple[str, ...] = ()
        if focus:
            target = subject if focus == "subject" else object
            forms = (language[kind].get(target.gender) for kind in ("pronouns", "demonstratives"))
            openings = (*filter(None, forms), target.name)
        told = language["openings"].format(words=", ".join(openings)) if openings else ""
        has_options = experiment in ("coreference", "names")
        turn = Turn(
            "continuation", prompt, TOKENS[experiment],
            options=tuple(language["pronouns"].values()) if has_options else (),
            is_valid=lambda reply, finish: bool(read_sentence(reply, finish, prompt, connective)[1]),
            chat_prompt=self._instruction.fill(prompt=prompt, openings=told),
            openings=openings, always_score=has_options,
        )  # fmt: skip
        fields = {
            "experiment": experiment, "language": self.settings.language, "verb": verb.verb,
            "verb_class": verb.verb_class, "connective": connective, "focus": focus,
            "subject_name": subject.name, "subject_gender": subject.gender,
            "object_name": object.name, "object_gender": object.gender, "prompt": prompt,
        }  # fmt: skip
        return (experiment, connective, focus, verb.verb, subject.name, object.name), fields, turn
