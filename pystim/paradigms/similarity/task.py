"""Rating how alike two stimuli are."""

import functools
import itertools
import logging
import math
import zlib
from collections.abc import Iterator

import numpy as np
import pandas as pd

from pystim.coding.responses import (
    Rating,
    Text,
)
from pystim.collect.screens import Row, one_row_each
from pystim.collect.settings import TrialSettings
from pystim.elicitation.embeddings import Space, embedding_trial
from pystim.elicitation.study import Study
from pystim.errors import PystimError
from pystim.paradigms import People
from pystim.paradigms.similarity.design import Design, DomainDesign, domains_of
from pystim.tasks.content import Color, Part, TextStimulus, is_color
from pystim.tasks.scripts import Ask, Script
from pystim.tasks.trials import Participant, Task, Trial

FEWEST_STIMULI = 3
EXPLANATION_PROMPT = "In one sentence, what is the reason for that rating?"

log = logging.getLogger(__name__)


class Settings(TrialSettings):
    anchors: tuple[str, str] = ("nothing alike", "the same")


class SimilarityTask(Task):
    def __init__(self, study: Study, collect: Settings) -> None:
        self._study, self._collect = study, collect
        self._design = study.design(Design)
        self._domains = domains_of(self._design, study)
        self._question = collect.asking("How alike are these two?")
        self._shown = {
            domain.name: domain.shown.by_label or collect.showing(_plain(domain), study.folder)
            for domain in self._domains
        }
        self.media = self._design.media

    def script(self, domain: DomainDesign, a: str, b: str, explain: bool | str) -> Script:
        shown = self._shown[domain.name]
        texts = domain.stimuli[a]["text"], domain.stimuli[b]["text"]
        prompt = domain.prompt(a=domain.shown.mark(a, texts[0]), b=domain.shown.mark(b, texts[1]))
        yield Ask(
            [self._question, shown[a], shown[b]],
            Rating(*self._design.scale, self._collect.anchors, ignore=texts),
            for_models=domain.shown.prompt(prompt, [*domain.examples, a, b]),
        )
        if explain:
            question = explain if isinstance(explain, str) else EXPLANATION_PROMPT
            yield Ask(question, Text(stop=("\n\n",)), name="explanation", if_invalid="accept")

    def for_models(self) -> Iterator[Trial]:
        for domain in self._domains:
            if self._study.settings.has_encoders:
                yield from self._embeddings(domain)
            if self._study.settings.has_repliers:
                yield from self._ratings(domain)

    def _ratings(self, domain: DomainDesign) -> Iterator[Trial]:
        keys = {label: domain.shown.key(label) for label in domain.stimuli}
        for pair in itertools.combinations(domain.stimuli, 2):
            first, second = sorted(pair, key=keys.__getitem__)
            item = (domain.name, keys[first], keys[second])
            # The order alternates over repetitions, from a start that differs between pairs.
            start = zlib.crc32(repr((self._study.settings.seed, item)).encode()) >> 7
            for repetition in range(1, self._study.settings.repetitions + 1):
                a, b = (second, first) if (start + repetition) % 2 else (first, second)
                script = functools.partial(self.script, domain, a, b, self._design.explain)
                yield Trial(script, self._columns(domain, a, b), item, repetition)

    def _embeddings(self, domain: DomainDesign) -> Iterator[Trial]:
        for label, stimulus in domain.stimuli.items():
            content = domain.shown.by_label.get(label, stimulus["text"])
            value = {"a_value": stimulus["value"]} if pd.notna(stimulus["value"]) else {}
            yield embedding_trial(label, domain.shown.key(label), content, {"domain": domain.name, **value})

    def size(self) -> int:
        pairs = sum(math.comb(len(domain.stimuli), 2) for domain in self._domains)
        return pairs * self._study.settings.repetitions

    def check_for_people(self) -> None:
        if any(len(domain.stimuli) < FEWEST_STIMULI for domain in self._domains):
            raise PystimError(
                f"{self._study.name}: one pair cannot be analyzed. Give at least {FEWEST_STIMULI} stimuli."
            )
        if not self._collect.question and (self._design.subject or self._design.domain):
            log.warning(
                "People will be asked only “%s”, while models are told what to judge. To tell people too, "
                "set question in [collect].", self._question,
            )  # fmt: skip

    def for_person(self, participant: Participant) -> Iterator[Trial]:
        """Each person rates one domain, and explains nothing."""
        domain = self._domains[participant.slot % len(self._domains)]
        pairs = list(enumerate(itertools.combinations(domain.stimuli, 2)))
        dealt = participant.deal(pairs, self._collect.trials, groups=len(self._domains))
        for (number, (first, second)), deck_pass in dealt:
            a, b = (first, second) if (number + deck_pass) % 2 else (second, first)
            yield Trial(functools.partial(self.script, domain, a, b, False), self._columns(domain, a, b))

    def _columns(self, domain: DomainDesign, a: str, b: str) -> Row:
        low, high = self._design.scale
        columns = {"domain": domain.name, "a": a, "b": b, "scale_min": low, "scale_max": high}
        for side, stimulus in (("a", domain.stimuli[a]), ("b", domain.stimuli[b])):
            columns[f"{side}_text"] = stimulus["text"]
            if pd.notna(stimulus["value"]):
                columns[f"{side}_value"] = stimulus["value"]
        return columns


def _plain(domain: DomainDesign) -> dict[str, Part]:
    shown: dict[str, Part] = {}
    for label, stimulus in domain.stimuli.items():
        color = stimulus.get("color") or stimulus["text"]
        shown[label] = Color(color) if is_color(color) else TextStimulus(stimulus["text"])
    return shown


def cosines(space: Space) -> pd.DataFrame:
    """An encoder's rating of a pair is the cosine of its two vectors."""
    first, second = np.triu_indices(len(space.stimuli), 1)
    replies = ["" if math.isnan(cosine) else f"{cosine:.9f}" for cosine in space.cosines[first, second]]
    labels = space.stimuli.index
    pairs = pd.DataFrame({"a": labels[first], "b": labels[second], "reply": replies})
    if "a_value" in space.stimuli and space.stimuli["a_value"].notna().any():
        values = space.stimuli["a_value"].to_numpy()
        pairs = pairs.assign(a_value=values[first], b_value=values[second])
    return pairs.assign(scale_min=-1, scale_max=1)


PEOPLE = People(Settings, one_row_each("rating"))
