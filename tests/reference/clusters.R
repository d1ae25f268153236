# Values for CR2 and for averages under a design. Run in this folder: Rscript clusters.R
suppressMessages({library(clubSandwich); library(survey); library(jsonlite)})
set.seed(4)
site <- rep(1:12, c(90, 60, 45, 30, 25, 20, 18, 16, 14, 14, 14, 14)); n <- length(site)
d <- data.frame(site = site, arm = site %% 2, x = round(rnorm(n) + rnorm(12, 0, 0.6)[site], 2),
  g = sample(c("a", "b", "c"), n, TRUE), w = round(runif(n, 0.5, 3), 2), stratum = (site - 1) %/% 4)
latent <- 0.7 * d$x + 0.5 * (d$g == "b") + rnorm(12, 0, 0.4)[site] + rlogis(n)
d$y <- as.integer(latent > 0.4); d$grade <- findInterval(latent, c(-0.6, 0.9))
tight <- glm.control(epsilon = 1e-14, maxit = 200)

# clubSandwich on rows scaled by the root of their information, with the scaled scores as residuals.
corrected <- function(X, e, b, cluster, joint) {
  X <- unname(X); z <- drop(X %*% b) + e; m <- lm(z ~ 0 + X); V <- vcovCR(m, cluster, "CR2"); t <- coef_test(m, V)
  tests <- do.call(rbind, lapply(joint, function(j) Wald_test(m, constrain_zero(j), V, test = "HTZ")))
  list(estimate = unname(b), std_error = t$SE, df = t$df_Satt, p_value = t$p_Satt,
    tests = list(statistic = tests$Fstat, df_denominator = tests$df_denom, p_value = tests$p_val))
}
binary <- function(formula, link, joint) {
  m <- glm(formula, binomial(link), d, control = tight); m <- glm(formula, binomial(link), d, start = coef(m), control = tight)
  corrected(model.matrix(m) * sqrt(m$weights), residuals(m, "pearson"), coef(m), d$site, joint)
}
X <- model.matrix(~ arm + x + g, d); terms <- list(2, 3, 4:5)
found <- list(logit = binary(y ~ arm + x + g, "logit", terms), probit = binary(y ~ arm + x + g, "probit", terms),
  own_intercepts = binary(y ~ x + g + factor(site), "logit", list(2, 3:4)))
m <- lm(y ~ arm + x + g, d); found$linear <- corrected(X, residuals(m), coef(m), d$site, terms)

# With two linear predictors a case is two rows. `case` gives its design, score and information at b.
several <- function(case, b, joint) {
  for (step in 1:30) {
    rows <- lapply(seq_len(n), function(i) with(case(i, b), with(eigen(W, TRUE), {
      keep <- values > 1e-12; root <- t(vectors[, keep, drop = FALSE]); cbind(root %*% u / sqrt(values[keep]), sqrt(values[keep]) * root %*% Z) })))
    all <- do.call(rbind, rows); b <- b + qr.solve(all[, -1], all[, 1])
  }
  corrected(all[, -1], all[, 1], b, rep(d$site, sapply(rows, nrow)), joint)
}
found$multinomial <- several(function(i, b) {
  Z <- diag(2) %x% t(X[i, ]); p <- exp(drop(Z %*% b)); p <- p / (1 + sum(p))
  list(Z = Z, u = (d$grade[i] == 1:2) - p, W = diag(p) - tcrossprod(p))
}, rep(0, 10), lapply(terms, function(j) c(j, j + 5)))
found$ordinal <- several(function(i, b) {
  Z <- cbind(-rbind(X[i, -1], X[i, -1]), diag(2)); F <- plogis(drop(Z %*% b)); side <- (d$grade[i] == 0:1) - (d$grade[i] == 1:2)
  u <- side * F * (1 - F) / diff(c(0, F, 1))[d$grade[i] + 1]
  list(Z = Z, u = u, W = tcrossprod(u) - diag(u * (1 - 2 * F)))
}, c(0, 0, 0, 0, -0.5, 0.5), list(1, 2, 3:4))

# An average's influence is its derivative in a unit's weight, with the model refitted.
averages <- function(w) {
  m <- do.call(glm, list(y ~ x * arm + g, quasibinomial, d, weights = w, control = tight))
  at <- function(...) predict(m, modifyList(d, list(...)), "response"); mean <- function(v, among = TRUE) weighted.mean(v, w * among)
  slope <- dlogis(predict(m)) * (coef(m)["x"] + coef(m)["x:arm"] * d$arm)
  c(overall = mean(fitted(m)), at_arm = mean(at(arm = 1)), slope = mean(slope), slope_in_b = mean(slope, d$g == "b"),
    difference = mean(at(arm = 1) - at(arm = 0)), log_ratio = log(mean(at(arm = 1)) / mean(at(arm = 0))),
    step = mean(at(x = d$x + 2) - fitted(m)))
}
linearised <- function(unit, stratum) {
  influence <- t(sapply(unique(unit), function(k) (averages(d$w * (1 + 1e-4 * (unit == k))) - averages(d$w * (1 - 1e-4 * (unit == k)))) / 2e-4))
  totals <- data.frame(influence, stratum = stratum[!duplicated(unit)], one = 1)
  as.list(SE(svytotal(reformulate(colnames(influence)), svydesign(~1, strata = ~stratum, weights = ~one, data = totals))))
}
found$averages <- list(clusters = linearised(d$site, d$stratum), weights = linearised(seq_len(n), rep(1, n)),
  mean = unname(SE(svymean(~y, svydesign(~site, strata = ~stratum, weights = ~w, data = d)))[1]))
write_json(c(list(data = d), found), "clusters.json", digits = 12, auto_unbox = TRUE, dataframe = "columns")
