"""A fitted mixed model, and what can be asked of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from pystim.engine import pool
from pystim.errors import PystimError, listing, suggestion
from pystim.stats.frames import as_list, select
from pystim.stats.results import Statistics, tidy_rows

Scale = Literal["link", "response"]


@dataclass(frozen=True)
class Fitted:
    """One group's model."""

    r_object: str
    """Serialized, as any of the R workers may get the next question."""
    data: pd.DataFrame
    """The rows that were fitted, with all of the user's columns."""
    columns: list[str]


@dataclass(frozen=True, repr=False)
class MixedFit(Statistics):
    """What `fit_mixed` returns: its statistics, and the model that they come from.

    The methods give lme4's values for single rows, whether or not the model was fitted to counts.
    docs/mixed-models.md has their formulas, and an example of each.
    """

    _models: Mapping[str, Fitted] = field(default_factory=dict)

    def of(self, group: str) -> "MixedFit":
        """The model of one group, where `by` made several."""
        group = str(group)
        if group not in self._models:
            raise PystimError(f"No model was fitted to a group {group!r}. {suggestion(group, self._models)}")
        rows = self.rows[self.rows["source"] == group].reset_index(drop=True)
        return MixedFit(rows, self.notes, _models={group: self._models[group]})

    def apa(self, term: str, analysis: str = "fixed") -> str:
        """One row of `tidy()` as APA text in Markdown, as in "*b* = 10.47, 95% CI [7.21, 13.73], ..."."""
        return self._ask("worker_apa", term=term, analysis=analysis)

    def glance(self) -> pd.DataFrame:
        """One row with nobs, npar, sigma, logLik, AIC, BIC, r2_marginal, r2_conditional and icc."""
        return self._ask("worker_glance")

    def predict(
        self,
        data: pd.DataFrame | None = None,
        *,
        type: Scale = "link",
        random: bool = True,
        allow_new_levels: bool = False,
    ) -> pd.Series | pd.DataFrame:
        """The model's prediction for each row.

        Parameters
        ----------
        data : DataFrame, optional
            By default, the rows that were fitted. A row that lacks a value gets NaN.
        type : {"link", "response"}
            Log odds and log rates, or probabilities and rates. For an ordinal model, "response" gives a
            column with each category's probability.
        random : bool
            Whether to include the random effects, or to predict for an average group.
        allow_new_levels : bool
            Whether a group that was not fitted counts as an average one.
        """
        data = self._model.data if data is None else data
        present = [name for name in self._model.columns if name in getattr(data, "columns", ())]
        # R cannot tell how many rows a table without columns has.
        sent = select(data, present).assign(**{".row": range(len(data))})
        found = self._ask("worker_predict", data=sent, type=type, random=random, allow_new=allow_new_levels)
        return found.set_axis(data.index).squeeze("columns")

    def residuals(self) -> pd.Series:
        """Of the rows that were fitted: plain ones in a linear model, and otherwise deviance residuals."""
        return pd.Series(self._ask("worker_residuals"), self._model.data.index, name="residual")

    def augment(self) -> pd.DataFrame:
        """The rows that were fitted, with `fitted` on the link's scale, and `residual` if there is one."""
        data = self._model.data.assign(fitted=self.predict())
        if (self.rows["analysis"] == "threshold").any():
            return data
        return data.assign(residual=self.residuals())

    def ranef(self) -> pd.DataFrame:
        """The conditional modes of the random effects, with the columns group, level, term and estimate."""
        return self._ask("worker_ranef")

    def anova(self, *others: "MixedFit") -> Statistics:
        """Compare this model with others by likelihood ratio, or without others test each fixed term.

        The models are called "Model 1", "Model 2" and so on, in the order given. Each has `lrt` against the
        next smaller, and `fit` rows with its maximum likelihood, AIC and BIC. Where the smaller is not
        nested in the larger, there is no test.
        """
        if not all(isinstance(other, MixedFit) for other in others):
            raise PystimError("anova compares what fit_mixed returned. To test terms, call it with nothing.")
        return Statistics(
            tidy_rows(self._ask("worker_anova", others=[one._model.r_object for one in others]))
        )

    def marginal_means(
        self,
        terms: str | Sequence[str],
        *,
        by: str | Sequence[str] = (),
        contrasts: Literal["none", "pairwise", "trt.vs.ctrl", "consec", "poly"] = "none",
        adjust: Literal["tukey", "holm", "bonferroni", "none"] | None = None,
        at: Mapping[str, Sequence[float]] | None = None,
        type: Scale = "link",
    ) -> Statistics:
        """Estimated marginal means and their contrasts, by emmeans.

        Parameters
        ----------
        terms : str or list of str
            The predictors whose levels are compared. Other factors are averaged over, with equal weights.
        by : str or list of str
            Predictors within whose levels that is done. The level is the rows' `subset`.
        contrasts : {"none", "pairwise", "trt.vs.ctrl", "consec", "poly"}
            All pairs, each level against the first or against the one before, or the trends.
        adjust : {"tukey", "holm", "bonferroni", "none"}, optional
            The correction within each level of `by`. By default Tukey's for pairs, and otherwise Holm's.
        at : dict, optional
            The values at which to take numeric predictors. By default, their means.
        type : {"link", "response"}
            With "response", means are probabilities, rates or the geometric means of log(y), and
            contrasts are ratios: of the odds for probabilities, and else of the means.
        """
        values = {name: pd.Series(given, dtype=float).tolist() for name, given in (at or {}).items()}
        rows = self._ask(
            "worker_marginal_means", terms=as_list(terms), by=as_list(by) or None, contrasts=contrasts,
            adjust=adjust, at=values, type=type,
        )  # fmt: skip
        return Statistics(tidy_rows(rows))

    def _repr_html_(self) -> str:
        if len(self._models) != 1 or self.rows["source"].nunique() > 1:
            return super()._repr_html_()
        return self._ask("worker_summary_html")

    @property
    def _model(self) -> Fitted:
        if self.rows["source"].nunique() > 1:
            raise PystimError(
                f"There is a model for each of {listing(self._models)}. Choose one, as in "
                f"fit.of({next(iter(self._models))!r})."
            )
        return next(iter(self._models.values()))

    def _ask(self, function: str, **arguments: Any) -> Any:
        call = {"name": function, "fit": self._model.r_object, **arguments}
        return pool.call_each("worker_with_fit", [call], pymer4=True)[0]
