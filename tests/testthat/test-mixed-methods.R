sleepstudy <- lme4::sleepstudy
# One row for each animal, which fit_mixed() collapses to counts again.
cattle <- with(lme4::cbpp, data.frame(
  herd = rep(herd, size), period = rep(period, size), ill = unlist(Map(function(k, n) seq_len(n) <= k, incidence, size))
))

expect_like_lme4 <- function(fit, model, newdata, tolerance = 1e-3) {
  for (method in list(logLik, AIC, BIC, nobs, sigma, predict, fitted, residuals, fixef, coef)) {
    expect_equal(method(fit), method(model), tolerance = tolerance, ignore_attr = "nall")
  }
  expect_equal(vcov(fit), as.matrix(vcov(model)), tolerance = 10 * tolerance)
  expect_equal(as.data.frame(ranef(fit)), as.data.frame(ranef(model)), tolerance = 10 * tolerance)
  expect_equal(predict(fit, newdata, re.form = NA), predict(model, newdata, re.form = NA), tolerance = tolerance)
  expect_equal(predict(fit, newdata, "response"), predict(model, newdata, type = "response"), tolerance = tolerance)
  expect_equal(augment(fit)$.resid, unname(residuals(model)), tolerance = tolerance)
  expect_equal(coef(summary(extract_model(fit))), coef(summary(model)), tolerance = 10 * tolerance)
}

expect_like_performance <- function(fit, model) {
  skip_if_not_installed("performance")
  theirs <- c(unlist(performance::r2_nakagawa(model)), performance::icc(model)$ICC_adjusted)
  ours <- unlist(glance(fit)[c("r2_conditional", "r2_marginal", "icc")])
  expect_equal(ours, theirs, ignore_attr = TRUE, tolerance = 1e-3)
}

expect_like_emmeans <- function(rows, grid) {
  theirs <- as.data.frame(summary(grid, infer = TRUE))
  first <- match("SE", names(theirs)) - 1
  ours <- rows[c("estimate", "std_error", "conf_low", "conf_high")]
  expect_equal(ours, theirs[first + c(0, 1, 3, 4)], ignore_attr = TRUE, tolerance = 2e-3)
  if (rows$analysis[1] == "contrast") expect_equal(rows$p_value, theirs$p.value, tolerance = 5e-3)
}

test_that("a linear model has lme4's values on sleepstudy", {
  fit <- fit_mixed(Reaction ~ Days + (Days | Subject), sleepstudy)
  model <- lmerTest::lmer(Reaction ~ Days + (Days | Subject), sleepstudy)
  expect_like_lme4(fit, model, sleepstudy[c(5, 50), ])
  flat <- fit_mixed(Reaction ~ 1 + (Days | Subject), sleepstudy)
  theirs <- suppressMessages(anova(lme4::lmer(Reaction ~ 1 + (Days | Subject), sleepstudy), model))
  expect_equal(as.matrix(anova(fit, flat)), as.matrix(theirs), ignore_attr = TRUE, tolerance = 1e-5)
  expect_equal(rownames(anova(fit, flat)), c("flat", "fit"))
  expect_equal(apa(anova(flat, fit), format = "plain"), "\u03c7\u00b2(1) = 23.54, p < .001")
  expect_equal(as.matrix(anova(fit)), as.matrix(anova(model))[, 3:6, drop = FALSE], tolerance = 1e-3)
  expect_like_performance(fit, model)
})

test_that("counts change no value of a logistic model on cbpp", {
  formula <- ill ~ period + (1 | herd)
  model <- lme4::glmer(formula, cattle, binomial, lme4::glmerControl("bobyqa"))
  theirs <- anova(lme4::glmer(ill ~ 1 + (1 | herd), cattle, binomial), model)
  for (collapse in c(TRUE, FALSE)) {
    fit <- fit_mixed(formula, cattle, binomial, coding = "treatment", collapse = collapse)
    expect_like_lme4(fit, model, cattle[c(5, 500), ])
    ours <- anova(fit_mixed(ill ~ 1 + (1 | herd), cattle, binomial, collapse = !collapse), fit)
    expect_equal(as.matrix(ours), as.matrix(theirs), ignore_attr = TRUE, tolerance = 1e-4)
  }
  counts <- cbind(incidence, size - incidence) ~ period + (1 | herd)
  counted <- fit_mixed(counts, lme4::cbpp, binomial, coding = "treatment")
  expect_like_lme4(counted, lme4::glmer(counts, lme4::cbpp, binomial), lme4::cbpp[3:4, ], 2e-3)
  expect_equal(glance(counted)[7:9], glance(fit)[7:9], tolerance = 1e-3)
  expect_like_performance(fit, model)
})

