"""What a fluency study found, in words. Its means are described with their intervals, and not tested."""

import pandas as pd

from pystim.inputs.folders import is_people
from pystim.measures.claims import Claim, Statistic, described, judged
from pystim.measures.findings import Finding, combined
from pystim.measures.rows import of
from pystim.measures.sources import belonging_to, in_sentence
from pystim.report.tables import plain


def _means(rows: pd.DataFrame, question: str, sentence: str, statistic: Statistic) -> Finding:
    if rows["subset"].nunique() == 1:
        rows = rows.assign(subset="")
    statement = described(rows, sentence, statistic)
    return combined([Finding(question=question), statement]) if statement.answer else statement


def bleu(rows: pd.DataFrame, conf_level: float) -> Finding:
    if rows.empty:
        return Finding()
    reference = rows["reference"].iloc[0]
    theirs = "people's" if is_people(reference) else f"that of {in_sentence(reference)}"
    question = f"How closely does each source's order of words follow {theirs}?"
    sentence = f"Overlap with {belonging_to(reference, 'sequences of words')} (BLEU) was {{}}."
    return _means(rows, question, sentence, Statistic("BLEU", conf_level, is_bounded=True))


def clusters(rows: pd.DataFrame, conf_level: float) -> Finding:
    """By the first rule that could be applied."""
    sizes = of(rows, "cluster_size")
    sizes = sizes[sizes["term"] == sizes["term"].iloc[0]]
    question = "When a category's members are listed, how long are the clusters of related words?"
    rule = plain(sizes["rule"].iloc[0].lower())
    return _means(
        sizes,
        question,
        f"A run of related words had a mean length of {{}}, by the rule “{rule}.”",
        Statistic("*M*", conf_level),
    )


def lengths(rows: pd.DataFrame, conf_level: float) -> Finding:
    question, sentence = (
        "How many members of a category are named?",
        "The mean number of words in a list was {}.",
    )
    return _means(of(rows, "words"), question, sentence, Statistic("*M*", conf_level, digits=1))


def accuracy(rows: pd.DataFrame, what: str, conf_level: float) -> Finding:
    question = f"How well can a person's {what} be predicted from their list so far?"
    sentence = f"The share of right guesses of the {what} was {{}}."
    return _means(rows, question, sentence, Statistic("*M*", conf_level, is_bounded=True))


def pairs(rows: pd.DataFrame, conf_level: float) -> Finding:
    question = "How many words does a pair name together, with each kind of partner?"
    sentence = "The mean number of different words that a pair named was {}."
    return _means(of(rows, "pair", "count"), question, sentence, Statistic("*M*", conf_level, digits=1))


def pair_tests(rows: pd.DataFrame, conf_level: float) -> Finding:
    """With Holm's correction, as in the table."""
    keys = ["source", "reference"]
    tests = of(rows, "pair_mann_whitney", "count").drop(columns="p_value")
    tests = tests.merge(of(rows, "pair_mann_whitney_holm", "count")[[*keys, "p_value"]], on=keys)
    claim = Claim(
        "a difference in the number of words between the kinds of pair",
        "Pairs named more words",
        "Pairs named fewer words",
    )
    tests = tests.assign(subset="against " + tests["reference"], remark="corrected by Holm's method")
    return judged(tests, claim, Statistic("Δ*M*", conf_level, "*U*", digits=1))
