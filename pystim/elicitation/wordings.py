"""Asking one design in several wordings."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from pystim.elicitation.study import Study
from pystim.elicitation.trials import Trial

Trials = Callable[[], Iterable[Trial]]


def in_every_wording(study: Study, design: Callable[[Study], Trials]) -> Trials:
    """Each of the study's [wordings] replaces some keys of its [design]."""
    if not study.settings.wordings:
        return design(study)
    designs = {}
    for name, changes in study.settings.wordings.items():
        settings = study.settings.model_copy(update={"design": study.settings.design | changes})
        designs[name] = design(replace(study, settings=settings, name=f"{study.name}, wording {name}"))

    def trials() -> Iterator[Trial]:
        for name, make in designs.items():
            # A wording that changes nothing keeps the replies that were stored before it had a name.
            mark = f" ({name})" * bool(study.settings.wordings[name])
            yield from _worded(make(), name, mark)

    return trials


def _worded(trials: Iterable[Trial], name: str, mark: str) -> Iterator[Trial]:
    def follow(then: Callable[[str, str], Iterable[Trial]]) -> Callable[[str, str], Iterable[Trial]]:
        return lambda text, finish: _worded(then(text, finish), name, mark)

    for trial in trials:
        quota = trial.quota
        yield replace(
            trial,
            item=(trial.item[0] + mark, *trial.item[1:]),
            fields={**trial.fields, "wording": name},
            quota=replace(quota, cell=(*quota.cell, mark)) if quota and mark else quota,
            then=follow(trial.then) if trial.then else None,
        )
