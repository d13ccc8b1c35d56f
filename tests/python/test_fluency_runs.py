"""Fluency studies: predictions, continuations, scores, pairs of models and reviews."""

import itertools
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
import transformers
from samples import pick
from scipy import stats
from scripted_server import completion

import pystim

QUICK = {"draws": 100, "permutations": 9}
PEOPLE = {
    "ann": "cat dog hamster shark whale cow",
    "bob": "dog cat lion tiger cow pig",
    "eve": "cow pig sheep cat dog shark",
    "tom": "lion tiger cat dog cow pig",
}


def study(design, *models, top=""):
    rows = [(name, word) for name, words in PEOPLE.items() for word in words.split()]
    pd.DataFrame(rows, columns=["participant", "word"]).to_csv("human.csv", index=False)
    tables = "".join(f"[[models]]\n{model}\n" for model in models)
    Path("study.toml").write_text(
        f'paradigm = "fluency"\n{top}\n[design]\nlists = "human.csv"\n{design}\n{tables}'
    )
    return "study.toml"


def hosted(server, name="scripted"):
    return f'id = "openai:{name}"\nbase_url = "{server.url}"'


def prompt_of(body):
    return body["messages"][-1]["content"]


@pytest.mark.slow
def test_predictions_are_scored_without_the_example_list(server):
    def respond(body):
        prompt = prompt_of(body)
        if "yes or no" in prompt:
            return completion("Yes." if re.search(r"so far: .*dog\n", prompt) else "no")
        return completion("**Pig**" if "saturated" in prompt else "dog")

    server.respond = respond
    design = 'tasks = ["predict", "switch"]\nstrategies = ["plain", "theory", "few-shot"]\nexamples = 1'
    result = pystim.run(study(design, hosted(server)), out="results", **QUICK)
    (example,) = {
        found[1]
        for body in server.requests
        if (found := re.search("Another person named: (.*)", prompt_of(body)))
    }
    scored = [words.split() for words in PEOPLE.values() if words != example.replace(",", "")]
    assert len(server.requests) == 2 * 3 * 5 * len(scored) == 90
    rows = result.tidy()
    for source, guess in (("scripted (plain)", "dog"), ("scripted (theory)", "pig")):
        assert pick(rows, analysis="accuracy", source=source)["estimate"] == pytest.approx(
            np.mean([words[1:].count(guess) / 5 for words in scored])
        )
    assert pick(rows, analysis="accuracy", source="2-gram")["n"] == 3
    stays = {
        "cat dog",
        "dog cat",
        "dog hamster",
        "shark whale",
        "cat lion",
        "lion tiger",
        "tiger cat",
        "cow pig",
        "pig sheep",
    }
    after_dog = [
        f"{a} {b}" not in stays for words in scored for a, b in itertools.pairwise(words) if a == "dog"
    ]
    assert pick(rows, analysis="switch_precision", source="scripted (plain)", term="switch")[
        "estimate"
    ] == pytest.approx(np.mean(after_dog))


@pytest.mark.slow
def test_a_table_of_predictions_gets_wilcoxon_friedman_and_holm():
    random = np.random.default_rng(1)
    steps = pd.MultiIndex.from_product([range(25), range(2, 32)], names=["target", "position"]).to_frame(
        index=False
    )
    chances = {
        ("human", ""): 0.1,
        ("model", "plain"): 0.12,
        ("model", "theory"): 0.25,
        ("model", "few-shot"): 0.2,
    }
    parts = [
        steps.assign(source=source, strategy=strategy, word="cat", hit=random.random(len(steps)) < chance)
        for (source, strategy), chance in chances.items()
    ]
    table = pd.concat(parts).assign(predicted=lambda rows: rows["hit"].map({True: "Cat", False: "dog"}))
    rows = pystim.analyze("fluency", table, **QUICK).tidy()
    human, *models = (part.groupby("target")["hit"].sum() for part in parts)
    assert pick(rows, analysis="accuracy_friedman")["statistic"] == pytest.approx(
        stats.friedmanchisquare(*models).statistic
    )
    theirs = stats.wilcoxon(models[1], human, correction=True)
    assert list(
        pick(rows, analysis="accuracy_wilcoxon", source="model (theory)", reference="human")[
            ["statistic", "p_value"]
        ]
    ) == pytest.approx(list(theirs))
    raw, holm = (
        rows.loc[rows["analysis"] == name, "p_value"]
        for name in ("accuracy_wilcoxon", "accuracy_wilcoxon_holm")
    )
    assert holm.min() == pytest.approx(6 * raw.min())


@pytest.mark.slow
def test_predictions_are_tied_to_the_right_list_and_position():
    people = pd.DataFrame(
        [("ann", name, i, word) for name, words in PEOPLE.items() for i, word in enumerate(words.split(), 1)],
        columns=["participant", "list", "position", "word"],
    ).assign(source="human")
    guesses = people.query("position > 1").rename(columns={"participant": "target"}).assign(source="model")
    rows = pystim.analyze("fluency", people, guesses.assign(predicted=guesses["word"]), **QUICK).tidy()
    assert list(pick(rows, analysis="accuracy")[["estimate", "n"]]) == [1, 4]
    marks = pystim.read_trials(
        "fluency", guesses.assign(predicted=["Yes.", "0.0", "stay", "no"] * 4 + ["1", "0", "1", "unsure"])
    )
    assert set(marks["task"]) == {"switch"}
    with pytest.raises(pystim.PystimError, match="rank of the predicted word"):
        pystim.read_trials(
            "fluency", people, guesses.assign(predicted="cat", position=guesses["position"] - 1)
        )


