"""Each pair's mean rating."""

import pandas as pd

from pystim.measures.findings import Finding, combined
from pystim.measures.rows import SOURCE
from pystim.paradigms.similarity import statements
from pystim.paradigms.similarity.options import Options
from pystim.paradigms.similarity.ratings import Ratings
from pystim.report.tables import Column, Table

# Of more pairs than twice this, the table shows so many from each end.
AT_EACH_END = 25


def pair_means(ratings: Ratings, _options: Options) -> Finding:
    """Always as a file, and as the main result where nothing is compared."""
    parts = []
    for domain in ratings.domains:
        given = domain.ratings
        is_in_order = given["a"] <= given["b"]
        pairs = given.assign(
            a=given["a"].where(is_in_order, given["b"]), b=given["b"].where(is_in_order, given["a"])
        )
        by_pair = pairs.groupby(["source", "a", "b"], observed=True, as_index=False)["rating"]
        parts.append(by_pair.agg(estimate="mean", sd="std", n="count").assign(subset=domain.name))
    means = pd.concat(parts, ignore_index=True)
    saved = means.rename(columns={"subset": "domain", "estimate": "mean"})
    finding = Finding(files={"means.csv": saved[["source", "domain", "a", "b", "mean", "sd", "n"]]})
    if any(domain.compared for domain in ratings.domains):
        return finding
    means = means.sort_values(["subset", "source", "estimate"], ascending=[True, True, False], kind="stable")
    means = means.assign(analysis="mean", term=means["a"] + " and " + means["b"], method="mean rating")
    in_words = statements.extremes(means, ratings.noun)
    return combined([finding, Finding([means], [_table(means, ratings)]), in_words])


def _table(means: pd.DataFrame, ratings: Ratings) -> Table:
    pairs = means.groupby(["subset", "source"], sort=False)
    shown = means[(pairs.cumcount() < AT_EACH_END) | (pairs.cumcount(ascending=False) < AT_EACH_END)]
    stubs = [*ratings.domain_column, SOURCE]
    columns = [
        *stubs,
        Column("Stimulus", "a"),
        Column("Other stimulus", "b"),
        Column("Ratings", "n", "count"),
    ]
    columns += [Column("*M*", "estimate", "number"), Column("*SD*", "sd", "number")]
    note = ["Means are in the units of the rating scale, over both orders of a pair."]
    if (ratings.trials["measure"] == "dissimilarity").any():
        note.append("Dissimilarities have their sign reversed.")
    if len(shown) < len(means):
        note.append(f"The {AT_EACH_END} highest and lowest are shown, and means.csv has all.")
    return Table("means", "Mean Similarity of Each Pair", shown, columns, note, len(stubs))
