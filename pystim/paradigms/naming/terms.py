"""Which terms each source uses, and how far its answers agree."""

import json

import numpy as np
import pandas as pd

from pystim.measures.findings import Finding, combined
from pystim.measures.rows import SOURCE, subset_column
from pystim.measures.sources import is_of_model
from pystim.paradigms.naming import statements
from pystim.paradigms.naming.answers import NAMER, Answers
from pystim.paradigms.naming.options import Options
from pystim.report.tables import Column, Table, plain

MOST_TERMS_SHOWN = 25
TIE_RULE = "Of tied terms, the first in Unicode order counts."


def term_counts(answers: Answers, _options: Options) -> Finding:
    keys = [*NAMER, "label"]
    used = answers.valid.groupby(keys, observed=True).size().to_frame("answers")
    used["dominant"] = answers.dominant.groupby(keys, observed=True).size()
    used = used.fillna(0).rename_axis(["subset", "source", "term"]).reset_index()
    totals = used.groupby(["subset", "source"], observed=True)[["answers", "dominant"]].transform("sum")
    counts = used.assign(estimate=used["dominant"], n=totals["dominant"])
    shares = used.assign(estimate=used["answers"] / totals["answers"], n=totals["answers"])
    return Finding(
        rows=[
            counts.assign(analysis="dominant_count", method="stimuli whose commonest term it is"),
            shares.assign(analysis="term_share", method="share of the valid answers"),
        ],
        tables=[_count_table(used)],
        methods=[f"A stimulus's dominant term is its commonest valid one. {TIE_RULE}"],
        files={"dominant_terms.csv": answers.dominant},
    )


def _count_table(used: pd.DataFrame) -> Table:
    sources = list(used["source"].drop_duplicates().sort_values())
    parts, hidden = [], 0
    for language, terms in used.groupby("subset", observed=True):
        wide = terms.pivot_table("dominant", "term", "source", fill_value=0, observed=True)
        wide = wide[wide.any(axis="columns")].sort_values(list(wide), ascending=False, kind="stable")
        shown = wide.loc[wide.index.isin(wide.max(axis="columns").nlargest(MOST_TERMS_SHOWN).index)]
        hidden += len(wide) - len(shown)
        shown = shown.set_axis([f"source_{sources.index(source)}" for source in shown], axis="columns")
        parts.append(shown.assign(subset=language).reset_index())
    languages = subset_column("Language", used["subset"])
    columns = [*languages, Column("Term", "term")]
    columns += [Column(plain(source), f"source_{i}", "count") for i, source in enumerate(sources)]
    note = [TIE_RULE]
    if hidden:
        note.append(f"results.csv has {hidden:,} rarer terms.")
    title = "Number of Stimuli for Which Each Term Is Dominant"
    return Table("dominant_terms", title, pd.concat(parts), columns, note, len(languages))


def agreement(answers: Answers, options: Options) -> Finding:
    dominant = answers.dominant.rename(columns={"language": "subset", "agreement": "estimate"})
    namers = dominant.groupby(["subset", "source"], observed=True, as_index=False).agg(
        n=("stimulus", "size"),
        answers=("n", "mean"),
        terms=("label", "nunique"),
        estimate=("estimate", "mean"),
        ties=("tied", lambda tied: (tied != "").sum()),
    )
    means = namers.assign(analysis="mean_agreement", method="mean over stimuli")
    ties = namers.assign(analysis="ties", method="stimuli with more than one commonest term")
    stimuli = dominant.assign(analysis="agreement", method="share of the dominant term (in note)")
    languages = subset_column("Language", namers["subset"])
    columns = [
        *languages,
        SOURCE,
        Column("Stimuli", "n", "count"),
        Column("Answers each", "answers", "number", 1),
        Column("Dominant terms", "terms", "count"),
        Column("Agreement", "estimate", "bounded"),
        Column("Ties", "ties", "count"),
    ]
    note = [
        "Agreement is the mean share of a stimulus's answers that are its dominant term. It runs higher "
        "with fewer answers.",
        TIE_RULE,
    ]
    finding = Finding(
        rows=[
            means,
            ties.assign(estimate=ties["ties"]),
            stimuli.rename(columns={"label": "note", "stimulus": "term"}),
        ],
        tables=[Table("agreement", "Agreement Within Each Source", namers, columns, note, len(languages))],
        headline=[means.assign(label="Share of the dominant term", is_bounded=True)],
    )
    return combined([finding, statements.agreement_within(means, options.conf_level)])


def offered_terms(answers: Answers, _options: Options) -> Finding:
    """The lists that the models of a run chose from."""
    trials = answers.ordered
    if not {"terms", "task", "finish"} <= set(trials):
        return Finding()
    named = trials[(trials["task"] == "name") & (trials["terms"].fillna("") != "")]
    lists = named[[*NAMER, "terms"]].drop_duplicates().sort_values(NAMER)
    terms = lists["terms"].map(json.loads)
    lists = lists.assign(terms=terms.map(", ".join), listed=terms.map(len))
    asked = trials.loc[trials["task"] == "terms"].reindex(columns=[*NAMER, "term_count"])
    methods, notes = [], []
    if not asked.empty:
        methods.append("Each model first listed its basic terms.")
    if not lists.empty:
        methods.append("Models chose from a list of terms that was shuffled for each trial.")
    for row in asked.itertuples():
        # With --split-by, a model's one list served several sources.
        is_own = [is_of_model(source, row.source) for source in lists["source"]]
        counts = lists.loc[(lists["language"] == row.language) & np.array(is_own, bool), "listed"]
        listed, wanted = min(counts, default=0), float(row.term_count)
        if listed < wanted:
            amount = f"only {listed}" if listed else "no usable"
            notes.append(
                f"{row.source} listed {amount} terms in {row.language}, where {wanted:.0f} were asked for."
            )
    columns = [Column("Language", "language"), SOURCE, Column("Terms", "terms")]
    table = Table(
        "offered_terms", "Terms Offered", lists, columns, ["The list was shuffled anew for each trial."], 1
    )
    return Finding(tables=[table], methods=methods, notes=notes)
