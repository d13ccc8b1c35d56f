"""Studies that are made from data frames."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import ratings, stored

import pystim

GPT2 = "hf:openai-community/gpt2"
RATING = {"template": "Rate: {sentence}", "response": "rating", "models": GPT2}


def items():
    sentences = ["=1+1", 'Two\nlines, "quoted"', "NA", "-é", "007", "'=x"]
    return pd.DataFrame({"item": np.repeat([1, 2, 3], 2), "condition": ["a", "b"] * 3, "sentence": sentences})


def test_the_written_file_asks_the_same_and_resumes_the_run(server):
    hosted = pystim.model("openai:m", base_url=server.url, extra={"tier": {"name": "flex"}}, temperature=0.7)
    study = pystim.study("experiment", items=items(), **RATING | {"models": hosted}, repetitions=np.int64(2))
    pystim.elicit(study, "run")
    asked = {request["messages"][0]["content"] for request in server.requests}
    assert asked == {f"Rate: {sentence}" for sentence in items()["sentence"]}

    path = pystim.write_study(study, "new folder/study.toml")
    assert tomllib.loads(path.read_text())["models"][0]["extra"] == {"tier": {"name": "flex"}}
    assert pystim.elicit(path, dry_run=True).hashes == pystim.elicit(study, dry_run=True).hashes
    pystim.elicit(path, "run")
    assert len(server.requests) == len(stored("run")) == 12


@pytest.mark.parametrize(
    ("kind", "key", "table", "word"),
    [
        ("similarity", "stimuli", {"label": ["zebra", "yak"]}, "zebra"),
        ("naming", "stimuli", {"stimulus": ["#123456", "#654321"]}, "#123456"),
        ("association", "cues", {"cue": ["zebra", "yak"]}, "zebra"),
        ("affordance", "objects", {"object": ["zither", "yo-yo"], "size_cm": [80, 6]}, "zither"),
        ("continuation", "verbs", {"verb": ["zapped"], "verb_class": ["SE"]}, "zapped"),
    ],
)
def test_a_data_frame_stands_for_any_designs_table(kind, key, table, word):
    study = pystim.study(kind, models=GPT2, **{key: pd.DataFrame(table)})
    assert word.lower() in " ".join(pystim.elicit(study, dry_run=True).prompts).lower()


def test_mistakes_name_arguments_and_rows():
    with pytest.raises(pystim.PystimError, match=r"^items, row 7 repeats item '3' .* after row 5\."):
        pystim.study("experiment", items=items().iloc[[0, 1, 2, 3, 4, 5, 4]], **RATING)
    with pytest.raises(pystim.PystimError, match=r"^study: unknown key 'scales'. Did you mean 'scale'"):
        pystim.study("experiment", items=items(), scales=(1, 5), **RATING)
    with pytest.raises(pystim.PystimError, match="stimuli has a missing value"):
        pystim.study("similarity", stimuli=pd.Series(["a", None]), models=GPT2)
    with pytest.raises(pystim.PystimError, match="needs models"):
        pystim.study("similarity", stimuli=["a", "b"])
    with pytest.raises(pystim.PystimError, match="Did you mean 'temperature'"):
        pystim.model(GPT2, temprature=0)


def test_writing_loses_nothing_and_leaves_no_file_that_cannot_run():
    study = pystim.study("experiment", items=items(), **RATING)
    Path("items.csv").write_text("mine")
    with pytest.raises(pystim.PystimError, match=r"would replace 'items\.csv'"):
        pystim.write_study(study, "study.toml")
    assert Path("items.csv").read_text() == "mine" and not Path("study.toml").exists()
    pystim.write_study(study, "study.toml", overwrite=True)
    pystim.write_study(study, "study.toml")

    Path("prompt.txt").write_text("Rate: {sentence}")
    with_file = pystim.study("experiment", items=items(), **RATING | {"template": Path("prompt.txt")})
    with pytest.raises(pystim.PystimError, match="copy what it names there"):
        pystim.write_study(with_file, "elsewhere/study.toml")
    assert not Path("elsewhere").exists()


def test_a_categoricals_first_level_is_the_baseline():
    ordered = items().astype({"condition": pd.CategoricalDtype(["unused", "b", "a"])})
    assert pystim.study("experiment", items=ordered, **RATING).settings.design["factors"] == ["condition=b"]


def test_a_key_is_not_shown():
    hosted = pystim.model("openai:m", base_url="http://127.0.0.1:9", extra={"api_key": "very-secret-key"})
    assert "very-secret" not in repr(hosted) + repr(
        pystim.study("similarity", stimuli=["a", "b"], models=hosted)
    )


def test_a_run_knows_its_kind_and_a_keyword_names_a_source(server):
    hosted = pystim.model("openai:m", base_url=server.url)
    run = pystim.elicit(pystim.study("similarity", stimuli=list("abc"), models=hosted), "run")
    people = ratings("anyone", 1, 2, list("abc")).drop(columns="source")
    people.to_csv("people.csv", index=False)
    trials = pystim.read_trials(run, human=people, children="people.csv", shared_ids="different")
    assert list(trials["source"].unique()) == ["m", "human", "children"]
    assert "name" not in people.attrs
    with pytest.raises(pystim.PystimError, match="Only a run knows its kind"):
        pystim.analyze(people)
    with pytest.raises(pystim.PystimError, match="The option join takes a file"):
        pystim.analyze(run, join=people)


def test_a_tilde_is_the_home_folder_in_every_path(server, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    hosted = pystim.model("openai:m", base_url=server.url)
    Path(tmp_path, "home").mkdir()
    pystim.write_study(pystim.study("similarity", stimuli=list("abc"), models=hosted), "~/study.toml")
    pystim.elicit(pystim.load_study("~/study.toml"), "~/run")
    assert len(pystim.read_trials("~/run")) == len(server.requests) > 0
    assert not Path("~").exists()
