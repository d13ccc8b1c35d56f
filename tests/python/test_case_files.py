"""Files with the structure of real exports, as they come and as people save them again."""

import csv
import io
import shutil
from pathlib import Path

import openpyxl
import pandas as pd
import pytest
from samples import pick

import pystim

WIDE = {"wide": "{item}_{condition}"}
FORMS = [
    "as it is",
    *(pytest.param(form, marks=pytest.mark.slow) for form in ("excel", "semicolons", "utf-16", "xlsx")),
]


@pytest.fixture
def cases(references):
    return references / "cases" / "files"


def resaved(path, form, encoding="utf-8-sig"):
    """A copy in the working folder. Only its line ends and encoding change if it is no plain table."""
    if path.is_dir():
        Path(path.name).mkdir()
        for file in path.iterdir():
            shutil.move(resaved(file, form), path.name)
        return Path(path.name)
    if form == "as it is":
        return Path(shutil.copy(path, path.name))
    text, copy = path.read_text(encoding), Path(path.name)
    rows = list(csv.reader(io.StringIO(text)))
    if form == "xlsx" and not text.startswith("#"):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append(
                [int(cell) if cell.isdigit() and len(cell) < 10 else cell or None for cell in row]
            )
        book.save(copy.with_suffix(".xlsx"))
        return copy.with_suffix(".xlsx")
    with copy.open("w", encoding="utf-16" if form == "utf-16" else "utf-8-sig", newline="") as file:
        if text.startswith("#"):
            file.write(text.replace("\n", "\r\n"))
        else:
            csv.writer(file, delimiter={"semicolons": ";", "utf-16": "\t"}.get(form, ",")).writerows(rows)
    return copy


def valid(kind, *inputs, **options):
    return pystim.read_trials(kind, *inputs, **options).query("status == 'ok'")


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("name", "options", "ratings", "missing", "people", "total"),
    [
        ("gorilla_slider.csv", {}, 36, 0, 6, 1905),
        ("gorilla_timed_screens.csv", {}, 36, 0, 6, 155),
        ("pcibex_partial_comments.csv", {}, 36, 0, 6, 152),
        ("pcibex_controller.csv", {}, 36, 0, 6, 146),
        ("qualtrics_repeated_tag.csv", WIDE, 36, 0, 6, 147),
        ("psychopy_2024", {}, 24, 0, 4, 104),
        ("mturk_batch_results.csv", {}, 59, 1, 6, 251),
        ("labjs.csv", {}, 24, 0, 4, 98),
        ("labjs.csv", {"where": "sender=judge", "source": "human"}, 24, 0, 4, 98),
    ],
)
def test_exports_give_their_ratings(cases, form, name, options, ratings, missing, people, total):
    trials = pystim.read_trials("experiment", resaved(cases / name, form), **options)
    assert ((trials["status"] == "ok").sum(), len(trials)) == (ratings, ratings + missing)
    assert (trials["participant"].nunique(), trials["response"].sum()) == (people, total)
    assert set(trials["source"]) == {"human"} and set(trials["condition"]) == {"odd", "plain"}


def test_psychopy_gives_the_time_of_each_answer(cases):
    trials = valid("experiment", cases / "psychopy_2024")
    assert list(trials["rt"].astype(float)[:3]) == [1.32, 1.52, 1.33]


def test_an_mturk_rating_has_the_item_at_its_position(cases):
    batch = pd.read_csv(cases / "mturk_batch_results.csv")
    expected = [
        (row[f"Input.item__{n}"], row[f"Answer.Rating__{n}"]) for _, row in batch.iterrows() for n in (1, 10)
    ]
    trials = pystim.read_trials("experiment", cases / "mturk_batch_results.csv").query(
        "trial_number in [1, 10]"
    )
    assert list(zip(trials["item"].astype(int), trials["response"], strict=True)) == expected
    assert "AEXAMPLE" not in trials.to_csv()
    with pytest.raises(pystim.PystimError, match="position and no item"):
        pystim.read_trials("experiment", cases / "mturk_batch_results.csv", wide="Answer.Rating__{item}")


