"""The measures of an affordance study."""

from pathlib import Path

import pandas as pd

from pystim.errors import in_prose
from pystim.measures import headlines
from pystim.measures.findings import Finding, Measures, combined
from pystim.measures.positions import position_section
from pystim.measures.published import beside_the_answer, published
from pystim.measures.sources import people_among
from pystim.measures.statuses import statuses
from pystim.paradigms.affordance import materials, statements
from pystim.paradigms.affordance.actions import actions
from pystim.paradigms.affordance.bodies import heights
from pystim.paradigms.affordance.clusters import clusters
from pystim.paradigms.affordance.judgments import Judgments, prepare
from pystim.paradigms.affordance.locations import HEADLINE, locations
from pystim.paradigms.affordance.matrices import matrices
from pystim.paradigms.affordance.neighbors import neighbors
from pystim.paradigms.affordance.objects import agreement, object_pairs
from pystim.paradigms.affordance.options import Options
from pystim.paradigms.affordance.trials import UNCHANGED_BODIES
from pystim.paradigms.affordance.troughs import banks, null_distributions, troughs
from pystim.report.tables import plain


def sample(judgments: Judgments, _options: Options) -> Finding:
    trials = judgments.ordered
    methods = [
        "The analysis follows Feng et al. (2024).",
        "An object's affordance vector holds its mean judgment for each action.",
    ]
    conditions = trials["condition"].unique()
    if len(conditions) > 1:
        methods.append(plain(f"The conditions {in_prose(conditions)} were analyzed apart."))
    if "measure" in trials and (trials["measure"] == "probability").any():
        methods.append(
            "For models that were scored, a judgment is the probability of the object's name in a "
            "sentence, which is not a share of yes answers."
        )
    if _are_built_in(trials.groupby("object")["size_cm"].first()):
        methods.append(materials.APPROXIMATE)
    return Finding(methods=methods, notes=judgments.notes, question=statements.QUESTION)


def _are_built_in(sizes: pd.Series) -> bool:
    built_in = materials.built_in_objects()["size_cm"].reindex(sizes.index.str.lower())
    return bool((built_in.to_numpy() == sizes.to_numpy()).all())


def trough_and_curve(judgments: Judgments, options: Options) -> Finding:
    """Together, as the curve is the picture of the trough."""
    return combined([troughs(judgments, options), neighbors(judgments, options)])


def imagined_heights(judgments: Judgments, _options: Options) -> Finding:
    return heights(judgments.ordered)


def position_bias(judgments: Judgments, options: Options) -> Finding:
    if "list_position" not in judgments.ordered:
        return Finding()
    answers = judgments.ordered[judgments.ordered["analyzed"]]
    place = pd.to_numeric(answers["list_position"], errors="coerce")
    middle = (place.groupby(answers["source"]).transform("max") + 1) / 2
    keys = ["source", "condition", "object", "action"]
    early = answers[place < middle].groupby(keys)["afforded"].mean()
    late = answers[place > middle].groupby(keys)["afforded"].mean()
    bias = (early - late).dropna().droplevel("object")
    if bias.empty:
        return Finding()
    values = bias.rename_axis(["source", "subset", "unit"]).reset_index(name="first_half")
    meaning = (
        "The bias is how much more an object affords an action when it is in the first half of the list."
    )
    return position_section(values, meaning, "actions", options.conf_level)


def published_figures(judgments: Judgments, _options: Options) -> Finding:
    cells = judgments.cells
    if people_among(judgments.trials, judgments.reference) or not _are_built_in(cells[0].sizes["size_cm"]):
        return Finding()
    note = (
        "for 528 people, who saw pictures of partly different objects. Their trough lay between ranks 4 "
        "and 5, with *p* = .015."
    )
    finding = published(materials.DATA / "published.csv", "Feng et al. (2024)", note)
    size = headlines.published(finding.rows[0], "object_pairs", HEADLINE)
    for cell in cells:
        if cell.condition.lower() in ("", *UNCHANGED_BODIES):
            finding.benchmarks.append(size.assign(subset=cell.condition))
    return beside_the_answer(finding, "object_pairs", "people's boundary lay at about {} cm")


def counts(judgments: Judgments, _options: Options) -> Finding:
    return statuses(judgments.ordered, "condition", ["A trial is one object and action."])


analyze = Measures(
    "Affordances",
    prepare,
    [
        sample,
        trough_and_curve,
        null_distributions,
        banks,
        locations,
        object_pairs,
        agreement,
        clusters,
        actions,
        imagined_heights,
        matrices,
        position_bias,
        published_figures,
        counts,
    ],
    Path(__file__).with_name("guides.toml"),
)
