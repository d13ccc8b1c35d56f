"""The function through which the R package has pymer4 fit each mixed model."""

import functools
import importlib
import importlib.metadata
import importlib.util
import re
import sys
from typing import Any

import rpy2.rinterface as ri


class LazyPackage:
    """Stands in for rpy2's `importr`, which spends seconds wrapping every function of a package."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, name: str) -> Any:
        import rpy2.robjects as ro

        return ro.baseenv["getExportedValue"](self._name, name)


@functools.cache
def _import_pymer4_lmer() -> Any:
    version = importlib.metadata.version("pymer4")
    if not version.startswith("0.9."):
        raise ImportError(f"pystim needs pymer4 0.9, and this Python has {version}")
    import rpy2.robjects.packages

    rpy2.robjects.packages.importr = LazyPackage
    # Their __init__ files load scikit-learn, great_tables and a dozen R packages that fitting
    # does not use.
    for name in ("pymer4", "pymer4.tidystats"):
        spec = importlib.util.find_spec(name)
        assert spec is not None
        sys.modules[name] = importlib.util.module_from_spec(spec)
    return importlib.import_module("pymer4.tidystats.lmerTest")


def _fit(function: Any, arguments: Any) -> Any:
    named = dict(zip(arguments.names, arguments, strict=True))
    try:
        return getattr(_import_pymer4_lmer(), function[0])(**named)
    except ri.embedded.RRuntimeError as error:
        # An R error cannot cross Python on its way up, so it travels as text.
        return ri.StrSexpVector([re.sub(r"(?s)^Error(?: in .*? )?:\s*", "", str(error)).strip()])


@functools.cache
def pymer4_fitter() -> tuple[Any, Any]:
    """An R function that works like the R package's `lme4_fitter`, and what it must keep alive."""
    _import_pymer4_lmer()
    fit = ri.rternalize(_fit)
    raise_errors = ri.evalr("""
        function(fit) function(name, arguments) {
          model <- fit(name, arguments)
          if (is.character(model)) stop(model, call. = FALSE)
          model
        }
    """)
    return raise_errors(fit), fit
