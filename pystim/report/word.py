"""Making a Word file's bytes depend on its content alone."""

import re
import zipfile
from pathlib import Path

STAMP = re.compile(rb"<(dcterms:created|dcterms:modified|cp:lastModifiedBy)\b[^>]*(?<!/)>[^<]*</\1>")


def remove_times(path: Path) -> None:
    with zipfile.ZipFile(path) as archive:
        parts = {name: archive.read(name) for name in sorted(archive.namelist()) if not name.endswith("/")}
    parts["docProps/core.xml"] = STAMP.sub(b"", parts["docProps/core.xml"])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in parts.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
