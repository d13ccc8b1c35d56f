sleep <- fit_mixed(Reaction ~ Days + (Days | Subject), lme4::sleepstudy, test = "Days")

test_that("formulas give what column names give, before or after the data", {
  by_name <- tidy(bootstrap_ci(ChickWeight, "median", "weight", cluster = "Chick", draws = 200))
  expect_equal(tidy(bootstrap_ci(~ weight | Chick, ChickWeight, statistic = "median", draws = 200)), by_name)
  expect_equal(tidy(bootstrap_ci(ChickWeight, "median", ~ weight | Chick, draws = 200)), by_name)
  expect_equal(tidy(bootstrap_ci(dist ~ speed, data = cars))$estimate, cor(cars)[1, 2])
  expect_equal(
    tidy(split_half(diameter ~ plate | sample, lme4::Penicillin)),
    tidy(split_half(lme4::Penicillin, "diameter", "plate", "sample"))
  )
  expect_equal(
    tidy(compare_correlations(~ mpg + wt | am, data = mtcars)),
    tidy(compare_correlations(mtcars, c("mpg", "wt"), between = "am"))
  )
  expect_equal(tidy(fit_mixed(lme4::sleepstudy, Reaction ~ Days + (Days | Subject), gaussian, "Days")), tidy(sleep))
  expect_error(fit_mixed(incidence ~ (1 | herd), lme4::cbpp, binomial("probit")), "probit", class = "pystim_error")
  expect_error(bootstrap_ci(~ stop("run"), cars), "may only name columns")
})

test_that("a Mantel test takes matrices by name, or a table of pairs in any order", {
  matrices <- stats::setNames(related_matrices(8), c("model", "human", "size"))
  cells <- which(upper.tri(matrices$model), arr.ind = TRUE)
  cells[1:9, ] <- cells[1:9, 2:1]
  pairs <- data.frame(matrix(rownames(matrices$model)[cells], ncol = 2, dimnames = list(NULL, c("a", "b"))))
  pairs <- cbind(pairs, lapply(matrices, `[`, cells))
  expected <- tidy(mantel_test(matrices$model, matrices$human, matrices$size))
  expect_equal(tidy(mantel_test(model ~ human | size, pairs[28:1, ])), expected)
  expect_equal(tidy(with(matrices, mantel_test(model ~ human | size))), expected)
  expect_error(mantel_test(model ~ human, rbind(pairs, pairs)), "Average repeated ratings")
})

test_that("confint() equals lmerTest's and cor.test()'s, and a jackknife by hand", {
  model <- lmerTest::lmer(Reaction ~ Days + (Days | Subject), lme4::sleepstudy)
  theirs <- lmerTest::contest(model, diag(2), joint = FALSE, level = 0.8)[c("lower", "upper")]
  expect_equal(confint(sleep, level = 0.8), as.matrix(theirs), ignore_attr = TRUE, tolerance = 1e-4)
  expect_equal(dimnames(confint(sleep, "Days")), list("Days", c("2.5 %", "97.5 %")))
  compared <- compare_correlations(~ mpg + wt | mpg + hp, mtcars, conf_level = 0.9)
  expect_equal(confint(compared)[1, ], cor.test(mtcars$mpg, mtcars$wt, conf.level = 0.9)$conf.int, ignore_attr = TRUE)
  expect_error(confint(compared, level = 0.95), "conf_level = 0.95")
  expect_equal(
    confint(bootstrap_ci(dist ~ speed, cars, type = "bca"), level = 0.8),
    confint(bootstrap_ci(dist ~ speed, cars, type = "bca", conf_level = 0.8))
  )

  matrices <- related_matrices(12)
  z <- function(kept) atanh(cor(as.dist(matrices[[1]][kept, kept]), as.dist(matrices[[2]][kept, kept])))
  error <- sd(vapply(-1:-12, z, 0)) * 11 / sqrt(12)
  expected <- tanh(z(1:12) + qt(c(0.025, 0.975), 11) * error)
  expect_equal(c(confint(mantel_test(matrices[[1]], matrices[[2]], permutations = 9))), expected)
})

test_that("apa() writes each kind of test, and says what is wrong with a fit", {
  expect_equal(apa(sleep, "Days"), "*b* = 10.47, 95% CI [7.21, 13.73], *t*(17) = 6.77, *p* < .001")
  expect_equal(apa(sleep, analysis = "lrt", format = "plain"), "\u03c7\u00b2(1) = 23.54, p < .001")
  ranked <- mantel_test(dist(mtcars["mpg"]), dist(mtcars["wt"]), method = "spearman", permutations = 99)
  r <- sub("^0", "", sprintf("%.2f", cor(dist(mtcars$mpg), dist(mtcars$wt), method = "spearman")))
  expect_equal(apa(ranked, format = "html"), paste0("<i>r</i><sub>s</sub> = ", r, ", <i>p</i> = .010, one-sided"))
  expect_match(apa(fit_mixed(Yield ~ 1 + (1 | Batch), lme4::Dyestuff2)), "[(]singular fit[)]$")
  expect_named(apa(sleep, "Days", "(Intercept)"), c("Days", "(Intercept)"))
  expect_match(apa(sleep, c("Days", "(Intercept)"))[[1]], "10.47")
  expect_error(tidy(sleep, conf.level = 0.99), "at 95%")
  expect_error(apa_number(factor(5)), "must hold numbers")
  expect_error(apa(sleep, "days"), "Choose from")
  expect_output(print(summary(sleep)), "Random Effects")
})

