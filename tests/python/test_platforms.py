"""Exports of the platforms for studies. Those of Qualtrics and Gorilla imitate their layout."""

import csv
import json
import re
from pathlib import Path

import pandas as pd
import pytest
from conftest import DATA
from scripted_server import completion

import pystim
from pystim.api.inputs import load_tables
from pystim.inputs.options import ReadingOptions, Wanted

IDS = ["5f3a9c0b1d2e4f6a7b8c9d0e", "60aa9c0b1d2e4f6a7b8c9d0f"]
SECRETS = [*IDS, "192.0.2.77", "ann@example.org", "52.5163", "d41d8cd98f00b204e9800998ecf8427e"]
TRIALS = [("1", "a"), ("2", "b"), ("3", "a"), ("3", "b")]
RATINGS = [[2, 7, 1, 5], [3, 6, 4, 4]]
ANSWERS = [
    (n, *trial, rating) for n, own in enumerate(RATINGS) for trial, rating in zip(TRIALS, own, strict=True)
]


def write(name, rows, encoding="utf-8", **dialect):
    with Path(name).open("w", newline="", encoding=encoding) as file:
        csv.writer(file, **dialect).writerows(rows)
    return name


def qualtrics(names=None):
    own = ["StartDate", "Status", "IPAddress", "Finished", "ResponseId", "RecipientEmail", "LocationLatitude"]
    questions = [*(names or ["_".join(trial) for trial in TRIALS]), "age"]
    rows = [
        [*own, *questions, "Block_DO", "PROLIFIC_PID"],
        [*(f"Über {name}" for name in own), *["Wie\nnatürlich?"] * 5, "Reihenfolge", "PROLIFIC_PID"],
        [
            json.dumps({"ImportId": name})
            for name in (*own, *(f"QID{n}" for n in range(5)), "BL", "PROLIFIC_PID")
        ],
        ["2024-01-01", "Survey Preview", "", "True", "R_0", "", "", 1, 1, 1, 1, 30, "", ""],
    ]
    for n, own in enumerate(RATINGS):
        rows.append(
            [
                "2024-01-02",
                "IP Address",
                SECRETS[2],
                "True",
                f"R_{n + 1}",
                *SECRETS[3:5],
                *own,
                30,
                "1|2",
                IDS[n],
            ]
        )
    return write("export.tsv", rows, "utf-16", delimiter="\t")


def jspsych():
    def session(n):
        shared = {"time_elapsed": 1, "PROLIFIC_PID": IDS[n]}
        screens = [{"trial_type": "instructions"}]
        for (item, condition), rating in zip(TRIALS, RATINGS[n], strict=True):
            about = {"item": item, "condition": condition}
            screens.append(
                about | {"trial_type": "html-keyboard-response", "stimulus": "<p>+</p>", "response": None}
            )
            screens.append(
                about
                | {"trial_type": "html-button-response", "stimulus": "<p>Hi</p>", "response": rating - 1}
            )
        screens.append({"trial_type": "survey-text", "response": {"mail": SECRETS[3]}})
        return json.dumps([shared | screen | {"trial_index": i} for i, screen in enumerate(screens)])

    Path("jatos.txt").write_text(session(0) + session(1))
    return "jatos.txt"


def psychopy():
    Path("data").mkdir()
    for n, own in enumerate(RATINGS):
        header = [
            "item",
            "condition",
            "trials.thisN",
            "go.keys",
            "key.keys",
            "key.rt",
            "participant",
            "psychopyVersion",
            "",
        ]
        rows = [["", "", "", "space", "", "", "", "2024.1", ""]]
        rows += [[*trial, i, "", f"['{own[i]}']", 0.5, "", "2024.1", ""] for i, trial in enumerate(TRIALS)]
        write(f"data/{IDS[n]}_rate_2024.csv", [header, *rows], "utf-8-sig")
        Path(f"data/{IDS[n]}_rate_2024.psydat").write_bytes(b"\x80\x04")
    return "data"


def pcibex():
    names = [
        "Time",
        "MD5 hash",
        "Controller",
        "Order",
        "Element",
        "Label",
        "Group",
        "PennElementType",
        "PennElementName",
    ]
    names += ["Parameter", "Value", "EventTime", "item", "condition", "Comments"]
    lines = [
        "#",
        "# Columns below this comment are as follows:",
        *(f"# {n}. {name}." for n, name in enumerate(names, 1)),
    ]
    for n, item, condition, rating in ANSWERS:
        start = f"17000000{n},{SECRETS[5]},PennController,1,0,trial,NULL"
        lines.append(f"{start},PennController,1,_Trial_,Start,100,{item},{condition},NULL")
        lines.append(f"{start},Scale,rate,Choice,{rating},850,{item},{condition},50%%2C or #1")
    Path("results.csv").write_text("\n".join(lines))
    return "results.csv"


