"""`pystim analyze ppi`: a few people's answers joined with many of a model's."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from pydantic import Field

from pystim.analyses.variables import read_variables, summary
from pystim.errors import PystimError, listing
from pystim.inputs.formulas import names_in
from pystim.inputs.options import Layout
from pystim.inputs.personas import PERSONA
from pystim.inputs.table import InputTable
from pystim.measures.claims import Claim, Statistic, judged
from pystim.measures.dots import dot_figure
from pystim.measures.findings import Finding, Measures
from pystim.measures.rows import of, side_by_side, with_interval
from pystim.paradigms import Analysis
from pystim.report.tables import Column, Table, digits_for, plain, row_notes
from pystim.stats.frames import Missing
from pystim.stats.ppi import ppi
from pystim.stats.regression import Family
from pystim.stats.results import Statistics
from pystim.validation import Checked, ConfLevel

ESTIMATES = {"ppi": "People and model", "people_only": "People alone"}


class Options(Checked):
    human: str
    """The column of people's answers, which is empty where no person answered."""
    predicted: str
    """The column of the model's answers."""
    formula: str | None = None
    """The predictors, as in '~ age + gender'. Without it, the mean is estimated."""
    cluster: str | None = None
    """A column whose rows belong together, such as one person's."""
    family: Family = "gaussian"
    """binomial gives log odds, for answers of 0 and 1."""
    weight: float | None = Field(None, ge=0, le=1)
    """The weight of the model's answers. Default: the best one for each estimate."""
    missing: Missing = "error"
    """What to do with rows that lack a prediction, a predictor or a cluster."""
    conf_level: ConfLevel = 0.95


def columns(options: Any) -> list[str]:
    names = [options.human, options.predicted, *names_in(options.formula or ""), options.cluster]
    return list(dict.fromkeys(filter(None, names)))


def read_cases(tables: Sequence[InputTable], options: Any) -> pd.DataFrame:
    clusters = [options.cluster] if options.cluster else []
    for table in tables:
        _check_rows_are_cases(table, options)
    return read_variables(
        tables,
        columns(options),
        options.missing,
        labels=clusters,
        numbers=[options.human, options.predicted],
        may_be_empty=[options.human],
    )


def _check_rows_are_cases(table: InputTable, options: Any) -> None:
    """A report's own tables have a row for each source, and often many for each participant."""
    sources = table.optional("source").unique()
    if len(sources) > 1 and "source" not in columns(options):
        raise PystimError(
            f"{table.name} has rows of the sources {listing(sources)}, and all would count as one model's. "
            "Pick the model with --where source=NAME."
        )
    for name in ("participant", PERSONA):
        labels = table.optional(name)
        if not options.cluster and labels[labels != ""].duplicated().any():
            table.warn(
                f"A {name} has several rows, so the intervals may be too narrow. Add --cluster {name}."
            )
            break


@dataclass(frozen=True)
class Inference:
    trials: pd.DataFrame
    found: Statistics


def prepare(tables: Sequence[InputTable], options: Options) -> Inference:
    cases = read_cases(tables, options)
    return Inference(cases, ppi(cases, **options.model_dump()))


def estimates(inference: Inference, options: Options) -> Finding:
    rows, level = inference.found.tidy(), options.conf_level
    parts = {name: of(rows, name) for name in (*ESTIMATES, "effective_n", "weight")}
    digits = digits_for(parts["ppi"]["std_error"])
    people, cases = int(parts["people_only"]["n"].iloc[0]), int(parts["ppi"]["n"].iloc[0])
    methods = [
        f"People's answers in {people:,} rows were joined with a model's in all {cases:,} by "
        "prediction-powered inference (Angelopoulos, Bates, et al., 2023), which assumes that people's "
        "rows are a random sample.",
        "Each estimate gave the model the weight that made its variance smallest (Angelopoulos, Duchi, & "
        "Zrnic, 2023)." if options.weight is None else f"The model had the weight {options.weight:g}.",
        f"Intervals are from a jackknife over {plain(options.cluster or 'rows')}.",
    ]  # fmt: skip
    if options.family == "binomial":
        methods.append("Estimates are in log odds.")
    shown = [Column("Term", "term"), *with_interval(ESTIMATES["ppi"], "ppi", level, digits=digits)]
    if options.formula:
        shown.append(Column("*p*", "ppi_p_value", "p"))
    shown += with_interval(ESTIMATES["people_only"], "people_only", level, digits=digits)
    shown += [
        Column("Effective *n*", "effective_n_estimate", "count"),
        Column("Weight", "weight_estimate", "bounded"),
    ]
    data = side_by_side(parts, ["term"]).round({"effective_n_estimate": 0})
    note = [*methods, *map(plain, inference.found.notes), *row_notes(parts["ppi"], "term")]
    guide = (
        f"The effective *n* is how many rows people alone would need to be as precise. They gave {people:,}."
    )
    title = "Estimates With and Without the Model"
    drawn = rows[rows["analysis"].isin(ESTIMATES)]
    drawn = drawn.assign(source=drawn["analysis"].map(ESTIMATES), panel=drawn["term"])
    return Finding(
        question="What would people answer, and how much does the model add to their data?",
        rows=[rows],
        tables=[Table("ppi", title, data, shown, note, guide=guide)],
        figures=dot_figure("ppi", title, drawn, level),
        methods=methods,
        notes=[note for note in inference.found.notes if not note.startswith("The factor ")],
        **_statements(parts, people, Statistic("*b*", level, "*t*", digits=digits), options.family),
    )


def _statements(
    parts: dict[str, pd.DataFrame], people: int, statistic: Statistic, family: Family
) -> dict[str, Any]:
    rows = parts["ppi"]
    if list(rows["term"]) == ["mean"]:
        joined, alone = (_estimate(parts[name].iloc[0], statistic) for name in ESTIMATES)
        what = "log odds were" if family == "binomial" else "mean was"
        sentence = f"People's {what} estimated as {joined}, and from their answers alone as {alone}."
        stated = Finding(answer=[sentence], results=[sentence])
    else:
        slopes = rows[rows["term"] != "(Intercept)"]
        claim = Claim("an effect", "The prediction-powered estimates showed an effect")
        stated = judged(slopes.assign(source="human", subset=slopes["term"]), claim, statistic)
    worth = []
    if len(sizes := parts["effective_n"]["estimate"].dropna().round()):
        span = f"{sizes.min():,.0f}" if sizes.nunique() == 1 else f"{sizes.min():,.0f} to {sizes.max():,.0f}"
        worth.append(f"With the model, the {people:,} answers of people were as precise as {span} alone.")
        if sizes.max() <= people:
            worth.append("So the model did not help.")
    return {"answer": [*stated.answer, *worth], "results": [*stated.results, *worth]}


def _estimate(row: pd.Series, statistic: Statistic) -> str:
    interval = f", {statistic.interval(row)}" if pd.notna(row["conf_low"]) else ""
    return statistic.number(row["estimate"]) + interval


ANALYSIS = Analysis(
    options=Options,
    columns=columns,
    analyze=Measures("Prediction-Powered Inference", prepare, [estimates]),
    pools_inputs=True,
    check=lambda tables, options: summary(read_cases(tables, options)),
    layout=lambda options: Layout(numbers=(options.human, options.predicted)),
)
