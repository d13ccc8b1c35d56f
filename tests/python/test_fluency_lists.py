"""Reading, cleaning and scoring lists, on inputs small enough to work out by hand."""

import gzip
import itertools
import math
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.translate.bleu_score import sentence_bleu
from samples import pick, read_results
from scipy import stats

import pystim
from pystim import PystimError
from pystim.inputs import vectors
from pystim.paradigms.fluency.baselines import markov_lists
from pystim.paradigms.fluency.bleu import References
from pystim.paradigms.fluency.lists import WordList
from pystim.stats.mantel import lower_triangle_rows

QUICK = {"draws": 100, "permutations": 9}


def lists(*texts, source="human", **columns):
    rows = [(f"p{number}", word) for number, text in enumerate(texts) for word in text.split(",")]
    return pd.DataFrame(rows, columns=["participant", "word"]).assign(source=source, **columns)


SENTENCES = st.lists(st.sampled_from("aaabbbccde"), min_size=3, max_size=9)


@pytest.mark.filterwarnings("ignore::UserWarning")
@given(st.lists(SENTENCES, min_size=2, max_size=5), SENTENCES)
def test_bleu_is_nltks_whoever_is_left_out(people, words):
    references, weights = References(people, range(len(people))), [1 / 3] * 3
    theirs = [sentence_bleu(people[:i] + people[i + 1 :], words, weights) for i in range(len(people))]
    ours = references.score([words] * len(people), without=range(len(people)))
    assert list(ours) == pytest.approx(theirs, abs=1e-12)
    assert references.score_without_anyone([people[0], words])[1] == pytest.approx(np.mean(theirs), abs=1e-12)
    assert references.score([words])[0] == pytest.approx(sentence_bleu(people, words, weights), abs=1e-12)


def test_all_of_a_persons_lists_are_left_out_of_their_references():
    references = References(["abcd", "abcd", "dcba"], ["ann", "ann", "bob"])
    assert list(references.score(["abcd"] * 2, without=["ann", "bob"])) == [0, 1]


def test_the_markov_chain_averages_the_other_peoples_matrices():
    people = [
        WordList("", name, "", list(words))
        for name, words in (("me", "az"), ("one", "abababac"), ("two", "ac"))
    ]
    seconds = Counter(next(markov_lists(people, seed))[1] for seed in range(10_000))
    assert set(seconds) == {"b", "c"}
    assert seconds["b"] / 10_000 == pytest.approx((3 / 4 + 0) / 2, abs=0.02)


def test_the_lower_triangle_test_permutes_the_whole_matrix():
    x, y = np.random.default_rng(1).integers(0, 6, (2, 5, 5)).astype(float)
    cells = np.tril_indices(5)
    null = [
        stats.spearmanr(x[np.ix_(order, order)][cells], y[cells]).statistic
        for order in itertools.permutations(range(5))
    ]
    (row,) = lower_triangle_rows([(pd.DataFrame(x), pd.DataFrame(y))], permutations=999, seed=1)
    assert list(row.iloc[0][["estimate", "p_value"]]) == pytest.approx(
        [null[0], np.mean(np.abs(null) >= abs(null[0]) - 1e-12)]
    )


def test_by_default_only_case_and_separators_change_and_every_other_change_is_listed():
    typed = lists("Polar-Bear,polar_bear,wolves,Lamb,hippopotomus,rhino,table,cat")
    assert list(pystim.read_trials("fluency", typed)["word"]) == [
        "polar bear",
        "polar bear",
        "wolves",
        "lamb",
        "hippopotomus",
        "rhino",
        "table",
        "cat",
    ]
    Path("scheme.csv").write_text(
        "# mine\n"
        + "".join(
            f"wild;{word}\n" for word in ("polarbear", "wolf", "sheep", "hippopotamus", "urchin", "cat")
        )
    )
    Path("spelling.csv").write_text("incorrect,correct\nlamb,sheep\nsheep,goat\n")
    options = {"singular": True, "match": 0.5, "drop_repeats": True, "drop_intrusions": True}
    result = pystim.analyze(
        "fluency", typed, scheme="scheme.csv", spelling="spelling.csv", **options, **QUICK
    )
    assert list(result.trials.query("status == 'ok'")["word"]) == [
        "polar bear",
        "wolf",
        "sheep",
        "hippopotamus",
        "cat",
    ]
    assert result.files["changes.csv"].query("change != 'case or spacing'").set_index("original")[
        "change"
    ].to_dict() == {
        "wolves": "plural",
        "Lamb": "spelling",
        "hippopotomus": "match",
        "polar_bear": "repeat left out",
        "rhino": "intrusion left out",
        "table": "intrusion left out",
    }
    assert list(result.files["lists.csv"].iloc[0][["repeats", "intrusions"]]) == [1, 2]


def test_replies_are_read_however_they_are_laid_out():
    replies = [
        " Dog\n2. Polar bear\n3. Cat",
        " Dog; 18. polar bear; 19. cat.",
        "1. Dog - a loyal pet\n2. **Polar bear**: white\n3. Cat (a pet)",
        "Sure! Here they are: dog, polar bear, and cat.",
        "",
        "I'm sorry, I can't do that.",
    ]
    trials = pystim.annotate("fluency", pd.DataFrame({"reply": replies}))
    assert list(trials["word"]) == ["dog", "polar bear", "cat"] * 4 + ["", ""]
    assert list(trials["status"][-2:]) == ["empty", "refused"]
    assert trials["list"].nunique() == 6
    assert [reply for reply in trials["raw_reply"].dropna() if reply] == [reply for reply in replies if reply]


