"""The battery's list of tasks, and the study that each makes for a model."""

import functools
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import tomli_w
from pydantic import Field

from pystim.api import registry
from pystim.api.studies import checked_study
from pystim.elicitation.models import Model
from pystim.elicitation.study import Study, parse_study
from pystim.errors import PystimError, suggestion
from pystim.inputs.public import is_public
from pystim.validation import Checked, Names

HERE = Path(__file__).parent
Size = Literal["quick", "full"]


class Benchmark(Checked):
    source: str
    label: str


class Task(Checked):
    name: str
    """Also that of its file in the folder studies, which has the quick size and a small model."""
    area: str
    files: Names = ()
    """Those of its paradigm's starter files that the study reads."""
    people: str
    options: dict[str, Any] = Field(default={})
    """For `analyze`."""
    headline: str
    """The label of the rows in its report's headline.csv that the battery shows."""
    statistic: str
    """What the battery calls them."""
    benchmark: Benchmark | None = None
    """Where people's benchmark is a source that the report treats as one more model."""
    has_benchmark_interval: bool = True
    full: dict[str, Any] = Field(default={})
    """The keys of the study that the full size replaces."""
    full_options: dict[str, Any] = Field(default={})

    @property
    def title(self) -> str:
        return self.name.replace("-", " ").capitalize()

    @property
    def starter(self) -> Path:
        return HERE / "studies" / f"{self.name}.toml"

    @property
    def text(self) -> str:
        return self.starter.read_text(encoding="utf-8")

    @property
    def kind(self) -> str:
        return tomllib.loads(self.text)["paradigm"]

    @property
    def starter_files(self) -> list[Path]:
        return [file for file in registry.find_paradigm(self.kind).starter_files if file.name in self.files]

    @property
    def public_data(self) -> list[str]:
        return list(filter(is_public, [self.people, *self.options.values()]))

    def options_for(self, size: Size) -> dict[str, Any]:
        return self.options | self.full_options if size == "full" else self.options

    def model_for(self, model: Model) -> Model:
        """The settings of the study's own model hold for this one too, unless it says otherwise."""
        if model.embeds or model.beams:
            return model
        unfit: list[str] = list(model.omit)
        if not model.is_local:
            unfit.append("forced_choice")  # not every server can do it, and large models do not need it
        if model.reasons and not model.is_local:
            unfit.append("temperature")  # services refuse one for a model that reasons
        own = tomllib.loads(self.text)["models"][0]
        defaults = {key: value for key, value in own.items() if key not in unfit}
        return Model(**defaults | model.model_dump(exclude_unset=True))

    def study_for(self, model: Model, size: Size) -> Study:
        document = tomllib.loads(self.text)
        if size == "full":
            document = _merged(document, self.full)
        document["models"] = [self.model_for(model).model_dump(mode="json", exclude_unset=True)]
        study = parse_study(tomli_w.dumps(document), Path(self.name))
        tables = {file.name: file.read_text(encoding="utf-8") for file in self.starter_files}
        return checked_study(replace(study, tables=tables))


def _merged(document: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    return {**document, **changes, "design": document["design"] | changes.get("design", {})}


@functools.cache
def all_tasks() -> dict[str, Task]:
    listed = tomllib.loads((HERE / "tasks.toml").read_text(encoding="utf-8"))
    return {name: Task(name=name, **keys) for name, keys in listed.items()}


def chosen_tasks(names: Sequence[str]) -> list[Task]:
    """In the battery's order. Without names, all of them."""
    known = all_tasks()
    for name in names:
        if name not in known:
            raise PystimError(f"The battery has no task {name!r}. {suggestion(name, known)}")
    return [task for task in known.values() if not names or task.name in names]
