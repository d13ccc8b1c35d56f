"""From tables and runs to one table of trials."""

from collections.abc import Sequence

import pandas as pd

from pystim.errors import PystimError
from pystim.inputs.labels import blank_if_missing
from pystim.inputs.loader import Label, Number, Schema, load
from pystim.inputs.overlaps import refuse_silent_pooling
from pystim.inputs.table import InputTable
from pystim.paradigms.horizon.annotate import by_trial
from pystim.paradigms.horizon.design import FORCED_TRIALS, SIDES
from pystim.paradigms.horizon.options import Options
from pystim.paradigms.played import STATUS, check_once_each, check_values

GAME = ["source", "participant", "game"]


def read_trials(tables: Sequence[InputTable], options: Options) -> pd.DataFrame:
    parts = [load(table, SCHEMA, options) for table in tables]
    refuse_silent_pooling(parts, tables, ["source", "participant"], "trials")
    return pd.concat(parts, ignore_index=True)


def _complete(rows: pd.DataFrame, table: InputTable, _options: Options) -> pd.DataFrame:
    check_once_each(rows, table, "game", "trial")
    check_values(rows, table, "choice", SIDES)
    games = rows.groupby(GAME)["trial"]
    if rows["trial"].min() != 1 or games.max().max() <= FORCED_TRIALS:
        raise PystimError(
            f"{table.name}: number the trials of each game from 1, with the four forced ones, so that the "
            "first free choice is trial 5."
        )
    if rows["horizon"].isna().any():
        rows["horizon"] = games.transform("max") - FORCED_TRIALS
    elif (rows["horizon"] >= games.transform("max")).all():
        rows["horizon"] -= FORCED_TRIALS  # the file counts the forced trials too
    return rows


SCHEMA = Schema(
    [
        Label("participant", "filled"),
        Label("game", "filled"),
        Number("trial", "present"),
        Label("choice", "present", lambda label: blank_if_missing(label).lower()),
        Number("reward", "present"),
        Number("mean_left", "present"),
        Number("mean_right", "present"),
        Number("horizon"),
        STATUS,
    ],
    answer="choice",
    to_long=by_trial,
    complete=_complete,
)
