# Whether a pair's rating depends on which stimulus comes first. `ratings` has `rating`, a whole number
# in `pair`, and `is_swapped`. Every pair occurs in both orders. No order is the natural one, so the
# statistic is the size of the difference, and orders are shuffled within pairs.
order_bias <- function(ratings, permutations, seed) {
  ratings <- ratings[order(ratings$pair, ratings$is_swapped, ratings$rating), ]
  share <- 1 / stats::ave(ratings$rating, ratings$pair, ratings$is_swapped, FUN = length)
  weight <- ifelse(ratings$is_swapped, share, -share)
  gap <- function(values) mean(abs(rowsum(weight * values, ratings$pair, reorder = FALSE)))
  observed <- gap(ratings$rating)
  null <- with_seed(seed, replicate(permutations, {
    gap(ratings$rating[order(ratings$pair + stats::runif(nrow(ratings)), method = "radix")])
  }))
  pairs <- length(unique(ratings$pair))
  is_testable <- nrow(ratings) > 2 * pairs
  extreme <- sum(null >= observed - 1e-9 * max(abs(ratings$rating)))
  result_rows(
    analysis = "order_bias", term = c("observed", "chance"), n = pairs,
    estimate = c(observed, if (is_testable) mean(null) else NA),
    p_value = c(if (is_testable) (1 + extreme) / (1 + permutations) else NA, NA),
    method = paste(
      "mean absolute difference between a pair's two orders;", apa_count(permutations),
      "shuffles within pairs; one-sided"
    ),
    note = if (is_testable) NA else "no test with one rating in each order"
  )
}
