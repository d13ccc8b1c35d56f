result_columns <- list(
  analysis = NA_character_, source = NA_character_, reference = NA_character_,
  subset = NA_character_, term = NA_character_, estimate = NA_real_, std_error = NA_real_,
  conf_low = NA_real_, conf_high = NA_real_, statistic = NA_real_, df = NA_real_, df2 = NA_real_,
  p_value = NA_real_, n = NA_real_, method = NA_character_, note = NA_character_
)

# Every statistic comes back in these columns, whatever its input.
result_rows <- function(...) {
  given <- lapply(list(...), function(column) unname(column))
  stopifnot(names(given) %in% names(result_columns))
  columns <- utils::modifyList(result_columns, given)
  count <- max(lengths(columns))
  stopifnot(lengths(columns) > 0, count %% lengths(columns) == 0)
  list2DF(lapply(columns, rep_len, count))
}

bind_results <- function(pieces) {
  rows <- do.call(rbind, unname(pieces))
  rownames(rows) <- NULL
  rows
}

join_notes <- function(...) {
  notes <- c(...)
  notes <- unique(unlist(strsplit(as.character(notes[!is.na(notes)]), "; ", fixed = TRUE)))
  if (length(notes) == 0) NA_character_ else paste(notes, collapse = "; ")
}

new_result <- function(class, rows, ...) {
  structure(list(rows = rows, ...), class = c(class, "pystim_result"))
}
