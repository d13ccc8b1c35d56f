"""From tables, exports and runs to one table of answers, each with its key and its scale."""

import functools
from collections.abc import Mapping, Sequence
from dataclasses import replace

import pandas as pd

from pystim.coding.reading import STATUSES, Status
from pystim.errors import PystimError, listing, suggestion
from pystim.inputs import numbers
from pystim.inputs.loader import Label, Number, Schema, StatusColumn, load, set_aside, with_answers
from pystim.inputs.overlaps import refuse_silent_pooling
from pystim.inputs.spellings import with_one_spelling
from pystim.inputs.table import InputTable
from pystim.measures.sources import check_sources
from pystim.paradigms.questionnaire.annotate import annotate, by_item
from pystim.paradigms.questionnaire.key import labels_in, own_key, read_key
from pystim.paradigms.questionnaire.layouts import one_answer_to_a_row
from pystim.paradigms.questionnaire.options import Options

Scale = tuple[float, float]
Scales = Mapping[str, Scale]
SCALE = ["scale_min", "scale_max"]
COMMON = 0.02
"""A share of the answers that is too large for slips of the pen."""


def read_trials(tables: Sequence[InputTable], options: Options) -> pd.DataFrame:
    tables = [with_answers(by_item(table), Schema((), "response", annotate), options) for table in tables]
    key = read_key(options.key) if options.key else own_key(tables)
    tables = with_one_spelling([one_answer_to_a_row(table, key) for table in tables], "item")
    items = list(dict.fromkeys(item for table in tables for item in table.distinct("item")))
    if len(unknown := key.loc[~key["item"].isin(items), "item"]):
        item = unknown.iloc[0]
        raise PystimError(
            f"{options.key} names the item {item!r}, which no input has. {suggestion(item, items)} Correct "
            "the key, or remove that row."
        )
    labels = _labels(tables, key, items, options)
    scales = _scales(tables, labels, options)
    schema = replace(SCHEMA, complete=functools.partial(_complete, labels, scales))
    parts = [load(table, schema, options) for table in tables]
    refuse_silent_pooling(parts, tables, ["source", "participant", "item"], "answers")
    return _with_key(pd.concat(parts, ignore_index=True), key, options)


def _labels(
    tables: Sequence[InputTable], key: pd.DataFrame, items: Sequence[str], options: Options
) -> dict[str, Sequence[str]]:
    """Each item's options, from the lowest score to the highest, where they are known."""
    labels: dict[str, Sequence[str]] = dict.fromkeys(items, options.option)
    sources = (
        [] if options.option else [(table.labels("item"), table.optional("options")) for table in tables]
    )
    if options.key or not options.option:
        sources.append((key["item"], key["options"]))
    for own_items, texts in sources:
        labels |= {item: labels_in(text) for item, text in set(zip(own_items, texts, strict=True)) if text}
    return labels


def _scales(tables: Sequence[InputTable], labels: Mapping[str, Sequence[str]], options: Options) -> Scales:
    scales: dict[str, Scale] = dict.fromkeys(labels, options.scale) if options.scale else {}
    for table in (table for table in tables if all(map(table.find, SCALE))):
        own = pd.DataFrame({"item": table.labels("item"), **{end: table.numbers(end) for end in SCALE}})
        for item, low, high in own.dropna().drop_duplicates().to_numpy():
            if scales.setdefault(item, (low, high)) != (low, high):
                raise PystimError(
                    f"{table.name} has the item {item!r} on a scale from {low:g} to {high:g}, and --scale or "
                    f"another input on one from {scales[item][0]:g} to {scales[item][1]:g}. Answers on "
                    "different scales cannot be compared, so analyze them apart."
                )
    for item, own_labels in labels.items():
        low, high = scales.setdefault(item, (1, len(own_labels)))
        if high <= low or low % 1 or high % 1:
            raise PystimError(
                f"The scale of the item {item!r} is needed, in whole numbers. State it, as in --scale 1,5."
            )
        if own_labels and len(own_labels) != high - low + 1:
            raise PystimError(
                f"The item {item!r} has {len(own_labels)} options, and a scale from {low:g} to {high:g}. "
                "Give a label for each point."
            )
    return scales


