import json
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from samples import pick, read_results, stored
from scipy import stats
from scripted_server import completion
from sklearn.metrics import adjusted_rand_score

import pystim
from pystim import PystimError
from pystim.paradigms.naming import colors
from pystim.paradigms.naming.annotate import read_terms

TERMS = ["Red", "Blue", "Grey", "Зелёный"]


def answers(source, seed, people=6, stimuli=24, noise=0.3):
    random = np.random.default_rng(seed)
    return pd.DataFrame(
        (source, f"p{person}", f"s{i}", TERMS[random.integers(4) if random.random() < noise else i % 4])
        for person in range(people)
        for i in range(stimuli)
    ).set_axis(["source", "participant", "stimulus", "label"], axis="columns")


def commonest(data):
    return data.groupby("stimulus")["label"].agg(lambda labels: min(labels.mode()))


def test_the_papers_indices_intervals_and_counts(references, report_of):
    rows = read_results(report := report_of("pystim analyze naming data:color-naming"))
    expected = pd.read_csv(references / "expected/perception.csv").set_axis(list("abcdef"), axis="columns")
    checked = 0
    for _, language, source, name, _, value in expected[expected["a"] == "color_naming"].to_numpy():
        where = {"source": source, "subset": language[:2]}
        if name.startswith("n_dominant"):
            assert pick(rows, analysis="dominant_count", term=name[11:].lower(), **where)["estimate"] == value
        elif source.startswith("gpt"):
            column = {"ari": "estimate", "ari_ci_low": "conf_low", "ari_ci_high": "conf_high"}[name]
            found = pick(rows, analysis="ari", reference="human", **where)[column]
            assert found == pytest.approx(value, abs=1e-5 if name == "ari" else 0.015)
        else:
            continue
        checked += 1
    assert checked == 28
    assert pick(rows, analysis="ties", source="human", subset="ru")["estimate"] == 14
    assert pick(rows, analysis="status", source="gpt-3.5", subset="en", term="unparsable")["n"] == 10
    assert (report / "figures/map_ru.pdf").exists()


def test_indices_and_their_jackknife_equal_scikit_learns():
    data = {name: answers(name, seed, noise=0.6) for seed, name in enumerate(["human", "one", "two"])}
    rows = pystim.analyze("naming", *data.values(), draws=100).tidy()
    people, one, two = (commonest(own).to_numpy() for own in data.values())

    def jackknifed(statistic):
        without = np.array([statistic(np.arange(24) != i) for i in range(24)])
        return statistic(np.full(24, True)), np.sqrt(23 * without.var())

    index, error = jackknifed(lambda kept: adjusted_rand_score(one[kept], people[kept]))
    assert pick(rows, analysis="ari", source="one", reference="human")["estimate"] == pytest.approx(index)
    over_stimuli = pick(rows, analysis="ari_stimuli", source="one", reference="human")
    assert over_stimuli["conf_low"] == pytest.approx(index - stats.t.ppf(0.975, 23) * error)
    gap, error = jackknifed(
        lambda kept: (
            adjusted_rand_score(two[kept], people[kept]) - adjusted_rand_score(one[kept], people[kept])
        )
    )
    assert pick(rows, analysis="ari_difference")["p_value"] == pytest.approx(
        2 * stats.t.sf(abs(gap / error), 23)
    )
    assert "participants" in pick(rows, analysis="split_half", source="human")["method"]
    assert "answers to each" in pick(rows, analysis="split_half", source="one")["method"]


@pytest.mark.slow
def test_halves_agree_as_much_as_two_samples_of_that_size():
    people = answers("human", 1, people=8, stimuli=400, noise=0.6).drop(columns="participant")
    halves = pick(pystim.analyze("naming", people, draws=100).tidy(), analysis="split_half")
    samples = [commonest(answers("human", seed, people=4, stimuli=3000, noise=0.6)) for seed in (2, 3)]
    assert halves["estimate"] == pytest.approx(adjusted_rand_score(*samples), abs=0.05)


