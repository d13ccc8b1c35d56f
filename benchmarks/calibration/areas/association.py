"""Valence labels and frames. Each cue has 500 associates of its own, with Zipf's frequencies."""

import functools

import numpy as np
import pandas as pd
from scenario import Random, Rows, coverage, pick, rejections, scenario, seed, stream

from pystim.paradigms.association.equal_samples import compare
from pystim.paradigms.association.options import Options
from pystim.paradigms.association.valence import label_codes

AREA, CUES, WORDS, RESPONSES = "Association", 10, 500, {"human": 159, "model": 300}
CHANCES = 1 / np.arange(1, WORDS + 1) / (1 / np.arange(1, WORDS + 1)).sum()
VALENCES = stream("valences").normal(3.7, 0.8, WORDS)


def answers(random: Random, cues: int, responses: int) -> pd.DataFrame:
    response = np.arange(cues * responses).repeat(3)
    cue, word = response // responses, random.choice(WORDS, len(response), p=CHANCES)
    rating = random.normal(VALENCES[word], 0.7).round().clip(1, 5)
    return pd.DataFrame({"cue": cue, "response": response, "word": word + WORDS * cue, "valence": rating})


def compare_sources(random: Random, cues: int, *, rated: bool) -> pd.DataFrame:
    pool = pd.concat(
        [answers(random, cues, count).assign(source=name, is_cue=False) for name, count in RESPONSES.items()],
        ignore_index=True,
    )
    pool = pool.assign(cue=pool["cue"].astype(str), valence=pool["valence"] if rated else np.nan)
    return pd.concat(compare(pool, "human", ["0"], Options(draws=20, seed=seed(random))).rows)


@functools.cache
def expected_shares() -> pd.Series:
    random, shares = stream("shares"), []
    for _ in range(300):
        given = answers(random, CUES, RESPONSES["human"])
        signs = label_codes(given["word"].to_numpy(), given["valence"].to_numpy(), Options())["sign"].dropna()
        shares.append(signs.groupby(signs.index // WORDS).value_counts(normalize=True).unstack(fill_value=0))
    return pd.concat(shares).mean().rename({1: "positive", 0: "neutral", -1: "negative"})


@scenario(AREA)
def valence(random: Random, runs: int) -> Rows:
    """All words' ratings have one distribution, which leans positive."""
    counts, found = [1, 3, 5, 30], []
    for _ in range(runs):
        words = np.r_[np.repeat([0, 1, 2, 3], counts), 4 + answers(random, CUES, RESPONSES["human"])["word"]]
        ratings = random.choice(5, len(words), p=[0.03, 0.07, 0.2, 0.35, 0.35]) + 1.0
        holm, fdr = (label_codes(words, ratings, Options(correction=name)) for name in ("holm", "fdr"))
        found.append([*holm["p_value"][:4], holm["p_adjusted"].min(), fdr["p_adjusted"].min()])
    *single, holm, fdr = np.transpose(found)
    for count, p in zip(counts, single, strict=True):
        yield rejections(
            p,
            "Kruskal-Wallis",
            "valence",
            f"A word with {count} of 4,800 ratings",
            "paper's",
            "`--min-count 5` or `--correction holm`",
        )
    yield rejections(holm, "Any word, by Holm", "valence_holm", "10 cues × 159 responses", "optional")
    yield rejections(fdr, "Any word, by FDR", "valence_fdr", "10 cues × 159 responses", "optional")


@scenario(AREA)
def frame_size(random: Random, runs: int) -> Rows:
    rows = compare_sources(random, runs, rated=False)
    truth = (1 - (1 - CHANCES) ** (3 * RESPONSES["human"])).sum()
    for source, count in RESPONSES.items():
        found = pick(rows[rows["source"] == source], "frame_equal_n")
        yield coverage(
            found, truth, "Size", "frame_equal_n", f"{count} responses; truth: the mean size at 159"
        )
    p = pick(rows, "frame_difference")["p_value"]
    yield rejections(p, "Difference in size", "frame_difference", "159 and 300 responses")


@scenario(AREA)
def frame_shares(random: Random, runs: int) -> Rows:
    """Each of a study's ten cues is a run."""
    rows = pd.concat(compare_sources(random, CUES, rated=True) for _ in range(-(-runs // CUES)))
    for label, truth in expected_shares().items():
        found = pick(rows[rows["source"] == "human"], "frame_equal_n", label)
        setting = f"159 responses; 20 subsamples; truth: the mean share at 159, {truth:.2f}"
        yield coverage(found, truth, f"Share {label}", "frame_equal_n", setting)
        found, setting = (
            pick(rows, "frame_difference", label),
            "159 and 300 responses; 20 subsamples; truth: 0",
        )
        yield coverage(found, 0, f"Difference in share {label}", "frame_difference", setting)
