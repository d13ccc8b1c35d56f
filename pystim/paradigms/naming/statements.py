"""What a naming study found, in words."""

import pandas as pd

from pystim.inputs.folders import is_people
from pystim.measures.claims import Claim, Statistic, described, judged
from pystim.measures.findings import Finding, combined
from pystim.report.tables import plain


def agreement_between(
    indices: pd.DataFrame, halves: pd.DataFrame, people: list[str], conf_level: float
) -> Finding:
    """From the indices with their intervals over stimuli, and each source's agreement with itself."""
    if indices.empty:
        return Finding()
    with_people = indices[indices["reference"].isin(people)]
    statistic = Statistic("adjusted Rand index", conf_level, is_bounded=True)
    if with_people.empty:
        question, other = "Do the sources' words group the stimuli in the same way?", "another source's"
        indices = indices.assign(
            subset=(indices["subset"] + ", with " + indices["reference"]).str.strip(", ")
        )
    else:
        indices = with_people
        question, other = "Do the models' words group the stimuli as people's do?", "people's"
        if not is_people(reference := indices["reference"].iloc[0]):
            question = f"Do the sources' words group the stimuli as those of {plain(reference)} do?"
            other = "the reference's"
    claim = Claim(
        f"agreement with {other} names",
        f"Names agreed with {other} beyond chance",
        f"Names agreed with {other} less than by chance",
    )
    benchmarks = halves[halves["source"].isin(people)].assign(conf_low=None)
    whose = "people's" if all(map(is_people, people)) else "the reference's"
    sentence = f"For comparison, the index between two halves of {whose} answers was {{}}."
    benchmark = described(benchmarks, sentence, statistic)
    if not benchmark.answer:
        sentence = "There is no figure for how well people agree with each other to read this against."
        benchmark = Finding(answer=[sentence], results=[sentence])
    return combined([Finding(question=question), judged(indices, claim, statistic), benchmark])


def agreement_within(means: pd.DataFrame, conf_level: float) -> Finding:
    sentence = "The mean share of answers that were a stimulus's commonest name was {}."
    statement = described(means, sentence, Statistic("*M*", conf_level, is_bounded=True))
    return combined([Finding(question="How consistently is each stimulus named?"), statement])
