"""The verbs as the R package calls them: data frames arrive as JSON, and leave as CSV with their types."""

import contextlib
import importlib.util
import logging
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

import pystim
from pystim.api import inputs, registry
from pystim.elicitation.estimates import Estimate
from pystim.elicitation.runs import Run
from pystim.elicitation.study import Study
from pystim.errors import PystimError
from pystim.report.manifest import column_types
from pystim.report.spreadsheets import write_csv
from pystim.version import __version__

log = logging.getLogger(__name__)

Request = Mapping[str, Any]

EXTRAS = {"collect": "uvicorn", "fmri": "nilearn", "local": "transformers", "text": "spacy"}
DTYPES = {"number": float, "logical": "boolean", "text": "str"}


def _column(given: Mapping[str, Any]) -> pd.Series:
    if "levels" in given:
        return pd.Series(pd.Categorical(given["values"], given["levels"]))
    return pd.Series(given["values"], dtype=object).astype(DTYPES[given["type"]])


def _frame(given: Mapping[str, Any]) -> pd.DataFrame:
    columns = given["columns"]
    data = pd.DataFrame(dict(enumerate(map(_column, columns))))
    data = data.set_axis([column["name"] for column in columns], axis="columns")
    data.attrs["name"] = given.get("name")
    return data


def _inputs(request: Request) -> list[Any]:
    return [given if isinstance(given, str) else _frame(given) for given in request["inputs"]]


def _by_name(tables: list[Mapping[str, Any]]) -> dict[str, Any]:
    return {given["name"]: _frame(given) for given in tables}


def _models(given: list[Any]) -> list[Any]:
    if not all(isinstance(one, str | dict) for one in given):
        raise PystimError("models takes what model() returns, or a list of those.")
    return [one if isinstance(one, str) else pystim.model(**one) for one in given]


def _study(request: Request) -> Study:
    """A study that R made is made again for each verb."""
    given = request["study"]
    if isinstance(given, str):
        registry.add_script(dict(request.get("options") or {}).get("script"))
        return pystim.load_study(given)
    models = _models(given["models"])
    settings = dict(given["settings"] or {}) | _by_name(given["tables"])
    # A saved study may be opened on another machine, where only its data frames still count.
    with contextlib.chdir(given["folder"] if Path(given["folder"]).is_dir() else "."):
        return pystim.study(given["kind"], models=models, **settings)


def _options(request: Request) -> dict[str, Any]:
    options = dict(request["options"] or {}) | _by_name(request.get("named", []))
    if taken := {"kind", "out"} & options.keys():
        raise PystimError(f"{taken.pop()} is not an option here. Leave it out.")
    return options


def _table(frame: pd.DataFrame, folder: Path) -> list[str]:
    write_csv(frame, folder / "table.csv")
    return column_types(frame)


def _analyze(request: Request, folder: Path) -> None:
    from pystim.report.folder import save_numbers

    result = pystim.analyze(request["kind"], *_inputs(request), out=request.get("out"), **_options(request))
    for note in result.notes:
        log.warning("%s", note)
    if not request.get("out"):
        save_numbers(result, folder / "report")


def _elicit(request: Request, folder: Path) -> dict[str, Any]:
    done: Run | Estimate = pystim.elicit(_study(request), request.get("out"), **request["options"])
    if isinstance(done, Estimate):
        return {"types": _table(done.models, folder), "prompts": done.prompts, "hashes": done.hashes}
    return {"pending": done.pending}


def _run(request: Request, _folder: Path) -> None:
    result = pystim.run(_study(request), *_inputs(request), out=request["out"], **_options(request))
    for note in result.notes:
        log.warning("%s", note)


def _battery(request: Request, folder: Path) -> dict[str, Any] | None:
    done = pystim.battery(*_models(request["models"]), out=request.get("out"), **request["options"])
    if isinstance(done, Estimate):
        return {"types": _table(done.models, folder), "downloads": done.downloads}
    for note in done.notes:
        log.warning("%s", note)
    return None


def _model(request: Request, _folder: Path) -> str:
    shown = repr(pystim.model(**request["model"]))
    return shown.replace("=True", "=TRUE").replace("=False", "=FALSE")


def _write_study(request: Request, _folder: Path) -> None:
    pystim.write_study(_study(request), request["path"], overwrite=request["overwrite"])


def _score(request: Request, folder: Path) -> list[str]:
    model = pystim.model(**request["model"])
    scores = pystim.score(model, _inputs(request)[0], by=request["by"], correction=request["correction"])
    return _table(scores, folder)


def _info(_request: Request, _folder: Path) -> dict[str, Any]:
    return {
        "version": __version__,
        "python": sys.executable,
        "extras": [name for name, module in EXTRAS.items() if importlib.util.find_spec(module)],
        "kinds": list(registry.kind_entries()),
        "data": [data.name for data in inputs.datasets() if not data.absent_files()],
    }


def _trials(verb: str) -> Callable[[Request, Path], list[str]]:
    return lambda request, folder: _table(
        getattr(pystim, verb)(request["kind"], *_inputs(request), **_options(request)), folder
    )


VERBS: dict[str, Callable[[Request, Path], Any]] = {
    "analyze": _analyze,
    "annotate": _trials("annotate"),
    "battery": _battery,
    "elicit": _elicit,
    "info": _info,
    "merge": lambda request, _folder: pystim.merge(request["runs"], request["out"]).pending,
    "model": _model,
    "read_trials": _trials("read_trials"),
    "run": _run,
    "score": _score,
    "study": lambda request, _folder: _study(request).shareable_text,
    "write_study": _write_study,
}
