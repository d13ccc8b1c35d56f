"""Diverse beam search (Vijayakumar et al., 2016) with one beam to a group, for many prompts at once.

It gives the sequences of transformers 4.56.2, the last version to have it.
"""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from pystim.elicitation.backends.checkpoints import Checkpoint
from pystim.elicitation.backends.decoding import Job, Written
from pystim.elicitation.backends.token_tree import Predictor, Tokens

Candidates = list[tuple[int, float]]


@dataclass
class Beam:
    tokens: Tokens
    """With the prompt's, and with the end of text."""
    score: float = 0
    written: int = 0
    has_ended: bool = False


def search(jobs: Sequence[Job], predictor: Predictor, checkpoint: Checkpoint) -> list[Written]:
    """The best sequence for each job."""
    ranked = ranked_beams(jobs, predictor, checkpoint)
    return [
        job.read(best.tokens, checkpoint, has_ended=best.has_ended)
        for job, (best, *_) in zip(jobs, ranked, strict=True)
    ]


def ranked_beams(jobs: Sequence[Job], predictor: Predictor, checkpoint: Checkpoint) -> list[list[Beam]]:
    """Each job's beams, by their penalized log-probability per token."""
    width, ends = checkpoint.model.beams or 1, checkpoint.end_tokens()
    padding = checkpoint.network.generation_config.pad_token_id
    padding = min(ends, default=None) if padding is None else padding
    beams = [[Beam(job.start) for _ in range(width)] for job in jobs]
    for step in range(max(job.limit for job in jobs)):
        growing = [(job, own) for job, own in zip(jobs, beams, strict=True) if step < job.limit]
        sequences = list(dict.fromkeys(b.tokens for _, own in growing for b in own if not b.has_ended))
        if not sequences:
            break
        rows = dict(zip(sequences, predictor.next_logprobs(sequences), strict=True))
        for job, own in growing:
            candidates = {}
            for sequence in {beam.tokens for beam in own if not beam.has_ended}:
                # Earlier groups penalize fewer than `width` tokens, so no other can come out on top.
                top = job.permitted(sequence, rows[sequence]).topk(width + len(ends))
                candidates[sequence] = list(zip(top.indices.tolist(), top.values.tolist(), strict=True))
            _advance(own, candidates, checkpoint.model.diversity, ends, padding)
    return [sorted(own, key=lambda beam: -beam.score / beam.written) for own in beams]


def _advance(
    beams: list[Beam],
    candidates: dict[Tokens, Candidates],
    penalty: float,
    ends: Collection[int],
    padding: int | None,
) -> None:
    """Each group in turn takes its best token, less a penalty for each earlier group that took it."""
    taken: Counter[int | None] = Counter()
    for beam in beams:
        # As in transformers, a group counts as taking its best other token when it ends, then padding.
        if beam.has_ended:
            taken[padding] += 1
            continue
        options = [(logprob - penalty * taken[token], token) for token, logprob in candidates[beam.tokens]]
        gain, token = max(options)
        beam.tokens, beam.score, beam.has_ended = (*beam.tokens, token), beam.score + gain, token in ends
        beam.written += 1
        taken[max(option for option in options if option[1] not in ends)[1]] += 1
