"""The study as people see it: the start of a sentence, and a box to go on in."""

from pystim.elicitation.study import Study
from pystim.elicitation.templates import Template
from pystim.errors import PystimError
from pystim.paradigms import People
from pystim.paradigms.continuation.design import designer_of
from pystim.paradigms.screens import CollectSettings, Screen, Script, Seat, one_row_each

QUESTIONS = {"en": "Complete this sentence.", "de": "Bitte vervollständigen Sie diesen Satz."}
FOCUS = {"en": "Write about {name}.", "de": "Schreiben Sie über {name}."}


class Settings(CollectSettings):
    question: str | None = None
    focus_question: str | None = None


def script(study: Study, settings: Settings) -> Script:
    designer = designer_of(study)
    experiments = [name for name in dict.fromkeys(designer.settings.experiments) if name != "names"]
    if not experiments:
        raise PystimError(f"{study.name}: names screens models only. Add another experiment for people.")
    language = designer.settings.language
    focus = Template(
        settings.focus_question or FOCUS[language], "[collect], focus_question", ["name"], ["name"]
    )

    def screens(seat: Seat) -> list[Screen]:
        # Each person does one experiment, and sees each verb once.
        turn, experiment = divmod(seat.slot, len(experiments))
        made = []
        for fields in seat.shuffle(designer.latin_list(experiments[experiment], turn)):
            about = focus.fill(name=fields[f"{fields['focus']}_name"]) if fields["focus"] else ""
            question = f"{settings.question or QUESTIONS[language]} {about}".strip()
            made.append(Screen("text", question, [{"text": f"{fields['prompt']}\u00a0…"}], fields=fields))
        return made

    return Script(screens)


PEOPLE = People(Settings, script, one_row_each("continuation"))
