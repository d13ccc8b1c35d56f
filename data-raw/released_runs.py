"""Record runs and people's answers in the current formats, which later versions must go on reading.

Run it once when a format changes, with the release that introduces it, and keep the earlier formats' files as
they are. Each study becomes one compressed JSON file with its folder's text files, a dump of each database,
and the trials that the release read from them.
"""

import contextlib
import gzip
import json
import sqlite3
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pystim
from pystim.elicitation.store import FORMAT_VERSION

TESTS = Path(__file__).parents[1].resolve() / "tests/python"
sys.path.insert(0, str(TESTS))

from collecting import Collector, Participant, any_answer  # noqa: E402
from scripted_server import ScriptedServer, completion  # noqa: E402

OUT = TESTS / f"run_format_{FORMAT_VERSION}"
FILES = {
    "items.csv": "item,condition,sentence,word\n"
    + "".join(f"{n},{c},The {c} dog {n} began to,bark\n" for n in (1, 2) for c in ("big", "small"))
    + "3,filler,It rained and it began to,snow\n",
    "lists.csv": "participant,word\n"
    + "".join(f"{p},{word}\n" for p in "ab" for word in ("cat", "dog" + p, "cow")),
}
ITEMS = 'items = "items.csv"\ntemplate = "{sentence}"\n'
OBJECTS = 'objects = ["cup", "bed"]\nactions = ["lift", "sit on"]\nconditions = ["own", "cat"]\n'
VERBS = 'verbs = { se = ["amazed"], es = ["feared"] }\nnames = { f = ["Ann"], m = ["Bob"] }\n'
COLORS = 'stimuli = ["#ff0000", "#0000ff"]\n'
ANIMALS = ["owl", "emu", "ant", "elk", "yak"]
SMALL, BASE = "hf:HuggingFaceTB/SmolLM2-135M-Instruct", "hf:distilbert/distilgpt2"

# The paradigm, its design, and the replies, which a hosted model gives in turn. "Hm" needs a second attempt.
HOSTED = {
    "similarity": ("similarity", 'stimuli = ["salt", "lime", "mint"]\nexplain = true', ["Hm", "0.2", "0.7"]),
    "naming": ("naming", COLORS + "term_count = 3", ["red, green, blue", "red", "blue"]),
    "experiment_lists": (
        "experiment",
        ITEMS + 'response = "rating"\npresentation = "list"\npersonas = { child = "You are eight." }',
        ["3", "Hm", "Hm", "6"],
    ),
    "experiment_wordings": (
        "experiment",
        ITEMS + 'response = "choice"\noptions = ["yes", "no"]\n[wordings.plain]\n'
        '[wordings.listed]\ntemplate = "{sentence}\\n{options}"',
        ["yes", "no", "Hm"],
    ),
    "affordance": ("affordance", OBJECTS, ["cup", "cup, bed", "25 cm", "none"]),
    "association": (
        "association",
        'cues = ["art"]\nassociates = 2',
        ["I cannot say.", "paint - 4\nfun - 5", "3"],
    ),
    "association_apart": (
        "association",
        'cues = ["art"]\nassociates = 2\nratings = "separate"',
        ["1. paint\n2. fun", "4", "5"],
    ),
    "continuation": (
        "continuation",
        VERBS + 'experiments = ["coreference", "coherence", "form"]\nper_cell = 1\nmax_per_cell = 2',
        ["she was kind.", "he was tall.", "because it rained."],
    ),
    "fluency": (
        "fluency",
        'tasks = ["list", "continue", "predict", "switch", "review"]\nlists = "lists.csv"\nlength = 3',
        ["owl, emu, ant", "yes", "elk"],
    ),
    "fluency_pairs": (
        "fluency",
        'tasks = ["pair"]\nlength = 4\nroles = [["inferred", "divergent"]]\npartner = "other"',
        ANIMALS,
    ),
}
# The paradigm, its design, and the model with its settings.
LOCAL = {
    "local_forced_choice": ("experiment", ITEMS + 'response = "rating"', f'"{SMALL}"\nforced_choice = true'),
    "local_surprisal": ("experiment", ITEMS + 'response = "surprisal"\ntarget = "{word}"', f'"{BASE}"'),
    "local_scores": ("fluency", 'tasks = ["score"]\nlists = "lists.csv"\nprefix = 2', f'"{BASE}"'),
    "local_cloze": ("affordance", OBJECTS, f'"{BASE}"'),
    "local_beams": ("continuation", VERBS + 'experiments = ["coreference"]', f'"{BASE}"\nbeams = 2'),
    "local_openings": (
        "continuation",
        VERBS + 'experiments = ["form"]\nper_cell = 1\nmax_per_cell = 1',
        f'"{BASE}"',
    ),
}
# The design and the [collect] of each paradigm's study for people.
PEOPLE = {
    "similarity": ('stimuli = ["salt", "lime", "mint"]', 'instructions = "Welcome."'),
    "naming": (COLORS + 'terms = ["red", "blue"]', ""),
    "experiment": (ITEMS + 'response = "rating"', ""),
    "affordance": (OBJECTS, ""),
    "association": ('cues = ["art"]\nassociates = 2', ""),
    "continuation": (VERBS + 'experiments = ["coreference"]', ""),
    "fluency": ('lists = "lists.csv"', 'tasks = ["list", "mark", "predict", "switch"]\nseconds = 1'),
}


