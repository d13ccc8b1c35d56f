# Intervals from a statistic's values with each unit left out in turn.

jackknife_error <- function(left_out) {
  sqrt((length(left_out) - 1) * mean((left_out - mean(left_out))^2))
}

# The limits of a correlation, by t on Fisher's scale. NA if it is perfect or undefined without some unit.
fisher_jackknife <- function(r, left_out, tails) {
  error <- jackknife_error(atanh(left_out))
  tanh(atanh(r) + (if (is.finite(error)) error else NA_real_) * stats::qt(tails, length(left_out) - 1))
}
