boot_limits <- function(booted, type, influence = NULL) {
  limits <- boot::boot.ci(booted, type = type, L = influence)
  unname(limits[[4]][4:5])
}

limits_of <- function(result) unlist(tidy(result)[c("conf_low", "conf_high")], use.names = FALSE)

test_that("limits equal boot's on the same replicates", {
  r <- function(data, i) cor(data$speed[i], data$dist[i])
  booted <- boot::boot(cars, r, R = 999)
  left_out <- vapply(1:50, function(i) r(cars, -i), 1)
  for (type in c("percentile", "bca")) {
    ours <- bootstrap_ci(cars, "pearson", c("speed", "dist"), type = type, draws = 999, seed = 1)
    booted$t <- cbind(ours$replicates)
    theirs <- boot_limits(booted, c(percentile = "perc", bca = "bca")[[type]], mean(left_out) - left_out)
    expect_equal(limits_of(ours), theirs)
    expect_equal(tidy(ours)$estimate, booted$t0)
  }
})

test_that("clusters within strata give boot's interval", {
  chicks <- split(ChickWeight$weight, as.character(ChickWeight$Chick))
  diet <- ChickWeight$Diet[match(names(chicks), ChickWeight$Chick)]
  withr::local_seed(1)
  booted <- boot::boot(names(chicks), function(ids, i) mean(unlist(chicks[i], use.names = FALSE)), 20000, strata = diet)
  ours <- bootstrap_ci(ChickWeight, "mean", "weight", "Chick", "Diet", type = "bca", draws = 20000, seed = 1)
  influence <- boot::empinf(booted, type = "jack")
  expect_equal(limits_of(ours), boot_limits(booted, "bca", influence), tolerance = 0.003)
  expect_equal(tidy(ours)$std_error, sd(booted$t), tolerance = 0.02)
  expect_equal(tidy(ours)$n, 50)
})

test_that("named statistics equal base R's on each resample", {
  plain <- list(
    mean = function(d) mean(d$mpg), median = function(d) median(d$mpg),
    pearson = function(d) cor(d$mpg, d$hp), spearman = function(d) cor(d$mpg, d$hp, method = "spearman")
  )
  for (name in names(plain)) {
    columns <- if (name %in% c("mean", "median")) "mpg" else c("mpg", "hp")
    expect_equal(
      bootstrap_ci(mtcars, name, columns, strata = "am", draws = 50, seed = 4)$replicates,
      bootstrap_ci(mtcars, plain[[name]], strata = "am", draws = 50, seed = 4)$replicates
    )
  }
})

test_that("strata keep their size, and copies of a cluster are told apart", {
  expect_equal(unique(bootstrap_ci(mtcars, "mean", "am", strata = "am", seed = 1)$replicates), 13 / 32)
  counted <- bootstrap_ci(ChickWeight, function(d) nlevels(d$Chick), cluster = "Chick", draws = 20, seed = 1)
  expect_equal(unique(counted$replicates), 50)
})

test_that("what cannot be resampled is refused", {
  expect_error(bootstrap_ci(ChickWeight, "mean", "weight", "Chick", "Time"), "more than one")
  expect_error(bootstrap_ci(airquality, "mean", "Ozone"), "37 rows have no value")
  expect_match(tidy(bootstrap_ci(airquality, "mean", "Ozone", missing = "drop"))$note, "37 rows")
  expect_error(bootstrap_ci(data.frame(x = 1, y = 1:9), "pearson", c("x", "y")), "undefined")
})

test_that("resampling stimuli equals indexing the matrices and dropping self-pairs", {
  m <- related_matrices(9)
  cells <- which(upper.tri(m[[1]]), arr.ind = TRUE)
  ours <- withr::with_seed(1, over_stimuli(m[[1]][cells], m[[2]][cells], cells, 30))
  picks <- withr::with_seed(1, matrix(sample.int(9, 9 * 30, replace = TRUE), 9))
  theirs <- apply(picks, 2, function(i) {
    kept <- upper.tri(m[[1]]) & outer(i, i, "!=")
    cor(m[[1]][i, i][kept], m[[2]][i, i][kept])
  })
  expect_equal(ours, theirs)
})

