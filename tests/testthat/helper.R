rows_of <- function(result, analysis) {
  rows <- tidy(result)
  rows[rows$analysis == analysis, ]
}

# Distances among random points, and noisy copies of them.
related_matrices <- function(size, count = 3, noise = 1) {
  withr::local_seed(size)
  points <- matrix(rnorm(2 * size), size, dimnames = list(sprintf("s%02d", seq_len(size)), NULL))
  replicate(count, as.matrix(dist(points + rnorm(2 * size, sd = noise))), simplify = FALSE)
}

some_orders <- function(size, count = 499) {
  withr::with_seed(2, t(replicate(count, sample(size))))
}

# Items that are each seen several times in each of four cells.
binary_trials <- function() {
  withr::local_seed(3)
  trials <- expand.grid(item = factor(1:16), a = c("no", "yes"), b = c("left", "right"), take = 1:12)
  trials$ac <- ifelse(trials$a == "yes", 0.5, -0.5)
  trials$bc <- ifelse(trials$b == "right", 0.5, -0.5)
  trials$size <- rep(rnorm(16, 5), length.out = nrow(trials))
  slope <- 0.6 + rnorm(16, sd = 1.2)[trials$item]
  odds <- rnorm(16)[trials$item] + slope * trials$ac + 0.7 * trials$ac * trials$bc
  trials$y <- rbinom(nrow(trials), 1, plogis(odds))
  trials
}
