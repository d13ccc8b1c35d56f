"""The study as people see it: two stimuli and a scale."""

import itertools

from pystim.elicitation.study import Study
from pystim.elicitation.trials import scale_points
from pystim.paradigms import People
from pystim.paradigms.screens import Screen, Script, Seat, TrialSettings, as_stimuli, one_row_each
from pystim.paradigms.similarity.design import Task, tasks_of

ANCHORS = ("nothing alike", "the same")


class Settings(TrialSettings):
    anchors: tuple[str, str] = ANCHORS


def script(study: Study, settings: Settings) -> Script:
    def shown(task: Task) -> dict[str, dict[str, str]]:
        rows = task.stimuli.to_dict("index").items()
        return {
            label: {"color": row["color"]} if row.get("color") else {"text": row["text"]}
            for label, row in rows
        }

    tasks = [(task, as_stimuli(shown(task), settings.media, study.folder)) for task in tasks_of(study)]
    question = settings.asking("How alike are these two?")

    def screens(seat: Seat) -> list[Screen]:
        # Each person rates one domain.
        task, stimuli = tasks[seat.slot % len(tasks)]
        pairs = list(enumerate(itertools.combinations(stimuli, 2)))
        dealt = seat._replace(slot=seat.slot // len(tasks)).deal(pairs, settings.trials)
        return [
            Screen(
                "rating",
                question,
                [stimuli[a], stimuli[b]],
                scale_points(task.settings.scale),
                settings.anchors,
                fields=task.fields(a, b),
            )
            for (number, pair), turn in dealt
            for a, b in [pair[:: 1 if (number + turn) % 2 else -1]]
        ]

    return Script(screens)


PEOPLE = People(Settings, script, one_row_each("rating"))
