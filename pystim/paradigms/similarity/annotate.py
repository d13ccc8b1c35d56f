"""From replies to ratings."""

import functools

import pandas as pd

from pystim.elicitation.reading import read_number
from pystim.inputs.sheet import Sheet
from pystim.paradigms import Replies
from pystim.paradigms.hand_codes import with_codes
from pystim.paradigms.similarity.options import AnnotationOptions


def annotate(sheet: Sheet, options: AnnotationOptions) -> pd.DataFrame:
    def labels(*names: str) -> pd.Series:
        found = next(filter(sheet.find, names), None)
        return sheet.labels(found) if found else pd.Series("", sheet.frame.index)

    def limit(name: str, otherwise: float) -> pd.Series:
        given = sheet.numbers(name) if sheet.find(name) else pd.Series(otherwise, sheet.frame.index)
        return given.fillna(otherwise)

    @functools.cache
    def read(reply: str, finish: str, low: float, high: float, a: str, b: str) -> dict[str, object]:
        return read_number(reply, finish, low=low, high=high, ignore=(a, b)).columns("rating")

    replies = sheet.raw_text("reply")
    scale = limit("scale_min", options.scale[0]), limit("scale_max", options.scale[1])
    readings = map(read, replies, labels("finish"), *scale, labels("a_text", "a"), labels("b_text", "b"))
    return sheet.with_columns(pd.DataFrame(readings, replies.index).astype({"rating": float}))


def replies(sheet: Sheet, options: AnnotationOptions) -> Replies | None:
    if not sheet.find("reply"):
        return None
    pair = {side: sheet.optional(f"{side}_text" if sheet.find(f"{side}_text") else side) for side in "ab"}
    shown = pd.DataFrame(pair | {"reply": sheet.raw_text("reply")})
    coded = annotate(sheet, options)
    return Replies(shown, coded[["rating"]], functools.partial(with_codes, coded))
