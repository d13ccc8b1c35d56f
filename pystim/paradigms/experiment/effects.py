"""The factors' effects in each source."""

from collections.abc import Mapping
from typing import TypeVar

import pandas as pd

from pystim.errors import PystimError, counted, in_prose
from pystim.measures import wordings
from pystim.measures.dots import dot_figure
from pystim.measures.findings import Finding, combined
from pystim.measures.rows import P_VALUE, SOURCE
from pystim.paradigms.experiment import statements
from pystim.paradigms.experiment.answers import Answers
from pystim.paradigms.experiment.coding import SCORES
from pystim.paradigms.experiment.options import Options
from pystim.paradigms.experiment.scales import SHARE, TARGET
from pystim.paradigms.experiment.trials import codings
from pystim.report.figures import Figure
from pystim.report.tables import Column, Table, digits_for, interval_column, percent, plain, row_notes
from pystim.stats.conditions import INTERCEPT, Effects, condition_effects, standardized_effects
from pystim.stats.results import tidy_rows

CELL = ["item", "_cell"]
STANDARDIZED = (
    "The standardized effect *d* is *b* over the *SD* of single answers within conditions (Westfall et al., "
    "2014), with an interval that allows for the error of both (Donner & Zou, 2012)."
)
Key = TypeVar("Key")
Fits = dict[str, Effects | str]
"""By source: the fit, or why there is none."""


def effects(answers: Answers, options: Options) -> Finding:
    fits = fit_all({source: answers.of(source) for source in answers.units}, answers, options.conf_level)
    if all(isinstance(fit, str) for fit in fits.values()):
        reasons = "; ".join(f"{source} ({str(why).removeprefix('failed: ')})" for source, why in fits.items())
        raise PystimError(
            f"No effect can be estimated: {reasons}. Every source needs all combinations of the factors' "
            "levels. Check their spelling, and leave out other questions with --where. For a design that is "
            "not crossed, use one factor that names the conditions."
        )
    rows = rows_of(fits, "effect", answers)
    rows = rows[rows["analysis"] != "effect_mean"]
    models = describe_models(fits)
    if answers.common_measure == "Accuracy":
        models.insert(0, "Responses are shares of right answers.")
    elif answers.target == TARGET:
        models.insert(0, "Responses are shares of each wording's target.")
    elif answers.target:
        models.insert(0, f"Responses are shares of the answer “{plain(answers.target)}.”")
    if answers.target and (others := [name for name, unit in answers.units.items() if unit != SHARE]):
        models[0] += f" Those of {plain(in_prose(others))} are numbers on another scale."
    models[:0] = _what_was_scored(answers, options)
    meaning = (
        "Each effect is a difference between means, averaged over the other factors; an interaction is a "
        "difference between such differences."
    )
    standardized = _standardized(rows, answers, options)
    sizes = standardized[["estimate", "conf_low", "conf_high"]].add_prefix("d_")
    note = [meaning, STANDARDIZED, *models]
    table = effect_table("effects", "Effects in Each Source", rows.join(sizes), options.conf_level, note)
    estimated = rows.dropna(subset="estimate")
    is_incomparable = ~estimated["source"].isin(answers.comparable)
    finding = Finding(
        rows=[rows, standardized],
        tables=[table],
        figures=_figures(rows, answers, options),
        methods=[
            f"Effects were estimated with centered factors and {random_effects(fits)}.",
            *models,
            STANDARDIZED,
        ],
        headline=[
            estimated.assign(
                label="Effect of " + estimated["label"], is_incomparable=is_incomparable, chance=0
            )
        ],
    )
    return combined([finding, statements.effects(rows, answers, options.conf_level)])


def _standardized(rows: pd.DataFrame, answers: Answers, options: Options) -> pd.DataFrame:
    """With the index of the rows that they standardize."""
    estimated = rows.dropna(subset="estimate")
    sets = [(own, answers.of(source)) for source, own in estimated.groupby("source", sort=False)]
    sizes = standardized_effects(sets, options.conf_level)
    method = estimated["label"] + "; effect over the SD of single answers within conditions; MOVER interval"
    return sizes.assign(
        analysis="standardized_effect", source=estimated["source"], term=estimated["term"], method=method
    )


