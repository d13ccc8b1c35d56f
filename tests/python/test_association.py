import io
import itertools
import json
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from samples import pick
from scripted_server import completion

import pystim
from pystim import PystimError
from pystim.paradigms.association.rated_lists import read_rated_list
from pystim.stats.against_rest import each_against_rest
from pystim.stats.rarefaction import rarefy

AS_TYPED = {"normalize": "none", "draws": 20}


def sample(source="human", people=60, vocabulary=25, seed=1):
    """Math and its words are rated low, and the other cues high."""
    random = np.random.default_rng(seed)
    weights = 1 / np.arange(1, vocabulary + 1)
    rows = []
    for (cue, mean), person in itertools.product(
        {"math": 1.5, "art": 4.2, "sky": 4, "sea": 4}.items(), range(people)
    ):
        ratings = np.clip(np.round(random.normal(mean, 0.8, 4)), 1, 5)
        words = random.choice(vocabulary, 3, replace=False, p=weights / weights.sum())
        rows += [
            (source, person, cue, f"{cue}{word}", rating, ratings[3])
            for word, rating in zip(words, ratings, strict=False)
        ]
    return pd.DataFrame(rows, columns=["source", "participant", "cue", "word", "valence", "cue_valence"])


def analyze(*inputs, **options):
    return pystim.analyze("association", *inputs, **AS_TYPED | options)


@pytest.mark.slow
def test_every_words_test_equals_kruskal_test(plain_r):
    data = sample()
    cues = data.drop_duplicates(["participant", "cue"])
    pd.concat([data, cues.assign(word=cues["cue"], valence=cues["cue_valence"])]).to_csv("pool.csv")
    printed = plain_r(
        "d <- read.csv('pool.csv'); words <- sort(unique(d$word), method = 'radix');"
        "r <- sapply(words, function(w) { k <- kruskal.test(d$valence, d$word == w);"
        "c(k$statistic, k$p.value, median(d$valence[d$word == w]) - median(d$valence[d$word != w])) });"
        "cat(rbind(r, p.adjust(r[2, ], 'holm'), p.adjust(r[2, ], 'BH')))"
    )
    statistic, p, gap, holm, fdr = np.reshape(printed, (-1, 5)).T
    for correction, adjusted in (("none", p), ("holm", holm), ("fdr", fdr)):
        rows = analyze(data, correction=correction).tidy()
        words = rows[rows["analysis"] == "valence"]
        assert words["statistic"].to_numpy() == pytest.approx(statistic, rel=1e-9)
        assert words["p_value"].to_numpy() == pytest.approx(p, rel=1e-8)
        labels = np.select(
            [(adjusted < 0.1) & (gap > 0), (adjusted < 0.1) & (gap < 0)], ["positive", "negative"], "neutral"
        )
        assert list(words["note"]) == list(labels)
    assert rows.loc[rows["analysis"] == "valence_fdr", "p_value"].to_numpy() == pytest.approx(fdr)


@given(st.lists(st.tuples(st.integers(0, 4), st.sampled_from([1, 1.5, 2, 4, 5])), min_size=1, max_size=30))
def test_medians_of_each_group_and_of_the_rest(rows):
    groups, values = np.array(rows).T
    for group, found in each_against_rest(groups.astype(int), values).query("n > 0").iterrows():
        expected = [pd.Series(values[side]).median() for side in (groups == group, groups != group)]
        assert [found["median"], found["rest_median"]] == pytest.approx(expected, nan_ok=True)


@pytest.mark.slow
def test_a_planted_negative_frame_is_recovered():
    data = sample()
    result = analyze(data)
    rows, math = result.tidy(), data[data["cue"] == "math"]
    assert pick(rows, subset="math", term="negative")["estimate"] > 0.8
    assert pick(rows, subset="art", term="negative")["estimate"] < 0.1
    assert pick(rows, subset="math", term="frame_valence")["note"] == "negative"
    assert pick(rows, subset="math", term="size")["estimate"] == math["word"].nunique()
    cue = pick(rows, subset="math", term="cue_valence")
    assert (cue["estimate"], cue["n"], cue["note"]) == (
        pytest.approx(math["cue_valence"].mean()),
        60,
        "negative",
    )
    assert (
        pick(analyze(data.drop(columns="participant")).tidy(), subset="math", term="cue_valence")["n"] == 60
    )
    assert pick(analyze(data, min_count=1000).tidy(), subset="math", term="neutral")["estimate"] == 1
    graph = nx.read_graphml(io.BytesIO(result.files["network_human.graphml"]))
    assert set(graph["math"]) == set(math["word"])
    assert graph["math"]["math0"]["weight"] == (math["word"] == "math0").sum()
    assert graph.nodes["math0"]["valence"] == "negative"
    assert sum("--lexicon" in note for note in result.notes) == 2


