"""Time and peak memory for reading a table of ratings, by size and format, beside pandas."""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

SIZES = {
    "csv": (500_000, 5_000_000),
    "parquet": (500_000, 5_000_000),
    "jsonl": (100_000, 1_000_000),
    "xlsx": (20_000, 200_000),
}
PANDAS = {
    "csv": "read_csv(path)",
    "parquet": "read_parquet(path)",
    "jsonl": "read_json(path, lines=True)",
    "xlsx": "read_excel(path)",
}
MEASURE = """
import sys, time, pandas, pystim
from pathlib import Path
path, _ = sys.argv[1], pystim.read_trials
start = time.process_time()
total = {}["rating"].sum()
peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
print(time.process_time() - start, int(peak.split()[1]) / 1e3, total)
"""


def measure(code: str, path: Path) -> list[float]:
    done = subprocess.run(
        [sys.executable, "-c", MEASURE.format(code), path], capture_output=True, text=True, check=True
    )
    return [float(word) for word in done.stdout.split()]


def write(size: int, path: Path) -> None:
    random = np.random.default_rng(1)
    labels = np.array([f"word {n}" for n in range(500)], object)
    frame = pd.DataFrame({"source": "human", "participant": np.arange(size) // 200})
    frame = frame.assign(
        a=random.choice(labels, size),
        b=random.choice(labels, size),
        rating=random.integers(0, 101, size) / 100,
    )
    if path.suffix == ".jsonl":
        frame.to_json(path, orient="records", lines=True)
    else:
        {".csv": frame.to_csv, ".parquet": frame.to_parquet, ".xlsx": frame.to_excel}[path.suffix](
            path, index=False
        )


with tempfile.TemporaryDirectory() as folder:
    for ending, sizes in SIZES.items():
        for size in sizes:
            write(size, path := Path(folder, f"ratings.{ending}"))
            ours, theirs = (
                measure("pystim.read_trials('similarity', path)", path),
                measure(f"pandas.{PANDAS[ending]}", path),
            )
            assert np.isclose(ours[2], theirs[2])
            print(
                f"{ending}, {size:,} rows: pystim {ours[0]:.1f} s, {ours[1]:,.0f} MB; pandas "
                f"{theirs[0]:.1f} s, {theirs[1]:,.0f} MB",
                flush=True,
            )
