"""Study files."""

import hashlib
import ipaddress
import itertools
import json
import tomllib
import urllib.parse
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from pystim.errors import PystimError, suggestion
from pystim.validation import Checked, T, as_tuple, validate

Server = Literal[
    "openai", "vllm", "llama.cpp", "ollama", "together", "gemini", "anthropic", "transformers", "other"
]  # fmt: skip
Omittable = Literal["temperature", "top_p", "top_k", "min_p", "seed", "stop"]

SAMPLING = ("temperature", "top_p", "top_k", "min_p", "forced_choice")
LOCAL_ONLY = ("forced_choice", "beams", "diversity", "bos", "revision", "dtype", "device")
HOSTED_ONLY = (
    "base_url", "api_key_env", "server", "reasoning_effort", "logprobs", "length_field", "omit",
    "extra", "requests_per_minute", "tokens_per_minute",
)  # fmt: skip
# These cannot change a reply, so changing them keeps the stored ones. Any other setting does not.
OPERATIONAL = {
    "name", "api_key_env", "concurrency", "requests_per_minute", "tokens_per_minute", "timeout",
    "retries", "price_input", "price_output", "device",
}  # fmt: skip
SET_BY_PYSTIM = (
    "model", "messages", "prompt", "n", "stream", "seed", "temperature", "top_p", "max_tokens",
    "max_completion_tokens", "logprobs", "top_logprobs", "stop",
)  # fmt: skip


class Model(Checked):
    """One [[models]] table. docs/study-files.md describes the keys."""

    id: str
    name: str | None = None
    mode: Literal["chat", "completion"] | None = None
    system: str | None = None
    temperature: float = Field(1.0, ge=0, le=2)
    top_p: float = Field(1.0, gt=0, le=1)
    top_k: int | None = Field(None, ge=1)
    min_p: float | None = Field(None, ge=0, le=1)
    max_tokens: int | None = Field(None, ge=1)

    forced_choice: bool = False
    beams: int | None = Field(None, ge=1, le=100)
    diversity: float = Field(0.6, gt=0)
    bos: bool = True
    revision: str | None = None
    dtype: Literal["float32", "bfloat16", "float16"] = "float32"
    device: str | None = None

    base_url: str | None = None
    api_key_env: str | None = None
    server: Server | None = None
    reasoning_effort: str | None = None
    logprobs: int | None = Field(None, ge=1, le=20)
    length_field: Literal["max_tokens", "max_completion_tokens"] | None = None
    omit: Annotated[tuple[Omittable, ...], BeforeValidator(as_tuple)] = ()
    extra: dict[str, Any] = Field(default={})
    concurrency: int = Field(8, ge=1, le=1024)
    requests_per_minute: float | None = Field(None, gt=0)
    tokens_per_minute: float | None = Field(None, gt=0)
    timeout: float = Field(600, gt=0)
    retries: int = Field(8, ge=0)
    price_input: float | None = Field(None, ge=0)
    price_output: float | None = Field(None, ge=0)

    @field_validator("id")
    @classmethod
    def _has_provider(cls, value: str) -> str:
        provider, _, name = value.partition(":")
        if provider not in ("openai", "hf") or not name:
            raise ValueError(
                f'{value!r} must be "openai:NAME" for any OpenAI-compatible server, or "hf:NAME" '
                "for a local Hugging Face model."
            )
        return value

    @field_validator("base_url")
    @classmethod
    def _is_plain_address(cls, value: str) -> str:
        parts = urllib.parse.urlsplit(value)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError('must be an address such as "http://127.0.0.1:8000/v1".')
        if parts.username or parts.password or parts.query:
            raise ValueError("may hold no password or query. Name a key's variable in api_key_env.")
        return value.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _is_not_the_key(cls, value: str) -> str:
        if not value.isidentifier() or (len(value) > 30 and not value.isupper()):
            raise ValueError('must name an environment variable, such as "MY_KEY", not hold the key.')
        return value

    @model_validator(mode="after")
    def _settings_apply(self) -> Self:
        foreign, kind = (HOSTED_ONLY, "openai:") if self.is_local else (LOCAL_ONLY, "hf:")
        if unusable := [key for key in foreign if key in self.model_fields_set]:
            raise ValueError(f"{unusable[0]} applies only to {kind} models. Remove it.")
        if self.beams and (unused := [key for key in SAMPLING if key in self.model_fields_set]):
            raise ValueError(f"beam search does not sample. Remove either beams or {unused[0]}.")
        if not self.beams and "diversity" in self.model_fields_set:
            raise ValueError("diversity is the penalty of a beam search. Add beams = 10, or remove it.")
        if clash := [key for key in self.extra if key in SET_BY_PYSTIM]:
            raise ValueError(f"extra may not hold {clash[0]}, which pystim sets itself.")
        if both := [key for key in self.omit if key in self.model_fields_set]:
            raise ValueError(f"{both[0]} is both set and in omit. Remove one.")
        if (self.price_input is None) != (self.price_output is None):
            raise ValueError("give both price_input and price_output, per million tokens.")
        return self

    @property
    def is_local(self) -> bool:
        return self.id.startswith("hf:")

    @property
    def model_name(self) -> str:
        return self.id.partition(":")[2]

    @property
    def source(self) -> str:
        return self.name or self.model_name.rstrip("/").rpartition("/")[2] or self.model_name

    @property
    def host(self) -> str:
        return urllib.parse.urlsplit(self.base_url or "https://api.openai.com").hostname or ""

    @property
    def on_this_machine(self) -> bool:
        try:
            return self.host == "localhost" or ipaddress.ip_address(self.host).is_loopback
        except ValueError:
            return False

    def answer_settings(self) -> dict[str, Any]:
        """What a reply depends on. Defaults are left out, so a new setting keeps old runs valid."""
        return self.model_dump(mode="json", exclude_defaults=True, exclude=OPERATIONAL)

    def cost(self, input_tokens: float, output_tokens: float) -> float:
        return (input_tokens * (self.price_input or 0) + output_tokens * (self.price_output or 0)) / 1e6