def _complete(
    labels: Mapping[str, Sequence[str]],
    scales: Scales,
    rows: pd.DataFrame,
    table: InputTable,
    options: Options,
) -> pd.DataFrame:
    ends = pd.DataFrame.from_dict(dict(scales), "index", columns=SCALE).astype(float)
    rows, written = rows.join(ends, "item"), rows["response"]
    is_given = ~written.map(numbers.is_missing).astype(bool)
    is_number = written.map(numbers.is_number).astype(bool)
    scores = {
        (item, label.casefold()): scales[item][0] + step
        for item, own in labels.items()
        for step, label in enumerate(own)
    }
    by_label = pd.Series(
        map(scores.get, zip(rows["item"], written.str.casefold(), strict=True)), rows.index, float
    )
    rows["response"] = table.to_numbers(written.where(is_number, ""), "response").fillna(by_label)
    is_unknown = is_given & rows["response"].isna()
    if is_unknown.sum() > is_given.sum() / 10:
        row = is_unknown.idxmax()
        raise PystimError(
            f"{table.where(row)}: the answer {written[row]!r} is neither a number nor a known label, like "
            f"{is_unknown.sum() - 1:,} more. Give each label with --option, from the lowest to the highest."
        )
    unchosen = {label for _, label in scores} - set(written.str.casefold())
    if by_label.notna().any() and unchosen and is_unknown.mean() > COMMON:
        raise PystimError(
            f"{table.name} has the unknown answers {listing(written[is_unknown].unique())}, and no one chose "
            f"{listing(sorted(unchosen))}. Word the options alike, or empty the cells that mean no answer."
        )
    is_off = is_unknown | (rows["response"] < rows["scale_min"]) | (rows["response"] > rows["scale_max"])
    set_aside(rows, is_off, str(Status.OUT_OF_RANGE))
    if is_off.any():
        table.warn(
            f"The answers {listing(written[is_off].unique())} are not on the scale, and were set aside."
        )
    _check_answers(rows, table)
    for name in filter(None, map(table.find, options.group)):
        rows[name] = table.with_plain_numbers(name)
    return rows


def _check_answers(rows: pd.DataFrame, table: InputTable) -> None:
    for shift, near, far, remedy in (
        (-1, "scale_min", "scale_max", "Add 1 to"),
        (1, "scale_max", "scale_min", "Subtract 1 from"),
    ):
        is_beyond = rows["response"] == rows[near] + shift
        if is_beyond.mean() > COMMON and not (rows["response"] == rows[far]).any():
            raise PystimError(
                f"{table.name} has answers one past an end of the scale, and none at the other, so it seems "
                f"to count from {rows['scale_min'].min() + shift:g}. {remedy} each answer, or empty those "
                "cells if they mean no answer."
            )
    is_again = rows.duplicated(["source", "participant", "item"]) & (rows["participant"] != "")
    if is_again.any():
        row = is_again.idxmax()
        raise PystimError(
            f"{table.where(row)}: {rows['participant'][row]!r} has answered {rows['item'][row]!r} already. "
            "Give each respondent an ID of their own, or pick one occasion with --where."
        )
    if "share" in rows and (is_negative := rows["share"] < 0).any():
        raise PystimError(f"{table.where(is_negative.idxmax())}: a share cannot be negative. Correct it.")


def _with_key(trials: pd.DataFrame, key: pd.DataFrame, options: Options) -> pd.DataFrame:
    """`response` is the answer as it was given, and `scored` what it counts toward its first subscale."""
    first = key.drop_duplicates("item").set_index("item")
    is_reversed = trials["item"].map(first["reverse"]).eq(True)
    check_sources("--already-reversed", options.already_reversed, trials["source"].unique())
    check_sources("--repeated", options.repeated, trials["source"].unique())
    is_valid, ends = trials["status"] == "ok", trials["scale_min"] + trials["scale_max"]
    is_recoded = is_reversed & is_valid & trials["source"].isin(options.already_reversed)
    responses = trials["response"].mask(is_recoded, ends - trials["response"])
    return trials.assign(
        response=responses,
        subscale=trials["item"].map(first["subscale"]).astype("str").fillna(""),
        reverse=is_reversed,
        scored=responses.mask(is_reversed, ends - responses).where(is_valid),
    )


SCHEMA = Schema(
    [
        Label("participant"),
        Label("item", "filled"),
        Label("response", "present"),
        Number("share", "if given"),
        StatusColumn([*STATUSES, "missing"]),
    ],
    answer="response",
)
