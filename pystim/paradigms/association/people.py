"""The study as people see it: boxes for a cue's associates, and then a scale for each word."""

from collections.abc import Iterator, Sequence

from pystim.elicitation.study import Study
from pystim.elicitation.trials import scale_points
from pystim.paradigms import People
from pystim.paradigms.association.design import cues_of
from pystim.paradigms.screens import Answer, Row, Screen, Script, Seat, TrialSettings, as_stimuli


class Settings(TrialSettings):
    rating_question: str = "How does this word feel to you?"
    anchors: tuple[str, str] = ("very negative", "very positive")


def script(study: Study, settings: Settings) -> Script:
    design, cues = cues_of(study)
    stimuli = as_stimuli({cue: {"text": cue} for cue in cues}, settings.media, study.folder)
    count, (low, high) = design.associates, design.scale
    question = settings.asking("Type the first words that this brings to mind, one in each box.", count=count)

    def rating(fields: Row, **shown: object) -> Screen:
        scale = {"options": scale_points(design.scale), "anchors": settings.anchors}
        return Screen("rating", settings.rating_question, **scale, **shown, fields=fields)  # type: ignore[arg-type]

    def screens(seat: Seat) -> list[Screen]:
        # All associates come first, so that thinking about valence does not sway them.
        own = [cue for cue, _ in seat.deal(cues, settings.trials)]
        made = [
            Screen(
                "text",
                question,
                [stimuli[cue]],
                boxes=count,
                fields={"cue": cue, "scale_min": low, "scale_max": high},
            )
            for cue in own
        ]
        for step, cue in enumerate(own):
            made.append(rating({"cue": cue, "position": 0}, stimuli=[stimuli[cue]]))
            for box in range(count):
                made.append(rating({"cue": cue, "position": box + 1}, about=(len(made) - step, box)))
        return made

    return Script(screens)


def rows(answers: Sequence[Answer]) -> Iterator[Row]:
    ratings = {
        (answer.screen.fields["cue"], answer.screen.fields["position"]): float(answer.chosen)
        for answer in answers
        if answer.screen.kind == "rating"
    }
    for answer in (answer for answer in answers if answer.screen.kind == "text"):
        cue = answer.screen.fields["cue"]
        for position, word in enumerate(answer.value, start=1):
            rated = {"valence": ratings.get((cue, position)), "cue_valence": ratings.get((cue, 0))}
            yield answer.screen.fields | {"position": position, "word": word} | rated | {"rt": answer.seconds}


PEOPLE = People(Settings, script, rows)
