# Type 3 tests, categories with one case, and Firth's estimates on hard data. Run in this folder: Rscript peaks.R
set.seed(7)
n <- 240
d <- data.frame(a = sample(c("p", "q", "r"), n, TRUE), b = sample(c("u", "v"), n, TRUE), c = sample(c("k", "l", "m"), n, TRUE),
  x = round(rnorm(n), 2), z = round(rnorm(n), 2))
d$y <- rbinom(n, 1, plogis(0.4 + 0.5 * d$x + (d$a == "q") * (d$b == "v") - 0.5 * (d$c == "l")))
d$grade <- replace(findInterval(d$x + rlogis(n), c(-0.5, 0.8)) * 2, which.min(abs(d$x - 0.2)), 1)

options(contrasts = c("contr.sum", "contr.poly"))
formulas <- c("0 + a * b", "0 + a + b + x", "0 + x + b * a", "0 + a * b * c", "0 + a + b * c", "0 + a * x + b", "0 + a / b",
  "a:x + b:x", "a * b * x", "a + a:b + c", "0 + c + a + a:b", "a * b + z")
type_3 <- lapply(setNames(nm = formulas), function(right) {
  m <- glm(as.formula(paste("y ~", right)), binomial, d, control = list(epsilon = 1e-13))
  lr <- car::Anova(m, type = 3)
  wald <- car::Anova(m, type = 3, test.statistic = "Wald")
  list(lr = I(lr[["LR Chisq"]]), df = I(lr$Df), wald = I(wald[rownames(lr), "Chisq"]))
})

ordered <- ordinal::clm(factor(grade) ~ x, data = d, control = list(gradTol = 1e-10))
unordered <- nnet::multinom(factor(grade) ~ x, d, reltol = 1e-15, maxit = 1000, trace = FALSE)

# The events lie on a skewed predictor's far side, so a false peak near a slope of 0 comes first.
skewed <- data.frame(x = c(round(rlnorm(119), 2), 900))
skewed$y <- rbinom(120, 1, plogis(-1.5 + 0.6 * skewed$x))
firth <- glm(y ~ x, binomial, skewed, method = brglm2::brglmFit, type = "MPL_Jeffreys", start = c(-1.5, 0.6), epsilon = 1e-12)

jsonlite::write_json(list(data = d, type_3 = type_3, ordinal = unname(c(ordered$beta, ordered$alpha)),
  multinomial = c(t(coef(unordered))), skewed = skewed, firth = unname(coef(firth))), "peaks.json", digits = 12, dataframe = "columns")
