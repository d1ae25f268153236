"""ogive's readers against the libraries under them, on clean files."""

import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
import pyreadstat
from harness import heading, row, seconds

from ogive.data import open_data

MODEL_COLUMNS = ["outcome", "x0", "x1", "x2", "visits", "region"]


def table(rows: int, digits: int) -> pl.DataFrame:
    random = np.random.default_rng(1)
    return pl.DataFrame(
        {
            "outcome": random.integers(0, 2, rows),
            **{f"x{j}": random.normal(50, 10, rows).round(digits) for j in range(16)},
            "visits": random.poisson(4, rows),
            "region": pl.Series(["north", "south", "east", "west"]).gather(random.integers(0, 4, rows)),
        }
    )


def best_times(calls: list[Callable[[], object]], repeats: int) -> list[float]:
    """The calls take turns, so that a busy spell on the machine falls on all of them."""
    best = [float("inf")] * len(calls)
    for _ in range(repeats):
        for position, call in enumerate(calls):
            start = time.perf_counter()
            result = call()
            best[position] = min(best[position], time.perf_counter() - start)
            del result
    return best


def load(path: Path, columns: list[str] | None) -> object:
    return open_data(path).load(columns)


def reading():
    cases = [
        ("data.csv", 6_000_000, 6, pl.DataFrame.write_csv, "polars", pl.read_csv, "columns"),
        ("data.parquet", 8_500_000, 15, pl.DataFrame.write_parquet, "polars", pl.read_parquet, "columns"),
        (
            "data.sav",
            1_000_000,
            6,
            partial(pyreadstat.write_sav, variable_value_labels={"outcome": {0: "no", 1: "yes"}}),
            "pyreadstat",
            partial(pyreadstat.read_sav, output_format="polars"),
            "usecols",
        ),
    ]
    heading("Reading", "File", "Rows", "Columns", "ogive", "Library", "Time over the library's")
    for name, rows, digits, write, library, peer, keyword in cases:
        with tempfile.TemporaryDirectory() as folder:
            write(table(rows, digits), path := Path(folder, name))
            for columns in (None, MODEL_COLUMNS):
                theirs, ours = best_times([partial(peer, path, **{keyword: columns}), partial(load, path, columns)], 3)
                file, chosen = (
                    f"{path.suffix[1:]}, {path.stat().st_size / 1e6:,.0f} MB",
                    len(columns) if columns else "all",
                )
                row(file, f"{rows:,}", chosen, seconds(ours), f"{library} {seconds(theirs)}", f"{ours / theirs:.2f}")
