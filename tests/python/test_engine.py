import os
import re
import signal
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pandas as pd
import pytest
from conftest import ROOT
from samples import distances, reaction_times

import pystim
from pystim.engine import pool, private

pytestmark = pytest.mark.slow


def test_values_survive_the_trip_to_r():
    frame = pd.DataFrame(
        {
            "text": ["θ é 😀", "NA", None],
            "number": [0.1 + 0.2, float("nan"), -1e300],
            "factor": pd.Categorical(["z", None, "a"], ["z", "a"]),
        }
    )
    pd.testing.assert_frame_equal(pool.call("identity", x=frame), frame.astype({"factor": "str"}))
    assert pool.call("sapply", X=frame, FUN="levels")["factor"] == ["z", "a"]


def test_importing_and_help_load_nothing_heavy():
    code = (
        "import sys, pystim.cli\n"
        "for words in (['--help'], ['analyze', '--help']): pystim.cli.main(words, standalone_mode=False)\n"
        "print('loaded:', [m for m in ('pandas', 'numpy', 'torch', 'rpy2', 'pydantic') if m in sys.modules])"
    )
    output = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert "loaded: []" in output


def test_every_public_name_resolves():
    assert all(callable(getattr(pystim, name)) for name in pystim.__all__)


def test_both_packages_have_one_version():
    assert f"\nversion: {pystim.__version__}\n" in (ROOT / "CITATION.cff").read_text()
    assert re.search(r"Version: (.*)", (ROOT / "DESCRIPTION").read_text())[1] == pystim.__version__


def test_doctor_reports_a_working_engine_and_how_to_get_one(pystim_cli, monkeypatch, tmp_path):
    assert "fitted through pymer4" in pystim_cli("doctor").stdout
    monkeypatch.setenv("PYSTIM_CACHE_DIR", str(tmp_path))
    monkeypatch.setenv("PYSTIM_OFFLINE", "1")
    assert "Run `pystim setup`" in pystim_cli("doctor", status=1).stdout
    assert "PYSTIM_OFFLINE forbids" in pystim_cli("setup", status=2).stderr


def test_an_engine_without_rpy2_says_what_it_needs(start_pystim, monkeypatch):
    monkeypatch.setenv("PYSTIM_ENGINE", sys.executable)
    output, _ = start_pystim("doctor").communicate()
    assert "No module named 'rpy2'" in output
    assert "pymer4 0.9" in output


def test_an_interrupted_set_up_leaves_nothing(monkeypatch, tmp_path):
    monkeypatch.setenv("PYSTIM_CACHE_DIR", str(tmp_path))
    engine = private.PrivateEngine()

    def interrupted(*_):
        engine.python.parent.mkdir(parents=True)
        engine.python.touch()
        assert not engine.is_ready()
        raise KeyboardInterrupt

    monkeypatch.setattr(private, "from_conda_forge", interrupted)
    with pytest.raises(KeyboardInterrupt):
        engine.install()
    assert not engine.prefix.exists()


def test_a_crash_of_the_installer_counts_only_before_its_work_is_done(monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    fault = tmp_path / "sitecustomize.py"
    fault.write_text("import atexit, os; atexit.register(os.kill, os.getpid(), 9)")
    private.from_conda_forge("install", tmp_path / "zones", ["tzdata"], "time zones")
    assert (tmp_path / "zones/share/zoneinfo/UTC").exists()
    fault.write_text("import os; os.kill(os.getpid(), 9)")
    with pytest.raises(pystim.PystimError, match=r"installer was stopped \(Killed"):
        private.from_conda_forge("install", tmp_path / "more", ["tzdata"], "time zones")


def test_two_first_uses_at_once_build_one_working_engine(start_pystim, monkeypatch, tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("PYSTIM_CACHE_DIR", str(cache))
    for name in ("R_HOME", "R_LIBS", "LD_LIBRARY_PATH"):  # as a calling R leaves them
        monkeypatch.setenv(name, "/nowhere")
    outputs = [process.communicate()[0] for process in [start_pystim("setup") for _ in range(2)]]
    assert all("is ready" in output for output in outputs), outputs
    assert sum("Installing" in output for output in outputs) == 1
    subprocess.run(["rm", "-rf", cache], check=True)


def children(process):
    found = subprocess.run(["ps", "-A", "-o", "ppid=,pid="], capture_output=True, text=True).stdout
    return [int(pid) for parent, pid in map(str.split, found.splitlines()) if int(parent) == process.pid]


def is_running(pid):
    state = subprocess.run(
        ["ps", "-o", "stat=", "-p", str(pid)], capture_output=True, text=True
    ).stdout.strip()
    return bool(state) and not state.startswith("Z")


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGKILL])
def test_a_busy_worker_ends_with_its_parent(start_pystim, stop):
    reaction_times().to_csv("rt.csv", index=False)
    slow = ["--formula", "rt ~ a + (1 | participant)", "--interval", "bootstrap", "--draws", "100000"]
    process = start_pystim("analyze", "mixed", "rt.csv", *slow)
    while not (workers := children(process)):
        assert process.poll() is None
        time.sleep(0.1)
    time.sleep(4)
    process.send_signal(stop)
    assert "Traceback" not in process.communicate(timeout=60)[0]
    for _ in range(300):
        if not any(map(is_running, workers)):
            break
        time.sleep(0.1)
    assert not any(map(is_running, workers))


def test_a_wheel_built_from_the_sdist_works_outside_the_checkout(tmp_path):
    subprocess.run([sys.executable, "-m", "build", "--outdir", "dist", ROOT], check=True, capture_output=True)
    zipfile.ZipFile(next(Path("dist").glob("*.whl"))).extractall("site")
    distances(1).to_csv("x.csv")
    code = (
        "import pystim; print(pystim.__file__)\n"
        "print(len(pystim.read_trials('similarity', 'example:similarity')))\n"
        "print(pystim.analyze('mantel', 'x.csv', 'x.csv', out='r').tidy()['estimate'].round(6)[0])"
    )
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    output = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True).splitlines()
    assert output == [str(tmp_path / "site/pystim/__init__.py"), "13000", "1.0"]
