"""The valid names and each stimulus's dominant term, as all of the measures use them."""

from dataclasses import dataclass

import pandas as pd

from pystim.inputs.text import natural_key
from pystim.measures.sources import choose_reference, in_categories, people_among
from pystim.paradigms.naming.annotate import TERM_LIST
from pystim.paradigms.naming.options import Options
from pystim.report import counts

NAMER = ["language", "source"]


@dataclass(frozen=True)
class Answers:
    trials: pd.DataFrame
    ordered: pd.DataFrame
    """The same trials, with sources and languages as categories in the report's order."""
    valid: pd.DataFrame
    dominant: pd.DataFrame
    """For each language, source and stimulus: `label`, its share `agreement`, `n`, and `tied` rivals."""
    reference: str

    @property
    def people(self) -> list[str]:
        return people_among(self.valid, self.reference)


def prepare(trials: pd.DataFrame, options: Options) -> Answers:
    trials = counts.with_analyzed(trials)
    reference = choose_reference(trials["source"].unique().tolist(), options.reference)
    ordered = in_categories(trials, reference, language=sorted(set(trials["language"]), key=natural_key))
    valid = ordered[ordered["analyzed"]]
    named = ordered[ordered["status"] != TERM_LIST]
    counts.check_some_are_valid(named, "name", "a list of terms and forced_choice = true")
    unused = [name for name in ("language", "color", "row", "column") if (trials[name] == "").all()]
    return Answers(trials.drop(columns=unused), ordered, valid, _dominant_terms(valid), reference)


def _dominant_terms(valid: pd.DataFrame) -> pd.DataFrame:
    keys = [*NAMER, "stimulus"]
    terms = valid.groupby([*keys, "label"], observed=True).size().rename("count").reset_index()
    by_stimulus = terms.groupby(keys, observed=True)["count"]
    terms = terms.assign(
        n=by_stimulus.transform("sum"), agreement=terms["count"] / by_stimulus.transform("sum")
    )
    commonest = terms[terms["count"] == by_stimulus.transform("max")].groupby(keys, observed=True)
    dominant = commonest[["label", "agreement", "n"]].first()
    dominant["tied"] = commonest["label"].agg(lambda labels: "; ".join(labels.iloc[1:]))
    stimuli = sorted(set(valid["stimulus"]), key=natural_key)
    dominant = dominant.reset_index()
    rank = pd.Index(stimuli).get_indexer(dominant["stimulus"])
    return dominant.assign(rank=rank).sort_values([*NAMER, "rank"]).drop(columns="rank")
