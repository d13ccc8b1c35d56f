"""Sentences for methods.md on where the data came from."""

import json
from collections.abc import Mapping
from typing import Any

from pystim.report.tables import plain

STATED_SETTINGS = (
    "temperature", "top_p", "top_k", "min_p", "max_tokens", "max_completion_tokens",
    "reasoning_effort",
)  # fmt: skip


def describe_input(record: Mapping[str, Any]) -> list[str]:
    if "citation" in record:
        return [plain(f"The data set {record['input']} is from {record['citation']}")]
    asked = (model for model in record.get("models", []) if model["first_request"])
    return [plain(_describe_model(model, record)) for model in asked]


def _describe_model(model: Mapping[str, Any], run: Mapping[str, Any]) -> str:
    """From what was sent and returned, which need not be what the study asked for."""
    sent = model["first_request"]
    sent = sent | json.loads(sent.get("generation_config", "{}"))
    first, last = model["days"][0], model["days"][-1]
    settings = ", ".join(f"{name} {sent[name]}" for name in STATED_SETTINGS if sent.get(name) is not None)
    count = run["repetitions"]
    how = f"{count} repetition{'s' * (count > 1)} of each trial and {settings or 'its default settings'}"
    if "dropout" in sent:
        varied = "with dropout from a seed of its own" if sent["dropout"] else "without dropout"
        how = (
            f"{count} repetition{'s' * (count > 1)}, each of which gave the candidates' probabilities "
            f"{varied}"
        )
    elif "beams" in sent:
        how = (
            f"diverse beam search (Vijayakumar et al., 2016; {sent['beams']} groups of one beam, "
            f"penalty {sent['diversity']}), once for each trial"
        )
    sentences = [
        f"{model['source']} ({', '.join(model['versions']) or sent['model']}) was asked "
        f"{f'on {first}' if first == last else f'from {first} to {last}'}, with {how}."
    ]
    if "options" in sent:
        sentences.append("Each answer was drawn from its probabilities for the permitted options.")
    if run["attempts"] > 1:
        sentences.append(f"A trial with an invalid reply was asked up to {run['attempts']} times in all.")
    return " ".join(sentences)
