"""Accuracy in experiments and in minimal pairs, and surprisal at a marked region."""

import json
import math
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from collecting import Collector, Participant
from published import analyzed, expected, near
from samples import pick, read_results
from scripted_server import completion

import pystim

GPT2 = '[[models]]\nid = "hf:openai-community/gpt2"\n'
PAIRS = (
    "good,bad\nDogs bark.,Dogs barks.\nCats purr.,Cats purrs.\nCows moo.,Cows moos.\nBees hum.,Bees hums.\n"
)


def test_irony_is_as_recomputed(references, report_of):
    rows = read_results(report_of("pystim analyze experiment data:irony --out irony"))
    where = {
        "n": {"analysis": "accuracy"},
        "accuracy": {"analysis": "accuracy"},
        "share_literal": {"analysis": "wrong_answer", "term": "literal"},
        "mean_prob_correct": {"analysis": "right_probability"},
        "share_first_position": {"analysis": "position_bias", "term": "first"},
        "item_pearson_with_people": {"analysis": "difficulty"},
    }
    for (_, source, statistic), value in expected(references, "irony").items():
        found = pick(rows, source=source.replace("people", "human"), **where[statistic])
        above_chance = value - 0.25 if statistic == "share_first_position" else value
        assert found["n" if statistic == "n" else "estimate"] == near(above_chance), statistic


@pytest.mark.slow
def test_false_belief_is_as_recomputed(references, pystim_cli):
    rows, trials = analyzed(pystim_cli, "experiment", "data:false-belief"), pd.read_csv("report/trials.csv")
    for (subset, name, statistic), value in expected(references, "false_belief").items():
        source = "human" if name == "people" else "OLMo 2 13B"
        own = rows[(rows["source"] == source) & (rows["term"] == subset.replace("all", "overall"))]
        if statistic == "accuracy_mean_of_passages":
            people = trials[trials["source"] == "human"]
            found = (people["response"] == people["correct"]).groupby(people["passage"]).mean().mean()
        elif statistic == "mean_log2_odds":
            # Theirs are for the first place, which is wrong under a true belief.
            found = pick(own, analysis="right_log_odds")["estimate"] * (-1 if subset == "True Belief" else 1)
        else:
            found = pick(own, analysis="accuracy")["n" if statistic == "n" else "estimate"]
        assert found == near(value), statistic


@pytest.mark.slow
def test_accuracy_has_wilsons_interval_and_repetitions_do_not_narrow_it():
    from scipy import stats

    once = pd.DataFrame({"source": "lm", "item": range(30), "correct": "b", "response": list("bbbba") * 6})
    often = pd.concat(once.assign(participant=n) for n in range(20))
    one, many = (
        pick(pystim.analyze("experiment", table, chance=0.5).tidy(), analysis="accuracy")
        for table in (once, often)
    )
    # Wilson's interval on 29 answers with the quantile of t: the limits solve |p - limit| = t * SE(limit).
    for limit in (many["conf_low"], many["conf_high"]):
        assert abs(0.8 - limit) == near(stats.t.ppf(0.975, 29) * math.sqrt(limit * (1 - limit) / 29))
    assert list(one[["estimate", "conf_low", "p_value"]]) == near(
        list(many[["estimate", "conf_low", "p_value"]])
    )


@pytest.mark.slow
def test_a_run_of_items_with_no_conditions_is_scored_by_its_key(server):
    items = pd.DataFrame({"item": range(8), "prompt": [f"Question {n}." for n in range(8)]})
    items.assign(one="red", two="blue", three="green", correct=["red"] * 6 + ["three"] * 2).to_csv(
        "items.csv", index=False
    )
    Path("study.toml").write_text(
        'paradigm = "experiment"\nrepetitions = 3\n[design]\nitems = "items.csv"\nresponse = "choice"\n'
        'template = "{prompt}\\n{options}"\noptions = ["{one}", "{two}", "{three}"]\n'
        f'[[models]]\nid = "openai:m"\nbase_url = "{server.url}"\n'
    )
    server.respond = lambda body: completion("red")
    rows = pystim.analyze(pystim.elicit("study.toml", "run")).tidy()
    found = pick(rows, analysis="accuracy")
    assert [found["estimate"], found["statistic"]] == near([0.75, (0.75 - 1 / 3) / math.sqrt(2 / 9 / 7)])
    assert pick(rows, analysis="wrong_answer", term="one")["n"] == 6
    # Surveys record the options' texts. What is no option is not a wrong answer.
    people = pd.concat(items[["item"]].assign(participant=n, response="Green") for n in range(3))
    people.iloc[0, 2] = "purple"
    rows = pystim.analyze("run", human=people).tidy()
    assert list(pick(rows, analysis="accuracy", source="human")[["estimate", "n"]]) == near([6 / 23, 23])


