"""The built-in languages."""

import functools
import tomllib
from typing import Any

from pystim.paradigms.naming.datasets import DATA


@functools.cache
def built_in() -> dict[str, dict[str, Any]]:
    return tomllib.loads((DATA / "languages.toml").read_text(encoding="utf-8"))


def code_of(language: str) -> str:
    """`en` for "English" and "EN". Other languages are only put in lower case."""
    name = language.casefold()
    return next((code for code, wording in built_in().items() if name in wording["names"]), name)
