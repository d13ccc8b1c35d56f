"""The study as people see it: a stimulus, and terms to choose from or a box to type in."""

from pystim.elicitation.study import Study
from pystim.errors import PystimError
from pystim.inputs.text import clean_label
from pystim.paradigms import People
from pystim.paradigms.naming.design import tasks_of
from pystim.paradigms.naming.stimuli import PLACE
from pystim.paradigms.screens import Screen, Script, Seat, TrialSettings, as_stimuli, one_row_each


def script(study: Study, settings: TrialSettings) -> Script:
    tasks = tasks_of(study)
    task = next((one for one in tasks if one.language == settings.language or len(tasks) == 1), None)
    if task is None:
        raise PystimError(
            f"{study.name}: the design has several languages. Name people's as language in [collect]."
        )
    listed = task.built_in("published", "a list of terms") if task.terms == "published" else task.terms
    terms = [] if isinstance(listed, str) else list(map(clean_label, listed))
    rows = task.stimuli.to_dict("index")
    plain = {
        label: {"color": row["color"]} if row["color"] else {"text": row["text"]}
        for label, row in rows.items()
    }
    stimuli = as_stimuli(plain, settings.media, study.folder)
    question = settings.asking(
        "Which word fits this best?" if terms else "What would you call this? Write one word."
    )

    def screens(seat: Seat) -> list[Screen]:
        # One order for each person, who would otherwise have to search the terms on every trial.
        options = seat.shuffle(terms, "terms")
        return [
            Screen(
                "choice" if terms else "text", question, [stimuli[label]], options,
                fields={"language": task.language, "stimulus": label}
                | {name: rows[label][name] for name in ("color", *PLACE) if rows[label][name]},
            )
            for label, _ in seat.deal(list(rows), settings.trials)
        ]  # fmt: skip

    return Script(screens)


PEOPLE = People(TrialSettings, script, one_row_each("label"))