@pytest.mark.slow
def test_published_garden_paths_beside_people(references, pystim_cli):
    rows = analyzed(pystim_cli, "norms", "data:garden-paths", "--other-scale", "human")
    where = {
        "effect_nats": {"analysis": "mean", "source": "GPT-2"},
        "effect_ms_mean_of_items": {"analysis": "mean", "source": "human"},
        "pearson_with_people": {"analysis": "correlation", "term": "pearson"},
    }
    values = expected(references, "garden_path")
    for (subset, _, statistic), value in values[values.index.isin(["gpt2", "people"], "source")].items():
        found = pick(rows, subset=subset.replace(" ROI", ", word "), **where[statistic])
        assert found["estimate"] == near(value)


def garden_paths(references, design):
    (file,) = references.glob("data/caplabnyu/*/*/Surprisals/data/gpt2/*.csv")
    words = pd.read_csv(file).eval("region = word_pos - disambPosition_0idx")
    words["construction"] = words["condition"].str.partition("_")[0]
    items = words[words["region"] == 0].copy()
    items["marked"] = [
        " ".join(f"*{word}*" if place == critical else word for place, word in enumerate(sentence.split()))
        for sentence, critical in zip(items["Sentence"], items["word_pos"], strict=True)
    ]
    items[["item", "construction", "ambiguity", "marked"]].to_csv("items.csv", index=False)
    Path("study.toml").write_text(
        'paradigm = "experiment"\n[design]\nitems = "items.csv"\nfactors = ["construction", "ambiguity"]\n'
        f'response = "surprisal"\nsentence = "{{marked}}"\nspillover = 2\n{design}\n'
        f"{GPT2}leading_space = true\n"
    )
    return words


@pytest.mark.slow
def test_gpt2s_own_surprisals_are_the_432_published(references, pystim_cli):
    words = garden_paths(references, "")
    pystim_cli("elicit", "study.toml", "--out", "run")
    pystim_cli("annotate", "run", "--out", "trials.csv")
    both = words.merge(pd.read_csv("trials.csv"), on=["item", "construction", "ambiguity"])
    bits = pd.Series([row[f"surprisal_{row['region']}"] for row in both.to_dict("records")])
    assert len(both) == 432 and (bits * math.log(2) - both["sum_surprisal"]).abs().max() < 0.001
    sums = both.groupby(["item", "construction", "ambiguity"])
    assert list(sums["response"].first()) == near(list(sums["sum_surprisal_base2"].sum()), 0.003)


@pytest.mark.slow
def test_corrected_garden_path_effects(references, pystim_cli):
    garden_paths(references, "correction = true")
    pystim_cli("run", "study.toml", "--region", 0, "--out", "run")
    nats = pd.read_csv("run/trials.csv").set_index(["ambiguity", "construction", "item"])[
        "response"
    ] * math.log(2)
    assert "surprisal for the marked region, in bits" in Path("run/methods.md").read_text(encoding="utf-8")
    values = expected(references, "garden_path").xs("gpt2 whitespace-corrected", level="source")
    assert nats["ambiguous", "NPS", 1] == near(values["item 1 NPS_AMB deserved", "surprisal_nats"], 0.001)
    for construction, effects in (nats["ambiguous"] - nats["unambiguous"]).groupby("construction"):
        assert effects.mean() == near(values[f"{construction} ROI0", "effect_nats"], 0.001)


@pytest.mark.slow
def test_the_start_of_a_text_matters(references):
    starts = {
        "gpt2 end-of-text and space": {"leading_space": True},
        "gpt2 end-of-text no space": {},
        "gpt2 bare": {"bos": False},
    }
    text = pd.DataFrame({"prefix": [""], "candidate": "The suspect showed the file deserved further"})
    values = expected(references, "garden_path").xs("surprisal_nats", level="statistic")
    for source, settings in starts.items():
        scores = pystim.score(pystim.model("hf:openai-community/gpt2", **settings), text, by="word")
        for subset, value in values.xs(source, level="source").items():
            assert -pick(scores, word=subset.split()[-1])["log_prob"] == near(value, 0.001)


