"""Coding continuations. The labels in this file are model-labelled."""

from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import pystim
from pystim import PystimError
from pystim.engine import parsers

pytestmark = pytest.mark.slow

PEOPLE = {"subject_name": "Hilde", "subject_gender": "f", "object_name": "Kaspar", "object_gender": "m"}
# The continuation, then its referent, first mention and form.
GERMAN = """
Er so gut kochen konnte | object object pronoun
sie seinen Mut schätzte. | subject subject pronoun
sie er an ihren Vater erinnerte. | object subject pronoun
ihr der Abend gefallen hatte. | neither subject none
sie der Mittelpunkt der Feier war. | subject subject pronoun
sie der Lärm nicht mehr störte. | neither subject none
sie zusammen aufgewachsen waren. | both both pronoun
sie sich am nächsten Morgen in aller Frühe mit ihm am Bahnhof treffen | subject subject pronoun
die beiden viel gemeinsam hatten. | both both other
Hilde und Kaspar Nachbarn waren. | both both name
dieser alte Autos reparieren konnte. | object object demonstrative
Kaspars Bruder ihr geholfen hatte. | neither subject none
Peter ihr davon erzählt hatte. | neither subject none
kaspar nie aufgab | object object name
sie sein Mut beeindruckte. | neither subject none
sie seine Worte berührten. | neither subject none
es ihr Spaß machte. | neither subject none
man ihm alles anvertrauen konnte. | neither object none
ihre Eltern das so wollten. | neither neither none
sie, obwohl er log, an das Gute glaubte. | subject subject pronoun
"""
ENGLISH = """
She had never met anyone braver. | subject subject pronoun
Kaspar never complained. He was calm. | object object name
Kaspar's sister had helped her. | neither subject none
her father liked him. | neither object none
they had grown up together. | both both pronoun
he and his friends had saved the town. | neither object none
Hilde and Kaspar were old friends. | both both name
of what he had done. | neither object none
when she fell, he helped. | object subject pronoun
the way he spoke was calm. | neither object none
it was he who had won. | neither object none
I can't help but like him. | neither object none
John had praised him. | neither object none
Sure! Here is my continuation: **"Hilde admired Kaspar because he was kind."** | object object pronoun
Certainly! Hilde admired Kaspar because he was kind. | object object pronoun
One possible continuation is: "he was kind." | object object pronoun
She admired him because he was kind. | object object pronoun
she was shy. Hilde admired Kaspar because he was not. | subject subject pronoun
...because he was kind | object object pronoun
"""


def code(prompt, continuations, people=PEOPLE, **options):
    rows = pd.DataFrame({"prompt": prompt, "continuation": continuations, **people})
    return pystim.annotate("continuation", rows, **options)


@pytest.mark.parametrize(
    ("prompt", "cases"),
    [("Hilde bewunderte Kaspar, weil", GERMAN), ("Hilde admired Kaspar because", ENGLISH)],
    ids=["de", "en"],
)
def test_referents_follow_the_grammar(prompt, cases):
    expected = dict(line.split(" | ") for line in cases.strip().splitlines())
    coded = code(prompt, list(expected))
    found = coded["referent"] + " " + coded["first_mention"] + " " + coded["form"]
    assert dict(zip(expected, found, strict=True)) == expected


def test_only_a_connective_that_opens_a_clause_marks_a_relation():
    expected = {
        "als er den Hund rettete.": ("als", "temporal", "explanation"),
        "als Mensch und als Freund.": ("", "none", "none"),
        "vor allem weil er ehrlich war.": ("weil", "explanation", "explanation"),
        "so daß sie errötete.": ("so dass", "consequence", "consequence"),
        "als ob er ein Held wäre.": ("als ob", "other", "other"),
        "indem sie ihm applaudierte.": ("indem", "elaboration", "explanation"),
        "der ihr immer half.": ("", "none", "none"),
    }
    lexicon, coders = (
        code("Hilde bewunderte Kaspar,", list(expected), relations=r) for r in ("lexicon", "coders")
    )
    assert list(zip(lexicon["marker"], lexicon["relation"], coders["relation"], strict=True)) == list(
        expected.values()
    )


