"""The study's images and sounds: checked, and kept in the store as each participant got them."""

import hashlib
import io
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import PIL.Image
from tinytag import TinyTag

from pystim.collect.store import Store
from pystim.errors import PystimError, listing
from pystim.inputs.text import read_bytes
from pystim.tasks.attachments import DAMAGE, FORMATS
from pystim.tasks.content import Image, Sound

TYPES = Image.TYPES | Sound.TYPES


def is_sound(name: str) -> bool:
    return Path(name).suffix.lower() in Sound.TYPES


def check_media(folder: Path, names: Iterable[str]) -> None:
    """A file's ending says little about whether a browser can show it."""
    broken = [name for name in sorted(names) if not _can_be_shown(folder / name)]
    if broken:
        raise PystimError(
            f"A browser cannot show {listing(broken)} in {folder}: the content is damaged, or is not what "
            "the ending says. Save images anew as PNG or JPEG, and sounds as WAV or MP3."
        )


def _can_be_shown(path: Path) -> bool:
    try:
        if is_sound(path.name):
            return bool(TinyTag.get(path).duration)
        with PIL.Image.open(io.BytesIO(read_bytes(path)), formats=FORMATS) as image:
            image.load()
    except (*DAMAGE, PIL.Image.DecompressionBombError):
        return False
    return True


class MediaLibrary:
    """A file that is changed becomes a new version, which those get who begin afterward."""

    def __init__(self, store: Store, folder: Path, names: Iterable[str]) -> None:
        self._store, self._folder = store, folder
        with store.transaction():
            for name in names:
                self._keep(name)
        kept = store.all("SELECT name, version FROM media")
        self._by_signature = {self._signature(name, version): (name, version) for name, version in kept}

    def changes(self) -> list[Any]:
        """The names and versions of the files that have been replaced."""
        sql = "SELECT name, max(version) FROM media WHERE version > 1 GROUP BY name ORDER BY name"
        return [list(row) for row in self._store.all(sql)]

    def address(self, name: str, started: float) -> str:
        """For a participant who began at that time. The name could give the condition away."""
        sql = "SELECT max(version) FROM media WHERE name = ? AND (version = 1 OR time <= ?)"
        version = self._store.one(sql, name, started)[0]
        # An adaptive script may show a file that no rehearsal came to.
        if version is None and (self._folder / name).is_file():
            self._keep(name)
        signature = self._signature(name, version or 1)
        self._by_signature[signature] = (name, version or 1)
        return f"media/{signature}"

    def fetch(self, signature: str) -> tuple[bytes, str] | None:
        """The content and its type."""
        name, version = self._by_signature.get(signature, ("", 0))
        kept = self._store.one("SELECT content FROM media WHERE name = ? AND version = ?", name, version)
        return (kept[0], TYPES[Path(name).suffix.lower()]) if kept else None

    def _keep(self, name: str) -> None:
        content = read_bytes(self._folder / name)
        sha256 = hashlib.sha256(content).hexdigest()
        versions = self._store.all("SELECT sha256 FROM media WHERE name = ? ORDER BY version", name)
        if not versions or versions[-1]["sha256"] != sha256:
            self._store.insert("media", name, len(versions) + 1, time.time(), sha256, content)

    def _signature(self, name: str, version: int) -> str:
        return self._store.signature(f"media {name}" if version == 1 else f"media {name} {version}")