test_that("marginal means and contrasts are those of emmeans", {
  skip_if_not_installed("emmeans")
  data <- transform(sleepstudy, phase = cut(Days, 3, c("early", "middle", "late")), odd = Days %% 2 == 1)
  formula <- Reaction ~ phase * odd + (phase | Subject)
  fit <- fit_mixed(formula, data)
  grid <- emmeans::emmeans(lmerTest::lmer(formula, data), ~ phase | odd, lmer.df = "satterthwaite")
  ours <- marginal_means(fit, "phase", by = "odd", contrasts = "pairwise")
  expect_like_emmeans(rows_of(ours, "marginal_mean"), grid)
  expect_like_emmeans(rows_of(ours, "contrast"), pairs(grid))
  expect_equal(rows_of(ours, "contrast")[4, c("subset", "term")], list("TRUE", "early - middle"), ignore_attr = TRUE)
  expect_equal(summary(emmeans::emmeans(fit, ~ phase | odd))$df, summary(grid)$df, tolerance = 1e-2)
  # lmerTest's own degrees of freedom go wrong in such units.
  tiny <- marginal_means(fit_mixed(formula, transform(data, Reaction = Reaction / 1e9)), "phase", "odd", "pairwise")
  expect_equal(tidy(tiny)$p_value, tidy(ours)$p_value, tolerance = 1e-3)

  fit <- fit_mixed(ill ~ period + (1 | herd), cattle, binomial)
  grid <- emmeans::emmeans(lme4::glmer(ill ~ period + (1 | herd), cattle, binomial), ~period, type = "response")
  ours <- marginal_means(fit, "period", contrasts = "consec", type = "response")
  expect_like_emmeans(rows_of(ours, "marginal_mean"), grid)
  expect_like_emmeans(rows_of(ours, "contrast"), emmeans::contrast(grid, "consec", adjust = "holm"))
  expect_match(apa(ours)[[1]], "^[*]OR[*] = 0.37")
  expect_error(confint(marginal_means(fit, "period", type = "response"), level = 0.9), "are at 95%")

  days <- fit_mixed(Reaction ~ poly(Days, 2) + (1 | Subject), sleepstudy)
  model <- lmerTest::lmer(Reaction ~ poly(Days, 2) + (1 | Subject), sleepstudy)
  grid <- emmeans::emmeans(model, ~Days, at = list(Days = c(0, 9)), lmer.df = "satterthwaite")
  expect_like_emmeans(tidy(marginal_means(days, "Days", at = list(Days = c(0, 9)))), grid)
  expect_error(marginal_means(days, "Days", contrasts = "pairwise"), "Give the values")
})

test_that("a mean that the data leave open is not given", {
  skip_if_not_installed("emmeans")
  healthy <- transform(cattle, ill = ill & period != "4")
  means <- tidy(marginal_means(fit_mixed(ill ~ period + (1 | herd), healthy, binomial), "period"))
  expect_equal(is.na(means$estimate), c(FALSE, FALSE, FALSE, TRUE))
  gap <- subset(lme4::cake, recipe != "A" | temp != 175)
  fit <- fit_mixed(angle ~ recipe * factor(temp) + (1 | recipe:replicate), gap)
  expect_equal(is.na(tidy(marginal_means(fit, "recipe"))$estimate), c(TRUE, FALSE, FALSE))
})

