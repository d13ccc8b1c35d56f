"""The languages, and what the end of a prompt asks for."""

import functools
import re
import tomllib
from pathlib import Path
from typing import Any, Literal

DATA = Path(__file__).with_name("data")

Language = Literal["de", "en"]
GENDERS = ("f", "m")
VERB_CLASSES = ("se", "es")
CAUSE, CONSEQUENCE = "cause", "consequence"
# The connectives that may end a prompt: their language, and the bias that they bring out.
PROMPT_CONNECTIVES = {
    **dict.fromkeys(["weil", "da", "denn"], ("de", CAUSE)),
    **dict.fromkeys(["sodass", "so dass", "deshalb", "daher"], ("de", CONSEQUENCE)),
    **dict.fromkeys(["because", "since"], ("en", CAUSE)),
    **dict.fromkeys(["and so", "so", "and as a result", "as a result"], ("en", CONSEQUENCE)),
}
FUNCTION_WORDS = {
    "de": "er sie ihn ihm ihr ihre sein seine und nicht ist hatte mit zu der das dass weil als aber ein eine",
    "en": "he she him his they and not is had with to the that because when but a of who",
}
ENDING = re.compile(rf"\b({'|'.join(sorted(PROMPT_CONNECTIVES, key=len, reverse=True))})$")


@functools.cache
def built_in(language: str) -> dict[str, Any]:
    return tomllib.loads((DATA / "languages.toml").read_text(encoding="utf-8"))[language]


def other_gender(gender: str) -> str:
    return "m" if gender == "f" else "f"


def without_blank(prompt: str) -> str:
    """Without the dots or the line that stand for the answer on a questionnaire."""
    return re.sub(r"(?:\s*(?:\.{2,}|…|_+))*\s*$", "", prompt)


def connective_of(prompt: str) -> str:
    """The connective that ends the prompt, if any. Any word after a last comma is taken for one."""
    prompt = without_blank(prompt).lower().replace("ß", "ss")
    found = (
        ENDING.search(prompt) or re.search(r", (\w+)$", prompt) or re.search(r"\b(but|and|although)$", prompt)
    )
    return found[1] if found else ""


def guess_language(texts: list[str]) -> str | None:
    """None unless function words clearly favor one."""
    words = re.findall(r"\w+", " ".join(texts).lower())
    counts = {
        name: sum(map(set(listed.split()).__contains__, words)) for name, listed in FUNCTION_WORDS.items()
    }
    best = max(counts, key=counts.__getitem__)
    return best if counts[best] > 0.8 * sum(counts.values()) else None