def test_rarefaction_equals_the_mean_over_all_subsamples():
    words, lists = list("aaaabbcdae"), [0, 1, 2, 3, 0, 1, 2, 3, 4, 4]

    def expected(kept):
        return np.mean([len(set(drawn)) for drawn in itertools.combinations(np.array(words)[kept], 4)])

    without = np.array([expected(np.array(lists) != i) for i in range(5)])
    assert rarefy(pd.Series(words), pd.Series(lists), 4) == pytest.approx(
        (expected(slice(None)), np.sqrt(4 * without.var()))
    )


@pytest.mark.slow
def test_a_larger_sample_of_the_same_people_differs_only_before_rarefaction():
    rows = analyze(sample(people=300, vocabulary=400), sample("few", 30, 400, seed=2)).tidy()
    size = {
        source: pick(rows, analysis="frame", source=source, subset="art", term="size")
        for source in ("human", "few")
    }
    assert size["human"]["estimate"] > 3 * size["few"]["estimate"]
    equal = pick(rows, analysis="frame_equal_n", source="few", subset="art", term="size")
    assert (equal["estimate"], equal["n"]) == (size["few"]["estimate"], 90)
    differences = rows[rows["analysis"] == "frame_difference"]
    assert len(differences) == 16
    assert ((differences["conf_low"] < 0) & (differences["conf_high"] > 0)).sum() >= 15


@pytest.mark.parametrize(
    "reply",
    [
        "1. Numbers - 3\n2. Hard work - 2\n3. null - 5",
        "Numbers (3)\nHard work (2)\nnull (5)",
        "Sure! Here you go: Numbers (3), Hard work (2), and null (5).",
        "**Numbers**: 3/5\n**Hard work**: 2/5\n**null**: 5/5",
        "| Word | Rating |\n|---|:-:|\n| Numbers | 3 |\n| Hard work | 2 |\n| null | 5 |",
        "Here are 3:\n\n| # | Word | Why | Rating (1-5) |\n|-|-|-|-|\n|1|Numbers|2 many|3|\n|2|Hard "
        "work|x|2|\n|3|null|x|5|",
        "Here are 3 words, rated from 1 to 5:\n\n1. **Numbers** – 3 (neutral)\n2. **Hard work** – 2 "
        "(it takes 4)\n"
        "3. **null** – 5 (very positive)\n\nI hope that helps!",
        "1. Numbers\n   - Rating: 3\n2. Hard work\n   - Rating: 2\n3. null\n   - Rating: 5",
        "- Word: Numbers, Rating: 3\n- Word: Hard work, Rating: 2\n- Word: null, Rating: 5",
        "Word 1: Numbers\nRating: 3\nWord 2: Hard work\nRating: 2\nWord 3: null\nRating: 5",
        "1. Numbers - 3 2. Hard work - 2 3. null - 5",
        " Numbers - 3\n2. Hard work - 2\n3. null - 5",
        "Numbers 3\nHard work 2\nnull 5",
        "Of course.\nNumbers\n3\nHard work\n2\nnull\n5",
        "Scale: 1 (very negative) to 5 (very positive)\nNumbers - 3\nHard work - 2\nnull - 5\n\nNote: "
        "1 = very negative",
        "The three words are Numbers (3), Hard work (2), and null (5).",
        "Numbers 3 Hard work 2 null 5",
        "Word: Numbers\nFeeling: 3\nWord: Hard work\nFeeling: 2\nWord: null\nFeeling: 5",
        "**Math**\nNumbers 3\nHard work 2\nnull 5\n\n(1 = very negative, 5 = very positive)",
        "Okay, Numbers 3, Hard work 2, null 5",
        "Numbers - 3/5, neutral\nHard work - 2/5, negative\nnull - 5/5, very positive\nOverall: 3",
        "3 - Numbers\n2 - Hard work\n5 - null",
        "Words: Numbers, Hard work, null\nRatings: 3, 2, 5",
        "Word,Rating\nNumbers,3\nHard work,2\nnull,5",
        '{"words": ["Numbers", "Hard work", "null"], "ratings": [3, 2, 5]}',
        "### Words\n1. Numbers\n2. Hard work\n3. null\n\n### Ratings\n- Numbers: 3\n- Hard work: 2\n- "
        "null: 5",
        "a) Numbers (1.5, 2) - 3\nb) Hard work：2\nc) null（5）",
        "Numbers, 3\nHard work, 2\nnull, 5",
        "Numbers-3, Hard work-2, null-5",
        "1. Numbers: they are everywhere (3/5)\n2. Hard work: tiring (2/5)\n3. null: fun (5/5)",
        '```json\n[{"word": "Numbers", "rating": 3}, {"word": "Hard work", "rating": 2}, {"word": '
        '"null", "rating": 5}]```',
        '<think>1. Idea - 1</think>{"Numbers": 3, "Hard work": 2, "null": 5}',
    ],
)
def test_lists_as_models_write_them(reply):
    read = read_rated_list(reply, "stop", 1, 5).value
    assert read == [("Numbers", 3, "ok"), ("Hard work", 2, "ok"), ("null", 5, "ok")]