@pytest.mark.parametrize("has_timeout_row", [True, False])
def test_a_gorilla_slider_that_timed_out_has_no_rating(cases, has_timeout_row):
    export = pd.read_csv(cases / "gorilla_slider.csv", dtype=str)
    first_touch, end = export.index[export["Zone Type"].fillna("").str.contains("first|end")][:2]
    lost = int(export.loc[end, "Response"])
    export.loc[end, ["Zone Type", "Response", "Timed Out"]] = "timelimit_screen", None, "1"
    export.drop([first_touch] if has_timeout_row else [first_touch, end]).to_csv("export.csv", index=False)
    trials = pystim.read_trials("experiment", "export.csv")
    assert trials["status"].value_counts().to_dict() == {"ok": 35, "missing": 1}
    assert trials["response"].sum() == 1905 - lost


def test_pcibexs_question_controller_has_only_the_answers_row(cases):
    lines = (cases / "pcibex_controller.csv").read_text().splitlines()
    kept = [line for line in lines if "Judgment,At noon" not in line]
    text = "\n".join(kept).replace("AcceptabilityJudgment,NULL", "Question,Is it natural?")
    Path("results.csv").write_text(text.replace("AcceptabilityJudgment", "Question"))
    trials = valid("experiment", "results.csv")
    assert (len(trials), trials["response"].sum()) == (36, 146)


def test_an_export_of_previews_says_so(cases):
    with pytest.raises(pystim.PystimError, match=r"All 4 responses .* are previews, tests"):
        pystim.read_trials("experiment", cases / "qualtrics_only_previews.csv", **WIDE)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("name", "stimuli"), [("jspsych_media.csv", 6), ("jspsych_markup.csv", 9)])
def test_stimuli_that_differ_only_in_markup_stay_apart(cases, form, name, stimuli):
    assert list(valid("naming", resaved(cases / name, form))["stimulus"].value_counts()) == [4] * stimuli


def test_a_stimulus_has_one_label_in_every_participants_file():
    shown = {
        "ann": ['<p style="color:red">RED</p>', "<p>Ready?</p>", '<p><img src="a.png"><img src="b.png"></p>'],
        "bob": [
            "<p style='color: blue;'>RED</p>",
            "<p>Ready?</p>",
            '<p><img src="a.png"><img src="c.png"></p>',
        ],
    }
    Path("data").mkdir()
    for person, stimuli in shown.items():
        rows = {"trial_type": "html-keyboard-response", "trial_index": range(3), "time_elapsed": 1}
        pd.DataFrame(rows | {"stimulus": stimuli, "response": "r"}).to_json(
            f"data/{person}.json", orient="records"
        )
    assert list(valid("naming", "data")["stimulus"]) == [
        "RED [color:red]", "Ready?", "a.png [b.png]", "RED [color:blue]", "Ready?", "a.png [c.png]",
    ]  # fmt: skip


@pytest.mark.parametrize("form", [*FORMS, "windows", "long"])
def test_the_spanish_marks_for_no_response_are_no_words(cases, form):
    path = cases / "swow_spanish.csv"
    if form == "windows":
        Path("swow.csv").write_text(path.read_text("utf-8"), "cp1252")
    elif form == "long":
        pd.read_csv(path).melt(["participantID", "cue"], ["R1", "R2", "R3"], "place", "word").to_csv(
            "swow.csv"
        )
    else:
        path = resaved(path, form)
    trials = pystim.read_trials(
        "association", "swow.csv" if form in ("windows", "long") else path, language="es"
    )
    assert trials["status"].value_counts().to_dict() == {"ok": 36, "no_response": 18}
    assert "niños" in set(trials["typed"])


