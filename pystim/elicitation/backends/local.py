"""A Hugging Face model on this machine."""

import contextlib
import gc
import json
import math
import random
import time
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, takewhile
from pathlib import Path
from typing import Any

import torch

from pystim.elicitation.backends import beam_search, sampling
from pystim.elicitation.backends.base import Control, Outcomes
from pystim.elicitation.backends.chat_format import ChatFormat
from pystim.elicitation.backends.checkpoints import Checkpoint, out_of_memory
from pystim.elicitation.backends.decoding import Job, Openings, Written
from pystim.elicitation.backends.grouping import Grouper
from pystim.elicitation.backends.predictors import Tokens
from pystim.elicitation.backends.scoring import Scorer, Target, make_target
from pystim.elicitation.backends.sight import Sight, remember_pictures
from pystim.elicitation.backends.word_scores import WordScorer
from pystim.elicitation.budget import likely_input_tokens, token_limit
from pystim.elicitation.models import Model
from pystim.elicitation.requests import EARLIER, SCORED, Reply, Request
from pystim.errors import PystimError
from pystim.tasks.prompts import Cloze

# Forced choices are scored, and so stored, this many prompts at a time.
PROMPTS_AT_ONCE = 32
# Enough for the tags with which any reasoning starts.
TOKENS_TO_SEE_REASONING = 8


@dataclass(frozen=True)
class Question:
    request: Request
    prompt: str
    lead: str = ""
    """What the model has written before its answer, tags and all."""
    reasoning: str = ""

    @property
    def context(self) -> str:
        return self.prompt + self.lead


