"""The logits of the next token for many conversations, each of which keeps its cache from turn to turn.

The new tokens of all conversations go through the model as one row, with no padding. Only attention is
computed for each conversation apart, against its own cache.
"""

import bisect
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import torch
import transformers

from pystim.elicitation.backends.checkpoints import shared_length
from pystim.elicitation.backends.predictors import Tokens

ATTENTION = "pystim_kept_caches"
# More new tokens than this in one pass would only take more memory.
MOST_NEW_TOKENS = 2048


@dataclass(eq=False)
class _Cache:
    tokens: Tokens = ()
    protected: int = 0
    """So many tokens are its conversation's prompt. A reply or an option after them may be written over."""
    layers: dict[int, torch.Tensor] = field(default_factory=dict)
    """Each layer's keys and values, with room for more."""

    def start_of(self, length: int) -> "_Cache":
        layers = {layer: both[..., :length, :].clone() for layer, both in self.layers.items()}
        return _Cache(self.tokens[:length], length, layers)

    def extended(self, layer: int, new: torch.Tensor) -> torch.Tensor:
        """All of a layer's keys and values, once these are put after those of `tokens`."""
        start, end, room = len(self.tokens), len(self.tokens) + new.shape[-2], self.layers.get(layer)
        if room is None or end > room.shape[-2]:
            self.layers[layer] = new.new_empty(*new.shape[:-2], end + end // 4 + 64, new.shape[-1])
            if room is not None:
                self.layers[layer][..., :start, :] = room[..., :start, :]
        self.layers[layer][..., start:end, :] = new
        return self.layers[layer][..., :end, :]


@dataclass(frozen=True)
class _Span:
    """One conversation's part of the row."""

    cache: _Cache
    place: slice
    mask: torch.Tensor | None


def _attend(
    module: Any, query: torch.Tensor, key: torch.Tensor, value: torch.Tensor, _mask: Any, **settings: Any
) -> tuple[torch.Tensor, None]:
    both, outputs = torch.stack([key, value]), []
    for span in settings["spans"]:
        keys, values = span.cache.extended(module.layer_idx, both[..., span.place, :])
        # A large model's layers may be on several devices.
        mask = None if span.mask is None else span.mask.to(query.device)
        outputs.append(
            torch.nn.functional.scaled_dot_product_attention(
                query[..., span.place, :], keys, values, mask, is_causal=not span.cache.tokens,
                scale=settings.get("scaling"), enable_gqa=True,
            )
        )  # fmt: skip
    return torch.cat(outputs, dim=2).transpose(1, 2), None


transformers.AttentionInterface.register(ATTENTION, _attend)


def _nearest(sequence: Tokens, known: Sequence[_Cache]) -> tuple[_Cache, int]:
    """Of the sorted caches, the one that shares most with the sequence, and how many tokens that is."""
    # In sorted order, the longest shared start is a neighbor's.
    place = bisect.bisect(known, sequence, key=lambda cache: cache.tokens)
    shared = {cache: shared_length(cache.tokens, sequence) for cache in known[max(0, place - 1) : place + 1]}
    cache = max(shared, key=lambda one: (shared[one], shared[one] >= one.protected))
    return cache, shared[cache]


class KeptCaches:
    def __init__(self, network: Any) -> None:
        self._network = network
        self._caches: list[_Cache] = []

    def start_turn(self, prompts: Sequence[Tokens]) -> None:
        """Forget all that these prompts cannot use, before new conversations take more room."""
        if not self._caches:
            return
        known = sorted(self._caches, key=lambda cache: cache.tokens)
        needed: dict[_Cache, int] = {}
        for prompt in prompts:
            cache, shared = _nearest(prompt, known)
            needed[cache] = max(shared, needed.get(cache, 0))
        for cache, length in needed.items():
            # So a new conversation can take over the room of one that has ended.
            cache.protected = min(cache.protected, length)
        self._caches = list(needed)

    @torch.inference_mode()
    def next_logits(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        logits: dict[Tokens, torch.Tensor] = {}
        while waiting := sorted(set(sequences) - logits.keys()):
            batch = self._assigned(waiting)
            logits.update(zip(batch.values(), self._forward(batch), strict=True))
        return torch.stack([logits[sequence] for sequence in sequences])

    def _assigned(self, sequences: Sequence[Tokens]) -> dict[_Cache, Tokens]:
        """Those of the sorted sequences that one pass can take, each by its cache, cut to what they share."""
        known = sorted(self._caches, key=lambda cache: cache.tokens)
        batch: dict[_Cache, Tokens] = {}
        lengths: dict[_Cache, int] = {}
        last: Tokens = ()
        for sequence in sequences:
            if sum(len(own) - lengths[cache] for cache, own in batch.items()) > MOST_NEW_TOKENS:
                break
            # An option waits for its prompt's cache, so that the prompt is computed once.
            if last and sequence[: len(last)] == last:
                continue
            cache, length = self._cache_for(sequence, known)
            if cache not in batch:
                batch[cache], lengths[cache], last = sequence, length, sequence
        # Only now, as other sequences may have copied from them.
        for cache, length in lengths.items():
            cache.tokens = cache.tokens[:length]
        return batch

    def _cache_for(self, sequence: Tokens, known: Sequence[_Cache]) -> tuple[_Cache, int]:
        """The cache that it goes on from, and how many of its tokens can be used."""
        if not known:
            self._caches.append(_Cache())
            return self._caches[-1], 0
        cache, shared = _nearest(sequence, known)
        # A cache holds no logits, so the last token is always computed.
        length = min(shared, len(sequence) - 1)
        if shared < cache.protected:
            # It is another conversation's, which still needs all of it.
            cache = cache.start_of(length)
            self._caches.append(cache)
        return cache, length

    def _forward(self, batch: dict[_Cache, Tokens]) -> torch.Tensor:
        device, config = self._network.device, self._network.config.get_text_config()
        positions = [torch.arange(len(cache.tokens), len(own), device=device) for cache, own in batch.items()]
        tokens = [token for cache, own in batch.items() for token in own[len(cache.tokens) :]]
        ends, spans = list(accumulate(map(len, positions))), []
        for cache, own, end in zip(batch, positions, ends, strict=True):
            mask = None
            if cache.tokens and len(own) > 1:
                is_later = torch.arange(len(batch[cache]), device=device) > own[:, None]
                mask = is_later.to(self._network.dtype).masked_fill(is_later, -torch.inf)
            spans.append(_Span(cache, slice(end - len(own), end), mask))
        usual, config._attn_implementation = config._attn_implementation, ATTENTION
        try:
            output = self._network(
                input_ids=torch.tensor([tokens], device=device), position_ids=torch.cat(positions)[None],
                use_cache=False, logits_to_keep=[end - 1 for end in ends], spans=spans,
            )  # fmt: skip
        finally:
            config._attn_implementation = usual
        for cache, sequence in batch.items():
            # Replies and options grow by one token at a time, so several new ones are a prompt's.
            if len(sequence) - len(cache.tokens) > 1:
                cache.protected = len(sequence)
            cache.tokens = sequence
        return output.logits[0]
