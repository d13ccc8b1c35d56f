"""Diverse beam search on GPT-2, beside transformers 4.56.2, which is installed into a scratch environment.

Both search the same prompts with 10 groups for 18 tokens. Loading the model is left out on both sides.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from pystim.elicitation.backends import open_local
from pystim.elicitation.backends.base import Control
from pystim.elicitation.study import Model
from pystim.elicitation.trials import Request, Turn
from pystim.paradigms.continuation.languages import built_in

PEER = ["transformers==4.56.2", "tokenizers==0.22.1", "huggingface_hub==0.35.3"]
VERBS = built_in("en")["verbs"]
PROMPTS = [
    f"Mary {verb} John {end}" for verb in VERBS["se"][:6] + VERBS["es"][:6] for end in ("because", "and so")
]


def ours() -> tuple[list[str], float]:
    backend = open_local(Model(id="hf:openai-community/gpt2", beams=10, bos=False), Path())
    requests = [
        Request(f"{number:012x}", 1, ({"role": "user", "content": prompt},), Turn("reply", prompt, 18))
        for number, prompt in enumerate(PROMPTS)
    ]
    list(backend.generate(requests[:1], Control()))
    started = time.perf_counter()
    texts = {request.id: reply.text for request, reply in backend.generate(requests, Control())}
    return [texts[request.id] for request in requests], time.perf_counter() - started


def peer(folder: Path) -> tuple[list[str], float]:
    # Into a folder that comes first on the path, so that both sides use the same torch.
    install = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(folder), *PEER]
    subprocess.run(install, check=True, capture_output=True)
    (folder / "prompts.json").write_text(json.dumps(PROMPTS))
    script = Path(__file__).parents[1] / "data-raw" / "beam_reference.py"
    (folder / script.name).write_text(script.read_text())
    command = [sys.executable, str(folder / script.name), str(folder / "prompts.json")]
    answer = json.loads(subprocess.run(command, check=True, capture_output=True).stdout)
    return answer["winners"], answer["seconds"]


if __name__ == "__main__":
    our_texts, fast = ours()
    with tempfile.TemporaryDirectory() as scratch:
        their_texts, slow = peer(Path(scratch))
    same = sum(map(str.__eq__, our_texts, their_texts))
    print(
        f"{len(PROMPTS)} prompts, {same} with the same result: pystim {fast / len(PROMPTS):.2f} s a prompt, "
        f"transformers {slow / len(PROMPTS):.2f} s: {slow / fast:.1f} times as fast"
    )
