"""A study's [design], and the rules that it gives."""

import tomllib
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from pystim.errors import listing, suggestion
from pystim.tasks.templates import fields_in
from pystim.validation import Checked, Names

DATA = Path(__file__).with_name("data")
TABLES = tomllib.loads((DATA / "games.toml").read_text(encoding="utf-8"))
ROLES = {"dictator": ("dictator",), "ultimatum": ("proposer", "responder"), "trust": ("investor", "trustee")}
"""Of the games with amounts, by seat."""
SEATS = ("first", "second")
Payoffs = dict[str, dict[str, tuple[float, float]]]

TABLE_TEXTS = {"instruction", "payoff", "question", "outcome", "request"}
AMOUNT_TEXTS = {
    "dictator", "proposer", "responder", "investor", "trustee", "round", "accepted", "rejected", "returned",
    "nothing_sent", "points", "amount_request",
}  # fmt: skip


class Design(Checked):
    """docs/games.md describes the keys."""

    game: str = Field("prisoners-dilemma", min_length=1)
    payoffs: Payoffs = Field(default={})
    rounds: int | None = Field(None, ge=1, le=900)
    partners: Names = ()
    roles: Names = ()
    labels: tuple[str, ...] | dict[str, str] = ("F", "J", "K", "L", "M", "N")
    """A list's entries change places from match to match. A table ties one to each action."""
    stake: int = Field(100, ge=2)
    multiplier: int = Field(3, ge=1)
    texts: dict[str, str] = Field(default={})

    @property
    def has_amounts(self) -> bool:
        return self.game in ROLES

    @property
    def table(self) -> Payoffs:
        return self.payoffs or TABLES[self.game]

    @property
    def round_count(self) -> int:
        return self.rounds or (1 if self.has_amounts else 10)

    @property
    def all_roles(self) -> tuple[str, ...]:
        return ROLES.get(self.game, SEATS)

    @property
    def seats(self) -> list[int]:
        """Those that are played."""
        usual = self.all_roles if self.has_amounts else SEATS[:1]
        return [self.all_roles.index(role) for role in dict.fromkeys(self.roles or usual)]

    def actions(self, seat: int) -> list[str]:
        return list(self.table) if seat == 0 else list(next(iter(self.table.values())))

    def points(self, seat: int, own: str, theirs: str) -> tuple[float, float]:
        """The own ones first."""
        if seat == 0:
            return self.table[own][theirs]
        first, second = self.table[theirs][own]
        return second, first

    def name(self, seat: int) -> str:
        """For the column `game`. Seats whose choices mean different things are analyzed apart."""
        if self.has_amounts:
            return self.game if self.game == "dictator" else f"{self.game} {self.all_roles[seat]}"
        actions = self.actions(0)
        is_symmetric = set(actions) == set(self.actions(1)) and all(
            tuple(self.points(0, own, theirs)) == self.points(1, own, theirs)
            for own in actions
            for theirs in actions
        )
        return self.game if seat == 0 or is_symmetric else f"{self.game} second"

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        if self.payoffs and (self.game in TABLES or self.has_amounts):
            raise ValueError('your own payoffs need a name of their own, as in game = "chicken".')
        if not self.payoffs and self.game not in TABLES | ROLES:
            hint = suggestion(self.game, [*TABLES, *ROLES])
            raise ValueError(f"there is no game {self.game!r}. {hint} A game of your own needs payoffs.")
        if unknown := [role for role in self.roles if role not in self.all_roles]:
            raise ValueError(f"{unknown[0]!r} is no role of this game. It has {listing(self.all_roles)}.")
        foreign = {"labels"} if self.has_amounts else {"stake", "multiplier"}
        if self.game == "dictator":
            foreign.add("partners")
        if self.game != "trust":
            foreign.add("multiplier")
        if unused := foreign & self.model_fields_set:
            raise ValueError(f"{min(unused)} does not apply to the game {self.game!r}. Remove it.")
        self._check_texts()
        if not self.has_amounts:
            self._check_table()
        return self

    def _check_texts(self) -> None:
        if self.has_amounts and (unused := TABLE_TEXTS & self.texts.keys()):
            raise ValueError(
                f"the game {self.game!r} does not use texts.{min(unused)}. Put your words in the text of a "
                f"role: {listing(self.all_roles)}."
            )
        if not self.has_amounts and (unused := AMOUNT_TEXTS & self.texts.keys()):
            raise ValueError(f"the game {self.game!r} does not use texts.{min(unused)}. Remove it.")
        if "instruction" in self.texts and "payoffs" not in fields_in(self.texts["instruction"]):
            raise ValueError("texts.instruction needs {payoffs}, as a model learns them only there.")

    def _check_table(self) -> None:
        seconds = list(dict.fromkeys(action for row in self.table.values() for action in row))
        for first, row in self.table.items():
            if gaps := [action for action in seconds if action not in row]:
                raise ValueError(
                    f"payoffs has a gap. Add both players' points, as in {first}.{gaps[0]} = [1, 1]."
                )
        counts = len(self.table), len(seconds)
        if min(counts) < 2 or not all(
            action.strip() and "/" not in action for action in (*self.table, *seconds)
        ):
            raise ValueError("payoffs needs two or more actions for each player, with no / in their names.")
        self._check_labels(self.actions(0))
        self._check_labels(self.actions(1))

    def _check_labels(self, actions: list[str]) -> None:
        example = f'labels = {{ {actions[0]} = "...", {actions[1]} = "..." }}'
        if isinstance(self.labels, dict):
            labels = [self.labels.get(action, "") for action in actions]
        else:
            labels = list(self.labels[: len(actions)])
            if {label.casefold() for label in labels} & {action.casefold() for action in actions}:
                raise ValueError(
                    "the labels of a list change places from match to match, so they must mean nothing. To "
                    f"tie a word to each action, write {example}."
                )
        if len({label.strip() for label in labels} - {""}) < len(actions):
            raise ValueError(f"labels needs a different entry for each of {listing(actions)}.")


@dataclass(frozen=True)
class Side:
    """One player of one match."""

    seat: int
    number: int
    """Of the match. It decides which label an action has, which is the same for both players."""
    match: str
    partner: str
