# Values for expressions that meet missing values. Run in this folder: Rscript missing.R
set.seed(31)
n <- 200
holes <- function(x, share) replace(x, runif(n) < share, NA)
d <- data.frame(y = rbinom(n, 1, 0.4), age = holes(sample(20:79, n, TRUE), 0.03), smoker = holes(rbinom(n, 1, 0.5), 0.05),
  cigs = holes(sample(1:40, n, TRUE), 0.1), g = holes(sample(c("a", "b", "c"), n, TRUE), 0.2),
  glucose = holes(round(rnorm(n, 110, 20)), 0.3), diabetes = holes(rbinom(n, 1, 0.2), 0.1))
d$cigs[which(d$smoker == 0)] <- NA
formulas <- c(
  "y ~ age + I(smoker == 1 & cigs >= 20)",
  "I(glucose >= 126 | diabetes == 1) ~ age",
  "y ~ age * is.na(glucose) + is.na(g)",
  "y ~ I(!(g == 'a' | diabetes == 1)) + I(age * (smoker & cigs > 10))",
  "y ~ age + offset(0.5 * (glucose > 120 & smoker == 1))",
  "cbind(y + (smoker == 1 & cigs > 5), 2 - (glucose > 100 | diabetes == 1)) ~ age",
  "y ~ smoker + I(cigs^smoker)",
  "y ~ I(is.na(glucose) | glucose > 110) + I(is.na(cigs + age))")
fits <- lapply(formulas, function(text) {
  m <- glm(as.formula(text), binomial, d, control = list(epsilon = 1e-14, maxit = 100))
  list(formula = text, rows = as.integer(rownames(m$model)), estimate = unname(coef(m)),
    std_error = unname(sqrt(diag(vcov(m)))), predicted = unname(predict(m, d, type = "response")))
})
writeLines(jsonlite::toJSON(list(data = as.list(d), fits = fits), digits = 9, na = "null", auto_unbox = TRUE), "missing.json")
