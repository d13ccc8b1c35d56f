"""spaCy's language models, from conda-forge into the user's cache."""

import functools
import importlib.util
import logging
import shutil
import tempfile
from pathlib import Path
from typing import Any

from filelock import FileLock

from pystim import settings
from pystim.engine.private import from_conda_forge
from pystim.errors import EngineError, missing_extra

log = logging.getLogger(__name__)

# Pinned, as another version would code some sentences differently.
VERSION = "3.8.0"
MODELS = {"de": "de_core_news_md", "en": "en_core_web_md"}


def has_spacy() -> bool:
    return importlib.util.find_spec("spacy") is not None


def folder(language: str) -> Path:
    return settings.cache_dir() / "parsers" / f"{MODELS[language]}-{VERSION}"


def install(language: str) -> Path:
    """Download the model unless it is there. Safe to interrupt and to run twice at once."""
    target, name = folder(language), MODELS[language]
    if target.is_dir():
        return target
    if settings.offline():
        raise EngineError(
            f"spaCy's model {name} is not installed, and PYSTIM_OFFLINE forbids downloading it. "
            "Run `pystim setup` once without PYSTIM_OFFLINE."
        )
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{target}.lock"), tempfile.TemporaryDirectory(dir=target.parent) as scratch:
            if not target.is_dir():
                log.info("Downloading spaCy's model %s (about 40 MB), once.", name)
                from_conda_forge(
                    "unpack", Path(scratch), [f"spacy-model-{name}=={VERSION}"], f"spaCy's model {name}"
                )
                shutil.move(Path(scratch, "site-packages", name, target.name), target)
    except OSError as error:
        raise EngineError(
            f"Cannot install spaCy's model in {target.parent}: {error}. Set PYSTIM_CACHE_DIR to a folder "
            "that you can write to."
        ) from error
    return target


@functools.cache
def load(language: str) -> Any:
    if not has_spacy():
        raise missing_extra("text", "Coding sentences")
    import spacy

    return spacy.load(install(language), exclude=["ner", "lemmatizer", "senter"])
