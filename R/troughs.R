# A trough in the correlations between neighboring groups of objects (Feng et al., 2024).
#
# `profiles` has a row for each object and a column for each action. `group` numbers the objects'
# size ranks from 1, with none left out.

# `weights(k)` gives the weight of each object (row) in group k, for each draw (column). The result
# has a row for each pair of neighbors.
neighbor_curves <- function(profiles, groups, weights) {
  centered <- profiles - rowMeans(profiles)
  floor <- 1e-20 * sum(centered^2)
  sums <- lapply(seq_len(groups), function(k) crossprod(centered, weights(k)))
  norms <- lapply(sums, function(sum) sqrt(replace(colSums(sum^2), colSums(sum^2) <= floor, NA)))
  do.call(rbind, lapply(seq_len(groups - 1), function(k) {
    colSums(sums[[k]] * sums[[k + 1]]) / (norms[[k]] * norms[[k + 1]])
  }))
}

# How far each correlation lies below the mean of its two neighbors; NA at both ends.
trough_values <- function(curves) {
  padded <- rbind(NA, curves, NA)
  inner <- seq_len(nrow(curves))
  (padded[inner, , drop = FALSE] + padded[inner + 2, , drop = FALSE]) / 2 - curves
}

# The row of each column's largest value; NA where it has none.
deepest <- function(values) {
  best <- max.col(t(replace(values, is.na(values), -Inf)), ties.method = "first")
  replace(best, colSums(!is.na(values)) == 0, NA)
}

# Objects are shuffled among the groups. Unless a `place` is given, each shuffle is searched for its
# deepest trough as the data were.
trough_test <- function(profiles, group, permutations, seed, place = NULL) {
  values_of <- function(groups) trough_values(neighbor_curves(profiles, max(group), function(k) groups == k))
  statistic <- function(values) {
    values[cbind(if (is.null(place)) deepest(values) else place, seq_len(ncol(values)))]
  }
  observed <- values_of(matrix(group))
  null <- with_seed(seed, unlist(lapply(chunks(permutations, sum(dim(profiles))), function(chunk) {
    statistic(values_of(vapply(chunk, function(i) group[sample.int(length(group))], group)))
  })))
  # A shuffle without a trough value is left out, as the data would have been.
  null <- null[!is.na(null)]
  list(
    values = data.frame(value = observed[, 1]), place = place %||% deepest(observed),
    p_value = (1 + sum(null >= statistic(observed) - 1e-12)) / (1 + length(null)), null = data.frame(value = null)
  )
}

# The place of the deepest trough in each resample of participants, and of objects within groups.
#
# `answers` has `cell`, a position in `profiles`, `participant` and `afforded`. Sets of answers with the
# same objects get the same draws of them, so that their places can be compared draw by draw.
resampled_troughs <- function(profiles, group, name, draws, seed, answers = NULL) {
  objects <- with_seed(seed, resample_counts(group, draws))
  place <- function(profiles, draws) {
    weights <- function(k) objects[, draws, drop = FALSE] * (group == k)
    deepest(trough_values(neighbor_curves(profiles, max(group), weights)))
  }
  if (is.null(answers)) {
    return(data.frame(place = place(profiles, seq_len(draws))))
  }
  people <- max(answers$participant)
  size <- c(length(profiles), people)
  total <- function(x) Matrix::sparseMatrix(answers$cell, answers$participant, x = x, dims = size)
  sums <- total(answers$afforded)
  counts <- total(rep(1, nrow(answers)))
  places <- with_seed(seed_for(seed, name), lapply(chunks(draws, max(length(profiles), people)), function(chunk) {
    weights <- resample_counts(rep(1, people), length(chunk))
    means <- as.matrix(sums %*% weights) / as.matrix(counts %*% weights)
    # A cell that nobody in the resample answered keeps its observed mean.
    means <- ifelse(is.na(means), c(profiles), means)
    vapply(seq_along(chunk), function(i) as.integer(place(matrix(means[, i], nrow(profiles)), chunk[i])), 1L)
  }))
  data.frame(place = unlist(places))
}
