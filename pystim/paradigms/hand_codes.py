"""People's codes in place of pystim's, and the record of who coded each trial."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import pandas as pd

from pystim.coding.reading.status import CODED_BY, EVIDENCE, PYSTIM, RULE, Reading, Status, T
from pystim.errors import PystimError, counted
from pystim.inputs import numbers
from pystim.inputs.labels import as_text, recoded
from pystim.inputs.table import InputTable
from pystim.paradigms import Paradigm, Replies

BY_HAND = "hand"
"""Who coded a trial, if the coder gave no name."""
BY_MODEL = "model: "
"""What stands before the name of a model that coded a trial."""
NOTHING = "none"
"""What a coder writes for a reply with no valid answer."""
HAND_LIST = "hand_list"
"""The column with a coder's list, which is read in place of the reply."""
# A person's code overrules these. Any other status, such as one that the user made up, still excludes the
# row.
UNREAD = (*map(str, Status), "missing", "uncoded", "no_rating")
REPLY_COLUMNS = ("reply", "raw_reply", "continuation")
KEPT_DECIMALS = 5


def code_key(label: str) -> str:
    """Equal for codes that differ only in case, or in how a spreadsheet wrote their number."""
    number = numbers.parse(label.replace(",", "."), ".") if numbers.is_number(label) else None
    if number is None:
        return label.casefold().strip(".")
    # A spreadsheet may round the decimals, but every digit before them counts.
    digits = len(f"{abs(number):.0f}") + KEPT_DECIMALS
    return f"{number:.{digits}g}"


def list_entries(written: str) -> list[str]:
    entries = (entry.strip() for entry in re.split("[,;]", written))
    return [entry for entry in entries if entry.casefold() not in ("", NOTHING)]


def with_own_codes(trials: pd.DataFrame, codes: Sequence[str]) -> pd.DataFrame:
    """With a copy of each code that pystim gave, as `pystim_rating`, by which a correction shows later."""
    if CODED_BY not in trials:
        return trials
    is_own = trials[CODED_BY] == PYSTIM
    copies = {}
    for name in codes:
        if name in trials:
            copy = f"{PYSTIM}_{name}"
            copies[copy] = trials[name].where(is_own, trials.get(copy))
    return trials.assign(**copies)


def is_changed(table: InputTable, name: str) -> pd.Series:
    """Where a code is no longer the one that pystim gave."""
    copy = f"{PYSTIM}_{name}"
    if not table.find(name) or not table.find(copy):
        return pd.Series(False, table.frame.index)
    differs = recoded(table.labels(name), code_key) != recoded(table.labels(copy), code_key)
    # R writes NA in both, and rows that no one coded, such as people's ratings, have no copy.
    return differs & ~table.optional(CODED_BY).isin(["", "NA"])


def with_corrections(table: InputTable, paradigm: Paradigm) -> InputTable:
    """A table of pystim's, in which a code that someone changed counts whatever its old status says."""
    if not paradigm.codes or not table.find("status"):
        return table
    status, coder = table.labels("status"), table.optional(CODED_BY)
    if any(table.find(f"{PYSTIM}_{name}") for name in paradigm.codes):
        is_corrected = pd.concat([is_changed(table, name) for name in paradigm.codes], axis=1).any(axis=1)
    else:
        is_corrected = _is_filled_in(table, paradigm)
    # A model's code differs from pystim's too. There, only a code where the model gave none is a person's.
    is_added = (status != "ok") & ~table.optional(paradigm.codes[0]).isin(["", "NA"])
    is_models = coder.str.startswith(BY_MODEL)
    is_corrected = is_corrected.mask(is_models, is_added)
    if not is_corrected.any():
        return table
    changes = {
        "status": status.mask(is_corrected & status.isin(UNREAD), "ok"),
        CODED_BY: coder.mask(is_corrected & (coder.isin(["", PYSTIM]) | is_models), BY_HAND),
        RULE: table.optional(RULE).mask(is_corrected, BY_HAND),
        EVIDENCE: table.optional(EVIDENCE).mask(is_corrected, ""),
    }
    names = {table.find(name) or name: column for name, column in changes.items()}
    return table.holding(table.frame.assign(**names)).warned(
        f"Codes that were given by hand replace pystim's in {counted(is_corrected.sum(), 'row')}, whatever "
        "status pystim gave these. To leave a row out, empty its code."
    )


