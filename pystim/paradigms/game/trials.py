"""From tables and runs to one table of moves."""

from collections.abc import Sequence

import pandas as pd

from pystim.inputs.labels import blank_if_missing, recoded
from pystim.inputs.loader import Label, Number, Schema, load
from pystim.inputs.overlaps import refuse_silent_pooling
from pystim.inputs.spellings import with_one_spelling
from pystim.inputs.table import InputTable
from pystim.paradigms.game.annotate import by_round
from pystim.paradigms.game.options import Options
from pystim.paradigms.played import STATUS, check_once_each


def read_trials(tables: Sequence[InputTable], options: Options) -> pd.DataFrame:
    tables = [by_round(table, options) for table in tables]
    for name in ("game", "action", "partner_action"):
        tables = with_one_spelling(tables, name)
    parts = [load(table, SCHEMA, options) for table in tables]
    refuse_silent_pooling(parts, tables, ["source", "participant", "game", "match"], "moves")
    trials = pd.concat(parts, ignore_index=True)
    # A table of people's moves need not name the only game that there is.
    if len(games := set(trials["game"]) - {""}) == 1:
        trials["game"] = games.pop()
    return trials


def _complete(rows: pd.DataFrame, table: InputTable, _options: Options) -> pd.DataFrame:
    for name in filter(table.find, ("action", "partner_action")):
        rows[name] = recoded(table.with_plain_numbers(name), blank_if_missing)
    if not table.find("round"):
        rows["round"] = 1.0
    check_once_each(rows, table, "game", "match", "round")
    if not table.find("partner_action") and table.find("match"):
        within = _partners_actions(rows, ["source", "game", "match", "round"])
        across = _partners_actions(rows, ["game", "match", "round"]).where(within == "", "")
        rows["partner_action"] = within + across
        if (across != "").any():
            table.warn(
                "Players of different sources who have the same match were taken to be partners. If they "
                "were not, label the matches apart."
            )
    return rows


def _partners_actions(rows: pd.DataFrame, keys: list[str]) -> pd.Series:
    """Where just two rows agree in the keys, each one's action is the other's partner_action."""
    actions = rows.groupby(keys)["action"]
    others = actions.transform("first").where(actions.cumcount() == 1, actions.transform("last"))
    return others.where(actions.transform("size") == 2, "")


SCHEMA = Schema(
    [
        Label("participant", "filled"),
        Label("game"),
        Label("match"),
        Number("round"),
        Label("action", "present", blank_if_missing),
        Label("partner_action", respell=blank_if_missing),
        Label("partner"),
        Number("payoff"),
        Number("stake"),
        STATUS,
    ],
    answer="action",
    complete=_complete,
)
