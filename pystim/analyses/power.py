"""Power for an experiment's effects, by number of items and repetitions, from a pilot."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated, Any, Self

import pandas as pd
from pydantic import BeforeValidator, Field, model_validator

from pystim.analyses import ppi, savings
from pystim.engine import pool
from pystim.errors import PystimError, counted, in_prose, listing, suggestion
from pystim.inputs.table import InputTable
from pystim.measures.claims import Statistic, described
from pystim.measures.findings import Finding, Measures, combined
from pystim.measures.rows import SOURCE
from pystim.paradigms import Analysis
from pystim.paradigms.experiment import PARADIGM, effects
from pystim.paradigms.experiment.answers import Answers, prepare
from pystim.paradigms.experiment.coding import factor_names
from pystim.paradigms.experiment.options import TrialOptions
from pystim.report import counts, figures
from pystim.report.figures import in_order
from pystim.report.tables import Column, Table, digits_for, plain
from pystim.stats.conditions import INTERCEPT, Effects
from pystim.stats.frames import Missing
from pystim.stats.regression import Family
from pystim.stats.results import tidy_rows
from pystim.validation import Names, Seed, as_tuple

GOAL = 0.8
TITLE = "Power by Number of Items and Repetitions"
ITEMS = (12, 24, 48, 96, 192)
PEOPLE = (50, 100, 200, 500, 1000)
OF_PREDICTIONS = {
    "human",
    "predicted",
    "formula",
    "cluster",
    "family",
    "missing",
    "participants",
    "predictions",
}


def _several(value: Any) -> Any:
    values: list[Any] = []
    for one in as_tuple(value):
        values += one.split(",") if isinstance(one, str) else [one]
    return values


Several = BeforeValidator(_several)


class Options(TrialOptions):
    items: Annotated[tuple[Annotated[int, Field(ge=3)], ...], Several, Field(min_length=1)] = ITEMS
    """Numbers of items to try."""
    repetitions: Annotated[tuple[Annotated[int, Field(ge=1)], ...], Several] = ()
    """Numbers of answers to each item in each condition. Default: 1, 5, 20 and the pilot's."""
    effect: float | None = None
    """The smallest effect of interest, in the response's units. Default: each one's estimate in the pilot."""
    term: Names = ()
    """Show only this factor or interaction, as in a:b."""
    alpha: float = Field(0.05, gt=0, lt=1)
    """The level of the two-sided test."""
    draws: int = Field(10_000, ge=100)
    """Simulated studies for each size."""
    seed: Seed = 1
    human: str | None = None
    """The column of people's answers. With --predicted, the report says how many people a model saves."""
    predicted: str | None = None
    """The column of the model's answers to the same cases."""
    formula: str | None = None
    """With --predicted: the predictors, as in '~ age + gender'."""
    cluster: str | None = None
    """With --predicted: the column of participants, if each has several rows."""
    family: Family = "gaussian"
    """With --predicted: binomial is for log odds."""
    missing: Missing = "error"
    """With --predicted: what to do with rows that lack a prediction."""
    participants: Annotated[tuple[Annotated[int, Field(ge=3)], ...], Several, Field(min_length=1)] = PEOPLE
    """With --predicted: numbers of people to try."""
    predictions: int = Field(10_000, ge=1)
    """With --predicted: for how many further people the model would answer."""

    @model_validator(mode="after")
    def _asks_one_question(self) -> Self:
        given = self.model_fields_set - {"effect", "alpha"}
        if given & OF_PREDICTIONS and not (self.human and self.predicted):
            raise ValueError("to see how many people a model saves, name both --human and --predicted.")
        if self.predicted and (unused := sorted(given - OF_PREDICTIONS)):
            raise ValueError(f"--{unused[0].replace('_', '-')} does not go with --predicted. Leave it out.")
        return self