@pytest.mark.parametrize(
    ("name", "encoding", "word"),
    [("polish_windows_1250.csv", "cp1250", "żółty"), ("greek_windows_1253.csv", "cp1253", "κόκκινο")],
)
def test_the_encoding_is_found_named_and_can_be_overruled(cases, caplog, name, encoding, word):
    assert valid("naming", cases / name)["label"].iloc[0] == word
    assert f"taken to be {encoding}, which gives {word!r}" in caplog.text
    garbled = word.encode(encoding).decode("cp1252").casefold()
    assert valid("naming", cases / name, encoding="cp1252")["label"].iloc[0] == garbled


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1252", ["grün", "türkis", "hellgrün"]),
        ("cp1252", ["très pâle", "doré", "bleuâtre"]),
        ("cp1250", ["červená", "žlutá", "růžová"]),
        ("cp1251", ["да", "нет", "синий"]),
        ("cp1254", ["kırmızı", "yeşil", "sarı"]),
        ("gb18030", ["红色", "绿色", "蓝色"]),
        ("utf-16-be", ["red", "красный", "grün"]),
    ],
)
def test_tables_in_the_usual_encodings(encoding, words):
    rows = "".join(f"p{person};chip{i};{word}\r\n" for person in range(4) for i, word in enumerate(words))
    Path("names.csv").write_bytes(f"participant;stimulus;label\r\n{rows}".encode(encoding))
    assert list(valid("naming", "names.csv")["label"][:3]) == words


def list_lengths(trials):
    return trials.groupby("participant", sort=False).size().to_dict()


@pytest.mark.parametrize("form", [*FORMS, "data frame", "parquet"])
@pytest.mark.parametrize(
    ("name", "people", "lengths"),
    [
        ("fluency_r_row_names.csv", range(1, 6), [8, 5, 7, 4, 6]),
        ("fluency_padded_99.csv", range(101, 106), [8, 5, 7, 4, 6]),
        ("fluency_with_covariates.csv", range(4, 20, 3), [8, 5, 7, 4, 6, 9]),
    ],
)
def test_lists_side_by_side_lose_their_padding_and_keep_their_people(cases, form, name, people, lengths):
    given = pd.read_csv(cases / name) if form in ("data frame", "parquet") else resaved(cases / name, form)
    if form == "parquet":
        given.astype("str").to_parquet("lists.parquet")
        given = "lists.parquet"
    assert list_lengths(valid("fluency", given)) == dict(zip(map(str, people), lengths, strict=True))


def test_padding_is_no_word_in_a_table_that_is_described_as_wide(cases):
    trials = valid("fluency", cases / "fluency_with_covariates.csv", wide="flu_an_{position}")
    assert list_lengths(trials) == {"4": 8, "7": 5, "10": 7, "13": 4, "16": 6, "19": 9}


@pytest.mark.slow
@pytest.mark.parametrize(
    "saving",
    ['write.csv(x, "lists")', 'write.csv2(x, "lists")', 'write.table(x, "lists")', 'saveRDS(x, "lists.rds")'],
)
def test_lists_as_r_saves_them(plain_r, saving):
    plain_r(
        'x <- rbind(ann = c("cat", "sea lion", "cow"), bob = c("owl", "ant", NA), cy = c("ape", "99", "99"));'
        f"x <- as.data.frame(x); {saving}"
    )
    trials = valid("fluency", next(Path().glob("lists*")))
    assert trials.groupby("participant")["word"].agg(list).to_dict() == {
        "ann": ["cat", "sea lion", "cow"], "bob": ["owl", "ant"], "cy": ["ape"],
    }  # fmt: skip


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    ("name", "whole", "cut_off"),
    [
        ("fluency_note_after_list.csv", 5, 0),
        ("fluency_reasoning.csv", 3, 0),
        ("fluency_think_cut_off.csv", 2, 1),
    ],
)
def test_only_a_replys_list_gives_words(cases, form, name, whole, cut_off):
    words = pystim.annotate("fluency", resaved(cases / name, form))
    assert list(words["word"]) == ["dog", "cat", "horse", "cow"] * whole + [""] * cut_off
    assert list(words["status"]) == ["ok"] * 4 * whole + ["truncated"] * cut_off


