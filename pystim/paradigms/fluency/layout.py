"""From a user's table of words to pystim's columns: their names, their types, and which rows form a list."""

import numpy as np
import pandas as pd

from pystim.elicitation.reading import are_statuses
from pystim.errors import PystimError, listing
from pystim.inputs.sheet import Sheet
from pystim.paradigms.fluency import guesses, lexicon, reply_words, speakers

# As SNAFU, forager and others call them.
ALIASES = {
    "word": ("item", "response", "entry", "fluency_item"),
    "reply": ("words", "responses"),
    "source": ("model",),
    "participant": ("id", "subject", "sid", "participant_id", "subject_id"),
    "predicted": ("prediction",),
    "list": ("listnum",),
    "switch": ("participant_designated_switch",),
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
TASKS = (*reply_words.READERS, "target")
STATUSES = (
    "surplus",
    "repeat",
    "intrusion",
    "excluded",
    "example",
    "unfinished",
    "partner_left",
    "model_failed",
    "interrupted",
    "silent_partner",
)
# forager and Lundin et al. mark a word that can be no switch with 2.
NO_MARK = ("", "2", "2.0", "na")
# What fills a short list up to the length of the longest. 99 is SemNetCleaner's mark for no word.
PADDING = ("99", "-99", "999", "-999", "99.0")
NO_VALUE = ("NA", "NaN", "nan", "<NA>", "#N/A")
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
    given = list(sheet.frame.columns)
    sheet = sheet.renamed(
        {
            ours: theirs
            for ours, names in ALIASES.items()
            if not sheet.find(ours)
            for theirs in names[::-1]
            if sheet.find(theirs)
        }
    )
    sheet = sheet.with_source()
    if (
        sheet.find("word")
        and not sheet.find("reply")
        and sheet.raw_text("word").head(200).str.contains(r"\S\s*[,;\n]\s*\S").mean() > 0.5
    ):
        sheet = sheet.renamed({"reply": "word"})
    if sheet.find("word") and not any(map(sheet.find, ("participant", "list", "speaker", "target"))):
        sheet.warn(
            "It has no participants, so its words are taken for one list. Add --column participant=THEIRS."
        )
    if sheet.find("reply") and ("paradigm" in sheet.record or not sheet.find("word")):
        sheet = Sheet(sheet.name, reply_words.to_words(sheet), decimal=".")
    # `target` holds the true words, unless it stays the same from row to row, as a person's name does.
    if sheet.find("predicted") and sheet.find("target") and not sheet.find("word"):
        targets = sheet.labels("target")
        sheet = sheet if (targets == targets.shift()).mean() > 0.8 else sheet.renamed({"word": "target"})
    if not sheet.find("word"):
        raise PystimError(
            f"{sheet.name} has no column 'word'. Its columns are {listing(given, 20)}. Point to one with "
            "--column word=THEIRS. With one word to a line and no header, add --header-line 0 --column "
            "word=1; with a column for each person, --wide '{participant}'."
        )
    sheet = _without_padding(sheet)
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
        ("status", are_statuses(rows["status"], STATUSES)),
        ("task", rows["task"].isin(TASKS).all()),
        ("category", not _holds_subcategories(rows)),
    ):
        if not is_ours and (rows[name] != "").any():
            others[f"{name}_original"] = rows[name]
        rows[name] = rows[name] if is_ours else ""
    rows["category"] = rows["category"].str.lower()
    rows["status"] = rows["status"].replace("", "ok")
    if (rows["task"] == "").all():
        rows["task"] = guesses.kinds(rows).replace("", "list").mask(rows["speaker"] != "", "pair")
    guesses.name_targets(rows)
    _check_participants(rows[rows["task"] == "list"], sheet)
    if (is_pair := rows["task"] == "pair").any():
        rows.loc[is_pair] = speakers.identify(rows[is_pair], sheet)
    return _in_order(rows, sheet).join(others)


def _without_padding(sheet: Sheet) -> Sheet:
    """A list that is all padding keeps one row, with no word."""
    words = sheet.labels("word")
    is_code = words.isin(PADDING)
    are_numbers = words[~is_code].str.fullmatch(r"-?\d+").mean() > 0.5
    if are_numbers or "paradigm" in sheet.record or sheet.find("status"):
        return sheet
    is_absent = is_code | words.isin(NO_VALUE)
    if sheet.lines is not None:  # the words stood side by side
        is_absent |= words == ""
    if not is_absent.any():
        return sheet
    lists = [sheet.optional(name) for name in ("source", "participant", "category", "list")]
    # NA is a word like any other if another follows it.
    is_trailing = is_absent[::-1].groupby([own[::-1] for own in lists]).cummin()[::-1]
    is_padding = is_code | is_trailing
    if marks := words[is_padding & (words != "")].tolist():
        sheet.warn(f"{len(marks):,} cells with {listing(sorted(set(marks)))} are taken for no word.")
    stands_for_list = is_padding.groupby(lists).transform("all") & (words.groupby(lists).cumcount() == 0)
    frame = sheet.frame.assign(**{str(sheet.find("word")): words.mask(is_padding, "")})
    return sheet.holding(frame[~is_padding | stands_for_list])


def _check_participants(rows: pd.DataFrame, sheet: Sheet) -> None:
    """A blank or a slip in a label would join lists or cut one apart."""
    is_named = rows["participant"] != ""
    is_stray = (rows["word"] == "") & (rows["status"] == "ok") & is_named.any()
    if (unnamed := ~is_named & (is_stray | is_named.groupby(rows["source"]).transform("any"))).any():
        raise PystimError(
            f"{sheet.where(unnamed.idxmax())}: 'participant' is empty. Fill it in, or remove the row."
        )
    for name in ("source", "participant"):
        labels = rows[name].drop_duplicates()
        keys = labels.str.normalize("NFKC").str.casefold().str.rstrip(".")
        if (alike := keys.duplicated()).any():
            spellings = listing(labels[keys == keys[alike].iloc[0]])
            raise PystimError(
                f"{sheet.where(alike.idxmax())}: the {name} is spelled {spellings}. Make these the same, "
                "or more different."
            )


def _marks(sheet: Sheet) -> pd.Series:
    given = sheet.labels("switch")
    marks = guesses.as_marks(given)
    if (wrong := marks.isna() & ~given.str.lower().isin(NO_MARK)).any():
        raise PystimError(
            f"{sheet.where(wrong.idxmax())}: a switch is 1, 0 or empty, not "
            f"{given[wrong].iloc[0]!r}. Correct it."
        )
    # Where only switches are marked, a blank is none, for everyone who marked some.
    if not (marks == 0).any():
        person = sheet.labels("participant") if sheet.find("participant") else sheet.labels("source")
        marks = marks.mask(marks.isna() & marks.notna().groupby(person).transform("any"), 0)
    return marks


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
            f"one list. Tell the lists apart by {listing(['participant', 'category', 'list'])}."
        )
    return rows.sort_values(["unit", "position"], kind="stable").drop(columns="unit")
