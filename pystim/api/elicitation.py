"""Asking models."""

import logging
import os
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from pystim.api import media, registry
from pystim.api.studies import PathLike, load_study, with_usual_attempts
from pystim.elicitation import store as stores
from pystim.elicitation.estimates import Estimate, estimate_plan
from pystim.elicitation.media import media_in
from pystim.elicitation.merging import merge_runs
from pystim.elicitation.plan import Plan, Shard
from pystim.elicitation.probes import probe_models
from pystim.elicitation.runs import Run, read_paradigm, read_warnings
from pystim.elicitation.session import check_before_asking, run_plan
from pystim.elicitation.store import is_run
from pystim.elicitation.study import Study, parse_study
from pystim.elicitation.wordings import in_every_wording
from pystim.errors import PystimError, in_prose
from pystim.inputs.options import ReadingOptions
from pystim.inputs.text import read_text
from pystim.settings import as_path

if TYPE_CHECKING:
    from pystim.report.result import Result

log = logging.getLogger(__name__)


def paradigm_of(path: PathLike) -> str:
    kind = parse_study(read_text(as_path(path)), as_path(path)).settings.paradigm
    registry.find_paradigm(kind)
    return kind


def _plan(study: Study | PathLike, shard: str | None) -> Plan:
    study = study if isinstance(study, Study) else load_study(study)
    if not study.settings.models:
        raise PystimError(
            f"{study.name} has no [[models]] to ask. Add one, or serve it to people with `pystim collect`."
        )
    paradigm = registry.find_paradigm(study.settings.paradigm)
    trials = in_every_wording(study, paradigm.task_for_models, paradigm.columns)
    shown = media_in(trials())
    unseen = [] if shown else media.unseen_media(study)
    return Plan(study, trials, Shard.parse(shard), unseen_media=unseen, media=shown)


def check_study(study: Study) -> None:
    """Raises what `elicit` would raise before it asks anything."""
    check_before_asking(_plan(study, None), batch=False)


@overload
def elicit(
    study: Study | PathLike,
    out: PathLike,
    *,
    dry_run: Literal[False] = False,
    batch: bool = False,
    shard: str | None = None,
    script: PathLike | None = None,
) -> Run: ...


@overload
def elicit(
    study: Study | PathLike,
    out: PathLike | None = None,
    *,
    dry_run: Literal[True],
    batch: bool = False,
    shard: str | None = None,
    script: PathLike | None = None,
) -> Estimate: ...


def elicit(
    study: Study | PathLike,
    out: PathLike | None = None,
    *,
    dry_run: bool = False,
    batch: bool = False,
    shard: str | None = None,
    script: PathLike | None = None,
) -> Run | Estimate:
    """Ask the study's models whatever the run folder `out` still lacks.

    Parameters
    ----------
    study
        A study file, or what `study` or `load_study` returned.
    out
        The run folder. Each reply is stored as it arrives, so calling again resumes.
    dry_run
        Whether to only estimate the calls, tokens and cost. Nothing is asked or written.
    batch
        Whether requests go through the provider's Batch API. Call again until `pending` is 0.
    shard
        Such as "2/8", to ask only that part, for `merge` to join later.
    script
        A Python file of your own that defines the paradigm. docs/extending.md has an example.

    Returns
    -------
    Run or Estimate
        The run, which can be passed wherever a path can, with its `folder` and the requests still `pending`.
        A dry run gives the table `models`, samples of the `prompts`, and the `hashes` to preregister.

    Raises
    ------
    PystimError
        If the study has a mistake, a model fails, or the budget is spent. The replies so far are kept.

    Examples
    --------
    Four stimuli make six pairs, and each is asked twice.

    >>> from pathlib import Path
    >>> _ = Path("study.toml").write_text('''
    ... paradigm = "similarity"
    ... repetitions = 2
    ... design.stimuli = ["cat", "dog", "cow", "car"]
    ... models = [{id = "hf:openai-community/gpt2", forced_choice = true}]
    ... ''')
    >>> elicit("study.toml", dry_run=True).models["calls"].tolist()
    [12]
    """
    registry.add_script(script)
    plan = _plan(study, shard)
    if plan.unseen_media:
        log.warning(
            "Models will not get the pictures or sounds in %s. To show them these, name their folder as "
            "media in [design].",
            in_prose(plan.unseen_media),
        )
    if dry_run:
        return estimate_plan(plan, None if out is None else as_path(out), batch=batch)
    if out is None:
        raise PystimError("Name the run folder with --out.")
    pending = run_plan(plan, as_path(out), batch=batch)
    for warning in read_warnings(as_path(out)):
        log.warning("%s", warning)
    return Run(as_path(out), pending)


def probe(study: PathLike) -> Iterator[tuple[str, str]]:
    return probe_models(_plan(study, None))


