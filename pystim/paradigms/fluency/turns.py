"""What is measured in a pair: for each turn, each speaker and each pair."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from pystim.paradigms.fluency.lists import Category

PEOPLE = "human-human"
PAIR = ["category", "condition", "pair"]
BY_PHASE = ["rt", "self_similarity", "partner_similarity"]
MEASURES = {
    "count": "Different words",
    "rt": "Response time",
    "rt_change": "Response time, change",
    "distance": "Distance traversed",
    "self_similarity": "Similarity to own word",
    "self_similarity_change": "Own word, change",
    "partner_similarity": "Similarity to partner's",
    "partner_similarity_change": "Partner's word, change",
    "midpoint_distance": "Partner from midpoint",
    "midpoint_spread": "Its spread in a pair",
}


@dataclass(frozen=True)
class Pairs:
    categories: list[Category]
    turns: pd.DataFrame
    speakers: pd.DataFrame
    measures: list[str]
    """Those that have a value."""
    scores: pd.DataFrame
    """One row for each pair. Of several categories, all pairs come again at the end, under `overall`."""

    @property
    def overall(self) -> str:
        return self.scores["category"].iloc[-1]


def pairs_of(categories: Sequence[Category]) -> Pairs | None:
    categories = [category for category in categories if (category.task("pair")["status"] == "ok").any()]
    if not categories:
        return None
    turns = pd.concat(map(_turns, categories))
    turns = turns.iloc[np.lexsort((turns["condition"], turns["condition"] != PEOPLE))]
    speakers = _speakers(turns)
    measures = [name for name in MEASURES if speakers[name].notna().any()]
    # The two people of a pair are not independent, so the pair is the unit.
    scores = speakers.groupby(PAIR, sort=False, as_index=False)[measures].mean()
    scores = scores.assign(source=scores["condition"], person=scores["pair"] + scores["category"])
    if len(categories) > 1:
        scores = pd.concat([scores, scores.assign(category="all")])
    return Pairs(categories, turns, speakers, measures, scores)


def _conditions(rows: pd.DataFrame) -> pd.Series:
    """Who took turns with whom, and in which role."""
    is_human = (rows["speaker_type"] == "human").groupby(rows["pair"])
    has_human = is_human.transform("any")
    is_mixed = (rows["partner"] != "") & (rows["partner"] != rows["source"])
    label = rows["source"].mask(is_mixed, rows["source"] + " + " + rows["partner"])
    has_several_models = rows.loc[has_human, "partner"].replace("", None).nunique() > 1
    label = label.mask(has_human, "human-" + rows["partner"] if has_several_models else "human-model")
    label += (" (" + rows["strategy"] + ")").where(rows["strategy"] != "", "")
    return label.mask(is_human.transform("all"), PEOPLE)


def _turns(category: Category) -> pd.DataFrame:
    """The valid turns of the category's pairs, with their phase and their similarities."""
    rows = category.task("pair")
    rows["pair"] = rows["source"] + "|" + rows["participant"] + "|" + rows["list"] + "|" + rows["strategy"]
    rows = rows.assign(condition=_conditions(rows))[rows["status"] == "ok"]
    pairs, vectors = rows.groupby("pair"), category.vectors
    previous = pairs["word"].shift()
    speakers_previous = rows.groupby(["pair", "speaker"])["word"].shift()
    follows_partner = pairs["speaker"].shift() != rows["speaker"]
    similarity = pd.Series(category.cosines(rows["word"], previous), rows.index, float)
    midpoint = [
        np.linalg.norm(vectors[between] - (vectors[before] + vectors[word]) / 2)
        if before in vectors and between in vectors and word in vectors
        else np.nan
        for before, between, word in zip(speakers_previous, previous, rows["word"], strict=True)
    ]
    return rows.assign(
        is_late=pairs.cumcount() + 1 > pairs["word"].transform("size") / 2,
        rt=rows["rt"].where(rows["rt"] > 0),
        has_bad_rt=rows["rt"] <= 0,
        similarity=similarity,
        partner_similarity=similarity.where(follows_partner),
        self_similarity=category.cosines(rows["word"], speakers_previous),
        midpoint_distance=pd.Series(midpoint, rows.index, float).where(follows_partner),
    )


def _speakers(turns: pd.DataFrame) -> pd.DataFrame:
    """One row for each person in a pair, or for the first of two models, with the pair's own measures too."""
    pairs = turns.assign(step=1 - turns["similarity"]).groupby(PAIR, sort=False)
    # Steps to and from a word without a vector count as the pair's average step.
    distance = pairs["step"].mean() * (pairs.size() - 1)
    whole = pd.DataFrame({"count": pairs["word"].nunique(), "distance": distance})
    is_human = turns["speaker_type"] == "human"
    is_first = turns["speaker"] == pairs["speaker"].transform("first")
    scored = turns[is_human | (is_first & ~is_human.groupby(turns["pair"]).transform("any"))]
    keys = [*PAIR, "speaker"]
    scores = scored.groupby(keys, sort=False)[[*BY_PHASE, "midpoint_distance"]].mean()
    early = scored[~scored["is_late"]].groupby(keys)[BY_PHASE].mean()
    late = scored[scored["is_late"]].groupby(keys)[BY_PHASE].mean()
    scores = scores.join((late - early).add_suffix("_change"))
    scores["midpoint_spread"] = scored.groupby(keys, sort=False)["midpoint_distance"].std()
    return scores.reset_index().join(whole, PAIR)
