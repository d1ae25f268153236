"""Text columns that are compared with each other, as in I(home == work), reduced to which of them are equal.

Such partners share their categories: the texts that the formula names, then one for each partner. A case's unnamed
text takes the category of the first partner that has it.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ogive.common.arrays import Floats
from ogive.formulas.encoding.columns import Column, number_text


def as_partners(columns: Sequence[Column], named: Sequence[str]) -> dict[str, Column]:
    """The columns with their shared categories."""
    names = tuple(column.name for column in columns)
    unnamed = [f"(text {number})" for number in range(1, len(columns) + 1)]
    shared = {}
    for column in columns:
        labels = {column.code(value): label for value, label in column.value_labels.items()}
        coded = {float(position): labels[text] for position, text in enumerate(named) if text in labels}
        shared[column.name] = replace(
            column, categories=(*named, *unnamed), value_labels=coded, ordered=False, partners=names
        )
    return shared


def numbered(texts: Sequence[str], column: Column, seen: dict[str, int]) -> Floats:
    """A number for each text: its category if it is named, and else a higher one, which `seen` keeps for it."""
    named = len(column.categories) - len(column.partners)
    found = (column.find(text) for text in texts)
    return np.array(
        [
            value if value is not None and value < named else named + seen.setdefault(text, len(seen))
            for text, value in zip(texts, found)
        ],
        dtype=float,
    )


def by_equality(numbers: Mapping[str, Floats], column: Column) -> dict[str, Floats]:
    """Each partner's categories, from the numbers of its texts."""
    named = len(column.categories) - len(column.partners)
    stack = np.array([numbers[name] for name in column.partners])
    return {name: np.where(own >= named, named + (stack == own).argmax(axis=0), own) for name, own in numbers.items()}


def replay_partners(cells: Mapping[str, pl.Series], column: Column) -> dict[str, Floats]:
    """The categories of the partners in new data."""
    numbers, seen = {}, dict[str, int]()
    for name, series in cells.items():
        present = (series.fill_nan(None) if series.dtype.is_float() else series).drop_nulls().unique()
        texts = [each if isinstance(each, str) else number_text(each) for each in present.to_list()]
        found = pl.Series(numbered(texts, column, seen))
        numbers[name] = series.replace_strict(present, found, default=None, return_dtype=pl.Float64).to_numpy()
    return by_equality(numbers, column)
