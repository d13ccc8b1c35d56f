"""From a user's table of words to pystim's columns: their names, their types, and which rows form a list."""

import numpy as np
import pandas as pd

from pystim.elicitation.reading import Status
from pystim.errors import PystimError, listing
from pystim.inputs.sheet import Sheet
from pystim.paradigms.fluency import lexicon, replies, speakers

# As SNAFU and forager call them.
ALIASES = {
    "word": ("item", "response", "entry", "fluency_item"),
    "participant": ("id", "subject", "sid"),
    "list": ("listnum",),
    "position": ("rank", "response_number"),
    "rt": ("irt",),
    "similarity": ("semantic_similarity",),
    "frequency": ("frequency_value",),
    "phonological": ("phonological_similarity",),
}
TEXTS = (
    "source",
    "participant",
    "category",
    "list",
    "task",
    "strategy",
    "word",
    "status",
    "target",
    "target_list",
    "predicted",
    "speaker",
    "speaker_type",
    "partner",
    "control",
    "examples",
    "suggestion",
)
NUMBERS = ("position", "rt", "similarity", "phonological", "frequency", "given", "log_prob")
TASKS = (*replies.READERS, "target")
STATUSES = (*map(str, Status), "surplus", "repeat", "intrusion", "excluded", "example")
# forager and Lundin et al. mark a word that can be no switch with 2.
MARKS = {
    **dict.fromkeys(["1", "true", "yes"], 1.0),
    **dict.fromkeys(["0", "false", "no"], 0.0),
    **dict.fromkeys(["", "2", "na"], np.nan),
}
UNIT = [
    "source",
    "task",
    "strategy",
    "participant",
    "category",
    "list",
    "target",
    "target_list",
    "control",
    "given",
]


def read_sheet(sheet: Sheet) -> pd.DataFrame:
    """Each list's rows are together and in order."""
    sheet = sheet.renamed(
        {
            ours: theirs
            for ours, names in ALIASES.items()
            if not sheet.find(ours)
            for theirs in names[::-1]
            if sheet.find(theirs)
        }
    )
    if sheet.find("reply") and ("paradigm" in sheet.record or not sheet.find("word")):
        sheet = Sheet(sheet.name, replies.to_words(sheet), decimal=".")
    if sheet.find("predicted") and not sheet.find("word"):
        sheet = sheet.renamed({"word": "target"})
    sheet.column("word")
    blank = pd.Series("", sheet.frame.index, dtype="str")
    rows = pd.DataFrame({name: sheet.labels(name) if sheet.find(name) else blank for name in TEXTS})
    for name in NUMBERS:
        read = lexicon.positive if name == "frequency" else Sheet.numbers
        rows[name] = read(sheet, name) if sheet.find(name) else np.nan
    rows["switch"] = _marks(sheet) if sheet.find("switch") else np.nan
    others = sheet.frame.loc[:, ~sheet.frame.columns.duplicated()].drop(
        columns=list(filter(None, map(sheet.find, rows)))
    )
    for name, is_ours in (
        ("status", rows["status"].isin(["", *STATUSES]).all()),
        ("task", rows["task"].isin(TASKS).all()),
        ("category", not _holds_subcategories(rows)),
    ):
        if not is_ours and (rows[name] != "").any():
            others[f"{name}_original"] = rows[name]
        rows[name] = rows[name] if is_ours else ""
    rows["category"] = rows["category"].str.lower()
    rows["status"] = rows["status"].replace("", "ok")
    rows["task"] = rows["task"].mask(rows["task"] == "", _task(rows, sheet))
    _name_targets(rows)
    if (is_pair := rows["task"] == "pair").any():
        rows.loc[is_pair] = speakers.identify(rows[is_pair], sheet)
    return _in_order(rows, sheet).join(others)


