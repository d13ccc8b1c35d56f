test_that("numbers follow APA rules", {
  expect_equal(apa_number(c(-0.456, 1234.5, -0.001, NA)), c("\u22120.46", "1,234.50", "0.00", "\u2014"))
  expect_equal(apa_number(c(-0.456, 0.999), leading_zero = FALSE), c("\u2212.46", "1.00"))
  expect_equal(apa_p(c(0.00099, 0.001, 0.0496, 0.9996, NA)), c("< .001", ".001", ".050", "> .999", "\u2014"))
  expect_equal(apa_interval(c(-0.1, NA), c(0.25, 1), leading_zero = FALSE), c("[\u2212.10, .25]", "\u2014"))
  expect_error(apa_p(1.2), "between 0 and 1")
  withr::local_options(OutDec = ",")
  expect_equal(apa_number(1234.5), "1,234.50")
})

test_that("headers take markup and cells never do", {
  table <- apa_table(
    data.frame(label = c("*a* <b> & 50%", "[x](y)_#"), r = c(1, 2)), "Title",
    note = "*p* is \\*small\\*.", headers = c("Label", "*r*~s~^2^")
  )
  html <- format(table, "html")
  expect_match(html, "<i>r</i><sub>s</sub><sup>2</sup>", fixed = TRUE)
  expect_match(html, "*a* &lt;b&gt; &amp; 50%", fixed = TRUE)
  expect_match(html, "<i>Note.</i> <i>p</i> is *small*.", fixed = TRUE)
  expect_match(format(table, "latex"), "\\& 50\\%", fixed = TRUE)
  expect_false(grepl("|", format(table, "latex"), fixed = TRUE))
  expect_match(format(table), "[x]\\(y)\\_\\#", fixed = TRUE)
})

test_that("a stub shows a repeated value once", {
  table <- apa_table(data.frame(a = c("x", "x", "y"), b = c("k", "k", "k")), "Title", stubs = 2)
  expect_equal(unname(as.list(shown_cells(table))), list(c("x", "", "y"), c("k", "", "k")))
})

test_that("what is no table, or has no known ending, is refused in plain words", {
  table <- apa_table(head(cars))
  expect_error(write_apa_table(list(table), "x.docx"), "one table from", class = "pystim_error")
  expect_error(write_apa_table(NULL, "x.docx"), "not NULL", class = "pystim_error")
  expect_error(write_apa_table(table, "x.doc"), "ending of path", class = "pystim_error")
})

test_that("a table has the decimals that its errors need, and an agreement is no correlation", {
  fit <- fit_mixed(I(Reaction / 1000) ~ Days + (1 | Subject), lme4::sleepstudy)
  # lme4 gives 10.467 ms a day.
  expect_match(format(apa_table(fit), "plain"), "0.0105", fixed = TRUE, all = FALSE)
  rows <- result_rows(
    analysis = c("ceiling", "difference"), term = c("lower", "agreement"), estimate = 0.5, conf_low = 0.4,
    conf_high = 0.6
  )
  texts <- unclass(apa(new_result("pystim_rows", rows), format = "plain"))
  expect_equal(sub(" [[].*", "", unname(texts)), c("agreement = .50, 95% CI", "difference = .50, 95% CI"))
})
