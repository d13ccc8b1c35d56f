"""What a free-association study found, in words."""

from collections.abc import Collection

import pandas as pd

from pystim.measures.claims import Statistic, described
from pystim.measures.findings import Finding, combined
from pystim.measures.rows import of


def frames(rows: pd.DataFrame, cues: Collection[str], conf_level: float) -> Finding:
    """`cues` are those that the tables show. Sources are described, and not tested against each other."""
    is_shown = rows["subset"].isin(cues)
    rows = rows.assign(subset="cue " + rows["subset"])
    ratings, negative = of(rows, "frame", "cue_valence"), of(rows, "frame", "negative")
    if negative.empty:
        sizes = described(
            of(rows[is_shown], "frame", "size"),
            "The number of a cue's distinct associates was {}.",
            Statistic("count", conf_level, digits=0),
        )
        return combined([Finding(question="Which words does each cue bring to mind?"), sizes])
    question = "Which cues bring negative words to mind, and which are themselves rated as negative?"
    highest = negative.loc[negative.groupby("source", sort=False)["estimate"].idxmax()]
    shares = described(
        highest[highest["estimate"] > 0],
        "The largest share of negative associates was {}; cues were not tested against each other.",
        Statistic("", conf_level, is_bounded=True),
    )
    parts = [Finding(question=question), _or_none(shares, "associate")]
    if not ratings.empty:
        sentence = "Cues rated clearly below their source's other words had a mean rating of {}."
        labeled = described(ratings[ratings["note"] == "negative"], sentence, Statistic("", conf_level))
        parts.append(_or_none(labeled, "cue"))
    return combined(parts)


def _or_none(statement: Finding, what: str) -> Finding:
    none = f"No {what} was rated clearly more negatively than its source's other words."
    return statement if statement.answer else Finding(answer=[none], results=[none])
