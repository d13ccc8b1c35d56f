"""What pystim reads from the environment."""

import functools
import os
import tempfile
from pathlib import Path

import platformdirs


def as_path(given: str | os.PathLike[str]) -> Path:
    """Outside a shell, nothing else makes ~ the home folder."""
    return Path(given).expanduser()


def cache_dir() -> Path:
    chosen = os.environ.get("PYSTIM_CACHE_DIR")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_cache_path("pystim")


def data_dir() -> Path | None:
    chosen = os.environ.get("PYSTIM_DATA_DIR")
    return Path(chosen).expanduser() if chosen else None


def offline() -> bool:
    return os.environ.get("PYSTIM_OFFLINE", "").lower() not in ("", "0", "false", "no")


def worker_count() -> int:
    """How many R processes may run at once. Each takes a few hundred MB, hence the cap."""
    chosen = os.environ.get("PYSTIM_WORKERS", "")
    if chosen.isdecimal() and int(chosen) > 0:
        return int(chosen)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min(cores or 1, 8)


def scratch_folder() -> Path:
    """It is removed when the process ends."""
    return Path(_temporary_folder().name)


@functools.cache
def _temporary_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="pystim-")
