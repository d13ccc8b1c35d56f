#' Statistics as APA text
#'
#' Gives text such as `*b* = 10.47, 95% CI [7.21, 13.73], *t*(17) = 6.77, *p* < .001`, for inline code in
#' R Markdown and Quarto. A one-sided *p* says so, and so does a fit that is singular, not converged,
#' separated or otherwise unreliable.
#'
#' For a report, and with no rows chosen, it gives the paragraphs of the Results section. They do not point to the
#' report's tables and figures, whose numbers differ in your manuscript. A report with a single analysis gives that.
#'
#' @param x A result or a report.
#' @param ... Which rows of [tidy()]: `analysis`, `term`, `source`, `reference` or `subset`, with the
#'   value or values wanted. An unnamed value is a `term`. Without `analysis`, a result gives its main
#'   rows: a mixed model its coefficients, and a comparison of correlations Steiger's or Fisher's test, with
#'   Zou's interval.
#' @param digits The number of decimals.
#' @param format `"markdown"` (Pandoc's), `"plain"`, `"html"` or `"latex"`.
#' @return One text for each row, in the order asked for. Several are named by what tells them apart.
#'   The Results section is one text, which `digits` does not change.
#' @references American Psychological Association. (2020). *Publication manual* (7th ed.).
#'   \doi{10.1037/0000165-000}
#' @examples
#' fit <- fit_mixed(Reaction ~ Days + (Days | Subject), lme4::sleepstudy, test = "Days")
#' apa(fit, "Days")
#' apa(fit, analysis = "lrt", format = "plain")
#' apa(compare_correlations(~ mpg + wt | mpg + hp, mtcars))
#' @export
apa <- function(x, ..., digits = 2, format = "markdown") {
  x <- as_result(x)
  if (!inherits(x, "pystim_result")) {
    abort("{.arg x} must be a result of pystim, not {.cls {class(x)}}. For single numbers, see {.fn apa_number}.")
  }
  check_choice(format, c("markdown", "plain", "html", "latex"))
  wanted <- list(...)
  if (inherits(x, "pystim_report") && length(wanted) == 0 && length(unique(x$rows$analysis)) > 1) {
    return(results_text(x, format))
  }
  rows <- chosen_rows(x, wanted)
  if (inherits(x, "pystim_report") && is.null(wanted$analysis) && length(unique(rows$analysis)) > 1) {
    abort("Choose an {.arg analysis}: {.val {unique(rows$analysis)}}.")
  }
  texts <- vapply(seq_len(nrow(rows)), function(i) row_text(rows[i, ], x$conf_level %||% 0.95, digits), "")
  texts <- as_text_for(texts, format)
  if (length(texts) > 1) {
    differing <- Filter(function(column) length(unique(column)) > 1, rows[1:5])
    names(texts) <- apply(differing, 1, function(parts) toString(stats::na.omit(parts)))
  }
  texts
}

results_text <- function(report, format) {
  paragraphs <- switch(format,
    markdown = pandoc_paragraphs(report$statements),
    html = sprintf("<p>%s</p>", render_markup(report$statements, format)),
    render_markup(report$statements, format)
  )
  structure(paste(paragraphs, collapse = "\n\n"), class = c("pystim_text", "character"))
}

#' @export
print.pystim_text <- function(x, ...) {
  writeLines(strwrap(x))
  invisible(x)
}

as_text_for <- function(texts, format) {
  # pdfLaTeX stops at a Greek letter or a true minus sign in plain text.
  if (format == "markdown" && knitr::pandoc_to(c("latex", "beamer"))) {
    return(sprintf("`%s`{=latex}", render_markup(texts, "latex")))
  }
  if (format == "markdown") texts else render_markup(texts, format)
}

main_analyses <- list(
  pystim_mixed = c("fixed", "lrt", "random"), pystim_correlations = c("steiger", "fisher", "correlation"),
  pystim_split_half = "split_half", pystim_tests = c("satterthwaite", "lrt"),
  pystim_means = c("contrast", "marginal_mean")
)

