"""From runs and tables to one table of trials, in which `correct` runs from 0 to 1."""

from collections.abc import Sequence

import pandas as pd

from pystim.coding.reading import STATUSES
from pystim.errors import PystimError
from pystim.inputs.labels import blank_if_missing, recoded
from pystim.inputs.loader import Label, Number, Schema, StatusColumn, load, with_answers
from pystim.inputs.overlaps import refuse_silent_pooling
from pystim.inputs.spellings import with_one_spelling
from pystim.inputs.table import InputTable
from pystim.paradigms.minimal_pairs.annotate import TIE, annotate, preferred
from pystim.paradigms.minimal_pairs.design import with_our_names
from pystim.paradigms.minimal_pairs.options import Options

CREDIT = {"good": 1.0, TIE: 0.5, "bad": 0.0}
TRUTH = {"true": "1", "false": "0"}


def read_trials(tables: Sequence[InputTable], options: Options) -> pd.DataFrame:
    tables = [
        with_answers(with_our_names(table), Schema((), "response", annotate), options) for table in tables
    ]
    tables = with_one_spelling(tables, "phenomenon")
    parts = [load(table, SCHEMA, options) for table in tables]
    refuse_silent_pooling(parts, tables, ["source", "participant", "phenomenon", "item"], "answers")
    trials = pd.concat(parts, ignore_index=True)
    # People's table need not repeat what the study says, if labels are unique across phenomena.
    known = trials.loc[trials["phenomenon"] != "", ["item", "phenomenon"]].drop_duplicates()
    by_item = known.drop_duplicates("item", keep=False).set_index("item")["phenomenon"]
    found = by_item.reindex(trials["item"], fill_value="").to_numpy()
    return trials.assign(phenomenon=trials["phenomenon"].mask(trials["phenomenon"] == "", found))


def _complete(rows: pd.DataFrame, table: InputTable, _options: Options) -> pd.DataFrame:
    if table.find("response"):
        return rows.assign(correct=_sides(table).map(CREDIT))
    if table.find("log_prob_good") and table.find("log_prob_bad"):
        sides = list(map(preferred, table.numbers("log_prob_good"), table.numbers("log_prob_bad")))
        return rows.assign(response=sides, correct=[CREDIT.get(side, float("nan")) for side in sides])
    if not table.find("correct"):
        raise PystimError(
            f"{table.name} has no answers. It needs a column response, or correct, or log_prob_good and "
            "log_prob_bad. To have a model judge these pairs, name the file as pairs in a study."
        )
    correct = Number("correct", respell=lambda text: TRUTH.get(text.casefold(), text)).read(table)
    if (is_off := (correct < 0) | (correct > 1)).any():
        raise PystimError(f"{table.where(is_off.idxmax())}: correct must lie between 0 and 1. Give a share.")
    return rows.assign(correct=correct)


def _sides(table: InputTable) -> pd.Series:
    """A response is good or bad, or the sentence itself."""
    given = table.labels("response")
    sides = recoded(given, blank_if_missing).str.casefold()
    for side in filter(table.find, ("good", "bad")):
        sides = sides.mask((given == table.labels(side)) & (given != ""), side)
    if (is_unknown := ~sides.isin([*CREDIT, ""])).any():
        raise PystimError(
            f"{table.where(is_unknown.idxmax())}: the response {given[is_unknown].iloc[0]!r} is neither of "
            "the row's sentences. Write good or bad, or give a column correct with 1 and 0 in its place."
        )
    return sides


SCHEMA = Schema(
    [
        Label("participant"),
        Label("phenomenon"),
        Label("item", "filled"),
        StatusColumn([*STATUSES, "missing"]),
    ],
    answer="correct",
    complete=_complete,
)
