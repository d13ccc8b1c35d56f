"""What is measured in a pair: for each turn, each speaker and each pair."""

import numpy as np
import pandas as pd

from pystim.paradigms.fluency.lists import Category

PEOPLE = "human-human"
PAIR = ["category", "condition", "pair"]
BY_PHASE = ("rt", "self_similarity", "partner_similarity")


def turn_table(category: Category) -> pd.DataFrame:
    """The valid turns of the category's pairs, with their phase and their similarities."""
    rows = category.task("pair")
    rows = rows.assign(
        pair=rows["source"] + "|" + rows["participant"] + "|" + rows["list"] + "|" + rows["strategy"]
    )
    is_human = (rows["speaker_type"] == "human").groupby(rows["pair"])
    partner = (" + " + rows["partner"]).where(
        (rows["partner"] != "") & (rows["partner"] != rows["source"]), ""
    )
    several = rows.loc[is_human.transform("any"), "partner"].replace("", None).nunique() > 1
    label = (rows["source"] + partner).mask(
        is_human.transform("any"), "human-" + rows["partner"] if several else "human-model"
    )
    label += (" (" + rows["strategy"] + ")").where(rows["strategy"] != "", "")
    rows = rows.assign(condition=label.mask(is_human.transform("all"), PEOPLE))[rows["status"] == "ok"]
    pairs, speakers = rows.groupby("pair"), rows.groupby(["pair", "speaker"])
    previous, own_previous = pairs["word"].shift(), speakers["word"].shift()
    follows_partner = pairs["speaker"].shift() != rows["speaker"]
    similarity = pd.Series(category.cosines(rows["word"], previous), rows.index, float)
    midpoint = [
        np.linalg.norm(category.vectors[between] - (category.vectors[before] + category.vectors[word]) / 2)
        if before in category.vectors and between in category.vectors and word in category.vectors
        else np.nan
        for before, between, word in zip(own_previous, previous, rows["word"], strict=True)
    ]
    return rows.assign(
        is_late=pairs.cumcount() + 1 > pairs["word"].transform("size") / 2,
        rt=rows["rt"].where(rows["rt"] > 0),
        has_bad_rt=rows["rt"] <= 0,
        similarity=similarity,
        partner_similarity=similarity.where(follows_partner),
        self_similarity=category.cosines(rows["word"], own_previous),
        midpoint_distance=pd.Series(midpoint, rows.index, float).where(follows_partner),
    )


def speaker_scores(turns: pd.DataFrame) -> pd.DataFrame:
    """One row for each person in a pair, or for the first of two models, with the pair's own measures too."""
    pairs = turns.groupby(PAIR, sort=False)
    steps = 1 - turns["similarity"]
    # Steps to and from a word without a vector count as the pair's average step.
    distance = steps.groupby([turns[key] for key in PAIR], sort=False).mean() * (pairs.size() - 1)
    whole = pd.DataFrame({"count": pairs["word"].nunique(), "distance": distance})
    has_people = (turns["speaker_type"] == "human").groupby(turns["pair"]).transform("any")
    own = turns[
        (turns["speaker_type"] == "human")
        | (~has_people & (turns["speaker"] == pairs["speaker"].transform("first")))
    ]
    keys = [*PAIR, "speaker"]
    scores = own.groupby(keys, sort=False)[[*BY_PHASE, "midpoint_distance"]].mean()
    early, late = (
        own[own["is_late"] == is_late].groupby(keys)[list(BY_PHASE)].mean() for is_late in (False, True)
    )
    scores = scores.join((late - early).add_suffix("_change"))
    scores["midpoint_spread"] = own.groupby(keys, sort=False)["midpoint_distance"].std()
    return scores.reset_index().join(whole, PAIR)