def gorilla():
    rows = [
        [
            "Event Index",
            "Participant Public ID",
            "Participant Private ID",
            "Trial Number",
            "Zone Type",
            "Response",
            "Attempt",
            "item",
            "condition",
        ]
    ]
    for trial, (n, item, condition, rating) in enumerate(ANSWERS):
        start = [1, IDS[n], 900 + n, trial]
        rows.append([*start, "fixation", "", "", item, condition])
        rows += [
            [*start, "response_button_text", given, attempt, item, condition]
            for attempt, given in ((1, 1), (2, rating))
        ]
    return write("task.csv", [*rows, ["END OF FILE"]])


@pytest.mark.slow
@pytest.mark.parametrize("export", [qualtrics, jspsych, psychopy, pcibex, gorilla])
def test_an_export_becomes_a_trial_table_and_no_one_can_be_identified_in_the_report(export):
    result = pystim.analyze("experiment", export(), out="report" if export is psychopy else None)
    trials = result.trials.assign(participant=pd.factorize(result.trials["participant"])[0])
    assert list(trials[["participant", "item", "condition", "response"]].itertuples(index=False)) == ANSWERS
    assert set(trials["source"]) == {"human"}
    written = b"".join(path.read_bytes() for path in Path("report").rglob("*") if path.is_file())
    written += repr([result.trials.to_csv(), result.notes, result.methods, result.provenance]).encode()
    assert not [secret for secret in SECRETS if secret.encode() in written]


def survey_with_a_check(sure, risky):
    questions = [f"{item}_{frame}" for item in "xyz" for frame in ("gain", "loss")]
    names = ["StartDate", "Finished", "ResponseId", *questions, "attention"]
    rows = [
        names,
        [f"Text of {name}" for name in names],
        [json.dumps({"ImportId": f"QID{n}" if n > 2 else name}) for n, name in enumerate(names)],
    ]
    for person in range(8):
        answers = [risky if (person + place) % 3 == 0 else sure for place in range(6)]
        rows.append(["2024-01-02", "True", f"R_{person}", *answers, "Purple" if person > 1 else "Red"])
    return write("export.csv", rows)


@pytest.mark.slow
def test_a_question_selects_people_and_the_method_counts_them():
    export = survey_with_a_check("sure", "risky")
    result = pystim.analyze("experiment", export, wide="{item}_{condition}", where="attention=Purple")
    assert len(result.trials) == 6 * 6 and set(result.trials["item"]) == set("xyz")
    assert "A selection by attention left out 12 rows, and with them 2 participants." in result.methods


def test_a_surveys_codes_do_not_pass_for_shares_of_a_runs_options(server):
    items = pd.DataFrame([(item, frame) for item in "xyz" for frame in ("gain", "loss")])
    study = pystim.study(
        "experiment", items=items.set_axis(["item", "condition"], axis="columns"),
        template="{item} {condition}: {options}", response="choice", options=["sure", "risky"],
        models=pystim.model("openai:m", base_url=server.url),
    )  # fmt: skip
    server.respond = lambda _: completion("A")
    with pytest.raises(pystim.PystimError, match="'1', '2', and the options are 'sure', 'risky'"):
        pystim.analyze(pystim.elicit(study, "run"), survey_with_a_check(1, 2), wide="{item}_{condition}")


def test_a_key_turns_questions_into_trials_and_a_filter_picks_rows():
    write(
        "key.csv", [("Question", "item", "condition"), *((f"Q{n}", *trial) for n, trial in enumerate(TRIALS))]
    )
    export = qualtrics(["Q0", "Q1", "Q2", "Q3"])
    options = {
        "join": "key.csv",
        "where": [f"PROLIFIC_PID!={IDS[0]}", "condition=b"],
        "columns": {"participant": "PROLIFIC_PID"},
    }
    trials = pystim.read_trials("experiment", export, **options)
    assert trials[["participant", "item", "response"]].to_numpy().tolist() == [
        ["person1", "2", 6],
        ["person1", "3", 4],
    ]
    with pytest.raises(pystim.PystimError, match="condition is never 'c'"):
        pystim.read_trials("experiment", export, join="key.csv", where="condition=c")


def test_questions_that_a_key_describes_are_not_taken_for_conditions():
    named = [(item, frame) for item in ("flood", "fire") for frame in ("gain", "loss")]
    write("key.csv", [("question", "item", "frame"), *(("_".join(trial), *trial) for trial in named)])
    trials = pystim.read_trials("experiment", qualtrics(["_".join(trial) for trial in named]), join="key.csv")
    assert set(zip(trials["item"], trials["frame"], strict=True)) == set(named)
    assert trials["condition"].nunique() == 1


