"""Drawing from log-probabilities with exactly the limits that the study states."""

import random

import torch

from pystim.elicitation.study import Model


def cumulative_weights(logprobs: torch.Tensor, model: Model) -> torch.Tensor:
    logprobs = logprobs.double()
    if model.temperature == 0:
        return (torch.arange(len(logprobs)) >= logprobs.argmax()).double()
    weights = ((logprobs - logprobs.max()) / model.temperature).exp()
    if model.top_k and model.top_k < len(weights):
        weights[weights < weights.topk(model.top_k).values[-1]] = 0
    if model.top_p < 1:
        ordered, order = weights.sort(descending=True)
        weights[order[ordered.cumsum(0) - ordered >= model.top_p * ordered.sum()]] = 0
    if model.min_p:
        weights[weights < model.min_p] = 0
    return weights.cumsum(0)


def draw(cumulative: torch.Tensor, stream: random.Random) -> int:
    """Each request has its own stream, so its reply does not depend on what it is batched with."""
    return int(torch.searchsorted(cumulative, stream.random() * cumulative[-1], right=True))
