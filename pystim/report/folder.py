"""The report folder."""

import base64
import json
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Literal

import jinja2

from pystim.report import manifest, replace, software
from pystim.report.figures import save_figure
from pystim.report.references import references
from pystim.report.result import Result
from pystim.report.spreadsheets import write_csv
from pystim.report.tables import render_markup, render_tables
from pystim.report.word import remove_times

PAGES = jinja2.Environment(
    loader=jinja2.PackageLoader("pystim.report"),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
)


def save_report(result: Result, folder: Path) -> Path:
    with replace.staged(folder) as new:
        # R formats the tables while Python writes and draws.
        with ThreadPoolExecutor(1) as beside:
            formatting = beside.submit(_write_tables, result, new / "tables")
            _write_data(result, new)
            figures = _write_figures(result, new / "figures")
            tables = formatting.result()
        versions = software.versions(result)
        methods = [*result.methods, software.paragraph(result, versions)]
        _write(new / "methods.md", _methods_page(result, methods))
        page = PAGES.get_template("report.html").render(
            title=result.title,
            notes=result.notes,
            files=[name for name in result.files if "/" not in name],
            tables=tables,
            figures=figures,
            methods=render_markup(methods, "html"),
            prompts=_captioned_prompts(result, "html"),
            references=render_markup(references(result, methods), "html"),
        )
        _write(new / "report.html", page)
        _write_provenance(result, methods, versions, new)
    return folder / "report.html"


def save_numbers(result: Result, folder: Path) -> None:
    """Only what the R package reads, which takes no time to draw."""
    (folder / "tables").mkdir(parents=True)
    write_csv(result.rows, folder / "results.csv")
    write_csv(result.trials, folder / "trials.csv")
    for table, forms in zip(result.tables, render_tables(result.tables), strict=True):
        write_csv(forms["cells"], folder / "tables" / f"{table.name}.csv")
    versions = software.versions(result)
    _write_provenance(result, [*result.methods, software.paragraph(result, versions)], versions, folder)


def _captioned_prompts(result: Result, format: Literal["html", "markdown"]) -> list[tuple[str, str]]:
    captions = render_markup([caption for caption, _ in result.prompts], format) if result.prompts else []
    return list(zip(captions, (text for _, text in result.prompts), strict=True))


def _methods_page(result: Result, methods: list[str]) -> str:
    parts = ["# Method", *render_markup(methods, "markdown")]
    if result.prompts:
        parts += [
            "## Prompts",
            "Each is in full, as it was sent." + " prompts.csv has all." * ("prompts.csv" in result.files),
        ]
    for caption, text in _captioned_prompts(result, "markdown"):
        fence = "`" + max(["``", *re.findall("`+", text)], key=len)
        parts += [caption, f"{fence}text\n{text}\n{fence}"]
    return "\n\n".join([*parts, "## References", *render_markup(references(result, methods), "markdown")])


def _write_provenance(result: Result, methods: list[str], versions: dict[str, str], folder: Path) -> None:
    provenance = {
        **result.provenance,
        "notes": result.notes,
        "versions": versions,
        "report": manifest.describe(result, methods),
        "files": [*replace.files_in(folder), replace.MANIFEST],
    }
    _write(folder / replace.MANIFEST, json.dumps(provenance, indent=2, ensure_ascii=False))


def write_index(reports: dict[str, Result], folder: Path) -> Path:
    """A page that links to the reports in these subfolders."""
    entries = [
        {"folder": name, "title": result.title, "table": render_tables(result.tables[:1])[0]["html"]}
        for name, result in reports.items()
    ]
    _write(
        folder / "index.html", PAGES.get_template("index.html").render(title="pystim demo", reports=entries)
    )
    return folder / "index.html"


def _write(path: Path, text: str) -> None:
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def _write_data(result: Result, folder: Path) -> None:
    write_csv(result.rows, folder / "results.csv")
    write_csv(result.trials, folder / "trials.csv")
    for name, content in result.files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        if isinstance(content, bytes):
            (folder / name).write_bytes(content)
        else:
            write_csv(content, folder / name)


def _write_tables(result: Result, folder: Path) -> list[dict[str, Any]]:
    folder.mkdir()
    shown = []
    for table, forms in zip(result.tables, render_tables(result.tables, folder), strict=True):
        _write(folder / f"{table.name}.tex", forms["latex"])
        _write(folder / f"{table.name}.md", forms["markdown"])
        remove_times(folder / f"{table.name}.docx")
        cells = forms["cells"].set_axis(forms["headers"], axis="columns")
        write_csv(cells, folder / f"{table.name}.csv", for_excel=True)
        shown.append({"name": table.name, "html": forms["html"]})
    return shown


def _write_figures(result: Result, folder: Path) -> list[dict[str, Any]]:
    folder.mkdir()
    shown = []
    for figure in result.figures:
        inches = save_figure(figure, folder)
        title, note = render_markup([figure.title, figure.note], "html")
        png = base64.b64encode((folder / f"{figure.name}.png").read_bytes()).decode()
        shown.append({"name": figure.name, "title": title, "note": note, "png": png, "inches": inches})
    return shown
