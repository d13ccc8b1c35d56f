# How well each source's mean ratings of pairs correlate with a reference matrix, and how the
# sources differ in that. `ratings` has the columns source, participant, a, b and rating, where
# a < b index the rows of `reference`. Each value comes twice: with an interval that resamples the
# stimuli, and with one that resamples the source's repetitions.
correlate_ratings <- function(ratings, reference, draws, conf_level, seed) {
  cells <- which(upper.tri(reference), arr.ind = TRUE)
  cell_of <- replace(reference, cells, seq_len(nrow(cells)))
  target <- reference[cells]
  totals <- lapply(split(ratings, as_factor(ratings$source)), function(rated) {
    cell <- cell_of[cbind(rated$a, rated$b)]
    rater_totals(rated$rating, cell, as.integer(as_factor(rated$participant)), nrow(cells))
  })
  rated <- lapply(totals, function(total) rowSums(total$counts) > 0 & !is.na(target))

  resample <- function(source, used) {
    total <- lapply(totals[[source]], function(part) part[used, , drop = FALSE])
    means <- rowSums(total$sums) / rowSums(total$counts)
    list(
      estimate = column_cor(cbind(means), cbind(target[used])),
      stimuli = with_seed(seed, over_stimuli(means, target[used], cells[used, , drop = FALSE], draws)),
      repetitions = with_seed(seed_for(seed, source), over_raters(total, target[used], draws))
    )
  }
  own <- sapply(names(totals), function(source) resample(source, rated[[source]]), simplify = FALSE)

  # Sources are compared on the pairs that all of them rated, under the same draws of stimuli.
  difference <- function(source, others, label) {
    used <- Reduce(`&`, rated[c(source, others)])
    parts <- lapply(c(source, others), function(name) {
      if (identical(used, rated[[name]])) own[[name]] else resample(name, used)
    })
    contrast <- sapply(names(parts[[1]]), function(what) {
      values <- lapply(parts, `[[`, what)
      values[[1]] - Reduce(`+`, values[-1]) / length(others)
    }, simplify = FALSE)
    interval_rows("difference", source, label, contrast, sum(used), draws, conf_level)
  }

  sources <- names(totals)
  pairs <- if (length(sources) > 1) utils::combn(sources, 2, simplify = FALSE)
  bind_results(c(
    lapply(sources, function(source) {
      used <- sum(rated[[source]])
      interval_rows("correlation", source, NA_character_, own[[source]], used, draws, conf_level)
    }),
    lapply(pairs, function(pair) difference(pair[2], pair[1], pair[1])),
    if (length(sources) > 2) {
      lapply(sources, function(source) difference(source, setdiff(sources, source), NA_character_))
    }
  ))
}

# Fewer stimuli than this give too few distinct resamples for an interval to mean anything.
min_resampled_stimuli <- 6

# A stimulus drawn twice is not paired with its own copy: that perfect match would inflate r.
over_stimuli <- function(x, y, cells, draws) {
  stimuli <- sort(unique(c(cells)))
  if (length(stimuli) < min_resampled_stimuli) {
    return(numeric())
  }
  counts <- resample_counts(rep(1L, length(stimuli)), draws)
  places <- matrix(match(cells, stimuli), ncol = 2)
  # A pair counts as often as its two stimuli's counts multiply to, so each sum is a quadratic form.
  sums <- apply(moment_terms(x, y), 2, function(term) {
    pairs <- if (nrow(places) < length(stimuli)^2 / 20) {
      Matrix::sparseMatrix(places[, 1], places[, 2], x = term, dims = rep(length(stimuli), 2))
    } else {
      replace(diag(0, length(stimuli)), places, term)
    }
    colSums(counts * as.matrix(pairs %*% counts))
  })
  moments_to_cor(sums[, -1, drop = FALSE] / sums[, 1])
}

over_raters <- function(totals, y, draws) {
  if (ncol(totals$sums) < 2 || length(y) == 0) {
    return(numeric())
  }
  counts <- resample_counts(rep(1L, ncol(totals$sums)), draws)
  if (length(y) > max(2, ncol(totals$sums)) && all(totals$counts == totals$counts[1])) {
    return(cor_of_weighted_means(totals$sums, y, counts))
  }
  unlist(lapply(chunks(draws, length(y)), function(chunk) {
    means <- item_means(totals, counts[, chunk, drop = FALSE])
    column_cor(means, matrix(y, length(y), length(chunk)))
  }))
}

# Where everyone rated everything, the raters' covariances give r without the means themselves.
cor_of_weighted_means <- function(ratings, y, counts) {
  weights <- counts / nrow(counts)
  variance <- colSums(weights * (stats::cov(ratings) %*% weights))
  varies <- variance > 1e-10 * stats::var(c(ratings)) & !is_constant(ratings) & !is_constant(y)
  clamp_cor(drop(stats::cov(y, ratings) %*% weights) / sqrt(ifelse(varies, variance * stats::var(y), NA)))
}

interval_rows <- function(analysis, source, reference, values, pairs, draws, conf_level) {
  tails <- tail_probabilities(conf_level)
  limits <- rbind(
    replicate_quantiles(values$stimuli, tails),
    # Resampling adds noise, which lowers r, so the resamples' own mean is no center for the interval.
    values$estimate + stats::qnorm(tails) * stats::sd(values$repetitions, na.rm = TRUE)
  )
  limits[is.nan(limits)] <- NA
  if (analysis == "correlation") {
    limits[] <- clamp_cor(limits)
  }
  note <- function(replicates, if_none) {
    if (length(replicates) == 0) if_none else replicate_note(replicates)
  }
  result_rows(
    analysis = analysis, source = source, reference = reference,
    term = c("stimuli", "repetitions"), estimate = values$estimate,
    std_error = vapply(values[c("stimuli", "repetitions")], stats::sd, 1, na.rm = TRUE),
    conf_low = limits[, 1], conf_high = limits[, 2], n = pairs,
    method = c(
      paste("Pearson r; percentile bootstrap,", apa_count(draws), "resamples of stimuli"),
      paste("Pearson r; normal interval from the SD of", apa_count(draws), "resamples of repetitions")
    ),
    note = c(
      note(values$stimuli, paste("no interval with fewer than", min_resampled_stimuli, "stimuli")),
      note(values$repetitions, "no interval without two repetitions in the column participant")
    )
  )
}
