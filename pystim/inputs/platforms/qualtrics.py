"""Qualtrics: two or three header rows, and one row for each person."""

import re
from collections.abc import Collection

import pandas as pd

from pystim.errors import NoDataError, counted, listing
from pystim.inputs.platforms.export import Export, with_participant, without
from pystim.inputs.shapes import is_about_people, melted
from pystim.inputs.sheet import Sheet, as_text, header_key

OWN_COLUMNS = (
    r"^(?:StartDate|EndDate|Status|IPAddress|Progress|Duration.*seconds.*|RecordedDate|Response(?:Id|Set)|"
    r"Name|Recipient\w+|External\w*Reference|EmailAddress|Location(?:L\w+tude|Accuracy)|"
    r"DistributionChannel|UserLanguage|Q_[A-Za-z]{3,})$|"
    r"_DO(?:_|$)|^DO-|_(?:First|Last).Click$|_Page.Submit$|_Click.Count$"
)
NO_PEOPLE = ("1", "2", "8", "9", "17", "survey preview", "survey test", "spam", "preview", "test")
SKIPPED = "-99"
QUESTION = re.compile(r"(?:\d+_)?Q\d", re.IGNORECASE)


def fits(sheet: Sheet) -> bool:
    return (
        _import_row(sheet) is not None
        or _is_legacy(sheet)
        or all(map(sheet.find, ("ResponseId", "StartDate")))
    )


def _import_row(sheet: Sheet) -> int | None:
    """The second row is translated, so the third is the one to know the format by."""
    return next((i for i, cell in enumerate(sheet.frame.iloc[:2, 0]) if "ImportId" in str(cell)), None)


def _is_legacy(sheet: Sheet) -> bool:
    return sheet.frame.columns[0] == "V1" and sheet.frame.iloc[0, 0] == "ResponseID"


def _with_distinct_tags(sheet: Sheet) -> Sheet:
    """Qualtrics lets two questions have one tag. Each then gets its ImportId, or else its column's number."""
    tags, imports = sheet.frame.columns, _import_row(sheet)
    is_repeated = tags.duplicated(keep=False)
    if not is_repeated.any():
        return sheet
    names = list(tags)
    for position in is_repeated.nonzero()[0]:
        code = "" if imports is None else str(sheet.frame.iloc[imports, position])
        found = re.search(r'"ImportId": ?"([^"]+)"', code)
        names[position] += f" ({found[1].replace('_', ' ') if found else f'column {position + 1}'})"
    private = [new for old, new in zip(tags, names, strict=True) if old in sheet.private]
    sheet = sheet.holding(sheet.frame.set_axis(names, axis="columns"), private)
    return sheet.warned(f"Questions that share a tag are called {listing(sheet.frame.columns[is_repeated])}.")


def tidy(sheet: Sheet, expected: Collection[str]) -> Export:
    sheet = _with_distinct_tags(sheet)
    frame, imports = sheet.frame, _import_row(sheet)
    first = as_text(frame.iloc[0])
    if _is_legacy(sheet):
        frame = frame.rename(
            columns={name: first[name] for name in frame if re.fullmatch(r"V\d+|Location\w+", name)}
        )
    has_texts = imports == 1 or (imports is None and not re.search(r"\d", first.get("StartDate", "")))
    headers = imports + 1 if imports is not None else int(has_texts)
    texts = dict(zip(frame.columns, first, strict=True)) if has_texts else {}
    codes = dict(zip(frame.columns, as_text(frame.iloc[imports]), strict=True)) if imports is not None else {}
    sheet = sheet.holding(frame.iloc[headers:])

    is_trial_run = sheet.optional("Status").str.lower().isin(NO_PEOPLE)
    is_trial_run |= sheet.optional("DistributionChannel").isin(["preview", "test"])
    if len(is_trial_run) and is_trial_run.all():
        raise NoDataError(
            f"All {counted(len(is_trial_run), 'response')} in {sheet.name} are previews, tests or spam. "
            "Export the survey again once people have answered it."
        )
    sheet = sheet.keeping(~is_trial_run, "are previews, tests or spam")
    if unfinished := sheet.optional("Finished").str.lower().isin(["0", "false"]).sum():
        sheet = sheet.warned(
            f"{unfinished:,} unfinished responses are kept. --where Finished=True leaves them out."
        )
    if sheet.find("Finished"):
        finished = sheet.labels("Finished").replace({"1": "True", "0": "False"})
        sheet = sheet.holding(sheet.frame.assign(**{str(sheet.find("Finished")): finished}))
    sheet = without(with_participant(sheet, sheet.optional("ResponseId")), OWN_COLUMNS)

    def is_question(name: str) -> bool:
        if header_key(name) in ("participant", "finished"):
            return False
        # Embedded data have their own name as their text.
        if codes or texts:
            return (
                "QID" in codes[name] if codes else bool(QUESTION.match(name)) or texts.get(name, name) != name
            )
        # SPSS's labels have been put beside their codes.
        return (
            not name.endswith(("_label", "_code")) and name not in sheet.private and not is_about_people(name)
        )

    questions = [name for name in sheet.frame.columns if is_question(name)]
    if not questions:
        return Export(sheet)
    is_skipped = pd.DataFrame({name: as_text(sheet.frame[name]) == SKIPPED for name in questions})
    if count := is_skipped.sum(axis=None):
        sheet = sheet.warned(
            f"{count:,} answers are {SKIPPED}, the code for a skipped question, and count as missing."
        )
    cleared = {
        name: as_text(sheet.frame[name]).mask(is_skipped[name], "")
        for name in questions
        if is_skipped[name].any()
    }
    sheet = sheet.holding(sheet.frame.assign(**cleared))
    # Questions that the analysis names are its variables, and stay columns.
    asked = [name for name in questions if header_key(name) not in map(header_key, expected)]
    if not asked or len(questions) - len(asked) > 1:
        return Export(sheet)
    long = melted(sheet, asked, "question", "response", shown=is_skipped)
    return Export(long.holding(long.frame.assign(question_text=long.frame["question"].map(texts).fillna(""))))
