"""From replies to words with their subcategories and switches."""

import functools

import numpy as np
import pandas as pd

from pystim.coding.reading import read_list
from pystim.inputs.table import InputTable
from pystim.measures.wordings import as_sources
from pystim.paradigms import Replies
from pystim.paradigms.fluency import layout, lexicon
from pystim.paradigms.fluency.lists import word_lists
from pystim.paradigms.fluency.options import AnnotationOptions
from pystim.paradigms.fluency.scoring import norm_codes
from pystim.paradigms.fluency.trials import read_trials, without_empty_columns
from pystim.paradigms.hand_codes import with_lists


def annotate(table: InputTable, options: AnnotationOptions) -> pd.DataFrame:
    by_wording, _ = as_sources([table])
    trials, schemes = read_trials(by_wording, options), lexicon.read_schemes(options.scheme)
    codes = {rule: np.full(len(trials), np.nan) for rule in ("fluid", "static")}
    trials["subcategories"] = ""
    for _, rows in trials.groupby("category"):
        if scheme := lexicon.choose_scheme(schemes, rows["word"]):
            masks = {word: scheme.mask(word) for word in rows["word"].unique()}
            trials.loc[rows.index, "subcategories"] = rows["word"].map(
                {w: "; ".join(scheme.labels_of(w)) for w in masks}
            )
            named = rows[rows["task"].isin(["list", "continue", "pair"])]
            for own in word_lists(named.assign(group=named.groupby(layout.UNIT, dropna=False).ngroup())):
                for rule, places, values in norm_codes(own.words, masks, options.unknown):
                    codes[rule][own.rows[places]] = values
    return without_empty_columns(
        trials.assign(**{f"switch_{rule}": values for rule, values in codes.items()})
    )


def has_answer(table: InputTable) -> pd.Series:
    """Where a model guesses or reviews a word, that word is the question."""
    is_question = table.optional("task").isin(["predict", "switch", "correct", "flag"])
    return table.optional("predicted").where(is_question, table.optional("word")) != ""


def replies(table: InputTable, _options: AnnotationOptions) -> Replies | None:
    if not table.find("reply"):
        return None
    is_list = table.optional("task").isin(["", "list", "continue"])
    shown = pd.DataFrame({"category": table.optional("category"), "reply": table.raw_text("reply")})[is_list]
    found = map(read_list, shown["reply"], table.optional("finish")[is_list])
    words = [", ".join(reading.value or []) for reading in found]
    codes = pd.DataFrame({"words": words}, shown.index)
    return Replies(shown, codes, functools.partial(with_lists, table), are_lists=True)
