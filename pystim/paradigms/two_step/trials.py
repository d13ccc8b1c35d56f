"""From tables and runs to one table of trials."""

from collections.abc import Sequence

import pandas as pd

from pystim.errors import PystimError, listing
from pystim.inputs.labels import blank_if_missing
from pystim.inputs.loader import Label, Number, Schema, load, set_aside
from pystim.inputs.overlaps import refuse_silent_pooling
from pystim.inputs.table import InputTable
from pystim.paradigms.played import STATUS, check_once_each, check_values
from pystim.paradigms.two_step.annotate import by_trial
from pystim.paradigms.two_step.options import Options


def read_trials(tables: Sequence[InputTable], options: Options) -> pd.DataFrame:
    parts = [load(table, SCHEMA, options) for table in tables]
    refuse_silent_pooling(parts, tables, ["source", "participant"], "trials")
    return pd.concat(parts, ignore_index=True)


def _complete(rows: pd.DataFrame, table: InputTable, options: Options) -> pd.DataFrame:
    check_once_each(rows, table, "trial")
    check_values(rows, table, "transition", ["common", "rare"])
    check_values(rows, table, "reward", [0, 1])
    chosen = rows[rows["choice"] != ""]
    for (_, participant), choices in chosen.groupby(["source", "participant"])["choice"]:
        if choices.nunique() > 2:
            raise PystimError(
                f"{table.name}: participant {participant} has the choices {listing(sorted(set(choices)))}, "
                "but there are two options. Leave the choice of a missed trial empty."
            )
    if options.trials:
        # Some files count from 0.
        earlier = rows["trial"] - rows.groupby("source")["trial"].transform("min")
        # Even a missed one, which is no loss among the trials that are analyzed.
        rows["status"] = rows["status"].mask(earlier >= options.trials, "excluded")
    set_aside(rows, (rows["transition"] == "") | rows["reward"].isna(), "missing")
    return rows


SCHEMA = Schema(
    [
        Label("participant", "filled"),
        Number("trial", "present"),
        Label("choice", "present", blank_if_missing),
        Label("transition", "present", lambda label: blank_if_missing(label).lower()),
        Number("reward", "present"),
        STATUS,
    ],
    answer="choice",
    to_long=by_trial,
    complete=_complete,
)
