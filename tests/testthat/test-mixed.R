sleep <- lme4::sleepstudy

test_that("a linear model equals lmerTest's in estimates, df, intervals and tests", {
  ours <- fit_mixed(Reaction ~ Days + (Days | Subject), sleep, test = "Days")
  model <- lmerTest::lmer(Reaction ~ Days + (Days | Subject), sleep)
  fixed <- rows_of(ours, "fixed")
  expect_equal(
    unname(as.matrix(fixed[c("estimate", "std_error", "df", "statistic")])), unname(coef(summary(model))[, 1:4]),
    tolerance = 1e-4
  )
  limits <- lmerTest::contest(model, c(0, 1), joint = FALSE)
  expect_equal(c(fixed$conf_low[2], fixed$conf_high[2]), c(limits$lower, limits$upper), tolerance = 1e-4)
  expect_equal(log(fixed$p_value[2]), log(limits[["Pr(>|t|)"]]), tolerance = 1e-3)
  compared <- suppressMessages(anova(model, lme4::lmer(Reaction ~ 1 + (Days | Subject), sleep)))
  expect_equal(rows_of(ours, "lrt")$statistic, compared$Chisq[2], tolerance = 1e-5)
  expect_equal(rows_of(ours, "random")$estimate, as.data.frame(lme4::VarCorr(model))$sdcor, tolerance = 1e-3)
})

test_that("a main effect is tested beside its interaction, as in a Type III table", {
  cake <- transform(lme4::cake, temperature = factor(temperature, ordered = FALSE))[-c(1:4, 100), ]
  tested <- c("recipe", "temperature:recipe")
  ours <- fit_mixed(angle ~ recipe * temperature + (1 | recipe:replicate), cake, test = tested)
  theirs <- anova(lmerTest::lmer(angle ~ recipe * temperature + (1 | recipe:replicate), cake))[c(1, 3), ]
  f <- rows_of(ours, "satterthwaite")
  expect_equal(f$term, c("recipe", "recipe:temperature"))
  expect_equal(f$statistic, theirs[["F value"]], tolerance = 1e-4)
  expect_equal(f$p_value, theirs[["Pr(>F)"]], tolerance = 1e-4)
  expect_equal(rows_of(ours, "lrt")$df, c(2, 10))
})

test_that("collapsed counts give what glmer gives on single rows", {
  trials <- binary_trials()
  ours <- fit_mixed(y ~ a * b + scale(size) + (1 + a | item), trials[-(1:40), ], "binomial", test = "a")
  fit <- function(formula) lme4::glmer(formula, trials[-(1:40), ], binomial, control = lme4::glmerControl("bobyqa"))
  full <- fit(y ~ ac * bc + scale(size) + (1 + ac | item))
  fixed <- rows_of(ours, "fixed")
  expect_equal(
    unname(as.matrix(fixed[c("estimate", "std_error", "statistic", "p_value")])), unname(coef(summary(full))),
    tolerance = 2e-3
  )
  expect_equal(fixed$conf_low, unname(confint(full, "beta_", method = "Wald")[, 1]), tolerance = 2e-3)
  expect_true(all(is.na(fixed$df)))
  expect_equal(unique(fixed$n), nrow(trials) - 40)
  compared <- anova(full, fit(y ~ bc + ac:bc + scale(size) + (1 + ac | item)))
  expect_equal(rows_of(ours, "lrt")$p_value, compared[["Pr(>Chisq)"]][2], tolerance = 1e-3)
})

test_that("counts, offsets and nested groups equal lme4's", {
  same <- function(formula, data, family) {
    theirs <- lme4::glmer(formula, data, family, control = lme4::glmerControl("bobyqa"))
    ours <- rows_of(fit_mixed(formula, data, family, coding = "treatment"), "fixed")
    expect_equal(ours$term, names(lme4::fixef(theirs)))
    expect_equal(ours$estimate, unname(lme4::fixef(theirs)), tolerance = 1e-3)
  }
  same(cbind(incidence, size - incidence) ~ period + (1 | herd), lme4::cbpp, "binomial")
  same(incidence ~ period + offset(log(size)) + (1 | herd), lme4::cbpp, "poisson")
  nested <- rows_of(fit_mixed(strength ~ 1 + (1 | batch / cask), lme4::Pastes), "random")
  theirs <- as.data.frame(lme4::VarCorr(lme4::lmer(strength ~ 1 + (1 | batch / cask), lme4::Pastes)))
  expect_equal(sort(nested$estimate), sort(theirs$sdcor), tolerance = 1e-3)
})

test_that("bootstrap intervals equal lme4's under the same seed", {
  ours <- fit_mixed(Reaction ~ Days + (1 | Subject), sleep, interval = "bootstrap", draws = 60, seed = 1)
  model <- lme4::lmer(Reaction ~ Days + (1 | Subject), sleep)
  theirs <- withr::with_seed(1, confint(model, "beta_", method = "boot", nsim = 60, quiet = TRUE))
  expect_equal(rows_of(ours, "fixed")$conf_low, unname(theirs[, 1]), tolerance = 1e-4)
  expect_equal(rows_of(ours, "fixed")$conf_high, unname(theirs[, 2]), tolerance = 1e-4)
})

