"""The logits of the next token for many sequences, as rows of a batch or one at a time."""

import inspect
from collections.abc import Sequence
from typing import Any, Protocol

import torch
import transformers

Tokens = tuple[int, ...]

# A finished row is computed on in vain until so few are left, as dropping it copies the whole cache.
SHARE_OF_ROWS_IN_USE = 0.9


class Predictor(Protocol):
    def next_logits(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        """One row over the vocabulary for each of the distinct sequences, on the model's device."""


class OneByOne:
    """Works for any architecture: each sequence alone, reusing its own cache as it grows."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self._caches: dict[Tokens, Any] = {}

    @torch.inference_mode()
    def next_logits(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        earlier, self._caches, rows = self._caches, {}, []
        for sequence in sequences:
            cache = earlier.pop(sequence[:-1], None)
            if cache is None:
                row, self._caches[sequence] = self._from_the_start(sequence)
            else:
                row, self._caches[sequence] = self._after(cache, sequence[-1:])
            rows.append(row)
        return torch.stack(rows)

    def _from_the_start(self, sequence: Tokens) -> tuple[torch.Tensor, Any]:
        return self._after(None, sequence)

    def _after(self, cache: Any, new: Tokens) -> tuple[torch.Tensor, Any]:
        tokens = torch.tensor([new], device=self._network.device)
        logits, cache = forward(self._network, cache, input_ids=tokens, logits_to_keep=1)
        return logits[0, -1], cache


class PaddedBatch:
    """A row for each sequence, padded on the left. After the first step, each must be one token longer.

    Sequences that agree so far share a row, so a prompt is read once for all of its repetitions.
    """

    def __init__(self, network: Any, cache: Any = None) -> None:
        self._network, self._cache = network, cache
        self._row_of: dict[Tokens, int] = {}
        self._mask = torch.empty(0)

    @torch.inference_mode()
    def next_logits(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        tokens = self._extend(sequences) if self._row_of else self._begin(sequences)
        positions = (self._mask.cumsum(1) - 1).clamp(min=0)[:, -tokens.shape[1] :]
        logits, self._cache = forward(
            self._network, self._cache,
            input_ids=tokens, attention_mask=self._mask, position_ids=positions, logits_to_keep=1,
        )  # fmt: skip
        return logits[[self._row_of[sequence] for sequence in sequences], -1]

    def _begin(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        width, device = max(map(len, sequences)), self._network.device
        padding = [width - len(sequence) for sequence in sequences]
        self._row_of = {sequence: row for row, sequence in enumerate(sequences)}
        self._mask = torch.tensor([[0] * count + [1] * (width - count) for count in padding], device=device)
        padded = [(0,) * count + sequence for count, sequence in zip(padding, sequences, strict=True)]
        return torch.tensor(padded, device=device)

    def _extend(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        rows, device = [self._row_of[sequence[:-1]] for sequence in sequences], self._network.device
        has_branched = len(set(rows)) < len(rows)
        if has_branched or len(rows) < SHARE_OF_ROWS_IN_USE * len(self._mask):
            self._cache.reorder_cache(torch.tensor(rows, device=device))
            self._mask = self._mask[rows]
            rows = list(range(len(sequences)))
        self._row_of = dict(zip(sequences, rows, strict=True))
        self._mask = torch.nn.functional.pad(self._mask, (0, 1), value=1)
        tokens = [0] * len(self._mask)
        for sequence, row in self._row_of.items():
            tokens[row] = sequence[-1]
        return torch.tensor(tokens, device=device)[:, None]


def forward(network: Any, cache: Any, **inputs: Any) -> tuple[torch.Tensor, Any]:
    """The logits and the cache. Architectures differ in what they take, and in what they call their cache."""
    taken = inspect.signature(network.forward).parameters
    inputs = {name: value for name, value in inputs.items() if name in taken}
    name = next((name for name in ("cache", "cache_params") if name in taken), "past_key_values")
    output = network(**inputs, use_cache=True, **({} if cache is None else {name: cache}))
    return output.logits, output.get(name)


def agrees_with_one_by_one(predictor: Predictor, network: Any, *, has_turns: bool = False) -> bool:
    """A short trial, as not every architecture heeds a mask and positions."""
    steps: list[list[Tokens]] = [
        [(55, 56, 57, 58), (55, 56, 59), (55, 60)],
        [(55, 56, 59, 61), (55, 60, 62), (55, 60, 63)],
        [(55, 60, 63, 64)],
    ]
    if has_turns:  # several tokens come at once
        steps.append([(55, 60, 63, 64, 65, 66), (55, 56, 67, 68)])
    is_exact = network.dtype == torch.float32 and not getattr(network, "is_quantized", False)
    alone = OneByOne(network)
    try:
        for step in steps:
            ours, theirs = (one.next_logits(step).float().log_softmax(-1) for one in (predictor, alone))
            errors = (ours - theirs).abs()
            # In low precision, rounding alone moves single tokens far.
            if not (errors.max() < 1e-3 if is_exact else errors.mean(-1).max() < 0.25):
                return False
    except (TypeError, ValueError, RuntimeError, AttributeError, IndexError):
        return False
    return True


def growing_cache() -> Any:
    """For models whose layers are all plain attention."""
    cache = transformers.DynamicCache()
    cache.layer_class_to_replicate = _GrowingLayer
    return cache


class _GrowingLayer(transformers.DynamicLayer):  # type: ignore[misc]
    """Keeps room for further tokens, where transformers would copy the whole cache at each step."""

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> tuple[Any, Any]:
        if not self.is_initialized:
            self.lazy_initialization(keys, values)
            self._room: dict[str, torch.Tensor] = {}
        for name, new in (("keys", keys), ("values", values)):
            setattr(self, name, self._appended(name, new))
        return self.keys, self.values

    def _appended(self, name: str, new: torch.Tensor) -> torch.Tensor:
        old, room = getattr(self, name), self._room.get(name)
        start = old.shape[-2] if old.numel() else 0
        end = start + new.shape[-2]
        # Reordering the rows moves them out of their room.
        if room is None or room.data_ptr() != old.data_ptr() or end > room.shape[-2]:
            room = self._room[name] = new.new_empty(*new.shape[:-2], end + end // 4 + 16, new.shape[-1])
            if start:
                room[..., :start, :] = old
        room[..., start:end, :] = new
        return room[..., :end, :]
