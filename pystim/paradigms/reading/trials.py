"""People's measures and models' surprisals in one table, after checking that they are of the same words."""

import math
import unicodedata
from collections.abc import Sequence

import pandas as pd

from pystim.errors import PystimError, listing
from pystim.inputs.formulas import names_in
from pystim.inputs.overlaps import refuse_silent_pooling
from pystim.inputs.table import InputTable
from pystim.paradigms.reading.annotate import NATS_IN, UNIT, annotate, is_run
from pystim.paradigms.reading.design import words_in
from pystim.paradigms.reading.options import Options

PLACE = ["text", "position"]
IS_SCORED = "is_model"
"""The column that tells a model's rows from people's."""


def read_trials(tables: Sequence[InputTable], options: Options) -> pd.DataFrame:
    tables = [
        table.holding(annotate(table, options)) if is_run(table) else table.with_source() for table in tables
    ]
    scored = [table for table in tables if table.find(UNIT) and table.find("surprisal")]
    read = [table for table in tables if not any(table is other for other in scored)]
    stated = [unit for table in read for unit in table.distinct(UNIT)]
    unit: str = options.unit or (stated[0] if stated else "bits")
    if options.surprisal and (others := set(stated) - {unit, ""}):
        raise PystimError(
            f"The column {UNIT} says that surprisal is in {listing(others)}, and not in {unit}. Leave --unit "
            "out, or correct that column."
        )
    models = [_models_rows(table, unit) for table in scored]
    refuse_silent_pooling(models, scored, ["source", *PLACE], "surprisals")
    people = [_peoples_rows(table, options) for table in read]
    refuse_silent_pooling(people, read, ["source", "participant", *PLACE], "measures")
    if len(groups := sorted({source for rows in people for source in rows["source"].unique()})) > 1:
        raise PystimError(
            f"The measures are from the sources {listing(groups)}, and the regression is of one group of "
            "people. Analyze each by itself, or pool them under one name, as with --source human."
        )
    if models:
        known = pd.concat(models)[[*PLACE, "word"]].drop_duplicates(PLACE)
        for rows, table in zip([*models, *people], [*scored, *read], strict=True):
            _check_words(rows, table, known)
    return pd.concat([*people, *models], ignore_index=True)


def measures_of(options: Options) -> Sequence[str]:
    return options.measure or ["rt"]


def _models_rows(table: InputTable, unit: str) -> pd.DataFrame:
    factor = table.labels(UNIT).map(NATS_IN) / NATS_IN.get(unit, math.nan)
    if factor.isna().any():
        raise PystimError(f"{table.where(factor.isna().idxmax())}: {UNIT} must be bits or nats. Restore it.")
    values = {name: table.numbers(name) * factor for name in ("surprisal", "entropy") if table.find(name)}
    status = table.optional("status").replace("", "ok")
    rows = words_in(table).assign(
        **values, status=status.mask(values["surprisal"].isna() & (status == "ok"), "missing")
    )
    return table.with_others(
        {"source": table.frame["source"], **rows.assign(**{UNIT: unit, IS_SCORED: True})}
    )


def _peoples_rows(table: InputTable, options: Options) -> pd.DataFrame:
    if not options.measure and not table.find("rt"):
        raise PystimError(
            f"{table.name} has no column 'rt'. Name the one with reading times, or with another measure, "
            f"with --measure. Its columns are {listing(table.frame.columns, 30)}."
        )
    measures = {name: table.numbers(name) for name in measures_of(options)}
    rows = words_in(table).assign(participant=table.optional("participant"), **measures)
    if (is_again := rows.duplicated(["participant", *PLACE])).any():
        raise PystimError(
            f"{table.where(is_again.idxmax())} repeats a word of its text. If the rows are different "
            "people's, name their column with --column participant=THEIRS. Otherwise keep one row for each "
            "word."
        )
    rows["status"] = rows[list(measures)].notna().any(axis="columns").map({True: "ok", False: "missing"})
    if options.drop_punctuation:
        rows["status"] = rows["status"].mask(rows["word"].map(_has_punctuation), "excluded")
    surprisals = {name: table.numbers(name) for name in options.surprisal}
    in_formula = {
        name: table.variable(name, na_is_missing=True)
        for name in names_in(options.baseline)
        if table.find(name) and name not in rows
    }
    return table.with_others(
        {"source": table.frame["source"], **rows.assign(**surprisals | in_formula, **{IS_SCORED: False})}
    )


def _has_punctuation(word: str) -> bool:
    return any(unicodedata.category(character).startswith("P") for character in word)


def letters_of(word: str) -> str:
    """Files of reading times often leave out punctuation and capitals."""
    return "".join(character for character in word.casefold() if not _has_punctuation(character))


def _check_words(rows: pd.DataFrame, table: InputTable, scored: pd.DataFrame) -> None:
    if not rows["text"].isin(scored["text"]).any():
        raise PystimError(
            f"{table.name} has the texts {listing(rows['text'].unique(), 4)}, and the run "
            f"{listing(scored['text'].unique(), 4)}. Texts are matched by label, so label them alike."
        )
    words = rows.loc[rows["text"].isin(scored["text"]), [*PLACE, "word"]].drop_duplicates()
    by_place = scored.set_index(PLACE)["word"]

    def mismatches(shift: int) -> pd.Series:
        due = by_place.reindex(pd.MultiIndex.from_arrays([words["text"], words["position"] + shift]))
        return words["word"].map(letters_of) != due.map(letters_of, na_action="ignore").to_numpy()

    if not (is_wrong := mismatches(0)).any():
        return
    text, position, word = words.loc[is_wrong.idxmax()]
    around = by_place[text].loc[lambda own: abs(own.index - position) <= 3]
    shown = " ".join(f"[{own}]" if place == position else own for place, own in around.items())
    remedy = "Split the words alike in both."
    if not mismatches(1).any():
        remedy = "Its positions count from 0, so set first_position = 0 in the study."
    found = f"has “{shown}”" if position in around.index else "has no such position"
    raise PystimError(
        f"{table.where(is_wrong.idxmax())}: position {position} of the text {text!r} is {word!r}, but the "
        f"text that was scored {found}. {remedy}"
    )
