# A Spearman Mantel test beside vegan's. Given the same permutations, the two must agree.
pkgload::load_all(quiet = TRUE)
invisible(loadNamespace("vegan"))
set.seed(1)
seconds <- function(test) stats::median(replicate(3, system.time(test(9999))[["elapsed"]]))
for (size in c(14, 25, 60, 100)) {
  points <- matrix(rnorm(2 * size), size, dimnames = list(paste0("s", seq_len(size)), NULL))
  x <- dist(points)
  y <- dist(points + rnorm(2 * size, sd = 4))
  ours <- function(permutations) tidy(mantel_test(x, y, method = "spearman", permutations = permutations))
  peer <- function(permutations) vegan::mantel(x, y, method = "spearman", permutations = permutations)
  orders <- t(replicate(199, sample.int(size)))
  stopifnot(all.equal(with(ours(orders), c(estimate, p_value)), with(peer(orders), c(statistic, signif))))
  fast <- seconds(ours)
  slow <- seconds(peer)
  cat(sprintf(
    "%d stimuli, 9,999 permutations: pystim %.3f s, vegan %.2f s: %.1f times as fast\n", size, fast, slow, slow / fast
  ))
}
