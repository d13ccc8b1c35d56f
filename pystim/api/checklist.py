"""The items of GUIDE-LLM (Feuerriegel et al., 2026), answered from the runs as far as they can be."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from pystim.api.methods import describe_coding, describe_counts
from pystim.api.model_methods import describe_access, describe_identity, describe_settings
from pystim.coding.reading.status import CODED_BY, PYSTIM
from pystim.errors import in_prose
from pystim.inputs.folders import is_people
from pystim.measures.sources import is_of_model
from pystim.report.result import Result
from pystim.report.tables import plain, render_markup

FILE = "checklist.md"
OPENING = """# Reporting Checklist

The items are those of GUIDE-LLM (Feuerriegel et al., 2026, https://doi.org/10.1038/s41562-026-02492-7), \
under headings of pystim's own. pystim answered what the runs record. **For you to answer** marks the rest. \
The official form is at https://www.llm-checklist.com."""


class Item(NamedTuple):
    heading: str
    known: Sequence[str]
    """In markup."""
    left: str = ""
    """What only the author can answer."""


def checklist(result: Result) -> str:
    parts = [OPENING]
    for item in _items(result):
        parts += [f"## {item.heading}", *render_markup(item.known, "markdown")]
        if item.left:
            parts.append(f"**For you to answer:** {item.left}")
    return "\n\n".join(parts) + "\n"


def _items(result: Result) -> list[Item]:
    runs = [record for record in result.provenance["inputs"] if record.get("models")]
    models = [(model, run) for run in runs for model in run["models"] if model["first_request"]]
    sources = result.trials["source"].unique() if "source" in result.trials else []
    recorded = [source for source in sources for model, _ in models if is_of_model(source, model["source"])]
    unrecorded = [source for source in sources if not is_people(source) and source not in recorded]
    elsewhere = ""
    if unrecorded:
        (names,) = render_markup([plain(in_prose(unrecorded))], "markdown")
        elsewhere = f"pystim has no record of how {names} answered. Give this item for each that is a model."

    def of_runs(heading: str, known: Sequence[str], left: str = "") -> Item:
        if not models:
            return Item(
                heading,
                [],
                elsewhere or "No model is among the sources. If you used one, give this item for it.",
            )
        return Item(heading, known, " ".join(filter(None, [left, elsewhere])))

    return [
        of_runs(
            "A.1 What the models were for",
            [
                "The models took part in the study in place of participants. Its question was: "
                f"{result.question}"
            ],
            "Name any other use, such as writing the stimuli.",
        ),
        of_runs(
            "A.2 How far people stepped in",
            ["The models were asked automatically, and no one chose among their replies as they came."],
        ),
        of_runs(
            "B.1 Which models, and when",
            [plain(describe_identity(model)) for model, _ in models],
            "Add each model's maker and size where its name does not show them.",
        ),
        of_runs(
            "B.2 How they were reached",
            [
                *(plain(describe_access(model)) for model, _ in models),
                "Each trial was a conversation of its own. The questions of one trial may share it.",
            ],
        ),
        of_runs("B.3 Settings", [plain(describe_settings(model, run)) for model, run in models]),
        of_runs(
            "B.4 Changes to the models",
            ["pystim trained no model, and gave none any tools or documents."],
            "Say whether a checkpoint or a server had been adapted beforehand.",
        ),
        of_runs("B.5 Memory", ["pystim carried nothing over from one trial to the next."]),
        of_runs("C.1 Prompts", [_prompts(result)]),
        of_runs("C.2 System prompts", [_system_prompt(model) for model, _ in models]),
        Item(
            "D.1 Personal data",
            [],
            "Say whether the prompts held anyone's personal data, such as people's answers, and how you "
            "protected them.",
        ),
        _validation(result),
        Item(
            "E.2 From replies to data",
            [
                _coding(result),
                *describe_counts(result.rows, result.trials),
            ],
        ),
        Item(
            "F.1 Code and materials",
            [
                "provenance.json holds the study files, options, seeds and versions, from which pystim "
                "repeats the analysis."
            ],
            "Say where you share this folder and the runs.",
        ),
        Item(
            "G.1 Competing interests",
            [],
            "Name your funding, and any ties to the models' makers, free credits included.",
        ),
    ]


def _coding(result: Result) -> str:
    if CODED_BY in result.trials and (result.trials[CODED_BY] == PYSTIM).any():
        return "Replies were read by pystim's rules. trials.csv has the status of every trial."
    return "The answers came already coded. trials.csv has the status of every trial."


def _prompts(result: Result) -> str:
    if "prompts.csv" in result.files:
        return "methods.md shows examples in full, and prompts.csv has every prompt as it was sent."
    return "methods.md shows examples in full, as they were sent."


def _system_prompt(model: Mapping[str, Any]) -> str:
    if system := model["requested"].get("system"):
        return plain(f"{model['source']} had the system prompt “{system}”")
    return plain(
        f"pystim sent {model['source']} no system prompt. A chat template or a service may add its own."
    )


def _validation(result: Result) -> Item:
    heading, known = "E.1 Checks by people", describe_coding(result.trials)
    for number, table in enumerate(result.tables, start=1):
        if table.name == "hand_coding":
            known.append(f"Table {number} compares pystim's coding with coding by hand.")
    if known:
        return Item(heading, known, "Say who coded, and how you settled disagreements.")
    return Item(
        heading, [], "Say how you checked the coding. `pystim annotate --blind 100` writes a sheet for that."
    )
