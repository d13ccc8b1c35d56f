"""pystim's own R package, installed into a library keyed by a hash of its source."""

import hashlib
import shutil
import subprocess
import tempfile
from pathlib import Path

from filelock import FileLock

from pystim import settings
from pystim.engine.locate import Interpreter
from pystim.errors import EngineError


def source_root() -> Path:
    """The copy inside a wheel, or the checkout when pystim is installed as editable."""
    package = Path(__file__).resolve().parents[1]
    return package / "_r" if (package / "_r").is_dir() else package.parent


def _source_files() -> list[Path]:
    root = source_root()
    return [
        root / "DESCRIPTION",
        root / "NAMESPACE",
        root / "inst" / "CITATION",
        *sorted((root / "R").glob("*.R")),
    ]


def ensure_library(interpreter: Interpreter, r_home: str, r_version: str) -> Path:
    digest = hashlib.sha256(f"{r_home} {r_version}".encode())
    for path in _source_files():
        digest.update(path.name.encode() + path.read_bytes())
    library = settings.cache_dir() / "r-libraries" / digest.hexdigest()[:16]
    if library.exists():
        return library
    try:
        library.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(library.parent / "install.lock"):
            if not library.exists():
                _install(interpreter, Path(r_home), library)
    except OSError as error:
        raise EngineError(
            f"Cannot install pystim's R package in {library.parent}: {error}. "
            "Set PYSTIM_CACHE_DIR to a folder that you can write to."
        ) from error
    return library


def _install(interpreter: Interpreter, r_home: Path, library: Path) -> None:
    with tempfile.TemporaryDirectory(dir=library.parent) as scratch:
        source, staged = Path(scratch, "source"), Path(scratch, "library")
        for folder in ("R", "inst"):
            (source / folder).mkdir(parents=True)
        staged.mkdir()
        for path in _source_files():
            shutil.copyfile(path, source / path.relative_to(source_root()))
        command = [str(r_home / "bin" / "R"), "CMD", "INSTALL", "--no-docs", "--no-test-load"]
        done = subprocess.run(
            [*command, f"--library={staged}", str(source)],
            env=interpreter.environment,
            capture_output=True,
            text=True,
        )
        if done.returncode:
            raise EngineError(
                f"R could not install pystim's R package:\n{done.stderr.strip()[-800:]}\n"
                "Run `pystim doctor` to see what is missing."
            )
        staged.rename(library)
