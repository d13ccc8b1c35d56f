import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import pick, stored
from scipy import stats
from scripted_server import completion

import pystim

PERSONAS = pd.DataFrame(
    {"id": ["ann", "bo", "cy"], "cohort": ["young", "old", "old"], "email": "a@example.org"}
)
ITEMS = pd.DataFrame({"item": [1, 2], "prompt": ["Rate one.", "Rate two."]})
PAIRS = pd.DataFrame({"item": [1], "good": ["Dogs bark."], "bad": ["Dogs barks."]})
DESIGNS = {
    "affordance": ({"actions": ["sit", "lift"]}, "chair, bed"),
    "association": ({"cues": ["math"]}, "1. number 3\n2. school 2\n3. logic 4"),
    "continuation": ({"language": "en", "name_pairs": 1}, "she was kind."),
    "experiment": ({"items": ITEMS, "response": "rating"}, "4"),
    "fluency": ({}, "dog, cat, cow"),
    "minimal-pairs": ({"pairs": PAIRS, "method": "asking"}, "A"),
    "naming": ({"stimuli": ["#ff0000", "#0000ff"], "terms": "own", "term_count": 2}, "red, blue"),
    "norms": ({"items": ["cat"], "dimensions": {"size": "How big is a {item}?"}}, "4"),
    "similarity": ({"stimuli": ["cat", "dog", "cow"]}, "0.5"),
}
OTHER_WORDINGS = {
    "affordance": {"list_length": 5},
    "association": {"scale": [1, 7]},
    "fluency": {"length": 9},
}


def study(server, kind, personas=PERSONAS, template="You are {id}, and {cohort}.", **settings):
    model = pystim.model("openai:m", base_url=server.url)
    return pystim.study(kind, models=model, personas=personas, persona_template=template, **settings)


@pytest.mark.parametrize("kind", DESIGNS)
def test_a_persona_is_a_participant_in_every_paradigm(server, kind):
    design, reply = DESIGNS[kind]
    server.respond = lambda _: completion(reply)
    run = pystim.elicit(study(server, kind, attempts=1, **design), "run")
    openings = [
        re.match(r"You are (\w+), and \w+\.\n\n", body["messages"][0]["content"]) for body in server.requests
    ]
    # The list of terms is the same for all.
    assert openings.count(None) == (kind == "naming")
    assert {opening[1] for opening in openings if opening} == {"ann", "bo", "cy"}
    trials = pystim.read_trials(run)
    assert set(trials["source"]) == {"m"} and "email" not in trials
    people = (
        trials.dropna(subset="cohort")
        .query("cohort != ''")
        .groupby("participant", observed=True)["cohort"]
        .first()
    )
    assert people[["ann", "bo", "cy"]].tolist() == ["young", "old", "old"]
    assert {"m (young)", "m (old)"} <= set(pystim.read_trials(run, split_by="cohort")["source"])


def test_personas_are_counterbalanced_and_more_of_them_keep_the_replies(server):
    personas = pd.DataFrame({"id": range(41), "cohort": ["young", "old"] * 20 + ["old"]})
    design = {"stimuli": ["cat", "dog", "cow"]}
    trials = pystim.read_trials(pystim.elicit(study(server, "similarity", personas[:40], **design), "run"))
    assert (trials.groupby(["a", "b"]).size() == 20).all()
    assert (trials.groupby(["a", "b"])["cohort"].nunique() == 2).all()
    run = pystim.elicit(study(server, "similarity", personas, **design), "run")
    assert len(server.requests) == len(stored(run)) == 3 * 41
    assert "answered as 41 personas" in " ".join(pystim.analyze(run, draws=100, permutations=9).methods)


def test_a_base_model_gets_the_persona_before_each_gap():
    model = pystim.model("hf:openai-community/gpt2")
    settings = {"personas": PERSONAS[:1], "persona_template": "I am {cohort}.", "actions": ["sit", "lift"]}
    run = pystim.elicit(pystim.study("affordance", models=model, **settings), "run")
    prompts = [json.loads(sent)["prompt"] for sent in stored(run)["sent"]]
    assert len(prompts) > 1 and all(prompt.startswith("I am young.\n\n") for prompt in prompts)


