"""Running the battery."""

import logging
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Literal, overload

from pydantic import Field

from pystim.api import inputs
from pystim.api.analysis import analyze
from pystim.api.battery import summary
from pystim.api.battery.models import Given, battery_models
from pystim.api.battery.planning import Job, estimate, plan_jobs, with_budget
from pystim.api.battery.tasks import Size, Task, chosen_tasks
from pystim.api.elicitation import elicit
from pystim.api.studies import PathLike
from pystim.elicitation import store as stores
from pystim.elicitation.budget import unpriced_cost
from pystim.elicitation.estimates import Estimate
from pystim.elicitation.models import Model
from pystim.engine.locate import ensure_interpreter
from pystim.errors import BudgetError, PystimError, listing
from pystim.inputs.files import read_table
from pystim.inputs.public import load_public
from pystim.report.replace import check_destination
from pystim.report.result import Result
from pystim.settings import as_path
from pystim.validation import Checked, Names, validate

log = logging.getLogger(__name__)

MOST_FAILURES_IN_A_ROW = 3


class Options(Checked):
    size: Size = "quick"
    task: Names = ()
    budget: float | None = Field(None, ge=0)


@overload
def battery(
    *models: Given,
    out: PathLike,
    size: Size = "quick",
    task: str | Sequence[str] = (),
    budget: float | None = None,
    dry_run: Literal[False] = False,
) -> Result: ...


@overload
def battery(
    *models: Given,
    out: PathLike | None = None,
    size: Size = "quick",
    task: str | Sequence[str] = (),
    budget: float | None = None,
    dry_run: Literal[True],
) -> Estimate: ...


def battery(
    *models: Given,
    out: PathLike | None = None,
    size: Size = "quick",
    task: str | Sequence[str] = (),
    budget: float | None = None,
    dry_run: bool = False,
) -> Result | Estimate:
    """Run models on a battery of tasks, and compare them with public data from people.

    A task that a model cannot do is skipped, and one that fails does not stop the others.

    Parameters
    ----------
    *models
        Ids such as "hf:openai-community/gpt2", what `model` returned, or TOML files with [[models]].
    out
        The folder for the runs and their reports. Calling again resumes.
    size
        "quick" or "full". The full size keeps the replies of the quick one where it asks the same.
    task
        The names of the tasks to run. By default, all of them.
    budget
        The most that all runs in `out` may cost together, by the models' prices.
    dry_run
        Whether to only estimate the calls, the cost and the downloads. No model is asked.

    Returns
    -------
    Result or Estimate
        The overview. Its `trials` have a row for each task and model, with the headline, or else with the
        `status` skipped or failed and the `reason`. A dry run gives the table `models` and the `downloads`.

    Raises
    ------
    PystimError
        If a model's settings have a mistake, or if no task could be finished.

    Examples
    --------
    >>> battery("hf:openai-community/gpt2", task="dictator", dry_run=True).models["calls"].tolist()
    [100]
    """
    options = validate(Options, {"size": size, "task": task, "budget": budget}, "battery")
    tasks, checked = chosen_tasks(options.task), battery_models(models)
    folder = None if out is None else as_path(out)
    if dry_run:
        found = estimate(plan_jobs(tasks, checked, size, options.budget), folder)
        if options.budget is not None:
            _warn_if_short(options.budget - (_spent(folder, checked) if folder else 0), found)
        return found
    if folder is None:
        raise PystimError("Name the folder for the runs and their reports with --out.")
    check_destination(folder)
    jobs = plan_jobs(tasks, checked, size, options.budget)
    ensure_interpreter()
    for one in tasks:
        _fetch_public_data(one, _jobs_of(one, jobs, "planned"))
    _ask([job for job in jobs if job.status == "planned"], folder, checked, options.budget)
    for one in tasks:
        _analyze(one, _jobs_of(one, jobs, "asked"), folder, size)
    result = summary.of_jobs(jobs, folder, size)
    _warn_of_lost_results(jobs, folder)
    result.save(folder)
    return result


def _warn_if_short(left: float, found: Estimate) -> None:
    if (cost := found.models["cost"].sum()) > left:
        log.warning("This could cost up to %.4g, and %.4g of the budget is left.", cost, max(0, left))


def _jobs_of(task: Task, jobs: Sequence[Job], status: str) -> list[Job]:
    return [job for job in jobs if job.task is task and job.status == status]


def _fetch_public_data(task: Task, jobs: Sequence[Job]) -> None:
    """First, as no replies should be paid for that cannot be compared."""
    if not jobs:
        return
    try:
        for location in task.public_data:
            load_public(location, inputs.datasets())
    except PystimError as error:
        for job in jobs:
            job.stop("failed", error)


def _ask(jobs: Sequence[Job], out: Path, models: Sequence[Model], budget: float | None) -> None:
    """Task by task, so that a budget which runs out leaves the first tasks whole for every model."""
    failures = Counter[str]()
    for number, job in enumerate(jobs, start=1):
        assert job.study
        source, run = job.model.source, job.folder(out)
        # A server that is down would otherwise be waited for in every task.
        if failures[source] >= MOST_FAILURES_IN_A_ROW and not stores.is_run(run):
            job.stop("failed", f"It was not tried, as the {failures[source]} tasks before it failed.")
            continue
        log.info("Run %d of %d: %s for %s", number, len(jobs), job.task.name, source)
        left = None if budget is None else budget - _spent(out, models, apart_from=run)
        try:
            elicit(with_budget(job.study, left), run)
            job.status, failures[source] = "asked", 0
        except BudgetError:
            job.stop("failed", f"The budget of {budget:g} does not cover it. Raise --budget to go on.")
        except PystimError as error:
            job.stop("failed", error)
            failures[source] += 1
    if spent := _spent(out, models):
        log.info("Spent on all runs in %s: %.4g", out, spent)


def _warn_of_lost_results(jobs: Sequence[Job], out: Path) -> None:
    if not (out / "trials.csv").is_file():
        return
    earlier = read_table(out / "trials.csv", ["task", "source"])
    named = {name for job in jobs for name in (job.task.name, job.model.source)}
    if lost := {*earlier.distinct("task"), *earlier.distinct("source")} - named:
        log.warning(
            "The earlier report also had %s. Name them again to have them back, which asks nothing twice.",
            listing(sorted(lost)),
        )


def _spent(out: Path, models: Sequence[Model], apart_from: Path | None = None) -> float:
    """By the runs in the folder, including those of models and tasks that are not named now."""
    spent = 0.0
    for other in out.glob("runs/*/*"):
        if other != apart_from and stores.is_run(other):
            with stores.reading(other) as store:
                spent += store.spent() + unpriced_cost(models, store)
    return spent


def _analyze(task: Task, jobs: Sequence[Job], out: Path, size: Size) -> None:
    if not jobs:
        return
    log.info("Analyzing %s", task.name)
    runs = [job.folder(out) for job in jobs]
    try:
        analyze(task.kind, *runs, task.people, out=summary.report_folder(task, out), **task.options_for(size))
    except PystimError as error:
        for job in jobs:
            job.stop("failed", error)
        return
    found = summary.headlines_of(task, out)
    for job in jobs:
        if job.model.source in set(found["source"]):
            job.status = "done"
        else:
            job.stop("skipped", "Its answers give no statistic. The task's report says why.")
