"""A blind sheet for coding replies by hand, and its agreement with pystim's coding once it is filled in."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from pystim.elicitation.trials import shuffled
from pystim.errors import PystimError, listing
from pystim.inputs import numbers
from pystim.inputs.sheet import Sheet, as_text
from pystim.inputs.tables import read_table
from pystim.inputs.words import word_key
from pystim.paradigms import Paradigm, Replies
from pystim.paradigms.sections import Section, side_by_side, with_interval
from pystim.report.tables import Column, Table, plain, row_notes
from pystim.stats.agreement import agreement
from pystim.stats.results import tidy_rows

NOTHING = "none"


def _replies(paradigm: Paradigm, sheets: Sequence[Sheet], options: Any) -> tuple[pd.Series, Replies]:
    """Those of all sheets, and an id for each that depends only on what the coder sees."""
    if paradigm.replies is None:
        raise PystimError("This paradigm has no replies to code by hand.")
    found = [replies for sheet in sheets if (replies := paradigm.replies(sheet.with_source(), options))]
    if not (found := [replies for replies in found if len(replies.shown)]):
        raise PystimError(
            "No input holds raw replies. Name the run folder, or a table with the replies' text."
        )
    shown = pd.concat([replies.shown for replies in found], ignore_index=True).fillna("")
    codes = pd.concat([replies.codes for replies in found], ignore_index=True).apply(as_text)
    seen = (json.dumps([cell for cell in row if cell]).encode() for row in shown.apply(as_text).to_numpy())
    ids = pd.Series([f"r{hashlib.sha256(text).hexdigest()[:12]}" for text in seen])
    return ids, Replies(shown, codes, found[0].are_lists)


def blind_sheet(
    paradigm: Paradigm, sheets: Sequence[Sheet], options: Any, size: int, seed: int
) -> pd.DataFrame:
    ids, replies = _replies(paradigm, sheets, options)
    numbered = ids + "-" + ids.groupby(ids).cumcount().astype("str")
    rows = pd.Index(numbered).get_indexer(shuffled(numbered, seed)[:size])
    sheet = pd.concat([ids.rename("id"), replies.shown], axis="columns").iloc[rows]
    return sheet.assign(**dict.fromkeys(replies.codes, "")).reset_index(drop=True)


def _key(label: str) -> str:
    is_nothing = label.casefold() in ("", NOTHING)
    number = numbers.parse(label.replace(",", "."), ".") if numbers.is_number(label) else None
    return NOTHING if is_nothing else label.casefold().strip(".") if number is None else f"{number:g}"


def _words(text: str) -> Counter[str]:
    return Counter(key for word in re.split("[,;]", text) if (key := word_key(word)) not in ("", NOTHING))


def _list_rows(ours: pd.Series, theirs: pd.Series) -> pd.DataFrame:
    pairs = [(_words(one), _words(other)) for one, other in zip(ours, theirs, strict=True)]
    shared = sum((one & other).total() for one, other in pairs)
    total = sum(one.total() + other.total() for one, other in pairs)
    rows = [
        {
            "analysis": "agreement",
            "estimate": sum(a == b for a, b in pairs) / len(pairs),
            "method": "share of equal lists",
        },
        {
            "analysis": "overlap",
            "estimate": 2 * shared / total if total else None,
            "method": "Dice's coefficient of the entries",
        },
    ]
    return tidy_rows(rows).assign(n=float(len(pairs)))


def compare(
    paradigm: Paradigm, sheets: Sequence[Sheet], options: Any, file: Path
) -> tuple[Section, dict[str, Any]]:
    """The report's section, and the record of the sheet."""
    ids, replies = _replies(paradigm, sheets, options)
    sheet = read_table(file, ["id", *replies.codes])
    given = sheet.labels("id", required=True)
    if (is_foreign := ~given.isin(ids)).any():
        raise PystimError(
            f"{sheet.where(is_foreign.idxmax())}: no reply has the id {given[is_foreign].iloc[0]!r}. Name "
            "the inputs that the sheet was drawn from."
        )
    known = pd.concat([replies.shown, replies.codes.add_suffix("_pystim")], axis="columns").set_index(ids)
    known = known[~known.index.duplicated()].loc[given].set_axis(given.index)
    level, parts, differing = getattr(options, "conf_level", 0.95), [], []
    for name in replies.codes:
        theirs = sheet.optional(name)[lambda labels: labels != ""]
        if theirs.empty:
            continue
        ours = known.loc[theirs.index, f"{name}_pystim"]
        key = _words if replies.are_lists else _key
        rows = (
            _list_rows(ours, theirs)
            if replies.are_lists
            else agreement(ours.map(_key), theirs.map(_key), level)
        )
        foreign = theirs[~theirs.map(_key).isin([NOTHING, *replies.codes[name].map(_key)])]
        if not replies.are_lists and len(foreign) > len(theirs) / 2:
            raise PystimError(
                f"{file}: most codes for {name}, such as {listing(foreign.unique(), 3)}, are none that "
                "pystim gave. It "
                f"has {listing(filter(None, replies.codes[name].unique()))}. Spell them alike."
            )
        parts.append(rows.assign(analysis="hand_" + rows["analysis"], term=name))
        odd = [line for line in theirs.index if key(ours[line]) != key(theirs[line])]
        differing.append(
            known.loc[odd, replies.shown.columns].assign(code=name, pystim=ours[odd], by_hand=theirs[odd])
        )
    if not parts:
        raise PystimError(f"{file} has no codes yet. Fill in the column {replies.codes.columns[0]!r}.")
    rows = pd.concat(parts, ignore_index=True)
    data = side_by_side({name.removeprefix("hand_"): own for name, own in rows.groupby("analysis")}, ["term"])
    columns = [
        Column("Code", "term"),
        Column("Replies", "agreement_n", "count"),
        Column("Agreement", "agreement_estimate", "bounded"),
    ]
    columns += (
        [Column("Overlap", "overlap_estimate", "bounded")]
        if replies.are_lists
        else with_interval("κ", "kappa", level, "bounded")
    )
    method = (
        f"A random sample of {int(rows['n'].max()):,} replies was coded by hand, on a sheet that showed "
        "neither their source nor pystim's coding."
    )
    note = [
        method,
        "Agreement is the share of equal lists, in any order, and overlap is Dice's coefficient of "
        "their entries."
        if replies.are_lists
        else "κ is Cohen's kappa. A reply with no valid answer has the code none.",
        "disagreements.csv lists the replies that differ. The analyses use pystim's coding.",
        *row_notes(rows, "term"),
    ]
    found = [
        f"For {plain(row.term)}, the two agreed in {row.agreement_estimate:.0%}." for row in data.itertuples()
    ]
    table = Table("hand_coding", "Agreement With Coding by Hand", data, columns, note)
    return Section(
        [rows], [table], methods=[method, *found], files={"disagreements.csv": pd.concat(differing)}
    ), sheet.record