test_that("the expanded interval of a normal sample's mean is about the t interval", {
  data <- data.frame(x = stats::qnorm(stats::ppoints(12)))
  found <- bootstrap_ci(~x, data, type = "expanded", draws = 50000)
  expect_equal(c(confint(found)), c(stats::t.test(data$x)$conf.int), tolerance = 0.03)
  expect_equal(c(confint(found, level = 0.8)), c(stats::t.test(data$x, conf.level = 0.8)$conf.int), tolerance = 0.03)
  expect_match(tidy(bootstrap_ci(~x, data))$note, "too narrow")
})

test_that("resampling repetitions equals averaging the drawn ones, with and without gaps", {
  ratings <- withr::with_seed(2, matrix(round(runif(120), 1), 20))
  target <- ratings[, 1] + seq_len(20) / 20
  picks <- withr::with_seed(1, matrix(sample.int(6, 6 * 30, replace = TRUE), 6))
  for (given in list(ratings, replace(ratings, c(3, 24, 45), NA))) {
    totals <- list(sums = replace(given, is.na(given), 0), counts = 1 - is.na(given))
    theirs <- apply(picks, 2, function(i) cor(rowMeans(given[, i], na.rm = TRUE), target, use = "complete.obs"))
    expect_equal(withr::with_seed(1, over_raters(totals, target, 30)), theirs)
  }
})

test_that("resamples of a share are binomial, whichever unit comes first", {
  data <- data.frame(unit = c(40:21, 1:20), yes = rep(c(1, 0), c(10, 30)))
  drawn <- bootstrap_ci(data, "mean", "yes", "unit", draws = 50000)$replicates
  expect_lt(max(abs(ecdf(round(drawn * 40))(0:40) - pbinom(0:40, 40, 0.25))), 0.01)
})

test_that("a resampled stimulus takes each term as often as enumeration says, ties going to the first", {
  own <- data.frame(stimulus = c(1, 1, 1, 1, 3), label = c(5, 2, 5, 7, 4), person = NA)
  every <- apply(expand.grid(rep(list(own$label[1:4]), 4)), 1, function(labels) which.max(tabulate(labels)))
  drawn <- withr::with_seed(1, resampled_labels(own, 3, 50000))
  expect_equal(tabulate(drawn[1, ]) / 50000, tabulate(every) / 256, tolerance = 0.02)
  expect_equal(unique(t(drawn[2:3, ])), cbind(NA, 4))
  # Fewer draws than the 15 possible resamples take the other way.
  few <- withr::with_seed(1, replicate(2000, commonest_sampler(14)(c(1, 2, 1))))
  expect_equal(tabulate(few) / 28000, tabulate(every)[c(2, 5, 7)] / 256, tolerance = 0.02)
})

test_that("the adjusted Rand index of columns is that from counting their pairs", {
  by_pairs <- function(x, y) {
    same <- lapply(list(x, y), function(labels) c(dist(labels[!is.na(x + y)])) == 0)
    chance <- sum(same[[1]]) * mean(same[[2]])
    (sum(same[[1]] & same[[2]]) - chance) / (sum(unlist(same)) / 2 - chance)
  }
  for (labels in c(3L, 25L)) {
    x <- withr::with_seed(1, matrix(sample(c(NA, seq_len(labels)), 240, TRUE), 60))
    y <- withr::with_seed(2, matrix(sample(c(NA, seq_len(labels + 2L)), 240, TRUE), 60))
    expect_equal(column_rand(x, y), vapply(1:4, function(i) by_pairs(x[, i], y[, i]), 0))
  }
  expect_equal(column_rand(matrix(1L, 9), matrix(2L, 9)), NA_real_)
})

test_that("resampling stimuli weighs a few pairs among many stimuli by both counts", {
  cells <- cbind(1:59, 2:60)
  values <- withr::with_seed(2, matrix(rnorm(118), 59))
  counts <- apply(withr::with_seed(1, matrix(sample.int(60, 600, replace = TRUE), 60)), 2, tabulate, 60)
  theirs <- apply(counts, 2, function(n) cor(values[rep(1:59, n[-60] * n[-1]), ])[1, 2])
  expect_equal(withr::with_seed(1, over_stimuli(values[, 1], values[, 2], cells, 10)), theirs)
})

test_that("resamples without an extreme value still have a correlation", {
  data <- withr::with_seed(1, data.frame(x = c(rnorm(39), 999999), y = rnorm(40)))
  expect_equal(
    bootstrap_ci(data, "pearson", c("x", "y"), draws = 100)$replicates,
    bootstrap_ci(data, function(rows) cor(rows$x, rows$y), draws = 100)$replicates
  )
})