chosen_rows <- function(x, wanted) {
  names(wanted) <- sub("^$", "term", names(wanted) %||% character(length(wanted)))
  wanted <- lapply(split(wanted, names(wanted)), function(values) as_utf8(unlist(lapply(values, as.character))))
  rows <- x$rows
  for (column in names(wanted)) {
    check_choice(column, names(result_columns)[1:5], "...")
    absent <- setdiff(wanted[[column]], rows[[column]])
    if (length(absent) > 0) {
      known <- unique(stats::na.omit(rows[[column]])) # nolint: object_usage_linter.
      abort(c("There is no row whose {.field {column}} is {.val {absent}}.", i = "Choose from {.val {known}}."))
    }
    rows <- rows[rows[[column]] %in% wanted[[column]], ]
    rows <- rows[order(match(rows[[column]], wanted[[column]])), ]
  }
  main <- intersect(main_analyses[[class(x)[1]]], rows$analysis)
  if (is.null(wanted$analysis) && length(main) > 0) {
    rows <- rows[rows$analysis == main[1], ]
  }
  # A test of two correlations is reported with the interval of their difference.
  key <- function(rows) do.call(paste, c(rows[c("source", "subset", "term")], sep = "\r"))
  zou <- x$rows[x$rows$analysis == "zou", ]
  is_test <- rows$analysis %in% c("steiger", "fisher")
  rows[is_test, c("conf_low", "conf_high")] <- zou[match(key(rows[is_test, ]), key(zou)), c("conf_low", "conf_high")]
  rows
}

# By the start of an analysis's name, the first that fits: the symbols of its estimate and its statistic,
# and whether the estimate cannot exceed 1.
symbols <- list(
  "fixed|wald" = list("*b*", "tz", FALSE),
  "effective_n" = list("effective *n*", NA, FALSE),
  "agreement" = list("agreement", "*t*", TRUE),
  "standardized_effect" = list("*d*", NA, FALSE),
  "slope" = list("*b*", "*t*", FALSE),
  "(delta|heldout)_loglik" = list("\u0394LL", "*t*", FALSE),
  "accuracy_difference|guidance|familiarity" = list("difference", "*t*", TRUE),
  "accuracy" = list("accuracy", "*t*", TRUE),
  "difficulty" = list("*r*", "*t*", TRUE),
  "bias$" = list("", "*t*", FALSE),
  "marginal_mean" = list("*M*", NA, FALSE),
  "contrast$" = list("\u0394*M*", "tz", FALSE),
  "logit|ordinal" = list("*b*", "*z*", FALSE),
  "effect|(model_)?interaction|equivalence|position_bias|scale_bias" = list("*b*", "*t*", FALSE),
  "lrt" = list(NA, "\u03c7^2^", FALSE),
  "satterthwaite" = list(NA, "*F*", FALSE),
  "anova|simple_effect" = list("\u03b7~p~^2^", "*F*", TRUE),
  "pearson_filon|steiger|fisher|zou|difference" = list("\u0394*r*", "tz", FALSE),
  "partial_mantel" = list("*r*~partial~", NA, TRUE),
  "(bias_|verb_)?correlation|mantel|neighbor_similarity|spearman_brown|ceiling" = list("*r*", "*t*", TRUE),
  "ari_difference" = list("\u0394ARI", "*t*", FALSE),
  "ari" = list("ARI", NA, TRUE),
  "trough(_value)?$" = list("*T*", NA, FALSE),
  "(hand_)?kappa" = list("\u03ba", NA, TRUE),
  "valence" = list("*M*", "*H*", FALSE),
  "mean$|region_contrast" = list("*M*", "*t*", FALSE),
  "bleu" = list("BLEU", NA, TRUE)
)

# Their limits show how a value varies over halvings or shuffles, and are no confidence interval.
spreads <- c("split_half", "split_half_shuffled", "spearman_brown", "ceiling", "shuffled")

# The ceiling of triplets is an agreement, with a confidence interval.
is_agreement_ceiling <- function(rows) rows$analysis == "ceiling" & rows$term %in% c("lower", "upper")
is_spread <- function(rows) rows$analysis %in% spreads & !is_agreement_ceiling(rows)

