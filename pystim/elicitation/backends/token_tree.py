"""Next-token log-probabilities for many sequences, computing every shared prefix only once."""

import inspect
from collections.abc import Sequence
from typing import Any, Protocol

import torch
import transformers

Tokens = tuple[int, ...]


class Predictor(Protocol):
    def start(self, first: Tokens) -> None:
        """Forget earlier sequences, except what the next ones, such as `first`, can use."""

    def next_logprobs(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        """One row over the vocabulary for each of the distinct sequences."""


class TokenTree:
    """Holds all sequences as one tree in one key-value cache.

    Each token attends only to its ancestors and has its depth as its position, so it is computed as
    if its sequence stood alone. Unlike in a padded batch, a shared prefix is neither computed nor
    copied per sequence.
    """

    def __init__(self, network: Any) -> None:
        self._network = network
        self._cache = transformers.DynamicCache()
        self._tokens: list[int] = []
        self._paths: list[Tokens] = []
        self._children: dict[tuple[int, int], int] = {}

    def start(self, first: Tokens) -> None:
        # The first sequence that was added is the tree's trunk, and lies at the start of the cache.
        keep = 0
        for node, token in enumerate(first[:-1]):
            if self._children.get((node - 1, token)) != node:
                break
            keep += 1
        if keep == 0:
            self._cache = transformers.DynamicCache()
        elif keep < len(self._tokens):
            self._cache.crop(keep - len(self._tokens))
        del self._tokens[keep:], self._paths[keep:]
        self._children = {(node - 1, token): node for node, token in enumerate(self._tokens)}

    def _add(self, sequence: Tokens, known: int) -> int:
        node = -1
        for depth, token in enumerate(sequence, start=1):
            child = self._children.get((node, token))
            # The cache holds no logits, so a last token that is already in it is computed again.
            if child is None or (child < known and depth == len(sequence)):
                child = len(self._tokens)
                self._children.setdefault((node, token), child)
                self._tokens.append(token)
                self._paths.append((*(self._paths[node] if node >= 0 else ()), child))
            node = child
        return node

    @torch.inference_mode()
    def next_logprobs(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        known = len(self._tokens)
        ends = [self._add(sequence, known) - known for sequence in sequences]
        paths, device, dtype = self._paths[known:], self._network.device, self._network.dtype
        depths = torch.tensor([len(path) for path in paths])
        mask = torch.full((len(paths), len(self._tokens)), torch.finfo(dtype).min, dtype=dtype)
        rows = torch.arange(len(paths)).repeat_interleave(depths)
        mask[rows, torch.tensor([node for path in paths for node in path])] = 0
        logits = self._network(
            input_ids=torch.tensor([self._tokens[known:]], device=device),
            position_ids=(depths - 1)[None].to(device),
            attention_mask=mask[None, None].to(device),
            use_cache=True,
            logits_to_keep=torch.tensor(ends, device=device),
            **{cache_keyword(self._network): self._cache},
        ).logits[0]
        return logits.float().log_softmax(-1).cpu()


class OneByOne:
    """For architectures that take no tree: each sequence alone, reusing its own cache as it grows."""

    def __init__(self, network: Any) -> None:
        self._network = network
        self._caches: dict[Tokens, Any] = {}

    def start(self, first: Tokens) -> None:
        self._caches = {}

    @torch.inference_mode()
    def next_logprobs(self, sequences: Sequence[Tokens]) -> torch.Tensor:
        earlier, self._caches, rows = self._caches, {}, []
        keyword = cache_keyword(self._network)
        for sequence in sequences:
            cache = earlier.pop(sequence[:-1], None) or self._caches.pop(sequence[:-1], None)
            tokens = sequence if cache is None else sequence[-1:]
            output = self._network(
                input_ids=torch.tensor([tokens], device=self._network.device),
                use_cache=True,
                **({} if cache is None else {keyword: cache}),
            )
            self._caches[sequence] = output.get("cache", output.get("past_key_values"))
            rows.append(output.logits[0, -1].float().log_softmax(-1).cpu())
        return torch.stack(rows)


def cache_keyword(network: Any) -> str:
    """transformers 5 renamed this argument along the way."""
    return "cache" if "cache" in inspect.signature(network.forward).parameters else "past_key_values"


def takes_tree(network: Any) -> bool:
    """Whether the model lets its mask and positions be set, as a small trial must confirm."""
    layers = getattr(network.config.get_text_config(), "layer_types", None) or ()
    only_attention = set(layers) <= {"full_attention", "sliding_attention"}
    if not only_attention or not getattr(network, "_supports_attention_backend", False):
        return False
    steps = [[(5, 6, 7, 8), (5, 6, 9), (5, 10)], [(5, 6, 9, 11), (5, 10, 12)]]
    tolerance = 1e-3 if network.dtype == torch.float32 else 0.5
    tree, alone = TokenTree(network), OneByOne(network)
    try:
        return all(
            torch.allclose(tree.next_logprobs(step), alone.next_logprobs(step), rtol=0, atol=tolerance)
            for step in steps
        )
    except (TypeError, ValueError, RuntimeError, AttributeError, IndexError):
        return False
