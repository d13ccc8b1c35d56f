# Power, by drawing each simulated study's estimate and mean squares. `plans` has one row for each size
# of study: the true `effect`, the variances that the estimate gets `by_item`, `by_participant` and
# `by_answer`, and `df_item` and `df_participant`. The last is NA for a model, whose answers are averaged.
simulate_power <- function(plans, alpha, runs, seed) {
  hits <- vapply(seq_len(nrow(plans)), function(i) {
    # The same draws for every plan keep the curves smooth.
    with_seed(seed, sum(simulated_p_values(plans[i, ], runs) < alpha))
  }, 0)
  limits <- vapply(hits, function(count) stats::binom.test(count, runs)$conf.int[1:2], c(0, 0))
  result_rows(
    analysis = "power", estimate = hits / runs, conf_low = limits[1, ], conf_high = limits[2, ], n = runs,
    method = "share of simulated studies with a significant two-sided test; the limits show simulation error only"
  )
}

simulated_p_values <- function(plan, runs) {
  total <- plan$by_item + plan$by_participant + plan$by_answer
  estimate <- stats::rnorm(runs, plan$effect, sqrt(total))
  mean_square <- function(variance, df) (variance + plan$by_answer) * stats::qchisq(stats::runif(runs), df) / df
  items <- mean_square(plan$by_item, plan$df_item)
  if (is.na(plan$df_participant)) {
    return(2 * stats::pt(-abs(estimate) / sqrt(items), plan$df_item))
  }
  # A variance that would be negative is estimated as zero, and Satterthwaite's df count the others.
  squares <- cbind(items, mean_square(plan$by_participant, plan$df_participant))
  is_kept <- squares > plan$by_answer
  variance <- rowSums((squares - plan$by_answer) * is_kept) + plan$by_answer
  df <- variance^2 / c((squares^2 * is_kept) %*% (1 / c(plan$df_item, plan$df_participant)))
  2 * stats::pt(-abs(estimate) / sqrt(variance), df)
}