test_that("the coding is as stated: cell means 1, 2 and 6 give an intercept of 3", {
  data <- expand.grid(level = factor(c("2", "1", "3"), c("2", "1", "3")), id = 1:4, noise = c(-0.1, 0.1))
  data$y <- c(1, 2, 6)[data$level] + c(-1, 1, -2, 2)[data$id] + data$noise
  estimates <- function(coding) rows_of(fit_mixed(y ~ level + (1 | id), data, coding = coding), "fixed")$estimate
  expect_equal(estimates("centered"), c(3, 1, 5))
  expect_equal(estimates("sum"), c(3, -2, -1))
  expect_equal(estimates("treatment"), c(1, 1, 5))
  expect_match(fit_mixed(y ~ level + (1 | id), data)$notes, "centered, with each level compared with 2")
  expect_match(fit_mixed(Reaction ~ Days * I(Days^2) + (1 | Subject), sleep)$notes, "Days = 0", all = FALSE)
})

test_that("singular, separated, rank-deficient and constant fits say so", {
  flat <- data.frame(y = rep(1:4, 5), g = rep(1:5, each = 4))
  expect_match(tidy(fit_mixed(y ~ 1 + (1 | g), flat))$note, "singular fit")

  trials <- binary_trials()
  separated <- fit_mixed(y ~ a + b + (1 | item), within(trials, y[a == "yes"] <- 1), "binomial")
  expect_match(tidy(separated)$note, "separated: .*ayes")
  expect_equal(is.na(rows_of(separated, "fixed")$p_value), c(TRUE, TRUE, FALSE))

  gap <- fit_mixed(y ~ a * b + (1 | item), subset(trials, a == "no" | b == "left"), "binomial", test = "a:b")
  expect_match(tidy(gap)$note, "rank deficient: cannot estimate .*ayes:bright")
  expect_true(all(is.na(rows_of(gap, "fixed")$estimate)))
  expect_true(is.na(rows_of(gap, "lrt")$p_value))

  expect_error(fit_mixed(y ~ a + (1 | item), transform(trials, y = 1), "binomial"), "constant")
  expect_error(fit_mixed(Reaction ~ Days + (Days | Subject), subset(sleep, Days < 2)), "1 \\+ Days \\| Subject")
})

test_that("an interaction is separated when both cells of a level are, however small lme4 makes it", {
  trials <- within(binary_trials(), y[a == "yes"] <- 1)
  expect_true(all(is.na(rows_of(fit_mixed(y ~ a * b + (1 | item), trials, "binomial"), "fixed")$estimate)))
})

test_that("a fit in which groups always give one answer is marked", {
  trials <- transform(binary_trials(), y = as.integer(item) %% 2)
  expect_match(tidy(fit_mixed(y ~ a + (1 | item), trials, "binomial", test = "a"))$note, "unreliable")
})

test_that("the unit and origin of a predictor change no test", {
  formulas <- c(Reaction ~ Days + (Days | Subject), Reaction ~ 1 + (Days | Subject))
  fits <- lapply(formulas, lme4::lmer, sleep, REML = FALSE)
  reml <- lme4::lmer(Reaction ~ Days + (Days | Subject), sleep)
  for (change in list(c(20, 0), c(24, 0), c(86400, 0), c(1e-4, 0), c(1, 2000))) {
    data <- transform(sleep, t = change[1] * Days + change[2])
    fit <- fit_mixed(Reaction ~ t + (t | Subject), data, test = "t", simplify = TRUE)
    expect_equal(rows_of(fit, "lrt")$statistic, 2 * c(logLik(fits[[1]]) - logLik(fits[[2]])), tolerance = 1e-4)
    slope <- unlist(rows_of(fit, "fixed")[2, c("estimate", "std_error")]) * change[1]
    expect_equal(unname(slope), unname(coef(summary(reml))[2, 1:2]), tolerance = 1e-3)
    expect_equal(rows_of(fit, "random")$estimate[2] * change[1], sqrt(lme4::VarCorr(reml)[[1]][2, 2]), tolerance = 1e-3)
  }
})

test_that("without an intercept, a factor is not said to be centered", {
  expect_match(fit_mixed(y ~ 0 + a + (1 | item), binary_trials(), "binomial")$notes, "^Without an intercept")
})

test_that("other optimizers are tried, and a fit that none converges is marked", {
  starving <- function(starved) {
    function(name, arguments) {
      if (is.function(arguments$control$optimizer) || arguments$control$optimizer %in% starved) {
        arguments$control <- lme4::lmerControl("Nelder_Mead", optCtrl = list(maxfun = 4))
      }
      lme4_fitter(name, arguments)
    }
  }
  second <- fit_mixed(Reaction ~ Days + (Days | Subject), sleep, fitter = starving("bobyqa"))
  expect_equal(second$optimizer, "nloptwrap")
  expect_false(any(grepl("not converged", tidy(second)$note)))
  none <- fit_mixed(Reaction ~ Days + (Days | Subject), sleep, fitter = starving(optimizers))
  expect_match(tidy(none)$note, "not converged")
})

