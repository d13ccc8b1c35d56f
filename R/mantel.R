#' Mantel test
#'
#' Correlates the cells of two square matrices, and tests the correlation by permuting the rows and
#' columns of `x` together. Stimuli are matched by label, never by position.
#'
#' When every matrix is symmetric, one triangle is used; otherwise both. The p value is
#' \eqn{(1 + b) / (1 + B)}, where \eqn{b} of the \eqn{B} permutations are at least as extreme as the
#' observed \eqn{r} (in absolute value for `"two.sided"`). If there are no more than `permutations`
#' other orders of the stimuli, all are used and the test is exact. The partial statistic is
#' \eqn{(r_{xy} - r_{xz} r_{yz}) / \sqrt{(1 - r_{xz}^2)(1 - r_{yz}^2)}}. Missing cells are left out,
#' afresh for each permutation.
#'
#' A small p says that the matrices are related, not that they are alike. The partial test rejects
#' too often when `x` and `y` both depend on `control` in a way that is not linear.
#'
#' @inheritParams bootstrap_ci
#' @param x,y Square matrices with the same labels on rows and columns, or `dist` objects with
#'   labels. A triangle that is wholly missing is filled from the other. Or `x` is a formula, `x ~ y` or
#'   `x ~ y | control`, which names matrices, or columns of `data`.
#' @param control A third matrix to hold constant, for a partial test.
#' @param method `"pearson"` or `"spearman"`.
#' @param alternative `"greater"`, `"less"` or `"two.sided"`.
#' @param permutations Their number, or a matrix with one order of the rows of `x` in each row.
#' @param diagonal Whether the diagonal counts, as it should for transition matrices.
#' @param unmatched `"error"` refuses labels that some matrix lacks; `"drop"` leaves them out.
#' @param data,pair For a formula: a data frame with a row for each pair, and its two columns of stimuli.
#' @return A result for [tidy()] whose `n` counts stimuli, with the null distribution in `$null`.
#' @references Mantel, N. (1967). The detection of disease clustering and a generalized regression
#'   approach. *Cancer Research, 27*, 209-220.
#'
#'   Smouse, P. E., Long, J. C., & Sokal, R. R. (1986). Multiple regression and correlation
#'   extensions of the Mantel test of matrix correspondence. *Systematic Zoology, 35*, 627-632.
#'   \doi{10.2307/2413122}
#' @examples
#' mantel_test(dist(mtcars["mpg"]), dist(mtcars["wt"]), method = "spearman")
#'
#' pairs <- data.frame(t(combn(letters[1:6], 2)), human = 1:15, model = (1:15) %% 11)
#' mantel_test(model ~ human, pairs, pair = c("X1", "X2"))
#' @export
mantel_test <- function(x, y = NULL, control = NULL, method = "pearson", alternative = "greater",
                        permutations = 9999, diagonal = FALSE, unmatched = "error", seed = 1,
                        data = NULL, pair = c("a", "b")) {
  check_choice(method, c("pearson", "spearman"))
  check_choice(alternative, c("greater", "less", "two.sided"))
  given <- if (is_formula(x) || is_formula(y)) {
    mantel_matrices(the_one(list(x, y), is_formula), data %||% the_one(list(x, y), Negate(is_formula)), pair)
  } else {
    list(x = x, y = y)
  }
  if (!is.null(control)) {
    if (!is.null(given$control)) abort("The formula names a control already. Leave out {.arg control}.")
    given$control <- control
  }
  # Sorted labels make a seed's permutations independent of the order in the file.
  aligned <- align_matrices(given, diagonal, unmatched, sorted = !is.matrix(permutations))
  size <- nrow(aligned$matrices$x)
  orders <- permutation_orders(permutations, size, seed)

  values <- mantel_statistics(aligned$matrices, aligned$used, method, cbind(seq_len(size), orders))
  if (!is.finite(values[1])) {
    abort(c(
      "The correlation is undefined.",
      i = "The matrices must vary over the cells they share, and differ from the control matrix."
    ))
  }
  null <- values[-1][is.finite(values[-1])]
  turn <- switch(alternative, greater = identity, less = `-`, two.sided = abs)
  extreme <- sum(turn(null) >= turn(values[1]) - sqrt(.Machine$double.eps))

  exact <- isTRUE(attr(orders, "exact"))
  rows <- result_rows(
    analysis = if (is.null(given$control)) "mantel" else "partial_mantel",
    estimate = values[1], p_value = (1 + extreme) / (1 + length(null)), n = size,
    method = paste0(
      c(pearson = "Pearson", spearman = "Spearman")[[method]], "; ", aligned$cells, "; ",
      if (exact) "all ", apa_count(length(null) + exact), " permutations; ", tail_name(alternative)
    ),
    note = aligned$note
  )
  new_result("pystim_mantel", rows, null = null, matrices = aligned$matrices, used = aligned$used, method = method)
}

