"""The study as people see it: timed lists, marking clusters, predicting, and taking turns."""

import itertools
from collections.abc import Iterator, Sequence
from typing import Annotated, Literal, Self, get_args

import pandas as pd
from pydantic import Field, model_validator

from pystim.elicitation.study import Study
from pystim.elicitation.templates import Template
from pystim.errors import PystimError, suggestion
from pystim.paradigms import People
from pystim.paradigms.fluency import lexicon
from pystim.paradigms.fluency.design import Designer, Role, Several, designer_of
from pystim.paradigms.fluency.lists import WordList
from pystim.paradigms.fluency.reply_words import YES_NO
from pystim.paradigms.screens import Answer, CollectSettings, Row, Screen, Script, Seat
from pystim.validation import Names

Task = Literal["list", "mark", "predict", "switch", "pair"]
QUESTIONS = {
    "typing": "First, a check of your typing. Type this sentence as fast as you can.",
    "sentence": "We all typed these few words in good time",
    "list": "Name as many {category} as you can. Press Enter after each one.",
    "mark": (
        "These are the {category} that you named. Select each one that began a new group of related ones, "
        "and give each group a name."
    ),
    "predict": "Someone else named these {category}. Which did they name next?",
    "switch": "Someone else named these {category}. Did their next one begin a new group of related ones?",
    "predicted": "That was the end of their list.",
    "yes": "Yes",
    "no": "No",
    "pair": "You and a partner take turns. Together, name as many different {category} as you can.",
}


class Settings(CollectSettings):
    tasks: Annotated[tuple[Task, ...], Several, Field(min_length=1)] = ("list",)
    categories: Names = ()
    seconds: float = Field(180, gt=0, le=3600)
    typing_seconds: float | None = Field(None, gt=0)
    partners: Annotated[tuple[Literal["person", "model"], ...], Several, Field(min_length=1)] = (
        "person",
        "model",
    )
    roles: Annotated[tuple[Role, ...], Several, Field(min_length=1)] = get_args(Role)
    model: str | None = None
    delay: float = Field(4, gt=0)
    slow_seconds: float = Field(20, gt=0)
    wait_seconds: float = Field(180, gt=0)
    absent_seconds: float = Field(30, gt=0)
    questions: dict[str, str] = Field(default={})

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if "mark" in self.tasks and "list" not in self.tasks[: self.tasks.index("mark")]:
            raise ValueError("mark needs the task list before it.")
        if len(set(self.tasks)) < len(self.tasks) or len(set(self.categories)) < len(self.categories):
            raise ValueError("tasks and categories may hold each entry once.")
        if any("," in name for name in self.categories):
            raise ValueError('give categories as a list, as in ["animals", "clothes"].')
        for name in self.questions.keys() - QUESTIONS.keys():
            raise ValueError(f"questions has no {name!r}. {suggestion(name, QUESTIONS)}")
        return self

    def ask(self, name: str, category: str = "") -> str:
        return Template(
            (QUESTIONS | self.questions)[name], f"[collect], questions.{name}", ["category"]
        ).fill(category=category)


def script(study: Study, settings: Settings) -> Script:
    designer = designer_of(study)
    categories = settings.categories or (designer.settings.category,)
    predicting = [task for task in settings.tasks if task in ("predict", "switch")]
    targets = [own for own in designer.targets if len(own.words) > 1]
    if len(targets) < len(predicting):
        raise PystimError(
            f'{study.name}: {predicting[0]} needs other people\'s lists. Add lists = "people.csv" to '
            "[design]."
        )
    if "pair" in settings.tasks and len(categories) < len(settings.partners):
        raise PystimError(
            f'{study.name}: each partner needs a category of its own. Add categories = ["animals", '
            '"clothes"] to [collect], '
            "or name one partner."
        )
    model = (
        _partner_model(study, settings) if "pair" in settings.tasks and "model" in settings.partners else ""
    )
    switches = dict(enumerate(_switches(targets))) if "switch" in predicting else {}

    def screens(seat: Seat) -> list[Screen]:
        made = []
        if settings.typing_seconds:
            made.append(
                Screen(
                    "typing",
                    settings.ask("typing"),
                    [{"text": settings.ask("sentence")}],
                    seconds=settings.typing_seconds,
                )
            )
        shift = seat.slot % len(categories)
        ordered = [*categories[shift:], *categories[:shift]]
        for task in settings.tasks:
            if task == "list":
                first_list = len(made)
                made += [
                    Screen(
                        "timed_list",
                        settings.ask(task, name),
                        seconds=settings.seconds,
                        fields={"category": name.lower()},
                    )
                    for name in ordered
                ]
            elif task == "mark":
                back = len(made) - first_list
                made += [
                    Screen(
                        "marking", settings.ask(task, name), about=(back,), fields={"category": name.lower()}
                    )
                    for name in ordered
                ]
            elif task == "pair":
                made += _rounds(seat, categories, model, settings)
            else:
                # Someone who predicts twice gets two lists, as the first has been given away.
                number = (seat.slot + predicting.index(task)) % len(targets)
                made += _predictions(task, targets[number], switches.get(number), designer, settings)
        return made

    return Script(
        screens, lambda fields, words: designer.partner_turn(fields["category"], fields["strategy"], words)
    )