def test_blimps_published_accuracies(references, report_of):
    rows = read_results(report_of("pystim analyze minimal-pairs data:blimp-results --out blimp"))
    sources = {"people": "human", "gpt2-large": "GPT-2 large"}
    values = expected(references, "blimp")
    for (subset, name, statistic), value in values[values.index.isin(sources, "source")].items():
        where = {"analysis": "accuracy", "subset": subset.replace("67 paradigms", "all")}
        if statistic == "pearson_with_people":
            where = {"analysis": "difficulty"}
        assert pick(rows, source=sources[name], **where)["estimate"] == near(value)


@pytest.mark.slow
def test_blimps_own_files_scored_afresh(references, pystim_cli):
    (folder,) = references.glob("data/alexwarstadt/blimp/*/data")
    Path("study.toml").write_text(
        f'paradigm = "minimal-pairs"\n[design]\npairs = "{folder}"\nper_phenomenon = 100\n{GPT2}'
    )
    pystim_cli("run", "study.toml", "--out", "run")
    rows, trials = read_results("run"), pd.read_csv("run/trials.csv")
    values = expected(references, "blimp").xs("gpt2 rescored", level="source")
    for phenomenon in values.index.unique("subset"):
        found = pick(rows, analysis="accuracy", subset=phenomenon)
        assert found["estimate"] == near(values[phenomenon, "accuracy_first_100"])
        for side in ("good", "bad"):
            found = pick(trials, phenomenon=phenomenon, item=0)[f"log_prob_{side}"]
            assert found == near(values[phenomenon, f"logprob_{side}_pair_0"], 0.001)


@pytest.mark.slow
def test_a_model_that_always_says_a_is_at_chance(server):
    Path("pairs.csv").write_text(PAIRS)
    Path("study.toml").write_text(
        'paradigm = "minimal-pairs"\nrepetitions = 2\n[design]\npairs = "pairs.csv"\nmethod = "asking"\n'
        f'[[models]]\nid = "openai:m"\nbase_url = "{server.url}"\n'
    )
    server.respond = lambda body: completion("A")
    result = pystim.analyze(pystim.elicit("study.toml", "run"))
    assert result.trials.groupby("item")["correct"].mean().tolist() == [0.5] * 4
    assert pick(result.tidy(), analysis="position_bias", term="first")["estimate"] == 0.5
    assert len({json.dumps(body["messages"]) for body in server.requests}) == 8


def test_people_see_each_pair_in_both_orders():
    Path("pairs.csv").write_text(PAIRS)
    with Collector("minimal-pairs", 'pairs = "pairs.csv"') as server:
        for _ in range(2):
            person = Participant(server)
            while person.view["kind"] != "done":
                person.answer(0)
    trials = pystim.read_trials("minimal-pairs", "run")
    assert trials.groupby("item")["correct"].agg(sorted).tolist() == [[0, 1]] * 4


@pytest.mark.slow
def test_every_digit_of_a_right_answer_counts_however_it_is_grouped():
    rows = [
        '1,"5,829,174",5829171',
        '2,"1,000",1000',
        "3,1234.567,1234.568",
        "4,5829174,5829174",
        "5,2.50,2.5",
    ]
    Path("sums.csv").write_text("\n".join(["item,correct,response", *rows]))
    assert pick(pystim.analyze("experiment", "sums.csv").tidy(), analysis="accuracy")["estimate"] == near(0.6)


def judgments(source, seed):
    """Of 8 participants who differ much, on 20 pairs."""
    person, item = np.indices((8, 20)).reshape(2, -1)
    is_right = np.random.default_rng(seed).random(160) < np.linspace(0.2, 1, 8)[person]
    return pd.DataFrame(
        {"source": source, "participant": person, "item": item, "correct": is_right.astype(int)}
    )


@pytest.mark.slow
def test_the_participants_of_both_sides_count_in_a_difference_of_accuracy():
    students, personas = judgments("students", 1), judgments("lm", 2).eval("persona_id = participant")
    rows = pystim.analyze("minimal-pairs", students, personas, reference="students").tidy()
    own, theirs = (table["correct"].to_numpy().reshape(8, 20) for table in (personas, students))

    def by_participant(scores):
        """Cameron, Gelbach and Miller's (2011) clusters of participants, less the single answers."""
        pulls = (scores - scores.mean()) / scores.size
        return (pulls.sum(axis=1) ** 2).sum() - (pulls**2).sum()

    gaps = own.mean(axis=0) - theirs
    variance = gaps.mean(axis=0).var(ddof=1) / 20 + by_participant(gaps) + by_participant(own)
    assert pick(rows, analysis="accuracy_difference")["std_error"] == near(math.sqrt(variance))