def _plans(source: str, fit: Effects, rows: pd.DataFrame, answers: Answers, options: Options) -> pd.DataFrame:
    """A source's variances, scaled from the pilot's size to each of those to try."""
    items, per_cell = rows["item"].nunique(), rows.groupby(effects.CELL).size()
    # What counts for the variance of averaged answers is the harmonic mean.
    pilot = 1 / (1 / per_cell).mean() if fit.is_averaged else per_cell.mean()
    between = [name for name in answers.factors if rows.groupby("item")[name].nunique().max() == 1]
    groups = rows.groupby(between).ngroups if between else 1
    people = rows["_person"].nunique() if "participant" in fit.groups else float("nan")
    terms = fit.coefficients[fit.coefficients["term"] != INTERCEPT].dropna(subset="std_error")
    is_known = terms["by_answer"].notna().all()
    tried = options.repetitions or sorted({1, 5, 20, round(pilot)})
    if not is_known:
        tried = [1]
    plans = []
    for row, count, repetitions in itertools.product(terms.itertuples(), options.items, tried):
        participants = people * repetitions / pilot
        if count <= groups or participants < 3:
            continue
        # Separate variances and incomplete items leave a test only a share of the degrees of freedom.
        item_share = min(1, row.df / (items - groups)) if fit.kept or "item" in fit.separated else 1
        person_share = min(1, row.df / (people - 1)) if "participant" in fit.separated else 1
        plans.append(
            {
                "source": source,
                "term": row.term,
                "label": row.label,
                "items": count,
                "repetitions": repetitions,
                "effect": row.estimate if options.effect is None else options.effect,
                "by_item": row.by_item * items / count,
                "by_participant": row.by_participant * pilot / repetitions,
                "by_answer": row.by_answer * items * pilot / (count * repetitions) if is_known else 0,
                "df_item": (count - groups) * item_share,
                "df_participant": (participants - 1) * person_share,
            }
        )
    return pd.DataFrame(plans)


@dataclass(frozen=True)
class Pilot:
    trials: pd.DataFrame
    people: list[str]
    """The sources that are people."""
    plans: pd.DataFrame
    """The studies to simulate: a row for each source, effect and size."""
    notes: list[str]


def read_pilot(tables: Sequence[InputTable], options: Options) -> Pilot:
    answers = prepare(PARADIGM.read_trials(tables, options), options)
    if not answers.has_factors:
        raise PystimError(
            "Power is that of a factor's effect, and the pilot has none. Name one with --factor."
        )
    sets = {source: answers.of(source) for source in answers.units}
    notes = [*answers.notes, *counts.loss_notes(answers.trials[answers.trials["status"] != "filler"])]
    parts = []
    for source, fit in effects.fit_all(sets, answers, 0.95).items():
        if isinstance(fit, str) or "item" not in fit.groups or fit.coefficients["std_error"][1:].isna().all():
            notes.append(
                f"{source} is left out: its pilot shows no variation over items, or lacks a condition."
            )
            continue
        notes += _caveats(source, fit)
        parts.append(_plans(source, fit, sets[source], answers, options))
    plans = pd.concat([pd.DataFrame(columns=["term"]), *parts], ignore_index=True).infer_objects()
    if plans.empty:
        raise PystimError(
            f"Nothing can be simulated. {' '.join(notes)} A pilot needs several items in each condition."
        )
    for term in options.term:
        if term not in set(plans["term"]):
            raise PystimError(
                f"--term: the design has no term {term!r}. {suggestion(term, plans['term'].unique())}"
            )
    if options.term:
        plans = plans[plans["term"].isin(options.term)].reset_index(drop=True)
    return Pilot(answers.trials, answers.people, plans, notes)


def _caveats(source: str, fit: Effects) -> list[str]:
    notes = []
    if fit.coefficients["by_answer"].isna().any():
        notes.append(f"{source} has one answer to each cell, so its pilot cannot show what repetitions add.")
    if fit.kept or fit.separated:
        notes.append(f"{source}: each size keeps the pilot's gaps and unequal conditions, in proportion.")
    terms = fit.coefficients[fit.coefficients["term"] != INTERCEPT]
    if flat := list(terms.loc[terms["by_item"] < 1e-6 * terms["std_error"] ** 2, "term"].unique()):
        notes.append(
            f"{source}: the pilot finds no variation over items in {listing(flat)}. A larger one may, "
            "so the power of many repetitions is optimistic."
        )
    return notes


def simulated_power(pilot: Pilot, options: Options) -> Finding:
    plans = pilot.plans
    settings = {"alpha": options.alpha, "runs": options.draws, "seed": options.seed}
    numbers = plans.drop(columns=["source", "term", "label"]).astype(float)
    rows = tidy_rows(pool.call("simulate_power", plans=numbers, **settings))
    sizes = [f"items {plan.items:.0f}, repetitions {plan.repetitions:.0f}" for plan in plans.itertuples()]
    notes = list(pilot.notes)
    if options.effect is None:
        notes.append(
            "The effects are the pilot's own estimates, which are noisy, and too large if you chose them "
            "for being significant. State the smallest effect of interest with --effect."
        )
    method = (
        f"Power was estimated from {options.draws:,} simulated studies of each size, for a two-sided test at "
        f"α = {options.alpha:g}. Each drew an estimate and its mean squares from normal effects of items, "
        "participants and single answers, with the pilot's variances."
    )
    data = plans.assign(power=rows["estimate"])
    rows = rows.assign(source=plans["source"], term=plans["label"], subset=sizes)
    finding = Finding(
        question="How many items and repetitions does the study need?",
        rows=[rows],
        tables=[_table(data, method, pilot.people)],
        figures=figures.paged("power", TITLE, f"The dashed line is at {GOAL:.0%}.", data, _draw, size=4),
        methods=[method],
        notes=notes,
    )
    return combined([finding, _statements(rows, plans["items"] * plans["repetitions"])])


