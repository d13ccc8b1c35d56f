"""Bytes to text, whichever program saved them."""

import codecs
import io
import re
import unicodedata
from pathlib import Path

from pystim.errors import PystimError

MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff\u00ad"))


def read_bytes(path: Path) -> bytes:
    with opened(path) as file:
        return file.read()


def opened(path: Path) -> io.BufferedReader:
    try:
        return path.open("rb")
    except FileNotFoundError:
        raise PystimError(f"There is no file {path}. Check its name and folder.") from None
    except OSError as error:
        raise PystimError(f"Cannot read {path}: {error.strerror}.") from error


def decode(data: bytes, name: str, given: str | None = None) -> tuple[str, str]:
    """The text and the encoding that it was found to be in."""
    # A mark at the start leaves no doubt, and the option may be meant for another input.
    for encoding in [given] if given and not data.startswith(tuple(dict(MARKS))) else _likely_encodings(data):
        try:
            text = data.decode(encoding)
        except UnicodeError:
            continue
        if "\0" not in text:
            return text.removesuffix("\x1a"), encoding
    what = f"text in {given}" if given else "a text file that pystim can read"
    raise PystimError(f"{name} is not {what}. Save it as CSV in UTF-8, or name its --encoding.")


def _likely_encodings(data: bytes) -> list[str]:
    for mark, encoding in MARKS:
        if data.startswith(mark):
            return [encoding]
    start = data[:1000]
    if start.count(0) > len(start) / 4:
        return ["utf-16-le" if start[1::2].count(0) > start[::2].count(0) else "utf-16-be"]
    # Cyrillic words are all high bytes; Western ones have one here and there.
    high = [len(run) for run in re.findall(rb"[\xc0-\xff]+", data[:100_000])]
    return ["utf-8", "cp1251" if high and sum(high) / len(high) > 2.5 else "cp1252"]


def read_text(path: Path) -> str:
    return decode(read_bytes(path), str(path))[0].replace("\r\n", "\n").replace("\r", "\n")


def clean_label(text: str) -> str:
    """One spelling for labels that differ only in Unicode form or stray spaces."""
    return " ".join(unicodedata.normalize("NFC", text).translate(INVISIBLE).split())


def natural_key(label: str) -> tuple[int, float, list[tuple[int, str]], str]:
    """Sorts numbers by value and `item2` before `item10`, the same in every locale."""
    if re.fullmatch(r"-?\d+(\.\d+)?", label):
        return (0, float(label), [], label)
    parts = re.findall(r"\d+|\D+", label.casefold())
    return (1, 0, [(int(part), "") if part.isdecimal() else (-1, part) for part in parts], label)
