"""The columns that describe a trial, as people spell them, checked and completed."""

from collections.abc import Mapping

import pandas as pd

from pystim.errors import PystimError, listing
from pystim.inputs.sheet import Sheet, header_key, recoded
from pystim.paradigms.continuation import languages
from pystim.paradigms.continuation.languages import PROMPT_CONNECTIVES

EXPERIMENTS = ("coreference", "coherence", "form", "names")


def _spellings(**others: str) -> dict[str, str]:
    return {word: value for value, words in others.items() for word in (value, *words.split())}


GENDER = _spellings(f="female woman w weiblich", m="male man männlich")
VERB_CLASS = _spellings(se="stimexp stimulusexperiencer", es="expstim experiencerstimulus")
ROLE = _spellings(subject="subj subjekt np1", object="obj objekt np2")
REFERENT = ROLE | _spellings(both="", neither="none other")
FORM = _spellings(pronoun="pers", demonstrative="dem", name="", other="", none="")
LANGUAGE = _spellings(de="german deutsch", en="english")


def choices(sheet: Sheet, name: str, spellings: Mapping[str, str]) -> pd.Series:
    given = sheet.optional(name)
    values = given.map(
        {label: spellings.get(header_key(label), None if label else "") for label in given.unique()}
    )
    if values.isna().any():
        row = values.index[values.isna()][0]
        allowed = listing(dict.fromkeys(spellings.values()))
        raise PystimError(
            f"{sheet.where(row)}: {given[row]!r} in column {name!r} is not one of {allowed}. Correct it, "
            "or rename the column if it means something else."
        )
    return values.astype("str")


def require(sheet: Sheet, name: str, values: pd.Series, where: pd.Series) -> None:
    if (gaps := where & (values == "")).any():
        if not sheet.find(name):
            raise PystimError(
                f"{sheet.name} has no column {name!r}. Add it, or point to yours with --column {name}=THEIRS."
            )
        raise PystimError(f"{sheet.where(gaps.idxmax())}: {name!r} is empty. Fill it in or remove the row.")


def conditions(sheet: Sheet) -> pd.DataFrame:
    """Each row's experiment, connective and focus, from their columns or else from the prompt."""
    prompt, focus = sheet.optional("prompt"), choices(sheet, "focus", ROLE)
    if not any(map(sheet.find, ("prompt", "connective", "relation", "marker"))):
        sheet.column("prompt")
    given = sheet.optional("connective").str.casefold().str.strip(" ,")
    # A prompt shows its connective, whatever the condition was called.
    connective = recoded(prompt, languages.connective_of)
    ends_in_comma = recoded(prompt, languages.without_blank).str.endswith(",")
    connective = connective.mask((connective == "") & ~ends_in_comma, given)
    has_comma = (connective == "") & ((prompt == "") | ends_in_comma)
    implied = pd.Series("coreference", prompt.index).mask(has_comma, "coherence").mask(focus != "", "form")
    # A column `experiment` with other values, such as 1a and 1b, is the user's own.
    stated = sheet.optional("experiment")
    experiment = stated if stated.isin(EXPERIMENTS).all() else implied
    return pd.DataFrame({"experiment": experiment, "connective": connective, "focus": focus})


def language_of(sheet: Sheet, connective: pd.Series, chosen: str | None) -> pd.Series:
    """From its column, the option, the connective, or the words that a source uses. Else empty."""
    language = choices(sheet, "language", LANGUAGE).replace("", chosen or "")
    by_connective = connective.map(lambda word: PROMPT_CONNECTIVES.get(word, ("", ""))[0])
    language = language.mask(language == "", by_connective)
    for _, texts in sheet.optional("continuation")[language == ""].groupby(sheet.frame["source"]):
        language[texts.index] = languages.guess_language(list(texts)) or ""
    return language


def replaced(sheet: Sheet, new: pd.DataFrame) -> pd.DataFrame:
    """The sheet with these columns. Those that the user filled in another way are kept beside them."""
    frame = sheet.frame.loc[:, ~sheet.frame.columns.duplicated()]
    names = {found: name for name in new if (found := sheet.find(name))}
    for found, name in names.items():
        given = sheet.optional(found)
        is_ours = name == "status" and sheet.find("analyzed")
        if (
            name in ("experiment", "status")
            and not is_ours
            and (given != new[name])[given != ""].mean() > 0.5
        ):
            frame = frame.assign(**{f"{name}_original": frame[found]})
    return frame.rename(columns=names).assign(**new)
