"""The valid moves, by the kind of game that they are in."""

from dataclasses import dataclass

import pandas as pd

from pystim.errors import PystimError, listing, suggestion
from pystim.inputs import numbers
from pystim.measures.players import Players, players_of
from pystim.paradigms.game.design import ROLES
from pystim.paradigms.game.options import Options

USUAL_TARGETS = ("cooperate", "stag", "football")


@dataclass(frozen=True)
class Moves:
    players: Players
    rows: pd.DataFrame
    """The valid moves. `y` is the amount, or else whether the action is the game's target.

    `is_comparable` says whether a row's source can be set against the reference in that game.
    """
    targets: dict[str, str]
    """By game, for those whose actions are no amounts."""
    notes: list[str]

    @property
    def trials(self) -> pd.DataFrame:
        return self.players.trials

    @property
    def choices(self) -> pd.DataFrame:
        return self.rows[self.rows["game"].isin(self.targets)]

    @property
    def amounts(self) -> pd.DataFrame:
        return self.rows[~self.rows["game"].isin(self.targets)]


def prepare(trials: pd.DataFrame, options: Options) -> Moves:
    players = players_of(trials, options.reference)
    rows = players.valid
    if unknown := [target for target in options.target if target not in set(rows["action"])]:
        hint = suggestion(unknown[0], rows["action"].unique())
        raise PystimError(f"--target: no move is {unknown[0]!r}. {hint}")
    rows, targets = rows.assign(unit=_units(rows), y=float("nan")), {}
    for game, actions in rows.groupby("game", sort=False)["action"]:
        if (amounts := _amounts(game, actions)) is None:
            played = sorted(set(actions))
            targets[game] = next(
                name for name in (*options.target, *USUAL_TARGETS, *played) if name in played
            )
            amounts = (actions == targets[game]).astype(float)
        rows.loc[actions.index, "y"] = amounts
    _check_amounts(rows[~rows["game"].isin(targets)])
    rows["is_comparable"] = _is_comparable(rows, players.reference, targets)
    return Moves(players, rows, targets, [*players.notes, *_doubts(rows, players.reference)])


def _amounts(game: str, actions: pd.Series) -> pd.Series | None:
    """None if the actions are labels, or codes such as 0 and 1."""
    values = {label: numbers.parse(label, ".") for label in actions.unique()}
    others = [label for label, value in values.items() if value is None]
    if others and len(values) - len(others) > 2:
        raise PystimError(
            f"Most actions are amounts, but some are {listing(others)}. Correct them, or empty those cells."
        )
    is_money = game.startswith(tuple(ROLES))
    return None if others or (set(values.values()) <= {0, 1, 2} and not is_money) else actions.map(values)


def _check_amounts(rows: pd.DataFrame) -> None:
    """A code for a missing answer, such as -99 or 999, must not become an amount."""
    stakes = rows.groupby("game")["stake"].transform("max")
    # A trustee has a multiple of what was sent.
    is_wrong = (rows["y"] < 0) | ((rows["y"] > stakes) & (rows["game"] != "trust trustee"))
    if is_wrong.any():
        row = rows.loc[is_wrong.idxmax()]
        raise PystimError(
            f"Participant {row['participant']} of {row['source']} has the amount {row['action']}, which is "
            "below 0 or above the stake. Empty the cell of a missed move, and give all sources one stake."
        )


def _is_comparable(rows: pd.DataFrame, reference: str, targets: dict[str, str]) -> pd.Series:
    """Not where a source has other names for the actions than the reference."""
    found = pd.Series(True, rows.index)
    for (_, game), own in rows.groupby(["source", "game"], sort=False):
        theirs = rows[(rows["source"] == reference) & (rows["game"] == game)]
        if game in targets and not theirs.empty:
            names = [{*side["action"], *side["partner_action"]} - {""} for side in (own, theirs)]
            found[own.index] = bool(names[0] & names[1])
    return found


def _units(rows: pd.DataFrame) -> pd.Series:
    """Two participants of one source who played each other are not independent, and so make one unit."""
    from scipy.sparse import coo_array, csgraph

    # A graph whose nodes are the people and then the matches. A unit is one of its connected parts.
    people = rows.groupby(["source", "unit"], sort=False).ngroup()
    matches = rows.groupby(["source", "game", "match"], sort=False).ngroup() + people.max() + 1
    # A label that more than two have is a counter, such as each person's first match.
    is_pair = (people.groupby(matches).transform("nunique") == 2) & (rows["match"] != "")
    size = matches.max() + 1
    links = coo_array(([1] * is_pair.sum(), (people[is_pair], matches[is_pair])), (size, size))
    return pd.Series(csgraph.connected_components(links, directed=False)[1][people], rows.index)


def _doubts(rows: pd.DataFrame, reference: str) -> list[str]:
    notes = []
    games = set(rows.loc[rows["source"] == reference, "game"])
    for (source, game), own in rows.groupby(["source", "game"], sort=False):
        theirs = rows[(rows["source"] == reference) & (rows["game"] == game)]
        if games and theirs.empty:
            notes.append(
                f"{reference} did not play {game!r}, but only {listing(sorted(games))}. Games are matched "
                "by name."
            )
        elif not own["is_comparable"].all():
            notes.append(
                f"{source} and {reference} have no action in common in {game!r}, and are not compared. Label "
                "the actions alike."
            )
        elif games and set(own["partner"]) != set(theirs["partner"]) and own["round"].nunique() > 1:
            notes.append(
                f"{source} and {reference} are not known to have had the same partners in {game!r}. "
                "Different partners alone can make them differ."
            )
    return notes
