"""Ways of answering that have nothing to do with what the items say."""

import pandas as pd

from pystim.inputs.personas import sampled_units
from pystim.measures.claims import Claim, Statistic, judged
from pystim.measures.findings import Finding, combined
from pystim.measures.rows import P_VALUE, SOURCE, kept_together, of, side_by_side, stacked, with_interval
from pystim.paradigms.questionnaire.options import Options
from pystim.paradigms.questionnaire.sample import Sample
from pystim.paradigms.questionnaire.scores import SUBSCALE
from pystim.paradigms.questionnaire.task import ASCENDING, DESCENDING
from pystim.report.tables import Column, Table, interval_column, row_notes
from pystim.stats.regression import from_reference, mean_rows, robust_regressions

ALL = "all"
ACQUIESCENCE = (
    "Acquiescence was the average of a respondent's mean answers to a subscale's forward and reversed items, "
    "before recoding, less the scale's midpoint."
)


def acquiescence(sample: Sample, options: Options) -> Finding:
    sets: dict[tuple[str, str, str], pd.Series] = {}
    for source in sample.scores:
        for subscale, values in _agreement(sample, sample.answers(source)).items():
            sets |= {(source, subscale, name): values[name] for name in values}
    if not sets:
        return Finding()
    labels = [dict(zip(("source", "subset", "analysis"), key, strict=True)) for key in sets]
    rows = kept_together(stacked(mean_rows(list(sets.values()), options.conf_level), labels), "subset")
    rows.loc[rows["analysis"] != "acquiescence", ["statistic", "p_value"]] = float("nan")
    rows["method"] = "mean over participants"
    indices = of(rows, "acquiescence")
    gaps = from_reference(indices, sample.reference, options.conf_level)
    gaps = gaps.assign(analysis="acquiescence_difference", method="Welch's t test")
    data = side_by_side({name: of(rows, name) for name in rows["analysis"].unique()})
    columns = [SUBSCALE, SOURCE, Column("Forward", "forward_items_estimate", "number")]
    columns += [Column("Reversed", "reversed_items_estimate", "number")]
    columns += with_interval("Acquiescence", "acquiescence", options.conf_level)
    columns += [Column("Agreed with both", "agreed_with_both_estimate", "bounded")]
    both = (
        "The last column is the share of pairs of a forward and a reversed item with both above the midpoint."
    )
    note = [ACQUIESCENCE, both, *row_notes(indices, "source", "subset")]
    claim = Claim(
        "acquiescence",
        "Answers leaned toward agreement, whichever way an item was worded,",
        "Answers leaned toward disagreement, whichever way an item was worded,",
    )
    is_only_subscale = ~indices["source"].duplicated(keep=False)
    overall = indices[(indices["subset"] == ALL) | is_only_subscale].assign(subset="")
    stated = judged(overall, claim, Statistic("*M*", options.conf_level, "*t*"))
    table = Table("acquiescence", "Agreement With Items and Their Opposites", data, columns, note, 1)
    return Finding([rows, gaps], [table], methods=[ACQUIESCENCE], results=stated.results)


def _agreement(sample: Sample, answers: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """A row for each participant, by subscale, for those that have both kinds of item."""
    above_midpoint = answers - sample.ends.mean(axis="columns")[answers.columns]
    agrees = (above_midpoint > 0).astype(float).where(answers.notna())
    found = {}
    for subscale, key in sample.key[sample.key["item"].isin(answers.columns)].groupby("subscale", sort=False):
        forward, reverse = key.loc[~key["reverse"], "item"], key.loc[key["reverse"], "item"]
        if forward.empty or reverse.empty:
            continue
        values = {
            "forward_items": answers[forward].mean(axis=1),
            "reversed_items": answers[reverse].mean(axis=1),
            "acquiescence": (above_midpoint[forward].mean(axis=1) + above_midpoint[reverse].mean(axis=1)) / 2,
            "agreed_with_both": agrees[forward].mean(axis=1) * agrees[reverse].mean(axis=1),
        }
        found[subscale] = pd.DataFrame(values).dropna()
    if len(found) > 1:
        found[ALL] = pd.concat(found.values()).groupby("participant").mean()
    return found


def option_order(sample: Sample, options: Options) -> Finding:
    if "option_order" not in sample.valid:
        return Finding()
    sets = {}
    for source, rows in sample.valid.groupby("source"):
        if {ASCENDING, DESCENDING} <= set(rows["option_order"]):
            sets[source] = pd.DataFrame(
                {
                    ".y": rows["response"] - rows.groupby("item")["response"].transform("mean"),
                    ".cluster": sampled_units(rows),
                    "order": rows["option_order"].map({ASCENDING: 0, DESCENDING: 1}),
                }
            )
    if not sets:
        return Finding()
    method = "The effect of the options' order was estimated within items, by a jackknife over participants."
    labels = [{"source": source} for source in sets]
    rows = stacked(robust_regressions(list(sets.values()), options.conf_level), labels)
    rows = rows[rows["term"] == "order"].assign(
        analysis="option_order", method="highest first minus lowest first"
    )
    columns = [SOURCE, Column("Effect", "estimate", "number"), interval_column(options.conf_level), P_VALUE]
    note = ["The effect is how much higher the answers were when the highest option came first.", method]
    table = Table(
        "option_order", "Effect of the Order of Options", rows, columns, [*note, *row_notes(rows, "source")]
    )
    claim = Claim(
        "an effect of the options' order",
        "Answers leaned toward the options that came first",
        "Answers leaned toward the options that came last",
    )
    stated = judged(rows, claim, Statistic("*b*", options.conf_level, "*t*"))
    finding = Finding([rows], [table], methods=[method], notes=_large_effects(rows, sample, options))
    return combined([finding, Finding(results=stated.results)])


def _large_effects(rows: pd.DataFrame, sample: Sample, options: Options) -> list[str]:
    span = (sample.ends["scale_max"] - sample.ends["scale_min"]).mean()
    large = rows[(rows["estimate"].abs() > span / 5) & (rows["p_value"] < 1 - options.conf_level)]
    return [
        f"{row.source}: turning the options around moves its answers by {abs(row.estimate):.1f} points, so "
        "they depend much on an option's place, and less on its meaning."
        for row in large.itertuples()
    ]
