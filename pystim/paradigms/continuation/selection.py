"""Which trials are analyzed, why the others are not, and each one's outcome."""

import pandas as pd

from pystim.errors import PystimError
from pystim.inputs.personas import personas_in
from pystim.paradigms.continuation.languages import PROMPT_CONNECTIVES
from pystim.paradigms.continuation.options import Options
from pystim.report import counts
from pystim.stats.results import tidy_rows

# The paper's limit for pronouns that do not fit a name's gender.
MISREAD_LIMIT = 0.05
REASONS = (
    "unreliable_name", "no_verb_class", "other_connective", "no_probability", "repeated", "not_coded", "both",
    "neither", "no_connective", "other_referent",
)  # fmt: skip
"""The statuses that `select` gives."""


def screen_names(trials: pd.DataFrame) -> pd.DataFrame:
    """For each source and name, the share of pronouns that have the other gender."""
    asked = trials[trials["experiment"] == "names"]
    is_misread = asked["pronoun_gender"] != asked["subject_gender"]
    misread = is_misread.astype(float).where(asked["pronoun_gender"] != "")
    shares = misread.groupby([asked["source"], asked["subject_name"].rename("term")], observed=True)
    rows = tidy_rows(shares.agg(estimate="mean", n="count").reset_index())
    rows.loc[rows["estimate"] >= MISREAD_LIMIT, "note"] = "fails"
    rows.loc[rows["n"] == 0, "note"] = "untested"
    return rows.assign(
        analysis="name_screening", subset="names", method="share of pronouns of the other gender"
    )


def select(trials: pd.DataFrame, screening: pd.DataFrame, options: Options) -> pd.DataFrame:
    """Adds `bias_type` and `outcome`, and says in `status` why a trial that could be read is left out."""
    experiment = trials["experiment"]
    bias_type = trials["connective"].map(lambda word: PROMPT_CONNECTIVES.get(word, ("", ""))[1])
    is_coreference, is_coherence, is_form = (
        experiment == name for name in ("coreference", "coherence", "form")
    )
    measure, by_probability = _measure(trials, is_coreference, options)
    is_coded = is_coreference & ~by_probability
    has_failing_name = pd.Series(False, trials.index)
    if not options.keep_names:
        failing = pd.MultiIndex.from_frame(screening.loc[screening["note"] == "fails", ["source", "term"]])
        for name in ("subject_name", "object_name"):
            has_failing_name |= pd.MultiIndex.from_frame(trials[["source", name]]).isin(failing)
    has_classes = (trials["verb_class"] != "").groupby(trials["source"], observed=True).transform("any")
    is_task = is_coreference | is_coherence | is_form
    probability = trials.get("subject_probability", pd.Series(float("nan"), trials.index))
    prompts = trials[["source", "experiment", "prompt", "verb", "connective"]]
    reasons = {
        "unreliable_name": is_task & has_failing_name,
        "no_verb_class": is_task & has_classes & (trials["verb_class"] == ""),
        "other_connective": (is_coreference | is_form) & (bias_type == ""),
        "no_probability": by_probability & ~probability.between(0, 1, inclusive="neither"),
        "repeated": by_probability & prompts.assign(persona=personas_in(trials)).duplicated(),
        "not_coded": (is_coded & (measure == ""))
        | (is_coherence & (trials["relation"] == ""))
        | (is_form & (trials["form"] == "")),
        "both": is_coded & (measure == "both"),
        "neither": (is_coded & (measure == "neither")) | (is_form & (trials["form"] == "none")),
        "no_connective": is_coherence & (trials["relation"] == "none"),
        "other_referent": is_form & (trials["referent"] != "") & (trials["referent"] != trials["focus"]),
    }
    # A probability does not depend on what the model went on to write.
    selection = trials["status"].mask(by_probability & probability.notna(), "ok")
    for reason, applies in reasons.items():
        selection = selection.mask((selection == "ok") & applies, reason)
    outcome = (
        (is_coded & (measure == "subject"))
        | (is_coherence & (trials["relation"] == "explanation"))
        | (is_form & (trials["form"] == "pronoun"))
    )
    outcome = outcome.astype(float).mask(by_probability, probability).where(is_task & (selection == "ok"))
    # Users' scripts may know the status by its other name, `selection`.
    selected = trials.assign(status=selection, bias_type=bias_type, outcome=outcome, selection=selection)
    return counts.with_analyzed(selected)


def _measure(
    trials: pd.DataFrame, is_coreference: pd.Series, options: Options
) -> tuple[pd.Series, pd.Series]:
    """The coded referents, and the rows of sources whose probabilities are used in their place."""
    if options.measure != "probability":
        return trials[options.measure], pd.Series(False, trials.index)
    if "subject_probability" not in trials or trials["subject_probability"].isna().all():
        raise PystimError(
            "--measure probability needs the pronouns' probabilities, and no input has them. They come with "
            "a local model's run, or with `logprobs` for a hosted one."
        )
    has_some = trials["subject_probability"].notna().groupby(trials["source"], observed=True).transform("any")
    return trials["referent"], is_coreference & has_some


def is_binary(trials: pd.DataFrame) -> bool:
    return bool(trials["outcome"].dropna().isin([0, 1]).all())
