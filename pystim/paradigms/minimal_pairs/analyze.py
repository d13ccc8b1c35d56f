"""The measures of minimal pairs."""

from dataclasses import dataclass

import pandas as pd

from pystim.inputs.personas import personas_in
from pystim.measures.accuracy import Scored, accuracy
from pystim.measures.findings import Finding, Measures, combined
from pystim.measures.positions import position_bias
from pystim.measures.sources import choose_reference, in_categories, people_among, reference_hint
from pystim.measures.statuses import statuses
from pystim.paradigms.minimal_pairs.options import Options
from pystim.paradigms.minimal_pairs.task import order_of
from pystim.report import counts

# With so many, phenomena are what was sampled. With fewer, a claim holds for these phenomena alone.
FEWEST_PHENOMENA = 6


@dataclass(frozen=True)
class Judgments:
    trials: pd.DataFrame
    valid: pd.DataFrame
    """Each with its `pair`, which is unique across phenomena."""
    reference: str


def prepare(trials: pd.DataFrame, options: Options) -> Judgments:
    reference = choose_reference(list(trials["source"].unique()), options.reference)
    trials = in_categories(counts.with_analyzed(trials), reference)
    valid = trials[trials["analyzed"]].sort_values("source", kind="stable").astype({"source": "str"})
    needs = "forced_choice = true to be asked, and bos = true to score a sentence's first word"
    counts.check_some_are_valid(trials, "answer", needs)
    return Judgments(trials, valid.assign(pair=valid["phenomenon"] + ": " + valid["item"]), reference)


def accuracies(judgments: Judgments, options: Options) -> Finding:
    valid = judgments.valid
    has_many = valid["phenomenon"].nunique() >= FEWEST_PHENOMENA
    is_person = valid["source"].isin(people_among(valid, judgments.reference))
    answers = pd.DataFrame(
        {
            "source": valid["source"],
            "subset": valid["phenomenon"].replace("", "unnamed"),
            "item": valid["item"],
            "unit": valid["phenomenon" if has_many else "pair"],
            "participant": valid["participant"].where(is_person, personas_in(valid)),
            "y": valid["correct"],
            "chance": 0.5,
        }
    )
    scored = Scored(
        answers, judgments.reference, "phenomenon", "all", "subset", "phenomena" if has_many else "items"
    )
    methods = []
    if "log_prob_good" in valid:
        methods.append(
            "A scored pair was right if the acceptable sentence had the higher summed log probability. A "
            "tie counted as half."
        )
    if "first" in valid:
        methods.append("Where the pair was asked about, each sentence came first in half of the trials.")
    opening = Finding(
        methods=methods,
        notes=reference_hint(list(valid["source"].unique()), judgments.reference),
        question="Is the acceptable sentence of a pair preferred?",
    )
    return combined([opening, accuracy(scored, options.conf_level)])


def positions(judgments: Judgments, options: Options) -> Finding:
    if "first" not in judgments.valid:
        return Finding()
    asked = judgments.valid[judgments.valid["first"].isin(["good", "bad"])]
    choices = asked.assign(
        subset="",
        unit=asked["pair"],
        chosen=asked["correct"].map({1: "good", 0: "bad"}),
        shown=asked["first"].map(order_of),
    )
    return position_bias(choices, "items", options.conf_level)


def losses(judgments: Judgments, _options: Options) -> Finding:
    trials = judgments.trials.assign(set="")
    return statuses(
        trials, "phenomenon", table_by="set" if trials["phenomenon"].nunique() >= FEWEST_PHENOMENA else ""
    )


analyze = Measures("Minimal Pairs", prepare, [accuracies, positions, losses])
