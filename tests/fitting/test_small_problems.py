"""Every small random problem is either fitted right or separated, by the judgement of code that shares none of ours."""

import numpy as np
import pytest
from scipy import optimize, special

import ogive


def problem(seed, levels):
    rng = np.random.default_rng(seed)
    rows, width = rng.integers(3 * levels, 12 * levels), rng.integers(1, 4)
    x = rng.integers(-2, 3, (rows, width)).astype(float) if seed % 2 else rng.normal(size=(rows, width)).round(2)
    y = np.searchsorted(
        np.linspace(-1, 1, levels + 1)[1:-1] * 2, x @ rng.normal(0, 1.5, width) + rng.logistic(size=rows)
    )
    return np.c_[np.ones(rows), x], y


def margins(family, x, y, levels):
    """Rows m for which every case's probability rises along a direction d if all m·d ≥ 0."""
    unit = np.eye(levels)
    if family != "ordinal":
        return np.array(
            [np.kron((unit[own] - unit[k])[1:], row) for row, own in zip(x, y) for k in range(levels) if k != own]
        )
    upper = [np.r_[-row[1:], unit[own, :-1]] for row, own in zip(x, y) if own < levels - 1]
    return np.array(upper + [np.r_[row[1:], -unit[own - 1, :-1]] for row, own in zip(x, y) if own])


def is_separated(rows):
    return -optimize.linprog(-rows.sum(axis=0), -rows, np.zeros(len(rows)), bounds=(-1, 1)).fun > 1e-6


def probabilities(family, x, beta):
    if family != "ordinal":
        return special.softmax(np.c_[np.zeros(len(x)), x @ beta.reshape(-1, x.shape[1]).T], axis=1)
    slopes, thresholds = np.split(beta, [x.shape[1] - 1])
    return np.diff(1 / (1 + np.exp((x[:, 1:] @ slopes)[:, None] - thresholds)), prepend=0, append=1)


def log_likelihood(family, x, y, beta):
    return np.log(probabilities(family, x, beta)[np.arange(len(y)), y]).sum()


def assert_at_the_maximum(family, x, y, model):
    beta = model.coefficients()["estimate"].to_numpy()
    covariance = model.covariance().to_polars()[:, -len(beta) :].to_numpy()
    # Along these directions a right covariance makes the curvature the identity.
    directions, step = np.linalg.cholesky(covariance).T, 1e-4
    top = log_likelihood(family, x, y, beta)
    up, down = (np.array([log_likelihood(family, x, y, beta + s * each) for each in directions]) for s in (step, -step))
    assert np.abs(up - down).max() / (2 * step) < 1e-5
    assert (2 * top - up - down) / step**2 == pytest.approx(1, abs=1e-3)


@pytest.mark.parametrize(
    ("family", "levels", "count"), [("binary", 2, 2000), ("multinomial", 3, 500), ("ordinal", 3, 500)]
)
def test_a_fit_or_a_confirmed_separation(family, levels, count):
    outcomes = []
    for seed in range(count):
        x, y = problem(seed, levels)
        if np.bincount(y, minlength=levels).min() < 2 or np.linalg.matrix_rank(x) < x.shape[1]:
            continue
        data = {"y": y} | {f"x{k}": column for k, column in enumerate(x.T[1:])}
        outcomes.append(is_separated(margins(family, x, y, levels)))
        if outcomes[-1]:
            with pytest.raises(ogive.SeparationError):
                ogive.fit("y ~ .", data, family=family)
        else:
            assert_at_the_maximum(family, x, y, ogive.fit("y ~ .", data, family=family))
    assert min(sum(outcomes), len(outcomes) - sum(outcomes)) > count / 50


def test_firth_maximises_the_penalised_likelihood_whether_separated_or_not():
    def penalised(beta, x, y):
        p = special.expit(x @ beta)
        return log_likelihood("binary", x, y, beta) + np.linalg.slogdet(x.T * (p * (1 - p)) @ x)[1] / 2

    for seed in range(300):
        x, y = problem(seed, 2)
        if len(set(y)) == 2 and np.linalg.matrix_rank(x) == x.shape[1]:
            model = ogive.fit("y ~ .", {"y": y} | {f"x{k}": each for k, each in enumerate(x.T[1:])}, method="firth")
            beta = model.coefficients()["estimate"].to_numpy()
            assert np.abs(optimize.approx_fprime(beta, penalised, 1e-7, x, y)).max() < 1e-4


@pytest.mark.parametrize("method", ["ml", "firth"])
def test_profile_limits_are_where_the_likelihood_has_fallen_enough(method):
    def height(beta, x, y):
        eta = x @ beta
        penalty = np.linalg.slogdet(x.T * (special.expit(eta) * special.expit(-eta)) @ x)[1] / 2
        return special.log_expit(eta * (2 * y - 1)).sum() + (penalty if method == "firth" else 0)

    def profile(value, x, y, beta):
        def fall(rest):
            return height(beta, x, y) - height(np.r_[rest, value], x, y)

        starts = (beta[:-1], beta[:-1] * value / beta[-1] if abs(beta[-1]) > 0.1 else 0 * beta[:-1])
        with np.errstate(all="ignore"):
            return 2 * np.nanmin([optimize.minimize(fall, start).fun for start in starts])

    falls = []
    for x, y in (problem(seed, 2) for seed in range(150)):
        if len(set(y)) == 2 and np.linalg.matrix_rank(x) == x.shape[1]:
            if method == "ml" and is_separated(margins("binary", x, y, 2)):
                continue
            model = ogive.fit("y ~ .", {"y": y} | {f"x{k}": each for k, each in enumerate(x.T[1:])}, method=method)
            table = model.coefficients("profile")
            falls += [profile(table[end][-1], x, y, table["estimate"].to_numpy()) for end in ("conf_low", "conf_high")]
    # The search here may land on a lower peak of Firth's likelihood, but never on a higher one than ours.
    assert min(falls) > special.chdtri(1, 0.05) - 1e-4
    assert np.mean(np.abs(np.array(falls) - special.chdtri(1, 0.05)) > 1e-4) <= (0.03 if method == "firth" else 0)
