#' Estimated marginal means and their contrasts
#'
#' Gives the model's mean for each level of some predictors, averaged equally over the levels of the other factors,
#' at the mean of other numbers, and for an average group. The package emmeans computes them, and its own
#' `emmeans()` takes a result of [fit_mixed()] too.
#'
#' Tests are two-sided: *t* on Satterthwaite's degrees of freedom in a linear model, and otherwise *z*.
#' An ordinal model's means are on its latent scale, where the thresholds have a mean of zero.
#'
#' @param fit A result of [fit_mixed()].
#' @param terms The predictors whose levels are compared, or a formula such as `~ a | by`.
#' @param by Predictors within whose levels that is done.
#' @param contrasts `"none"`; `"pairwise"`; `"trt.vs.ctrl"`, each level against the first; `"consec"`, each
#'   against the one before; or `"poly"`, the trends.
#' @param adjust How contrasts are corrected for their number, within each level of `by`: `"tukey"`, `"holm"`,
#'   `"bonferroni"` or `"none"`. By default Tukey's for pairs, and otherwise Holm's, whose intervals are Bonferroni's.
#' @param at A list with the values at which to take numeric predictors.
#' @param type `"link"`, or `"response"` for probabilities, rates, and the geometric means of a response such as
#'   `log(rt)`. Their contrasts are then ratios: of the odds for probabilities, and else of the means.
#' @return A result for [tidy()], with `marginal_mean` and `contrast` rows. The level of `by` is their `subset`.
#' @references Searle, S. R., Speed, F. M., & Milliken, G. A. (1980). Population marginal means in the linear model.
#'   *The American Statistician, 34*, 216-221.
#'   \doi{10.1080/00031305.1980.10483031}
#' @examplesIf requireNamespace("emmeans", quietly = TRUE)
#' fit <- fit_mixed(angle ~ recipe + temperature + (1 | recipe:replicate), lme4::cake)
#' marginal_means(fit, "recipe", contrasts = "pairwise")
#' @export
marginal_means <- function(fit, terms, by = NULL, contrasts = "none", adjust = NULL, at = list(), type = "link") {
  means_of(fit, terms, by, contrasts, adjust, at, type, lme4_fitter)
}

means_of <- function(fit, terms, by = NULL, contrasts, adjust = NULL, at = list(), type, fitter) {
  need_package("emmeans", "Marginal means")
  state <- state_of(fit)
  check_choice(contrasts, c("none", "pairwise", "trt.vs.ctrl", "consec", "poly"))
  adjust <- adjust %||% if (contrasts == "pairwise") "tukey" else "holm"
  check_choice(adjust, c(if (contrasts %in% c("none", "pairwise")) "tukey", "holm", "bonferroni", "none"))
  check_choice(type, c("link", if (state$design$family != "ordinal") "response"))
  if (type == "response" && state$design$family == "gaussian" && is.call(state$parsed$response) && !is_logged(state)) {
    abort("Only a logarithm can be undone here. Leave out {.arg type}, for means on the scale of the model.")
  }
  predictors <- all.vars(state$parsed$fixed)
  if (is_formula(terms)) {
    parts <- formula_parts(terms, "~ a + b | by")
    terms <- parts$right
    by <- c(by, parts$given)
  }
  absent <- setdiff(c(terms, by, names(at)), predictors)
  if (length(absent) > 0) {
    abort("The model has no predictor {.val {absent}}. It has {.val {predictors}}.")
  }
  if (length(terms) == 0 || anyDuplicated(c(terms, by))) {
    abort("Name one or more predictors in {.arg terms}, and any others in {.arg by}.")
  }
  if (length(at) > 0) check_numeric(state$data, names(at))
  is_single <- vapply(terms, function(name) is_plain_number(state, name) && length(at[[name]]) < 2, NA)
  if (contrasts != "none" && any(is_single)) {
    abort("{.val {terms[is_single]}} is a number. Give the values to compare in {.arg at}.")
  }
  grid <- suppressMessages(emmeans::ref_grid(fit, at = at))
  # A predictor that has the name of one of emmeans's own columns would be taken for it.
  renamed <- function(names) sub("^(df|SE|emmean|estimate|prob|rate|response|contrast|null)$", "\\1_", names)
  if (any(renamed(predictors) != predictors)) {
    levels(grid) <- stats::setNames(levels(grid), renamed(names(levels(grid))))
  }
  arguments <- list(grid, specs = renamed(terms), infer = c(TRUE, TRUE), level = fit$conf_level, type = type)
  arguments$by <- if (length(by) > 0) renamed(by)
  table <- function(...) suppressMessages(fitter("emmeans", c(arguments, list(...))))
  is_ratio <- type == "response" && (state$design$family != "gaussian" || is_logged(state))
  test <- if (state$design$family == "gaussian") "Satterthwaite t" else "Wald z"
  means <- emmeans_rows(table(), "marginal_mean", length(terms), length(by))
  interval <- if (is_ratio) "back-transformed interval" else "Wald interval"
  means[c("statistic", "p_value", "method")] <- list(NA_real_, NA_real_, paste0(test, "; ", interval))
  compared <- if (contrasts != "none") {
    rows <- emmeans_rows(table(contrasts = contrasts, adjust = adjust), "contrast", 1, length(by))
    ratio <- if (state$design$family == "binomial") "odds ratio; " else "ratio; "
    rows$method <- paste0(if (is_ratio) ratio, test, "; ", corrections[[adjust]])
    rows
  }
  rows <- with_status(bind_results(list(means, compared)), state$status)
  rows$n <- state$design$n
  new_result("pystim_means", rows, conf_level = fit$conf_level)
}

