"""How often each source is right: against chance, against people, and item by item."""

from dataclasses import dataclass

import pandas as pd

from pystim.measures.claims import Claim, Statistic, described, judged
from pystim.measures.dots import dot_figure
from pystim.measures.findings import Finding, combined
from pystim.measures.rows import SOURCE, T_TEST, stacked
from pystim.measures.sources import in_sentence, in_title
from pystim.report.figures import Figure
from pystim.report.tables import Column, Table, interval_column, row_notes
from pystim.stats import items
from pystim.stats.conditions import cell_correlations
from pystim.stats.results import tidy_rows

FEWEST_TO_CORRELATE = 4
CELL = ["unit", "item", "subset"]


@dataclass(frozen=True)
class Scored:
    answers: pd.DataFrame
    """With `source`, `subset`, `item`, `y` from 0 for wrong to 1 for right, `chance`, which may be NaN, and
    `participant`, which is empty unless it is a person. `unit` is what was sampled, across the subsets."""
    reference: str
    subset_name: str
    """What a subset is, such as "condition"."""
    whole: str
    """What all subsets together are called."""
    column: str
    """The column of results.csv that names the subset."""
    units: str = "items"

    @property
    def sources(self) -> list[str]:
        return list(self.answers["source"].unique())

    @property
    def compared(self) -> list[str]:
        return [name for name in self.sources if name != self.reference and self.reference in self.sources]

    def of(self, source: str) -> pd.DataFrame:
        rows = self.answers[self.answers["source"] == source]
        return rows if (rows["participant"] != "").all() else rows.drop(columns="participant")

    def with_whole(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each row under the whole, and if there are several subsets, again under its own."""
        parts = [rows.assign(subset=self.whole)]
        if self.answers["subset"].nunique() > 1:
            parts.append(rows.assign(unit=rows["item"]))
        return pd.concat(parts, ignore_index=True)

    def as_results(self, rows: pd.DataFrame) -> pd.DataFrame:
        return rows.assign(subset="").assign(**{self.column: rows["subset"]})


def accuracy(scored: Scored, conf_level: float) -> Finding:
    by_item = scored.answers.groupby(["source", "subset", "item"], sort=False)["y"].agg(
        accuracy="mean", n="size"
    )
    file = by_item.reset_index().rename(columns={"subset": scored.subset_name})
    parts = [
        _against_chance(scored, conf_level),
        _against_people(scored, conf_level),
        _difficulty(scored, conf_level),
    ]
    return combined([*parts, Finding(files={"item_accuracy.csv": file})])


def _against_chance(scored: Scored, conf_level: float) -> Finding:
    parts = []
    for source in scored.sources:
        answers = scored.with_whole(scored.of(source))
        rows = items.accuracy(answers, conf_level).assign(source=source)
        chance = answers.groupby("subset")["chance"].mean(skipna=False)
        parts.append(rows.assign(chance=rows["subset"].map(chance)))
    rows = pd.concat(parts, ignore_index=True)
    rows = rows.assign(
        analysis="accuracy", method="share of valid answers; Wilson's interval and test against chance"
    )
    method = (
        "Accuracy is the share of valid answers that were right. Its interval and its test against chance "
        f"are Wilson's, at the number of independent answers that {scored.units} and any participants leave "
        "(Korn & Graubard, 1998)."
    )
    columns = [SOURCE, *_subset_column(scored), Column("Answers", "n", "count")]
    columns += [Column("Accuracy", "estimate", "bounded", 3), interval_column(conf_level, "bounded", 3)]
    if rows["p_value"].notna().any():
        columns += [Column("Chance", "chance", "bounded"), *T_TEST]
    guide = "A source does better than guessing if its whole interval lies above chance."
    table = Table("accuracy", "Accuracy", rows, columns, [method, *row_notes(rows, "source")], 1, guide)
    whole = rows[rows["subset"] == scored.whole].assign(subset="")
    statistic = Statistic("accuracy", conf_level, "*t*", is_bounded=True)
    if whole["p_value"].notna().all():
        claim = Claim(
            "a difference from chance", "Answers were better than chance", "Answers were worse than chance"
        )
        stated = judged(whole.assign(sign=whole["statistic"]), claim, statistic)
    else:
        stated = described(whole, "Accuracy was {}.", statistic)
    finding = Finding(
        rows=[scored.as_results(rows)],
        tables=[table],
        figures=_figures(rows, scored, conf_level),
        methods=[method],
        headline=[whole.assign(label="Accuracy", is_bounded=True)],
    )
    return combined([finding, stated])


def _subset_column(scored: Scored) -> list[Column]:
    return (
        [Column(scored.subset_name.capitalize(), "subset")] if scored.answers["subset"].nunique() > 1 else []
    )


def _figures(rows: pd.DataFrame, scored: Scored, conf_level: float) -> list[Figure]:
    shown = rows.assign(panel="", subset="")
    if scored.answers["subset"].nunique() > 1:
        shown = rows.assign(panel="", source=rows["subset"], subset=rows["source"])
    chances = rows["chance"].round(6).unique()
    chance = float(chances[0]) if len(chances) == 1 and pd.notna(chances[0]) else None
    note = "The upright line is chance." if chance else ""
    return dot_figure(
        "accuracy",
        "Accuracy",
        shown,
        conf_level,
        note,
        shared_axis="Accuracy",
        line_at=chance,
        is_bounded=True,
    )


def _against_people(scored: Scored, conf_level: float) -> Finding:
    parts = [tidy_rows([])]
    for source in scored.compared:
        # The other side's mean is the same for all answers to an item, so its error counts among the items'.
        own = scored.of(source).groupby(CELL)["y"].mean().rename("own")
        gaps = scored.of(scored.reference).join(own, CELL, "inner")
        if not gaps.empty:
            gaps = scored.with_whole(gaps.assign(y=gaps["own"] - gaps["y"]))
            shared = scored.of(source).merge(scored.of(scored.reference)[CELL].drop_duplicates())
            rows = items.mean_differences(gaps, scored.with_whole(shared), conf_level)
            parts.append(rows.assign(source=source))
    rows = pd.concat(parts, ignore_index=True)
    if rows.empty:
        if not scored.compared:
            return Finding()
        why = (
            f"No source has an item that {scored.reference} has, so no difference in accuracy was tested. If "
            "they had the same items, label them alike."
        )
        return Finding(notes=[why])
    rows = rows.assign(
        analysis="accuracy_difference", reference=scored.reference, method=f"t test over {scored.units}"
    )
    theirs = in_sentence(scored.reference)
    method = f"Accuracy was compared with that of {theirs} on the items that both answered."
    columns = [SOURCE, *_subset_column(scored), Column("Difference", "estimate", "bounded", 3)]
    columns += [interval_column(conf_level, "bounded", 3), *T_TEST]
    title, note = f"Accuracy Minus That of {in_title(scored.reference)}", [method, *row_notes(rows, "source")]
    guide = "An interval that includes 0 does not show that two sources are equally accurate."
    claim = Claim(
        f"a difference in accuracy from {theirs}",
        f"Compared with {theirs}, accuracy was higher",
        f"Compared with {theirs}, accuracy was lower",
    )
    whole = rows[rows["subset"] == scored.whole].assign(subset="")
    table = Table("accuracy_differences", title, rows, columns, note, 1, guide)
    stated = judged(whole, claim, Statistic("difference", conf_level, "*t*", is_bounded=True))
    return combined([Finding([scored.as_results(rows)], [table], methods=[method]), stated])


def _difficulty(scored: Scored, conf_level: float) -> Finding:
    def means(source: str) -> pd.Series:
        return scored.of(source).groupby(["unit", "subset"])["y"].mean().rename_axis(["item", "condition"])

    sets = {}
    for source in scored.compared:
        cells = pd.DataFrame({"x": means(scored.reference), "y": means(source)}).dropna().reset_index()
        if len(cells) >= FEWEST_TO_CORRELATE:
            sets[source] = cells
    if not sets:
        return Finding()
    labels = [{"source": source, "reference": scored.reference, "analysis": "difficulty"} for source in sets]
    rows = stacked(cell_correlations(list(sets.values()), conf_level), labels)
    rows = rows[rows["term"] == "cells"].assign(term="pearson")
    theirs = in_sentence(scored.reference)
    method = (
        f"The {scored.units}' accuracies were correlated with those of {theirs}, with a jackknife over "
        f"{scored.units}."
    )
    columns = [SOURCE, Column("*n*", "n", "count"), Column("*r*", "estimate", "bounded")]
    columns += [interval_column(conf_level, "bounded"), *T_TEST]
    note = [method, "Few answers to an item, or accuracy near 1, keep *r* low.", *row_notes(rows, "source")]
    guide = f"A positive *r* means that the same {scored.units} are hard for both."
    claim = Claim(
        f"a relation to the {scored.units} that were hard for {theirs}",
        f"The {scored.units} that were hard for {theirs} were harder",
        f"The {scored.units} that were hard for {theirs} were easier",
    )
    table = Table(
        "difficulty", f"Whether the Same {scored.units.title()} Are Hard", rows, columns, note, guide=guide
    )
    stated = judged(rows, claim, Statistic("*r*", conf_level, "*t*", is_bounded=True))
    return combined([Finding([rows], [table], methods=[method]), stated])
