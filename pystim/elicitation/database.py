"""Opening the SQLite files of a run folder."""

import contextlib
import sqlite3
from collections.abc import Iterator
from pathlib import Path

from pystim.errors import PystimError


def format_of(connection: sqlite3.Connection) -> int:
    """0 for a file that has no tables yet."""
    return connection.execute("PRAGMA user_version").fetchone()[0]


@contextlib.contextmanager
def connected(path: Path, mode: str, newest_format: int) -> Iterator[sqlite3.Connection]:
    try:
        uri = f"{path.absolute().as_uri()}?mode={mode}"
        connection = sqlite3.connect(uri, 60, isolation_level=None, check_same_thread=False, uri=True)
        with contextlib.closing(connection):
            if (found := format_of(connection)) > newest_format:
                raise PystimError(
                    f"{path} has format {found}, and this pystim reads up to {newest_format}. Upgrade pystim."
                )
            yield connection
    except sqlite3.Error as error:
        raise PystimError(
            f"Cannot use {path}: {error}. Check the disk's free space and the folder's permissions, or "
            "restore the file from a copy."
        ) from error