test_that("tables knit to HTML, LaTeX and Word, with their cells as text", {
  skip_if_not(rmarkdown::pandoc_available())
  withr::local_dir(withr::local_tempdir())
  table <- apa_table(data.frame(word = "<b>_a_ & 50%", r = 0.5), "My *Title*", "Some \u03c7^2^.") # nolint
  chunk <- c("```{r, echo = FALSE}", "table", "summary(sleep)", "```")
  chunk <- c(chunk, "```{r, echo = FALSE, results = 'asis'}", "for (i in 1:2) print(table)", "```")
  writeLines(c("---", "title: Test", "---", chunk, "So `r apa(sleep, analysis = 'lrt')`."), "page.Rmd")
  cat("\nAnd `r apa_number(-1)`.\n", file = "page.Rmd", append = TRUE)
  knitted <- function(format) rmarkdown::render("page.Rmd", format, envir = environment(), quiet = TRUE)
  text <- function(path) paste(readLines(path, warn = FALSE, encoding = "UTF-8"), collapse = "\n")
  expect_match(text(knitted(rmarkdown::html_fragment())), "<td[^>]*>\\s*&lt;b&gt;_a_ &amp; 50%")
  latex <- text(knitted(rmarkdown::latex_document()))
  expect_match(latex, "\\textless{}b\\textgreater{}\\_a\\_ \\& 50\\% & 0.50", fixed = TRUE)
  expect_match(latex, "\\usepackage{booktabs}", fixed = TRUE)
  expect_no_match(latex, "[^ -~\\s\u2212]", perl = TRUE)
  expect_match(latex, "DeclareUnicodeCharacter{2212}", fixed = TRUE)
  word <- officer::docx_summary(officer::read_docx(knitted(rmarkdown::word_document())))
  expect_contains(word$text[word$content_type == "table cell"], c("<b>_a_ & 50%", "10.47"))
  expect_contains(word$text, c("My Title", "Random Effects", "So \u03c72(1) = 23.54, p < .001."))
  expect_equal(grep("^Table", word$text, value = TRUE), paste("Table", 1:5))
})

test_that("no function changes the random numbers or an option", {
  withr::local_seed(7)
  before <- list(.Random.seed, options())
  mantel_test(dist(mtcars["mpg"]), dist(mtcars["wt"]), permutations = 99)
  split_half(diameter ~ plate | sample, lme4::Penicillin)
  fit_mixed(Reaction ~ Days + (1 | Subject), lme4::sleepstudy, interval = "bootstrap", draws = 20)
  write_apa_table(apa_table(bootstrap_ci(~ dist, cars)), tempfile(fileext = ".docx"))
  run_program(c(file.path(R.home("bin"), "R"), "--version"))
  expect_identical(list(.Random.seed, options()[names(before[[2]])]), before)
})

test_that("times are numbers or refused, and row names stay in a table", {
  data <- transform(lme4::sleepstudy, Days = as.difftime(Days, units = "days"), date = as.Date("2026-01-01") + Days)
  expect_equal(tidy(fit_mixed(Reaction ~ Days + (Days | Subject), data, test = "Days")), tidy(sleep))
  expect_error(fit_mixed(Reaction ~ date + (1 | Subject), data), "holds dates")
  expect_equal(apa_table(head(mtcars[1], 2))$cells[[1]], c("Mazda RX4", "Mazda RX4 Wag"))
})

test_that("an ASCII locale changes no letter and no sign", {
  late <- rawToChar(charToRaw("sp\u00e4t")) # unmarked, as in a script that is read in such a locale
  path <- tempfile(fileext = ".html")
  withr::with_locale(c(LC_CTYPE = "C"), {
    data <- transform(lme4::sleepstudy, phase = ifelse(Days < 5, late, "early"))
    write_apa_table(apa_table(fit_mixed(Reaction ~ phase + (1 | Subject), data), late), path)
    expect_equal(Sys.getlocale("LC_CTYPE"), "C")
  })
  page <- paste(readLines(path, encoding = "UTF-8"), collapse = "")
  gap <- diff(rev(tapply(data$Reaction, data$Days < 5, mean)))
  for (text in c("<i>sp\u00e4t</i>", "sp\u00e4t \u2212 early", sprintf("\u2212%.2f", gap))) expect_match(page, text)
})
