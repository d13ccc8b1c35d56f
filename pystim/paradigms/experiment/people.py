"""The study as people see it: one Latin-square list, a screen for each row."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pystim.elicitation.study import Study
from pystim.elicitation.trials import scale_points
from pystim.errors import PystimError
from pystim.paradigms import People
from pystim.paradigms.experiment import coding, materials
from pystim.paradigms.experiment.coding import SCORES, Coding
from pystim.paradigms.experiment.design import Designer, designer_of
from pystim.paradigms.screens import Answer, CollectSettings, Row, Screen, Script, Seat, as_stimuli


class Settings(CollectSettings):
    question: str | None = None
    media: str | None = None


def script(study: Study, settings: Settings) -> Script:
    designer = designer_of(study)
    template = (
        designer.load(settings.question, "[collect] question") if settings.question else designer.template
    )
    question, anchors = (settings.question or "").casefold(), designer.settings.anchors or ()
    if (
        designer.settings.reverse
        and "low_label" not in template.fields
        and all(end.casefold() in question for end in anchors)
    ):
        raise PystimError(
            f"{study.name}: reverse swaps the anchors, so write them in question as {{low_label}} and "
            f"{{high_label}}."
        )
    named = {row.where: _named_stimuli(row) for row in designer.materials.rows}
    files = {name: {} for own in named.values() for kind, name in own if kind != "color"}  # type: ignore[var-annotated]
    if files and not settings.media:
        raise PystimError(
            f"{study.name}: the items name images or sounds. Give their folder as media in [collect]."
        )
    found = as_stimuli(files, settings.media, study.folder)

    def screens(seat: Seat) -> list[Screen]:
        turn, number = divmod(seat.slot, len(designer.materials.lists))
        name, rows = list(designer.materials.lists.items())[number]
        if not designer.materials.has_runs:
            rows = sorted(seat.shuffle(rows), key=lambda row: not row.is_practice)
        made = []
        for position, row in enumerate(rows):
            values, rule = designer.values(row, turn + 1)
            # The options are on the buttons.
            prompt = template.fill(**values | ({"options": ""} if rule.has_letters else {}))
            prompt = re.sub(r"\n{3,}", "\n\n", prompt).strip()
            rule = _as_cloze(rule, designer, values) if rule.kind in SCORES else rule
            fields = designer.fields(row, name, position) | {"prompt": prompt, coding.COLUMN: rule.text}
            stimuli = [{"color": own} if kind == "color" else found[own] for kind, own in named[row.where]]
            screen = Screen("text", prompt, stimuli, fields=fields)
            if rule.scale:
                ends = (values["low_label"], values["high_label"]) if anchors else ()
                screen = replace(screen, kind="rating", options=scale_points(rule.scale), anchors=ends)
            made.append(
                replace(screen, kind="choice", options=[text for _, text in rule.options])
                if rule.options
                else screen
            )
        return made

    return Script(screens)


def _named_stimuli(row: materials.Row) -> list[tuple[str, str]]:
    """A column `color` that holds no hex codes is some other property of the items."""
    cells = [(name.lower(), text) for name, text in row.values.items() if text]
    return [
        (name, text)
        for name, text in cells
        if name in ("image", "sound") or (name == "color" and re.fullmatch("#[0-9A-Fa-f]{6}", text))
    ]


def _as_cloze(rule: Coding, designer: Designer, values: dict[str, str]) -> Coding:
    """People's probability for a target is the share who go on with it."""
    target = designer.load(str(designer.settings.target), "target").fill(**values)
    codes = (("target", (f"^{target}",)), ("other", ()))
    return rule.model_copy(update={"kind": "text", "codes": codes, "target": "target"})


def rows(answers: Sequence[Answer]) -> Iterator[Row]:
    for answer in (answer for answer in answers if answer.screen.fields):
        rule = coding.parse(answer.screen.fields[coding.COLUMN])
        reply = answer.chosen if answer.screen.options else answer.value[0]
        response, status = (rule.labels[answer.value], "ok") if rule.options else rule.read(reply, "stop")
        yield answer.screen.fields | {
            "reply": reply,
            "response": response,
            "status": status,
            "rt": answer.seconds,
        }


PEOPLE = People(Settings, script, rows)
