# The effects of an experiment's factors, with the maximal random effects that its design allows
# (Barr et al., 2013).
#
# `data` holds the response `y` and whole numbers: `item`, the factors `A` to `D`, and for people
# `participant`. Answers that share a `variant` were asked in just the same way.
#
# Each 1-df row also says how much of its estimate's variance comes from items, from participants and
# from single answers, which is what power depends on.
condition_effects <- function(data, conf_level, family = "gaussian", fitter = NULL) {
  factors <- intersect(LETTERS[1:4], names(data))
  data[factors] <- lapply(data[factors], factor)
  groups <- grouping_factors(data, factors)
  is_averaged <- length(groups) < 2 && family == "gaussian"
  answers <- data
  if (is_averaged) {
    data <- cell_means(data, c(groups, factors))
  }
  slopes <- sapply(groups, function(group) factors_within(data, group, factors), simplify = FALSE)
  uneven <- if (is_averaged && length(groups) == 1) unevenness(data, groups, slopes[[1]], factors)
  if (!is.null(uneven$kept)) {
    fit <- condition_effects(answers[answers[[groups]] %in% uneven$kept, ], conf_level, family, fitter)
    return(with_note(fit, uneven$note))
  }
  fixed <- coded_matrix(crossing(factors), data, "centered")
  is_exact <- is_averaged && length(groups) == 1 &&
    nrow(data) == length(unique(data[[groups]])) * prod(vapply(data[slopes[[1]]], nlevels, 1))
  fit <- if (length(groups) == 0) {
    untested_effects(fixed, data, "too few items to generalize over")
  } else if (is_exact) {
    exact_effects(fixed, data, groups, slopes[[1]], setdiff(factors, slopes[[1]]), conf_level)
  } else {
    fitted_effects(fixed, data, slopes, family, conf_level, fitter %||% lme4_fitter)
  }
  if (is_averaged) {
    fit$parts <- averaged_parts(fixed$x, data, answers, groups, factors, fit$rows$std_error)
  }
  random <- if (is_exact) lapply(slopes, function(within) c("1", terms_of(within))) else fit$random
  effects <- list(
    coefficients = cbind(fit$rows, fit$parts, effect = fixed$term_of_column), tests = fit$tests,
    random = lapply(random, I), is_exact = is_exact, is_averaged = is_averaged
  )
  with_note(effects, uneven$note)
}

with_note <- function(effects, note) {
  for (part in if (!is.null(note)) c("coefficients", "tests")) {
    effects[[part]]$note <- vapply(effects[[part]]$note, join_notes, "", note, USE.NAMES = FALSE)
  }
  effects
}

# One residual variance serves all conditions, which understates the error if the scarcer ones are noisier,
# as refusals make them. The units that have every condition need no such variance, and are then `kept`.
unevenness <- function(cells, group, within, factors) {
  is_uneven <- function(shares) min(shares) < 0.85 * max(shares)
  unit <- row_ids(cells[group])
  arm <- rep_len(row_ids(cells[setdiff(factors, within)]), nrow(cells))
  units <- tabulate(arm[!duplicated(unit)])
  cell <- row_ids(cells[factors])
  has_gaps <- is_uneven(tabulate(cell)[cell] / units[arm])
  is_complete <- tabulate(unit)[unit] == max(row_ids(cells[within])) & !duplicated(unit)
  if (has_gaps && all(tabulate(arm[is_complete], max(arm)) >= 5)) {
    note <- sprintf(
      "from the %d of %d %ss with every condition, as gaps are uneven", sum(is_complete), max(unit), group
    )
    return(list(kept = cells[[group]][is_complete], note = note))
  }
  if (has_gaps || is_uneven(units)) {
    list(note = sprintf("p is too small if the conditions with fewer %ss vary more", group))
  }
}

crossing <- function(factors) {
  str2lang(paste(c("1", if (length(factors)) paste(factors, collapse = "*")), collapse = "+"))
}

terms_of <- function(factors) attr(stats::terms(sealed_formula(crossing(factors))), "term.labels")

factors_within <- function(data, group, factors) {
  Filter(function(name) max(row_ids(data[c(group, name)])) > length(unique(data[[group]])), factors)
}

# One that has no more levels than there are conditions between its levels cannot be told from those.
grouping_factors <- function(data, factors) {
  varies <- function(group) {
    between <- setdiff(factors, factors_within(data, group, factors))
    length(unique(data[[group]])) > max(row_ids(data[between]))
  }
  groups <- Filter(varies, intersect(c("item", "participant"), names(data)))
  # Where everyone answers alike, there is no residual to fit, and only items vary.
  if ("item" %in% groups && max(row_ids(data[c("item", factors, "y")])) == max(row_ids(data[c("item", factors)]))) {
    if (anyDuplicated(data[c("item", factors)]) > 0) groups <- "item"
  }
  repeats <- Filter(function(group) anyDuplicated(data[[group]]) > 0, groups)
  if (length(repeats) > 0) repeats else utils::head(groups, 1)
}

