"""What an HTTP error means: try again, give up on this request, or stop the run and say why."""

import re
from collections.abc import Mapping
from typing import Any

from pystim.elicitation.backends.protocol import ErrorDetails
from pystim.elicitation.study import Model

FILTER_CODES = ("content_filter", "content_policy_violation")
OTHER_LENGTH_FIELD = {"max_tokens": "max_completion_tokens", "max_completion_tokens": "max_tokens"}


def is_transient(status: int, headers: Mapping[str, str]) -> bool:
    if (told := headers.get("x-should-retry")) in ("true", "false"):
        return told == "true"
    return status in (408, 409, 429) or status >= 500


def reason_to_stop(model: Model, status: int, error: ErrorDetails, sent: Mapping[str, Any]) -> str | None:
    """The remedy, if every other request would meet this error too."""
    # By code and never by wording, which some providers also use for limits that pass in a minute.
    if "insufficient_quota" in error.codes or status == 402:
        return "The account's credit is spent. Add credit."
    if status in (401, 403):
        variable = model.api_key_env or ("OPENAI_API_KEY" if model.base_url is None else None)
        if variable is None:
            return "The server wants a key. Put it in a variable, and give its name as api_key_env."
        return f"The server refused the key in {variable}. Check the key and what it may use."
    if status in (404, 405) or 300 <= status < 400:
        return "Check the model's id, its mode, and base_url, which usually ends in /v1."
    if status in (400, 422) and not _is_about_the_prompt(error):
        return _setting_remedy(model, error, sent)
    return None


def _is_about_the_prompt(error: ErrorDetails) -> bool:
    too_long = re.search(r"context.(length|window|size)", f"{error.codes} {error.message}")
    return bool(too_long) or error.parameter in ("messages", "prompt")


def _setting_remedy(model: Model, error: ErrorDetails, sent: Mapping[str, Any]) -> str | None:
    settings = [name for name in sent if name not in ("model", "messages", "prompt")]
    named = [word for word in [error.parameter, *re.findall(r"\w+", error.message)] if word in settings]
    if not named:
        return None
    name = named[0]
    if name in OTHER_LENGTH_FIELD:
        return f'Set length_field = "{OTHER_LENGTH_FIELD[name]}" for this model, or change max_tokens.'
    if name in model.extra:
        return f"Change {name} under `extra`, or remove it."
    if name in ("temperature", "top_p", "top_k", "min_p", "seed", "stop"):
        start = f"Change {name}, or remove it and add" if name in model.model_fields_set else "Add"
        return f'{start} omit = ["{name}"] to this model, which leaves it to the server.'
    return f"Change or remove {name.removeprefix('top_')} in the study file."