@pytest.mark.parametrize("form", FORMS)
def test_a_rating_is_read_from_the_final_channel(cases, form):
    coded = pystim.annotate("experiment", resaved(cases / "ratings_reasoning.csv", form), scale="1,7")
    assert list(coded["response"].fillna(0)) == [5, 5, 0] and coded["status"].iloc[2] == "truncated"


def other_forms(path):
    table = pd.read_csv(path)
    table.to_parquet("table.parquet")
    table.set_axis(range(1, len(table) + 1)).to_csv("with_row_names.csv")
    with pd.ExcelWriter("sheets.xlsx") as book:
        table.head(1).to_excel(book, sheet_name="draft", index=False)
        table.to_excel(book, sheet_name="final", index=False)
    return [path.with_suffix(".xlsx"), "table.parquet", "with_row_names.csv", "sheets.xlsx#final"]


@pytest.mark.slow
def test_a_lexicon_may_be_any_table(cases):
    folder = cases / "workbooks"
    for lexicon in other_forms(folder / "valence.csv"):
        rows = pystim.analyze("association", folder / "associations.csv", lexicon=str(lexicon)).tidy()
        found = [pick(rows, term="lexicon_valence", subset=cue)["estimate"] for cue in ("beach", "exam")]
        assert found == pytest.approx([0.4, -0.3375])


def test_a_vocabulary_may_be_any_table(cases):
    folder = cases / "workbooks"
    lists = pd.DataFrame({"participant": 1, "word": ["zebras", "bats", "sharks"]})
    for vocabulary in [folder / "vocabulary.csv", *other_forms(folder / "vocabulary.csv")]:
        assert list(valid("fluency", lists, vocabulary=vocabulary, singular=True)["word"]) == [
            "zebra",
            "bats",
            "shark",
        ]


TWO_LABS = {
    "anova": {"response": "rt", "within": "condition"},
    "mixed": {"formula": "rt ~ condition + (1 | participant)"},
}


@pytest.mark.parametrize("kind", TWO_LABS)
def test_ids_that_two_files_share_need_the_users_word(cases, kind):
    with pytest.raises(pystim.PystimError, match=r"share the ids '1', '2'.*--shared-ids different"):
        pystim.analyze(kind, *sorted((cases / "two_labs").iterdir()), **TWO_LABS[kind])


@pytest.mark.slow
def test_two_labs_have_twelve_people_or_six_who_came_twice(cases):
    def rows(kind, shared_ids):
        return pystim.analyze(kind, cases / "two_labs", shared_ids=shared_ids, **TWO_LABS[kind]).tidy()

    for shared_ids, expected in (("different", [6.37, 11]), ("same", [7.44, 5])):
        test = pick(rows("anova", shared_ids), analysis="anova")
        assert [test["statistic"], test["df2"]] == pytest.approx(expected, abs=0.005)
    effect = pick(rows("mixed", "different"), term="conditionplain")
    assert [effect["estimate"], effect["std_error"]] == pytest.approx([-21.02, 6.17], abs=0.005)


@pytest.mark.parametrize("again", ["north.csv", "../two_labs/north.csv"])
def test_a_file_that_is_named_twice_is_read_once(cases, again):
    folder = cases / "two_labs"
    result = pystim.analyze("mixed", folder / "north.csv", folder / again, **TWO_LABS["mixed"])
    effect = pick(result.tidy(), term="conditionplain")
    assert [effect["n"], effect["std_error"], effect["p_value"]] == pytest.approx(
        [48, 8.75, 0.139], abs=0.005
    )
    assert "named more than once" in result.notes[0]


