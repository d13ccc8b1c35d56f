"""The valid ratings, each source's norms, and which sources can be compared."""

from dataclasses import dataclass

import pandas as pd

from pystim.errors import PystimError, listing
from pystim.measures.sources import (
    check_sources,
    choose_reference,
    in_categories,
    in_report_order,
    people_among,
    reference_hint,
)
from pystim.paradigms.norms.options import Options
from pystim.report import counts


@dataclass(frozen=True)
class Ratings:
    trials: pd.DataFrame
    norms: pd.DataFrame
    """Each `dimension`, `source` and `item` with its `mean`, `sd` and `n`."""
    reference: str
    notes: list[str]

    def means(self, dimension: str) -> pd.DataFrame:
        """A row for each item, and a column for each source."""
        means = self.norms[self.norms["dimension"] == dimension].pivot(
            index="item", columns="source", values="mean"
        )
        return means[in_report_order(means.columns, self.reference)]

    def paired(self) -> dict[tuple[str, str], pd.DataFrame]:
        """By dimension and source, the shared items: the reference's mean in `x`, the source's in `y`."""
        sets = {}
        for dimension in self.norms["dimension"].unique():
            means = self.means(dimension)
            for source in means.columns.drop(self.reference) if self.reference in means else ():
                items = pd.DataFrame({"x": means[self.reference], "y": means[source]}).dropna()
                if len(items) > 2:
                    sets[dimension, source] = items
        return sets

    def single_ratings(self, dimension: str) -> pd.DataFrame | None:
        """The reference's, if they are known to be people's."""
        rows = self.trials.query("analyzed and source == @self.reference and dimension == @dimension")
        is_known = (
            self.reference in people_among(self.trials, self.reference) and (rows["participant"] != "").all()
        )
        return rows if is_known and rows["participant"].nunique() > 1 else None


def prepare(trials: pd.DataFrame, options: Options) -> Ratings:
    sources = list(trials["source"].unique())
    reference = choose_reference(sources, options.reference)
    check_sources("--other-scale", options.other_scale, sources)
    trials = in_categories(counts.with_analyzed(trials), reference)
    valid = trials[trials["analyzed"]].astype({"source": "str"})
    counts.check_some_are_valid(trials, "rating")
    by_item = valid.groupby(["dimension", "source", "item"], sort=False)["response"]
    ratings = Ratings(trials, by_item.agg(mean="mean", sd="std", n="size").reset_index(), reference, [])
    ratings.notes.extend([*reference_hint(sources, reference), *_doubts(ratings, options)])
    return ratings


def _doubts(ratings: Ratings, options: Options) -> list[str]:
    notes, paired = [], ratings.paired()
    for dimension in ratings.norms["dimension"].unique():
        means = ratings.means(dimension)
        for source in means.columns.drop(ratings.reference) if ratings.reference in means else ():
            who = f"{source} ({dimension})" if dimension else source
            own, theirs = means[source].dropna(), means[ratings.reference].dropna()
            if lacking := list(own.index.difference(theirs.index)):
                notes.append(
                    f"{who}: {len(lacking):,} of its {len(own):,} items have no rating by "
                    f"{ratings.reference}, and were not compared: {listing(lacking, 4)}. Items are matched "
                    "by their labels."
                )
            reach = theirs.max() - theirs.min()
            strays = own[~own.between(theirs.min() - 2 * reach, theirs.max() + 2 * reach)]
            is_scaled = options.scale or {source, ratings.reference} & set(options.other_scale)
            if (dimension, source) in paired and len(strays) and not is_scaled:
                notes.append(
                    f"{who} has ratings far off the reference's scale, such as {strays.iloc[0]:g}. To set "
                    "them aside, state the scale with --scale. For a scale of its own, name it with "
                    "--other-scale."
                )
    if (
        ratings.reference in set(ratings.norms["source"])
        and ratings.norms["source"].nunique() > 1
        and not paired
    ):
        raise PystimError(
            f"No source has three items that {ratings.reference} rated on the same dimension. Label items "
            "and dimensions alike, as with --dimension DIMENSION=COLUMN. The dimensions are "
            f"{listing(ratings.norms['dimension'].unique())}."
        )
    return notes