cell_means <- function(data, keys) {
  cell <- row_ids(data[keys])
  cells <- data[!duplicated(cell), keys, drop = FALSE]
  cells$answers <- tabulate(cell)
  cells$y <- c(rowsum(data$y, cell)) / cells$answers
  cells
}

# The weight of each row in each coefficient.
row_weights <- function(x) x %*% solve(crossprod(x))

averaged_parts <- function(x, cells, answers, groups, factors, errors) {
  noise <- NA_real_
  # Orders and wordings take turns, so their differences cancel and are no noise.
  for (keys in list(c(groups, factors), c(groups, factors, intersect("variant", names(answers))))) {
    same <- row_ids(answers[keys])
    if (max(same) < length(same)) noise <- sum((answers$y - stats::ave(answers$y, same))^2) / (length(same) - max(same))
  }
  by_answer <- noise * colSums(row_weights(x)^2 / cells$answers)
  by_item <- if (identical(groups, "item")) pmax(errors^2 - replace(by_answer, is.na(by_answer), 0), 0) else NA
  data.frame(by_item = by_item, by_participant = 0, by_answer = by_answer, row.names = NULL)
}

untested_effects <- function(fixed, data, why) {
  estimates <- crossprod(row_weights(fixed$x), data$y)
  list(
    rows = result_rows(term = colnames(fixed$x), estimate = c(estimates), n = nrow(data), note = why),
    tests = result_rows(term = names(fixed$terms), n = nrow(data), note = why),
    parts = data.frame(by_item = NA, by_participant = NA, by_answer = NA), random = list()
  )
}

# With one value for every unit and cell, the model with all slopes and their correlations needs no
# search: each unit has its own contrasts, and those follow a multivariate linear model.
exact_effects <- function(fixed, data, group, within, between, conf_level) {
  data <- data[do.call(order, unname(data[c(group, within)])), ]
  is_first <- !duplicated(data[[group]])
  inner <- coded_matrix(crossing(within), data[data[[group]] == data[[group]][1], ], "centered")$x
  outer <- coded_matrix(crossing(between), data[is_first, ], "centered")$x
  contrasts <- t(solve(inner, matrix(data$y, nrow(inner))))
  unscaled <- solve(crossprod(outer))
  estimates <- unscaled %*% crossprod(outer, contrasts)
  df <- nrow(outer) - ncol(outer)
  residuals <- contrasts - outer %*% estimates
  residuals[abs(residuals) < 1e-11 * max(abs(data$y))] <- 0
  scatter <- crossprod(residuals)

  place <- function(x, factors) {
    own <- vapply(strsplit(colnames(fixed$x), ":"), function(parts) {
      paste(parts[substr(parts, 1, 1) %in% factors], collapse = ":")
    }, "")
    match(sub("^$", "(Intercept)", own), colnames(x))
  }
  at <- cbind(place(outer, between), place(inner, within))
  errors <- sqrt(diag(unscaled)[at[, 1]] * diag(scatter)[at[, 2]] / df)
  constant <- paste("constant: the same in every", group)
  rows <- t_rows(estimates[at], replace(errors, errors == 0, NA), df, conf_level)
  rows[c("term", "n", "method")] <- list(colnames(fixed$x), nrow(outer), paste0("exact t over ", group, "s"))
  rows$note[errors == 0] <- constant

  tests <- bind_results(lapply(names(fixed$terms), function(term) {
    own <- lapply(1:2, function(side) unique(at[fixed$term_of_column == term, side]))
    tested <- estimates[own[[1]], own[[2]], drop = FALSE]
    hypothesis <- crossprod(tested, solve(unscaled[own[[1]], own[[1]]], tested))
    row <- wilks_row(hypothesis, scatter[own[[2]], own[[2]], drop = FALSE], nrow(tested), df)
    replace(row, c("term", "n"), list(term, nrow(outer)))
  }))
  list(rows = rows, tests = tests)
}

t_rows <- function(estimate, error, df, conf_level) {
  margin <- stats::qt((1 + conf_level) / 2, df) * error
  result_rows(
    estimate = estimate, std_error = error, conf_low = estimate - margin, conf_high = estimate + margin,
    statistic = estimate / error, df = ifelse(is.na(error), NA, df), p_value = 2 * stats::pt(-abs(estimate / error), df)
  )
}

