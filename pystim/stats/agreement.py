"""Agreement between two sets of labels, by statsmodels."""

import warnings

import pandas as pd
from scipy import stats

from pystim.stats.results import tidy_rows


def agreement(first: pd.Series, second: pd.Series, conf_level: float = 0.95) -> pd.DataFrame:
    """The share of equal labels, and Cohen's kappa with the interval of Fleiss et al. (1969)."""
    from statsmodels.stats.inter_rater import cohens_kappa

    labels = sorted({*first, *second})
    share = {"analysis": "agreement", "estimate": (first == second).mean(), "method": "share of equal labels"}
    kappa = {"analysis": "kappa", "method": "Cohen's kappa; large-sample interval"}
    if len(labels) < 2:
        return tidy_rows([share, kappa | {"note": "constant: there is only one label"}]).assign(
            n=float(len(first))
        )
    table = pd.crosstab(first.to_numpy(), second.to_numpy()).reindex(
        index=labels, columns=labels, fill_value=0
    )
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        fit = cohens_kappa(table.to_numpy())
    margin = stats.norm.ppf((1 + conf_level) / 2) * fit.std_kappa
    values = {"estimate": fit.kappa, "std_error": fit.std_kappa}
    if margin > 1e-8:
        values |= {"conf_low": max(-1, fit.kappa - margin), "conf_high": min(1, fit.kappa + margin)}
    return tidy_rows([share, kappa | values]).assign(n=float(len(first)))
