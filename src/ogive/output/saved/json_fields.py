"""Typed access to the fields of a JSON object, and the translation of levels to and from their codes."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from ogive.common.arrays import Floats
from ogive.formulas.encoding.columns import Column


class FieldError(ValueError):
    """A field is absent or has the wrong form."""


@dataclass(frozen=True)
class Fields:
    """An object whose numbers were all read as floats."""

    content: dict[str, Any]

    def get(self, name: str, kind: type, optional: bool = False) -> Any:
        value = self.content.get(name)
        if not _fits(value, kind) and not (optional and value is None):
            raise FieldError(f'"{name}" is missing or has the wrong type')
        return value

    def each(self, name: str, kind: type) -> list[Any]:
        values = self.get(name, list)
        if not all(_fits(value, kind) for value in values):
            raise FieldError(f'"{name}" holds a value of the wrong type')
        return values

    def number(self, name: str, absent: float) -> float:
        value = self.get(name, float, optional=True)
        return absent if value is None else value

    def within(self, name: str) -> "Fields":
        return Fields(self.get(name, dict))

    def entries(self, name: str) -> list["Fields"]:
        return [Fields(entry) for entry in self.each(name, dict)]

    def matrix(self, name: str) -> Floats:
        rows = self.each(name, list)
        if len(set(map(len, rows))) > 1 or not np.isfinite(matrix := np.array(rows, dtype=float)).all():
            raise FieldError(f'"{name}" is not a matrix of numbers')
        return matrix.reshape(len(rows), len(rows[0]) if rows else 0)


def _fits(value: object, kind: type) -> bool:
    return isinstance(value, kind) and (not isinstance(value, float) or math.isfinite(value))


def to_code(column: Column, value: float) -> str | float:
    """A level as the data spells it: its text, or its number."""
    return column.code(value) if column.kind == "text" else float(value)


def from_code(column: Column, code: object) -> float:
    """The inverse of `to_code`."""
    if column.kind != "text" and isinstance(code, float):
        return code
    if column.kind == "text" and isinstance(code, str) and (value := column.find(code, loosely=False)) is not None:
        return value
    raise FieldError(f"{code!r} is not a level of {column.name}")