row_symbols <- function(row) {
  method <- if (is.na(row$method)) "" else row$method
  if (is_agreement_ceiling(row)) {
    return(symbols$agreement)
  }
  if (row$analysis == "difference" && row$term %in% c("agreement", "per_word")) {
    return(list("difference", "*t*", row$term == "agreement"))
  }
  if (row$analysis == "bootstrap") {
    named <- list(mean = "*M*", median = "*Mdn*", pearson = "*r*", spearman = "*r*~s~")
    return(list(named[[row$term]] %||% "", NA, row$term %in% c("pearson", "spearman")))
  }
  if (row$analysis %in% c("split_half", "split_half_shuffled", "shuffled")) {
    return(list(if (grepl("Rand", method)) "ARI" else if (grepl("Spearman", method)) "*r*~s~" else "*r*", NA, TRUE))
  }
  tests <- c("Mann-Whitney" = "*U*", "Wilcoxon" = "*W*", "Friedman" = "\u03c7^2^", "Welch" = "*t*")
  by_method <- list("", unname(tests[vapply(names(tests), grepl, TRUE, method)][1]), FALSE)
  found <- Find(function(name) grepl(paste0("^(", name, ")"), row$analysis), names(symbols))
  chosen <- if (is.null(found)) by_method else symbols[[found]]
  if (identical(chosen[[2]], "tz")) chosen[[2]] <- if (is.na(row$df)) "*z*" else "*t*"
  if (!is.na(row$df2)) chosen[[2]] <- "*F*"
  if (identical(chosen[[1]], "*r*") && grepl("^Spearman;", method)) chosen[[1]] <- "*r*~s~"
  if (startsWith(method, "ratio;")) chosen[[1]] <- "ratio"
  if (startsWith(method, "odds ratio;")) chosen[[1]] <- "*OR*"
  chosen
}

row_text <- function(row, conf_level, digits) {
  symbol <- row_symbols(row)
  zero <- !symbol[[3]]
  df <- stats::na.omit(c(row$df, row$df2))
  # These limits show how halvings, shuffles or sizes spread, which is no confidence interval.
  limits <- if (is_spread(row) || row$term %in% "object_pairs") "range" else "CI"
  is_count <- identical(symbol[[1]], "") && isTRUE(row$estimate %% 1 == 0) && all(is.na(row[c("conf_low", "p_value")]))
  if (row$analysis == "equivalence") conf_level <- 2 * conf_level - 1
  effect <- c(
    if (!is.na(row$estimate) && !is.na(symbol[[1]])) {
      paste0(symbol[[1]], if (nzchar(symbol[[1]])) " = ", apa_number(row$estimate, digits * !is_count, zero))
    },
    if (!anyNA(c(row$conf_low, row$conf_high, symbol[[1]]))) {
      paste(percent(conf_level), limits, apa_interval(row$conf_low, row$conf_high, digits, zero))
    }
  )
  test <- c(
    if (!is.na(row$statistic) && !is.na(symbol[[2]])) {
      within <- if (length(df) > 0) paste0("(", toString(vapply(df, apa_df, "")), ")")
      paste0(symbol[[2]], within, " = ", apa_number(row$statistic, digits))
    },
    if (!is.na(row$p_value)) {
      paste0("*p* ", sub("^[.]", "= .", apa_p(row$p_value)), if (grepl("one-sided", row$method)) ", one-sided")
    }
  )
  parts <- if (identical(symbol[[2]], "*F*")) c(test, effect) else c(effect, test)
  notes <- strsplit(if (is.na(row$note)) "" else row$note, "; ", fixed = TRUE)[[1]]
  if (length(parts) == 0) {
    return(as_markup(paste0("not available", if (length(notes) > 0) paste0(" (", toString(notes), ")"))))
  }
  is_fault <- grepl("^(singular|not converged|separated|rank deficient|unreliable|constant)", notes)
  faults <- sub(":.*", "", notes[is_fault])
  paste0(toString(parts), if (length(faults) > 0) paste0(" (", toString(as_markup(faults)), ")"))
}

percent <- function(share) paste0(sprintf("%g", 100 * share), "%")

