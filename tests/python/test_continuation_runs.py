"""Continuation studies, on real models and on a scripted server."""

import hashlib
import json
import re
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest
import torch
import transformers
from samples import pick
from scripted_server import completion

import pystim
from pystim import PystimError
from pystim.inputs import public
from pystim.paradigms.continuation import datasets

ITEMS = (
    'verbs = { se = ["amazed", "bored"], es = ["feared", "liked"] }\nnames = { f = '
    '["Ann", "Eve"], m = ["Bob", "Tom"] }'
)


def study(design, model, top=""):
    Path("study.toml").write_text(
        f'paradigm = "continuation"\n{top}\n[design]\n{design}\n[[models]]\n{model}\n'
    )
    return "study.toml"


def hosted(server):
    return f'id = "openai:scripted"\nbase_url = "{server.url}"'


@pytest.mark.slow
def test_a_local_run_crosses_the_factors_and_stores_the_pronouns_probabilities():
    design = f'{ITEMS}\nname_pairs = 1\nper_cell = 1\nconnectives = "because"'
    run = pystim.elicit(
        study(
            design,
            'id = "hf:openai-community/gpt2"\nbeams = 2\nbos = false\nmax_tokens = 5',
            "repetitions = 3",
        ),
        "run",
    )
    trials = pystim.read_trials("continuation", run)
    valid = trials[(trials["experiment"] != "form") | (trials["referent"] == trials["focus"])]
    assert valid["experiment"].value_counts().to_dict() == {"coreference": 8, "coherence": 8, "form": 8}
    tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    with torch.inference_mode():
        network = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
        logits = network(**tokenizer("Bob feared Ann because", return_tensors="pt")).logits[0, -1]
    he = logits[tokenizer(" he she").input_ids].softmax(0)[0].item()
    row = pick(trials, experiment="coreference", prompt="Bob feared Ann because")
    assert row["subject_probability"] == pytest.approx(he, abs=1e-4)


@pytest.mark.slow
def test_cells_are_asked_until_they_are_full_or_capped(server):
    def respond(body):
        pronoun, name, verb = re.search(
            r"words: (\w+), (\w+)\.\n\n\w+ (\w+)", body["messages"][0]["content"]
        ).groups()
        return completion(
            f"{name}'s dog barked." if verb in ("amazed", "feared", "liked") else f"{pronoun} was there."
        )

    server.respond = respond
    path = study(
        f'{ITEMS}\nexperiments = "form"\nconnectives = "because"\nper_cell = 2\nmax_per_cell = 7',
        hosted(server),
    )
    for shard in ("1/2", "2/2"):
        pystim.elicit(path, f"part{shard[0]}", shard=shard)
    run = pystim.elicit(path, pystim.merge(["part1", "part2"], "run"))
    # Every second trial of the four SE cells is valid, and none of the four ES cells.
    assert len(server.requests) == 4 * 4 + 4 * 7
    result = pystim.analyze("continuation", run)
    assert len(result.trials) == len(server.requests)
    assert list(pick(result.tidy(), analysis="shortfall", term="cause,se,object,f")[["n", "estimate"]]) == [
        4,
        0,
    ]
    assert list(pick(result.tidy(), analysis="shortfall", term="cause,es,object,f")[["n", "estimate"]]) == [
        7,
        2,
    ]
    assert any("lack 8 valid trials" in note for note in result.notes)
    assert not any("unfinished" in note for note in result.notes)


@pytest.mark.slow
def test_a_name_that_is_misread_fails_its_screening(server):
    def respond(body):
        prompt = body["messages"][0]["content"].rpartition("\n")[2]
        is_female = prompt.startswith(("Ann", "Eve")) and prompt != "Eve won because"
        return completion(f"{'she' if is_female else 'he'} was tired.")

    server.respond = respond
    run = pystim.elicit(study(f'{ITEMS}\nexperiments = ["names", "coreference"]', hosted(server)), "run")
    rows = pystim.analyze("continuation", run).tidy()
    assert rows.query("analysis == 'name_screening'").set_index("term")["estimate"].to_dict() == {
        "Ann": 0,
        "Eve": 1 / 20,
        "Bob": 0,
        "Tom": 0,
    }
    assert pick(rows, analysis="status", term="unreliable_name")["n"] == 16
    assert "unreliable_name" not in set(pystim.analyze("continuation", run, keep_names=True).tidy()["term"])


@pytest.mark.slow
def test_the_papers_design_has_the_papers_size(references):
    items = 'language = "de"\nverbs = "data:ic-german"\nnames = "data:ic-german"\nper_cell = 1000'
    for experiment, size in (("coreference", 6080), ("coherence", 3040), ("form", 16_000)):
        path = study(f'{items}\nexperiments = "{experiment}"', 'id = "hf:any"\nbeams = 10')
        assert list(pystim.elicit(path, dry_run=True).models["trials"]) == [size]


@pytest.mark.parametrize(
    ("design", "model", "message"),
    [
        ('verbs = ["amazed"]', "", "lists by kind"),
        ('names = { f = ["Ann"], m = ["Ann"] }', "", "'Ann' twice"),
        ('connectives = "weil"', "", "no connective of language 'en'"),
        ("name_pairs = 21", "", "only 20 pairs"),
        ("", "beams = 10\ntemperature = 0.7", "beam search does not sample"),
    ],
)
def test_mistakes_in_a_design_are_named(design, model, message):
    with pytest.raises(PystimError, match=message):
        pystim.load_study(study(design, f'id = "hf:any"\n{model}'))


def test_personal_data_in_a_download_never_reach_the_disk(server, monkeypatch):
    row = dict.fromkeys(datasets.COREFERENCE_COLUMNS, "kept") | {"Alter": "SECRET", "PLZ": "SECRET"}
    published = pd.DataFrame([row]).to_csv(sep=";", index=False).encode()
    checksums = {datasets.COREFERENCE: hashlib.sha256(published).hexdigest()}
    dataset = replace(
        datasets.IC_GERMAN, checksums=checksums, build=lambda paths: pd.read_csv(*paths.values(), sep=";")
    )
    server.files[f"/{dataset.repository}/{datasets.COREFERENCE}"] = published
    monkeypatch.setattr(public, "HOST", server.root)
    monkeypatch.setenv("PYSTIM_CACHE_DIR", "cache")
    monkeypatch.delenv("PYSTIM_DATA_DIR", raising=False)
    assert list(dataset.load().frame) == datasets.COREFERENCE_COLUMNS
    server.files.clear()
    assert json.dumps(dataset.load().record["warnings"]) == "[]"
    (cached,) = (path for path in Path("cache").rglob("*") if path.is_file())
    assert b"SECRET" not in cached.read_bytes()
