"""The study as people see it: for each action, the objects to select."""

import json
from collections.abc import Iterator, Sequence

from pystim.elicitation.study import Study
from pystim.paradigms import People
from pystim.paradigms.affordance import materials
from pystim.paradigms.affordance.design import task_of
from pystim.paradigms.affordance.heights import read_height
from pystim.paradigms.screens import (
    Answer,
    Row,
    Screen,
    Script,
    Seat,
    TrialSettings,
    as_stimuli,
)


def script(study: Study, settings: TrialSettings) -> Script:
    task, bodies = task_of(study)
    labels = list(task.objects.index)
    pictures = as_stimuli(dict.fromkeys(labels, {}), settings.media, study.folder)  # noqa: RUF024

    def screens(seat: Seat) -> Iterator[Screen]:
        condition = list(bodies)[seat.slot % len(bodies)]
        fields = task.trial(condition, "", seat.key[1]).fields
        sizes, body = json.loads(fields["objects"]), bodies[condition]
        dealt = seat._replace(slot=seat.slot // len(bodies)).deal(list(task.actions), settings.trials)
        actions = {action for action, _ in dealt}
        for action, numbers in (one for one in json.loads(fields["actions"]) if one[0] in actions):
            question = settings.asking(
                "Which of these could you {action}? Select all that apply.", action=task.actions[action]
            )
            offered = [labels[number] for number in numbers]
            yield Screen(
                "several",
                f"{body}\n\n{question}".strip(),
                [pictures[label] for label in offered if settings.media],
                offered,
                fields={
                    "condition": condition,
                    "action": action,
                    "objects": [sizes[number] for number in numbers],
                },
            )
        if body:
            yield Screen(
                "text",
                task.settings.height_question or materials.wording()["height"],
                fields={"height": True},
            )

    return Script(lambda seat: list(screens(seat)))


def rows(answers: Sequence[Answer]) -> Iterator[Row]:
    heights = [answer.value[0] for answer in answers if "height" in answer.screen.fields]
    checked = {"height_cm": read_height(heights[0], "stop"), "height_reply": heights[0]} if heights else {}
    for answer in (answer for answer in answers if answer.screen.kind == "several"):
        shared = {name: answer.screen.fields[name] for name in ("condition", "action")}
        for place, described in enumerate(answer.screen.fields["objects"]):
            own = {"afforded": int(place in answer.value), "list_position": place + 1, "rt": answer.seconds}
            yield shared | dict(zip(["object", *materials.SIZES], described, strict=True)) | own | checked


PEOPLE = People(TrialSettings, script, rows)
