"""Record diverse beam search from transformers 4.56.2, for the tests and the benchmark.

Run it in an environment of its own, without pystim:

    pip install torch transformers==4.56.2 tokenizers==0.22.1 huggingface_hub==0.35.3
    python data-raw/beam_reference.py > tests/python/beam_reference.jsonl

Given a JSON file of prompts, it searches those instead and prints the winners and the seconds taken.
"""

import json
import sys
import time
from pathlib import Path

import transformers

MODEL = "openai-community/gpt2"
SEARCH = {"num_beams": 10, "num_beam_groups": 10, "diversity_penalty": 0.6, "early_stopping": True}
PROMPTS = [
    "Mary admired John because",
    "Peter fascinated Laura and so",
    "Susan worried about David,",
    "Bartholomew annoyed Wilhelmina because",
]

assert transformers.__version__ == "4.56.2"
tokenizer = transformers.AutoTokenizer.from_pretrained(MODEL)
network = transformers.AutoModelForCausalLM.from_pretrained(MODEL).eval()


def search(prompt, end=tokenizer.eos_token, openings=()):
    """The tokens of all ten sequences, best first, each up to and with its end token."""
    inputs = tokenizer(prompt, return_tensors="pt")
    length, end = inputs.input_ids.shape[1], tokenizer.convert_tokens_to_ids(end)
    words = [tokenizer(f" {word}").input_ids for word in openings]

    def permitted(_, tokens):
        new = tokens[length:].tolist()
        following = [word[len(new)] for word in words if len(word) > len(new) and word[: len(new)] == new]
        return following or list(range(len(tokenizer)))

    sequences = network.generate(
        **inputs, **SEARCH, do_sample=False, max_new_tokens=18, num_return_sequences=10, eos_token_id=end,
        pad_token_id=end, prefix_allowed_tokens_fn=permitted if openings else None,
    )  # fmt: skip
    written = [sequence[length:].tolist() for sequence in sequences]
    return [tokens[: tokens.index(end) + 1] if end in tokens else tokens for tokens in written]


if len(sys.argv) > 1:
    prompts = json.loads(Path(sys.argv[1]).read_text())
    search(prompts[0])
    started = time.perf_counter()
    winners = [tokenizer.decode(search(prompt)[0], skip_special_tokens=True) for prompt in prompts]
    print(json.dumps({"winners": winners, "seconds": time.perf_counter() - started}))
else:
    # GPT-2 rarely ends a text this early, so the period stands in to test groups that end.
    cases = [{"prompt": prompt, "end": end} for end in (tokenizer.eos_token, ".") for prompt in PROMPTS]
    cases += [
        {"prompt": PROMPTS[-1], "openings": words} for words in (["she", "Wilhelmina"], ["Bartholomew"])
    ]
    for case in cases:
        print(json.dumps(case | {"sequences": search(**case)}))