@pytest.mark.slow
def test_the_second_half_is_compared_with_the_repetition_control(server):
    server.respond = lambda body: completion(
        "1. eel\n2. ant\n3. dog\n4. cow\n5. bee\n6. elk"
        if "the 5 that" in prompt_of(body)
        else "shark, cow, whale"
    )
    result = pystim.analyze(
        "fluency", pystim.elicit(study('tasks = "continue"\nfirst = [1, 3]', hosted(server)), "run"), **QUICK
    )
    # From one word it names eel, ant, dog, cow, bee; from three, shark, cow, whale. Eve began with cow.
    expected = {
        ("jaccard", "first_word"): [1 / 5, 1 / 5, 0, 1 / 5],
        ("jaccard", "first_words"): [1, 1 / 5, 1 / 4, 1 / 5],
        ("same_ranks_jaccard", "first_word"): [1 / 4, 1 / 4, 1 / 4, 2 / 4],
        ("same_ranks_jaccard", "first_words"): [2 / 3, 1 / 4, 1 / 4, 1 / 5],
    }
    for (analysis, term), values in expected.items():
        assert pick(result.tidy(), analysis=analysis, term=term)["estimate"] == pytest.approx(np.mean(values))
    assert (result.trials["status"] == "surplus").sum() == 4


@pytest.mark.slow
def test_perplexity_is_that_of_a_plain_forward_pass():
    run = pystim.elicit(
        study('tasks = "score"\nprefix = 3', 'id = "hf:openai-community/gpt2"\nbos = false'), "run"
    )
    result = pystim.analyze("fluency", run, **QUICK)
    tokenizer = transformers.AutoTokenizer.from_pretrained("openai-community/gpt2")
    network = transformers.AutoModelForCausalLM.from_pretrained("openai-community/gpt2")
    prompt = pystim.elicit("study.toml", dry_run=True).prompts[0]
    expected = []
    for words in PEOPLE.values():
        tokens = tokenizer(f"{prompt} {words.replace(' ', ', ')},").input_ids
        with torch.inference_mode():
            steps = (
                network(torch.tensor([tokens])).logits[0].log_softmax(-1)[range(len(tokens) - 1), tokens[1:]]
            )
        expected.append((-steps[len(tokenizer(prompt).input_ids) - 1 :].sum() / 6).exp().item())
    assert pick(result.tidy(), analysis="perplexity", term="original")["estimate"] == pytest.approx(
        np.mean(expected), rel=1e-3
    )
    versions = result.trials.query("task == 'score' and target == 'ann'").groupby("control")["word"].agg(list)
    assert sorted(versions["shuffled"]) == sorted(versions["original"]) != versions["shuffled"]
    assert versions["mismatched"][3:] == versions["original"][3:]
    assert any(
        words.startswith(" ".join(versions["mismatched"][:3]))
        for name, words in PEOPLE.items()
        if name != "ann"
    )


@pytest.mark.slow
def test_two_models_take_turns_and_see_each_others_words(server):
    stock = {"first": ["cat", "dog", "hamster"], "second": ["Shark", "Cow", "Eagle", "Yak"]}
    server.respond = lambda body: completion(
        next(word for word in stock[body["model"]] if word.lower() not in prompt_of(body))
    )
    design = 'tasks = "pair"\nlength = 4\nroles = [["convergent", "divergent"]]\npartner = "second"'
    path = study(design, hosted(server, "first"), hosted(server, "second"))
    assert list(pystim.elicit(path, dry_run=True).models["calls"]) == [2, 6]
    for _ in range(2):
        run = pystim.elicit(path, "run")
    assert len(server.requests) == 8
    assert list(pystim.annotate("fluency", run).query("source == 'first'")["word"]) == [
        "cat",
        "shark",
        "dog",
        "cow",
    ]
    (last,) = (body for body in server.requests if "cat, shark, dog\n" in prompt_of(body))
    assert last["model"] == "second"
    assert "far from" in prompt_of(last)
    assert (
        pick(
            pystim.analyze("fluency", run, **QUICK).tidy(),
            term="count",
            source="first + second (convergent + divergent)",
        )["estimate"]
        == 4
    )


@pytest.mark.slow
def test_a_models_suggestions_apply_only_once_they_are_passed_back(server):
    def respond(body):
        if "yes or no" in prompt_of(body):
            return completion("yes" if "hamster" in prompt_of(body) else "no")
        return completion(re.search(r"typed: (\w+)", prompt_of(body))[1].replace("pig", "hog"))

    server.respond = respond
    result = pystim.run(study('tasks = "review"', hosted(server)), "human.csv", out="results", **QUICK)
    Path("human.csv").rename("ours.csv")
    assert set(pystim.read_trials("fluency", "results", "ours.csv").query("task == 'list'")["source"]) == {
        "human"
    }
    Path("ours.csv").rename("human.csv")
    assert "hog" not in set(result.trials["word"])
    accepted = pystim.read_trials(
        "fluency", "human.csv", spelling="results/suggested_spelling.csv", exclude="results/flagged_lists.csv"
    )
    assert (accepted["word"] == "hog").sum() == 3
    assert set(accepted.query("status == 'excluded'")["participant"]) == {"ann"}
