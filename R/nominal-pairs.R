# How many more words nominal pairs name than real ones. `unions` holds the count for every two
# people who worked alone. Each person is in many such pairs, so it is people who are resampled,
# and no one is paired with their own copy.
nominal_difference <- function(unions, real, draws, conf_level, seed) {
  diag(unions) <- 0
  nominal <- function(counts) colSums(counts * (unions %*% counts)) / (colSums(counts)^2 - colSums(counts^2))
  replicates <- with_seed(seed, {
    people <- resample_counts(rep(1L, nrow(unions)), draws)
    pairs <- resample_counts(rep(1L, nrow(real)), draws)
    nominal(people) - colSums(pairs * real$count) / nrow(real)
  })
  is_enough <- nrow(unions) > 2 && nrow(real) > 1
  limits <- if (is_enough) replicate_quantiles(replicates, tail_probabilities(conf_level)) else c(NA, NA)
  result_rows(
    estimate = nominal(matrix(1, nrow(unions))) - mean(real$count),
    std_error = if (is_enough) stats::sd(replicates, na.rm = TRUE) else NA,
    conf_low = limits[1], conf_high = limits[2], n = nrow(real),
    method = paste("difference of means; percentile bootstrap,", apa_count(draws), "resamples of people and of pairs"),
    note = if (is_enough) NA else "too few people or pairs for an interval"
  )
}
