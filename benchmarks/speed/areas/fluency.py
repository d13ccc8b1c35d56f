"""Leave-one-out BLEU beside NLTK, cluster scoring beside SNAFU, and how both grow with the number of lists.

The lists are those of data:hills-animals. In the larger sets a quarter of the words are swapped for others,
so that they are not mere copies.
"""

import json
import random
import warnings
from collections.abc import Iterator
from pathlib import Path

import pandas as pd
from measuring import in_python, install, timed
from rows import Row, check_same, faster, grown

import pystim
from pystim.paradigms.fluency.bleu import References
from pystim.paradigms.fluency.datasets import SCHEMES
from pystim.paradigms.fluency.lexicon import read_schemes
from pystim.paradigms.fluency.lists import Category, word_lists
from pystim.paradigms.fluency.options import Options
from pystim.paradigms.fluency.scoring import Scorer


def write(lists: list[list[str]], times: int) -> None:
    stream, words = random.Random(1), [word for own in lists for word in own]
    more = [
        [stream.choice(words) if stream.random() < 0.25 else w for w in own] for own in lists * (times - 1)
    ]
    rows = [(f"p{i}", 0, word) for i, own in enumerate(lists + more) for word in own]
    pd.DataFrame(rows, columns=["id", "listnum", "item"]).to_csv("lists.csv", index=False)
    Path("lists.json").write_text(json.dumps(lists + more))


def our_bleu() -> tuple[float, list[float]]:
    lists = json.loads(Path("lists.json").read_text())
    people = range(len(lists))
    return timed(lambda: References(lists, people).score(lists, without=people).tolist(), 5)


def nltk_bleu() -> tuple[float, list[float]]:
    from nltk.translate.bleu_score import sentence_bleu

    lists = json.loads(Path("lists.json").read_text())
    warnings.simplefilter("ignore")
    return timed(
        lambda: [sentence_bleu(lists[:i] + lists[i + 1 :], own, [1 / 3] * 3) for i, own in enumerate(lists)],
        3,
    )


def our_clusters() -> tuple[float, float]:
    """Reading, and both rules' switches and sizes, repeats and intrusions."""

    def switches() -> float:
        trials = pystim.read_trials("fluency", "lists.csv", scheme="data:snafu-scheme")
        (scheme,) = read_schemes(["data:snafu-scheme"])
        masks = {word: scheme.mask(word) for word in trials["word"].unique()}
        lists = word_lists(trials.assign(group="human"))
        category = Category("animals", trials, lists, ["human"], "human", scheme, {}, Options(), masks)
        return float(Scorer(category, trials, lists).score(lists, {}, len(trials))["switches_fluid"].sum())

    return timed(switches, 3)


def snafu_clusters(scheme: str) -> tuple[float, float]:
    import snafu

    def switches() -> float:
        lists = snafu.load_fluency_data("lists.csv").labeledXs
        snafu.clusterSize(lists, scheme), snafu.perseverations(lists), snafu.intrusions(lists, scheme)
        return float(sum(snafu.clusterSwitch(lists, scheme)))

    return timed(switches)


def run() -> Iterator[Row]:
    hills = pystim.read_trials("fluency", "data:hills-animals")
    people = [[word.replace(" ", "") for word in own] for _, own in hills.groupby("participant")["word"]]
    write(people, 1)
    ours, theirs = in_python(our_bleu), in_python(nltk_bleu)
    check_same(ours, theirs, within=1e-9)
    yield faster("Leave-one-out BLEU, 141 lists", ours, "NLTK", theirs, 50)

    write(people, 10)
    bleu, clusters = in_python(our_bleu), in_python(our_clusters)
    write(people, 100)
    yield grown("Leave-one-out BLEU, 14,100 lists", in_python(our_bleu), bleu)
    ours, work = in_python(our_clusters), "Reading 14,100 lists, and scoring clusters, repeats and intrusions"
    yield grown(work, ours, clusters)
    install("pysnafu==2.1.2", "more-itertools")
    (scheme,) = SCHEMES[0].fetch(SCHEMES[0].checksums)[0].values()
    theirs = in_python(snafu_clusters, str(scheme))
    check_same(ours, theirs)
    yield faster(work, ours, "SNAFU 2.1.2", theirs, 100)
