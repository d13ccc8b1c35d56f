"""The software that a report's numbers came from, with citations."""

import importlib.metadata
import platform
import re
from collections.abc import Mapping

import pystim
from pystim.engine import pool
from pystim.report.result import Result

USUAL = ("numpy", "pandas", "pingouin", "plotnine", "scikit-bio")
MIXED = "REML|Laplace|likelihood-ratio"
# Each package's citation, the words in a row's method that show it was used, and its reference.
SOURCES = {
    "R": (
        "R Core Team, 2025",
        "",
        "R Core Team. (2025). *R: A language and environment for statistical computing*. R Foundation for "
        "Statistical Computing.",
    ),
    "lme4": (
        "Bates et al., 2015",
        MIXED,
        "Bates, D., Mächler, M., Bolker, B., & Walker, S. (2015). Fitting linear mixed-effects models "
        "using lme4. *Journal of Statistical Software*, *67*(1), 1–48.",
    ),
    "lmerTest": (
        "Kuznetsova et al., 2017",
        "Satterthwaite",
        "Kuznetsova, A., Brockhoff, P. B., & Christensen, R. H. B. (2017). lmerTest package: Tests in "
        "linear mixed effects models. *Journal of Statistical Software*, *82*(13), 1–26.",
    ),
    "pymer4": (
        "Jolly, 2018",
        MIXED,
        "Jolly, E. (2018). Pymer4: Connecting R and Python for linear mixed modeling. *Journal of Open "
        "Source Software*, *3*(31), 862.",
    ),
    "cocor": (
        "Diedenhofen & Musch, 2015",
        "Steiger|Zou",
        "Diedenhofen, B., & Musch, J. (2015). cocor: A comprehensive solution for the statistical "
        "comparison of correlations. *PLoS ONE*, *10*(4), e0121945.",
    ),
    "pingouin": (
        "Vallat, 2018",
        "eta squared|Wilcoxon|Mann-Whitney|Friedman",
        "Vallat, R. (2018). Pingouin: Statistics in Python. *Journal of Open Source Software*, "
        "*3*(31), 1026.",
    ),
}


def versions(result: Result) -> dict[str, str]:
    return {
        "pystim": pystim.__version__,
        "Python": platform.python_version(),
        **pool.versions(),
        **{name: importlib.metadata.version(name) for name in (*USUAL, *result.packages)},
    }


def _used(result: Result) -> list[str]:
    methods = " ".join(result.rows["method"].unique())
    return [name for name, (_, sign, _) in SOURCES.items() if re.search(sign, methods)]


def paragraph(result: Result, found: Mapping[str, str]) -> str:
    names = [f"pystim {found['pystim']}"]
    names += [f"{name} {found[name]} ({SOURCES[name][0]})" for name in _used(result)]
    names += [f"{name} {found[name]}" for name in result.packages]
    return (
        f"The analysis was run with {', '.join(names[:-1])}{',' * (len(names) > 2)} and {names[-1]}. "
        "provenance.json lists the inputs, options and package versions."
    )


def references(result: Result) -> list[str]:
    return sorted(SOURCES[name][2] for name in _used(result))
