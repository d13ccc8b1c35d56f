"""The paper's likelihood-ratio tests, the same for every source.

Which test comes second depends on the first, so all first fits run in parallel, and then all second ones.
"""

import functools
import itertools
import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from scipy.special import logit

from pystim.errors import counted
from pystim.paradigms.continuation.languages import CAUSE, CONSEQUENCE
from pystim.paradigms.continuation.selection import is_binary
from pystim.stats.mixed import fit_each
from pystim.stats.results import join_notes, tidy_rows

ALPHA = 0.05
FEWEST_VERBS = 5
INTERCEPT, ORDER = "(Intercept)", "gender_order"
# Each factor's column, and its levels at +0.5 and -0.5.
FACTORS = {
    "verb_class": ("verb_class", "se", "es"),
    "connective": ("bias_type", CAUSE, CONSEQUENCE),
    "focus": ("focus", "subject", "object"),
    ORDER: ("subject_gender", "f", "m"),
}
OUTCOMES = {
    "coreference": ("refers to the object", "refers to the subject"),
    "coherence": ("is something other than an explanation", "is an explanation"),
    "form": ("is something other than a pronoun", "is a pronoun"),
}
# The sign of each effect in people, where it is known. 0 is for no effect.
PEOPLES_SIGN = {
    ("coreference", ""): -1,
    ("coreference", "verb_class:connective"): 1,
    ("coreference", f"verb_class|{CAUSE}"): 1,
    ("coreference", f"verb_class|{CONSEQUENCE}"): -1,
    **{("coherence", term): 1 for term in ("explanation", "explanation|se", "explanation|es")},
    ("coherence", "verb_class"): 0,
    ("form", f"focus|{CAUSE}"): 1,
    ("form", f"verb_class:focus|{CAUSE}"): 1,
    ("form", f"verb_class|{CAUSE},object"): -1,
    ("form", f"verb_class|{CAUSE},subject"): 0,
}


@dataclass(frozen=True)
class Fit:
    source: str
    subset: str
    trials: pd.DataFrame
    crossed: Sequence[str]
    """Factors that enter with all their interactions. Gender order is added, where it varies."""
    tests: Sequence[str]
    within: Sequence[str] = ()
    """The levels that the trials are restricted to."""
    slopes: Sequence[str] = ()
    """Factors with by-verb slopes, crossed with gender order."""
    analysis: str = "lrt"
    then: Callable[[Mapping[str, float]], Iterator["Fit"]] = field(default=lambda _: iter(()))
    """Given each test's p, the fits that follow."""

    def term(self, test: str) -> str:
        name = "explanation" if test == INTERCEPT else test
        return f"{name}|{','.join(self.within)}" if self.within else name

    @functools.cached_property
    def has_order(self) -> bool:
        return set(self.trials["subject_gender"].unique()) == {"f", "m"}

    @property
    def formula(self) -> str:
        order = [ORDER] * self.has_order
        fixed = " + ".join([" * ".join(self.crossed) or "1", *order])
        return f"y ~ {fixed} + ({' + '.join(filter(None, ['1', ' * '.join([*order, *self.slopes])]))} | verb)"

    def data(self) -> pd.DataFrame:
        codes = {name: (self.trials[column] == high) - 0.5 for name, (column, high, _) in FACTORS.items()}
        y = self.trials["outcome"] if is_binary(self.trials) else logit(self.trials["outcome"])
        return pd.DataFrame({"y": y, "verb": self.trials["verb"], **codes}).reset_index(drop=True)

    def obstacle(self) -> str:
        """Why the model cannot be fitted, if that is plain beforehand."""
        if self.trials.empty:
            return "empty cell: no valid trials"
        if self.trials["outcome"].nunique() == 1 and is_binary(self.trials):
            return (
                f"constant: every valid answer {OUTCOMES[self.subset][int(self.trials['outcome'].iloc[0])]}"
            )
        columns = self.trials[[FACTORS[name][0] for name in self.crossed]]
        present = set(columns.drop_duplicates().itertuples(index=False, name=None))
        cells = itertools.product(*(FACTORS[name][1:] for name in self.crossed))
        empty = [" with ".join(cell) for cell in cells if cell and cell not in present]
        return f"empty cell: no valid trials for {', '.join(empty)}" if empty else ""


def coreference(source: str, trials: pd.DataFrame) -> Iterator[Fit]:
    def by_connective(p: Mapping[str, float]) -> Iterator[Fit]:
        is_untested = math.isnan(p["verb_class:connective"])
        if is_untested or p["verb_class:connective"] < ALPHA:
            for level in (CAUSE, CONSEQUENCE):
                own = trials[trials["bias_type"] == level]
                yield Fit(
                    source,
                    "coreference",
                    own,
                    ["verb_class"],
                    ["verb_class", *[ORDER] * is_untested],
                    [level],
                )

    tests = ["verb_class:connective", ORDER]
    yield Fit(
        source,
        "coreference",
        trials,
        ["verb_class", "connective"],
        tests,
        slopes=["connective"],
        then=by_connective,
    )


