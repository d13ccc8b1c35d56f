"""What the population's word order alone can do. Each person is left out of their own baseline."""

import itertools
import random
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from pystim.paradigms.fluency.lists import WordList

Context = tuple[str, ...]


class _Urn:
    """Words with weights, drawn from everyone but one person."""

    def __init__(self, entries: list[tuple[str, str, float]]) -> None:
        self._entries = entries
        self._cumulative = list(itertools.accumulate(weight for *_, weight in entries))
        self._people = {person for _, person, _ in entries}

    def has_others(self, person: str) -> bool:
        return len(self._people) > 1 or person not in self._people

    def draw(self, without: str, stream: random.Random) -> str:
        while True:
            word, person, _ = stream.choices(self._entries, cum_weights=self._cumulative)[0]
            if person != without:
                return word


def markov_lists(lists: Sequence[WordList], seed: int) -> Iterator[list[str]]:
    """For each list, one of its length from its first word, by the mean of the others' transition matrices.

    After a word that no one else went on from, the next is drawn by its frequency. Needs two people.
    """
    entries = defaultdict(list)
    for own in lists:
        totals = Counter(own.words[:-1])
        for word, following in itertools.pairwise(own.words):
            entries[word].append((following, own.participant, 1 / totals[word]))
    urns = {word: _Urn(own) for word, own in entries.items()}
    anything = _Urn([(word, own.participant, 1) for own in lists for word in own.words])
    stream = random.Random(seed)
    for own in lists:
        words = own.words[:1]
        while len(words) < len(own.words):
            urn = urns.get(words[-1])
            words.append(
                (urn if urn and urn.has_others(own.participant) else anything).draw(own.participant, stream)
            )
        yield words


def ngram_guesses(lists: Sequence[WordList], order: int) -> Iterator[list[str]]:
    """For each list, from its second word on: the others' commonest word after the last `order` - 1.

    Ties and unseen contexts go to the alphabetically first word, as in the paper.
    """

    def steps(words: list[str]) -> Iterator[tuple[Context, str]]:
        return ((tuple(words[max(0, i - order + 1) : i]), words[i]) for i in range(1, len(words)))

    following: dict[Context, Counter[str]] = defaultdict(Counter)
    by_person: dict[str, Counter[tuple[Context, str]]] = defaultdict(Counter)
    speakers = defaultdict(set)
    for own in lists:
        by_person[own.participant].update(steps(own.words))
        for context, word in steps(own.words):
            following[context][word] += 1
        for word in own.words:
            speakers[word].add(own.participant)
    alphabet = {
        word: place for place, word in enumerate(sorted(speakers, key=lambda word: word.replace(" ", "")))
    }
    ranked = {context: counts.most_common() for context, counts in following.items()}
    for own in lists:
        mine, guesses = by_person[own.participant], []
        first = next((word for word in alphabet if speakers[word] != {own.participant}), "")
        for context, _ in steps(own.words):
            best, most = first, 0
            for word, count in ranked[context]:
                if count < most:
                    break
                count -= mine[context, word]
                if count > most or (count == most > 0 and alphabet[word] < alphabet[best]):
                    best, most = word, count
            guesses.append(best)
        yield guesses
