"""Labeling the valence of 20,000 words from one ranking, beside SciPy's test for each word."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import simulated
from measuring import in_python, timed
from rows import Row, check_same, faster, grown
from scipy import stats

from pystim.paradigms.association.options import Options
from pystim.paradigms.association.valence import label_words

WORDS = 20_000
CHOSEN = np.random.default_rng(2).choice(WORDS, 25, replace=False)


def ratings(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    words = np.append(np.arange(WORDS), simulated.zipf(random, WORDS, rows - WORDS))
    values = np.clip(np.round(random.normal(random.normal(3.6, 0.7, WORDS)[words], 0.8)), 1, 5)
    return pd.DataFrame({"source": "model", "word": np.char.add("w", words.astype(str)), "valence": values})


def at_once(rows: int) -> tuple[float, list[float]]:
    pool = ratings(rows)
    return timed(lambda: label_words(pool, Options())["statistic"].iloc[CHOSEN].tolist(), 5)


def word_by_word(rows: int) -> tuple[float, list[float]]:
    pool = ratings(rows)
    codes, values = pd.factorize(pool["word"], sort=True)[0], pool["valence"].to_numpy()
    seconds, found = timed(lambda: [stats.kruskal(values[codes == i], values[codes != i])[0] for i in CHOSEN])
    return seconds / len(CHOSEN) * WORDS, found


def run() -> Iterator[Row]:
    ours, theirs = in_python(at_once, 1_000_000), in_python(word_by_word, 1_000_000)
    check_same(ours, theirs, within=1e-6, share=1e-5)  # SciPy subtracts two large numbers, which costs digits
    work = "Labels for 20,000 words from 1,000,000 ratings"
    yield faster(work, ours, "SciPy for each word, extrapolated from 25", theirs, 100)
    yield grown(work, ours, in_python(at_once, 100_000))
