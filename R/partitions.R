# Agreement between ways of naming the same stimuli.
#
# `answers` is a data frame of whole numbers: `namer` (one source in one language), `stimulus`,
# `label`, and `person`, which is NA where answers are not tied to people. Labels are numbered in the
# order that settles ties.

# The commonest label of each stimulus; NA for one that has no answer.
dominant_labels <- function(stimulus, label, stimuli) {
  counts <- matrix(tabulate(stimulus + stimuli * (label - 1L), stimuli * max(label, 1L)), stimuli)
  best <- max.col(counts, ties.method = "first")
  replace(best, counts[cbind(seq_len(stimuli), best)] == 0, NA)
}

group_sizes <- function(labels) {
  first <- match(labels, labels)
  tabulate(first)[first]
}

# From the numbers of pairs that are together in both partitions, in each, and of all pairs.
rand_from_pairs <- function(both, first, second, all) {
  chance <- first * second / all
  room <- (first + second) / 2 - chance
  ifelse(is.finite(room) & room > 1e-9, (both - chance) / room, NA_real_)
}

# Hubert and Arabie (1985), over the stimuli that both have. `left_out` gives it without each in turn.
adjusted_rand <- function(x, y, left_out = FALSE) {
  shared <- !is.na(x) & !is.na(y)
  x <- x[shared]
  y <- y[shared]
  pairs <- lapply(list(x + max(x, 0) * as.numeric(y), x, y), function(labels) {
    partners <- group_sizes(labels) - 1
    sum(partners) / 2 - if (left_out) partners else 0
  })
  rand_from_pairs(pairs[[1]], pairs[[2]], pairs[[3]], choose(length(x) - left_out, 2))
}

# The same between matching columns of two matrices, all at once.
column_rand <- function(x, y) {
  width <- max(x, 1L, na.rm = TRUE)
  size <- width * as.numeric(max(y, 1L, na.rm = TRUE))
  # With free naming, the table of every two labels can be far larger than the data.
  if (size > 2 * nrow(x)) {
    return(vapply(seq_len(ncol(x)), function(i) adjusted_rand(x[, i], y[, i]), 0))
  }
  counts <- tabulate(x + width * (y - 1L) + as.integer(size) * (col(x) - 1L), size * ncol(x))
  pairs <- function(counts) colSums(matrix(counts * (counts - 1) / 2, ncol = ncol(x)))
  of_y <- colSums(matrix(counts, width))
  of_x <- rowsum(matrix(counts, size), rep_len(seq_len(width), size))
  rand_from_pairs(pairs(counts), pairs(of_x), pairs(of_y), pairs(colSums(of_x)))
}

# Fewer people than this would give resamples that are far too much alike.
has_people <- function(own) {
  !anyNA(own$person) && length(unique(own$person)) >= 5 && anyDuplicated(own$person) > 0
}

# Dominant labels with one column per resample: of people, or else of the answers to each stimulus.
resampled_labels <- function(own, stimuli, draws) {
  own <- own[order(own$stimulus, own$label), ]
  if (has_people(own)) {
    people <- split(seq_len(nrow(own)), own$person)
    return(vapply(seq_len(draws), function(draw) {
      rows <- unlist(people[sample.int(length(people), replace = TRUE)], use.names = FALSE)
      dominant_labels(own$stimulus[rows], own$label[rows], stimuli)
    }, integer(stimuli)))
  }
  commonest <- commonest_sampler(draws)
  t(vapply(split(as.integer(own$label), factor(own$stimulus, seq_len(stimuli))), function(labels) {
    given <- rle(labels)
    if (length(given$values) < 2) rep(labels[1], draws) else given$values[commonest(given$lengths)]
  }, integer(draws), USE.NAMES = FALSE))
}

halves_agreement <- function(own, stimuli, splits, conf_level) {
  own <- own[order(own$stimulus, own$label), ]
  by_person <- has_people(own)
  person <- match(own$person, sort(unique(own$person)))
  values <- vapply(seq_len(splits), function(split) {
    side <- if (by_person) {
      (sample.int(max(person)) %% 2 == 0)[person]
    } else {
      # Alternating down a shuffled list, from a random start, gives odd answers to either half.
      place <- order(order(own$stimulus, stats::runif(nrow(own))))
      (place + sample.int(2, stimuli, replace = TRUE)[own$stimulus]) %% 2 == 0
    }
    adjusted_rand(
      dominant_labels(own$stimulus[side], own$label[side], stimuli),
      dominant_labels(own$stimulus[!side], own$label[!side], stimuli)
    )
  }, 0)
  if (!any(is.finite(values))) {
    return(result_rows(analysis = "split_half", note = "undefined: too few answers or terms to halve"))
  }
  limits <- replicate_quantiles(values, tail_probabilities(conf_level))
  answers <- table(if (by_person) unique(own[c("stimulus", "person")])$stimulus else own$stimulus)
  once <- sum(answers == 1)
  lone <- if (once > 0) paste("stimuli named only once are left out:", once, "of", length(answers))
  result_rows(
    analysis = "split_half", estimate = mean(values, na.rm = TRUE), conf_low = limits[1], conf_high = limits[2],
    n = sum(answers > 1), note = join_notes(lone, replicate_note(values)),
    method = paste(
      "adjusted Rand index; mean and percentiles of", apa_count(splits), "halvings of",
      if (by_person) "the participants" else "the answers to each stimulus"
    )
  )
}

