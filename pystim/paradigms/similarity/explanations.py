"""The commonest words in the explanations that models gave for their ratings."""

import re
from collections import Counter

import pandas as pd

from pystim.elicitation.reading import Status, read_free_text
from pystim.paradigms.sections import Section
from pystim.report.tables import Column, Table

WORDS_SHOWN = 10
# The question's own words say nothing about the domain.
TASK_WORDS = frozenset({"rating", "ratings", "rated", "reason", "similarity", "similar", "sentence", "score"})


def _rows(trials: pd.DataFrame) -> pd.DataFrame:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

    ignored = ENGLISH_STOP_WORDS | TASK_WORDS
    rows = []
    for (domain, source), own in trials.groupby(["domain", "source"], observed=True):
        given = own.reindex(columns=["explanation", "explanation_finish"]).astype(object).fillna("").map(str)
        readings = [read_free_text(*pair) for pair in given.itertuples(index=False)]
        texts = [r.value for r in readings if r.value and r.status in (Status.OK, Status.TRUNCATED)]
        words = Counter(
            word
            for text in texts
            for word in set(re.findall(r"\b[^\W\d_]{2,}(?![\w'])", text.casefold())) - ignored
        )
        commonest = sorted(words.items(), key=lambda entry: (-entry[1], entry[0]))[:WORDS_SHOWN]
        rows += [
            {
                "source": source,
                "subset": domain,
                "term": word,
                "estimate": count / len(texts),
                "n": len(texts),
            }
            for word, count in commonest
        ]
    return pd.DataFrame(rows).assign(
        analysis="explanation_word", method="share of explanations with the word"
    )


def commonest_words(trials: pd.DataFrame) -> Section:
    if "explanation" not in trials or (words := _rows(trials)).empty:
        return Section()
    entries = words["term"] + " (" + (words["estimate"] * words["n"]).round().astype(int).astype(str) + ")"
    data = (
        words.assign(entries=entries).groupby(["subset", "source", "n"], sort=False)["entries"].agg(", ".join)
    )
    named = bool((words["subset"] != "").any())
    columns = [Column("Source", "source"), Column("*n*", "n", "count"), Column("Words", "entries")]
    note = [
        "*n* counts explanations, and the number after a word those that contain it.",
        "English function words and the words of the question are left out.",
    ]
    columns = [Column("Domain", "subset")] * named + columns
    title = "Commonest Words in the Explanations"
    return Section([words], [Table("explanations", title, data.reset_index(), columns, note, int(named))])
