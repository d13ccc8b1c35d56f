#' Analyze a paradigm's trials, or any table
#'
#' `analyze()` runs `pystim analyze`. `read_trials()` gives the one table of trials that it would work
#' on, and `pystim_annotate()` codes raw replies afresh, dropping none. They need [the command][has_pystim].
#'
#' Each kind's page in pystim's `docs/` folder states its columns, options, formulas, tails and sources,
#' and `pystim analyze KIND --help` lists the options.
#'
#' Factors keep their levels and their order, unless the paradigm rewrites the labels. Dates and times stay
#' such in the trials, and count as labels in an analysis.
#' `NA` stays `NA`,
#' the text `"NA"` stays text, and an empty text comes back as `NA`. Progress arrives as messages, a
#' report's notes as warnings of class `pystim_warning`, and a mistake as an error of class `pystim_error`.
#' Their text is the command's, whose `--some-flag VALUE` is `some_flag = VALUE` here.
#'
#' @param kind A paradigm: `"affordance"`, `"association"`, `"continuation"`, `"experiment"`, `"fluency"`, `"naming"` or
#'   `"similarity"`. `analyze()` also takes `"anova"`, `"correlations"`, `"fmri"`, `"mantel"`, `"mixed"`,
#'   `"overview"` and `"power"`.
#' @param input A data frame, a labeled matrix, a file, a run folder, `"data:NAME"` or `"example:NAME"`; or
#'   a list of them. The name of a data frame in the list is its `source`, unless it has that column.
#' @param ... The kind's options, with underscores for hyphens, as in `conf_level = 0.9`.
#'   `columns = c(rating = "answer")` points to your own columns.
#' @param out A folder for the whole report, with its figures and Word tables. Without it, nothing is
#'   written and no figure is drawn, which is quicker.
#' @return `analyze()` gives a report, as [read_report()] does. The others give a data frame.
#' @examplesIf has_pystim()
#' replies <- data.frame(a = "salt", b = c("sugar", "soy sauce"), reply = c("0.2", "I would say 0.9."))
#' pystim_annotate("similarity", list(model = replies))
#' read_trials("similarity", list(model = replies))
#'
#' report <- analyze("anova", CO2, response = "uptake", within = "conc", participant = "Plant")
#' apa(report, analysis = "anova_gg")
#' @export
analyze <- function(kind, input, ..., out = NULL) {
  if (missing(input)) {
    abort("Name the kind and then the input, as in {.code analyze(\"similarity\", \"results\")}.")
  }
  inputs <- as_inputs(input)
  if (!is.null(out)) check_text(out)
  request <- c(table_request("analyze", kind, inputs, list(...)), list(out = if (!is.null(out)) as_path(out)))
  report <- ask_pystim(request, function(value, folder) read_report(out %||% file.path(folder, "report")))
  report$trials <- restore_types(report$trials, inputs)
  if (is.null(out)) report[c("folder", "figures")] <- list(NULL)
  report
}

#' @rdname analyze
#' @export
read_trials <- function(kind, input, ...) trials_from("read_trials", kind, as_inputs(input), list(...))

#' @rdname analyze
#' @export
pystim_annotate <- function(kind, input, ...) trials_from("annotate", kind, as_inputs(input), list(...))

as_path <- function(path) as_utf8(path.expand(path))

table_request <- function(verb, kind, inputs, options) {
  check_text(kind)
  list(verb = verb, kind = kind, inputs = encode_inputs(inputs), options = encode_options(options))
}

trials_from <- function(verb, kind, inputs, options) {
  ask_pystim(table_request(verb, kind, inputs, options), function(types, folder) {
    restore_types(read_typed_csv(file.path(folder, "table.csv"), types), inputs)
  })
}

#' Ask a study's models
#'
#' Runs `pystim elicit`, which stores each reply as it arrives. Ctrl-C stops it once the replies on their
#' way are stored, and a second call asks only what is missing. It needs [the command][has_pystim].
#'
#' @param study A study file, as `pystim init KIND` writes it and `docs/study-files.md` describes it.
#' @param out The run folder. Only a dry run can do without.
#' @param dry_run Whether only to estimate the calls, tokens and cost.
#' @param batch Whether to use the provider's Batch API. Call again until no request is pending.
#' @param shard A part to ask, as in `"2/8"`.
#' @return `out`, invisibly, to pass to [analyze()]; its attribute `pending` counts requests in batches.
#'   With `dry_run`, a data frame with a row for each model, and sample prompts in the attribute `prompts`.
#' @examplesIf has_pystim()
#' study <- tempfile(fileext = ".toml")
#' writeLines(c(
#'   'paradigm = "similarity"', "repetitions = 10",
#'   "[design]", 'stimuli = ["salt", "sugar", "lemon"]',
#'   "[[models]]", 'id = "hf:openai-community/gpt2"'
#' ), study)
#' elicit(study, dry_run = TRUE)
#' @export
elicit <- function(study, out = NULL, dry_run = FALSE, batch = FALSE, shard = NULL) {
  check_text(study)
  if (!isTRUE(dry_run) && is.null(out)) abort("Name the run folder in {.arg out}.")
  if (!is.null(out)) check_text(out)
  request <- list(
    verb = "elicit", study = as_path(study), out = if (!is.null(out)) as_path(out),
    options = list(dry_run = isTRUE(dry_run), batch = isTRUE(batch), shard = shard)
  )
  done <- ask_pystim(request, function(value, folder) {
    if (isTRUE(dry_run)) {
      return(structure(read_typed_csv(file.path(folder, "table.csv"), value$types), prompts = unlist(value$prompts)))
    }
    if (value$pending > 0) message(value$pending, " requests are in batches. Call again later to collect them.")
    structure(out, pending = value$pending)
  })
  if (isTRUE(dry_run)) done else invisible(done)
}
