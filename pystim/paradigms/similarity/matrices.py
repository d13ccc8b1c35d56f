"""One domain's trials as matrices, and what they are compared with."""

import shlex
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from pystim.errors import PystimError, listing
from pystim.inputs.personas import sampled_units
from pystim.inputs.text import natural_key
from pystim.paradigms.similarity.options import Options
from pystim.paradigms.similarity.stimuli import built_in, labels_in

PHYSICAL = "physical distance"
REVERSED_SIGN = (
    "The sign of physical distance is reversed: *r* is positive when closer stimuli are rated more alike."
)


@dataclass
class Domain:
    name: str
    stimuli: pd.DataFrame
    """By label, in the order for figures: `shown`, `value`, `color`, `group`."""
    is_built_in: bool
    ratings: pd.DataFrame
    """Valid similarities of different stimuli: source, participant, a, b, rating."""
    means: dict[str, pd.DataFrame]
    """Each source's symmetric matrix of mean similarities, with NaN on the diagonal."""
    highest: dict[str, float]
    """Each source's highest similarity, which stands for that of a stimulus with itself."""
    reference: str | None = None
    failures: dict[str, str] = field(default_factory=dict)
    """Why a source cannot be compared."""
    remarks: dict[str, str] = field(default_factory=dict)
    """What a source's rows must say."""
    warnings: list[str] = field(default_factory=list)

    @property
    def prefix(self) -> str:
        return f"{self.name}: " if self.name else ""

    @property
    def closeness(self) -> pd.DataFrame | None:
        """Negative physical distance, so that as with ratings, more means more alike."""
        values = self.stimuli["value"]
        if values.isna().any() or values.nunique() < 2:
            return None
        return pd.DataFrame(
            -np.abs(values.to_numpy()[:, None] - values.to_numpy()), values.index, values.index
        )

    @property
    def target(self) -> pd.DataFrame:
        return self.closeness if self.reference == PHYSICAL else self.means[self.reference or ""]

    @property
    def usable(self) -> dict[str, pd.DataFrame]:
        return {source: means for source, means in self.means.items() if source not in self.failures}

    @property
    def compared(self) -> list[str]:
        return [source for source in self.usable if source != self.reference] if self.reference else []


def build_domain(name: str, trials: pd.DataFrame, reference: str, options: Options) -> Domain:
    stimuli, is_built_in = _stimuli(name, trials)
    similarities = {
        str(source): _similarities(rows) for source, rows in trials.groupby("source", observed=True)
    }
    ratings = pd.concat(similarities.values())
    ratings = ratings[ratings["a"] != ratings["b"]].astype({"source": "str"})
    means = {
        source: _mean_matrix(ratings[ratings["source"] == source], stimuli.index) for source in similarities
    }
    highest = {source: rows["rating"].max() for source, rows in similarities.items()}
    # A stimulus lies at no distance from itself, whether or not the diagonal was given.
    for source in trials.loc[trials["measure"] == "dissimilarity", "source"].unique():
        highest[source] = max(highest[source], 0)
    domain = Domain(name, stimuli, is_built_in, ratings, means, highest)

    if reference in means:
        domain.reference = reference
    elif domain.closeness is not None:
        domain.reference = PHYSICAL
    for source, rows in similarities.items():
        if _looks_like_distances(rows):
            domain.warnings.append(
                f"{domain.prefix}{source} rates each stimulus as less like itself than any other. "
                f"If these are dissimilarities, add --dissimilarity {shlex.quote(source)}."
            )
        strays = _strays(rows["rating"])
        if strays and source not in options.confusion:
            domain.warnings.append(
                f"{domain.prefix}{source} has ratings far from its others ({listing(strays)}), which were "
                "used. If they are codes for a missing answer, empty those cells or give the --scale."
            )
        if problem := _problem(means[source]):
            domain.failures[source] = problem
    if domain.reference in domain.failures:
        problem = f"the reference, {reference}, is unusable ({domain.failures[reference]})"
        domain.failures |= dict.fromkeys(domain.usable, problem)
    elif domain.reference == reference:
        _match_stimuli(domain, trials, options)
    return domain


def _stimuli(name: str, trials: pd.DataFrame) -> tuple[pd.DataFrame, bool]:
    labels = sorted(labels_in(trials), key=natural_key)
    known = built_in(name)
    is_built_in = set(labels) <= set(known.index)
    if is_built_in:
        stimuli = known.loc[known.index.isin(labels), ["shown", "value", "color", "group"]]
    else:
        stimuli = pd.DataFrame({"shown": labels, "value": np.nan, "color": "", "group": ""}, index=labels)
    if {"a_value", "b_value"} <= set(trials.columns):
        given = pd.concat([trials.set_index(side)[f"{side}_value"] for side in "ab"])
        values = given.dropna().groupby(level=0)
        if values.nunique().max() > 1:
            label = values.nunique().idxmax()
            raise PystimError(f"The stimulus {label!r} has more than one physical value. Correct it.")
        stimuli["value"] = values.first().reindex(stimuli.index).fillna(stimuli["value"])
    return stimuli.sort_values("value", kind="stable"), is_built_in


