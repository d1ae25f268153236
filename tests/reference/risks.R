# Values for modified Poisson regression. Run in this folder: Rscript risks.R
suppressMessages({library(survey); library(clubSandwich)})
set.seed(31)
n <- 300
d <- data.frame(x = round(rnorm(n), 2), g = sample(c("a", "b", "c"), n, TRUE), w = round(runif(n, 0.5, 4), 2),
  stratum = rep(1:3, each = 100), psu = rep(1:15, each = 20))
d$y <- rbinom(n, 1, plogis(-0.6 + 1.3 * d$x + 0.7 * (d$g == "b")))
exact <- list(epsilon = 1e-14, maxit = 100)
estimates <- function(m) list(estimate = unname(coef(m)), std_error = unname(sqrt(diag(vcov(m)))))
by_design <- function(...) svyglm(y ~ x + g, svydesign(..., data = d), family = quasipoisson, control = exact)

robust <- suppressWarnings(by_design(~1))
plain <- glm(y ~ x + g, poisson, d, control = exact)
# CR2 is defined on rows scaled by the root of their working weights.
scaled <- model.matrix(plain) * sqrt(fitted(plain))
working <- drop(scaled %*% coef(plain)) + residuals(plain, "pearson")
clustered <- coef_test(lm(working ~ 0 + scaled), "CR2", cluster = d$psu)
new <- data.frame(x = c(-1, 3), g = c("a", "b"))
link <- predict(robust, new)
values <- list(
  data = d,
  robust = estimates(robust),
  design = estimates(by_design(~psu, strata = ~stratum, weights = ~w)),
  clustered = list(std_error = clustered$SE, df = clustered$df_Satt, p_value = clustered$p_Satt),
  predict = list(estimate = exp(c(coef(link))), conf_low = exp(confint(link)[, 1]), conf_high = exp(confint(link)[, 2])),
  above_one = sum(fitted(plain) > 1),
  influence = lapply(list(leverage = hatvalues(plain), residual_pearson = residuals(plain, "pearson"),
    residual_deviance = residuals(plain), residual_studentized = rstudent(plain), cooks_d = cooks.distance(plain)),
    function(each) signif(unname(each), 8))
)
jsonlite::write_json(values, "risks.json", digits = NA, auto_unbox = TRUE, dataframe = "columns")