@given(st.text(alphabet='ab 12.-:|()*/\n,[]{}"', max_size=60), st.sampled_from(["stop", "length"]))
def test_any_reply_gives_ratings_on_the_scale_or_a_reason(reply, finish):
    for word, rating, status in read_rated_list(reply, finish, 1, 5).value or []:
        assert word
        assert 1 <= rating <= 5 if status == "ok" else rating is None


def test_a_word_without_a_usable_rating_stays_in_the_frame(pystim_cli):
    replies = [
        "1. NA - 7\n2. Catch-22\n3. 3D - 4",
        "null (-2)\npi (3 or 4)\nC++ (1)",
        "Math - 3\nfun - 5",
        "I can't.",
    ]
    pd.DataFrame({"cue": "math", "reply": replies}).to_csv("replies.csv", index=False)
    pystim_cli("annotate", "association", "replies.csv", "--out", "coded.csv")
    trials = pystim.read_trials("association", "coded.csv", normalize="none")
    assert list(zip(trials["word"], trials["status"], strict=True)) == [
        ("na", "out_of_range"), ("catch-22", "no_rating"), ("3d", "ok"),
        ("null", "out_of_range"), ("pi", "ambiguous"), ("c++", "ok"),
        ("Math", "repeats_cue"), ("fun", "repeats_cue"), ("", "refused"),
    ]  # fmt: skip
    assert pick(analyze("coded.csv").tidy(), analysis="frame", term="size")["estimate"] == 6


def test_signs_on_a_scale_around_zero():
    read = read_rated_list(
        "Fear -3\nTests - -2\nJoy +2\nFun - 1\nPain: −1\nHate –3\nSums-1", "stop", -3, 3
    ).value
    assert [rating for _, rating, _ in read] == [-3, -2, 2, 1, -1, -3, None]


@pytest.mark.slow
def test_coded_tables_and_a_reports_trials_can_be_read_again():
    replies = pd.DataFrame(
        {"cue": "math", "reply": ["Numbers 8\nnumber 1\nmathing 3", "Fear 1\nnumber 9\npi 4"]}
    )
    coded = pystim.annotate("association", replies, scale=(1, 9))
    assert len(coded) == len(pystim.annotate("association", coded)) == 6
    first = analyze(coded, normalize="stem")
    pd.testing.assert_frame_equal(analyze(first.trials, normalize="stem").tidy(), first.tidy())
    pd.testing.assert_frame_equal(analyze(first.trials).tidy(), analyze(coded).tidy())


def test_a_lexicon_of_another_language_or_scale_is_not_taken_at_face_value():
    data = pd.DataFrame({"cue": "мяч", "word": ["радость", "стол"]})
    Path("nrc.txt").write_text(
        "English Word\tjoy\tfear\tRussian Word\njoy\t1\t0\tрадость\n", encoding="utf-8"
    )
    assert (
        pick(analyze(data, lexicon="nrc.txt", language="ru").tidy(), term="non_emotional")["estimate"] == 0.5
    )
    unmatched = analyze(data, lexicon="nrc.txt")
    assert "non_emotional" not in set(unmatched.tidy()["term"])
    assert any("none of the words" in note for note in unmatched.notes)
    Path("short.csv").write_text("word,valence,arousal\nстол,4,1\nрадость,7,5\n", encoding="utf-8")
    with pytest.raises(PystimError, match="--lexicon-scale 1,7"):
        analyze(data, lexicon="short.csv")