def _partner_model(study: Study, settings: Settings) -> str:
    sources = [model.source for model in study.settings.models]
    if (chosen := settings.model or (sources[0] if len(sources) == 1 else None)) not in sources:
        raise PystimError(
            f"{study.name}: a model as partner must be among [[models]]; of several, name it as model "
            "in [collect]. "
            'For people only, set partners = "person".'
        )
    return str(chosen)


def _switches(lists: Sequence[WordList]) -> Iterator[list[bool | None]]:
    """For feedback: by the fluid rule, where the built-in scheme knows both words."""
    words = pd.Series([word for own in lists for word in own.words])
    scheme = lexicon.choose_scheme(lexicon.read_schemes(()), words)
    for own in lists:
        masks = [scheme.mask(word) if scheme else 0 for word in own.words]
        yield [None, *(not a & b if a and b else None for a, b in itertools.pairwise(masks))]


def _predictions(
    task: str, own: WordList, switches: list[bool | None] | None, designer: Designer, settings: Settings
) -> Iterator[Screen]:
    category, options = designer.settings.category, [settings.ask(word) for word in YES_NO]
    about = {"task": task, "category": category.lower(), "target": own.participant, "target_list": own.name}
    for known in range(1, len(own.words)):
        shown = {"prompt": settings.ask(task, category), "history": own.words[:known]}
        fields = about | {"position": known + 1, "word": own.words[known]}
        if task == "predict":
            yield Screen("text", **shown, key=own.words[known], fields=fields)  # type: ignore[arg-type]
        else:
            key = None if not switches or switches[known] is None else options[not switches[known]]
            yield Screen("choice", **shown, options=options, key=key, fields=fields)  # type: ignore[arg-type]
    yield Screen("info", settings.ask("predicted"), history=own.words)


def _rounds(seat: Seat, categories: Sequence[str], model: str, settings: Settings) -> Iterator[Screen]:
    """Neighbors in the order of arrival get the same plan, so that they can meet."""
    rest, order = divmod(seat.slot // 2, len(settings.partners))
    rest, shift = divmod(rest, len(categories))
    role = settings.roles[(rest + shift + order + seat.slot % 2) % len(settings.roles)]
    for i in range(len(settings.partners)):
        is_model = settings.partners[(i + order) % len(settings.partners)] == "model"
        category = categories[(i + shift) % len(categories)]
        fields = {
            "category": category.lower(),
            "model": model * is_model,
            "strategy": role * is_model,
            "goes_first": seat.slot % 2 == 0,
        }
        fields |= settings.model_dump(include={"delay", "slow_seconds", "wait_seconds", "absent_seconds"})
        yield Screen("pair", settings.ask("pair", category), seconds=settings.seconds, fields=fields)


def rows(answers: Sequence[Answer]) -> Iterator[Row]:
    marks = {
        answer.screen.fields["category"]: answer.value
        for answer in answers
        if answer.screen.kind == "marking"
    }
    for answer in answers:
        fields = answer.screen.fields
        if "target" in fields:
            guess = YES_NO[answer.value] if answer.screen.options else answer.value[0]
            yield fields | {"predicted": guess, "status": "ok", "guess_rt": answer.seconds}
        if answer.screen.kind != "timed_list":
            continue
        shared = fields | {"task": "list", "status": "unfinished" if answer.value is None else "ok"}
        if not answer.entries:
            yield shared | {"word": "", "position": 1, "status": "empty"}
        labels, label, before = marks.get(fields["category"]), "", 0.0
        for i, (word, time) in enumerate(answer.entries):
            row = shared | {"position": i + 1, "word": word, "rt": round(time - before, 3)}
            if labels:
                label = label if labels[i] is None else labels[i]
                row |= {"switch": int(labels[i] is not None) if i else None, "cluster_label": label}
            yield row
            before = time


PEOPLE = People(Settings, script, rows)