def _statements(rows: pd.DataFrame, trials: pd.Series) -> Finding:
    """For each effect, the smallest size that is enough, or else the best."""
    rows = rows.assign(subset=rows["term"] + " with " + rows["subset"], conf_low=None).loc[
        trials.sort_values(kind="stable").index
    ]
    enough = rows[rows["estimate"] >= GOAL].drop_duplicates(["source", "term"])
    best = rows.loc[rows.dropna(subset="estimate").groupby(["source", "term"])["estimate"].idxmax()]
    statistic = Statistic("power", 0.95, is_bounded=True)
    reached = described(
        enough.sort_index(), "The smallest size that was enough had a power of {}.", statistic
    )
    missed = described(
        best[best["estimate"] < GOAL], "Where no size was enough, the best had a power of {}.", statistic
    )
    return combined([reached, missed])


def _table(data: pd.DataFrame, method: str, people: list[str]) -> Table:
    keys = ["source", "label", "effect", "repetitions"]
    wide = data.pivot(index=keys, columns="items", values="power").rename(columns="{:.0f}".format)
    wide = wide.reindex(pd.MultiIndex.from_frame(data[keys].drop_duplicates()))
    columns = [
        SOURCE,
        Column("Effect", "label"),
        Column("Size", "effect", "number", min(4, digits_for(data["effect"].abs() / 10))),
        Column("Repetitions", "repetitions", "count"),
        *(Column(f"{count} items", count, "bounded") for count in wide.columns),
    ]
    note = [
        method,
        "Repetitions do not reduce the variation over items, so they cannot make up for few items.",
    ]
    if people:
        note.append(
            f"For {plain(in_prose(people))}, repetitions are the people who answer one item in one "
            "condition; a Latin square needs that many for each list."
        )
    return Table(
        "power",
        TITLE,
        wide.reset_index(),
        columns,
        note,
        3,
        f"Each cell is the chance of finding the effect. The usual aim is {GOAL:.0%}.",
    )


def _draw(data: pd.DataFrame) -> Any:
    import plotnine as p9

    counts = sorted(set(data["repetitions"]))
    names = {count: counted(int(count), "repetition") for count in counts}
    data = data.assign(
        source=in_order(data["source"]),
        label=in_order(data["label"].str.replace(" × ", " ×\n")),
        repetitions=in_order(data["repetitions"].map(names), names.values()),
    )
    sizes = sorted(set(data["items"]))
    # A logarithmic axis cannot be drawn around one value.
    axis = p9.scale_x_log10 if len(sizes) > 1 else p9.scale_x_continuous
    width = figures.fitted_width(0.8 + 2 * data["label"].nunique())
    plot = p9.ggplot(data, p9.aes("items", "power", color="repetitions", shape="repetitions"))
    plot += p9.geom_hline(yintercept=GOAL, linetype="dashed", color="#999999", size=0.3)
    if len(sizes) > 1:
        plot += p9.geom_line(size=0.5, show_legend=False)
    return plot + [
        p9.geom_point(size=1.5, stroke=0.2),
        *figures.group_scales(names.values(), width),
        axis(breaks=sizes, labels=figures.true_minus),
        p9.scale_y_continuous(limits=(0, 1), labels=figures.no_leading_zero),
        p9.facet_grid(
            "source",
            "label",
            labeller=p9.labeller(
                rows=figures.heading(1.4), cols=figures.heading((width - 1) / data["label"].nunique())
            ),
        ),
        p9.labs(x="Items", y="Power"),
        figures.theme(width, 1.4 + 1.5 * data["source"].nunique()),
        p9.theme(panel_spacing=0.025),
    ]


EXPERIMENT = Analysis(
    options=Options,
    columns=lambda options: [*PARADIGM.columns, *factor_names(options.factor)],
    analyze=Measures("Power", read_pilot, [simulated_power]),
    layout=PARADIGM.layout,
    check=lambda tables, options: prepare(PARADIGM.read_trials(tables, options), options).notes,
)
PREDICTIONS = replace(ppi.ANALYSIS, analyze=savings.analyze)


def _chosen(options: Options) -> Analysis:
    return PREDICTIONS if options.predicted else EXPERIMENT


ANALYSIS = Analysis(
    options=Options,
    columns=lambda options: _chosen(options).columns(options),
    analyze=lambda tables, options: _chosen(options).analyze(tables, options),
    layout=lambda options: _chosen(options).layout(options),
    check=lambda tables, options: _chosen(options).check(tables, options),
    inputs="a pilot: a table, a run folder or example:experiment",
)