class StudySettings(Checked):
    paradigm: str
    repetitions: int = Field(1, ge=1)
    seed: int = Field(1, ge=0)
    attempts: int = Field(1, ge=1)
    budget: float | None = Field(None, ge=0)
    design: dict[str, Any] = Field(default={})
    wordings: dict[str, dict[str, Any]] = Field(default={})
    collect: dict[str, Any] = Field(default={})
    models: list[Model] = Field(default=[])

    @model_validator(mode="after")
    def _wordings_differ(self) -> Self:
        if isinstance(self.design.get("template"), list):
            raise ValueError("for several templates, give each its own table, as in [wordings.plain].")
        for (first, one), (second, other) in itertools.combinations(self.wordings.items(), 2):
            if self.design | one == self.design | other:
                raise ValueError(f"the wordings {first!r} and {second!r} are the same. Change or remove one.")
        if len(self.wordings) == 1 or not all(name.strip() for name in self.wordings):
            raise ValueError(
                "wordings needs two or more with names. An empty [wordings.NAME] is [design] as it is."
            )
        return self

    @model_validator(mode="after")
    def _models_differ(self) -> Self:
        if not self.models and not self.collect:
            raise ValueError("models is required. Add [[models]] with an id, or [collect] for people.")
        for position, model in enumerate(self.models):
            for earlier in self.models[:position]:
                if model.source == earlier.source:
                    raise ValueError(f"two models are called {model.source!r}. Give each a name.")
                if model.answer_settings() == earlier.answer_settings():
                    raise ValueError(
                        f"{earlier.source!r} and {model.source!r} are the same model with the same "
                        "settings. Remove one, and raise repetitions for more replies."
                    )
        return self


@dataclass(frozen=True)
class Study:
    settings: StudySettings
    name: str
    text: str
    folder: Path
    """What the paths in the file are relative to."""

    def design(self, keys: type[T]) -> T:
        return validate(keys, self.settings.design, f"{self.name}, [design]")


def study_hash(text: str) -> str:
    """That of `sha256sum`, for a file in UTF-8 with Unix line ends."""
    return hashlib.sha256(text.encode()).hexdigest()


def _check_layout(given: dict[str, Any], path: Path) -> None:
    """In TOML, a key belongs to the last heading above it, which is easily missed."""
    models = given.get("models", [])
    if isinstance(models, dict):
        raise PystimError(f"{path}: each model starts with [[models]], in double brackets.")
    if "design" not in given and (unknown := [key for key in given if key not in StudySettings.model_fields]):
        raise PystimError(
            f"{path}: unknown key {unknown[0]!r}. {suggestion(unknown[0], StudySettings.model_fields)} "
            "The paradigm's own settings go under the heading [design]."
        )
    for table in [given.get("design"), given.get("collect"), *(models if isinstance(models, list) else [])]:
        if strays := [key for key in StudySettings.model_fields if isinstance(table, dict) and key in table]:
            raise PystimError(f"{path}: move {strays[0]} to the top, above the first heading in brackets.")


def parse_study(text: str, path: Path) -> Study:
    try:
        given = tomllib.loads(text)
        json.dumps(given)
    except tomllib.TOMLDecodeError as error:
        raise PystimError(
            f"{path} is not valid TOML: {error}. Text needs straight quotation marks, a number a "
            "decimal point, and a Windows path / in place of \\."
        ) from None
    except TypeError:
        raise PystimError(f"{path} holds a date or time. Put quotation marks around it.") from None
    _check_layout(given, path)
    return Study(validate(StudySettings, given, str(path)), str(path), text, path.absolute().parent)
