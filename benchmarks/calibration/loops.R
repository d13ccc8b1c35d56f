# Loops over pystim's functions, for the R worker. They hold no statistics of their own.
product <- function(name) get(name, asNamespace("pystim"))

bind_runs <- function(runs) {
  runs <- lapply(runs, function(run) if (is.null(run$rows)) run else run$rows)
  kept <- intersect(c("analysis", "term", "conf_low", "conf_high", "p_value", "place"), names(runs[[1]]))
  list2DF(sapply(kept, function(name) unlist(lapply(runs, `[[`, name)), simplify = FALSE))
}

each_frame <- function(name, stacked, size, options, seeds = NULL) {
  bind_runs(lapply(seq_len(nrow(stacked) / size), function(run) {
    data <- list2DF(lapply(stacked, `[`, (run - 1) * size + seq_len(size)))
    do.call(product(name), c(list(data), options, seed = seeds[[run]]))
  }))
}

# Each of `stacked` holds the runs' matrices, one below the other.
each_matrix <- function(name, stacked, size, options, seeds, confint) {
  bind_runs(lapply(seq_along(seeds), function(run) {
    matrices <- lapply(stacked, function(all) {
      labels <- list(paste0("s", seq_len(size)), paste0("s", seq_len(ncol(all))))
      structure(all[(run - 1) * size + seq_len(size), ], dimnames = labels)
    })
    result <- do.call(product(name), c(matrices, options, seed = seeds[[run]]))
    if (confint) result$rows[c("conf_low", "conf_high")] <- as.list(stats::confint(result))
    result
  }))
}

NULL