def test_mturk_answers_that_are_numbered_otherwise_than_the_inputs_are_refused():
    batch = {"HITId": "h", "WorkerId": "w", "Input.word1_1": "a", "Input.word2_1": "b"}
    batch |= {"Input.word1_2": "a", "Input.word2_2": "c"}
    pair = {"columns": {"a": "word1", "b": "word2"}}
    alike = pd.DataFrame([batch | {"Answer.q1_sim": 6, "Answer.q2_sim": 2}])
    assert valid("similarity", alike, **pair)[["b", "rating"]].to_numpy().tolist() == [["b", 6], ["c", 2]]
    with pytest.raises(pystim.PystimError, match=r"not numbered like its inputs.*Answer\.sim_0"):
        valid("similarity", pd.DataFrame([batch | {"Answer.sim_0": 6, "Answer.sim_1": 2}]), **pair)


def gorilla_ratings(*rows):
    export = pd.DataFrame(rows, columns=["Trial Number", "Screen", "Response"])
    fixed = {"Event Index": 1, "Participant Private ID": 9, "Response Type": "response", "condition": "odd"}
    return export.assign(**fixed, **{"Component Name": "Rating Scale"}, item=export["Trial Number"])


def test_gorillas_two_screens_are_two_questions_and_a_changed_rating_is_one():
    two = gorilla_ratings((1, "judge", 6), (1, "sure", 2), (2, "judge", 5), (2, "sure", 1))
    with pytest.raises(pystim.PystimError, match="--where 'Screen=judge'"):
        valid("experiment", two)
    assert list(valid("experiment", two, where="Screen=judge")["response"]) == [6, 5]
    changed = gorilla_ratings((1, "judge", 1), (1, "judge", 6), (2, "judge", 5))
    assert list(valid("experiment", changed)["response"]) == [6, 5]


def test_a_psychopy_loop_of_unpracticed_items_is_no_practice():
    rows = {"item": [1, 2, 3], "condition": "odd", "key.keys": [1, 2, 3], "psychopyVersion": "2024"}
    loops = {
        "practice.thisN": [0, None, None],
        "unpracticed.thisN": [None, 0, None],
        "main.thisN": [None, None, 0],
    }
    assert list(valid("experiment", pd.DataFrame(rows | loops))["response"]) == [2, 3]


@pytest.mark.parametrize(
    "text",
    [
        "participant,word\np1,cat\np1,dog\np1,cow\np2,owl\np2,NA\np2,NA",
        "id,w1,w10,w2\np1,cat,cow,dog\np2,owl,<NA>,<NA>",
        '"","V1","V2","V3","V4"\n"1","p1","cat","dog","cow"\n"2","p2","owl",NA,NA',
        "V3,V2,V1,\ncow,dog,cat,p1\nNA,NA,owl,p2",
        "id,word1,rt1,word2,rt2,word3,rt3\np1,cat,1.5,dog,2,cow,3\np2,owl,1,99,99,99,99",
    ],
)
def test_other_layouts_of_lists(text):
    Path("lists.csv").write_text(text)
    lists = valid("fluency", "lists.csv").groupby("participant")["word"].agg(list).to_dict()
    assert lists == {"p1": ["cat", "dog", "cow"], "p2": ["owl"]}


@pytest.mark.parametrize(
    ("text", "remedy"),
    [
        ("S01,S02\ncat,owl\ndog,ant", "--wide '{participant}'"),
        ("id,animal_1,animal_2,fruit_1,fruit_2\nann,cat,dog,fig,pear", "--wide '{category}_{position}'"),
    ],
)
def test_layouts_that_could_be_misread_ask_for_a_pattern(text, remedy):
    Path("lists.csv").write_text(text)
    with pytest.raises(pystim.PystimError, match=remedy):
        valid("fluency", "lists.csv")
    assert list(valid("fluency", "lists.csv", wide=remedy.split("'")[1])["word"][:2]) == ["cat", "dog"]


def test_an_mturk_batch_with_one_trial_to_a_hit_is_a_plain_table():
    batch = pd.DataFrame(
        [{"HITId": "h", "WorkerId": "w", "Input.word1": "a", "Input.word2": "b", "Answer.sim": 6}]
    )
    columns = {"a": "Input.word1", "b": "Input.word2", "rating": "Answer.sim"}
    assert list(valid("similarity", batch, columns=columns)["rating"]) == [6]
