test_that("all three cases equal cocor's formula interface", {
  cases <- list(
    list(compare_correlations(mtcars, c("wt", "mpg"), c("mpg", "hp")), cocor::cocor(~ mpg + wt | mpg + hp, mtcars)),
    list(
      compare_correlations(mtcars, c("mpg", "wt"), c("qsec", "hp"), alternative = "less", conf_level = 0.9),
      cocor::cocor(~ mpg + wt | qsec + hp, mtcars, alternative = "less", conf.level = 0.9)
    ),
    list(
      compare_correlations(mtcars, c("mpg", "wt"), between = "am", alternative = "greater"),
      cocor::cocor(~ mpg + wt | mpg + wt, split(mtcars, mtcars$am), alternative = "greater")
    )
  )
  tests <- c(pearson_filon = "pearson1898", steiger = "steiger1980", fisher = "fisher1925")
  for (case in cases) {
    theirs <- cocor::get.cocor.results(case[[2]])
    for (name in intersect(names(tests), tidy(case[[1]])$analysis)) {
      expect_equal(rows_of(case[[1]], name)$statistic, theirs[[tests[[name]]]]$statistic)
      expect_equal(rows_of(case[[1]], name)$p_value, theirs[[tests[[name]]]]$p.value)
    }
    zou <- rows_of(case[[1]], "zou")
    expect_equal(c(zou$conf_low, zou$conf_high), theirs$zou2007$conf.int)
  }
})

test_that("each correlation has cor.test's interval and p", {
  ours <- rows_of(compare_correlations(mtcars, c("drat", "qsec"), c("drat", "hp")), "correlation")[1, ]
  theirs <- cor.test(mtcars$drat, mtcars$qsec)
  expect_equal(c(ours$conf_low, ours$conf_high, ours$p_value), c(theirs$conf.int, theirs$p.value))
})

test_that("comparisons that mean nothing are refused", {
  data <- transform(mtcars, copy = 2 * wt, one = 1)
  expect_error(compare_correlations(data, c("mpg", "wt"), c("wt", "mpg")), "two different pairs")
  expect_error(compare_correlations(data, c("mpg", "wt"), c("mpg", "copy")), "perfectly")
  expect_error(compare_correlations(data, c("mpg", "wt"), c("mpg", "one")), "constant")
  expect_error(compare_correlations(data, c("mpg", "wt"), between = "cyl"), "two groups")
  impossible <- matrix(c(1, 0.9, -0.9, 0.9, 1, 0.9, -0.9, 0.9, 1), 3, dimnames = list(letters[1:3], letters[1:3]))
  expect_error(compare_correlations(impossible, c("a", "b"), c("a", "c"), n = 30), "No data could")
})