def coherence(source: str, trials: pd.DataFrame, analysis: str = "lrt") -> Iterator[Fit]:
    def by_class(p: Mapping[str, float]) -> Iterator[Fit]:
        if p["verb_class"] < ALPHA:
            for level in ("se", "es"):
                own = trials[trials["verb_class"] == level]
                yield Fit(source, "coherence", own, [], [INTERCEPT], [level], analysis=analysis)

    tests = [INTERCEPT, "verb_class", *[ORDER] * (analysis == "lrt")]
    yield Fit(source, "coherence", trials, ["verb_class"], tests, analysis=analysis, then=by_class)


def form(source: str, trials: pd.DataFrame, bias_type: str) -> Iterator[Fit]:
    crossed, tests = ["verb_class", "focus"], ["focus", "verb_class:focus"]
    yield Fit(source, "form", trials, crossed, [*tests, ORDER], [bias_type])
    # Focus varies within verbs, so without its slope the paper's model overstates certainty.
    yield Fit(source, "form", trials, crossed, tests, [bias_type], ["focus"], "lrt_slopes")
    for focus in ("object", "subject"):
        own = trials[trials["focus"] == focus]
        yield Fit(source, "form", own, ["verb_class"], ["verb_class"], [bias_type, focus])


def climb(fits: Sequence[Fit], conf_level: float) -> pd.DataFrame:
    """The rows of these fits and of those that follow, with the column `sign` for each effect's direction."""
    rows = [tidy_rows([]).assign(sign=0.0)]
    while fits:
        possible = [fit for fit in fits if not fit.obstacle()]
        models = [
            {
                "formula": fit.formula,
                "data": fit.data(),
                "family": "binomial" if is_binary(fit.trials) else "gaussian",
                "test": [test for test in fit.tests if test != ORDER or fit.has_order],
                "conf_level": conf_level,
            }
            for fit in possible
        ]
        fitted = dict(zip(map(id, possible), fit_each(models), strict=True))
        following: list[Fit] = []
        for fit in fits:
            own = pd.concat([_test_rows(fit, test, fitted.get(id(fit))) for test in fit.tests])
            rows.append(own)
            tested = own[own["analysis"] == fit.analysis]
            following += fit.then(dict(zip(fit.tests, tested["p_value"], strict=True)))
        fits = following
    return pd.concat(rows, ignore_index=True)


def _observed_contrast(fit: Fit, test: str) -> float:
    """A separated coefficient has no estimate, but the cells' log odds still show which way it goes."""
    factors = [] if test == INTERCEPT else test.split(":")
    data = fit.data().assign(intercept=1)
    cells = (
        data.groupby(list({"intercept": 0, **dict.fromkeys([*fit.crossed, *factors])}))["y"]
        .agg(["sum", "size"])
        .reset_index()
    )
    log_odds = logit((cells["sum"] + 0.5) / (cells["size"] + 1))
    return float((log_odds * cells[["intercept", *factors]].prod(axis="columns")).sum())


def _test_rows(fit: Fit, test: str, fitted: pd.DataFrame | None) -> pd.DataFrame:
    """The likelihood-ratio test with its coefficient; for the intercept also Wald's z, as in the paper."""
    labels = {"source": fit.source, "subset": fit.subset, "term": fit.term(test)}
    wald_name = fit.analysis.replace("lrt", "wald")
    analyses = [fit.analysis, *[wald_name] * (test == INTERCEPT)]
    if fitted is None or (test == ORDER and not fit.has_order):
        note = fit.obstacle() or "empty cell: the subject's gender is not given or does not vary"
        rows = tidy_rows(
            [{"analysis": name, "n": len(fit.trials), "note": note, **labels} for name in analyses]
        )
        return rows.assign(sign=np.nan)
    own = fitted[fitted["term"] == test]
    lrt, wald = (tidy_rows(own[own["analysis"] == name]).reindex([0]) for name in ("lrt", "fixed"))
    coefficient = ["estimate", "std_error", "conf_low", "conf_high"]
    lrt[coefficient] = wald[coefficient]
    rows = tidy_rows(pd.concat([lrt, wald][: len(analyses)])).assign(analysis=analyses, **labels)
    verbs = fit.trials.groupby("verb_class")["verb"].nunique().min()
    few = f"only {counted(verbs, 'verb')} in a class, so p may be too small" * int(verbs < FEWEST_VERBS)
    effects = rows["estimate"]
    return rows.assign(
        sign=np.sign(effects.fillna(_observed_contrast(fit, test)) if effects.hasnans else effects),
        method=rows["method"] + f"; {fit.formula}",
        note=[join_notes(note, few) for note in rows["note"].mask(rows["method"] == "", lrt["note"][0])],
    )
