import json
from pathlib import Path

import polars as pl
import pytest


@pytest.fixture(scope="package")
def r():
    """R's values, from reference/tabulation.R."""
    return json.loads((Path(__file__).parents[2] / "reference" / "tabulation.json").read_text(encoding="utf-8"))


@pytest.fixture(scope="package")
def data(r):
    return pl.DataFrame(r["data"], strict=False)


@pytest.fixture(scope="package")
def expanded(data):
    """One row for each of the cases that the column f counts."""
    return data[[row for row, count in enumerate(data["f"]) for _ in range(count)]]