def run(
    study: Study | PathLike, *inputs: Any, out: PathLike, script: PathLike | None = None, **options: Any
) -> "Result":
    """`elicit` into `out`, then `analyze` it, with any further inputs, into the same folder.

    Parameters
    ----------
    study
        A study file, or what `study` or `load_study` returned.
    *inputs
        What to compare the models with, such as a table of people's answers.
    out
        The folder for the run and its report.
    script
        A Python file of your own that defines the paradigm. docs/extending.md has an example.
    **options
        The same as for `analyze`.

    Returns
    -------
    Result
        The statistics, with their tables, figures and warnings.

    Raises
    ------
    PystimError
        As `elicit` and `analyze` do. The options and inputs are checked before a model is asked.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("study.toml").write_text('''
    ... paradigm = "similarity"
    ... repetitions = 2
    ... design.stimuli = ["cat", "dog", "cow", "car"]
    ... models = [{id = "hf:openai-community/gpt2", forced_choice = true}]
    ... ''')
    >>> len(run("study.toml", out="results").trials)
    12
    """
    from pystim.api.analysis import analyze
    from pystim.api.inputs import arguments
    from pystim.api.tables import check_options
    from pystim.engine.locate import ensure_interpreter
    from pystim.report.replace import check_destination

    registry.add_script(script)
    study = study if isinstance(study, Study) else load_study(study)
    kind = study.settings.paradigm
    # What can fail without the replies should fail before they are paid for.
    paradigm = registry.find_paradigm(kind)
    kind, inputs, options = arguments(kind, inputs, options)
    check_options(kind, paradigm.options, _without_coding(options))
    check_destination(as_path(out))
    if inputs:
        _check_inputs(study, inputs, options)
    ensure_interpreter()
    done = elicit(study, out)
    if done.pending:
        raise PystimError(f"{done.pending:,} requests are still in batches. Run this again later.")
    try:
        return analyze(kind, done, *inputs, out=out, **options)
    except PystimError as error:
        raise type(error)(
            f"{error}\nThe replies are stored, so running this again asks nothing twice."
        ) from None


def _without_coding(options: Mapping[str, Any]) -> dict[str, Any]:
    return {
        name: value for name, value in options.items() if name not in ("coded", "apply_codes", "model_codes")
    }


def _check_inputs(study: Study, inputs: Sequence[Any], options: Mapping[str, Any]) -> None:
    from pystim.api.analysis import read_trials

    kind = study.settings.paradigm
    reading = {name: options[name] for name in (*ReadingOptions.model_fields, "language") if name in options}
    try:
        read_trials(kind, *inputs, **reading)
    except PystimError:
        # The design or an option may supply what the tables lack, such as the names of the factors.
        with tempfile.TemporaryDirectory() as folder:
            with stores.writing(as_path(folder)) as store:
                _plan(study, None).save(store)
            read_trials(kind, *inputs, folder, **_without_coding(options))


def collect(
    study: PathLike, out: PathLike | None, host: str, port: int, announce: Callable[[str, str], None]
) -> None:
    """Without `out` it is a preview."""
    from pystim.collect.server import check_demographics, read_settings, serve

    loaded = with_usual_attempts(parse_study(read_text(as_path(study)), as_path(study)))
    kind, folder = loaded.settings.paradigm, None if out is None else as_path(out)
    if folder and is_run(folder) and (earlier := read_paradigm(folder)) != kind:
        raise PystimError(f"{out} holds a run of {earlier}. Choose another --out.")
    settings = read_settings(loaded, registry.find_people(kind).settings)
    paradigm = registry.find_paradigm(kind)
    check_demographics(loaded, settings, paradigm.columns)
    serve(loaded, settings, paradigm.task(loaded, settings), folder, (host, port), announce)


def progress(study: PathLike, out: PathLike) -> list[str]:
    from pystim.collect.progress import summary
    from pystim.collect.server import read_settings

    loaded = parse_study(read_text(as_path(study)), as_path(study))
    settings = read_settings(loaded, registry.find_people(loaded.settings.paradigm).settings)
    return summary(as_path(out), settings.max_participants)


def merge(runs: Sequence[PathLike], out: PathLike) -> Run:
    """Join runs of one study, such as its shards, into the run folder `out`.

    Parameters
    ----------
    runs
        The run folders. They are not changed.
    out
        A new folder, or a run of the same study.

    Returns
    -------
    Run
        The joined run.

    Raises
    ------
    PystimError
        If the runs are of different studies, or one has batches under way.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("study.toml").write_text('''
    ... paradigm = "similarity"
    ... repetitions = 2
    ... design.stimuli = ["cat", "dog", "cow", "car"]
    ... models = [{id = "hf:openai-community/gpt2", forced_choice = true}]
    ... ''')
    >>> shards = [elicit("study.toml", f"part{number}", shard=f"{number}/2") for number in (1, 2)]
    >>> whole = merge(shards, "whole")
    >>> elicit("study.toml", whole, dry_run=True).models["calls"].tolist()
    [0]
    """
    if isinstance(runs, str | os.PathLike) or not runs:
        raise PystimError("Give a list of the run folders to merge.")
    merge_runs([as_path(folder) for folder in runs], as_path(out))
    for warning in read_warnings(as_path(out), unasked=True):
        log.warning("%s", warning)
    return Run(as_path(out), 0)