test_that("an ordinal model has the values of ordinal on wine", {
  skip_if_not_installed("ordinal")
  skip_if_not_installed("emmeans")
  wine <- ordinal::wine
  fit <- fit_mixed(rating ~ temp + contact + (1 | judge), wine, "ordinal", test = "contact", coding = "treatment")
  model <- ordinal::clmm(rating ~ temp + contact + (1 | judge), wine)
  ours <- rbind(rows_of(fit, "threshold"), rows_of(fit, "fixed"))
  theirs <- coef(summary(model))
  expect_equal(ours$term, rownames(theirs))
  expect_equal(as.matrix(ours[c("estimate", "std_error")]), theirs[, 1:2], ignore_attr = TRUE, tolerance = 1e-3)
  expect_equal(rows_of(fit, "fixed")$p_value, unname(theirs[5:6, 4]), tolerance = 1e-2)
  expect_equal(rows_of(fit, "random")$estimate, unname(model$ST$judge[1]), tolerance = 1e-3)
  indices <- c(AIC(fit), BIC(fit), logLik(extract_model(fit)))
  expect_equal(indices, c(AIC(model), BIC(model), model$logLik), tolerance = 1e-6)
  expect_equal(ranef(fit), ordinal::ranef(model), tolerance = 1e-3)
  observed <- predict(fit, type = "response")[cbind(seq_len(nrow(wine)), wine$rating)]
  expect_equal(observed, fitted(model), tolerance = 1e-3, ignore_attr = TRUE)
  ratio <- 2 * (model$logLik - ordinal::clmm(rating ~ temp + (1 | judge), wine)$logLik)
  expect_equal(rows_of(fit, "lrt")$statistic, ratio, tolerance = 1e-4)
  expect_equal(anova(fit_mixed(rating ~ temp + (1 | judge), wine, "ordinal"), fit)$Chisq[2], ratio, tolerance = 1e-4)
  grid <- emmeans::emmeans(model, ~ temp * contact)
  means <- marginal_means(fit, c("temp", "contact"), contrasts = "pairwise")
  expect_like_emmeans(rows_of(means, "marginal_mean"), grid)
  expect_like_emmeans(rows_of(means, "contrast"), pairs(grid))
  expect_like_performance(fit, model)

  expect_error(fit_mixed(rating ~ (1 | judge), transform(wine, rating = letters[rating]), "ordinal"), "levels in order")
  expect_error(fit_mixed(response ~ (1 | judge), wine, "ordinal"), "too many")
  top <- transform(wine, rating = ifelse(temp == "warm", 5, as.integer(rating)))
  separated <- rows_of(fit_mixed(rating ~ temp + contact + (1 | judge), top, "ordinal"), "fixed")
  expect_equal(is.na(separated$estimate), c(TRUE, FALSE))
})

test_that("ordinal slopes belong to the right groups, in any unit", {
  skip_if_not_installed("ordinal")
  data <- transform(sleepstudy, speed = cut(Reaction, 4), day = Days / 9 - 0.5, set = factor(Days %% 5))
  model <- ordinal::clmm(speed ~ day + (1 | set) + (day | Subject), data)
  fit <- fit_mixed(speed ~ Days + (1 | set) + (Days | Subject), transform(data, Days = Days * 1000), "ordinal")
  expect_equal(as.numeric(logLik(fit)), model$logLik, tolerance = 1e-4)
  observed <- predict(fit, type = "response")[cbind(seq_len(nrow(data)), data$speed)]
  expect_equal(observed, fitted(model), tolerance = 1e-2, ignore_attr = TRUE)
})

test_that("the lme4 fit is the same model whatever the formula, and other packages take it", {
  withr::local_seed(1)
  data <- transform(sleepstudy, phase = c("b", "a", "c")[Days %/% 4 + 1], late = Days > 4, set = Days %% 2)
  names(data)[1:3] <- c("reaction time", "Days", "the person")
  formulas <- c(
    "`reaction time` ~ phase + (phase | `the person`)", "`reaction time` ~ phase + (phase || `the person`)",
    "log(`reaction time`) ~ scale(Days) * late + (scale(Days) || `the person`) + (1 | set)",
    "`reaction time` ~ factor(set) + I(Days + 1000) + (1 + factor(set) | `the person`) + (1 | `the person`:phase)"
  )
  for (formula in formulas) {
    fit <- fit_mixed(formula, data)
    model <- extract_model(fit)
    ours <- as.matrix(rows_of(fit, "fixed")[c("estimate", "std_error")])
    expect_equal(coef(summary(model))[, 1:2], ours, ignore_attr = TRUE, tolerance = 1e-5)
    expect_equal(predict(fit, data[c(7, 180), ]), fitted(model)[c(7, 180)])
    expect_equal(predict(fit, data[7, ]), fitted(model)[7])
  }
  model <- extract_model(fit_mixed(Reaction ~ Days + (Days | Subject), sleepstudy))
  expect_equal(logLik(update(model, . ~ . - Days)), logLik(lme4::lmer(Reaction ~ (Days | Subject), sleepstudy)))
  theirs <- lme4::refit(lme4::lmer(Reaction ~ Days + (Days | Subject), sleepstudy), rev(sleepstudy$Reaction))
  expect_equal(logLik(lme4::refit(model, rev(sleepstudy$Reaction))), logLik(theirs), tolerance = 1e-5)
  skip_if_not_installed("ggeffects")
  predicted <- ggeffects::predict_response(model, "Days [0, 9]")$predicted
  expect_equal(predicted, 251.405 + c(0, 9) * 10.467, tolerance = 1e-4)
})

