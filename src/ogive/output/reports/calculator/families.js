// Each link and family under its name in Python. No other script tells them apart.

const normalDensity = (z) => Math.exp((-z * z) / 2) / Math.sqrt(2 * Math.PI);

// Taylor's series near the centre, and Laplace's continued fraction in the tails.
function normal(z) {
  if (Math.abs(z) < 3) {
    let total = 0;
    for (let term = z, k = 3; total + term !== total; term *= (z * z) / k, k += 2) total += term;
    return 0.5 + normalDensity(z) * total;
  }
  let fraction = Math.abs(z);
  for (let k = 120; k > 0; k--) fraction = Math.abs(z) + k / fraction;
  return z < 0 ? normalDensity(z) / fraction : 1 - normalDensity(z) / fraction;
}

// Each link's lower tail, upper tail and density.
const expit = (x) => 1 / (1 + Math.exp(-x));
const cloglog = [(x) => -Math.expm1(-Math.exp(x)), (x) => Math.exp(-Math.exp(x)), (x) => Math.exp(x - Math.exp(x))];
const LINKS = {
  logit: [expit, (x) => expit(-x), (x) => expit(x) * expit(-x)],
  probit: [normal, (x) => normal(-x), normalDensity],
  cloglog,
  loglog: [(x) => cloglog[1](-x), (x) => cloglog[0](-x), (x) => cloglog[2](-x)],
  log: [Math.exp, (x) => -Math.expm1(x), Math.exp],
};
const [lower, upper, density] = LINKS[data.link];

const around = (centre, half) => [centre, centre - half, centre + half];

// Limits on the logit scale, from each outcome's probability and its derivatives in the linear predictors.
function withLimits(outcomes, margin) {
  return outcomes.map(([p, slopes], j) => {
    const others = sum(outcomes.filter((_, k) => k !== j).map(([each]) => each));
    const half = p && others ? margin(slopes) / (p * others) : 0;
    return around(Math.log(p) - Math.log(others), half).map(expit);
  });
}

// Each reported probability with its limits. `margin` gives half the interval of a function with the given slopes.
const FAMILIES = {
  binary(eta, margin) {
    return [around(eta[0], margin([1])).map(lower)];
  },
  multinomial(eta, margin) {
    const top = Math.max(0, ...eta);
    const odds = [0, ...eta].map((value) => Math.exp(value - top));
    const p = odds.map((value) => value / sum(odds));
    return withLimits(p.map((own, j) => [own, eta.map((_, k) => own * (Number(j === k + 1) - p[k + 1]))]), margin);
  },
  ordinal(eta, margin) {
    if (eta.some((value, k) => value > eta[k - 1])) {
      throw new Refusal("At these values the cumulative probabilities cross, so the model gives no prediction.");
    }
    const below = [0, ...eta.map((value) => lower(-value)), 1];
    const above = [1, ...eta.map((value) => upper(-value)), 0];
    const outcomes = data.outcomes.map((_, j) => [
      below[j] > 0.5 ? above[j] - above[j + 1] : below[j + 1] - below[j],
      eta.map((value, k) => density(-value) * (Number(j === k + 1) - Number(j === k))),
    ]);
    return withLimits(outcomes, margin);
  },
};
