"""From tables, runs and norms to one table of coded trials."""

import difflib
import json
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from pystim.elicitation.reading import are_statuses
from pystim.errors import PystimError
from pystim.inputs.sheet import Sheet
from pystim.paradigms.continuation import agreement, columns, connectives, languages
from pystim.paradigms.continuation.annotate import code_sheet
from pystim.paradigms.continuation.options import Options
from pystim.paradigms.continuation.selection import REASONS
from pystim.paradigms.joining import refuse_silent_pooling

CODES = ("referent", "first_mention", "form", "marker", "relation")
TEXTS = (
    "source", "participant", "experiment", "language", "verb", "verb_class", "connective", "focus",
    "subject_name", "subject_gender", "object_name", "prompt", "continuation", *CODES, "pronoun_gender",
    "status",
)  # fmt: skip


def read_trials(sheets: Sequence[Sheet], options: Options) -> pd.DataFrame:
    parts = [_from_sheet(sheet.with_source(), options) for sheet in sheets]
    keys = ["source", "participant", "experiment", "connective", "verb", "subject_name", "object_name"]
    refuse_silent_pooling(parts, sheets, keys, "the same trials")
    trials = pd.concat(parts, ignore_index=True)
    trials = trials.reindex(columns=[*TEXTS, *(name for name in trials if name not in TEXTS)])
    texts = [name for name in trials if name in TEXTS or name.startswith("people_")]
    trials[texts] = trials[texts].astype(object).fillna("").astype("str")
    # Languages have verbs of their own, so they are never pooled.
    spoken = trials["language"].replace("", None).groupby(trials["source"]).transform("nunique")
    trials["source"] = trials["source"].mask(spoken > 1, trials["source"] + " (" + trials["language"] + ")")
    classed = trials[trials["verb_class"] != ""].groupby(["source", "verb"])["verb_class"].nunique()
    if (classed > 1).any():
        source, verb = classed.idxmax()
        raise PystimError(f"{source} has the verb {verb!r} in both classes. Correct its verb_class.")
    return trials


def _from_sheet(sheet: Sheet, options: Options) -> pd.DataFrame:
    is_coded = any((sheet.optional(name) != "").any() for name in CODES)
    if sheet.find("bias") and not is_coded and not sheet.find("continuation"):
        return _norms(sheet)
    verbs = sheet.labels("verb", required=True).str.lower()
    sheet.column("verb_class")
    classes = columns.choices(sheet, "verb_class", columns.VERB_CLASS)
    if not is_coded:
        sheet = replace(sheet, frame=code_sheet(sheet, options))
    known = columns.conditions(sheet).assign(verb=verbs, verb_class=classes)
    known["language"] = columns.language_of(sheet, known["connective"], options.language)
    for name in ("participant", "subject_name", "object_name", "marker", "relation"):
        known[name] = sheet.optional(name)
    spellings = {"subject_gender": columns.GENDER, "form": columns.FORM}
    for name in ("subject_gender", "referent", "first_mention", "form"):
        known[name] = columns.choices(sheet, name, spellings.get(name, columns.REFERENT))
    status = sheet.optional("status")
    # A report's trials are selected afresh, as their codes or the options may have changed.
    known["status"] = status.replace(["", *REASONS], "ok") if are_statuses(status, REASONS) else "ok"
    # A referent beside this status was filled in by hand.
    known.loc[(known["status"] == "ambiguous") & (known["referent"] != ""), "status"] = "ok"
    _set_relations(known, sheet, options.relations)
    if sheet.find("probabilities") and sheet.find("object_gender"):
        genders = known["subject_gender"], columns.choices(sheet, "object_gender", columns.GENDER)
        given = sheet.optional("probabilities")
        known["subject_probability"] = list(map(_subject_probability, given, known["language"], *genders))
    if sheet.find("per_cell"):
        known["per_cell"] = sheet.numbers("per_cell")
    return columns.replaced(sheet, known.join(agreement.people_labels(sheet)))


def _set_relations(known: pd.DataFrame, sheet: Sheet, coding: str | None) -> None:
    """Relations that were coded before, perhaps by hand, stand unless a coding is asked for."""
    known["relation"], known["marker"] = known["relation"].str.lower(), known["marker"].str.lower()
    for label in set(known["relation"]) - {"explanation"}:
        if difflib.get_close_matches(label, ["explanation", "erklärung"], cutoff=0.8):
            raise PystimError(
                f"{sheet.where((known['relation'] == label).idxmax())}: write the relation {label!r} as "
                "'explanation'."
            )
    after_comma = (known["experiment"] == "coherence") & (known["status"] == "ok")
    if not after_comma.any() or (coding is None and sheet.find("relation")):
        return
    if sheet.find("marker"):
        table = connectives.relation_table(coding or "lexicon")
        known["relation"] = connectives.relations_of(known["marker"], table).where(after_comma, "")
    elif coding:
        raise PystimError(
            f"--relations needs each row's connective, and {sheet.name} has no column 'marker'. Leave the "
            "option out, or code the table with `pystim annotate continuation`."
        )


def _subject_probability(given: str, language: str, subject_gender: str, object_gender: str) -> float:
    """The subject's share of the two pronouns' probability."""
    try:
        pronouns, by_word = languages.built_in(language)["pronouns"], json.loads(given)
        subject, object = by_word[pronouns[subject_gender]], by_word[pronouns[object_gender]]
        return subject / (subject + object) if subject_gender != object_gender else float("nan")
    except (ValueError, KeyError, TypeError, ZeroDivisionError):
        return float("nan")


def _norms(sheet: Sheet) -> pd.DataFrame:
    verbs, bias = sheet.labels("verb", required=True).str.lower(), sheet.numbers("bias")
    if (wrong := bias.notna() & ~bias.between(0, 1)).any():
        raise PystimError(
            f"{sheet.where(wrong.idxmax())}: a bias is the share of subject references, from 0 to 1, not "
            f"{bias[wrong].iloc[0]:g}. Convert it."
        )
    status = bias.isna().map({True: "empty", False: "ok"})
    known = {
        "source": sheet.frame["source"],
        "experiment": "norms",
        "verb": verbs,
        "bias": bias,
        "status": status,
    }
    return pd.DataFrame(known).assign(language=columns.choices(sheet, "language", columns.LANGUAGE))