def test_identifying_values_are_found_under_any_name():
    people = {
        "participant": [SECRETS[3], "bob@example.org"],
        "host": SECRETS[2],
        "note": ["fine, thanks", f"ask {SECRETS[3]}"],
    }
    trials = pystim.read_trials(
        "naming", pd.DataFrame(people | {"stimulus": SECRETS[3], "label": "red", "Lat": 1.5})
    )
    assert list(trials["participant"]) == ["person1", "person2"] and list(trials["note"]) == [
        "fine, thanks",
        "ask [removed]",
    ]
    assert not {"host", "Lat"} & set(trials) and set(trials["stimulus"]) == {SECRETS[3]}


def real(name):
    return load_tables([next(DATA.rglob(name))], Wanted(), ReadingOptions())[0].frame


def test_real_exports(references):
    likert = real("jspsych-survey-likert.json").set_index("question")
    assert len(likert) == 7 and list(likert.loc["Vegetables", ["response", "response_index"]]) == ["4", "3"]

    source = next(DATA.rglob("tutorials/results.csv")).read_text()
    chosen = re.findall(r"Selection,(\w+),(\w+),\w,(\d),(\w+)", source)
    ibex = real("tutorials/results.csv")
    assert ibex[["response", "item", "condition"]].to_numpy().tolist() == [
        ["" if time == "Never" else value, item, condition] for value, time, item, condition in chosen
    ]
    assert len(ibex) == 8 and ibex["participant"].nunique() == 2 and "SOME_" not in ibex.to_csv()

    assert list(real("sample_missing.sav")["mynum"].isna()) == [False] * 5 + [True] * 2


def test_a_rating_and_a_confidence_are_not_pooled_and_old_key_codes_are_keys():
    header = ["trial_type", "trial_index", "time_elapsed", "a", "b", "key_press", "button_pressed"]
    rows = [
        ["html-keyboard-response", 0, 1, "x", "y", 52, ""],
        ["html-button-response", 1, 2, "x", "y", "", 0],
    ]
    write("p1.csv", [header, *rows])
    with pytest.raises(pystim.PystimError, match="--where 'trial_type=html-keyboard-response'"):
        pystim.read_trials("similarity", "p1.csv")
    assert list(
        pystim.read_trials("similarity", "p1.csv", where="trial_type=html-keyboard-response")["rating"]
    ) == [4]


def test_an_essay_box_is_a_list_and_personal_questions_are_no_words():
    rows = [
        ["ResponseId", "1_Q1", "Q2", "Q3"],
        ["Response ID", "Name some animals", "What is your name?", "Anything else?"],
        [json.dumps({"ImportId": name}) for name in ("_recordId", "1_QID1_TEXT", "QID2_TEXT", "QID3_TEXT")],
        ["R_1", "cat\npolar bear\ncow", "Ann", SECRETS[3]],
    ]
    assert list(pystim.read_trials("fluency", write("q.csv", rows))["word"]) == ["cat", "polar bear", "cow"]


def test_an_export_keeps_the_name_that_it_was_given():
    export = survey_with_a_check("sure", "risky")
    trials = pystim.read_trials("experiment", patients=export, wide="{item}_{condition}")
    assert set(trials["source"]) == {"patients"}


@pytest.mark.slow
def test_someone_who_never_got_the_check_is_left_out_and_counted_once():
    lines = Path(survey_with_a_check("sure", "risky")).read_text(encoding="utf-8").splitlines()
    # Two of the first six fail the check, and the last two had a survey without it.
    Path("first.csv").write_text("\n".join(lines[:9]), encoding="utf-8")
    Path("second.csv").write_text(
        "\n".join(lines[:3] + lines[9:]).replace("attention", "other"), encoding="utf-8"
    )
    result = pystim.analyze(
        "experiment", "first.csv", "second.csv", wide="{item}_{condition}", where="attention=Purple"
    )
    assert result.trials["participant"].nunique() == 4
    assert "and with them 4 participants" in " ".join(result.methods)


def test_a_stimulus_that_is_taken_to_describe_people_is_named(caplog):
    table = pd.DataFrame({"participant": [1, 2], "apple": [1, 2], "time": 3, "name": 4, "pear": [5, 6]})
    assert set(pystim.read_trials("norms", table, wide="{item}")["item"]) == {"apple", "pear"}
    assert "'time', 'name' are taken to describe people" in caplog.text
    renamed = table.set_index("participant").add_prefix("w_").reset_index()
    assert pystim.read_trials("norms", renamed, wide="w_{item}")["item"].nunique() == 4
