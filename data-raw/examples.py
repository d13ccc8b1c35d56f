"""Elicit a bundled example from open models: `python data-raw/examples.py similarity`.

The run stays in pystim's cache, so that a second call resumes it and only codes it again.
"""

import json
import logging
import sys
from pathlib import Path

import pystim
from pystim import settings
from pystim.api.inputs import examples
from pystim.elicitation.prompts import read_prompts
from pystim.elicitation.runs import read_run

# The probabilities of all options would make these examples many times as large.
LEFT_OUT = {
    "similarity": ["probabilities", "mass"],
    "naming": ["probabilities", "mass"],
    "experiment": ["probabilities", "mass"],
}

logging.basicConfig(format="%(message)s")
logging.getLogger("pystim").setLevel(logging.INFO)
kind = sys.argv[1]
run = pystim.elicit(
    Path(__file__).with_name(f"{kind}_example.toml"), settings.cache_dir() / "examples" / kind
)
trials = pystim.annotate(kind, run).drop(columns=["model_version", *LEFT_OUT.get(kind, [])], errors="ignore")
_, record = read_run(run.folder)
del record["input"]
record["prompts"] = read_prompts(run.folder)[1]
if "afforded" in trials:
    trials["afforded"] = trials["afforded"].map("{:.4g}".format)
folder = examples()[kind]
trials.to_csv(folder / "trials.csv.gz", index=False, compression={"method": "gzip", "mtime": 0})
(folder / "run.json").write_text(json.dumps(record, indent=1, ensure_ascii=False) + "\n")
