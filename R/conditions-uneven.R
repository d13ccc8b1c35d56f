# Variances that all conditions share understate the error if the scarcer conditions are noisier, as refusals
# make them. An arm is a combination of the factors that lie between a group's units.
fewest_units <- 5
most_correlated_cells <- 6

# What the fit must do about one group. It `keeps` only the units that have every condition, or gives each of the
# `arms` its own variances, or `correlates` all of the group's effects, which frees each condition's variance.
unevenness <- function(data, group, within, factors, is_averaged) {
  is_uneven <- function(shares) min(shares) < 0.85 * max(shares)
  arms <- rep_len(row_ids(data[setdiff(factors, within)]), nrow(data))
  is_new <- !duplicated(row_ids(data[c(group, factors)]))
  arm <- arms[is_new]
  unit <- row_ids(data[group])[is_new]
  cell <- row_ids(data[factors])[is_new]
  units <- tabulate(arm[!duplicated(unit)])
  cell_count <- max(row_ids(data[within]))
  is_complete <- tabulate(unit)[unit] == cell_count & !duplicated(unit)
  has_gaps <- is_uneven(tabulate(cell)[cell] / units[arm])
  has_enough <- all(tabulate(arm[is_complete], max(arm)) >= fewest_units)
  is_repeated <- !all(is_new)
  is_whole <- sum(is_complete) == max(unit)

  if (is_averaged && !is_whole && has_enough && (has_gaps || is_uneven(units))) {
    note <- sprintf("from the %d of %d %ss with every condition", sum(is_complete), max(unit), group)
    return(list(keeps = data[[group]][is_new][is_complete], note = note))
  }
  correlates <- has_gaps && has_enough && is_repeated && cell_count <= most_correlated_cells
  separates <- is_uneven(units) && min(units) >= fewest_units && (is_repeated || is_averaged && is_whole)
  note <- c(
    if (separates) sprintf("variances by condition, as the numbers of %ss differ", group),
    if (has_gaps && !correlates || is_uneven(units) && !separates) {
      sprintf("p is too small if the conditions with fewer %ss vary more", group)
    }
  )
  list(arms = if (separates) arms, by = if (separates) setdiff(factors, within), correlates = correlates, note = note)
}

adapted_blocks <- function(blocks, uneven) {
  if (isTRUE(uneven$correlates)) {
    blocks <- list(replace(blocks[[1]], "z", list(do.call(cbind, lapply(blocks, `[[`, "z")))))
  }
  if (is.null(uneven$arms)) {
    return(blocks)
  }
  unlist(lapply(unique(uneven$arms), function(arm) {
    lapply(blocks, function(block) replace(block, "z", list(block$z * (uneven$arms == arm))))
  }), recursive = FALSE)
}
