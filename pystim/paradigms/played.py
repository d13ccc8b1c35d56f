"""For paradigms in which answers have consequences, so that a run keeps each as the script got it."""

import tomllib
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random

import pandas as pd

from pystim.coding.reading import STATUSES, Status
from pystim.collect.screens import Answer, Row
from pystim.elicitation.runs import one_row_per_question
from pystim.elicitation.study import Study
from pystim.errors import PystimError, listing, suggestion
from pystim.inputs.loader import StatusColumn
from pystim.inputs.table import InputTable
from pystim.tasks.templates import Template, fields_in

ATTEMPTS = 3
STATUS = StatusColumn([*STATUSES, "missing", "unfinished", "excluded"])


def luck_of(study: Study, *numbers: object) -> Random:
    """The same for a model's repetition and for the participant who has its number."""
    return Random(repr((study.settings.seed, *numbers)))


class Texts:
    """A cover story: the texts of a file, with those that the study replaces."""

    def __init__(self, file: Path, replaced: Mapping[str, str], study: Study) -> None:
        usual = tomllib.loads(file.read_text(encoding="utf-8"))
        if unknown := [name for name in replaced if name not in usual]:
            raise PystimError(f"{study.name}: texts has no {unknown[0]!r}. {suggestion(unknown[0], usual)}")
        self._templates = {
            name: Template(replaced.get(name, text), f"{study.name}, texts.{name}", fields_in(text))
            for name, text in usual.items()
        }

    def __call__(self, name: str, **values: object) -> str:
        return self._templates[name].fill(**values).strip()


def paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def peoples_rows(answers: Sequence[Answer]) -> Iterator[Row]:
    """An answer that never reached the script, such as a list that was broken off, is unfinished."""
    for answer in answers:
        yield answer.screen.fields | {
            "status": "ok" if answer.is_finished else "unfinished",
            "rt": answer.seconds,
        }


def is_run(table: InputTable) -> bool:
    return "study" in table.record or "collected" in table.record


def questions_of(run: InputTable, recorded: Sequence[str]) -> pd.DataFrame:
    """A row for each question. It has the `recorded` columns even if no one got as far as that."""
    rows = run.frame
    if "study" in run.record:
        rows = one_row_per_question(run)
        unanswered = rows["finish"].where(rows["finish"] == Status.FAILED, str(Status.NOT_ASKED))
        rows["status"] = rows["status"].fillna(unanswered) if "status" in rows else unanswered
    return rows.assign(**dict.fromkeys(name for name in recorded if name not in rows))


def check_values(rows: pd.DataFrame, table: InputTable, name: str, permitted: Sequence[object]) -> None:
    is_wrong = rows[name].notna() & ~rows[name].isin([*permitted, ""])
    if is_wrong.any():
        row = is_wrong.idxmax()
        raise PystimError(
            f"{table.where(row)}: {name} is {table.labels(name)[row]!r}. It must be one of "
            f"{listing(permitted)}, or empty for a missed trial."
        )


def check_once_each(rows: pd.DataFrame, table: InputTable, *keys: str) -> None:
    """The last of the keys is a number that says which row follows which."""
    if (is_unnumbered := rows[keys[-1]].isna() | (rows[keys[-1]] % 1 != 0)).any():
        raise PystimError(
            f"{table.where(is_unnumbered.idxmax())}: {keys[-1]} must be a whole number. Fill it in."
        )
    columns = ["source", "participant", *keys]
    if (is_again := rows.duplicated(columns)).any():
        raise PystimError(
            f"{table.where(is_again.idxmax())}: this {listing(columns[1:])} came before. Number each "
            f"{keys[-1]} once, and give each participant an ID of their own."
        )