def _similarities(trials: pd.DataFrame) -> pd.DataFrame:
    """One source's valid rows, as similarities and in an order that the file's does not affect."""
    source, measures = trials["source"].iloc[0], set(trials["measure"])
    if len(measures) > 1:
        raise PystimError(
            f"{source} mixes the measures {listing(sorted(measures))}. Make them separate sources."
        )
    rows = trials.assign(participant=sampled_units(trials))
    rows = rows.loc[rows["status"] == "ok", ["source", "participant", "a", "b", "rating"]]
    if measures == {"dissimilarity"}:
        rows = rows.assign(rating=-rows["rating"])
    elif measures == {"confusion"}:
        rows = _from_confusions(rows, source)
    return in_label_order(rows).sort_values(["a", "b", "participant", "rating"])


def in_label_order(rows: pd.DataFrame) -> pd.DataFrame:
    """With each pair's first label in `a`, whichever was shown first."""
    is_swapped = rows["a"] > rows["b"]
    return rows.assign(a=rows["a"].mask(is_swapped, rows["b"]), b=rows["b"].mask(is_swapped, rows["a"]))


def _from_confusions(rows: pd.DataFrame, source: str) -> pd.DataFrame:
    """Shepard's similarity, sqrt(p_ab p_ba / (p_aa p_bb)). The row totals cancel out."""
    labels = sorted(labels_in(rows))
    counts = rows.pivot_table("rating", "a", "b", "sum").reindex(index=labels, columns=labels).fillna(0)
    correct = pd.Series(np.diag(counts), labels)
    if (counts < 0).any(axis=None) or (correct == 0).any():
        raise PystimError(
            f"{source} is not a usable confusion matrix. Its counts cannot be negative, and each stimulus "
            f"must be identified at least once (not so: {listing(correct.index[correct == 0]) or 'none'})."
        )
    similarity = np.sqrt(counts * counts.T.to_numpy() / np.outer(correct, correct)).stack()
    cells = similarity.rename("rating").reset_index().assign(source=source, participant="")
    return cells[cells["a"] <= cells["b"]]


def _mean_matrix(ratings: pd.DataFrame, labels: pd.Index) -> pd.DataFrame:
    means = ratings.groupby(["a", "b"])["rating"].mean()
    a, b = (labels.get_indexer(means.index.get_level_values(side)) for side in "ab")
    values = np.full((len(labels), len(labels)), np.nan)
    values[a, b] = values[b, a] = means.to_numpy()
    return pd.DataFrame(values, labels, labels)


def _problem(means: pd.DataFrame) -> str | None:
    values = means.to_numpy()[np.triu_indices(len(means), 1)]
    values = values[~np.isnan(values)]
    if len(values) < 3:
        return "empty: no valid ratings" if len(values) == 0 else "too few: under three pairs have a rating"
    if np.ptp(values) <= 1e-12 * np.abs(values).max():
        return "constant: every pair has the same mean rating"
    return None


def _strays(ratings: pd.Series) -> list[str]:
    """Such as 99 or -999 among ratings from 1 to 7."""
    low, high = ratings.quantile([0.05, 0.95])
    is_far = (ratings < low - 4 * (high - low)) | (ratings > high + 4 * (high - low))
    return [f"{value:g}" for value in sorted(set(ratings[is_far & (high > low)]))]


def _looks_like_distances(rows: pd.DataFrame) -> bool:
    is_same = rows["a"] == rows["b"]
    with_itself, others = rows.loc[is_same, "rating"], rows.loc[~is_same, "rating"]
    return bool(with_itself.max() <= others.min() < others.max())


def _match_stimuli(domain: Domain, trials: pd.DataFrame, options: Options) -> None:
    labels = {source: labels_in(rows) for source, rows in trials.groupby("source", observed=True)}
    theirs = labels[domain.reference]
    for source in domain.compared:
        extra = sorted(labels[source] - theirs, key=natural_key)
        absent = sorted(theirs - labels[source], key=natural_key)
        if (extra or absent) and options.unmatched == "error":
            raise PystimError(
                f"{domain.prefix}The stimuli of {source} and {domain.reference} do not match. Only in "
                f"{source}: {listing(extra) or 'none'}. Only in {domain.reference}: "
                f"{listing(absent) or 'none'}. Correct the labels, or add --unmatched drop to compare the "
                "shared stimuli only."
            )
        if extra or absent:
            domain.remarks[source] = (
                f"{len(extra + absent)} unmatched and left out ({listing(extra + absent, 20)})"
            )
        shared = domain.means[source].notna() & domain.target.notna()
        if problem := _problem(domain.means[source].where(shared)) or _problem(domain.target.where(shared)):
            domain.failures[source] = f"{problem} among those shared with {domain.reference}"