test_that("several terms are tested together, and models that cannot be compared are not", {
  formula <- angle ~ recipe * I(temp + 1) + (1 | recipe:replicate)
  fit <- fit_mixed(formula, lme4::cake, test = "I(temp + 1) + I(temp + 1):recipe")
  smaller <- lme4::lmer(angle ~ recipe + (1 | recipe:replicate), lme4::cake, REML = FALSE)
  theirs <- anova(smaller, lme4::lmer(formula, lme4::cake, REML = FALSE))
  expect_equal(c(rows_of(fit, "lrt")$statistic, rows_of(fit, "lrt")$df), c(theirs$Chisq[2], 3))
  joint <- lmerTest::contest(lmerTest::lmer(formula, lme4::cake), diag(6)[4:6, ])
  expect_equal(rows_of(fit, "satterthwaite")$statistic, joint$`F value`, tolerance = 1e-5)

  line <- fit_mixed(Reaction ~ Days + (1 | Subject), sleepstudy)
  other <- anova(line, fit_mixed(Reaction ~ sqrt(Days) + I(Days^2) + (1 | Subject), sleepstudy))
  expect_true(is.na(other$`Pr(>Chisq)`[2]))
  expect_match(apa(other), "not nested")
  expect_match(tidy(anova(line, fit_mixed(Reaction ~ Days + (Days | Subject), sleepstudy)))$note, "conservative")
  expect_error(anova(line, fit_mixed(log(Reaction) ~ Days + (1 | Subject), sleepstudy)), "cannot be compared")
  expect_error(predict(line, data.frame(Days = 1, Subject = "new")), "new levels", class = "pystim_error")
  expect_equal(is.na(predict(line, data.frame(Days = c(1, NA)), re.form = NA)), c(FALSE, TRUE), ignore_attr = TRUE)
})

test_that("no argument that lme4's users know is ignored", {
  formula <- angle ~ recipe * factor(temp) + (1 | recipe:replicate)
  fit <- fit_mixed(formula, lme4::cake, coding = "treatment")
  model <- lmerTest::lmer(formula, lme4::cake)
  expect_equal(anova(fit)$`F value`, anova(model)$`F value`, tolerance = 1e-4)
  nested <- strength ~ 1 + (1 | batch / cask)
  expect_equal(ranef(fit_mixed(nested, lme4::Pastes)), ranef(lme4::lmer(nested, lme4::Pastes)), tolerance = 1e-3)

  logged <- fit_mixed(log(Reaction) ~ factor(Days) + (1 | Subject), sleepstudy)
  model <- lme4::lmer(log(Reaction) ~ factor(Days) + (1 | Subject), sleepstudy)
  profiles <- suppressMessages(list(confint(logged, ".sigma", method = "profile"), confint(model, ".sigma")))
  expect_equal(profiles[[1]], profiles[[2]], tolerance = 1e-4)
  expect_true(is.na(predict(logged, data.frame(Days = NA, Subject = "308"))))

  fit <- fit_mixed(ill ~ period + (1 | herd), cattle, binomial)
  expect_equal(tidy(fit, effects = "fixed", exponentiate = TRUE)$estimate, unname(exp(fixef(fit))))
  expect_equal(augment(fit, data = cattle, type.predict = "response")$.fitted, unname(fitted(fit)))
  skip_if_not_installed("emmeans")
  geometric <- exp(tapply(log(sleepstudy$Reaction), sleepstudy$Days, mean))
  expect_equal(tidy(marginal_means(logged, ~Days, type = "response"))$estimate, as.vector(geometric))
  expect_error(emmeans::emmeans(fit, "period", mode = "prob"), "extract_model")
})
