"""The data set behind `ogive demo`.

anes96.csv holds 944 respondents of the 1996 American National Election Study (electionstudies.org), in the
public-domain extract that statsmodels distributes, with columns renamed and education grouped.
"""

from dataclasses import replace
from pathlib import Path

import polars as pl

from ogive.data import Dataset, read

CREDIT = "Data: The American National Election Studies, 1996 (electionstudies.org); public domain."
_LABELS = {
    "vote": "Expected vote",
    "age": "Age in years",
    "education": "Education",
    "income": "Income band (1-24)",
    "ideology": "Conservatism (1-7)",
    "party": "Party identification",
    "tv_news": "TV news, days a week",
    "population": "Town size in thousands",
}
_ORDERS = {
    "education": ("high school or less", "some college", "degree"),
    "party": ("Democrat", "Independent", "Republican"),
}


def demo_data() -> Dataset:
    """The expected votes of 944 respondents in the 1996 US presidential election, with their backgrounds."""
    found = read(Path(__file__).with_name("anes96.csv"))
    frame = found.frame.with_columns(pl.col(name).cast(pl.Enum(levels)) for name, levels in _ORDERS.items())
    return Dataset(frame, replace(found.metadata, labels=_LABELS))
