"""Labeling the valence of 20,000 words from one ranking, beside SciPy's test for each word."""

import time

import numpy as np
import pandas as pd
from scipy import stats

from pystim.paradigms.association.options import Options
from pystim.paradigms.association.valence import label_words

WORDS, SAMPLED = 20_000, 25


def ratings(rows: int) -> pd.DataFrame:
    random = np.random.default_rng(1)
    weights = 1 / np.arange(1, WORDS + 1)
    words = np.append(np.arange(WORDS), random.choice(WORDS, rows - WORDS, p=weights / weights.sum()))
    values = np.clip(np.round(random.normal(random.normal(3.6, 0.7, WORDS)[words], 0.8)), 1, 5)
    return pd.DataFrame({"source": "model", "word": np.char.add("w", words.astype(str)), "valence": values})


def timed(pool: pd.DataFrame) -> tuple[float, pd.DataFrame]:
    start = time.perf_counter()
    labels = label_words(pool, Options())
    return time.perf_counter() - start, labels


for rows in (250_000, 500_000, 2_000_000, 4_000_000, 1_000_000):
    pool = ratings(rows)
    seconds, labels = min((timed(pool) for _ in range(3)), key=lambda run: run[0])
    print(f"{rows:>9,} ratings: {seconds:.3f} s, {seconds / rows * 1e9:.0f} ns a row")

codes, values = pd.factorize(pool["word"], sort=True)[0], pool["valence"].to_numpy()
chosen = np.random.default_rng(2).choice(WORDS, SAMPLED, replace=False)
start = time.perf_counter()
theirs = [stats.kruskal(values[codes == word], values[codes != word]).statistic for word in chosen]
peer = (time.perf_counter() - start) / SAMPLED * WORDS
# SciPy's formula subtracts two large numbers, which costs it digits.
assert np.allclose(theirs, labels["statistic"].iloc[chosen], atol=1e-6)
print(f"A test for each word, from {SAMPLED} of them: {peer:,.0f} s, {peer / seconds:,.0f} times as long")