# Two decimals, or as many as show the first digit of the smallest standard error.
digits_for <- function(errors) min(8, max(2, -floor(log10(errors[which(errors > 0)]))))

# The parts of apa_table() for a result's rows.
result_table <- function(x) {
  digits <- digits_for(x$rows$std_error)
  rows <- x$rows[x$rows$analysis != "random" & x$rows$analysis != "zou", ]
  if (inherits(x, "pystim_correlations")) {
    rows <- rbind(rows[!rows$analysis %in% c("steiger", "fisher"), ], chosen_rows(x, list()))
  }
  symbol <- lapply(seq_len(nrow(rows)), function(i) row_symbols(rows[i, ]))
  zero <- !all(vapply(symbol, `[[`, TRUE, 3))
  each_df <- function(i) toString(vapply(stats::na.omit(c(rows$df[i], rows$df2[i])), apa_df, ""))
  one <- function(place, otherwise) {
    found <- unique(stats::na.omit(unlist(lapply(symbol, `[[`, place))))
    if (length(found) == 1 && nzchar(found)) found else otherwise
  }
  label <- (x$labels %||% x$rows$term)[match(rownames(rows), rownames(x$rows))]
  label <- ifelse(is.na(rows$subset), label, paste0(rows$subset, ": ", label))
  tests <- render_markup(vapply(symbol, function(own) if (is.na(own[[2]])) "" else own[[2]], ""), "plain")
  is_mixed_bag <- one(2, "") == ""
  cells <- list(
    unname(analysis_labels[rows$analysis]), if (inherits(x, "pystim_bootstrap")) NA else label,
    apa_number(rows$estimate, digits, zero), apa_number(rows$std_error, digits, zero),
    apa_interval(rows$conf_low, rows$conf_high, digits, zero),
    paste0(ifelse(is_mixed_bag & !is.na(rows$statistic), paste(tests, "= "), ""), apa_number(rows$statistic)),
    sub("^$", no_value, vapply(seq_len(nrow(rows)), each_df, "")), apa_p(rows$p_value)
  )
  limits <- paste(percent(x$conf_level %||% 0.95), if (inherits(x, "pystim_split_half")) "range" else "CI")
  headers <- c("", "Term", one(1, "Estimate"), "*SE*", limits, one(2, "Test"), "*df*", "*p*")
  used <- vapply(cells, function(column) any(!is.na(column) & column != no_value), TRUE)
  used[1] <- length(unique(rows$analysis)) > 1
  sentences <- unique(stats::na.omit(c(rows$method, unlist(strsplit(as.character(rows$note), "; ")), x$notes)))
  list(
    data = list2DF(stats::setNames(cells[used], which(used))), headers = headers[used], stubs = as.numeric(used[1]),
    align = c("l", "l", rep("r", 6))[used], title = result_title(x),
    note = as_markup(paste0(toupper(substr(sentences, 1, 1)), sub("[.]?$", ".", substring(sentences, 2))))
  )
}

analysis_labels <- c(
  fixed = "Coefficient", lrt = "Likelihood ratio", satterthwaite = "Satterthwaite", correlation = "Correlation",
  pearson_filon = "Pearson-Filon", steiger = "Steiger", fisher = "Fisher", split_half = "Split-half",
  spearman_brown = "Spearman-Brown", ceiling = "Noise ceiling", threshold = "Threshold",
  marginal_mean = "Mean", contrast = "Contrast", ppi = "People and model", people_only = "People alone",
  effective_n = "Effective n", weight = "Weight", ppi_large_sample = "People and model, normal",
  people_only_large_sample = "People alone, normal"
)

result_title <- function(x) paste0(if (x$rows$analysis[1] == "partial_mantel") "Partial ", result_titles[[class(x)[1]]])

result_titles <- list(
  pystim_mixed = "Mixed Model", pystim_mantel = "Mantel Test", pystim_correlations = "Comparison of Correlations",
  pystim_bootstrap = "Bootstrap Interval", pystim_split_half = "Split-Half Reliability", pystim_tests = "Tests",
  pystim_means = "Estimated Marginal Means", pystim_ppi = "Prediction-Powered Inference"
)
