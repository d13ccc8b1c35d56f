# The Mantel test of Lacosse et al. for transition matrices: Spearman's r on the lower triangle and
# the diagonal. The matrices are asymmetric, so a permutation moves other cells into the triangle,
# which must be ranked afresh. For the same reason the result depends on the order of the labels.
lower_triangle_mantel <- function(x, y, permutations, seed) {
  used <- lower.tri(x, diag = TRUE)
  row <- result_rows(analysis = "mantel_lower", n = nrow(x))
  if (nrow(x) < 3 || is_constant(x[used]) || is_constant(y[used])) {
    row$note <- "constant: a matrix has too few different values"
    return(row)
  }
  levels <- matrix(match(x, sort(unique(c(x)))), nrow(x))
  target <- rank(y[used]) - mean(rank(y[used]))
  orders <- permutation_orders(permutations, nrow(x), seed)
  r <- apply(cbind(seq_len(nrow(x)), orders), 2, function(order) {
    moved <- levels[order, order][used]
    counts <- tabulate(moved)
    ranks <- (cumsum(counts) - (counts - 1) / 2)[moved] - (length(moved) + 1) / 2
    sum(ranks * target) / sqrt(sum(ranks^2) * sum(target^2))
  })
  null <- r[-1][is.finite(r[-1])]
  row$estimate <- r[1]
  row$p_value <- (1 + sum(abs(null) >= abs(r[1]) - sqrt(.Machine$double.eps))) / (1 + length(null))
  row$method <- paste0(
    "Spearman; lower triangle with the diagonal; ", apa_count(length(null)), " permutations; two-sided"
  )
  row
}