# The columns of a t interval from a jackknife over stimuli, within `range`.
jackknife_interval <- function(estimate, left_out, conf_level, range) {
  count <- length(left_out)
  error <- if (count >= 10) jackknife_error(left_out) else NA_real_
  if (!isTRUE(error > 1e-12)) {
    why <- if (count < 10) "under ten stimuli" else "no stimulus changes the index, or one makes it undefined"
    return(list(estimate = estimate, n = count, note = paste("no interval over stimuli:", why)))
  }
  limits <- estimate + error * stats::qt(tail_probabilities(conf_level), count - 1)
  list(
    estimate = estimate, std_error = error, df = count - 1, n = count,
    conf_low = max(limits[1], range[1]), conf_high = min(limits[2], range[2])
  )
}

rand_rows <- function(x, y, x_draws, y_draws, units, conf_level) {
  estimate <- adjusted_rand(x, y)
  count <- sum(!is.na(x) & !is.na(y))
  if (is.na(estimate)) {
    why <- if (count < 3) "under three stimuli in common" else "constant: one term for all stimuli, or one for each"
    return(result_rows(analysis = c("ari", "ari_stimuli"), n = count, note = why))
  }
  replicates <- column_rand(x_draws, y_draws)
  is_single <- is_constant(x[!is.na(y)]) || is_constant(y[!is.na(x)])
  constant <- if (is_single) "constant: one of the two has a single dominant term"
  tails <- tail_probabilities(conf_level)
  limits <- if (is_constant(replicates)) c(NA, NA) else replicate_quantiles(replicates, tails)
  error <- if (is_constant(replicates)) NA_real_ else stats::sd(replicates, na.rm = TRUE)
  rbind(
    result_rows(
      analysis = "ari", estimate = estimate, conf_low = limits[1], conf_high = limits[2], n = count,
      std_error = error, note = join_notes(constant, replicate_note(replicates, tails)),
      method = paste0(
        "adjusted Rand index; percentile bootstrap, ", apa_count(length(replicates)), " resamples of ",
        paste(unique(units), collapse = " and of ")
      )
    ),
    do.call(result_rows, c(
      list(analysis = "ari_stimuli", method = "adjusted Rand index; jackknife over stimuli"),
      jackknife_interval(estimate, adjusted_rand(x, y, left_out = TRUE), conf_level, c(-0.5, 1))
    ))
  )
}

# Whether x or y agrees more with the reference, on the stimuli that all three have.
rand_difference <- function(x, y, reference, conf_level) {
  reference[is.na(x) | is.na(y)] <- NA
  difference <- function(...) adjusted_rand(x, reference, ...) - adjusted_rand(y, reference, ...)
  row <- do.call(result_rows, c(
    list(analysis = "ari_difference", method = "jackknife over stimuli, with a two-sided t"),
    jackknife_interval(difference(), difference(left_out = TRUE), conf_level, c(-1.5, 1.5))
  ))
  row$statistic <- row$estimate / row$std_error
  row$p_value <- 2 * stats::pt(-abs(row$statistic), row$df)
  row
}

# `pairs` lists namers in `first` and `second`. With a `reference` too, their difference is tested.
# `names` seeds each namer's draws. The result's `pair` is the row of `pairs` that a row answers.
compare_namers <- function(answers, names, pairs, draws, conf_level, seed) {
  stimuli <- max(answers$stimulus)
  namers <- split(answers, factor(answers$namer, seq_along(names)))
  observed <- lapply(namers, function(own) dominant_labels(own$stimulus, own$label, stimuli))
  needed <- unique(unlist(pairs[is.na(pairs$reference) & pairs$first != pairs$second, c("first", "second")]))
  resampled <- lapply(seq_along(names), function(i) {
    if (i %in% needed) with_seed(seed_for(seed, names[i]), resampled_labels(namers[[i]], stimuli, draws))
  })
  units <- ifelse(vapply(namers, has_people, TRUE), "participants", "answers within stimuli")
  bind_results(lapply(seq_len(nrow(pairs)), function(pair) {
    i <- pairs$first[pair]
    j <- pairs$second[pair]
    rows <- if (!is.na(pairs$reference[pair])) {
      rand_difference(observed[[i]], observed[[j]], observed[[pairs$reference[pair]]], conf_level)
    } else if (i == j) {
      with_seed(seed_for(seed, names[i]), halves_agreement(namers[[i]], stimuli, ceiling(draws / 2), conf_level))
    } else {
      rand_rows(observed[[i]], observed[[j]], resampled[[i]], resampled[[j]], units[c(i, j)], conf_level)
    }
    cbind(rows, pair = pair)
  }))
}
