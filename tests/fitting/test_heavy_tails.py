"""Estimates, limits and tests under heavy tails and far values, judged by an independent optimiser."""

from dataclasses import dataclass

import numpy as np
import polars as pl
import pytest
from scipy import optimize, special, stats
from sklearn.datasets import load_iris

import ogive

CRITICAL = special.chdtri(1, 0.05)
KINDS = ("lognormal", "pareto", "t", "far", "two far", "interaction", "tiny")
LOG_TAILS = {
    "logit": lambda eta: (special.log_expit(-eta), special.log_expit(eta)),
    "probit": lambda eta: (special.log_ndtr(-eta), special.log_ndtr(eta)),
    "cloglog": lambda eta: (-np.exp(np.minimum(eta, 300)), stats.gumbel_l.logcdf(eta.clip(-700, 300))),
    "loglog": lambda eta: LOG_TAILS["cloglog"](-eta)[::-1],
}
LOG_DENSITIES = {
    "logit": lambda eta: special.log_expit(eta) + special.log_expit(-eta),
    "probit": lambda eta: -(eta**2 + np.log(2 * np.pi)) / 2,
    "cloglog": lambda eta: np.minimum(eta, 300) - np.exp(np.minimum(eta, 300)),
    "loglog": lambda eta: LOG_DENSITIES["cloglog"](-eta),
}


def simulate(kind, levels, seed, rows=60):
    rng = np.random.default_rng([seed, KINDS.index(kind)])
    size = (5 * levels if kind == "tiny" else rows, 2 if levels == 2 else 1)
    tails = {"lognormal": rng.lognormal(0, 2, size), "pareto": rng.pareto(1, size), "t": rng.standard_t(1.5, size)}
    x = tails.get(kind, rng.normal(size=size))
    if kind == "interaction":
        x = np.c_[tails["lognormal"][:, 0], tails["lognormal"][:, 0] * rng.integers(2, size=rows)]
    latent = (x - np.median(x, axis=0)) @ rng.normal(0, 0.4, x.shape[1]) + rng.logistic(size=len(x))
    if "far" in kind:
        x[0, 0] = 99999
    if kind == "two far":
        x[1, -1] = -999
    return x, np.searchsorted(np.quantile(latent, np.arange(1, levels) / levels), latent)


@dataclass
class Surface:
    """The log-likelihood, penalised or not, for each row of a matrix of parameters."""

    x: np.ndarray
    y: np.ndarray
    family: str
    link: str
    method: str

    def fit(self):
        data = {"y": self.y} | {f"x{k}": column for k, column in enumerate(self.x.T)}
        return ogive.fit("y ~ .", data, family=self.family, link=self.link, method=self.method)

    def __call__(self, points):
        design, weights = np.c_[np.ones(len(self.x)), self.x], None
        if self.family == "ordinal":
            low, high = (points[:, k, None] - points[:, :-2] @ self.x.T for k in (-2, -1))
            between = special.log_expit(high) + special.log_expit(-low) + np.log(-np.expm1(low - high))
            logs = [special.log_expit(low), between, special.log_expit(-high)]
        elif self.family == "multinomial":
            first, second = (half @ design.T for half in np.hsplit(points, 2))
            p = np.exp(logs := special.log_softmax([0 * first, first, second], axis=0))
            weights = [[p[1] * (p[0] + p[2]), -p[1] * p[2]], [-p[1] * p[2], p[2] * (p[0] + p[1])]]
        else:
            logs = LOG_TAILS[self.link](eta := points @ design.T)
            weights = [[np.exp(2 * LOG_DENSITIES[self.link](eta) - logs[0] - logs[1]) * (np.abs(eta) < 200)]]
        values = np.choose(self.y, logs).sum(axis=1)
        if self.method == "firth":
            information = np.block([[(design.T * each[:, None]) @ design for each in row] for row in weights])
            values += np.linalg.slogdet(information)[1] / 2
        return np.where(np.isfinite(values), values, -1e300)

    def highest(self, table, position=None, value=None):
        """The best of many starts after differential evolution, with one parameter held at a value if given."""
        rng, estimate = np.random.default_rng(0), table["estimate"].to_numpy()
        scales = np.where(rng.random((40, 1)) < 0.5, table["std_error"].to_numpy(), 0.5)
        starts = estimate * rng.choice([0, 1, 1, 2], (40, 1)) + scales * rng.normal(size=(40, len(estimate)))
        starts = np.where(rng.random(starts.shape) < 0.1, starts * 1e-4, starts)
        if position is not None:
            starts = np.delete(starts, position, axis=1)

        def depth(points):
            return -self(points.T if position is None else np.insert(points.T, position, value, axis=1))

        reach = 10 * np.abs(starts).max(axis=0)
        settings = {"init": starts, "maxiter": 40, "tol": 0, "polish": False, "updating": "deferred", "seed": 0}
        with np.errstate(all="ignore"):
            return -optimize.differential_evolution(depth, np.c_[-reach, reach], vectorized=True, **settings).fun