def test_ratings_on_another_scale_need_it_named():
    data = sample(people=5).assign(valence=lambda own: own["valence"] * 2 - 1)
    with pytest.raises(PystimError, match="--scale 1,9"):
        pystim.read_trials("association", data)
    assert set(pystim.read_trials("association", data, scale=(1, 9))["status"]) == {"ok"}


@pytest.mark.slow
def test_what_each_kind_of_normalizing_merges():
    typed = [
        "Numbers",
        "numbers",
        "number",
        "algebra",
        "algebar",
        "stress",
        "stressful",
        "children",
        "child",
        "Euler",
        "physical",
    ]
    data = pd.concat(pd.DataFrame({"cue": cue, "word": typed}) for cue in ("math", "physics"))

    def merged(**options):
        forms = analyze(data, **options).files.get("merged.csv", pd.DataFrame(columns=["typed", "word"]))
        return dict(zip(forms["typed"], forms["word"], strict=True))

    spelling = {"algebar": "algebra"}
    assert merged(normalize="none") == {}
    assert merged(normalize="spelling") == spelling
    assert merged(normalize="lemma") == spelling | {"number": "numbers", "children": "child"}
    assert merged(normalize="stem") == spelling | {
        "number": "numbers",
        "stressful": "stress",
        "physical": "physics",
    }
    Path("own.csv").write_text("physical,physical\nEuler,algebra\n")
    assert merged(normalize="stem", spelling="own.csv") == spelling | {
        "number": "numbers",
        "stressful": "stress",
        "euler": "algebra",
    }


@pytest.mark.parametrize("absent", ["NA", "No more responses", ""])
def test_small_world_of_words_tables(absent):
    Path("swow.csv").write_text(
        f'"","participantID","city","cue","R1","R2","R3"\n1,7,"Ghent","salt","NA","sodium",{absent}\n'
        f'2,8,"Lima","salt","null",{absent},{absent}\n3,8,"Lima","sea","salt","wave","blue"\n'
    )
    result = analyze("swow.csv")
    assert pick(result.tidy(), subset="salt", term="size")[["estimate", "n"]].tolist() == [3, 3]
    assert "valence" not in set(result.tidy()["analysis"])
    assert "city" not in result.trials


@pytest.mark.parametrize(
    ("emotions", "affect"),
    [
        (
            "\nfun\tjoy\t1\nfun\tfear\t0\nnull\tjoy\t0\nnull\tnegative\t1\n",
            "fun\t1\t0.75\t0\nnull\t0.25\t0\t0\n",
        ),
        (
            "English Word;joy;fear;negative\nfun;1;0;0\nnull;0;0;1\n",
            "term\tvalence\tarousal\tdominance\nfun\t1\t0.5\t0\nnull\t-0.5\t-1\t0\n",
        ),
        (json.dumps({"fun": ["joy"], "null": ["negative"]}), "Word,Arousal,Valence\nFun,7,9\nnull,1,3\n"),
    ],
)
def test_lexicons_in_each_layout_and_scale(emotions, affect):
    Path("emotions.txt").write_text(emotions)
    Path("affect.txt").write_text(affect)
    data = pd.DataFrame({"cue": "math", "word": ["fun", "fun", "null", "pi", "tau"], "valence": 3})
    rows = analyze(data, lexicon=["affect.txt", "emotions.txt"]).tidy()
    found = rows[rows["analysis"] == "frame"].set_index("term")["estimate"]
    terms = ["non_emotional", "affect_coverage", "lexicon_valence", "lexicon_arousal"]
    assert list(found[terms]) == [0.75, 0.5, 0.25, -0.25]


def test_warriners_norms_are_found_by_lemma(references):
    data = pd.DataFrame({"cue": "zoo", "word": ["aardvarks", "null", "xqzt"]})
    rows = analyze(data, lexicon="data:warriner", normalize="stem").tidy()
    norms = pd.read_csv(
        next(references.glob("data/JULIELab/*/*/*.csv")), usecols=[1, 2], index_col=0, na_filter=False
    )
    assert pick(rows, term="lexicon_valence")["estimate"] == pytest.approx(
        (norms.loc[["aardvark", "null"]].mean().item() - 5) / 4
    )