def _figures(rows: pd.DataFrame, answers: Answers, options: Options) -> list[Figure]:
    """One for each unit of measurement."""
    made = []
    by_unit = rows.assign(panel=rows["label"]).groupby(rows["source"].map(answers.units), sort=False)
    for number, (_, shown) in enumerate(by_unit, start=1):
        name = "effects" if number == 1 else f"effects_{number}"
        measure = answers.measure(shown["source"].iloc[0])
        axis = f"Difference in {measure[0].lower()}{measure[1:]}"
        made += dot_figure(
            name, "Effects in Each Source", shown, options.conf_level, shared_axis=axis, line_at=0
        )
    return made


def effects_by_wording(answers: Answers, options: Options) -> Finding:
    if "wording" not in answers.rows or "wording" in answers.factors:
        return Finding()
    sets: dict[tuple[str, str], pd.DataFrame] = {}
    for source in answers.units:
        rows = answers.of(source)
        if rows["wording"].nunique() > 1:
            sets |= {(source, wording): part for wording, part in rows.groupby("wording")}
    if not sets:
        return Finding()
    rows = pd.concat(
        rows_of({source: fit}, "effect", answers).assign(wording=wording)
        for (source, wording), fit in fit_all(sets, answers, options.conf_level).items()
    )
    return wordings.spread(coefficients(rows).reset_index(drop=True), options.conf_level)


def fit_all(
    sets: Mapping[Key, pd.DataFrame], answers: Answers, conf_level: float, family: str = "gaussian"
) -> dict[Key, Effects | str]:
    failures = {key: answers.lacking(rows) for key, rows in sets.items()}
    usable = [(rows, family) for key, rows in sets.items() if not failures[key]]
    fits = iter(condition_effects(usable, answers.factors, conf_level))
    return {key: failures[key] or next(fits) for key in sets}


def over_items(fit: Effects | str) -> Effects | str:
    """Without items to generalize over, a difference between sources would lack the model's error."""
    if isinstance(fit, str) or "item" in fit.groups:
        return fit
    return "failed: too few items to generalize over"


def rows_of(fits: Fits, analysis: str, answers: Answers) -> pd.DataFrame:
    """With `label` and `has_fixed_items`. A term with several coefficients has its F, then `_contrast`s."""
    parts = [tidy_rows([]).assign(label="", has_fixed_items=False)]
    for source, fit in fits.items():
        if isinstance(fit, str):
            terms = list(answers.factors)
            failed = {"analysis": analysis, "source": source, "term": terms, "note": fit}
            parts.append(tidy_rows(failed).assign(label=terms, has_fixed_items=False))
            continue
        single = fit.coefficients.assign(analysis=analysis, position=range(len(fit.coefficients)))
        joint = fit.tests.assign(
            analysis=analysis,
            label=fit.tests["term"].str.replace(":", " × "),
            position=fit.tests["term"].map(single.groupby("term")["position"].min()).astype(float) - 0.5,
        )
        is_contrast = single["term"].isin(fit.tests["term"])
        single.loc[is_contrast, "analysis"] += "_contrast"
        single["term"] = single["term"].mask(is_contrast, single["label"])
        single.loc[single["term"] == INTERCEPT, ["analysis", "term"]] = [f"{analysis}_mean", "mean"]
        rows = pd.concat([single, joint]).sort_values("position").drop(columns="position")
        method = rows["label"] + "; " + (rows["method"] + "; ").str.lstrip("; ") + fit.formula
        parts.append(rows.assign(source=source, method=method, has_fixed_items="item" not in fit.groups))
    return pd.concat(parts, ignore_index=True)


def coefficients(rows: pd.DataFrame) -> pd.DataFrame:
    """Without the mean and the F tests."""
    return rows[~rows["analysis"].str.endswith("_mean") & rows["df2"].isna()]