def test_a_table_of_connectives_replaces_the_built_in_one():
    Path("mine.csv").write_text("Connective;Relation\nInasmuch as;Explanation\nbut;denial\n")
    texts = ["inasmuch as he was brave.", "but he left.", "because he won."]
    assert list(code("Hilde admired Kaspar,", texts, relations="mine.csv")["relation"]) == [
        "explanation",
        "denial",
        "other",
    ]
    with pytest.raises(PystimError, match="no file coder"):
        code("Hilde admired Kaspar,", texts, relations="coder")


def test_dimlex_is_read_in_both_languages(references):
    german, english = (
        next(references.glob(f"data/discourse-lab/{name}/*/*.xml")) for name in ("dimlex", "en_dimlex")
    )
    texts = ["weil er half.", "so dass er half.", "indem sie half.", "obwohl er log."]
    assert list(code("Hilde mochte Kaspar,", texts, relations=german)["relation"]) == [
        "explanation",
        "consequence",
        "elaboration",
        "contrast",
    ]
    texts = ["because he helped.", "after he helped."]
    assert list(code("Hilde liked Kaspar,", texts, relations=english)["relation"]) == [
        "explanation",
        "temporal",
    ]


def test_nothing_is_dropped_or_guessed():
    texts = ["", " ... ", "I'm sorry, but I can't help with that.", "she was kind.", "Berta was kind."]
    coded = code(
        "Hilde admired Berta because", texts, PEOPLE | {"object_name": "Berta", "object_gender": "Female"}
    )
    assert list(coded["status"]) == ["empty", "empty", "refused", "ambiguous", "ok"]
    assert list(coded["referent"]) == ["", "", "", "", "object"]
    with pytest.raises(PystimError, match=r"row 1: 'x' in column 'object_gender' is not one of 'f', 'm'"):
        code("Hilde admired Berta because", texts, PEOPLE | {"object_gender": "x"})


def test_an_omitted_subject_is_the_prompts_and_swapped_names_are_an_error():
    assert list(code("Hilde admired Kaspar, and so", ["asked him out.", "did everyone."])["referent"]) == [
        "subject",
        "neither",
    ]
    with pytest.raises(PystimError, match="does not have the subject 'Hilde' and then"):
        code("Kaspar admired Hilde because", ["she won."])


def test_texts_that_differ_only_in_names_and_verbs_are_parsed_once(monkeypatch):
    parser, parsed = parsers.load("en"), []
    pipe = parser.pipe
    monkeypatch.setattr(parser, "pipe", lambda texts: pipe(parsed.append(text) or text for text in texts))
    names = ["Hilde", "Berta", "Ottilie"]
    prompts = [
        f"{name} {verb} Kaspar because"
        for name, verb in zip(names, ["liked", "bored", "feared"], strict=True)
    ]
    coded = code(prompts, [f"{name} was tired." for name in names], PEOPLE | {"subject_name": names})
    assert list(coded["referent"]) == ["subject"] * 3
    assert len(parsed) == 1


def test_hard_cases_are_coded(references):
    cases = pd.read_csv(references / "cases/hard_continuations.csv", keep_default_na=False)
    coded = pystim.annotate("continuation", cases.drop(columns=["referent", "form", "relation"]))
    for name in ("referent", "form", "relation"):
        assert (coded[name] == cases[name]).mean() >= 0.9


def test_explanations_agree_with_peoples_labels(references, pystim_cli):
    arguments = (
        references / "cases/comma_continuations_de.csv",
        "--relations",
        "coders",
        "--out",
        "coded.csv",
    )
    said = pystim_cli("annotate", "continuation", *arguments).stderr
    marked = pd.read_csv("coded.csv").dropna(subset="people_marker")
    assert (
        cohen_kappa_score(*(marked[name] == "explanation" for name in ("relation", "people_relation")))
        >= 0.86
    )
    labeled = marked.dropna(subset="people_relation")
    kappa = cohen_kappa_score(*(labeled[name] == "explanation" for name in ("relation", "people_relation")))
    assert f"of {len(labeled)} trials, Cohen's kappa {kappa:.3f}" in said
