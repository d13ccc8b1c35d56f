# How often the 95% interval over stimuli holds the true r. Stimuli are random points in a plane,
# which the two sources see with errors of their own, for each stimulus and for each pair.
pkgload::load_all(quiet = TRUE)
set.seed(1)
simulate <- function(size, noise) {
  points <- matrix(rnorm(2 * size), size)
  view <- function() c(dist(points + rnorm(2 * size, sd = noise))) + rnorm(choose(size, 2), sd = noise)
  list(x = view(), y = view(), cells = which(lower.tri(diag(size)), arr.ind = TRUE))
}
for (noise in c(0.25, 0.7)) {
  truth <- mean(replicate(10, with(simulate(600, noise), cor(x, y))))
  for (size in c(8, 14, 25, 60)) {
    covered <- replicate(500, {
      limits <- with(simulate(size, noise), replicate_quantiles(over_stimuli(x, y, cells, 500), c(0.025, 0.975)))
      limits[1] <= truth && truth <= limits[2]
    })
    cat(sprintf("true r %.2f, %d stimuli: %.1f%% of 500 intervals\n", truth, size, 100 * mean(covered)))
  }
}
