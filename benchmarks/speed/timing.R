arguments <- commandArgs(TRUE)

# Prints the median seconds of `work` and its answer. Quick work first runs once, so that R compiles it.
report <- function(work, times = 1) {
  if (times > 1) work()
  runs <- lapply(seq_len(times), function(run) {
    started <- Sys.time()
    answer <- work()
    list(as.numeric(Sys.time() - started, units = "secs"), I(unname(answer)))
  })
  middle <- runs[[order(vapply(runs, `[[`, 1, 1))[times %/% 2 + 1]]]
  cat("\n", jsonlite::toJSON(middle, auto_unbox = TRUE, digits = NA), "\n", sep = "")
}