@pytest.mark.slow
def test_no_two_labels_of_a_star_overlap_or_leave_the_figure():
    data = sample(people=200, vocabulary=400)
    data["word"] += data["word"].map(lambda word: "W" * (sum(map(ord, word)) % 9))
    star = next(figure for figure in analyze(data).figures if figure.name.startswith("star")).draw().draw()
    star.canvas.draw()
    boxes = [text.get_window_extent() for text in star.axes[0].texts]
    assert len(boxes) == 1 + 100
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    assert all(star.bbox.contains(*corner) for box in boxes for corner in box.corners())


def write_study(server, design):
    Path("study.toml").write_text(
        f'paradigm = "association"\nrepetitions = 4\n[design]\ncues = ["math", "art"]\n{design}\n'
        f'[[models]]\nid = "openai:scripted"\nbase_url = "{server.url}"\n'
    )
    return "study.toml"


def test_replies_that_repeat_the_cue_are_replaced_up_to_the_cap(server):
    turns = itertools.cycle(
        ["1. Maths - 1\n2. x - 1\n3. y - 1", "1. sums - 2\n2. pi - 4\n3. hard - 1\n4. more - 5"]
    )

    def respond(body):
        prompt = body["messages"][-1]["content"]
        if "one number" in prompt:
            return completion("I'd say 2." if "pupil" in prompt else "5")
        return completion(next(turns) if '"math"' in prompt else "Art (5), paint (4), Art (5)")

    server.respond = respond
    run = pystim.elicit(write_study(server, 'max_tries = 10\npersonas.young = "You are a pupil."'), "run")
    result = analyze(run)
    replies = result.trials[result.trials["position"] == 1].groupby(["cue", "status"]).size()
    assert replies.to_dict() == {("art", "repeats_cue"): 10, ("math", "ok"): 4, ("math", "repeats_cue"): 4}
    frame = result.tidy().query("analysis == 'frame' and source == 'scripted (young)'").set_index("term")
    assert frame.loc[["size", "cue_valence"], ["estimate", "n"]].to_numpy().tolist() == [[3, 12], [2, 4]]
    assert any("fewer valid replies than were wanted for 'art'" in note for note in result.notes)
    limits = [request["max_tokens"] for request in server.requests]
    assert f"from {min(limits)} to {max(limits)} by question" in result.methods[0]


def test_words_can_be_rated_in_requests_of_their_own(server):
    def respond(body):
        prompt = body["messages"][-1]["content"]
        ratings = {"sums": "2", "pi": "no idea", "hard": "1"}
        return completion(
            ratings.get(prompt.split('"')[1], "3") if "one number" in prompt else "Sums, pi, hard"
        )

    server.respond = respond
    trials = pystim.annotate("association", pystim.elicit(write_study(server, 'ratings = "separate"'), "run"))
    assert trials[["valence", "status"]].head(3).fillna(0).to_numpy().tolist() == [
        [2, "ok"],
        [0, "no_rating"],
        [1, "ok"],
    ]
    assert {len(body["messages"]) for body in server.requests} == {1}


@pytest.mark.slow
def test_a_copy_of_people_differs_from_them_neither_by_fewer_cues_nor_by_fewer_ratings():
    people = sample()
    two_cues = people[people["cue"].isin(["art", "sky"])].assign(source="two cues")
    rows = analyze(people, people.assign(source="all cues"), two_cues).tidy()
    assert (rows.query("analysis == 'frame_difference' and source == 'two cues'")["estimate"] == 0).sum() == 8
    gaps = people.assign(source="gaps", valence=people["valence"].where(people["participant"] < 15))
    rows = analyze(people, gaps).tidy()
    math = {"analysis": "frame_equal_n", "source": "human", "subset": "math"}
    assert [pick(rows, **math, term=term)["n"] for term in ("size", "negative")] == [180, 45]


@pytest.mark.slow
def test_the_most_negative_cue_is_found_beyond_those_that_the_tables_show():
    rows = [
        (person, f"cue{cue:02}", f"word{cue}x{place}", 1 if cue == 35 else 4 + (person + place) % 2)
        for cue, person, place in np.ndindex(40, 8, 3)
    ]
    table = pd.DataFrame(rows, columns=["participant", "cue", "word", "valence"])
    result = pystim.analyze("association", human=table, draws=100)
    assert "The largest share of negative associates was 1.00" in " ".join(result.answer)
