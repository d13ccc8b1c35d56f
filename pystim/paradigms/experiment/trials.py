"""From tables and runs to one table of responses."""

import functools
import logging
from collections import defaultdict
from collections.abc import Sequence

import pandas as pd

from pystim.coding.reading import STATUSES, Status
from pystim.errors import PystimError, listing, suggestion
from pystim.inputs import numbers
from pystim.inputs.labels import as_categories, as_text, header_key, recoded
from pystim.inputs.loader import Label, Schema, StatusColumn, load, set_aside, with_answers
from pystim.inputs.options import Layout
from pystim.inputs.overlaps import refuse_silent_pooling
from pystim.inputs.spellings import with_one_spelling
from pystim.inputs.table import InputTable
from pystim.measures.sources import with_detail
from pystim.paradigms.experiment import coding
from pystim.paradigms.experiment.annotate import annotate
from pystim.paradigms.experiment.coding import (
    FILLERS,
    ONE_CONDITION,
    UNCODED,
    Coding,
    check_factor_names,
    factor_names,
)
from pystim.paradigms.experiment.design import MOST_FACTORS
from pystim.paradigms.experiment.options import AnnotationOptions, TrialOptions
from pystim.paradigms.experiment.right_answers import CORRECT
from pystim.paradigms.hand_codes import code_key

FILLER, MISSING = FILLERS[0], "missing"
NO_LABEL = ("NA", "N/A", "#N/A")
MANY_LEVELS = 12

log = logging.getLogger(__name__)


def read_trials(tables: Sequence[InputTable], options: TrialOptions) -> pd.DataFrame:
    tables = [with_answers(table, Schema((), "response", annotate), options) for table in tables]
    rules = [rule for table in tables for rule in codings(table.frame)]
    names = factor_names(options.factor or (name for rule in rules for name in rule.factors))
    check_factor_names(names, "--factor")
    if set(names) <= {"condition"} and all(map(_has_no_conditions, tables)):
        tables = [table if table.find("condition") else _in_one_condition(table) for table in tables]
    tables = [table.renamed({CORRECT: CORRECT}) for table in tables]
    for name in dict.fromkeys(["item", "condition", *names, "wording"]):
        tables = with_one_spelling(tables, name)
    parts = [load(table, _schema(table, names, rules), options) for table in tables]
    _fill_in_factors(parts, tables, [name for name in names if name != "condition"])
    keys = ["source", "participant", "item", "condition"]
    refuse_silent_pooling(
        parts, tables, [*keys, *[name for name in names if name not in keys], "wording"], "responses"
    )
    trials = _with_option_names(pd.concat(parts, ignore_index=True))
    for name in ("condition", *names):
        ordered = (table.column(name) for table in tables if table.find(name))
        if (first := next((own for own in ordered if own.dtype == "category"), None)) is not None:
            levels = [*as_categories(first).cat.categories, *trials[name].unique()]
            trials[name] = pd.Categorical(trials[name], list(dict.fromkeys(levels)))
    return trials


def _with_option_names(trials: pd.DataFrame) -> pd.DataFrame:
    """Surveys record an option's text, and a run its name."""
    labels = {label for rule in codings(trials) for label in rule.labels}
    if not labels:
        return trials
    rules = trials[coding.COLUMN].fillna("")
    names: dict[tuple[str, ...], set[str]] = defaultdict(set)
    known = trials.loc[rules != "", ["item", "condition", coding.COLUMN]].drop_duplicates()
    for item, condition, rule in known.to_numpy():
        for name, text in coding.parse(rule).options:
            # People's table may label the conditions otherwise.
            for key in ((item, condition, code_key(text)), (item, code_key(text))):
                names[key].add(name)
    written = as_text(trials["response"])
    others = trials[(rules == "") & (written != "") & ~written.isin(labels)]
    found = {}
    for row, item, condition in others[["item", "condition"]].itertuples():
        text = code_key(written[row])
        if len(fitting := names[item, condition, text] or names[item, text]) == 1:
            found[row] = min(fitting)
    responses = trials["response"].astype(object)
    responses[list(found)] = list(found.values())
    return trials.assign(response=responses) if found else trials


