"""Few-shot similarity with 10 repetitions on a local model, beside a loop over `generate`.

Both sample free text at the same settings. Loading the model is left out on both sides.
"""

import json
import random
import sqlite3
import tempfile
import time
from contextlib import closing
from pathlib import Path

import torch
import transformers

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


def ours(folder: Path, settings: str) -> tuple[float, list[dict], float]:
    (folder / "study.toml").write_text(STUDY + settings)
    study = pystim.load_study(folder / "study.toml")
    open_local(study.settings.models[0], folder)
    started = time.perf_counter()
    open_local(study.settings.models[0], folder)
    loading, started = time.perf_counter() - started, time.perf_counter()
    pystim.elicit(study, folder)
    seconds = time.perf_counter() - started - loading
    with closing(sqlite3.connect(folder / "run.sqlite")) as run:
        sent, tokens = zip(*run.execute("SELECT sent, output_tokens FROM replies"), strict=True)
    return seconds / len(sent), list(map(json.loads, sent)), sum(tokens) / len(sent)


def loop(requests: list[dict]) -> tuple[float, float]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
    network = transformers.AutoModelForCausalLM.from_pretrained(MODEL, dtype=torch.float32)
    torch.manual_seed(1)
    tokens, started = 0, time.perf_counter()
    for request in requests:
        prompt = tokenizer(request["prompt"], return_tensors="pt", add_special_tokens=False)
        output = network.generate(
            **prompt, do_sample=True, temperature=0.7, top_k=0, max_new_tokens=request["max_tokens"]
        )
        tokens += output.shape[1] - prompt.input_ids.shape[1]
    return (time.perf_counter() - started) / len(requests), tokens / len(requests)


if __name__ == "__main__":
    for settings in ("max_tokens = 5", "max_tokens = 32"):
        with tempfile.TemporaryDirectory() as folder:
            fast, requests, our_tokens = ours(Path(folder), settings)
        slow, their_tokens = loop(random.Random(1).sample(requests, SAMPLE))
        print(
            f"{settings}, {len(requests)} trials: pystim {1000 * fast:.1f} ms a trial "
            f"({our_tokens:.1f} tokens), the loop {1000 * slow:.0f} ms ({their_tokens:.1f} tokens): "
            f"{slow / fast:.1f} times as fast"
        )
