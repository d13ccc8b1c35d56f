#' Read a report folder
#'
#' Reads what `pystim analyze` or [analyze()] wrote. It needs no Python.
#'
#' @param folder The report folder.
#' @return A report for [tidy()], [apa()] and [autoplot()][autoplot.pystim_report]. It is
#'   a list with every statistic in `rows`, the `trials`, the
#'   `tables` by name (see [apa_table()]), the paths of the `figures` by name, the `notes` that a reader must
#'   see, the study's `question` and its `answer`, and paragraphs of `results` and `methods` in Markdown.
#' @examplesIf has_pystim()
#' folder <- tempfile()
#' analyze("correlations", mtcars, pair = c("mpg,wt", "mpg,hp"), out = folder)
#' tidy(read_report(folder))
#' @export
read_report <- function(folder) {
  check_text(folder)
  inside <- function(...) file.path(normalizePath(folder, mustWork = FALSE), ...)
  if (!all(file.exists(inside(c("provenance.json", "results.csv"))))) {
    abort("{.file {folder}} holds no pystim report. Write one with {.code analyze(..., out = )}.")
  }
  provenance <- read_json(inside("provenance.json"))
  about <- provenance$report
  if (!identical(about$format, 1L)) {
    abort("The report in {.file {folder}} is from another version of pystim. Update the R package.")
  }
  named <- function(values, parts) stats::setNames(values, vapply(parts, `[[`, "", "name"))
  tables <- Map(function(table, number) {
    cells <- read_typed_csv(inside("tables", paste0(table$name, ".csv")))
    cells[] <- lapply(cells, function(column) replace(column, is.na(column), ""))
    table <- lapply(table, unlist)
    made <- apa_table(cells, table$title, table$note, table$headers, align = table$align, stubs = table$stubs)
    replace(made, "number", number)
  }, about$tables, seq_along(about$tables))
  plots <- Filter(length, named(lapply(about$figures, read_figure, inside("figures")), about$figures))
  figures <- vapply(about$figures, function(figure) inside("figures", paste0(figure$name, ".png")), "")
  options <- provenance$options
  # A plan for prediction-powered inference sets its intervals by its test's alpha.
  conf_level <- options$conf_level %||% if (is.null(options$predicted)) 0.95 else 1 - options$alpha
  new_result(
    "pystim_report",
    read_typed_csv(inside("results.csv"), ifelse(vapply(result_columns, is.numeric, TRUE), "number", "text")),
    question = render_markup(about$question %||% "", "plain"),
    answer = render_markup(as.character(unlist(about$answer)), "plain"),
    results = render_markup(as.character(unlist(about$results)), "markdown"),
    statements = as.character(unlist(about$statements %||% about$results)),
    plots = plots, main_figure = c(intersect(about$main_figure, names(plots)), names(plots))[1],
    title = about$title, trials = read_typed_csv(inside("trials.csv"), about$trial_types),
    tables = named(tables, about$tables), figures = named(figures, about$figures),
    notes = in_r_words(as.character(unlist(provenance$notes))),
    methods = render_markup(unlist(about$methods), "markdown"),
    folder = inside(), conf_level = conf_level
  )
}

#' @export
print.pystim_report <- function(x, ...) {
  writeLines(c(x$title, ""))
  for (text in Filter(nzchar, c(x$question, paste(x$answer, collapse = " ")))) writeLines(c(strwrap(text), ""))
  if (length(x$tables) > 0) print(x$tables[[1]])
  listed <- function(part) if (length(x[[part]]) > 0) paste0("$", part, ": ", toString(names(x[[part]])))
  plots <- if (length(x$plots) > 0) paste("autoplot():", toString(names(x$plots)))
  lines <- c(paste("Note:", x$notes, recycle0 = TRUE), listed("tables"), listed("figures"), plots)
  writeLines(c("", strwrap(c(lines, paste("tidy() gives all", apa_count(nrow(x$rows)), "statistics.")), exdent = 2)))
  invisible(x)
}