def ask_hosted(kind: str, design: str, replies: list[str]) -> dict[str, Any]:
    with ScriptedServer() as server:
        server.respond = lambda _: completion(replies[(len(server.requests) - 1) % len(replies)])
        names = ["scripted", "other"] if "partner" in design else ["scripted"]
        write_study(
            kind, design, [f'"openai:{n}"\nbase_url = "{server.url}"\nconcurrency = 1' for n in names]
        )
        pystim.elicit("study.toml", "run")
        return {"base_url": server.url, "requests": server.requests, "replies": replies}


def ask_local(kind: str, design: str, model: str) -> dict[str, Any]:
    write_study(kind, design, [model])
    pystim.elicit("study.toml", "run")
    return {}


def write_study(kind: str, design: str, models: list[str]) -> None:
    listed = "".join(f"[[models]]\nid = {model}\n" for model in models)
    Path("study.toml").write_text(
        f'paradigm = "{kind}"\nrepetitions = 2\nattempts = 2\n[design]\n{design}\n{listed}'
    )


def ask_people(kind: str, design: str, collect: str) -> dict[str, Any]:
    """Two finish, and a third stops after one screen."""
    with Collector(kind, design, collect) as server:
        for screens in (100, 100, 1):
            person = Participant(server)
            while person.view["kind"] != "done" and person.view["step"] < screens:
                if person.view["kind"] == "timed_list":
                    person.answer(True, part=-1)
                    for part, word in enumerate(ANIMALS[:3], start=1):
                        person.answer(word, part=part, ms=100 * part)
                    time.sleep(1)
                assert person.answer(any_answer(person.view)) == 200, person.view
        return {"token": person.token, "screen": person.view}


def record(name: str, ask: Callable[..., dict[str, Any]], kind: str, *settings: Any) -> None:
    with tempfile.TemporaryDirectory() as scratch, contextlib.chdir(scratch):
        for file, text in FILES.items():
            Path(file).write_text(text)
        recorded = {"kind": kind} | ask(kind, *settings)
        recorded["files"] = FILES | {"study.toml": Path("study.toml").read_text()}
        recorded["databases"] = {path.name: dump(path) for path in Path("run").glob("*.sqlite")}
        recorded["trials"] = pystim.read_trials(kind, "run").to_csv(index=False)
    (OUT / f"{name}.json.gz").write_bytes(gzip.compress(json.dumps(recorded).encode(), mtime=0))


def dump(path: Path) -> str:
    with contextlib.closing(sqlite3.connect(path)) as connection:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        return "\n".join([*connection.iterdump(), f"PRAGMA user_version = {version};"])


OUT.mkdir(exist_ok=True)
for name, study in HOSTED.items():
    record(name, ask_hosted, *study)
for name, study in LOCAL.items():
    record(name, ask_local, *study)
for kind, study in PEOPLE.items():
    record(f"people_{kind}", ask_people, kind, *study)
