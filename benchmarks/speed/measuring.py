"""Running one side of a comparison in a process of its own, and taking its time and peak memory."""

import contextlib
import functools
import json
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import psutil

from pystim.engine import pool
from pystim.engine.private import PrivateEngine

HERE = Path(__file__).parent
PYSTIM = (sys.executable, "-m", "pystim")
# boot, vegan, and what a plain `import pymer4` needs from conda-forge.
PEERS = (
    "r-boot", "r-vegan", "r-broom", "r-broom.mixed", "r-emmeans", "r-parameters", "r-performance", "r-report",
    "r-tibble", "joblib", "pyarrow", "scikit-learn",
)  # fmt: skip
CALL = """
import json, pkgutil, sys
sys.path.insert(0, sys.argv[1])
print("\\n" + json.dumps(pkgutil.resolve_name(sys.argv[2])(*json.loads(sys.argv[3]))))
"""


@dataclass(frozen=True)
class Side:
    seconds: float
    megabytes: float
    answer: Any


def _watch(process: psutil.Popen, done: threading.Event, sizes: list[int]) -> None:
    pause = 0.002
    while not done.wait(pause):
        with contextlib.suppress(psutil.Error):
            sizes.append(sum(one.memory_info().rss for one in (process, *process.children(recursive=True))))
        pause = min(0.1, pause * 1.2)


def whole(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Side:
    """From start to exit, with the memory of all its processes. The answer is what it printed."""
    done, sizes = threading.Event(), [0]
    with tempfile.TemporaryFile("w+") as output, tempfile.TemporaryFile("w+") as errors:
        started = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=output, stderr=errors, env=environment)
        threading.Thread(target=_watch, args=(process, done, sizes), daemon=True).start()
        _, status = os.waitpid(process.pid, 0)
        seconds = time.perf_counter() - started
        done.set()
        output.seek(0), errors.seek(0)
        if status:
            sys.exit(f"{command} failed:\n{errors.read()}")
        return Side(seconds, max(sizes) / 1e6, output.read())


def self_timed(command: Sequence[object], environment: Mapping[str, str] | None = None) -> Side:
    """For a program whose last line is its seconds and its answer, as a JSON array."""
    side = whole(command, environment)
    seconds, answer = json.loads(side.answer.splitlines()[-1])
    return replace(side, seconds=seconds, answer=answer)


def in_python(function: Callable[..., tuple[float, Any]], *arguments: object) -> Side:
    name = f"{function.__module__}:{function.__name__}"
    return self_timed([sys.executable, "-c", CALL, HERE, name, json.dumps(arguments)])


def in_r(script: str, *arguments: object) -> Side:
    engine = peer_engine()
    environment = engine.environment() | pool.WORKER_ENVIRONMENT | {"R_LIBS": _r_library()}
    code = f"source('{HERE / 'timing.R'}'); source('{HERE / 'areas' / script}')"
    return self_timed([engine.prefix / "bin" / "Rscript", "-e", code, *arguments], environment)


def timed(work: Callable[[], Any], times: int = 1) -> tuple[float, Any]:
    """The median of so many runs, and what the work returned."""
    runs = []
    for _ in range(times):
        started = time.perf_counter()
        answer = work()
        runs.append(time.perf_counter() - started)
    return sorted(runs)[times // 2], answer


def median_of(measure: Callable[[], Side], times: int) -> Side:
    return sorted((measure() for _ in range(times)), key=lambda side: side.seconds)[times // 2]


def install(*requirements: str) -> None:
    """Into the benchmark's scratch folder, and without what they depend on."""
    command = [sys.executable, "-m", "pip", "install", "--no-deps", "--target", ".", *requirements]
    subprocess.run(command, check=True, capture_output=True)


@functools.cache
def peer_engine() -> PrivateEngine:
    engine = PrivateEngine(PEERS)
    engine.install()
    return engine


@functools.cache
def _r_library() -> str:
    library = pool.r_installation()[1]
    pool.close()
    return str(library)