@pytest.mark.slow
def test_short_lists_and_missing_resources_are_stated_and_never_zero(pystim_cli):
    animals = lists("cat,dog,hamster,shark,whale", "cat,dog,hamster,cow", "cat", "", category="Animals", rt=0)
    pd.concat([animals, lists("saw,axe,drill", "axe,saw", category="tools", rt=1)]).to_csv(
        "lists.csv", index=False
    )
    said = pystim_cli("analyze", "fluency", "lists.csv", "--out", "report").stderr
    for phrase in (
        "1 empty list",
        "1 list of one word",
        "tools: No scheme covers",
        "no word vectors",
        "is zero or less in 11 trials",
    ):
        assert phrase in said
    scores = pd.read_csv("report/lists.csv").query("source == 'human' and category == 'animals'")
    assert list(scores["switches_fluid"]) == pytest.approx([1, 1, 0, math.nan], nan_ok=True)
    assert list(scores["bleu_full"].isna()) == [False, False, True, True]
    rows = read_results("report")
    assert (
        "undefined for 2 lists"
        in pick(rows, analysis="bleu", term="full", source="human", subset="animals")["note"]
    )
    assert rows.query("subset == 'tools' and term == 'fluid'").empty


def test_subcategories_in_the_column_category_do_not_cut_lists_apart():
    typed = lists("cat,shark,dog", "whale,dog,cod").assign(
        category=["pet", "sea", "pet", "sea", "pet", "sea"]
    )
    assert list(pystim.read_trials("fluency", typed)["position"]) == [1, 2, 3] * 2


def test_rows_may_be_in_any_order_but_a_position_may_not_repeat():
    typed = lists("dog,cat,cow", position=[2, 1, 3])
    assert list(pystim.read_trials("fluency", typed)["word"]) == ["cat", "dog", "cow"]
    with pytest.raises(PystimError, match="row 2: position 1 comes twice"):
        pystim.read_trials("fluency", typed.assign(position=1))


@pytest.mark.parametrize(("label", "message"), [("", "'participant' is empty"), ("P0", "spelled 'p0', 'P0'")])
def test_a_slip_in_a_participants_label_does_not_cut_a_list(label, message):
    with pytest.raises(PystimError, match=f"row 2: .*{message}"):
        pystim.read_trials("fluency", lists("dog,cat,cow").assign(participant=["p0", label, "p0"]))


VECTORS = "5 2\n/c/en/an_t 9 1\nant 1 0\nsea 0 2\nlion 2 0\npolar_bear 0 3\n"


def test_geometry_and_the_median_rule():
    Path("vectors.txt").write_text(VECTORS)
    result = pystim.analyze(
        "fluency", lists("lion,ant,sea lion,unicorn,polarbear,ant"), vectors="vectors.txt", **QUICK
    )
    # The directions are 0, 0, 45, 90 and 0 degrees, and the median cosine is that of 45.
    angles = np.radians([0, 0, 45, 90, 0])
    values = np.linalg.eigvalsh(np.cos(np.subtract.outer(angles, angles)))
    scores = result.files["lists.csv"].iloc[0]
    assert scores["curvature"] == pytest.approx(math.radians(45))
    assert scores["spectral_gap"] == pytest.approx(values[-1] - values[-2], abs=1e-3)
    assert scores["participation_ratio"] == pytest.approx(25 / (values**2).sum(), abs=1e-3)
    assert list(result.trials["switch_median"].fillna(2)) == [2, 0, 0, 2, 0, 1]


def test_numberbatch_is_streamed_and_only_needed_words_are_kept(server, monkeypatch):
    server.files["/numberbatch.txt.gz"] = gzip.compress(VECTORS.encode())
    monkeypatch.setattr(vectors, "NUMBERBATCH_URL", f"{server.root}/numberbatch.txt.gz")
    monkeypatch.setenv("PYSTIM_CACHE_DIR", "cache")
    assert list(vectors.load_vectors("data:numberbatch", {"polar bear", "yeti"})["polar bear"]) == [0, 1]
    (cached,) = (path for path in Path("cache").rglob("*") if path.is_file())
    assert "lion" not in cached.read_text()
    server.files["/numberbatch.txt.gz"] = gzip.compress(VECTORS.encode())[:-9]
    assert list(vectors.load_vectors("data:numberbatch", {"polar bear", "yeti"})) == ["polar bear"]
    with pytest.raises(PystimError, match="Cannot get data:numberbatch"):
        vectors.load_vectors("data:numberbatch", {"lion"})


@pytest.mark.slow
def test_an_encoders_vectors_do_not_depend_on_the_other_words():
    name = "hf:sentence-transformers/all-MiniLM-L6-v2"
    found = vectors.load_vectors(name, {"lion", "tiger", "great white shark of the pacific"})
    np.testing.assert_allclose(found["lion"], vectors.load_vectors(name, {"lion"})["lion"], atol=1e-5)
    assert found["lion"] @ found["tiger"] > found["lion"] @ found["great white shark of the pacific"]


def test_a_refused_list_counts_toward_neither_repeats_nor_intrusions():
    replies = pd.DataFrame({"reply": ["dog, cat, dog, table, horse, cow", "I'm sorry, I can't."] * 5})
    rows = pystim.analyze("fluency", replies, **QUICK).tidy()
    for analysis in ("repeats", "intrusions"):
        assert pick(rows, analysis=analysis)[["estimate", "n"]].tolist() == [1, 5]
