# With one value for every unit and cell, the model with all slopes and their correlations needs no
# search: each unit has its own contrasts, and those follow a multivariate linear model. With `arms`,
# each of them has its own covariance matrix.
exact_effects <- function(fixed, data, group, within, between, conf_level, arms = NULL) {
  data$arm <- arms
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
  welch <- function(between, within) {
    units <- split(seq_len(nrow(outer)), data$arm[is_first])
    shares <- lapply(units, function(own) {
      weights <- zapsmall(outer %*% unscaled, 12)[own, between, drop = FALSE]
      kronecker(crossprod(residuals[own, within, drop = FALSE]) / (length(own) - 1), crossprod(weights))
    })
    row <- welch_row(c(estimates[between, within]), shares, lengths(units) - 1)
    list(row = row, error = sqrt(Reduce(`+`, shares)[1]))
  }

  place <- function(x, factors) {
    own <- vapply(strsplit(colnames(fixed$x), ":"), function(parts) {
      paste(parts[substr(parts, 1, 1) %in% factors], collapse = ":")
    }, "")
    match(sub("^$", "(Intercept)", own), colnames(x))
  }
  at <- cbind(place(outer, between), place(inner, within))
  errors <- sqrt(diag(unscaled)[at[, 1]] * diag(scatter)[at[, 2]] / df)
  dfs <- df
  if (!is.null(arms)) {
    singles <- Map(welch, at[, 1], at[, 2])
    errors <- vapply(singles, `[[`, 0, "error")
    dfs <- vapply(singles, function(single) as.numeric(single$row$df2), 0)
  }
  rows <- t_rows(estimates[at], replace(errors, errors == 0, NA), dfs, conf_level)
  method <- paste0(if (is.null(arms)) "exact" else "Welch's", " t over ", group, "s")
  rows[c("term", "n", "method")] <- list(colnames(fixed$x), nrow(outer), method)
  rows$note[errors == 0] <- paste("constant: the same in every", group)

  tests <- bind_results(lapply(names(fixed$terms), function(term) {
    own <- lapply(1:2, function(side) unique(at[fixed$term_of_column == term, side]))
    tested <- estimates[own[[1]], own[[2]], drop = FALSE]
    hypothesis <- crossprod(tested, solve(unscaled[own[[1]], own[[1]]], tested))
    row <- if (is.null(arms)) {
      wilks_row(hypothesis, scatter[own[[2]], own[[2]], drop = FALSE], nrow(tested), df)
    } else {
      welch(own[[1]], own[[2]])$row
    }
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
    return(result_rows(note = constant_contrast))
  }
  root <- if (p^2 + q^2 > 5) sqrt((p^2 * q^2 - 4) / (p^2 + q^2 - 5)) else 1
  df2 <- root * (df - (p - q + 1) / 2) - (p * q - 2) / 2
  f <- (det(diag(p) + solve(scatter, hypothesis))^(1 / root) - 1) * df2 / (p * q)
  result_rows(
    statistic = f, df = p * q, df2 = df2, p_value = stats::pf(f, p * q, df2, lower.tail = FALSE),
    method = "F from Wilks's lambda"
  )
}

# Johansen's (1980) F, from each arm's share of the estimates' covariance matrix and its degrees of freedom.
# For one estimate it is the square of Welch's t, and for one factor Welch's F.
welch_row <- function(estimates, shares, dfs) {
  q <- length(estimates)
  total <- Reduce(`+`, shares)
  if (qr(total)$rank < q) {
    return(result_rows(note = constant_contrast))
  }
  traces <- vapply(shares, function(share) {
    part <- solve(total, share)
    sum(part * t(part)) + sum(diag(part))^2
  }, 0)
  a <- sum(traces / dfs) / 2
  f <- sum(estimates * solve(total, estimates)) / (q + 2 * a - 6 * a / (q + 2))
  df2 <- q * (q + 2) / (3 * a)
  result_rows(
    statistic = f, df = q, df2 = df2, p_value = stats::pf(f, q, df2, lower.tail = FALSE), method = "Welch-James F"
  )
}

constant_contrast <- "constant: a contrast does not vary, or there are too few items"
