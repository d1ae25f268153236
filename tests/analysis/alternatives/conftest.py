import json
from numbers import Real
from pathlib import Path

import polars as pl
import pytest


@pytest.fixture(scope="session")
def r():
    return json.loads((Path(__file__).parents[2] / "reference" / "neighbours.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="session")
def people(r):
    return pl.DataFrame(r["data"], strict=False)


@pytest.fixture(scope="session")
def expanded(people):
    """One row for each of the `f` cases in a row."""
    return people.select(pl.all().gather(pl.int_range(pl.len()).repeat_by("f").explode()))


@pytest.fixture(scope="session")
def agrees():
    def check(table, expected, rel=1e-7):
        for name, values in expected.items():
            values = values if isinstance(values, list) else [values]
            close = [pytest.approx(each, rel=rel, abs=1e-9) if isinstance(each, Real) else each for each in values]
            assert table[name].to_list() == close, name

    return check


@pytest.fixture(scope="session")
def same(agrees):
    return lambda one, other: agrees(one, other.to_polars().to_dict(as_series=False))
