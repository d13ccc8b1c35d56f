"""How compatible servers differ, and which key may go to which."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from pystim.elicitation.study import Model
from pystim.errors import PystimError

OPENAI_HOST = "api.openai.com"
KNOWN_HOSTS = {
    OPENAI_HOST: "openai",
    "api.anthropic.com": "anthropic",
    "generativelanguage.googleapis.com": "gemini",
    "api.together.xyz": "together",
    "api.together.ai": "together",
}


@dataclass(frozen=True)
class Profile:
    neutral: Mapping[str, Any] = field(default_factory=dict)
    """What to send to turn off sampling limits that the server would otherwise apply unasked."""
    ignored: tuple[str, ...] = ()
    """Settings that it accepts and does not use."""
    unsent: tuple[str, ...] = ()
    """pystim's own defaults that it refuses or ignores."""
    caution: str = ""


PROFILES = {
    "openai": Profile(),
    "together": Profile(),
    "gemini": Profile(unsent=("seed",)),
    "vllm": Profile(neutral={"top_k": -1, "min_p": 0}),
    "llama.cpp": Profile(neutral={"top_k": 0, "min_p": 0}),
    "transformers": Profile(neutral={"top_k": 0}, ignored=("logprobs",)),
    "anthropic": Profile(ignored=("logprobs", "reasoning_effort"), unsent=("seed", "top_p")),
    "ollama": Profile(
        ignored=("top_k", "min_p"),
        caution="Ollama samples from the top 40 tokens and silently cuts prompts longer than its "
        "context. Change both in the model's Modelfile.",
    ),
    "other": Profile(
        caution="the server may apply a top-k or min-p of its own. Name its kind with `server` in "
        "the study file, so that pystim can turn them off."
    ),
}


def server_kind(model: Model) -> str:
    return model.server or KNOWN_HOSTS.get(model.host, "other")


def profile(model: Model) -> Profile:
    return PROFILES[server_kind(model)]


def check_settings(model: Model) -> None:
    """Refuse what this server is known to drop without a word."""
    kind = server_kind(model)
    dropped = [name for name in profile(model).ignored if getattr(model, name) is not None]
    if kind == "ollama" and model.length_field == "max_completion_tokens":
        dropped.append("length_field")
    if dropped:
        raise PystimError(f"{model.source}: {kind} ignores {dropped[0]}. Remove it from the study file.")
    if kind == "anthropic" and model.temperature > 1:
        raise PystimError(f"{model.source}: anthropic treats a temperature above 1 as 1. Lower it.")


def api_key(model: Model) -> str | None:
    """OPENAI_API_KEY is the default for OpenAI alone, and a study file cannot send it elsewhere."""
    at_openai = model.host == OPENAI_HOST
    variable = model.api_key_env or ("OPENAI_API_KEY" if at_openai else None)
    if variable is None:
        return None
    if variable == "OPENAI_API_KEY" and not at_openai and not model.on_this_machine:
        raise PystimError(
            f"{model.source}: OPENAI_API_KEY is not sent to {model.host}. Put that server's key "
            "in a variable of another name, and give the name as api_key_env."
        )
    key = os.environ.get(variable, "").strip()
    if not key or not key.isascii() or not key.isprintable():
        state = "holds characters that no key has" if key else "is not set"
        raise PystimError(f"{model.source}: the variable {variable} {state}. Set it to your API key.")
    return key