def _marks(sheet: Sheet) -> pd.Series:
    given = sheet.labels("switch").str.lower().str.replace(r"[.,]0+$", "", regex=True)
    if (wrong := ~given.isin(list(MARKS))).any():
        raise PystimError(
            f"{sheet.where(wrong.idxmax())}: a switch is 1, 0 or empty, not "
            f"{given[wrong].iloc[0]!r}. Correct it."
        )
    return given.map(MARKS).astype(float)


def _holds_subcategories(rows: pd.DataFrame) -> bool:
    """Some files have each word's subcategory under `category`, which must not cut their lists apart."""
    keys = ["source", "task", "participant", "list"]
    lists = rows.assign(category=rows["category"].str.lower()).groupby(keys, sort=False)
    if rows["position"].notna().all():
        is_woven = ~lists["position"].agg(lambda positions: positions.duplicated().any()) & (
            lists["category"].nunique() > 1
        )
    else:
        changes = (
            (rows["category"].str.lower() != lists["category"].shift())
            .groupby([rows[key] for key in keys], sort=False)
            .sum()
        )
        is_woven = changes > lists["category"].nunique()
    return bool(is_woven.mean() > 0.5)


def _task(rows: pd.DataFrame, sheet: Sheet) -> pd.Series:
    task = pd.Series("list", rows.index).mask(rows["speaker"] != "", "pair")
    if sheet.find("predicted"):
        # In a table of lists and predictions, a source that predicts nothing is giving lists.
        by_source = rows["predicted"].str.lower().groupby(rows["source"])
        predicts = by_source.transform(lambda guesses: (guesses != "").any())
        is_mark = by_source.transform(lambda guesses: guesses.isin(list(MARKS)).all())
        has_target = (rows["target"] != "") | (rows["predicted"] != "") | (rows["target"] == "").all()
        task = task.mask(predicts & has_target, is_mark.map({True: "switch", False: "predict"}))
    return task


def _name_targets(rows: pd.DataFrame) -> None:
    """`target` becomes the person whose list is predicted, whichever column named that person."""
    predicts = rows["task"].isin(["predict", "switch"])
    unnamed = predicts & ((rows["target"] == "") | (rows["target"] == rows["word"])[predicts].all())
    rows.loc[unnamed, "target"] = rows["list"].mask(rows["list"] == "", rows["participant"])
    has_both = (
        unnamed
        & (rows["list"] != "")
        & (rows.groupby(["source", "category", "list"])["participant"].transform("nunique") > 1)
    )
    # Several people who share a list's name but not its words are its authors, not its predictors.
    differs = (
        rows.groupby(["category", "list", rows.groupby(UNIT[:6]).cumcount()])["word"].transform("nunique") > 1
    )
    if (has_both & differs).any():
        rows.loc[unnamed, "target"], rows.loc[unnamed, "target_list"] = rows["participant"], rows["list"]
    rows.loc[predicts & (rows["predicted"] == "") & (rows["status"] == "ok"), "status"] = "empty"


def _in_order(rows: pd.DataFrame, sheet: Sheet) -> pd.DataFrame:
    unit = rows.groupby(UNIT, sort=False, dropna=False).ngroup()
    counted = unit.groupby(unit).cumcount() + 1 + rows["task"].isin(["predict", "switch"])
    has_word = (rows["word"] != "") & ~rows["task"].isin(["correct", "flag"])
    if rows["position"][has_word].notna().any() and (gaps := has_word & rows["position"].isna()).any():
        raise PystimError(f"{sheet.where(gaps.idxmax())}: 'position' is empty. Fill it in or remove the row.")
    rows = rows.assign(position=rows["position"].fillna(counted), unit=unit)
    if (twice := rows.duplicated(["unit", "position"]) & has_word).any():
        raise PystimError(
            f"{sheet.where(twice.idxmax())}: position {rows['position'][twice].iloc[0]:g} comes twice in "
            "one list. Tell the "
            f"lists apart by {listing(['participant', 'category', 'list'])}."
        )
    return rows.sort_values(["unit", "position"], kind="stable").drop(columns="unit")
