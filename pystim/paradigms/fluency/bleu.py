"""BLEU (Papineni et al., 2002) of lists against people's, in time that grows linearly with their number.

Orders 1 to 3 have equal weights and no smoothing. The references are indexed once. For each n-gram the index
keeps the two highest counts and who has the highest, which is all that leaving one person out needs.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

ORDERS = 3

Gram = tuple[str, ...]


def _grams(words: Sequence[str]) -> Counter[Gram]:
    counts: Counter[Gram] = Counter()
    for order in range(1, ORDERS + 1):
        counts.update(zip(*(words[start:] for start in range(order)), strict=False))
    return counts


class References:
    def __init__(self, lists: Iterable[tuple[Hashable, Sequence[str]]]) -> None:
        """Each list comes with the person who gave it."""
        self._best: dict[Gram, tuple[int, Hashable, int]] = {}
        self._lengths: dict[int, set[Hashable]] = defaultdict(set)
        for person, words in lists:
            self._lengths[len(words)].add(person)
            for gram, count in _grams(words).items():
                highest, holder, second = self._best.get(gram, (0, person, 0))
                if holder == person:
                    self._best[gram] = (max(highest, count), person, second)
                elif count > second:
                    self._best[gram] = (
                        (count, person, highest) if count > highest else (highest, holder, count)
                    )
        self.people = set().union(*self._lengths.values())

    def score(self, words: Sequence[str], without: Hashable = None) -> float:
        """NaN for a list too short to have a trigram, or if no reference is left."""
        matches, losses = self._matches(words)
        return self._bleu(len(words), matches, losses.get(without), without)

    def score_without_anyone(self, words: Sequence[str]) -> float:
        """The mean over leaving out each person, so that the list has as many references as a person's."""
        matches, losses = self._matches(words)
        nearest = self._lengths.get(self._nearest_length(len(words), None), set())
        # Only someone who alone has an n-gram or the nearest length changes the score.
        decisive = [*losses, *(nearest - losses.keys() if len(nearest) == 1 else ())]
        total = sum(self._bleu(len(words), matches, losses.get(person), person) for person in decisive)
        rest = (len(self.people) - len(decisive)) * self._bleu(len(words), matches, None, None)
        return (total + rest) / len(self.people) if self.people else math.nan

    def _matches(self, words: Sequence[str]) -> tuple[list[int], dict[Hashable, list[int]]]:
        """Clipped counts by order, and by person how many of them would be lost without that person."""
        matches = [0] * ORDERS
        losses: dict[Hashable, list[int]] = {}
        for gram, count in _grams(words).items():
            if best := self._best.get(gram):
                clipped = min(count, best[0])
                matches[len(gram) - 1] += clipped
                if best[2] < clipped:
                    losses.setdefault(best[1], [0] * ORDERS)[len(gram) - 1] += clipped - best[2]
        return matches, losses

    def _nearest_length(self, length: int, without: Hashable) -> int:
        """The shorter one on a tie, and 0 if there is none."""
        left = (size for size, people in self._lengths.items() if len(people) > 1 or without not in people)
        return min(left, key=lambda size: (abs(size - length), size), default=0)

    def _bleu(self, length: int, matches: list[int], lost: list[int] | None, without: Hashable) -> float:
        nearest = self._nearest_length(length, without)
        if length < ORDERS or not nearest:
            return math.nan
        precisions = [(count - (lost[i] if lost else 0)) / (length - i) for i, count in enumerate(matches)]
        return math.prod(precisions) ** (1 / ORDERS) * math.exp(min(0, 1 - nearest / length))
