# With a seed the draws are the same everywhere, and the caller's stream is left as it was.
with_seed <- function(seed, code) {
  if (is.null(seed)) {
    return(code)
  }
  check_count(seed, least = 0)
  withr::with_seed(
    seed %% .Machine$integer.max, code,
    .rng_kind = "Mersenne-Twister", .rng_normal_kind = "Inversion", .rng_sample_kind = "Rejection"
  )
}

# A stream of its own for each name, so that adding a source leaves the others' draws alone.
seed_for <- function(seed, name) {
  mix <- function(state, code) (state * 65599 + code) %% .Machine$integer.max
  Reduce(mix, utf8ToInt(enc2utf8(name)), seed %% .Machine$integer.max)
}

# Split 1..total into runs, so that a run times `width` numbers fits the processor's cache.
chunks <- function(total, width) {
  size <- max(1, floor(2^19 / width))
  lapply(seq_len(ceiling(total / size)), function(run) seq.int((run - 1) * size + 1, min(run * size, total)))
}

# How often each unit (row) is drawn in each resample (column), keeping the size of each stratum.
resample_counts <- function(strata, draws) {
  counts <- matrix(0, length(strata), draws)
  for (units in split(seq_along(strata), strata)) {
    size <- length(units)
    picks <- sample.int(size, size * draws, replace = TRUE)
    counts[units, ] <- tabulate(picks + rep(size * (seq_len(draws) - 1L), each = size), size * draws)
  }
  counts
}

# The same where units of one `kind` are interchangeable: each kind's first unit stands for all its draws.
resample_kinds <- function(kind, draws) {
  counts <- matrix(0, length(kind), draws)
  counts[!duplicated(kind), ] <- stats::rmultinom(draws, length(kind), tabulate(kind))
  counts
}

# A function from the counts of some kinds to the commonest kind in each resample, ties going to the first.
# Where the possible resamples are fewer than the draws, it is quicker to list them and draw from the list.
commonest_sampler <- function(draws) {
  commonest <- function(counts) max.col(t(counts), ties.method = "first")
  listed <- list()
  function(counts) {
    size <- sum(counts)
    kinds <- length(counts)
    if (choose(size + kinds - 1, size) > draws) {
      return(commonest(stats::rmultinom(draws, size, counts)))
    }
    key <- paste(size, kinds)
    if (is.null(listed[[key]])) {
      every <- diff(rbind(0, utils::combn(size + kinds - 1, kinds - 1), size + kinds)) - 1
      ways <- lfactorial(size) - colSums(lfactorial(every))
      listed[[key]] <<- list(every = every, ways = ways, winner = commonest(every))
    }
    own <- listed[[key]]
    chances <- exp(own$ways + drop(log(counts / size) %*% own$every))
    own$winner[sample.int(length(chances), draws, replace = TRUE, prob = chances)]
  }
}

# Pearson's r of x and y under each column of weights; NA where either does not vary.
weighted_cor <- function(x, y, weights) {
  sums <- crossprod(weights, moment_terms(x, y))
  r <- moments_to_cor(sums[, -1, drop = FALSE] / sums[, 1])
  # On the scale of an extreme value, the others seem not to vary.
  for (i in which(is.na(r) & colSums(weights == 0) > 0)) {
    kept <- weights[, i] > 0
    r[i] <- weighted_cor(x[kept], y[kept], weights[kept, i, drop = FALSE])
  }
  r
}

# NA for values that differ only by rounding, which dividing by their SD would blow up.
standardized <- function(values, used = values) {
  if (is_constant(used)) values * NA_real_ else (values - mean(used)) / stats::sd(used)
}

moment_terms <- function(x, y) {
  x <- standardized(x)
  y <- standardized(y)
  cbind(1, x, y, x * x, y * y, x * y)
}

# Pearson's r between matching columns of x and y, over the rows that both have.
column_cor <- function(x, y) {
  both <- !is.na(x) & !is.na(y)
  x <- replace(standardized(x, x[both]), !both, 0)
  y <- replace(standardized(y, y[both]), !both, 0)
  sums <- cbind(colSums(x), colSums(y), colSums(x * x), colSums(y * y), colSums(x * y))
  replace(moments_to_cor(sums / colSums(both)), colSums(both) < 3, NA)
}

# Columns: the means of x, y, x^2, y^2 and xy, for x and y of about unit variance.
moments_to_cor <- function(means) {
  var_x <- means[, 3] - means[, 1]^2
  var_y <- means[, 4] - means[, 2]^2
  scale <- sqrt(ifelse(var_x > 1e-10 & var_y > 1e-10, var_x * var_y, NA))
  unname(clamp_cor((means[, 5] - means[, 1] * means[, 2]) / scale))
}

clamp_cor <- function(r) pmin(pmax(r, -1), 1)

# Sums and counts of `values` with one row per item and one column per rater.
rater_totals <- function(values, item, rater, items = max(item)) {
  cell <- item + items * (rater - 1)
  sums <- counts <- matrix(0, items, max(rater))
  totals <- rowsum(cbind(values, 1), cell)
  filled <- sort(unique(cell))
  sums[filled] <- totals[, 1]
  counts[filled] <- totals[, 2]
  list(sums = sums, counts = counts)
}

# Each item's mean under each column of rater weights; NaN where nobody rated it.
item_means <- function(totals, weights) {
  (totals$sums %*% weights) / (totals$counts %*% weights)
}

# One integer per distinct combination of the columns, exact for doubles too.
row_ids <- function(columns) {
  refine <- function(ids, column) {
    pairs <- (ids - 1) * length(column) + match(column, column)
    match(pairs, unique(pairs))
  }
  Reduce(refine, columns, 1)
}