# Rao's F, which is exact unless both `q` and the number of columns exceed two.
wilks_row <- function(hypothesis, scatter, q, df) {
  p <- ncol(scatter)
  if (df < p || qr(scatter)$rank < p) {
    return(result_rows(note = "constant: a contrast does not vary, or there are too few items"))
  }
  root <- if (p^2 + q^2 > 5) sqrt((p^2 * q^2 - 4) / (p^2 + q^2 - 5)) else 1
  df2 <- root * (df - (p - q + 1) / 2) - (p * q - 2) / 2
  f <- (det(diag(p) + solve(scatter, hypothesis))^(1 / root) - 1) * df2 / (p * q)
  result_rows(
    statistic = f, df = p * q, df2 = df2, p_value = stats::pf(f, p * q, df2, lower.tail = FALSE),
    method = "F from Wilks's lambda"
  )
}

# A block for each term. Only a term's own columns correlate, so the first level does not matter.
slope_blocks <- function(fixed, data, group, within) {
  terms <- c("(Intercept)", terms_of(within))
  if (max(row_ids(data[c(group, within)])) == nrow(data)) {
    terms <- setdiff(terms, residual_term(fixed, data, group, terms))
  }
  lapply(terms, function(term) {
    z <- fixed$x[, fixed$term_of_column == term, drop = FALSE]
    list(name = group, term = term, group = row_ids(data[group]), z = z, correlated = TRUE)
  })
}

# Without repeated answers, one term cannot be told from the residual. The model then takes each of the
# others to vary at least as much, so it must be the one that varies least.
residual_term <- function(fixed, data, group, terms) {
  units <- split(seq_len(nrow(data)), data[[group]])
  complete <- units[lengths(units) == sum(fixed$term_of_column %in% terms)]
  if (length(complete) < 3) {
    return(terms[length(terms)])
  }
  residuals <- stats::lm.fit(fixed$x, data$y)$residuals
  squares <- vapply(terms, function(term) {
    z <- fixed$x[, fixed$term_of_column == term, drop = FALSE]
    sum(vapply(complete, function(rows) sum(qr.fitted(qr(z[rows, ]), residuals[rows])^2), 0)) / ncol(z)
  }, 0)
  terms[max(which(squares <= min(squares) * (1 + 1e-9)))]
}

fitted_effects <- function(fixed, data, slopes, family, conf_level, fitter) {
  if (is_constant(data$y)) {
    return(untested_effects(fixed, data, "constant: every answer is the same"))
  }
  blocks <- unlist(Map(slope_blocks, list(fixed), list(data), names(slopes), slopes), recursive = FALSE)
  y <- if (family == "binomial") cbind(data$y, 1 - data$y) else data$y
  design <- c(fixed, list(family = family, y = y, blocks = blocks, n = nrow(data)))
  columns <- seq_len(ncol(design$x))
  if (length(blocks) == 0 || length(separated_columns(design, columns)) > 0) {
    failed <- untested_effects(fixed, data, "separated: a condition always has the same answer, or too few answers")
    failed$rows$estimate <- NA_real_
    return(failed)
  }
  fit <- tryCatch(fit_design(design, columns, reml = TRUE, fitter, compared = 2), pystim_unfittable = identity)
  if (inherits(fit, "error")) {
    failed <- untested_effects(fixed, data, conditionMessage(fit))
    failed$rows$estimate <- NA_real_
    return(failed)
  }
  rows <- fixed_rows(design, columns, fit, conf_level)
  tests <- bind_results(lapply(names(design$terms), function(term) {
    if (family != "gaussian") {
      return(result_rows(term = term))
    }
    satterthwaite_row(design, term, which(design$term_of_column == term), fit$model)
  }))
  rows$note <- tests$note <- join_notes(fit_status(fit))

  weights <- row_weights(design$x)
  shares <- Map(function(block, covariance) {
    apply(weights, 2, function(w) sum(crossprod(rowsum(block$z * w, block$group)) * covariance))
  }, blocks, block_covariances(fit$model, blocks))
  owners <- vapply(blocks, `[[`, "", "name")
  total <- function(group) unname(Reduce(`+`, shares[owners == group], 0))
  list(
    rows = rows, tests = tests,
    parts = data.frame(
      by_item = total("item"), by_participant = total("participant"),
      by_answer = stats::sigma(fit$model)^2 * unname(colSums(weights^2))
    ),
    random = split(sub("(Intercept)", "1", vapply(blocks, `[[`, "", "term"), fixed = TRUE), owners)
  )
}
