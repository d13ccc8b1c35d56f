"""Each verb's biases, how they correlate, and the shares by condition."""

import pandas as pd
from scipy.special import betaincinv

from pystim.paradigms.continuation.languages import CAUSE, CONSEQUENCE
from pystim.paradigms.continuation.options import Options
from pystim.paradigms.continuation.selection import is_binary
from pystim.stats.correlations import pearson_rows
from pystim.stats.resampling import bootstrap_means

KEYS = ["source", "verb", "verb_class", "bias_type"]
CONDITIONS = {
    "coreference": ["bias_type", "verb_class"],
    "coherence": ["verb_class"],
    "form": ["bias_type", "focus", "verb_class"],
}


def verb_biases(trials: pd.DataFrame, options: Options) -> pd.DataFrame:
    """KEYS, and the columns of a result: the share of subject references, with its interval."""
    used = trials[(trials["experiment"] == "coreference") & trials["analyzed"]]
    rows = bootstrap_means(
        used,
        KEYS,
        "outcome",
        type="percentile",
        **options.model_dump(include={"draws", "conf_level", "seed"}),
    )
    rows = rows.astype(dict.fromkeys(KEYS, "str"))
    return rows.assign(
        analysis="verb_bias", subset="coreference", term=rows["verb"] + "|" + rows["bias_type"]
    )


def exact_intervals(biases: pd.DataFrame, trials: pd.DataFrame, conf_level: float) -> pd.DataFrame:
    """Unlike the bootstrap's, these do not shrink to a point when a verb's answers all agree."""
    counted = [source for source, own in trials.groupby("source", observed=True) if is_binary(own)]
    rows = biases[biases["source"].isin(counted)]
    count, tail = rows["n"], (1 - conf_level) / 2
    hits = (rows["estimate"] * count).round()
    return rows.assign(
        analysis="verb_bias_exact", std_error=None, method="Clopper-Pearson interval", note="",
        conf_low=betaincinv(hits, count - hits + 1, tail).where(hits > 0, 0.0),
        conf_high=betaincinv(hits + 1, count - hits, 1 - tail).where(hits < count, 1.0),
    )  # fmt: skip


def by_verb(biases: pd.DataFrame, source: str) -> pd.DataFrame:
    own = biases[biases["source"] == source]
    return own.pivot_table("estimate", "verb", "bias_type").reindex(columns=[CAUSE, CONSEQUENCE])


def bias_correlations(biases: pd.DataFrame, sources: list[str], conf_level: float) -> list[pd.DataFrame]:
    pairs = [by_verb(biases, source) for source in sources]
    rows = []
    for source, pair, row in zip(sources, pairs, pearson_rows(pairs, conf_level), strict=True):
        if absent := [name for name in pair if pair[name].isna().all()]:
            row["note"] = f"empty cell: no valid trials for {' or '.join(absent)}"
        elif constant := [name for name in pair if pair[name].nunique() == 1]:
            row["note"] = f"constant: every verb has the same bias for {' and '.join(constant)}"
        rows.append(row.assign(analysis="bias_correlation", source=source, subset="coreference"))
    return rows


def comparisons(biases: pd.DataFrame, trials: pd.DataFrame, references: list[str]) -> pd.DataFrame:
    """Each source's verb biases beside those of the norms and of the reference, for shared verbs."""
    norms = trials[(trials["experiment"] == "norms") & trials["analyzed"]]
    standards = [biases[biases["source"].isin(references)]]
    if not norms.empty:
        means = (
            norms.groupby(["source", "verb"], observed=True)["bias"].mean().rename("estimate").reset_index()
        )
        standards.append(means.assign(bias_type=CAUSE))
    theirs = pd.concat(standards)[["source", "verb", "bias_type", "estimate"]].astype({"source": "str"})
    theirs = theirs.rename(columns={"source": "reference", "estimate": "standard"})
    pairs = biases[[*KEYS, "estimate"]].merge(theirs, on=["verb", "bias_type"])
    return pairs[pairs["source"] != pairs["reference"]]


def verb_correlations(pairs: pd.DataFrame, conf_level: float) -> list[pd.DataFrame]:
    groups = dict(iter(pairs.groupby(["reference", "source", "bias_type"], sort=False)))
    results = (
        pearson_rows([own[["estimate", "standard"]] for own in groups.values()], conf_level) if groups else []
    )
    return [
        rows.assign(
            analysis="verb_correlation", reference=reference, source=source, subset="coreference", term=term
        )
        for (reference, source, term), rows in zip(groups, results, strict=True)
    ]


def shares(trials: pd.DataFrame) -> pd.DataFrame:
    """By condition: the mean outcome, and how many trials were and were not used."""
    parts = []
    for experiment, factors in CONDITIONS.items():
        own = trials[trials["experiment"] == experiment]
        own = own[~own["status"].isin(["no_verb_class", "other_connective"])]
        cells = own.groupby(["source", *factors], observed=True)["outcome"]
        cells = cells.agg(estimate="mean", n="count", asked="size").reset_index()
        term = [",".join(filter(None, cell)) for cell in cells[factors].itertuples(index=False)]
        parts.append(cells.assign(subset=experiment, term=term, excluded=cells["asked"] - cells["n"]))
    return pd.concat(parts, ignore_index=True).assign(analysis="share", method="mean over valid trials")
