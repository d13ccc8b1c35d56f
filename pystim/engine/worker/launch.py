"""Start the worker as a package of its own, without putting pystim on the engine's path."""

import importlib
import os
import sys
import types
from pathlib import Path

if __name__ == "__main__":
    # R and its packages print to standard output, so the replies get a descriptor of their own.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)

    package = sys.modules["pystim_worker"] = types.ModuleType("pystim_worker")
    package.__path__ = [str(Path(__file__).parent)]
    importlib.import_module("pystim_worker.serve").serve(requests, replies)