tail_name <- function(alternative) {
  if (alternative == "two.sided") "two-sided" else paste0("one-sided (", alternative, ")")
}

# One order of the stimuli in each column.
permutation_orders <- function(permutations, size, seed) {
  if (is.matrix(permutations)) {
    in_range <- ncol(permutations) == size && all(permutations %in% seq_len(size))
    if (!in_range || any(tabulate(permutations + size * (row(permutations) - 1), length(permutations)) != 1)) {
      abort("Each row of {.arg permutations} must hold the numbers 1 to {size} once.")
    }
    return(matrix(as.integer(t(permutations)), size))
  }
  check_count(permutations)
  if (size < 13 && factorial(size) - 1 <= permutations) {
    return(structure(all_orders(size)[, -1], exact = TRUE))
  }
  with_seed(seed, random_orders(size, permutations))
}

# The Fisher-Yates shuffle, on all columns at once.
random_orders <- function(size, count) {
  orders <- matrix(1L, size, count)
  starts <- size * (seq_len(count) - 1)
  for (i in seq_len(size)[-1]) {
    places <- starts + sample.int(i, count, replace = TRUE)
    orders[i, ] <- orders[places]
    orders[places] <- i
  }
  orders
}

# The identity comes first.
all_orders <- function(size) {
  if (size == 1) {
    return(matrix(1L))
  }
  rest <- all_orders(size - 1)
  do.call(cbind, lapply(seq_len(size), function(first) rbind(first, rest + (rest >= first))))
}

mantel_statistics <- function(matrices, used, method, orders) {
  others <- vapply(matrices[-1], function(other) other[used], numeric(sum(used)))
  gapless <- !anyNA(matrices$x[used]) && !anyNA(others)
  correlate <- if (gapless) permuted_cor else permuted_cor_with_gaps
  r <- correlate(matrices$x, others, used, method, orders)
  if (ncol(others) == 1) {
    return(clamp_cor(r[, 1]))
  }
  unexplained <- (1 - r[, 2]^2) * (1 - r[, 3]^2)
  clamp_cor((r[, 1] - r[, 2] * r[, 3]) / sqrt(ifelse(unexplained > 1e-12, unexplained, NA)))
}

# Columns: r of the permuted x with y and, for a partial test, r of x and of y with the control.
# Permuting only moves the cells of x, so they are ranked and standardized once.
permuted_cor <- function(x, others, used, method, orders) {
  unit_length <- function(values) {
    values <- if (method == "spearman") rank(values) else values
    centered <- values - mean(values)
    centered / sqrt(sum(centered^2))
  }
  others <- apply(others, 2, unit_length)
  x[used] <- unit_length(x[used])
  x[!used] <- t(x)[!used]
  cells <- which(used, arr.ind = TRUE)
  offsets <- (orders - 1L) * nrow(x)
  r <- do.call(rbind, lapply(chunks(ncol(orders), 8 * nrow(cells)), function(chunk) {
    moved <- orders[cells[, 1], chunk] + offsets[cells[, 2], chunk]
    dim(moved) <- NULL
    permuted <- x[moved]
    dim(permuted) <- c(nrow(cells), length(chunk))
    crossprod(permuted, others)
  }))
  if (ncol(others) == 1) r else cbind(r, sum(others[, 1] * others[, 2]))
}

permuted_cor_with_gaps <- function(x, others, used, method, orders) {
  known <- stats::complete.cases(others)
  do.call(rbind, lapply(seq_len(ncol(orders)), function(i) {
    permuted <- x[orders[, i], orders[, i]][used]
    values <- cbind(permuted, others)[known & !is.na(permuted), , drop = FALSE]
    # A constant column gives NA, which the caller leaves out.
    r <- suppressWarnings(stats::cor(values, method = method))
    r[upper.tri(r)]
  }))
}
