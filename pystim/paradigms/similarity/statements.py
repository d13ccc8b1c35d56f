"""What a similarity study found, in words."""

import pandas as pd

from pystim.inputs.folders import is_people
from pystim.measures.claims import Claim, Statistic, described, judged
from pystim.measures.findings import Finding, combined
from pystim.measures.rows import of
from pystim.measures.sources import belonging_to, in_sentence
from pystim.paradigms.similarity.matrices import PHYSICAL
from pystim.paradigms.similarity.ratings import Ratings
from pystim.report.numbers import number
from pystim.report.tables import plain


def question(ratings: Ratings) -> str:
    references = {str(domain.reference) for domain in ratings.domains if domain.compared}
    if not references:
        return "Which of the stimuli are rated as most alike?"
    if references == {PHYSICAL}:
        return "Are stimuli rated as more alike when they are physically closer?"
    if all(map(is_people, references - {PHYSICAL})):
        return "Do the models find the same stimuli alike that people do?"
    return "Do the sources find the same stimuli alike?"


def correlations(rows: pd.DataFrame, ratings: Ratings) -> Finding:
    """From the correlations with their intervals over stimuli."""
    ceilings = of(ratings.reliability, "ceiling").set_index("subset")["estimate"]
    statistic = Statistic("*r*", ratings.options.conf_level, is_bounded=True)
    parts, noun = [], ratings.noun
    for reference, compared in rows.assign(ceiling=rows["subset"].map(ceilings)).groupby(
        "reference", sort=False
    ):
        other = "physical closeness" if reference == PHYSICAL else belonging_to(reference, noun)
        claim = Claim(
            f"a correlation of the {noun} with {other}",
            f"{noun.capitalize()} correlated positively with {other}",
            f"{noun.capitalize()} correlated negatively with {other}",
        )
        parts.append(judged(compared, claim, statistic))
    raters = "people" if is_people(ratings.reference) else "the reference's participants"
    sentence = (
        f"The ceiling is the correlation that a perfect model could expect, given how well {raters} agree."
    )
    if set(rows["reference"]) == {PHYSICAL}:
        sentence = (
            "There were no ratings by people to compare with, so this does not show how humanlike they are."
        )
    elif ceilings.dropna().empty:
        sentence = (
            "There is no ceiling to read this against, as that takes the single ratings of several people."
        )
    return combined([*parts, Finding(answer=[sentence], results=[sentence])])


def extremes(means: pd.DataFrame, noun: str) -> Finding:
    """Of the first source and domain."""
    (subset, source), pairs = next(iter(means.groupby(["subset", "source"], sort=False)))
    most, least = (pairs.loc[place] for place in (pairs["estimate"].idxmax(), pairs["estimate"].idxmin()))
    domain = f" of {plain(subset)}" if subset else ""
    sentence = (
        f"In the {noun}{domain} by {in_sentence(source)}, no pair was more alike than {plain(most['term'])} "
        f"(*M* = {number(most['estimate'])}), and none less than {plain(least['term'])} "
        f"(*M* = {number(least['estimate'])})."
    )
    return Finding(answer=[sentence], results=[sentence])


def reliability(rows: pd.DataFrame, conf_level: float) -> Finding:
    halves = of(rows, "split_half").assign(conf_low=None, p_value=None)
    sentence = "The mean correlation between two random halves of the participants was {}."
    return described(halves, sentence, Statistic("*r*", conf_level, is_bounded=True))
