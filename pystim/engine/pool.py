"""Calling the R package in worker processes, so that a crash of R is only an exception."""

import atexit
import contextlib
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from pystim import settings
from pystim.engine import r_package
from pystim.engine.locate import Interpreter, ensure_interpreter, find_interpreter
from pystim.engine.worker import wire
from pystim.errors import EngineError, PystimError

Arguments = Mapping[str, Any]

# One thread each: the workers already fill the cores, and results must not depend on their number.
WORKER_ENVIRONMENT = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "POLARS_MAX_THREADS": "1",
    "LANGUAGE": "en",
    "LC_ALL": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
}


class Worker:
    """One R process. It ends when its standard input closes, so it never outlives its parent."""

    def __init__(self, interpreter: Interpreter) -> None:
        self._log = tempfile.TemporaryFile()  # noqa: SIM115
        self.process = subprocess.Popen(
            [interpreter.python, "-P", str(Path(__file__).with_name("worker") / "launch.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=self._log,
            env=interpreter.environment | WORKER_ENVIRONMENT,
            start_new_session=True,  # Ctrl-C goes to the parent, which then stops the workers
        )
        self.interpreter = interpreter
        self._is_loaded = False

    def load(self) -> None:
        if self._is_loaded:
            return
        r = self.request({"do": "describe"})
        library = r_package.ensure_library(self.interpreter, r["home"], r["versions"]["R"])
        self.request({"do": "load", "library": str(library)})
        self._is_loaded = True

    def request(self, message: Mapping[str, Any]) -> Any:
        assert self.process.stdin and self.process.stdout
        try:
            wire.send(self.process.stdin, message)
            reply = wire.receive(self.process.stdout)
        except (EOFError, BrokenPipeError):
            raise self._stopped() from None
        if "error" not in reply:
            return reply["value"]
        if reply["by_user"]:
            raise PystimError(reply["error"].replace("\ni ", " "))  # "i" is R's bullet for a remedy
        raise EngineError(f"R failed: {reply['error']}\nRun `pystim doctor` to check the engine.")

    def _stopped(self) -> EngineError:
        code = self.process.wait()
        if code < 0:
            return EngineError(
                f"The R worker was killed (signal {-code}). Run the command again; if memory ran "
                "out, set PYSTIM_WORKERS=1 to use fewer R processes."
            )
        self._log.seek(0)
        last_words = self._log.read().decode(errors="replace").strip().splitlines()[-1:]
        return EngineError(
            f"The R worker ({self.interpreter.python}) stopped with status {code}. "
            f"{' '.join(last_words)}\nRun `pystim doctor` to check the engine."
        )

    def close(self) -> None:
        """Let an idle worker remove its temporary files; kill a busy one."""
        assert self.process.stdin and self.process.stdout
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        try:
            self.process.wait(timeout=0.5)
        except subprocess.TimeoutExpired:
            self.process.kill()
            self.process.wait()
        self.process.stdout.close()
        self._log.close()


class Pool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[Worker] = []

    def request_all(self, messages: Sequence[Mapping[str, Any]], workers: int | None = None) -> list[Any]:
        """Answer the messages on so many workers, or one for each core, keeping their order."""
        interpreter = ensure_interpreter()
        busy: set[Worker] = set()
        abandoned = threading.Event()

        def answer(message: Mapping[str, Any]) -> Any:
            with self._lock:
                if abandoned.is_set():
                    return None
                self._idle = [worker for worker in self._idle if worker.process.poll() is None]
                worker = self._idle.pop() if self._idle else Worker(interpreter)
                busy.add(worker)
            reusable = False
            try:
                worker.load()
                value = worker.request(message)
                reusable = True
                return value
            except PystimError as error:
                reusable = not isinstance(error, EngineError)
                raise
            finally:
                with self._lock:
                    busy.discard(worker)
                    if reusable:
                        self._idle.append(worker)
                if not reusable:
                    worker.close()

        with ThreadPoolExecutor(workers or settings.worker_count()) as threads:
            try:
                return list(threads.map(answer, messages))
            except BaseException:
                with self._lock:
                    abandoned.set()
                    for worker in busy:
                        worker.process.kill()
                raise

    def warm_up(self) -> None:
        if interpreter := find_interpreter():
            with self._lock:
                self._idle = self._idle or [
                    Worker(interpreter) for _ in range(min(2, settings.worker_count()))
                ]

    def close(self) -> None:
        with self._lock:
            workers, self._idle = self._idle, []
        for worker in workers:
            worker.close()

    def forget(self) -> None:
        """A forked child must not talk through its parent's pipes."""
        self._lock, self._idle = threading.Lock(), []


_pool = Pool()
atexit.register(_pool.close)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.forget)


def call_each(
    function: str, calls: Sequence[Arguments], *, pymer4: bool = False, workers: int | None = None
) -> list[Any]:
    """Call a function of the R package once per set of arguments, in parallel.

    Data frames, `wire.Matrix`, lists, dicts and scalars go both ways. An argument that is None is
    left out, so R's default holds. With `pymer4`, the function also gets a `fitter` argument.
    """
    return _pool.request_all(
        [
            {
                "do": "call",
                "function": function,
                "arguments": {name: value for name, value in call.items() if value is not None},
                "pymer4": pymer4,
            }
            for call in calls
        ],
        workers,
    )


def call(function: str, /, **arguments: Any) -> Any:
    return call_each(function, [arguments])[0]


def r_installation() -> tuple[Path, Path]:
    """R's home, and the library that holds pystim's R package."""
    r = _pool.request_all([{"do": "describe"}])[0]
    return Path(r["home"]), r_package.ensure_library(ensure_interpreter(), r["home"], r["versions"]["R"])


def warm_up() -> None:
    """Let R start while the caller reads its inputs."""
    _pool.warm_up()


def close() -> None:
    _pool.close()


def versions() -> dict[str, str]:
    return _pool.request_all([{"do": "describe"}])[0]["versions"]
