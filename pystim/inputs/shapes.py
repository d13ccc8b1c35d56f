"""From wide tables, with a column for each stimulus or person, to one answer to a row."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from pystim.errors import PystimError, listing
from pystim.inputs import limits, numbers
from pystim.inputs.labels import as_text, header_key
from pystim.inputs.matrices import looks_like_matrix
from pystim.inputs.options import Wanted
from pystim.inputs.summaries import WORDS
from pystim.inputs.table import InputTable

FIELD = re.compile(r"\{([^{}]*)\}")
JOINTS = (" vs ", "_vs_", " - ", " / ", "|", "_", "/", ":", "-", ".", " ")
# What describes a person or a session, and so is no stimulus.
ABOUT_PEOPLE = re.compile(
    r"age|gender|sex|group|list|date|time|timestamp|duration|(?:native)?language|country|education|"
    r"handedness|consent|comments?|notes?|order|session|finished|persona|wording|domain|condition|"
    r"total|average|size(?:cm|rank)|heightcm|.*(?:id|email)"
)
# What a long table has beside each answer. A table mostly of these is not wide.
MEASURES = re.compile(
    r"rating|score|answer|choice|value|judge?ment|resp|key|acc(?:uracy)?|correct|confidence|trial|block|"
    r"(?:log)?rt(?:ms)?|latency|(?:reaction|response|reading)time"
)
# With more empty cells than this, people saw different parts, and an empty cell is no trial.
MOST_GAPS = 0.2


def _cells(table: InputTable, name: str) -> np.ndarray:
    """Typed text keeps its line breaks."""
    column = table.column(name)
    return (column.fillna("").str.strip() if column.dtype == "str" else as_text(column)).to_numpy(object)


def melted(
    table: InputTable, columns: Sequence[str], key: str, value: str, shown: pd.DataFrame | None = None
) -> InputTable:
    """A row for each cell of `columns`. `shown` marks empty cells that are known to be trials."""
    limits.check_rows(len(table.frame) * len(columns), table.name)
    cells = np.column_stack([_cells(table, name) for name in columns])
    is_trial = cells != ""
    if shown is not None:
        is_trial |= shown[list(columns)].to_numpy()
    elif (~is_trial).mean() <= MOST_GAPS:
        is_trial[:] = True
    if shown is None and len(marks := set(cells.ravel())) == 2 and "" in marks:
        raise PystimError(
            f"{table.name} has only {max(marks)!r} and empty cells, which could be a no or no answer. "
            "Write 0 for no."
        )
    rows, places = np.nonzero(is_trial)
    if not len(rows):
        raise PystimError(
            f"{table.name} has no answers in the columns {listing(columns)}. Check that it is the file "
            "you meant."
        )
    others = table.frame.drop(columns=list(columns))
    others = others.rename(
        columns={
            found: f"{found}_original" for name in (key, value) if (found := table.holding(others).find(name))
        }
    )
    new = {
        key: pd.array(np.array(columns, object)[places], "str"),
        value: pd.array(cells[rows, places], "str"),
    }
    step = f"Wide: the {len(columns):,} columns {listing(columns, 4)} became rows"
    step += f", less {(~is_trial).sum():,} empty cells." if not is_trial.all() else "."
    return table.expanded(others.iloc[rows].assign(**new)).noting(step)


def _as_regex(pattern: str) -> tuple[re.Pattern[str], list[str]]:
    texts, fields = FIELD.split(pattern)[::2], [field.strip() for field in FIELD.findall(pattern)]
    if not fields or "" in fields or "" in texts[1:-1] or len(set(fields)) < len(fields) or len(fields) > 5:
        raise PystimError(
            "--wide: write up to five different {fields} with text between them, as in '{item}_{condition}'."
        )
    return re.compile("(.+?)".join(map(re.escape, texts)), re.IGNORECASE), fields


def _free_columns(table: InputTable, wanted: Wanted) -> list[str]:
    taken = {
        header_key(name) for name in (*wanted.columns, "source", "participant", "status", *table.private)
    }
    return [
        name
        for name in table.frame.columns
        if name and header_key(name) not in taken and not re.fullmatch(r".+_(?:original|label|code)", name)
    ]


def is_about_people(name: str) -> bool:
    key = header_key(name)
    return bool(ABOUT_PEOPLE.fullmatch(key)) and (
        not key.endswith("id") or bool(re.search(r"(?:^|[\W_]|p)id$|I[dD]$", name))
    )


def by_pattern(table: InputTable, pattern: str, wanted: Wanted) -> InputTable | None:
    """The long table, if any column, or any of an export's questions, fits the pattern."""
    regex, fields = _as_regex(pattern)
    value, has_questions = wanted.layout.value, bool(table.find("question")) and "platform" in table.record
    if value in fields:
        raise PystimError(
            f"--wide: the cells hold the {value}. Name what the columns are, as in '{table.wide_pattern}'."
        )
    if has_questions:
        names = list(table.labels("question").unique())
    else:
        names = _free_columns(table, wanted)
        names = [name for name in names if not is_about_people(name)] if FIELD.fullmatch(pattern) else names
    parts = {name: found.groups() for name in names if (found := regex.fullmatch(name))}
    if summaries := [
        name
        for name, own in parts.items()
        if len(own) > 1 and not wanted.layout.is_symmetric and set(map(header_key, own)) & set(WORDS)
    ]:
        table = table.warned(
            f"{listing(summaries)} are taken for summaries, and are not read as answers. If they are, "
            "rename them."
        )
        parts = {name: own for name, own in parts.items() if name not in summaries}
    if not parts:
        return None
    if has_questions:
        key = table.labels("question")
        others = listing(key[~key.isin(parts)].unique())
        table = table.keeping(key.isin(parts), f"answer questions that do not fit {pattern} ({others})")
        key = table.labels("question")
    else:
        if wanted.layout.participant not in fields and not table.find(wanted.layout.participant):
            is_person = not any(map(table.find, wanted.layout.keys))
            ids = table.optional("id")
            if not ids.is_unique or (ids == "").any():
                ids = range(1, len(table.frame) + 1)
            if is_person:
                table = table.holding(table.frame.assign(**{wanted.layout.participant: ids}))
        if FIELD.fullmatch(pattern):
            table = _warned_of_skipped(table, list(parts), pattern)
        table = melted(table, list(parts), "_column", value)
        key = table.frame["_column"]
    new = {
        field: key.map({name: found[i].strip() for name, found in parts.items()}).astype("str")
        for i, field in enumerate(fields)
    }
    old = list(filter(None, map(table.find, (*fields, "_column"))))
    return table.holding(table.frame.drop(columns=old).assign(**new))


