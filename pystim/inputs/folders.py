"""A folder of tables, as when each participant has a file."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from pystim.errors import NoDataError, PystimError, listing
from pystim.inputs.matrices import looks_like_matrix
from pystim.inputs.sheet import Sheet
from pystim.inputs.tables import ENDINGS
from pystim.inputs.text import natural_key

PEOPLE = ("human", "humans", "people", "participants")


def read_folder(folder: Path, read: Callable[[Path], Sheet]) -> list[Sheet]:
    """Its tables and those of its subfolders. Empty ones, as of sessions broken off, get a warning."""
    files = sorted(
        (
            path
            for path in folder.rglob("*")
            if path.is_file()
            and not any(part.startswith((".", "~$", "__MACOSX")) for part in path.relative_to(folder).parts)
        ),
        key=lambda path: natural_key(path.as_posix()),
    )
    if any(path.name in ("provenance.json", "run.sqlite", "people.sqlite") for path in files):
        raise PystimError(
            f"{folder} holds a report or a run of pystim's. Name the runs and tables in it one by one."
        )
    sheets, empty = [], []
    for path in (
        path
        for path in files
        if path.suffix.lower() in ENDINGS and not path.stem.lower().startswith("readme")
    ):
        try:
            sheets.append(replace(sheet := read(path), record=sheet.record | {"folder": str(folder)}))
        except NoDataError:
            empty.append(path.name)
    if not sheets:
        raise PystimError(f"{folder} holds no run and no table. Tables end in {', '.join(ENDINGS)}.")
    return [sheets[0].warned(f"Beside it, {listing(empty)} had no data."), *sheets[1:]] if empty else sheets


def as_participants(sheets: Sequence[Sheet], person: str) -> list[Sheet]:
    """The files of one folder share its name as their source, unless they are plainly sources themselves."""
    folder = Path(sheets[0].record["folder"])
    name = folder.resolve().name
    has_several = any(sheet.optional(person).nunique() > 1 for sheet in sheets)
    if name.casefold() not in PEOPLE and (
        has_several
        or any(sheet.stem.casefold() in PEOPLE and "platform" not in sheet.record for sheet in sheets)
    ):
        return list(sheets)
    found = []
    for sheet in sheets:
        own = Path(sheet.name).relative_to(folder).with_suffix("").as_posix()
        sheet = replace(sheet, record={"source": name} | sheet.record)
        if not sheet.find(person) and looks_like_matrix(sheet):
            sheet = replace(sheet, record=sheet.record | {"participant": own})
        elif not sheet.find(person):
            sheet = sheet.holding(sheet.frame.assign(**{person: own})).noting(f"{person} is the file's name.")
        found.append(sheet)
    return found
