test_that("r and p equal vegan's under the same permutations", {
  m <- lapply(related_matrices(12), round)
  orders <- some_orders(12)
  for (method in c("pearson", "spearman")) {
    ours <- mantel_test(m[[1]], m[[2]], method = method, permutations = orders)
    theirs <- vegan::mantel(m[[1]], m[[2]], method = method, permutations = orders)
    expect_equal(tidy(ours)$estimate, theirs$statistic)
    expect_equal(tidy(ours)$p_value, theirs$signif)
    expect_equal(ours$null, theirs$perm)

    ours <- mantel_test(m[[1]], m[[2]], m[[3]], method = method, permutations = orders)
    theirs <- vegan::mantel.partial(m[[1]], m[[2]], m[[3]], method = method, permutations = orders)
    expect_equal(tidy(ours)$estimate, theirs$statistic)
    expect_equal(tidy(ours)$p_value, theirs$signif)
  }
})

test_that("the other tails count vegan's null distribution", {
  m <- related_matrices(9, noise = 3)
  orders <- some_orders(9)
  theirs <- vegan::mantel(m[[1]], m[[2]], permutations = orders)
  p <- function(tail) tidy(mantel_test(m[[1]], m[[2]], alternative = tail, permutations = orders))$p_value
  expect_equal(p("less"), (1 + sum(theirs$perm <= theirs$statistic)) / 500)
  expect_equal(p("two.sided"), (1 + sum(abs(theirs$perm) >= abs(theirs$statistic))) / 500)
})

test_that("stimuli are matched by label, whatever their order", {
  m <- related_matrices(10, noise = 3)
  flipped <- rev(rownames(m[[1]]))
  expected <- tidy(mantel_test(m[[1]], m[[2]], seed = 1))
  expect_equal(tidy(mantel_test(m[[1]], m[[2]][flipped, ], seed = 1)), expected)
  expect_equal(tidy(mantel_test(m[[1]][flipped, flipped], m[[2]], seed = 1)), expected)
  m[[1]][upper.tri(m[[1]], diag = TRUE)] <- NA
  expect_equal(tidy(mantel_test(m[[1]], m[[2]], seed = 1)), expected)
})

test_that("few stimuli get vegan's exact test", {
  m <- related_matrices(5)
  theirs <- suppressMessages(vegan::mantel(m[[1]], m[[2]], permutations = 9999))
  ours <- tidy(mantel_test(m[[1]], m[[2]]))
  expect_equal(ours$p_value, theirs$signif)
  expect_match(ours$method, "all 120 permutations")
})

test_that("asymmetric matrices and diagonals agree with a plain loop", {
  withr::local_seed(1)
  random <- function() matrix(runif(49), 7, dimnames = list(letters[1:7], letters[1:7]))
  orders <- some_orders(7, 99)
  symmetric <- function(x) x + t(x)
  cases <- list(
    list(random(), random(), FALSE, diag(7) == 0),
    list(random(), random(), TRUE, diag(7) >= 0),
    list(symmetric(random()), random(), FALSE, diag(7) == 0),
    list(symmetric(random()), symmetric(random()), TRUE, lower.tri(diag(7), diag = TRUE))
  )
  for (case in cases) {
    r <- function(order) cor(case[[1]][order, order][case[[4]]], case[[2]][case[[4]]], method = "spearman")
    ours <- mantel_test(case[[1]], case[[2]], method = "spearman", diagonal = case[[3]], permutations = orders)
    expect_equal(tidy(ours)$estimate, r(1:7))
    expect_equal(ours$null, apply(orders, 1, r))
  }
})

test_that("missing cells are left out as vegan does, and counted", {
  m <- related_matrices(9)
  m[[1]][2, 5] <- m[[1]][5, 2] <- m[[2]][3, 4] <- m[[2]][4, 3] <- NA
  orders <- some_orders(9, 99)
  ours <- mantel_test(m[[1]], m[[2]], method = "spearman", permutations = orders)
  theirs <- vegan::mantel(m[[1]], m[[2]], method = "spearman", permutations = orders, na.rm = TRUE)
  expect_equal(ours$null, theirs$perm)
  expect_equal(tidy(ours)$note, "2 of 36 cells missing")
})

test_that("bad matrices are refused with the cause", {
  m <- related_matrices(6)
  expect_error(mantel_test(m[[1]] * 0, m[[2]]), "x is constant", class = "pystim_error")
  expect_error(mantel_test(m[[1]], m[[2]] * NA), "y is empty")
  expect_error(mantel_test(unname(m[[1]]), m[[2]]), "no labels")
  expect_error(mantel_test(m[[1]], m[[2]], control = m[[2]]), "undefined")
  expect_error(mantel_test(m[[1]], m[[2]][-1, -1]), "y lacks \"s01\"")
  dropped <- tidy(mantel_test(m[[1]], m[[2]][-1, -1], unmatched = "drop"))
  expect_equal(dropped$estimate, cor(as.dist(m[[1]][-1, -1]), as.dist(m[[2]][-1, -1])))
  expect_match(dropped$note, "s01")
})

test_that("a seed leaves the caller's random stream alone", {
  m <- related_matrices(9)
  withr::local_seed(5)
  before <- .Random.seed
  mantel_test(m[[1]], m[[2]], seed = 1)
  expect_identical(.Random.seed, before)
})

test_that("every order is drawn equally often", {
  drawn <- table(apply(with_seed(1, random_orders(4, 24000)), 2, paste, collapse = ""))
  expect_setequal(names(drawn), apply(rbind(1:4, permute::allPerms(4)), 1, paste, collapse = ""))
  expect_gt(chisq.test(drawn)$p.value, 0.01)
})

test_that("a control beside a formula is held constant", {
  m <- stats::setNames(related_matrices(12)[1:3], c("x", "y", "z"))
  theirs <- vegan::mantel.partial(m$x, m$y, m$z, permutations = 0)
  expect_equal(tidy(mantel_test(x ~ y, m, control = m$z, permutations = 9))$estimate, theirs$statistic)
})
