"""The measures of a similarity study."""

from pathlib import Path

import pandas as pd

from pystim.inputs.folders import is_people
from pystim.measures.findings import Finding, Measures
from pystim.measures.statuses import statuses
from pystim.paradigms.similarity import statements
from pystim.paradigms.similarity.correlations import correlations
from pystim.paradigms.similarity.explanations import commonest_words
from pystim.paradigms.similarity.means import pair_means
from pystim.paradigms.similarity.options import Options
from pystim.paradigms.similarity.orders import order_bias
from pystim.paradigms.similarity.plots import matrices_and_maps
from pystim.paradigms.similarity.ratings import Ratings, prepare
from pystim.paradigms.similarity.reliability import published_figures, reliability
from pystim.paradigms.similarity.rsa import representational_similarity
from pystim.report.tables import plain


def sample(ratings: Ratings, _options: Options) -> Finding:
    valid = ratings.trials[ratings.trials["status"] == "ok"]
    sizes = [_size(str(source), rows, ratings.noun) for source, rows in valid.groupby("source")]
    methods = [
        f"There were {'; '.join(sizes)}.",
        f"{ratings.noun.capitalize()} were averaged for each pair of different stimuli, over both orders and "
        "all participants or repetitions.",
    ]
    measures = set(ratings.trials["measure"])
    if "dissimilarity" in measures:
        methods.append("Dissimilarities were reversed.")
    if "confusion" in measures:
        methods.append(
            "Confusion probabilities *p* became similarities as the square root of "
            "*p*~ab~*p*~ba~/(*p*~aa~*p*~bb~)."
        )
    return Finding(methods=methods, notes=ratings.notes, question=statements.question(ratings))


def _size(source: str, rows: pd.DataFrame, noun: str) -> str:
    people = rows["participant"].replace("", None).nunique()
    if not is_people(source) or people < 2:
        return f"{len(rows):,} valid {noun} by {plain(source)}"
    untied = (rows["participant"] == "").sum()
    size = f"{len(rows) - untied:,} valid {noun} by {plain(source)} ({people:,} participant ids)"
    if untied:
        size += f", and {untied:,} values for pairs that are tied to no participant"
    return size


def counts(ratings: Ratings, _options: Options) -> Finding:
    note = []
    if (ratings.trials["a"] == ratings.trials["b"]).any():
        note.append("Pairs of a stimulus with itself are counted here and enter no correlation.")
    return statuses(ratings.ordered, "domain", note)


analyze = Measures(
    "Similarity Judgments",
    prepare,
    [
        sample,
        correlations,
        pair_means,
        representational_similarity,
        reliability,
        published_figures,
        matrices_and_maps,
        order_bias,
        commonest_words,
        counts,
    ],
    Path(__file__).with_name("guides.toml"),
)