def _warned_of_skipped(table: InputTable, answers: Sequence[str], pattern: str) -> InputTable:
    """Words such as time and name may be stimuli, above all if they stand among the others."""
    columns = list(table.frame.columns)
    between = columns[columns.index(answers[0]) : columns.index(answers[-1])]
    skipped = [name for name in between if name in table.private or is_about_people(name)]
    if not skipped:
        return table
    return table.warned(
        f"The columns {listing(skipped)} are taken to describe people, and are not read as answers. If they "
        f"are stimuli, start each stimulus's column with w_, and add --wide 'w_{pattern}'."
    )


def guessed(table: InputTable, wanted: Wanted) -> InputTable:
    """The long table if the table is plainly wide, with a warning that says how it was read."""
    layout, has_questions = wanted.layout, bool(table.find("question")) and "platform" in table.record
    absent = [key for key in layout.keys if not table.find(key)]
    if has_questions:
        names = [name for name in table.labels("question").unique() if name]
    else:
        if not layout.keys or table.find(layout.value) or table.find("reply") or looks_like_matrix(table):
            return table
        if any(map(table.find, layout.never_wide_with)):
            return table
        present = [
            found
            for name in ("source", layout.participant, *wanted.columns, "domain", "condition", "language")
            if (found := table.find(name))
        ]
        # In a long table under other names, a person's or a stimulus's rows would repeat.
        if not set(present) - {table.find("source")} or table.frame[list(set(present))].duplicated().any():
            return table
        names = _free_columns(table, wanted)
    names = [name for name in names if not is_about_people(name)]
    if layout.value in layout.numbers and not has_questions:
        rated = [name for name in names if _holds_numbers(table.labels(name))]
        # Without any numbers, the answers may be yes and no.
        names = rated if len(rated) > 1 else [name for name in names if table.labels(name).nunique() <= 3]
    if not has_questions and sum(bool(MEASURES.fullmatch(header_key(n))) for n in names) >= len(names) / 2:
        return table
    pattern = _likely_pattern(names, absent, table, wanted) if len(names) > 1 else None
    if not pattern or not (
        long := by_pattern(_without_prose(table, names, wanted, has_questions), pattern, wanted)
    ):
        return table
    what = "questions" if has_questions else "columns"
    regex = _as_regex(pattern)[0]
    used = listing((name for name in names if regex.fullmatch(name)), 30)
    return long.warned(f"The {what} {used} were read as {pattern}. If that is wrong, give --wide a pattern.")


def _without_prose(
    table: InputTable, names: Sequence[str], wanted: Wanted, has_questions: bool
) -> InputTable:
    """Less what was found to be no answer, so that the pattern cannot take it for one."""
    if has_questions:
        questions = table.labels("question")
        is_kept = questions.isin(names)
        return table.keeping(is_kept, f"answer other questions ({listing(questions[~is_kept].unique())})")
    others = [
        name for name in _free_columns(table, wanted) if name not in names and not is_about_people(name)
    ]
    table = (
        table.warned(f"The columns {listing(others)} hold no answers, and were left out.")
        if others
        else table
    )
    return table.holding(table.frame.drop(columns=others))


def _holds_numbers(cells: pd.Series) -> bool:
    given = [cell for cell in cells.unique() if not numbers.is_missing(cell)]
    return not given or any(numbers.is_number(cell) for cell in given)


def _likely_pattern(
    names: Sequence[str], absent: Sequence[str], table: InputTable, wanted: Wanted
) -> str | None:
    if not absent:
        # Columns of people are told from other measures by being numbered.
        is_numbered = len({re.sub(r"\d+", "#", name) for name in names}) == 1
        return (
            f"{{{wanted.layout.participant}}}"
            if is_numbered and not table.find(wanted.layout.participant)
            else None
        )
    if len(absent) == 1:
        return None if all(re.match(r"Q\d", name) for name in names) else f"{{{absent[0]}}}"
    for joint in JOINTS if len(absent) == 2 else ():
        split = [name.split(joint) for name in names if joint in name]
        if len(split) < max(2, 0.8 * len(names)) or any(len(parts) != 2 for parts in split):
            continue
        left, right = (set(side) for side in zip(*split, strict=True))
        if wanted.layout.is_symmetric and not left & right:
            continue
        if wanted.layout.is_symmetric or (len(left) != len(right) and min(len(left), len(right)) > 1):
            first, second = absent if wanted.layout.is_symmetric or len(left) > len(right) else absent[::-1]
            return f"{{{first}}}{joint}{{{second}}}"
    return None