is_logged <- function(state) {
  response <- state$parsed$response
  state$design$family == "gaussian" && is_call_to(response, c("log", "log2", "log10")) && length(response) == 2
}

is_plain_number <- function(state, name) {
  is.numeric(state$data[[name]]) && !deparse(call("factor", as.name(name))) %in% names(state$design$coder$levels)
}

corrections <- c(
  tukey = "Tukey's correction", holm = "Holm's correction, with Bonferroni's intervals",
  bonferroni = "Bonferroni's correction", none = "not corrected"
)

# Columns go by their place, as their names depend on the family.
emmeans_rows <- function(table, analysis, label_count, by_count) {
  table <- as.list(as.data.frame(table))
  joined <- function(columns) if (length(columns) > 0) do.call(paste, c(unname(columns), sep = ", ")) else NA_character_
  numbers <- table[-seq_len(label_count + by_count)]
  tests <- utils::tail(numbers, 2)
  rows <- result_rows(
    analysis = analysis, term = joined(table[seq_len(label_count)]),
    subset = joined(table[label_count + seq_len(by_count)]),
    estimate = numbers[[1]], std_error = numbers[[2]], df = replace(numbers[[3]], !is.finite(numbers[[3]]), NA),
    conf_low = numbers[[4]], conf_high = numbers[[5]], statistic = tests[[1]], p_value = tests[[2]]
  )
  rows$note[is.na(rows$estimate)] <- "the data do not determine it"
  without_baseless_tests(rows, rows$df)
}

#' @exportS3Method emmeans::recover_data
recover_data.pystim_mixed <- function(object, data = NULL, ...) { # nolint: object_name_linter.
  state <- state_of(object)
  data <- data %||% state$data[all.vars(state$parsed$fixed)]
  data[] <- lapply(data, function(column) if (is.numeric(column)) column else as_factor(column))
  terms <- state$design$coder$terms
  environment(terms) <- asNamespace("stats")
  emmeans::recover_data(call("fit_mixed", terms), terms, na.action = NULL, data = data, ...)
}

#' @exportS3Method emmeans::emm_basis
emm_basis.pystim_mixed <- function(object, trms, xlev, grid, mode = "latent", ...) { # nolint: object_name_linter.
  if (!mode %in% c("latent", "satterthwaite")) {
    abort("For {.code mode = \"{mode}\"}, give emmeans {.code extract_model(fit)}.")
  }
  state <- state_of(object)
  design <- state$design
  coefficients <- fixed_coefficients(state)
  units <- coefficient_units(design)[state$columns]
  link <- list()
  if (design$family %in% c("binomial", "poisson")) {
    link <- emmeans::.std.link.labels(family_object(design$family), link)
  } else if (is_logged(state)) {
    link$tran <- as.character(state$parsed$response[[1]])
  }
  satterthwaite <- function(k, dfargs) lmerTest::contest1D(dfargs$model, k * dfargs$units)$df
  list(
    X = recoded(design$coder, grid)$x,
    bhat = replace(rep(NA_real_, ncol(design$x)), state$columns, coefficients$estimates),
    V = coefficients$covariance, nbasis = undetermined_directions(design, state$columns),
    dffun = if (design$family == "gaussian") satterthwaite else function(k, dfargs) Inf,
    dfargs = list(model = state$fit$model, units = units),
    misc = link
  )
}

# An orthonormal basis of the coefficients' combinations that an empty cell, or separation, leaves open.
undetermined_directions <- function(design, columns) {
  rows <- settled_rows(design, columns)[, seq_len(ncol(design$x)), drop = FALSE]
  decomposition <- qr(t(unique(rows)))
  if (decomposition$rank == ncol(rows)) {
    return(matrix(NA))
  }
  qr.Q(decomposition, complete = TRUE)[, seq_len(ncol(rows)) > decomposition$rank, drop = FALSE]
}
