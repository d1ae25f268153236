import json
from pathlib import Path

import polars as pl
import pytest


@pytest.fixture(scope="session")
def families_r():
    folder = Path(__file__).parents[2] / "reference"
    plain, firth = (json.loads((folder / f"{name}.json").read_text("utf-8")) for name in ("families", "families_firth"))
    return plain | {"firth": firth}


@pytest.fixture(scope="session")
def travellers(families_r):
    return pl.DataFrame(families_r["data"], strict=False)