def random_effects(fits: Fits) -> str:
    """A model is maximal only if its slopes may correlate too."""
    if any(not isinstance(fit, str) and "||" in fit.formula for fit in fits.values()):
        return "the random slopes that the design allows (Barr et al., 2013), uncorrelated where || says so"
    return "the maximal random effects that the design allows (Barr et al., 2013)"


def describe_models(fits: Fits, fitted: str = "fitted by REML, with Satterthwaite's *df*") -> list[str]:
    sources_by_text: dict[str, list[str]] = {}
    for source, fit in fits.items():
        if not isinstance(fit, str) and fit.groups:
            sources_by_text.setdefault(_describe(fit, fitted), []).append(source)
    return [f"For {plain(in_prose(sources))}, {text}" for text, sources in sources_by_text.items()]


def _describe(fit: Effects, how: str) -> str:
    if fit.is_exact:
        how = "tested as by Welch (1947) and Johansen (1980)" if fit.separated else "solved exactly"
    if fit.separated:
        variances = (f"by-{group} variances for each level of {by}" for group, by in fit.separated.items())
        how = f"with separate {plain(' and '.join(variances))}, {how}"
    text = f"the model was {plain(fit.formula)}, {how}."
    if fit.is_averaged:
        text = f"answers were averaged by {fit.groups[0]} and condition, and {text}"
    if "item" not in fit.groups:
        text += " Its claims hold for these items only."
    if fit.kept:
        text += f" Only the {fit.kept:,.0f} {fit.groups[0]}s with every condition were used."
    return text


def effect_table(
    name: str, title: str, rows: pd.DataFrame, conf_level: float, note: list[str], test: str = "*t*"
) -> Table:
    """Rows may have a standardized effect, or a `verdict` on equivalence in place of the standard error."""
    digits, has_joint = digits_for(rows["std_error"]), rows["df2"].notna().any()
    columns = [SOURCE, Column("Effect", "label"), Column("*b*", "estimate", "number", digits)]
    if "verdict" not in rows:
        columns.append(Column("*SE*", "std_error", "number", digits))
    columns.append(interval_column(conf_level, digits=digits))
    columns.append(Column(f"{test} or *F*" if has_joint else test, "statistic", "number"))
    if test == "*t*":
        columns.append(Column("*df*", "df", "df"))
    if has_joint:
        columns.append(Column("*df*~2~", "df2", "df"))
        note = [
            *note,
            "A factor with more than two levels has an *F*, then contrasts whose *p* is not corrected.",
        ]
    columns.append(P_VALUE)
    if "d_estimate" in rows:
        columns.append(Column("*d*", "d_estimate", "number"))
        columns.append(Column(f"{percent(conf_level)} CI of *d*", ("d_conf_low", "d_conf_high"), "number"))
    if "verdict" in rows:
        columns.append(Column("Equivalent", "verdict"))
    note = [*note, *row_notes(rows.assign(note=rows["note"].str.split("; ")), "source")]
    if rows["note"].str.contains("singular").any():
        note.append("In a singular fit, a variance is estimated as zero, as is common with all slopes.")
    return Table(name, title, rows, columns, note, 1)


def _what_was_scored(answers: Answers, options: Options) -> list[str]:
    sentences = []
    for rule in codings(answers.rows):
        if rule.kind not in SCORES:
            continue
        part = {"target": "the target", "sentence": "the whole sentence", "region": "the marked region"}[
            rule.scored
        ]
        if options.region:
            part = f"word {options.region} after {part}"
        elif rule.spillover and options.region is None:
            part += f" with the {counted(rule.spillover, 'word')} after it"
        unit = ", in bits" if rule.kind == "surprisal" else ""
        correction = (
            ", with the word-boundary correction (Pimentel & Meister, 2024)" if rule.is_corrected else ""
        )
        sentences.append(f"A model's response is its {rule.kind} for {part}{unit}{correction}.")
    return list(dict.fromkeys(sentences))
