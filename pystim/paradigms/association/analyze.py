"""The measures of a free-association study."""

from pathlib import Path

import pandas as pd

from pystim.errors import listing
from pystim.measures import headlines
from pystim.measures.findings import Finding, Measures
from pystim.measures.published import beside_the_answer, published
from pystim.measures.sources import people_among
from pystim.measures.statuses import statuses
from pystim.paradigms.association.associations import Associations, prepare
from pystim.paradigms.association.datasets import DATA
from pystim.paradigms.association.equal_samples import equal_samples
from pystim.paradigms.association.frames import HEADLINES, frames
from pystim.paradigms.association.network import networks
from pystim.paradigms.association.options import Options
from pystim.paradigms.association.words import labels, merges


def sample(associations: Associations, _options: Options) -> Finding:
    notes = _scale_notes(associations.ordered)
    for source, trials in associations.ordered.groupby("source"):
        ratings = associations.pool[associations.pool["source"] == source]
        analyzed = trials.loc[trials["analyzed"], "status"]
        unrated = analyzed[analyzed != "ok"].value_counts()
        if len(unrated):
            reasons = ", ".join(f"{count:,} {status.replace('_', ' ')}" for status, count in unrated.items())
            notes.append(
                f"{source}: {unrated.sum():,} of the {len(analyzed):,} words that were analyzed have no "
                f"usable rating ({reasons})."
            )
        if ratings["valence"].isna().all() and not ratings.empty:
            notes.append(f"{source} has no ratings in a column valence, so its words have no valence labels.")
        if "cue_status" in trials:
            notes += _cue_notes(source, trials, ratings["is_cue"].sum())
    return Finding(methods=["The analysis follows Abramski et al. (2023)."], notes=notes)


def _scale_notes(trials: pd.DataFrame) -> list[str]:
    rated = trials[trials["valence"].notna()]
    ends = rated.reindex(columns=["scale_min", "scale_max"]).apply(pd.to_numeric, errors="coerce")
    scales = ends.fillna({"scale_min": 1, "scale_max": 5}).assign(source=rated["source"]).drop_duplicates()
    if len(scales.drop_duplicates(["scale_min", "scale_max"])) < 2:
        return []
    named = [f"{row.source} from {row.scale_min:g} to {row.scale_max:g}" for row in scales.itertuples()]
    return [f"The rating scales differ ({'; '.join(named)}), so compare labels and not means."]


def _cue_notes(source: str, trials: pd.DataFrame, cue_ratings: int) -> list[str]:
    notes = []
    cue_statuses = trials.drop_duplicates("response")["cue_status"].fillna("")
    if lost := (~cue_statuses.isin(["", "ok"])).sum():
        notes.append(
            f"{source}: {lost:,} of the cues' ratings cannot be used. trials.csv says why, in cue_status."
        )
    if cue_ratings and (trials["participant"] == "").any():
        notes.append(
            f"{source} has no participants, so its {trials['cue_valence'].count():,} cells of cue_valence "
            f"were taken for {cue_ratings:,} ratings. If that is wrong, add a column `participant`."
        )
    # A run asks for as many ratings of a cue as it wants replies.
    if "cue_reply" in trials and (cue_statuses != "").any():
        asked = trials[trials["cue_status"].fillna("") != ""].groupby("cue")["response"].nunique()
        valid = trials[trials["analyzed"]].groupby("cue")["response"].nunique()
        if len(short := asked.index[valid.reindex(asked.index, fill_value=0) < asked]):
            notes.append(
                f"{source} has fewer valid replies than were wanted for {listing(short)}. Raise "
                "max_tries, and run it again."
            )
    return notes


def published_figures(associations: Associations, _options: Options) -> Finding:
    described = associations.frames
    if people_among(associations.trials, associations.reference) or "math" not in set(described["cue"]):
        return Finding()
    note = (
        "for the cue *math* in 159 Italian high-school students (Stella et al., 2019), whose frame is from "
        "a sample of another size."
    )
    finding = published(DATA / "published.csv", "Abramski et al. (2023)", note, "math")
    finding.benchmarks = [headlines.published(finding.rows[0], *headline) for headline in HEADLINES.items()]
    return beside_the_answer(
        finding, "negative", "a share of {} of students' associates of *math* was negative"
    )


def counts(associations: Associations, _options: Options) -> Finding:
    trials = associations.ordered.drop(columns="attempts", errors="ignore")
    note = [
        "A trial is one word, or a reply that has none. A word whose rating is missing, ambiguous or out of "
        "range is valid, and stays in its frame. A model's reply that repeats the cue is set aside whole."
    ]
    return statuses(trials.assign(all=""), "cue", note, table_by="all")


analyze = Measures(
    "Free Association",
    prepare,
    [sample, frames, equal_samples, labels, networks, merges, published_figures, counts],
    Path(__file__).with_name("guides.toml"),
)
