"""Leave-one-out BLEU beside NLTK, cluster scoring beside SNAFU, and how both grow with the number of lists.

It needs data:hills-animals and data:snafu-scheme, and installs SNAFU into a scratch folder. Larger sets are
those lists with a quarter of their words swapped for others, so that they are not mere copies.
"""

import random
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from pathlib import Path

import pandas as pd
from nltk.translate.bleu_score import sentence_bleu

import pystim
from pystim.paradigms.fluency.bleu import References
from pystim.paradigms.fluency.datasets import SCHEMES
from pystim.paradigms.fluency.lexicon import read_schemes
from pystim.paradigms.fluency.lists import Category, word_lists
from pystim.paradigms.fluency.options import Options
from pystim.paradigms.fluency.scoring import Scorer

PEER = """
import sys, time, snafu
started = time.process_time()
lists = snafu.load_fluency_data(sys.argv[1]).labeledXs
switches = snafu.clusterSwitch(lists, sys.argv[2])
snafu.clusterSize(lists, sys.argv[2]), snafu.perseverations(lists), snafu.intrusions(lists, sys.argv[2])
print(time.process_time() - started, sum(switches))
"""


def timed(work: Callable[[], float]) -> tuple[float, float]:
    started = time.process_time()
    value = work()
    return time.process_time() - started, value


def our_bleu(lists: list[list[str]]) -> float:
    people = range(len(lists))
    return References(lists, people).score(lists, without=people).mean()


def nltk_bleu(lists: list[list[str]]) -> float:
    with warnings.catch_warnings(action="ignore"):
        scores = [sentence_bleu(lists[:i] + lists[i + 1 :], own, [1 / 3] * 3) for i, own in enumerate(lists)]
    return sum(scores) / len(lists)


def our_clusters(trials: pd.DataFrame) -> float:
    """Both rules' switches and sizes, repeats and intrusions."""
    (scheme,) = read_schemes(["data:snafu-scheme"])
    masks = {word: scheme.mask(word) for word in trials["word"].unique()}
    lists = word_lists(trials.assign(group="human"))
    category = Category("animals", trials, lists, ["human"], "human", scheme, {}, Options(), masks)
    return Scorer(category, trials, lists).score(lists, {}, len(trials))["switches_fluid"].sum()


def varied(lists: list[list[str]], times: int) -> list[list[str]]:
    stream, words = random.Random(1), [word for own in lists for word in own]
    more = [
        [stream.choice(words) if stream.random() < 0.25 else w for w in own] for own in lists * (times - 1)
    ]
    return lists + more


if __name__ == "__main__":
    hills = pystim.read_trials("fluency", "data:hills-animals")
    people = [[word.replace(" ", "") for word in own] for _, own in hills.groupby("participant")["word"]]
    (fast, ours), (slow, theirs) = timed(lambda: our_bleu(people)), timed(lambda: nltk_bleu(people))
    print(
        f"BLEU, 141 lists: pystim {fast:.3f} s ({ours:.6f}), NLTK {slow:.2f} s ({theirs:.6f}): "
        f"{slow / fast:.0f} times as fast"
    )
    with tempfile.TemporaryDirectory() as scratch:
        install = [sys.executable, "-m", "pip", "install", "--quiet", "--target", scratch, "pysnafu==2.1.2"]
        subprocess.run(install, check=True, capture_output=True)
        Path(scratch, "peer.py").write_text(PEER)
        (scheme_file,) = SCHEMES[0].fetch(SCHEMES[0].checksums)[0].values()
        for times in (1, 10, 100):
            lists, file = varied(people, times), Path(scratch, "lists.csv")
            rows = [(f"p{i}", 0, word) for i, own in enumerate(lists) for word in own]
            pd.DataFrame(rows, columns=["id", "listnum", "item"]).to_csv(file, index=False)
            started = time.process_time()
            trials = pystim.read_trials("fluency", file, scheme="data:snafu-scheme")
            reading = time.process_time() - started
            scoring, switches = timed(lambda trials=trials: our_clusters(trials))
            bleu, _ = timed(lambda lists=lists: our_bleu(lists))
            peer = [sys.executable, Path(scratch, "peer.py"), file, scheme_file]
            snafu, their_switches = map(
                float, subprocess.run(peer, check=True, capture_output=True).stdout.split()
            )
            print(
                f"{len(lists):,} lists: BLEU {bleu:.2f} s; reading {reading:.2f} s and clusters "
                f"{scoring:.2f} s "
                f"({switches:,.0f} switches); SNAFU {snafu:.1f} s ({their_switches:,.0f})"
            )
