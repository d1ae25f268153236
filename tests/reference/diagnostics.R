# Values for the diagnostics, on the data of binary.json. Run in this folder: Rscript diagnostics.R
suppressMessages({library(survey); library(splines)})
d <- as.data.frame(jsonlite::read_json("binary.json", simplifyVector = TRUE)$data)
tight <- glm.control(epsilon = 1e-14, maxit = 200)
m <- glm(y ~ x + z + b + g, binomial, d, control = tight)

quartile <- cut(d$z, quantile(d$z), include.lowest = TRUE)
by_quartile <- coef(summary(glm(y ~ quartile + x + b + g, binomial, d, control = tight)))[2:4, ]
quartiles <- list(n = as.vector(table(quartile)), mean = as.vector(tapply(d$z, quartile, mean)),
  estimate = unname(by_quartile[, 1]), std_error = unname(by_quartile[, 2]))

# Group k ends at the first prediction whose cumulative weight reaches k / groups of the total.
risk_groups <- function(p, w, groups) {
  share <- cumsum(w[order(p)]) / sum(w)
  findInterval(p, sapply(seq_len(groups - 1) / groups, function(k) sort(p)[which(share >= k - 1e-12)[1]]), left.open = TRUE)
}
p <- fitted(m)
bin <- risk_groups(p, rep(1, nrow(d)), 16)
per_bin <- function(values, f) as.vector(tapply(values, bin, f))
binned <- list(n = per_bin(p, length), predicted = per_bin(p, mean), residual = per_bin(d$y - p, mean),
  limit = qnorm(0.975) * sqrt(per_bin(p * (1 - p), sum)) / per_bin(p, length))

cells <- lapply(c("b", "g"), function(name) chisq.test(xtabs(d$f ~ d$y + d[[name]])))
frequencies <- sapply(c("observed", "expected"), function(part) unlist(lapply(cells, function(each) as.vector(each[[part]]))), simplify = FALSE)

pearson <- function(m) {
  statistic <- sum(residuals(m, "pearson")^2)
  list(dispersion = statistic / m$df.residual, statistic = statistic, df = m$df.residual,
    p_value = pchisq(statistic, m$df.residual, lower.tail = FALSE))
}
pooled <- aggregate(cbind(events, f) ~ g + h + b, d, sum)
trials <- glm(cbind(events, f - events) ~ g + h + b, binomial, pooled, control = tight)
cut_up <- aggregate(cbind(y, n = 1) ~ I(z > 4) + b + h, d, sum)
by_pattern <- glm(cbind(y, n - y) ~ `I(z > 4)` + b + h, binomial, cut_up, control = tight)
patterns <- list(statistic = c(pearson(by_pattern)$statistic, deviance(by_pattern)), df = rep(by_pattern$df.residual, 2))

# The working score test of the added columns. Its degrees of freedom leave each unit's product with itself out of the
# sum of squared design effects. The design variance is that of svytotal.
score_test <- function(model, design, added, units, df) {
  w <- weights(design); p <- fitted(model); v <- w * p * (1 - p)
  own <- svd(sqrt(v) * lm.wfit(model.matrix(model), as.matrix(added), v)$residuals)
  scores <- own$u[, own$d > 1e-7 * own$d[1], drop = FALSE] / sqrt(v) * (model$y - p)
  total <- svytotal(scores, design); V <- vcov(total)
  effective <- min(sum(diag(V))^2 / (sum(V^2) - sum(rowSums(rowsum(w * scores, units)^2)^2)), ncol(scores))
  if (effective < 0) effective <- ncol(scores)
  f <- sum(coef(total)^2) / sum(diag(V))
  list(statistic = if (is.finite(df)) f else f * effective, df = effective, p_value = pf(f, effective, effective * df, lower.tail = FALSE))
}
under <- function(design, units, df) {
  model <- svyglm(y ~ x + z + b + g, design, family = quasibinomial, control = tight)
  groups <- model.matrix(~ factor(risk_groups(fitted(model), weights(design), 5)))
  list(fit = score_test(model, design, groups, units, df), link = score_test(model, design, predict(model)^2, units, df),
    spline = score_test(model, design, ns(d$z, 3), units, df), box_tidwell = score_test(model, design, d$z * log(d$z), units, df))
}
designs <- list(weights = under(svydesign(~1, weights = ~w, data = d), seq_len(nrow(d)), Inf),
  survey = under(svydesign(~psu, strata = ~stratum, weights = ~w, data = d), d$psu, 28))

# The sum of neighbouring products of y - p, against its mean and variance from the residuals' full covariance.
v <- p * (1 - p); X <- model.matrix(m); covariance <- diag(v) - (v * X) %*% vcov(m) %*% t(v * X)
r <- d$y - p; n <- nrow(d)
serial <- (sum(r[-1] * r[-n]) - sum(covariance[cbind(2:n, 1:(n - 1))])) / sqrt(sum(v[-1] * v[-n]))

jsonlite::write_json(list(quartiles = quartiles, binned = binned, frequencies = frequencies, overdispersion = pearson(trials),
  patterns = patterns, designs = designs, serial_z = serial), "diagnostics.json", digits = 12, auto_unbox = TRUE)
