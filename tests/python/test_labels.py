"""Labels that are spelled in two ways, and ids that two inputs share."""

import itertools
from pathlib import Path

import pandas as pd
import pytest
from samples import pick, ratings, reaction_times
from scripted_server import completion

import pystim


def judgments(conditions=("active", "passive"), people=3):
    rows = itertools.product(["human"], range(people), range(1, 5), conditions)
    table = pd.DataFrame(rows, columns=["source", "participant", "item", "condition"])
    return table.assign(response=table.index % 7 + 1)


@pytest.mark.parametrize(("column", "slip"), [("condition", "Active"), ("source", "HUMAN"), ("item", "1.0")])
def test_a_slip_in_one_row_is_no_label_of_its_own(caplog, column, slip):
    clean = judgments().astype("str")
    slipped = clean.copy()
    slipped.loc[0, column] = slip
    assert list(pystim.read_trials("experiment", slipped)[column]) == list(clean[column])
    assert f"{slip!r} as {clean.loc[0, column]!r}" in caplog.text


def test_spellings_that_a_table_uses_side_by_side_stay_apart_and_are_named(caplog):
    assert set(pystim.read_trials("experiment", judgments(["AB", "Ab"]))["condition"]) == {"AB", "Ab"}
    assert "'AB', 'Ab' count as different labels" in caplog.text
    letters = ratings("human", 1, 2, ["A", "a", "B", "b"])
    assert len(set(pystim.read_trials("similarity", letters)["b"])) == 3


def test_a_files_name_joins_the_source_that_it_spells():
    judgments().to_csv("first.csv", index=False)
    judgments().drop(columns="source").assign(participant="other").to_csv("HUMAN.csv", index=False)
    assert set(pystim.read_trials("experiment", "first.csv", "HUMAN.csv")["source"]) == {"human"}


def test_peoples_labels_take_a_runs_spelling(server):
    items = judgments(people=1)[["item", "condition"]]
    items.assign(prompt=[f"Rate {n}" for n in items.index]).to_csv("items.csv", index=False)
    Path("study.toml").write_text(
        'paradigm = "experiment"\ndesign = { items = "items.csv", response = "rating" }\n'
        f'[[models]]\nid = "openai:m"\nbase_url = "{server.url}"'
    )
    server.respond = lambda _: completion("4")
    judgments(["Active", "PASSIVE"]).astype({"item": float}).to_csv("people.csv", index=False)
    trials = pystim.read_trials("experiment", "people.csv", pystim.elicit("study.toml", "run"))
    assert set(trials["item"]) == set("1234") and set(trials["condition"]) == {"active", "passive"}


@pytest.mark.parametrize(
    ("kind", "options", "row"),
    [
        ("anova", {"response": "rt", "within": "b"}, {"analysis": "anova"}),
        ("mixed", {"formula": "rt ~ b + (1 | participant)"}, {"term": "btop"}),
    ],
)
def test_slips_leave_a_general_analysis_as_it_was(kind, options, row):
    slipped = reaction_times()
    slipped.loc[0, ["participant", "b"]] = "P0", "Low"
    result = pystim.analyze(kind, slipped, **options)
    expected = pick(pystim.analyze(kind, reaction_times(), **options).tidy(), **row)["statistic"]
    assert pick(result.tidy(), **row)["statistic"] == pytest.approx(expected)
    assert "'Low' as 'low'" in " ".join(result.notes)


def test_files_of_two_conditions_are_the_same_people_and_a_warning_says_so():
    for level, own in reaction_times().groupby("a"):
        own.to_csv(f"{level}.csv", index=False)
    result = pystim.analyze("anova", "x.csv", "y.csv", response="rt", within="a")
    assert pick(result.tidy(), analysis="anova")["df2"] == 11
    assert "They count as the same people" in result.notes[0]


def test_items_may_be_shared_by_different_people():
    north = judgments().rename(columns={"participant": "subject"})
    south = north.assign(subject=north["subject"] + 10)
    result = pystim.analyze(
        "mixed", north, south, formula="response ~ condition + (1 | subject) + (1 | item)"
    )
    assert pick(result.tidy(), term="sd((Intercept) | subject)")["n"] == 6
    assert "share the ids" not in " ".join(result.notes)


def test_lists_of_an_experiment_that_count_their_people_alike(caplog):
    table = judgments()
    for number, own in table.groupby((table["item"] + (table["condition"] == "active")) % 2):
        own.to_csv(f"list{number}.csv", index=False)
    assert pystim.read_trials("experiment", "list0.csv", "list1.csv")["participant"].nunique() == 3
    assert "share the ids '0', '1', '2' in participant" in caplog.text
    apart = pystim.read_trials("experiment", "list0.csv", "list1.csv", shared_ids="different")
    assert apart["participant"].nunique() == 6


def test_a_copy_of_a_table_is_refused():
    with pytest.raises(pystim.PystimError, match="exactly the same rows"):
        pystim.analyze("mixed", judgments(), judgments(), formula="response ~ condition + (1 | item)")
