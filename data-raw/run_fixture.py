"""Record a small run in the current format, which later versions must go on reading.

Run it once when the format changes, and keep the earlier formats' folders as they are.
"""

import contextlib
import sqlite3
import sys
import tempfile
from pathlib import Path

import pystim
from pystim.elicitation.store import FORMAT_VERSION

TESTS = Path(__file__).parents[1].resolve() / "tests/python"
sys.path.insert(0, str(TESTS))

from scripted_server import ScriptedServer, completion  # noqa: E402

out = TESTS / f"run_format_{FORMAT_VERSION}"
out.mkdir()
with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch), ScriptedServer() as server:
    server.script(*map(completion, ["hm", "0.1", "first reason", "0.2", "second", "0.3", "third"]))
    study = server.study(top="attempts = 2", design="explain = true", model="concurrency = 1")
    pystim.elicit(study, "run")
    (out / "study.toml").write_text(Path(study).read_text())
    dump = [*sqlite3.connect("run/run.sqlite").iterdump(), f"PRAGMA user_version = {FORMAT_VERSION};"]
    (out / "run.sql").write_text("\n".join(dump) + "\n")