MODELS = [
    *(("binary", link, method) for link in LOG_TAILS for method in ("ml", "firth")),
    *(("multinomial", "logit", method) for method in ("ml", "firth")),
    ("ordinal", "logit", "ml"),
]


@pytest.mark.parametrize(("family", "link", "method"), MODELS)
def test_nothing_beats_an_estimate_or_a_profile(family, link, method):
    shortfalls = []
    for number, kind in enumerate(KINDS):
        seed = MODELS.index((family, link, method))
        surface = Surface(*simulate(kind, 2 if family == "binary" else 3, seed), family, link, method)
        try:
            table = surface.fit().coefficients("profile")
        except ogive.SeparationError:
            continue
        assert ((table["conf_low"] > 0) | (table["conf_high"] < 0)).to_list() == (table["p_value"] < 0.05).to_list()
        with np.errstate(all="ignore"):
            (top,) = surface(table["estimate"].to_numpy()[None])
        assert surface.highest(table) < top + 1e-6, kind
        position = 0 if family == "ordinal" else 1 + (seed + number) % 2
        row = table.to_dicts()[position]
        for value, expected in ((row["conf_low"], CRITICAL), (row["conf_high"], CRITICAL), (0, row["statistic"] ** 2)):
            shortfalls.append(2 * (top - surface.highest(table, position, value)) - expected)
    assert min(shortfalls) > -1e-4
    # The judge itself fails to reach the top now and then.
    assert np.mean(np.array(shortfalls) < 1e-2) > 0.75


@pytest.mark.parametrize("copies", [1, 4, 300])
def test_a_large_fit_gets_past_far_cases_that_agree_with_it(copies):
    rng = np.random.default_rng(copies)
    x = rng.normal(size=3000)
    data = pl.DataFrame({"y": rng.binomial(1, special.expit(0.5 * x)), "x": x, "z": rng.normal(size=3000)})
    far = data.head(copies).with_columns(y=pl.lit(1, pl.Int64), x=99999.0)
    without, within = (ogive.fit("y ~ x + z", each, method="firth") for each in (data, pl.concat([far, data])))
    for name in ("estimate", "conf_low", "conf_high"):
        assert within.coefficients("profile")[name].to_list() == pytest.approx(
            without.coefficients("profile")[name].to_list(), abs=1e-5
        )


@pytest.mark.parametrize("method", ["ml", "firth"])
def test_every_kind_of_odds_ratio_agrees_with_its_p_value(method):
    for seed in range(6):
        x, y = simulate("two far", 2, seed, rows=120)
        model = ogive.fit("y ~ x * g + z", {"y": y, "x": x[:, 0], "z": x[:, 1], "g": list("abc") * 40}, method=method)
        tables = (
            model.odds_ratios(per={"x": -2}),
            model.odds_ratios("x", values=[0, 1]),
            model.odds_ratios("g", at={"x": [0, 2]}, pairwise=True),
            model.crude(),
        )
        for row in (row for table in tables for row in table.to_dicts()):
            assert row["conf_low"] <= row["odds_ratio"] <= row["conf_high"]
            assert (row["conf_low"] > 1 or row["conf_high"] < 1) == (row["p_value"] < 0.05)


def test_firths_method_converges_on_separated_species():
    x, y = load_iris(return_X_y=True)
    rng = np.random.default_rng(0)
    for _ in range(12):
        rows = np.concatenate([50 * level + rng.permutation(50)[: rng.integers(5, 30)] for level in range(3)])
        surface = Surface(x[rows][:, rng.permutation(4)[:2]], y[rows], "multinomial", "logit", "firth")
        table = surface.fit().coefficients("profile")
        assert (table["conf_low"] < table["conf_high"]).all(ignore_nulls=False)
        assert surface.highest(table) < surface(table["estimate"].to_numpy()[None])[0] + 1e-6