def test_the_variance_of_personas_and_of_people_is_in_the_test_of_their_difference():
    """Everyone's effect of cohort is the same in each item, so the test is Welch's over the participants."""
    random = np.random.default_rng(1)
    rows = pd.merge(pd.DataFrame({"participant": range(24)}), pd.DataFrame({"item": range(8)}), "cross")
    rows["cohort"] = np.where(rows["participant"] % 2, "old", "young")
    sources, errors = {}, []
    for name, spread in (("human", 1), ("model", 3)):
        levels = random.normal(0, spread, 24)
        sources[name] = rows.assign(response=levels[rows["participant"]] + random.normal(0, 0.05, len(rows)))
        errors.append(np.hypot(stats.sem(levels[::2]), stats.sem(levels[1::2])))
    sources["model"]["persona_id"] = rows["participant"]
    found = pystim.analyze("experiment", **sources, factor="cohort").tidy()
    assert pick(found, analysis="effect", source="model")["std_error"] == pytest.approx(errors[1], rel=0.02)
    assert pick(found, analysis="interaction")["std_error"] == pytest.approx(np.hypot(*errors), rel=0.02)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"template": "You are {age}."}, "no column 'age'"),
        ({"template": "You are someone."}, "must name a column"),
        ({"personas": PERSONAS.assign(id="ann")}, "row 2: 'ann' is there already"),
        ({"personas": PERSONAS.assign(cohort=["old", None, "old"])}, "row 2: 'cohort' is empty"),
        ({"personas": PERSONAS.assign(Response=1)}, "column 'Response', and so do the trials"),
    ],
)
def test_mistakes_are_refused_before_any_call(server, changes, message):
    with pytest.raises(pystim.PystimError, match=message):
        study(server, "experiment", **DESIGNS["experiment"][0], **changes)


def test_scores_have_no_personas_and_a_table_belongs_at_the_top():
    with pytest.raises(pystim.PystimError, match="scores texts"):
        pystim.study(
            "minimal-pairs", pairs=PAIRS, models="hf:gpt2", personas=PERSONAS, persona_template="{id}"
        )
    Path("study.toml").write_text('paradigm = "fluency"\n[design]\npersonas = "people.csv"\n')
    with pytest.raises(pystim.PystimError, match="move personas to the top"):
        pystim.load_study("study.toml")


def test_all_personas_take_turns_in_the_cells_of_form(server):
    server.respond = lambda _: completion("she was kind.")
    design = {"language": "en", "experiments": ["form"], "per_cell": 6, "max_per_cell": 6, "attempts": 1}
    trials = pystim.read_trials(pystim.elicit(study(server, "continuation", **design), "run"))
    assert trials["persona_id"].value_counts().tolist() == [len(trials) / 3] * 3


@pytest.mark.slow
def test_a_personas_repetitions_do_not_narrow_an_interval():
    animals = ["dog", "cat", "cow", "pig", "hen", "fox", "owl", "bee"]
    words = [(str(persona), word) for persona in range(6) for word in animals[: persona + 3]]
    once = pd.DataFrame(words, columns=["persona_id", "word"]).assign(source="m")
    rounds = [once.assign(participant=once["persona_id"] + mark) for mark in ("", " #2", " #3", " #4")]
    one, four = (
        pick(pystim.analyze("fluency", table).tidy(), analysis="words", source="m")
        for table in (rounds[0], pd.concat(rounds))
    )
    assert list(four[["conf_low", "conf_high"]]) == pytest.approx(list(one[["conf_low", "conf_high"]]))


@pytest.mark.parametrize("kind", ["affordance", "association", "fluency"])
def test_annotated_replies_keep_their_wordings_apart(server, kind):
    design, reply = DESIGNS[kind]
    server.respond = lambda _: completion(reply)
    model, wordings = pystim.model("openai:m", base_url=server.url), {"one": {}, "two": OTHER_WORDINGS[kind]}
    run = pystim.elicit(pystim.study(kind, models=model, wordings=wordings, attempts=1, **design), "run")
    direct, again = (pystim.read_trials(kind, given) for given in (run, pystim.annotate(kind, run)))
    assert set(direct["source"]) == {"m (one)", "m (two)"}
    assert again["source"].value_counts().to_dict() == direct["source"].value_counts().to_dict()


def test_each_persona_gets_both_directions_of_a_scale(server):
    server.respond = lambda _: completion("2")
    design = {"items": ITEMS[:1], "response": "rating", "anchors": ["odd", "fine"], "reverse": True}
    design |= {"template": "{prompt} {low_label} {high_label}", "persona_template": "You are {id}."}
    model = pystim.model("openai:m", base_url=server.url)
    made = pystim.study("experiment", models=model, personas=PERSONAS[:2], repetitions=4, **design)
    run = pystim.elicit(made, "run")
    assert pystim.read_trials(run).groupby("persona_id")["response"].mean().tolist() == [4, 4]
