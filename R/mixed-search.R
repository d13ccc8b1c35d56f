# lme4 keeps the diagonal of each covariance's Cholesky factor at or above 0. With correlations, a
# search can stop at that bound although it could go on if the column's sign were turned, and lme4 does
# not check such a singular fit. Either sign gives the same covariance, so this search has no bounds.
unbounded_bobyqa <- function(thetas) {
  function(fn, par, lower, upper, control) {
    found <- minqa::bobyqa(par, fn, control = list(
      # glmer's second stage, which adds the fixed effects, starts near the optimum.
      rhobeg = if (length(par) == thetas) 0.2 else 0.02, rhoend = 1e-6,
      # With these points to interpolate, the search takes far fewer steps than with minqa's default.
      npt = 2 * length(par) + 1, maxfun = control$maxfun
    ))
    theta <- seq_len(thetas)
    is_diagonal <- lower[theta] == 0
    signs <- ifelse(found$par[theta][is_diagonal] < 0, -1, 1)
    found$par[theta] <- found$par[theta] * signs[cumsum(is_diagonal)]
    list(par = found$par, fval = found$fval, feval = found$feval, conv = found$ierr, message = found$msg)
  }
}

# What lme4 is given for the optimizer of this name.
search_for <- function(optimizer, design) {
  slopes <- vapply(design$blocks, function(block) ncol(block$z), 1)
  correlations <- choose(slopes, 2) * vapply(design$blocks, `[[`, NA, "correlated")
  if (optimizer != "bobyqa" || sum(correlations) == 0) {
    return(optimizer)
  }
  unbounded_bobyqa(sum(slopes, correlations))
}
