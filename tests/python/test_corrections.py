from pathlib import Path

import pandas as pd
import pytest

import pystim

WORDS = pd.DataFrame({"participant": "a", "word": ["girafe", "giraffe", "zebra"]})


def corrected(kind, text):
    Path("spelling.csv").write_text(text)
    if kind == "fluency":
        return list(pystim.annotate(kind, WORDS, spelling="spelling.csv")["word"])
    result = pystim.analyze(
        kind, WORDS.assign(cue="zoo", valence=4), spelling="spelling.csv", normalize="none"
    )
    return list(result.trials["word"])


@pytest.mark.parametrize("kind", ["association", "fluency"])
@pytest.mark.parametrize(
    "text", ["correct,incorrect\ngiraffe,girafe\n", "typed,correction\ngirafe,giraffe\n"]
)
def test_a_header_gives_the_direction_in_every_paradigm(kind, text, caplog):
    assert corrected(kind, text) == ["giraffe", "giraffe", "zebra"]
    assert "wrong way round" not in caplog.text


@pytest.mark.parametrize(
    ("kind", "text"), [("association", "giraffe,girafe\n"), ("fluency", "girafe,giraffe\n")]
)
def test_a_file_in_the_other_paradigms_order_is_pointed_out(kind, text, caplog):
    corrected(kind, text)
    assert "line 1 turns 'giraffe' into 'girafe'" in caplog.text
