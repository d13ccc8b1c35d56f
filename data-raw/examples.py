"""Elicit a bundled example from open models: `python data-raw/examples.py similarity`."""

import json
import logging
import sys
import tempfile
from pathlib import Path

import pystim
from pystim.api.inputs import examples
from pystim.elicitation.runs import read_run

# Per-option probabilities would make the example many times as large.
LEFT_OUT = ["probabilities", "mass", "model_version"]

logging.basicConfig(format="%(message)s")
logging.getLogger("pystim").setLevel(logging.INFO)
kind = sys.argv[1]
with tempfile.TemporaryDirectory() as scratch:
    run = pystim.elicit(Path(__file__).with_name(f"{kind}_example.toml"), scratch)
    trials = pystim.annotate(kind, run).drop(columns=LEFT_OUT, errors="ignore")
    _, record = read_run(run.folder)
del record["input"]
folder = examples()[kind]
trials.to_csv(folder / "trials.csv.gz", index=False, compression={"method": "gzip", "mtime": 0})
(folder / "run.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n")
