"""How often check() is right. This counts, and times nothing."""

from collections import Counter
from contextlib import suppress

import numpy as np
from harness import heading, row
from scipy.special import expit

import ogive


def _sound(rng, rows, intercept, curve=0.0):
    x = rng.normal(size=rows)
    data = {"x": x, "z": rng.gamma(4, size=rows) + x, "b": rng.integers(2, size=rows), "g": rng.integers(3, size=rows)}
    eta = intercept + 0.8 * x + 0.2 * (data["z"] - 4) + 0.5 * data["b"] + 0.3 * (data["g"] == 1) + curve * (x**2 - 1)
    return data | {"y": rng.random(rows) < expit(eta)}


def _twin(rng):
    data = _sound(rng, 1000, -0.5)
    return data | {"z": data["x"] + rng.normal(0, 0.1, 1000)}


def _miscoded(rng):
    data = _sound(rng, 1000, -0.5)
    data["x"][0], data["y"][0] = 99, False
    return data


def _problems(data):
    """The assumptions judged a problem; None if the model has no estimate."""
    with suppress(ogive.SeparationError, ogive.DataError):
        table = ogive.fit("y ~ x + z + b + factor(g)", data).check()
        return {name for name, verdict in zip(table["assumption"], table["verdict"]) if verdict == "problem"}
    return None


def false_alarms():
    heading("Verdicts of check()", "Data", "Rows", "Data sets", "With a problem", "Mostly")
    for rows, draws in ((100, 1000), (1000, 1000), (10_000, 400), (100_000, 200)):
        for name, intercept in (("right model, 45% events", -0.6), ("right model, 5% events", -3.8)):
            rng = np.random.default_rng(rows)
            found = [_problems(_sound(rng, rows, intercept)) for _ in range(draws)]
            alarms = [each - {"sample size"} for each in found if each is not None]
            worst = Counter(name for each in alarms for name in each).most_common(1)
            row(
                name,
                f"{rows:,}",
                f"{len(alarms):,}",
                f"{np.mean([*map(bool, alarms)]):.1%}",
                worst[0][0] if worst else "",
            )
    planted = (
        ("a curve of 0.5·x²", "linearity", lambda rng: _sound(rng, 1000, -0.5, curve=0.5)),
        ("two predictors with r = .995", "collinearity", _twin),
        ("one x of 99 with the wrong outcome", "influence", _miscoded),
    )
    for name, assumption, draw in planted:
        rng = np.random.default_rng(2)
        row(name, "1,000", 500, f"{np.mean([assumption in _problems(draw(rng)) for _ in range(500)]):.1%}", assumption)
