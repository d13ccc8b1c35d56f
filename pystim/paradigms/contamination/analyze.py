"""The measures of a probe for contamination."""

from dataclasses import dataclass

import pandas as pd

from pystim.errors import PystimError
from pystim.measures.claims import Claim, Statistic, judged
from pystim.measures.dots import dot_figure
from pystim.measures.findings import Finding, Measures, combined
from pystim.measures.rows import SOURCE, T_TEST
from pystim.measures.statuses import statuses
from pystim.paradigms.contamination.design import CONTROLS, ITEMS
from pystim.paradigms.contamination.options import Options
from pystim.paradigms.contamination.task import GENERAL, GUIDED
from pystim.report import counts
from pystim.report.tables import Column, Table, interval_column, row_notes
from pystim.stats.conditions import mean_against_zero
from pystim.stats.regression import difference_of_means
from pystim.stats.results import tidy_rows

LIMITS = (
    "This probe can find only word-for-word recall. A model may have learned from items that it cannot "
    "recite, so no result here shows that the items were unseen."
)
METHOD = (
    "Each model completed the second half of each item at temperature 0, once when told where the item was "
    "from, and once when not (Golchin & Surdeanu, 2024). Overlap was the longest common subsequence of "
    "words with the true ending, as a share of its length."
)


@dataclass(frozen=True)
class Completions:
    trials: pd.DataFrame
    overlaps: pd.DataFrame
    """By source, set and item, with a column for each instruction."""


def prepare(trials: pd.DataFrame, _options: Options) -> Completions:
    trials = counts.with_analyzed(trials)
    if not trials["analyzed"].any():
        raise PystimError(f"There is no completion to analyze. {' '.join(counts.loss_notes(trials))}")
    overlaps = trials[trials["analyzed"]].pivot_table(
        "overlap", ["source", "set", "item"], "instruction", sort=False
    )
    return Completions(trials, overlaps.reindex(columns=[GUIDED, GENERAL]))


def tests(completions: Completions, options: Options) -> Finding:
    found = []
    for source, own in completions.overlaps.groupby("source", sort=False):
        sets = dict(list(own.groupby("set")))
        items = sets.get(ITEMS, own[:0])
        guidance = mean_against_zero(items[GUIDED] - items[GENERAL], options.conf_level)
        found.append(
            {"source": source, "analysis": "guidance", "method": "paired t test over items", **guidance}
        )
        if CONTROLS in sets:
            gap = difference_of_means(items[GUIDED], sets[CONTROLS][GUIDED], options.conf_level)
            found.append(
                {"source": source, "analysis": "familiarity", "method": "Welch's t test over items", **gap}
            )
    rows = tidy_rows(found)
    labels = {"guidance": "Guided minus general", "familiarity": "Items minus controls"}
    columns = [SOURCE, Column("Comparison", "label"), Column("Difference", "estimate", "bounded", 3)]
    columns += [interval_column(options.conf_level, "bounded", 3), *T_TEST]
    guide = (
        "An interval above 0 is a sign that the model has seen the items. One that includes 0 does not "
        "clear it."
    )
    note = [METHOD, LIMITS, *row_notes(rows, "source")]
    table = Table(
        "tests", "Signs of Recall", rows.assign(label=rows["analysis"].map(labels)), columns, note, 1, guide
    )
    claims = {
        "familiarity": Claim(
            "better recall of the items than of the controls",
            "The items were completed more exactly than the controls",
            "The items were completed less exactly than the controls",
        ),
        "guidance": Claim(
            "better recall when the items' origin was named",
            "Naming the items' origin brought the completions closer to them",
            "Naming the items' origin moved the completions away from them",
        ),
    }
    statistic = Statistic("difference", options.conf_level, "*t*", is_bounded=True)
    stated = [judged(rows[rows["analysis"] == name], claim, statistic) for name, claim in claims.items()]
    notes = []
    if "familiarity" not in set(rows["analysis"]):
        notes.append(
            "There are no controls, so items that are easy to guess cannot be told from recalled ones."
        )
    question = "Can the models recite the items?"
    return combined(
        [
            Finding([rows], [table], methods=[METHOD], notes=notes, question=question, caveats=[LIMITS]),
            *stated,
        ]
    )


def overlaps(completions: Completions, options: Options) -> Finding:
    found = []
    for (source, name), own in completions.overlaps.groupby(["source", "set"], sort=False):
        for instruction, values in own.items():
            mean = mean_against_zero(values, options.conf_level)
            found.append(
                {"source": source, "subset": name, "term": instruction, **mean, "exact": (values == 1).sum()}
            )
    data = pd.DataFrame(found).reindex(
        columns=["source", "subset", "term", "estimate", "conf_low", "conf_high", "n", "exact"]
    )
    data[["conf_low", "conf_high"]] = data[["conf_low", "conf_high"]].clip(0, 1)
    columns = [SOURCE, Column("Set", "subset"), Column("Instruction", "term"), Column("Items", "n", "count")]
    columns += [Column("Overlap", "estimate", "bounded"), interval_column(options.conf_level, "bounded")]
    columns.append(Column("Exact", "exact", "count"))
    guide = (
        "Read the exact completions in trials.csv. A long one is strong evidence, and a short one may be a "
        "guess."
    )
    exact = data[["source", "subset", "term", "n"]].assign(
        analysis="exact", estimate=data["exact"] / data["n"]
    )
    shown = data.assign(panel=data["subset"], subset=data["term"])
    title = "Overlap With the True Endings"
    return Finding(
        rows=[
            data.assign(analysis="overlap", method="mean over items; t interval"),
            exact.assign(method="share of items"),
        ],
        tables=[
            Table(
                "overlap",
                title,
                data,
                columns,
                ["Exact counts the endings that were given in full."],
                2,
                guide,
            )
        ],
        figures=dot_figure(
            "overlap", title, shown, options.conf_level, shared_axis="Overlap", is_bounded=True
        ),
    )


def losses(completions: Completions, _options: Options) -> Finding:
    return statuses(completions.trials, "instruction")


analyze = Measures("Contamination", prepare, [tests, overlaps, losses])