def test_spellings_are_folded_and_ties_go_to_the_first_term():
    labels = ["GREY", "gray ", "Чёрный", "черный", "red", "blue", "NA", "null"]
    data = pd.DataFrame({"stimulus": list("aabbccdd"), "label": labels})
    result = pystim.analyze("naming", data, draws=100)
    assert list(result.files["dominant_terms.csv"]["label"]) == ["gray", "черный", "blue", "na"]
    assert pick(result.tidy(), analysis="ties")["estimate"] == 2
    assert pick(result.tidy(), analysis="agreement", term="c")["estimate"] == 0.5


def test_a_source_with_one_term_or_other_stimuli_says_so():
    stuck, elsewhere = answers("stuck", 1).assign(label="red"), answers("elsewhere", 2)
    elsewhere["stimulus"] += "x"
    result = pystim.analyze("naming", answers("human", 3), stuck, elsewhere, draws=100)
    rows = result.tidy()
    assert "constant" in pick(rows, analysis="ari", source="stuck", reference="human")["note"]
    assert np.isnan(pick(rows, analysis="ari", source="elsewhere", reference="human")["estimate"])
    assert any("matched by their labels" in note for note in result.notes)


def test_every_notation_gives_the_same_color():
    lab = [59.38, 9.96, -63.39]  # by the formulas of IEC 61966-2-1 and CIE 15, with the white of D65
    tables = [
        {"stimulus": ["#1E90FF"]},
        {"stimulus": ["rgb(30, 144, 255)"]},
        {"stimulus": ["x"], "Hex": ["1e90ff"]},
        {"R": [30], "G": [144], "B": [255]},
        {"r": [30 / 255], "g": [144 / 255], "b": [1]},
        {"stimulus": ["x"], "L*": lab[:1], "a*": lab[1:2], "b*": lab[2:]},
    ]
    for table in tables:
        code = pystim.read_trials("naming", pd.DataFrame(table).assign(label="blue"))["color"][0]
        assert colors.to_rgb(code) == pytest.approx((30, 144, 255), abs=0)
    with pytest.raises(PystimError, match=r"row 2: 'rgb\(300, 0, 0\)'.* is not a color"):
        pystim.read_trials("naming", pd.DataFrame({"color": ["#f00", "rgb(300, 0, 0)"], "label": "red"}))


def test_chips_are_found_by_coordinate_number_or_color(references):
    data = pd.DataFrame({"stimulus": ["A0", "141", "#F3F3F3"], "label": "white"})
    assert set(pystim.read_trials("naming", data, stimuli="data:wcs-chips")["stimulus"]) == {"A0"}


@pytest.mark.parametrize(
    ("reply", "terms", "label", "status"),
    [
        ("**Grey**.", TERMS, "gray", "ok"),
        ("The color #00ff00 is best described as зеленый", TERMS, "зеленый", "ok"),
        ("Не red, а ЗЕЛЁНЫЙ", TERMS, "зеленый", "ok"),
        ("red or blue", TERMS, "", "ambiguous"),
        ("It has no red. It is azure.", TERMS, "", "unparsable"),
        ("Blue 💙", [], "blue", "ok"),
        ("teal", TERMS, "", "unparsable"),
        ("Sky blue.", [], "sky blue", "ok"),
        ("The color #008080 is teal.", [], "teal", "ok"),
        ("I'd call it **dusty rose**, a muted pink.", [], "dusty rose", "ok"),
        ("Это бирюзовый.", [], "бирюзовый", "ok"),
        ("red, orange, pink", [], "", "ambiguous"),
        ("I'm sorry, I can't see colors.", [], "", "refused"),
        ("Not sure", [], "", "unparsable"),
    ],
)
def test_replies(reply, terms, label, status):
    row = pystim.annotate("naming", pd.DataFrame({"stimulus": ["x"], "reply": [reply]}), term=terms).iloc[0]
    assert (row["label"], row["status"]) == (label, status)