def _is_filled_in(table: InputTable, paradigm: Paradigm) -> pd.Series:
    """Without copies of pystim's codes, a correction shows only where pystim could not read the reply."""
    if "paradigm" in table.record or not any(map(table.find, REPLY_COLUMNS)):
        return pd.Series(False, table.frame.index)
    code, status = table.optional(paradigm.codes[0]), table.labels("status")
    has_answer = paradigm.has_answer(table) if paradigm.has_answer else ~code.isin(["", "NA"])
    # A value that only repeats a reply which was out of range corrects nothing.
    is_reply = recoded(code, code_key) == recoded(table.optional("reply"), code_key)
    return has_answer & status.isin(UNREAD) & (status != "ok") & ~(is_reply & (status == "out_of_range"))


def with_codes(trials: pd.DataFrame, given: pd.DataFrame, nothing: str | None = NOTHING) -> pd.DataFrame:
    """`annotate`'s table with the `given` codes, and `coded_by`, in the rows that have their index."""
    names = list(given.columns.drop(CODED_BY))
    trials = with_own_codes(trials, names).astype(dict.fromkeys([*names, "status"], object))
    has_answer = pd.Series(False, given.index)
    for name in names:
        written = as_text(given[name])
        is_nothing = written.str.casefold() == nothing
        is_given = written != ""
        trials.loc[given.index[is_given], name] = given[name].mask(is_nothing, "")[is_given]
        has_answer |= is_given & ~is_nothing
    was_read = trials.loc[given.index, "status"] == "ok"
    trials.loc[given.index[has_answer], "status"] = "ok"
    trials.loc[given.index[~has_answer & was_read], "status"] = str(Status.UNPARSABLE)
    trials.loc[given.index, CODED_BY] = given[CODED_BY]
    is_models = given[CODED_BY].str.startswith(BY_MODEL)
    trials.loc[given.index, RULE] = is_models.map({True: "model", False: BY_HAND})
    trials.loc[given.index, EVIDENCE] = ""
    return trials


def coded_as_shown(
    shown: pd.DataFrame, coded: pd.DataFrame, responses: pd.Series, column: str = "response"
) -> Replies:
    """For replies with one answer, in `column`. A coder writes a letter, and is blind to its meaning."""
    letters = [
        response.for_coder(answer) if pd.notna(answer) else ""
        for response, answer in zip(responses, coded[column], strict=True)
    ]

    def recoded(given: pd.DataFrame) -> pd.DataFrame:
        answers = [
            response.from_coder(text) or text
            for response, text in zip(responses[given.index], given[column], strict=True)
        ]
        return with_codes(coded, given.assign(**{column: answers}))

    shown = shown.assign(permitted=[response.permitted for response in responses])
    return Replies(shown, pd.DataFrame({column: letters}, shown.index), recoded, responses=responses)


def with_lists(table: InputTable, given: pd.DataFrame) -> pd.DataFrame:
    """A table of replies with a coder's `words` beside some of them, for `read_or_take`."""
    if table.find("word") and "paradigm" not in table.record:
        raise PystimError(
            f"{table.name} is already coded, so a coder's lists cannot replace pystim's in it. Name the "
            "run or the raw replies."
        )
    by_hand = given.rename(columns={"words": HAND_LIST}).reindex(table.frame.index, fill_value="")
    return table.with_columns(by_hand)


def read_or_take(
    reply: Mapping[str, Any], read: Callable[[str, str], Reading[T]]
) -> tuple[Reading[T], dict[str, str]]:
    """The reading of a reply, or of the list that a coder put beside it, and the columns that say which."""
    if not reply.get(HAND_LIST):
        reading = read(reply["reply"], reply.get("finish", ""))
        return reading, reading.grounds()
    entries = list_entries(reply[HAND_LIST])
    written = "".join(f"{number}. {entry}\n" for number, entry in enumerate(entries, start=1))
    reading = read(written, "stop") if entries else Reading[T](Status.UNPARSABLE)
    return reading, {CODED_BY: reply[CODED_BY], RULE: BY_HAND, EVIDENCE: ""}
