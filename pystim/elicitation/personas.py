"""Personas from a table: each row is one simulated respondent, who takes the place of a repetition."""

import functools
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

from pystim.elicitation.study import Study
from pystim.errors import PystimError, listing
from pystim.inputs import privacy
from pystim.inputs.files import read_table
from pystim.inputs.labels import header_key
from pystim.inputs.personas import PERSONA
from pystim.inputs.table import InputTable
from pystim.tasks.scripts import Playthrough
from pystim.tasks.templates import Template, fields_in
from pystim.tasks.trials import Trial, shuffled

# Counterbalancing comes full circle in so many repetitions.
BLOCK = 4
NAMES = ("persona", "participant", "id")
"""The columns that can name a persona. Without one, its row's number does."""
RUNS_COLUMNS = (
    "source", "wording", "reply", "response", "status", "analyzed", "finish", "attempts", "probabilities",
    "mass", "rt", PERSONA,
)  # fmt: skip


@dataclass(frozen=True)
class Persona:
    name: str
    text: str
    columns: Mapping[str, str]


def read_personas(study: Study) -> list[Persona]:
    """None if the study has no table of them."""
    if study.settings.personas is None:
        return []
    wanted = fields_in(study.settings.persona_template)
    table = read_table(study.file(study.settings.personas), [*wanted, *NAMES])
    if not wanted:
        raise PystimError(f"{study.name}: persona_template must name a column of {table.name}, as {{age}}.")
    if absent := [name for name in wanted if not table.find(name)]:
        raise PystimError(
            f"{table.name} has no column {absent[0]!r}. Say in persona_template how its columns describe a "
            f'persona, as in "You are {{age}} years old." They are {listing(table.frame.columns, 20)}.'
        )
    template = Template(study.settings.persona_template, f"{study.name}, persona_template", wanted)
    cells = {name: table.labels(name, required=True) for name in wanted}
    # A table of real respondents may identify them, and a run gets shared.
    left_out = {*filter(None, map(table.find, NAMES)), *privacy.marked(table).private, ""}
    columns = {name: table.labels(name) for name in table.frame.columns if name not in left_out}
    personas = []
    for row, name in _names(table).items():
        text = template.fill(**{field: column[row] for field, column in cells.items()})
        personas.append(Persona(name, text.strip(), {key: column[row] for key, column in columns.items()}))
    return _shuffled_in_blocks(personas, study.settings.seed)


def _shuffled_in_blocks(personas: list[Persona], seed: int) -> list[Persona]:
    """Or a column that alternates would be confounded with labels that do. Added rows move no full block."""
    blocks = [range(start, min(start + BLOCK, len(personas))) for start in range(0, len(personas), BLOCK)]
    return [personas[int(place)] for block in blocks for place in shuffled(map(str, block), seed, "personas")]


def _names(table: InputTable) -> dict[int, str]:
    column = next(filter(table.find, NAMES), None)
    if column is None:
        return {row: str(number) for number, row in enumerate(table.frame.index, start=1)}
    names = table.labels(column, required=True)
    if (is_again := names.duplicated()).any():
        row = is_again.idxmax()
        raise PystimError(f"{table.where(row)}: {names[row]!r} is there already. Give each its own {column}.")
    return names.to_dict()


def check_personas(study: Study, first: Persona, trials: Iterable[Trial], taken: Collection[str]) -> None:
    """`taken` are the columns of the paradigm's trial table."""
    trial = next((trial for trial in trials if trial.then or not trial.is_asked_once), None)
    if trial is None:
        raise PystimError(
            f"{study.name}: personas answer questions, and this study scores texts or asks each thing only "
            "once. Remove personas."
        )
    ours = {*taken, *RUNS_COLUMNS, *trial.columns, *Playthrough(trial.script()).columns}
    if shared := [name for name in first.columns if header_key(name) in map(header_key, ours)]:
        raise PystimError(
            f"{study.name}: the personas have a column {shared[0]!r}, and so do the trials. Rename it in "
            f"{study.settings.personas}."
        )


def as_personas(trials: Iterable[Trial], personas: list[Persona]) -> Iterator[Trial]:
    """From trials with a repetition for each persona, so that they are counterbalanced as people are."""

    def follow(then: Callable[[Any], Iterable[Trial]], answer: Any) -> Iterable[Trial]:
        return as_personas(then(answer), personas)

    for trial in trials:
        if trial.then:
            trial = replace(trial, then=functools.partial(follow, trial.then))
        if trial.is_asked_once:
            yield trial
            continue
        earlier_rounds, place = divmod(trial.repetition - 1, len(personas))
        if len(personas) % 2 == 0:
            place += earlier_rounds  # or a persona would have only odd repetitions, or only even ones
        persona = personas[place % len(personas)]
        # A participant answers each trial once.
        participant = f"{persona.name} #{earlier_rounds + 1}" if earlier_rounds else persona.name
        yield replace(
            trial,
            columns={**trial.columns, "participant": participant, PERSONA: persona.name, **persona.columns},
            item=(*trial.item, persona.name),
            repetition=earlier_rounds + 1,
            persona=persona.text,
        )


def personas_record(study: Study) -> dict[str, Any] | None:
    """What a run's report says of them."""
    if not (personas := read_personas(study)):
        return None
    template = study.settings.persona_template
    return {"count": len(personas), "template": template, "columns": [PERSONA, *personas[0].columns]}
