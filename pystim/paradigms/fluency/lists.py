"""Trials as lists of words, and one category's lists with all that is known about their words."""

import functools
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from pystim.inputs.personas import sampled_units
from pystim.paradigms.fluency.lexicon import Scheme
from pystim.paradigms.fluency.options import Options
from pystim.paradigms.fluency.switches import FLOOR, Array

LIST_KEYS = ["group", "participant", "list", "target", "target_list"]
# Words that were left out of a list, and still count among its repeats and intrusions.
DROPPED = ("repeat", "intrusion")


@dataclass(frozen=True)
class WordList:
    group: str
    """The source, with whatever tells its conditions apart."""
    participant: str
    name: str
    words: list[str]
    rows: Any = None
    """The words' positions in the trial table."""
    dropped: tuple[str, ...] = ()
    target: str = ""
    """The person whose list it starts from."""
    target_list: str = ""
    unit: str = ""
    """The participant, or the persona of which the participant is one repetition."""

    @property
    def person(self) -> str:
        """What is resampled: lists that go back to one person belong together."""
        return self.target or self.unit


def word_lists(trials: pd.DataFrame) -> list[WordList]:
    """From rows whose index is their position in the trial table. A list may be empty."""
    words, status = trials["word"].to_numpy(object), trials["status"].to_numpy(object)
    is_ok, is_dropped, index = status == "ok", np.isin(status, DROPPED), trials.index.to_numpy(int)
    units, lists = sampled_units(trials).to_numpy(object), []
    for (group, person, name, target, its_list), rows in sorted(trials.groupby(LIST_KEYS).indices.items()):
        used, dropped = rows[is_ok[rows]], tuple(words[rows[is_dropped[rows]]])
        said = list(words[used])
        lists.append(
            WordList(group, person, name, said, index[used], dropped, target, its_list, units[rows[0]])
        )
    return lists


@dataclass(frozen=True)
class Category:
    name: str
    trials: pd.DataFrame
    lists: list[WordList]
    """Those named alone, freely or from someone's first word."""
    groups: list[str]
    """In the order of the report."""
    reference: str | None
    scheme: Scheme | None
    vectors: dict[str, Array]
    options: Options
    masks: dict[str, int] = field(default_factory=dict)
    """Each word's subcategories."""

    @property
    def prefix(self) -> str:
        return f"{self.name}: " if self.name else ""

    @functools.cached_property
    def reference_lists(self) -> list[WordList]:
        """Those that have a word."""
        return [listed for listed in self.of(self.reference) if listed.words]

    @property
    def has_baselines(self) -> bool:
        """A baseline for one person comes from the others, so it takes two."""
        return len({listed.participant for listed in self.reference_lists}) > 1

    @functools.cached_property
    def named(self) -> pd.DataFrame:
        """The valid words that were named, alone or in a pair."""
        return self.task("list", "continue", "pair").query("status == 'ok'")

    def of(self, group: str | None) -> list[WordList]:
        return [listed for listed in self.lists if listed.group == group]

    def task(self, *names: str) -> pd.DataFrame:
        return self.trials[self.trials["task"].isin(names)]

    def cosines(self, first: Iterable[str], second: Iterable[str]) -> Array:
        """NaN where a word has no vector."""
        known, pairs = self.vectors, zip(first, second, strict=True)
        return np.array([known[a] @ known[b] if a in known and b in known else np.nan for a, b in pairs])

    def chain(self, words: list[str]) -> tuple[list[int], Array]:
        """The places of the words that have a vector, and each one's similarity to the one before."""
        places = [i for i, word in enumerate(words) if word in self.vectors]
        if not places:
            return places, np.empty(0)
        points = np.array([self.vectors[words[i]] for i in places])
        return places, np.r_[FLOOR, np.maximum((points[1:] * points[:-1]).sum(axis=1), FLOOR)]
