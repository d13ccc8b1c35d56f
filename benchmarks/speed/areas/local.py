"""Few-shot similarity with 10 repetitions on a local model, beside a loop over `generate`.

Both sample free text at the same settings. Loading the model is left out on both sides.
"""

import json
import random
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

import numpy as np
from measuring import in_python, timed
from rows import Row, check_same, faster

import pystim
from pystim.elicitation.backends import open_local

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
STUDY = f"""
paradigm = "similarity"
repetitions = 10
design.domain = "taste"
[[models]]
id = "hf:{MODEL}"
temperature = 0.7
"""
# The loop takes too long for all trials, so it gets a random sample of them.
SAMPLE = 60


def stored(most: int, column: str) -> list:
    with closing(sqlite3.connect(f"{most}/run.sqlite")) as replies:
        return [value for (value,) in replies.execute(f"SELECT {column} FROM replies")]


def batched(most: int) -> tuple[float, float]:
    """Seconds and tokens for a trial."""
    Path("study.toml").write_text(f"{STUDY}max_tokens = {most}")
    study = pystim.load_study("study.toml")
    loading, _ = timed(lambda: open_local(study.settings.models[0], Path()), 3)
    seconds, _ = timed(lambda: pystim.elicit(study, str(most)))
    tokens = stored(most, "output_tokens")
    return (seconds - loading) / len(tokens), np.mean(tokens)


def loop(most: int) -> tuple[float, float]:
    import torch
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    network = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)

    def generate(request: str) -> int:
        prompt = tokenizer(json.loads(request)["prompt"], return_tensors="pt", add_special_tokens=False)
        output = network.generate(**prompt, do_sample=True, temperature=0.7, top_k=0, max_new_tokens=most)
        return output.shape[1] - prompt.input_ids.shape[1]

    torch.manual_seed(1)
    requests = random.Random(1).sample(stored(most, "sent"), SAMPLE)
    seconds, tokens = timed(lambda: list(map(generate, requests)))
    return seconds / SAMPLE, np.mean(tokens)


def run() -> Iterator[Row]:
    for most, remark in ((5, ""), (32, ", the default")):
        ours, theirs = in_python(batched, most), in_python(loop, most)
        # Random texts cannot be equal, but they must be as long.
        check_same(ours, theirs, share=0.15)
        work = f"A similarity trial on SmolLM2-135M, up to {most} tokens{remark}"
        yield faster(work, ours, "a loop over `generate`", theirs, 15)