def _has_no_conditions(table: InputTable) -> bool:
    return {label.casefold() for label in table.distinct("condition")} <= {ONE_CONDITION, *FILLERS}


def _in_one_condition(table: InputTable) -> InputTable:
    return table.holding(table.frame.assign(condition=ONE_CONDITION))


def layout(options: AnnotationOptions) -> Layout:
    factors = factor_names(getattr(options, "factor", ()))
    is_choice = options.option or options.code or getattr(options, "target", None)
    return Layout(("item", *(factors or ["condition"])), "response", () if is_choice else ("response",))


def codings(trials: pd.DataFrame) -> list[Coding]:
    texts = trials[coding.COLUMN].dropna().unique() if coding.COLUMN in trials else []
    return [coding.parse(text) for text in texts if text]


def factors_of(trials: pd.DataFrame, options: TrialOptions) -> dict[str, list[str]]:
    """Each factor's levels. Without a run, `condition` is one too, unless it names the others' levels."""
    given = options.factor or [name for rule in codings(trials) for name in rule.factors]
    tested, names = trials[trials["status"] != FILLER], factor_names(given)
    if "condition" not in names and not any(rule.factors for rule in codings(trials)):
        combinations = (
            tested.groupby(["source", "condition"], observed=True)[names].nunique() if names else None
        )
        names = ["condition", *names] if combinations is None or combinations.max(axis=None) > 1 else names
    if len(names) > MOST_FACTORS:
        raise PystimError(
            f"There can be {MOST_FACTORS} factors at most. For more, use `pystim analyze mixed`."
        )
    factors = {}
    firsts = {name.strip(): level.strip() for name, _, level in (factor.partition("=") for factor in given)}
    for name in names:
        levels = list(as_categories(tested[name]).cat.remove_unused_categories().cat.categories)
        if len(levels) < 2 and [name, *levels] != ["condition", ONE_CONDITION]:
            raise PystimError(
                f"The factor {name!r} needs two or more levels, and has {listing(levels) or 'none'}."
            )
        if len(levels) > MANY_LEVELS and all(numbers.is_number(str(level)) for level in levels):
            log.warning(
                "The factor %s has %d numbers as levels, so its model may take hours. Put them in a few "
                "groups, or get a slope from `pystim analyze mixed`.", name, len(levels),
            )  # fmt: skip
        if (first := firsts.get(name) or levels[0]) not in levels:
            raise PystimError(f"--factor: {name} has no level {first!r}. {suggestion(first, levels)}")
        factors[name] = [first, *(level for level in levels if level != first)]
    return factors


def _schema(table: InputTable, names: Sequence[str], rules: Sequence[Coding]) -> Schema:
    """The factors' own columns count only if the table has all of them."""
    factors = [name for name in names if name != "condition"]
    if factors and not table.find("condition"):
        for name in factors:
            table.column(name)
    if not table.find("condition") and ("condition" in names or not factors):
        try:
            table.column("condition")
        except PystimError as error:
            remedy = "" if factors else " If other columns hold the factors, name each with --factor."
            raise PystimError(f"{error}{remedy}") from None
    if not all(map(table.find, factors)):
        factors = []
    columns: list[Label | StatusColumn] = [
        Label("participant"),
        Label("item", "present"),
        Label("condition"),
        *map(Label, factors),
        Label("response", "present"),
        StatusColumn([*STATUSES, FILLER, MISSING, UNCODED]),
        Label("wording", "if given"),
    ]
    return Schema(columns, "response", complete=functools.partial(_complete, factors, rules))


