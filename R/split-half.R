#' Split-half reliability and the noise ceiling
#'
#' Splits the participants into two random halves many times, and correlates the halves' item means
#' over the items that both halves rated.
#'
#' The rows are `split_half`, the mean \eqn{r} over halvings; `spearman_brown`,
#' \eqn{2r / (1 + r)}, the reliability of the whole sample's means; and `ceiling`, its square root,
#' which is how well those means can be expected to correlate with the true ones. The two-sided limits are
#' \eqn{r \pm z \cdot SD} over halvings, carried through the same formulas. They show how much the
#' choice of halves matters, and are not a confidence interval for a population of participants.
#'
#' @inheritParams bootstrap_ci
#' @param value The column of ratings; or a formula, `rating ~ item | participant`, which may also come first.
#' @param item The column or columns that identify an item.
#' @param participant The column that identifies a participant.
#' @param splits The number of halvings.
#' @return A result for [tidy()], with each halving's correlation in `$replicates`.
#' @references Spearman, C. (1910). Correlation calculated from faulty data. *British Journal of
#'   Psychology, 3*, 271-295.
#' @examples
#' split_half(diameter ~ plate | sample, lme4::Penicillin)
#' @export
split_half <- function(data, value, item = NULL, participant = NULL, splits = 1000, conf_level = 0.95,
                       missing = "error", seed = 1) {
  if (is_formula(data) || is_formula(value)) {
    list2env(split_half_arguments(list(data, value)), environment())
  }
  if (is.null(item) || is.null(participant)) {
    abort("Name the {.arg item} and {.arg participant} columns, or give a formula: rating ~ item | participant.")
  }
  check_columns(data, c(value, item, participant))
  check_numeric(data, value)
  check_count(splits, least = 2)
  check_conf_level(conf_level)
  given <- nrow(data)
  data <- complete_rows(data, c(value, item, participant), missing)
  rater <- as.integer(as_factor(data[[participant]]))
  raters <- max(rater, 0)
  if (raters < 2) {
    abort("Split-half reliability needs at least two participants, not {raters}.")
  }
  totals <- rater_totals(data[[value]], row_ids(data[item]), rater)
  replicates <- with_seed(seed, unlist(lapply(chunks(splits, nrow(totals$sums)), function(chunk) {
    first <- vapply(chunk, function(i) sample.int(raters) <= raters / 2, logical(raters))
    column_cor(item_means(totals, first), item_means(totals, !first))
  })))

  r <- c(mean(replicates, na.rm = TRUE), normal_limits(replicates, conf_level))
  r <- clamp_cor(replace(r, is.nan(r), NA))
  corrected <- if (isTRUE(r[1] > 0)) 2 * pmax(r, 0) / (1 + pmax(r, 0)) else rep(NA_real_, 3)
  values <- rbind(r, corrected, sqrt(corrected))
  rows <- result_rows(
    analysis = c("split_half", "spearman_brown", "ceiling"),
    estimate = values[, 1], conf_low = values[, 2], conf_high = values[, 3], n = raters,
    method = c(
      paste("mean r over", apa_count(splits), "halvings of participants; limits from their SD"),
      "Spearman-Brown correction of the split-half r",
      "square root of the Spearman-Brown reliability"
    ),
    note = join_notes(
      if (anyNA(replicates)) paste("undefined in", sum(is.na(replicates)), "of", splits, "halvings"),
      if (isTRUE(r[1] <= 0)) "the halves do not agree, so there is no ceiling",
      dropped_note(given - nrow(data))
    )
  )
  new_result("pystim_split_half", rows, replicates = replicates, conf_level = conf_level)
}

normal_limits <- function(replicates, conf_level) {
  spread <- stats::sd(replicates, na.rm = TRUE)
  mean(replicates, na.rm = TRUE) + stats::qnorm(tail_probabilities(conf_level)) * spread
}
