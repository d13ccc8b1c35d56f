"""The measures of a fluency study."""

from collections.abc import Iterator
from pathlib import Path

from pystim.errors import counted
from pystim.inputs.vectors import NUMBERBATCH, NUMBERBATCH_CREDIT
from pystim.measures import headlines
from pystim.measures.findings import Finding, Measures, combined
from pystim.measures.published import beside_the_answer, published
from pystim.measures.rows import as_met
from pystim.measures.sources import people_among
from pystim.measures.statuses import statuses
from pystim.paradigms.fluency import clusters, context, pairs, population, predictions, review, semantics
from pystim.paradigms.fluency.datasets import DATA
from pystim.paradigms.fluency.lengths import lengths
from pystim.paradigms.fluency.lists import Category
from pystim.paradigms.fluency.options import Options
from pystim.paradigms.fluency.pair_regression import response_times
from pystim.paradigms.fluency.responses import Responses, prepare
from pystim.report.tables import plain

# Of a source's words. Beyond this, leaving out the unknown ones distorts its switches.
MOST_UNKNOWN = 0.1


def resources(responses: Responses, options: Options) -> Finding:
    """What was known about the words, and what was lacking."""
    finding = Finding(methods=["The analysis follows Lacosse et al. (2026)."])
    for category in responses.categories:
        if scheme := category.scheme:
            ending = f": {scheme.citation}" if scheme.citation else "."
            finding.methods.append(plain(f"Subcategories are from {scheme.name}{ending}"))
        if "category_original" in category.trials and category.named["category_original"].notna().any():
            finding.notes.append(
                "The column 'category' changes within lists, so it was taken for subcategories and not used."
            )
        finding.notes += [category.prefix + note for note in _gaps(category, responses.has_frequencies)]
    if options.vectors:
        origin = NUMBERBATCH_CREDIT if options.vectors == NUMBERBATCH else options.vectors
        finding.methods.append(plain(f"Word vectors are from {origin}."))
    finding.methods.append(
        f"Intervals of means are expanded percentiles (Hesterberg, 2015) of {options.draws:,} bootstrap "
        f"resamples of people or repetitions (seed {options.seed})."
    )
    return finding


def _gaps(category: Category, has_frequencies: bool) -> Iterator[str]:
    rows = category.named
    if category.lists and not category.scheme:
        yield (
            "No scheme covers these words, so there are no switches by norms and no transition matrices. "
            "Add one with --scheme."
        )
    if not category.vectors and not rows.empty and rows["similarity"].isna().all():
        needs = "similarity or foraging" if has_frequencies else "similarity"
        yield (
            f"There are no word vectors, so nothing that rests on {needs} is computed. Add them with "
            "--vectors."
        )
    if len(category.groups) > 1 and category.reference is None:
        yield (
            "There are no lists by people, so no BLEU or Mantel test. Add them, or name a source with "
            "--reference."
        )
    in_scheme = {word for word, mask in category.masks.items() if mask}
    for what, known in (("outside the scheme", in_scheme), ("without a vector", set(category.vectors))):
        if not known:
            continue
        shares = (~rows["word"].isin(known)).groupby(rows["source"], sort=False).mean()
        if high := [f"{source} {share:.0%}" for source, share in shares[shares > MOST_UNKNOWN].items()]:
            yield (
                f"Many words are {what} ({', '.join(high)}), which weakens what is computed from it. "
                "--singular or --spelling may help."
            )
    if count := (category.task("list")["rt"] <= 0).sum():
        yield (
            f"The response time is zero or less in {counted(count, 'trial')}. For the slope rule, such a "
            "word is no switch."
        )


def bleu_and_switches(responses: Responses, options: Options) -> Finding:
    """The report opens with BLEU, and the headline with the size of clusters."""
    finding = combined([population.bleu(responses, options), clusters.switching(responses, options)])
    finding.headline.reverse()
    return finding


def published_figures(responses: Responses, options: Options) -> Finding:
    animals = next((category for category in responses.categories if category.name == "animals"), None)
    if animals is None or not animals.lists or people_among(animals.trials, options.reference or ""):
        return Finding()
    note = (
        "for the 141 people of Hills et al. (2012), with SNAFU's scheme and ConceptNet Numberbatch. To "
        "compare on equal terms, add data:hills-animals to the inputs."
    )
    finding = published(DATA / "published.csv", "Lacosse et al. (2026).", note, "animals")
    for term, label in (("cluster_size_pooled", clusters.HEADLINE), ("bleu", population.HEADLINE)):
        finding.benchmarks.append(headlines.published(finding.rows[0], term, label))
    return beside_the_answer(
        finding, "cluster_size_pooled", "people's clusters had {} words, pooled over lists"
    )


def counts(responses: Responses, _options: Options) -> Finding:
    asked = responses.words[responses.words["task"] != "target"]
    ordered = asked.assign(source=as_met(asked["source"]), task=as_met(asked["task"]))
    note = ["A trial is one word or guess."]
    if (asked["status"] == "surplus").any():
        note.append("Surplus words lie beyond the length asked for.")
    return statuses(ordered.drop(columns="attempts", errors="ignore"), "category", note, table_by="task")


analyze = Measures(
    "Semantic Fluency",
    prepare,
    [
        resources,
        bleu_and_switches,
        population.transitions,
        lengths,
        clusters.own_marks,
        semantics.geometry,
        semantics.foraging,
        predictions.next_words,
        predictions.next_switches,
        context.perplexity,
        context.second_halves,
        pairs.pair_means,
        pairs.pair_tests,
        pairs.nominal_pairs,
        response_times,
        published_figures,
        review.changes,
        review.suggestions,
        counts,
    ],
    Path(__file__).with_name("guides.toml"),
)