@pytest.mark.parametrize(
    "reply", ["Certainly.\nRed\nGrey/Gray\nBlue\nPink", "The basic terms are red, grey, and blue."]
)
def test_a_models_list_of_terms(reply):
    assert read_terms(reply, "stop", 3) == ["red", "grey", "blue"]


def write_study(server, design=""):
    Path("study.toml").write_text(
        f'paradigm = "naming"\nrepetitions = 4\n[design]\nstimuli = ["#ff0000", "rgb(0, 0, 255)"]\n{design}\n'
        f'[[models]]\nid = "openai:scripted"\nbase_url = "{server.url}"\ntemperature = 0.7\n',
        encoding="utf-8",
    )
    return "study.toml"


@pytest.mark.slow
def test_a_model_lists_its_terms_and_then_names_from_them(server):
    def respond(body):
        prompt = body["messages"][-1]["content"]
        if "#" not in prompt:
            return completion(
                "1. Red\n2. Grey\n3. gray\n4. Blue\n5. Teal" if "basic" in prompt else "синий, алый"
            )
        return completion("Red" if "#ff0000" in prompt else "Синий" if "цвет" in prompt else "navy")

    server.respond = respond
    study = write_study(server, 'language = ["en", "Russian"]')
    assert pystim.elicit(study, dry_run=True).models["calls"][0] == 2 + 16
    with pytest.raises(PystimError, match="Give the terms in the study file"):
        pystim.elicit(study, "run", shard="1/2")
    trials = pystim.annotate("naming", pystim.elicit(study, "run"))
    assert [body["temperature"] for body in server.requests[:3]] == [0, 0, 0.7]
    english = trials[(trials["language"] == "en") & (trials["task"] == "name")]
    assert json.loads(english["terms"].iloc[0]) == ["red", "grey", "blue", "teal"]
    assert list(english["attempts"]) == [1] * 4 + [10] * 4
    assert list(english["status"]) == ["ok"] * 4 + ["unparsable"] * 4
    prompts = [body["messages"][-1]["content"] for body in server.requests]
    orders = {found[1] for prompt in prompts if (found := re.match(r"Color words: (.*)\.", prompt))}
    assert len(orders) > 4
    assert {frozenset(order.split(", ")) for order in orders} == {frozenset(["red", "grey", "blue", "teal"])}

    pystim.elicit(study, "run")
    assert len(server.requests) == len(stored("run")) == 2 + 2 * 44
    result = pystim.analyze("naming", "run", draws=100)
    assert "temperature 0.7" in result.methods[0]
    assert any("only 4 terms in en" in note for note in result.notes)


def test_a_model_that_lists_no_terms_is_asked_no_more(server, caplog):
    server.respond = lambda body: completion("I'm sorry, I can't do that.")
    assert list(pystim.annotate("naming", pystim.elicit(write_study(server), "run"))["status"]) == ["refused"]
    assert "no usable reply" in caplog.text


def test_any_language_by_template(server):
    with pytest.raises(PystimError, match="For 'de', give a template"):
        pystim.load_study(write_study(server, 'language = "de"\nterms = "free"'))
    Path("de.txt").write_text("Wie heißt {stimulus}?", encoding="utf-16")
    study = write_study(server, 'language = "de"\nterms = "free"\ntemplate = "de.txt"\nnotation = "rgb"')
    assert pystim.elicit(study, dry_run=True).prompts == ["Wie heißt RGB(255, 0, 0)?"]


@pytest.mark.slow
def test_people_under_another_name_keep_their_participants_beside_a_run():
    students, model = answers("students", 1), answers("m", 2).assign(finish="stop")
    alone = pystim.analyze("naming", students, model.drop(columns="finish"), reference="students", draws=100)
    both = pystim.analyze(
        "naming", pd.concat([students.assign(finish=""), model]), reference="students", draws=100
    )
    where = {"analysis": "split_half", "source": "students"}
    assert pick(both.tidy(), **where)["estimate"] == pick(alone.tidy(), **where)["estimate"]
    assert "two halves of the reference's answers" in " ".join(both.answer)
