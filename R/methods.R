#' Methods for results
#'
#' Every statistical function returns a result with these methods, as do [analyze()] and [read_report()].
#'
#' `confint()` gives the intervals that [tidy()] has, for a mixed model those of its coefficients. For a
#' report it leaves out those of another kind: of equivalence tests and of halvings. Another
#' `level` works for Wald intervals and for [bootstrap_ci()]; for the rest, set `conf_level` in the first call.
#' A Mantel test gets a two-sided interval here only: \eqn{\tanh(z \pm t_{n-1} \cdot SE)}, where \eqn{z} is
#' Fisher's transformation of \eqn{r} and \eqn{SE} is from a jackknife over the \eqn{n \ge 6} stimuli.
#'
#' @param x,object A result.
#' @param parm The names or numbers of the intervals wanted.
#' @param level The confidence level. By default, that of the result.
#' @param ... Unused, except that `tidy()` refuses a `conf.level` that the result does not have.
#' @return `tidy()`: a data frame with the columns `analysis`, `source`, `reference`, `subset`, `term`,
#'   `estimate`, `std_error`, `conf_low`, `conf_high`, `statistic`, `df`, `df2`, `p_value`, `n`, `method` and
#'   `note`, unrounded. Those that do not apply are `NA`. `confint()`: a matrix with two columns. `summary()`:
#'   a list with `tables` in APA style, which prints and knits as those.
#' @references Efron, B., & Stein, C. (1981). The jackknife estimate of variance. *The Annals of Statistics,
#'   9*, 586-596.
#'   \doi{10.1214/aos/1176345462}
#' @examples
#' result <- bootstrap_ci(dist ~ speed, cars)
#' tidy(result)
#' confint(result, level = 0.9)
#' summary(result)
#' @export
tidy.pystim_result <- function(x, ...) {
  level <- list(...)$conf.level
  if (!is.null(level) && !isTRUE(level == (x$conf_level %||% 0.95))) {
    abort("These intervals are at {percent(x$conf_level %||% 0.95)}. Set {.arg conf_level} in the first call.")
  }
  x$rows
}

#' @export
as.data.frame.pystim_result <- function(x, ...) x$rows

#' @rdname tidy.pystim_result
#' @export
print.pystim_result <- function(x, ...) {
  shown <- x$rows[colSums(!is.na(x$rows)) > 0 & !names(x$rows) %in% c("method", "note")]
  shown[] <- Map(function(column, name) {
    text <- if (name == "p_value") apa_p(column) else vapply(column, format, "", digits = 3)
    replace(text, is.na(column), "")
  }, shown, names(shown))
  writeLines(c(result_title(x), ""))
  print(shown, row.names = FALSE)
  notes <- unique(stats::na.omit(unlist(strsplit(as.character(x$rows$note), "; ", fixed = TRUE))))
  lines <- c(unique(stats::na.omit(x$rows$method)), x$notes, paste("Note:", notes, recycle0 = TRUE))
  writeLines(c("", strwrap(lines, exdent = 2)))
  invisible(x)
}

#' @rdname tidy.pystim_result
#' @export
summary.pystim_result <- function(object, ...) {
  tables <- object$tables %||% list(apa_table(object))
  if (any(is_random <- object$rows$analysis == "random") && !inherits(object, "pystim_report")) {
    kind <- ifelse(object$rows$method[is_random] == "correlation", "r", "SD")
    value <- object$rows$estimate[is_random]
    value <- ifelse(kind == "r", apa_number(value, leading_zero = FALSE), apa_number(value))
    random <- data.frame(Term = object$labels[is_random], Statistic = kind, Estimate = value)
    tables <- c(tables, list(replace(apa_table(random, "Random Effects", align = c("l", "l", "r")), "number", 2)))
  }
  notes <- if (inherits(object, "pystim_report")) object$notes
  structure(list(tables = tables, notes = notes), class = "summary.pystim_result")
}

#' @export
print.summary.pystim_result <- function(x, ...) {
  for (table in x$tables) writeLines(c(format(table, "plain"), ""))
  writeLines(strwrap(paste("Note:", x$notes, recycle0 = TRUE), exdent = 2))
  invisible(x)
}

#' @rdname tidy.pystim_result
#' @export
confint.pystim_result <- function(object, parm, level = NULL, ...) {
  stored <- object$conf_level %||% 0.95
  level <- level %||% stored
  check_conf_level(level, "level")
  rows <- object$rows
  has_interval <- !is.na(rows$conf_low) | nrow(rows) == 1
  if (inherits(object, "pystim_report")) {
    has_interval <- has_interval & rows$analysis != "equivalence" & !is_spread(rows)
  }
  rows <- rows[if (inherits(object, "pystim_mixed")) rows$analysis == "fixed" else has_interval, ]
  tails <- tail_probabilities(level)
  limits <- if (inherits(object, "pystim_mantel")) {
    mantel_limits(object, tails)
  } else if (level == stored) {
    cbind(rows$conf_low, rows$conf_high)
  } else if (inherits(object, "pystim_bootstrap")) {
    bootstrap_limits(rows$estimate, object$replicates, tails, object$acceleration, object$sizes)$limits
  } else if (all(grepl("Wald interval", rows$method))) {
    rows$estimate + outer(rows$std_error * stats::qt(tails[2], replace(rows$df, is.na(rows$df), Inf)), c(-1, 1))
  } else {
    abort("These intervals are at {percent(stored)}. For others, compute the result with {.code conf_level = {level}}.")
  }
  own <- list(ifelse(is.na(rows$term), rows$analysis, rows$term))
  labels <- if (inherits(object, "pystim_report")) rows[1:5] else own
  names <- apply(list2DF(as.list(labels)), 1, function(parts) toString(stats::na.omit(parts)))
  limits <- matrix(limits, ncol = 2, dimnames = list(names, paste(sprintf("%g", 100 * tails), "%")))
  if (missing(parm)) {
    return(limits)
  }
  if (!all(parm %in% if (is.numeric(parm)) seq_along(names) else names)) {
    abort("{.arg parm} must be among {.val {names}}, or their numbers.")
  }
  limits[parm, , drop = FALSE]
}

mantel_limits <- function(result, tails) {
  size <- nrow(result$used)
  if (size < 6) abort("An interval over stimuli needs at least six of them, not {size}.")
  without <- vapply(seq_len(size), function(i) {
    matrices <- lapply(result$matrices, function(one) one[-i, -i])
    mantel_statistics(matrices, result$used[-i, -i], result$method, matrix(seq_len(size - 1)))
  }, 0)
  fisher_jackknife(result$rows$estimate, without, tails)
}
