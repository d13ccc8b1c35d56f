"""Which model can do which task, what that would cost, and what has to be downloaded."""

import logging
import urllib.parse
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

from pystim import settings
from pystim.api import inputs
from pystim.api.battery.tasks import Size, Task
from pystim.api.elicitation import check_study, elicit
from pystim.elicitation.backends import require_local
from pystim.elicitation.estimates import COUNTS, Estimate
from pystim.elicitation.models import Model
from pystim.elicitation.plan import model_folder
from pystim.elicitation.session import check_model_settings
from pystim.elicitation.study import Study
from pystim.engine import locate, parsers
from pystim.errors import DownloadError, PystimError, counted, missing_extra
from pystim.inputs.public import find_dataset

log = logging.getLogger(__name__)


@dataclass
class Job:
    """One task for one model."""

    task: Task
    model: Model
    study: Study | None = None
    status: Literal["planned", "asked", "done", "skipped", "failed"] = "planned"
    reason: str = ""

    def folder(self, out: Path) -> Path:
        # A model's name is the user's text, and may hold a slash or be "..".
        name = urllib.parse.quote(self.model.source, safe=" ()").replace("..", "%2E.")
        return out / "runs" / self.task.name / name

    def stop(self, status: Literal["skipped", "failed"], reason: object) -> None:
        self.status = status
        text = str(reason).removeprefix(f"{self.task.name}: ").removeprefix(f"{self.model.source}: ")
        self.reason = " ".join(text.split())
        log.warning("%s for %s (%s): %s", self.task.name, self.model.source, status, self.reason)


def plan_jobs(tasks: Sequence[Task], models: Sequence[Model], size: Size, budget: float | None) -> list[Job]:
    # A mistake in a model's settings would otherwise pass for a task that it cannot do.
    for model in models:
        check_model_settings(model, Path(), budget)
        if model.is_local:
            require_local(model)
    jobs = [Job(task, model) for task in tasks for model in models]
    for job in jobs:
        try:
            if job.task.kind == "continuation" and not parsers.has_spacy():
                raise missing_extra("text", "Coding sentences")
            job.study = job.task.study_for(job.model, size)
            check_study(job.study)
        except DownloadError as error:
            job.stop("failed", error)
        except PystimError as error:
            job.stop("skipped", error)
    return jobs


def with_budget(study: Study, budget: float | None) -> Study:
    """Its text stays as it is, so that a changing budget does not pass for a changed study."""
    return replace(study, settings=study.settings.model_copy(update={"budget": budget}))


def estimate(jobs: Sequence[Job], out: Path | None) -> Estimate:
    rows, prompts = [], []
    for job in jobs:
        row = {"task": job.task.name, "source": job.model.source, **dict.fromkeys(COUNTS, 0), "cost": 0.0}
        if job.study and job.status == "planned":
            found = elicit(job.study, out and job.folder(out), dry_run=True)
            row |= found.models.iloc[0].to_dict()
            prompts += found.prompts[:1]
        rows.append(row | {"status": job.status, "reason": job.reason})
    planned = [job for job in jobs if job.status == "planned"]
    return Estimate(pd.DataFrame(rows), list(dict.fromkeys(prompts)), {}, _downloads(planned))


def _downloads(jobs: Sequence[Job]) -> list[str]:
    downloads = []
    for job in jobs:
        for location in job.task.public_data:
            dataset = find_dataset(location, inputs.datasets())
            if absent := dataset.absent_files():
                downloads.append(f"data:{dataset.name} ({counted(len(absent), 'file')})")
        if job.task.kind == "continuation" and not parsers.folder("en").is_dir():
            downloads.append(f"spaCy's model {parsers.MODELS['en']}")
    for model in {job.model.source: job.model for job in jobs}.values():
        if model.is_local and not model_folder(model, Path()):
            downloads += _weights(model)
    if locate.find_interpreter() is None:
        downloads.append("the R engine")
    return list(dict.fromkeys(downloads))


def _weights(model: Model) -> list[str]:
    from huggingface_hub import snapshot_download
    from huggingface_hub.utils.tqdm import disable_progress_bars

    if settings.offline():
        return []
    try:
        with disable_progress_bars():
            files = snapshot_download(
                model.model_name, revision=model.revision, allow_patterns="model*.safetensors", dry_run=True
            )
    except OSError:
        return [f"{model.id} (not found on the hub, so check its name and the network)"]
    size = sum(file.file_size or 0 for file in files if file.will_download)
    return [f"{model.id} ({size / 1e9:.1f} GB)"] if size else []