def _complete(
    factors: list[str], rules: Sequence[Coding], rows: pd.DataFrame, table: InputTable, options: TrialOptions
) -> pd.DataFrame:
    if not table.find("condition"):
        first, *rest = (rows[name] for name in factors)
        rows["condition"] = first.str.cat(rest, sep=" / ") if rest else first
    if table.find(coding.COLUMN):
        rows["source"] = with_detail(rows["source"], table.optional("persona"))
    is_filler = (
        rows[["condition", *factors]].apply(lambda labels: labels.str.casefold().isin(FILLERS)).any(axis=1)
    )
    tested = table.holding(table.frame[~is_filler])
    for name in filter(table.find, ("item", "condition", *factors)):
        tested.labels(name, required=True)

    response = _responses(tested, rules, options).reindex(rows.index)
    is_given = response.notna() & (response != "")
    rows["status"] = rows["status"].mask(rows["status"].isin([UNCODED, MISSING, FILLER]) & is_given)
    if options.scale and pd.api.types.is_numeric_dtype(response):
        set_aside(rows, is_given & ~response.between(*options.scale), str(Status.OUT_OF_RANGE))
    if table.find(CORRECT) and pd.api.types.is_numeric_dtype(response):
        rows[CORRECT] = table.with_plain_numbers(CORRECT)
    set_aside(rows, _is_off_own_scale(table, response), str(Status.OUT_OF_RANGE))
    if is_filler.any():
        response = response.astype(object).mask(is_filler, table.column("response"))
    return rows.assign(response=response, status=rows["status"].mask(is_filler, FILLER))


def _is_off_own_scale(table: InputTable, response: pd.Series) -> pd.Series:
    """A run's rows say what their scale is, and a rating that was corrected by hand may be off it."""
    is_off = pd.Series(False, table.frame.index)
    if not table.find(coding.COLUMN) or not pd.api.types.is_numeric_dtype(response):
        return is_off
    for text, own in response.groupby(table.raw_text(coding.COLUMN)):
        if text and (scale := coding.parse(text).scale):
            is_off[own.index] = (own < scale[0]) | (own > scale[1])
    return is_off


def _responses(table: InputTable, rules: Sequence[Coding], options: TrialOptions) -> pd.Series:
    """Numbers if most are, so that a typo is reported and never makes the others labels."""
    labels = table.labels("response")
    offered = {label.casefold(): label for rule in rules for label in rule.labels}
    offered |= {label.casefold(): label for label in (*options.option, *filter(None, [options.target]))}
    given = labels[~labels.map({label: numbers.is_missing(label) for label in labels.unique()}).astype(bool)]
    is_number = given.map({label: numbers.is_number(label) for label in given.unique()}).astype(bool)
    if is_number.mean() > 0.5 and given.str.casefold().isin(offered).mean() < 0.5:
        return table.numbers("response")
    # Other words for nothing, such as None, can be real answers.
    return recoded(labels, lambda label: offered.get(label.casefold(), "" if label in NO_LABEL else label))


def _fill_in_factors(
    parts: Sequence[pd.DataFrame], tables: Sequence[InputTable], names: Sequence[str]
) -> None:
    """A table with only `condition` gets the levels that another input gives those conditions."""
    lacking = [i for i, part in enumerate(parts) if not set(names) <= set(part.columns)]
    if not lacking:
        return
    whole = [part for i, part in enumerate(parts) if i not in lacking]
    keys = ("condition", "condition_label")
    known = [
        part[[key, *names]].set_axis(["key", *names], axis=1) for part in whole for key in keys if key in part
    ]
    levels = pd.concat([pd.DataFrame(columns=["key", *names]), *known]).drop_duplicates()
    levels = levels.assign(key=as_text(levels["key"]).map(header_key)).drop_duplicates()
    levels = levels.drop_duplicates("key", keep=False).set_index("key")
    for i in lacking:
        part = parts[i]
        conditions = recoded(part["condition"], header_key)
        if not (conditions.isin(levels.index) | (part["status"] == FILLER)).all():
            for name in names:
                tables[i].column(name)
        for name in names:
            part[name] = conditions.map(levels[name]).fillna(FILLER)