test_that("a search does not stop at a bound that another sign of the same covariance would pass", {
  withr::local_seed(6)
  data <- expand.grid(item = factor(1:12), person = factor(1:20))
  data$x <- (as.integer(data$item) + as.integer(data$person)) %% 2 - 0.5
  slope <- 1 + rnorm(12)[data$item] + rnorm(20)[data$person]
  data$y <- rbinom(nrow(data), 1, plogis(1 + rnorm(20, sd = 0.5)[data$person] + slope * data$x))
  formula <- y ~ x + (1 + x | item) + (1 + x | person)
  fit <- function(formula, optimizer) {
    suppressWarnings(suppressMessages(lme4::glmer(formula, data, binomial, control = lme4::glmerControl(optimizer))))
  }
  best <- fit(formula, "nlminbwrap")
  expect_gt(c(logLik(best) - logLik(fit(formula, "bobyqa"))), 0.2)
  ours <- fit_mixed(formula, data, "binomial", test = "x")
  expect_equal(rows_of(ours, "fixed")$estimate, unname(lme4::fixef(best)), tolerance = 2e-3)
  without <- vapply(optimizers[1:3], function(name) c(logLik(fit(update(formula, . ~ . - x), name))), 0)
  expect_equal(rows_of(ours, "lrt")$statistic, 2 * (c(logLik(best)) - max(without)), tolerance = 2e-3)
})

test_that("a model with correlations can be bootstrapped, and tested without any fixed effect", {
  formula <- Reaction ~ Days + (Days | Subject)
  ours <- rows_of(fit_mixed(formula, sleep, interval = "bootstrap", draws = 40, conf_level = 0.8), "fixed")
  model <- lme4::lmer(formula, sleep)
  theirs <- withr::with_seed(1, suppressWarnings(suppressMessages(
    confint(model, "beta_", level = 0.8, method = "boot", nsim = 40, quiet = TRUE)
  )))
  expect_equal(ours$conf_low, unname(theirs[, 1]), tolerance = 1e-3)
  trials <- binary_trials()
  fit <- function(formula) lme4::glmer(formula, trials, binomial)
  compared <- anova(fit(y ~ 0 + (ac | item)), fit(y ~ 1 + (ac | item)))
  ours <- fit_mixed(y ~ 1 + (ac | item), trials, "binomial", test = "(Intercept)")
  expect_lt(abs(rows_of(ours, "lrt")$statistic - compared$Chisq[2]), 2e-3)
})

test_that("random effects are simplified only on request, and the result is the model named", {
  data <- transform(sleep, parity = rep(c(-1, 1, 1, -1, 0, 0, 1, -1, -1, 1), 18))
  data$y <- fitted(lm(Reaction ~ Subject * Days, data)) + residuals(lm(Reaction ~ Subject * (Days + parity), data))
  formula <- y ~ Days + parity + (1 + Days + parity | Subject)
  expect_match(tidy(fit_mixed(formula, data))$note, "singular")
  simpler <- fit_mixed(formula, data, simplify = TRUE)
  expect_match(tidy(simpler)$note, "simplified to (1 + Days || Subject)", fixed = TRUE)
  theirs <- lme4::lmer(y ~ Days + parity + (1 + Days || Subject), data)
  expect_equal(rows_of(simpler, "fixed")$std_error, unname(coef(summary(theirs))[, 2]), tolerance = 1e-3)
})

test_that("a formula cannot run code", {
  marker <- withr::local_tempfile()
  call <- sprintf("file.create('%s')", marker)
  unsafe <- c(
    sprintf(paste(c("Reaction ~ %s", "%s ~ Days", "Reaction ~ log(%s)"), "+ (1 | Subject)"), call),
    sprintf(c("Reaction ~ (%s | Subject)", "Reaction ~ (1 | %s)", "Reaction ~ (1 | Subject); %s"), call),
    "Reaction ~ base::log(Days) + (1 | Subject)", "Reaction ~ (log)(Days) + (1 | Subject)",
    "Reaction ~ I(1:1e12) + (1 | Subject)", "Reaction ~ . + (1 | Subject)", "Reaction ~ Days$x + (1 | Subject)"
  )
  for (formula in unsafe) {
    expect_error(fit_mixed(formula, sleep), "may not contain|Cannot read", class = "pystim_error")
  }
  expect_false(file.exists(marker))
  expect_error(fit_mixed(Reaction ~ pi + (1 | Subject), sleep), "no column \"pi\"")
})

test_that("odd names and levels are only text", {
  data <- data.frame(y = sleep$Reaction, ifelse(sleep$Days < 5, "x\"); q()", "{z}"), sleep$Subject)
  names(data)[2:3] <- c("my factor", "who?")
  fit <- fit_mixed("y ~ `my factor` + (1 | `who?`)", data, test = "my factor")
  expect_equal(rows_of(fit, "fixed")$estimate[2], mean(data$y[sleep$Days >= 5]) - mean(data$y[sleep$Days < 5]))
})
