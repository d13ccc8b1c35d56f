"""Which sequences a local model computes together, and in which way."""

import functools
import math
from collections import deque
from collections.abc import Callable, Iterator, Sequence

import torch

from pystim.elicitation.backends.checkpoints import Checkpoint, shared_length
from pystim.elicitation.backends.decoding import Job
from pystim.elicitation.backends.kept_caches import KeptCaches
from pystim.elicitation.backends.predictors import (
    OneByOne,
    PaddedBatch,
    Predictor,
    Tokens,
    agrees_with_one_by_one,
    growing_cache,
)
from pystim.elicitation.backends.sight import Sight
from pystim.elicitation.backends.token_tree import TokenTree, takes_tree

# Each row of logits is as long as the vocabulary, so rows are what takes memory.
MOST_ROWS = 256
LARGEST_TREE = 8192
# Every token meets the whole tree in attention, so longer replies are quicker in rows of their own.
LONGEST_REPLY_IN_A_TREE = 64
CACHE_BYTES_WITHOUT_CUDA = 2 * 2**30


class Grouper:
    def __init__(self, checkpoint: Checkpoint) -> None:
        self._network, self._width = checkpoint.network, checkpoint.model.beams or 1
        self._config = config = self._network.config.get_text_config()
        has_tree = not checkpoint.is_masked and takes_tree(self._network)
        self._tree = TokenTree(self._network) if has_tree else None
        # Up to these lengths, length-dependent positions and local attention change nothing.
        rope = getattr(config, "rope_parameters", None) or {}
        self._longest_in_batch = rope.get("original_max_position_embeddings") or math.inf
        self._longest_in_tree = min(
            self._longest_in_batch, getattr(config, "sliding_window", None) or math.inf
        )
        # At this size, attention costs about as much as the rest of the model.
        self._tree_size = min(LARGEST_TREE, max(1024, 2 * config.hidden_size))
        self._kept = KeptCaches(self._network)
        self._is_continued = False
        self.sight: Sight | None = None
        """While a prompt with pictures is answered, what computes all of its sequences."""

    def start_turn(self, prompts: Sequence[Tokens]) -> None:
        """`prompts` are the turn's, if any of them goes on from an earlier one, and else empty."""
        self._is_continued = bool(prompts)
        self._kept.start_turn(prompts)

    def _keeps_caches(self, longest: int) -> bool:
        is_plain = self._tree is not None and self._width == 1 and longest < self._longest_in_tree
        return self._is_continued and is_plain and self._takes_kept_caches

    @functools.cached_property
    def _takes_kept_caches(self) -> bool:
        return agrees_with_one_by_one(KeptCaches(self._network), self._network, has_turns=True)

    def forget(self) -> None:
        if self._tree:
            self._tree.start(())

    def sharing(self, first: Tokens, longest: int) -> Predictor | None:
        """What computes the start that sequences share only once, if the architecture allows it."""
        if self.sight:
            return self.sight
        if self._keeps_caches(longest):
            return self._kept
        if not self._tree or longest >= self._longest_in_tree:
            return None
        self._tree.start(first)
        return self._tree

    def for_scoring(self, sequences: Sequence[Tokens], rows: Sequence[int]) -> Iterator[list[int]]:
        """Positions of the sequences, in groups of similar ones that fit one tree."""
        waiting = deque(sorted(range(len(sequences)), key=sequences.__getitem__))
        room = math.inf if self._keeps_caches(max(map(len, sequences), default=0)) else self._tree_size
        while waiting:
            yield _fill_tree(waiting, sequences, lambda _: 0, rows, room)

    def for_writing(
        self, jobs: Sequence[Job], likely_tokens: Callable[[int], int]
    ) -> Iterator[tuple[list[int], Predictor]]:
        """Positions of the jobs, in groups, each with what is to compute it."""
        starts = [job.start for job in jobs]
        waiting = deque(sorted(range(len(jobs)), key=starts.__getitem__))
        longest = max((len(job.start) + job.limit for job in jobs), default=0)
        while waiting:
            tree = self.sharing(starts[waiting[0]], longest)
            if self.sight:
                yield [waiting.popleft()], self.sight
            elif tree is self._kept:
                yield [waiting.popleft() for _ in range(min(MOST_ROWS, len(waiting)))], self._kept
            elif tree and likely_tokens(waiting[0]) <= LONGEST_REPLY_IN_A_TREE:
                # Growing sequences add one token each at a step, so it takes more of them to fill the cores.
                room = min(LARGEST_TREE, 3 * self._tree_size)
                rows = [self._width] * len(jobs)
                yield _fill_tree(waiting, starts, lambda i: self._width * likely_tokens(i), rows, room), tree
            elif longest < self._longest_in_batch and self._takes_padding:
                count = _even_share(len(waiting), self._most_rows(longest) // self._width)
                group = [waiting.popleft() for _ in range(count)]
                yield group, PaddedBatch(self._network, growing_cache() if tree else None)
            else:
                yield [waiting.popleft()], OneByOne(self._network)

    @functools.cached_property
    def _takes_padding(self) -> bool:
        return agrees_with_one_by_one(PaddedBatch(self._network), self._network)

    def _most_rows(self, length: int) -> int:
        return min(MOST_ROWS, self._cache_tokens() // length)

    @functools.cached_property
    def tokens_to_keep(self) -> int:
        """Of all the conversations that advance together. Found once, before their caches take the room."""
        # A cache has room to grow, and may be copied for a moment. On a GPU that must fit too.
        return self._cache_tokens() * 2 // 5 if self._network.device.type == "cuda" else self._cache_tokens()

    def _cache_tokens(self) -> int:
        config, device = self._config, self._network.device
        heads = getattr(config, "num_attention_heads", 1)
        head_size = getattr(config, "head_dim", None) or config.hidden_size // heads
        width = (getattr(config, "num_key_value_heads", None) or heads) * head_size
        bytes_per_token = 2 * config.num_hidden_layers * width * self._network.dtype.itemsize
        room = CACHE_BYTES_WITHOUT_CUDA
        if device.type == "cuda":
            torch.cuda.empty_cache()
            room = torch.cuda.mem_get_info(device)[0] // 2
        return room // bytes_per_token


def _even_share(count: int, most: int) -> int:
    """So that no small, slow group is left over."""
    return math.ceil(count / math.ceil(count / max(1, most)))


def _fill_tree(
    waiting: deque[int],
    sequences: Sequence[Tokens],
    growth: Callable[[int], int],
    rows: Sequence[int],
    room: float,
) -> list[int]:
    group = [waiting.popleft()]
    size, used_rows = growth(group[0]), rows[group[0]]
    while waiting:
        i = waiting[0]
        size += len(sequences[i]) - shared_length(sequences[group[-1]], sequences[i]) + growth(i)
        used_rows += rows[i]
        if size > room or used_rows > MOST_ROWS:
            break
        group.append(waiting.popleft())
    return group