class LocalBackend:
    concurrency = 1
    batch_size = 1024

    def __init__(self, model: Model, folder: Path, *, sees: bool = False) -> None:
        self._model = model
        self._checkpoint = Checkpoint(model, folder, sees=sees)
        remember_pictures(self._checkpoint.network)
        self._format = ChatFormat(self._checkpoint)
        self._grouper = Grouper(self._checkpoint)
        self._scorer = Scorer(self._checkpoint, self._grouper)
        self._word_scorer = WordScorer(self._checkpoint)
        # How much of their length limit replies use, learned as they come, sets the size of groups.
        self._usage: dict[str, float] = {}
        self._answers_at_once = not self._checkpoint.is_chat

    def close(self) -> None:
        del self._checkpoint, self._format, self._grouper, self._scorer, self._word_scorer
        gc.collect()  # the next model may need all of the memory
        if torch.cuda.is_available():
            torch.cuda.empty_cache()

    def score(
        self, texts: Sequence[tuple[str, str, str]], *, is_corrected: bool = False
    ) -> list[list[tuple[int, float]]]:
        """For each (prefix, candidate, suffix), each word's token count and log-probability."""
        if is_corrected:
            by_text = [self._word_scorer.score(*text[:2], is_corrected=True) for text in texts]
            return [[(word.tokens, word.log_prob) for word in words] for words in by_text]
        targets = [make_target(self._checkpoint, *text) for text in texts]
        scored = []
        for target, logprobs in zip(targets, self._scorer.token_logprobs(targets), strict=True):
            words = defaultdict(list)
            for word, logprob in zip(target.word_of_token, logprobs, strict=True):
                words[word].append(logprob)
            scored.append(
                [(len(words[i]), sum(words[i]) if words[i] else math.nan) for i in range(max(words) + 1)]
            )
        return scored

    def room_for(self, requests: Sequence[Request]) -> int:
        sizes = (likely_input_tokens(self._model, request) if request.earlier else 0 for request in requests)
        room = self._grouper.tokens_to_keep
        return max(1, sum(1 for _ in takewhile(lambda total: total <= room, accumulate(sizes))))

    def generate(self, requests: Sequence[Request], control: Control) -> Outcomes:
        clozes, by_word, scored, questions = [], [], [], []
        for request in requests:
            if request.turn.prompt.cloze and not self._checkpoint.is_chat:
                clozes.append(request)
            elif request.turn.is_corrected or request.turn.with_entropy:
                by_word.append(request)
            elif request.turn.to_score:
                scored.append(request)
            else:
                questions.append(Question(request, self._format.prompt(request)))
        without_media = [one for one in questions if not one.request.media]
        if not clozes and any(one.request.earlier for one in without_media):
            self._grouper.start_turn([self._tokens(one.prompt) for one in without_media])
        else:
            self._grouper.start_turn([])
        if self._checkpoint.is_masked and not all(map(self._is_forced, questions)):
            raise PystimError(
                f"{self._model.id} is a masked model and writes no text. Set forced_choice = true, "
                "and ask only what has a fixed set of answers."
            )
        try:
            yield from self._fill_gaps(clozes, control)
            yield from self._score_words(by_word, control)
            yield from self._score_pieces(scored, control)
            yield from self._answer(without_media, control)
            yield from self._look_and_answer([one for one in questions if one.request.media], control)
        except torch.OutOfMemoryError:
            raise out_of_memory(self._model) from None

    def _answer(self, questions: Sequence[Question], control: Control) -> Outcomes:
        questions = yield from self._up_to_the_answer(questions, control)
        yield from self._choose([one for one in questions if self._is_forced(one)], control)
        yield from self._write([one for one in questions if not self._is_forced(one)], control)

    def _look_and_answer(self, questions: Sequence[Question], control: Control) -> Outcomes:
        """One prompt at a time, with all of its repetitions."""
        askers = defaultdict(list)
        for question in questions:
            askers[question.prompt, tuple(question.request.media)].append(question)
        for (prompt, pictures), alike in askers.items():
            if control.stop.is_set():
                return
            inputs = self._format.with_pictures(prompt, pictures)
            self._checkpoint.check_length(inputs.input_ids.shape[1])
            self._grouper.sight = Sight(self._checkpoint.network, prompt, inputs)
            try:
                yield from self._answer(alike, control)
            finally:
                self._grouper.sight = None

    def _tokens(self, context: str) -> Tokens:
        if sight := self._grouper.sight:
            return sight.start + self._format.tokens(context.removeprefix(sight.prompt))
        return self._format.tokens(context)

    def _is_forced(self, question: Question) -> bool:
        return self._model.forced_choice and bool(question.request.turn.options)

    def _reply(self, question: Question, seconds: float, **fields: Any) -> tuple[Request, Reply]:
        model, request = self._model, question.request
        decoding = {"beams", "diversity"} if model.beams else {"temperature", "top_p", "top_k", "min_p"}
        sent = {
            "model": model.model_name,
            "prompt": question.prompt,
            "mode": "chat" if self._checkpoint.is_chat else "completion",
            "dtype": self._checkpoint.dtype,
            **model.model_dump(include={*decoding, "bos"}),
            **model.model_dump(include={"leading_space"}, exclude_defaults=True),
            **model.model_dump(include={"bits", "reasoning_effort"}, exclude_none=True),
            **({"temperature": 0.0} if request.turn.prompt.is_greedy and not model.beams else {}),
            "seed": request.seed,
            **fields.pop("sent"),
        }
        if request.media:
            marked = self._format.with_marks(question.prompt, request.media)
            sent |= {"prompt": marked, "image_processor": model.image_processor}
        if request.earlier and sent["mode"] != "score":
            sent |= {"prompt": request.as_chat[-1].marked, EARLIER: len(request.earlier)}
        if question.reasoning:
            fields |= {"reasoning": question.reasoning, "received": {"reasoning_content": question.reasoning}}
        return request, Reply(sent=sent, model_version=self._checkpoint.version, seconds=seconds, **fields)

    def _score_pieces(self, requests: Sequence[Request], control: Control) -> Outcomes:
        """As plain text, even for a chat model."""
        for start in range(0, len(requests), PROMPTS_AT_ONCE):
            if control.stop.is_set():
                return
            started, chunk = time.monotonic(), requests[start : start + PROMPTS_AT_ONCE]
            scores = self.score(
                [(request.turn.prompt.text, " ".join(request.turn.to_score), "") for request in chunk]
            )
            seconds = (time.monotonic() - started) / len(chunk)
            for request, by_word in zip(chunk, scores, strict=True):
                words = iter(by_word)
                sums = [sum(next(words)[1] for _ in piece.split()) for piece in request.turn.to_score]
                yield self._reply(
                    Question(request, request.turn.prompt.text), seconds, text=json.dumps(sums),
                    finish="stop", sent={"mode": "score", "scored": request.turn.to_score}, output_tokens=0,
                )  # fmt: skip

    def _score_words(self, requests: Sequence[Request], control: Control) -> Outcomes:
        for request in requests:
            if control.stop.is_set():
                return
            started, turn = time.monotonic(), request.turn
            candidate = " ".join(turn.to_score)
            words = iter(self._word_scorer.score(turn.prompt.text, candidate, is_corrected=turn.is_corrected))
            pieces = [[next(words) for _ in piece.split()] for piece in turn.to_score]
            scores = {
                "log_prob": [sum(word.log_prob for word in piece) for piece in pieces],
                "entropy": [piece[0].entropy for piece in pieces],
            }
            sent = {"mode": "score", "scored": turn.to_score, "corrected": turn.is_corrected}
            yield self._reply(
                Question(request, turn.prompt.text), time.monotonic() - started,
                text=json.dumps(scores), finish="stop", sent=sent, output_tokens=0,
            )  # fmt: skip

    def _fill_gaps(self, requests: Sequence[Request], control: Control) -> Outcomes:
        """One at a time, so that a request's dropout depends on its own seed alone."""
        for request in requests:
            if control.stop.is_set():
                return
            started = time.monotonic()
            prefix, options, suffix, dropout = request.turn.prompt.cloze or Cloze()
            targets = [make_target(self._checkpoint, prefix, option, suffix) for option in options]
            # As one word, or a masked model would guess "traffic" from the "cone" that follows it.
            targets = [replace(one, word_of_token=(0,) * len(one.word_of_token)) for one in targets]
            with self._scorer.dropout(request.seed) if dropout else contextlib.nullcontext():
                (logprobs,) = self._scorer.option_logprobs([targets])
            sent = {"mode": "score", "scored": options, "dropout": dropout and self._checkpoint.has_dropout}
            yield self._reply(
                Question(request, prefix), time.monotonic() - started,
                text=options[int(logprobs.argmax())] if options else "",
                finish=SCORED, sent=sent, probabilities=_by_option(options, logprobs) or None,
            )  # fmt: skip

    def _up_to_the_answer(
        self, questions: Sequence[Question], control: Control
    ) -> Generator[tuple[Request, Reply], None, list[Question]]:
        """Where an answer's first tokens are forced or scored, a model that reasons does that first.

        Yields the replies that never left their reasoning, and returns the other questions.
        """
        held: list[Question] = []
        ready: list[Question] = []
        for question in questions:
            prompt = question.request.turn.prompt
            is_held = self._is_forced(question) or prompt.openings or prompt.always_score
            (held if is_held else ready).append(question)
        if held and not self._model.reasons:
            self._refuse_unasked_reasoning(held[0])
            return list(questions)
        jobs = [
            replace(self._job(question), openings=None, seed=question.request.seed + 2**31)
            for question in held
        ]
        for i, written, seconds in self._decode(held, jobs, control):
            parsed = self._format.parse(held[i].prompt, written.text)
            if parsed.is_in_reasoning:
                yield self._written_reply(held[i], jobs[i], written, seconds)
            else:
                lead = self._format.before_answer(written.text, parsed)
                ready.append(replace(held[i], lead=lead, reasoning=parsed.thoughts))
        return ready

    def _refuse_unasked_reasoning(self, question: Question) -> None:
        if self._answers_at_once:
            return
        job = Job(self._tokens(question.prompt), TOKENS_TO_SEE_REASONING, is_greedy=True)
        _, predictor = next(self._grouper.for_writing([job], lambda _: job.limit))
        (written,) = sampling.sample([job], predictor, self._checkpoint)
        parsed = self._format.parse(question.prompt, written.text)
        if parsed.is_in_reasoning or parsed.thoughts:
            choice = "" if self._model.thinking is False else "thinking = false to turn that off, or "
            raise PystimError(
                f"{self._model.source} reasons before it answers, so its first tokens are no answer. Set "
                f"{choice}thinking = true to have it choose after reasoning."
            )
        self._answers_at_once = True

    def _choose(self, questions: Sequence[Question], control: Control) -> Outcomes:
        askers = defaultdict(list)
        for question in questions:
            askers[question.context, question.request.turn.options].append(question)
        distinct = sorted(askers)
        for start in range(0, len(distinct), PROMPTS_AT_ONCE):
            if control.stop.is_set():
                return
            started, chunk = time.monotonic(), distinct[start : start + PROMPTS_AT_ONCE]
            scores = self._scorer.option_logprobs([self._option_targets(*one) for one in chunk])
            seconds = (time.monotonic() - started) / sum(len(askers[one]) for one in chunk)
            for (context, options), logprobs in zip(chunk, scores, strict=True):
                chances = [random.Random(one.request.seed).random() for one in askers[context, options]]
                (drawn,) = sampling.draw(logprobs[None], [chances], self._model)
                length = len(self._tokens(context))
                for question, position in zip(askers[context, options], drawn, strict=True):
                    yield self._reply(
                        question, seconds, text=options[position], finish="stop", sent={"options": options},
                        probabilities=_by_option(options, logprobs), input_tokens=length, output_tokens=0,
                    )  # fmt: skip

    def _option_targets(self, context: str, options: Sequence[str]) -> list[Target]:
        if not self._checkpoint.is_chat:
            return [make_target(self._checkpoint, context, option, ".") for option in options]
        start = self._tokens(context)
        answers = [start + self._format.answer_tokens(option) for option in options]
        self._checkpoint.check_length(max(map(len, answers)))
        return [Target(tokens, len(start), len(tokens), ()) for tokens in answers]

    def _write(self, questions: Sequence[Question], control: Control) -> Outcomes:
        jobs = [self._job(question) for question in questions]
        probabilities = self._first_word_probabilities(questions)
        for i, written, seconds in self._decode(questions, jobs, control):
            own = probabilities.get((questions[i].context, questions[i].request.turn.options))
            request, reply = self._written_reply(questions[i], jobs[i], written, seconds)
            yield request, replace(reply, probabilities=own)

    def _first_word_probabilities(self, questions: Sequence[Question]) -> dict[Any, dict[str, float]]:
        """By context and options, for the questions that want them beside their text."""
        wanted = [one for one in questions if one.request.turn.prompt.always_score]
        distinct = list(dict.fromkeys((one.context, one.request.turn.options) for one in wanted))
        scores = self._scorer.option_logprobs([self._option_targets(*one) for one in distinct])
        return {one: _by_option(one[1], logprobs) for one, logprobs in zip(distinct, scores, strict=True)}

    def _written_reply(
        self, question: Question, job: Job, written: Written, seconds: float
    ) -> tuple[Request, Reply]:
        text = written.text
        if not question.lead:
            parsed = self._format.parse(question.prompt, text)
            text, question = parsed.text, replace(question, reasoning=parsed.reasoning)
        sent: dict[str, Any] = {"max_tokens": job.limit, "stop": job.stops}
        if job.openings:
            sent["openings"] = question.request.turn.prompt.openings
        return self._reply(
            question, seconds, text=text, finish=written.finish, sent=sent,
            input_tokens=len(job.start), output_tokens=written.tokens,
        )  # fmt: skip

    def _job(self, question: Question) -> Job:
        turn, start = question.request.turn, self._tokens(question.context)
        limit = token_limit(self._model, turn)
        self._checkpoint.check_length(len(start) + limit)
        stops = () if self._checkpoint.is_chat else turn.response.stop
        openings = None
        if turn.prompt.openings:
            targets = self._option_targets(question.context, turn.prompt.openings)
            words = [target.tokens[target.start : target.end] for target in targets]
            openings = Openings(words, self._checkpoint.word_boundaries)
        return Job(start, limit, stops, question.request.seed, openings, turn.prompt.is_greedy)

    def _decode(
        self, questions: Sequence[Question], jobs: Sequence[Job], control: Control
    ) -> Iterator[tuple[int, Written, float]]:
        """Each job's position, text and share of the time, a group at a time."""
        names = [question.request.turn.name for question in questions]
        decode = beam_search.search if self._model.beams else sampling.sample

        def likely_tokens(i: int) -> int:
            return math.ceil(jobs[i].limit * self._usage.get(names[i], 1))

        for group, predictor in self._grouper.for_writing(jobs, likely_tokens):
            if control.stop.is_set():
                return
            started = time.monotonic()
            texts = decode([jobs[i] for i in group], predictor, self._checkpoint)
            seconds = (time.monotonic() - started) / len(group)
            for i, written in zip(group, texts, strict=True):
                used = written.tokens / jobs[i].limit
                self._usage[names[i]] = 0.95 * self._usage.get(names[i], 1) + 0.05 * used
                yield i, written, seconds


def _by_option(options: Sequence[str], logprobs: torch.Tensor) -> dict[str, float]:
    return dict(zip(options, logprobs.exp().tolist(), strict=True))
