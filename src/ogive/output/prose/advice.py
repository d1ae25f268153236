"""Notes on the screen say which option to try next. A paper has no use for that."""

import re
from dataclasses import replace

from ogive.common.table import Table

_CODE = re.compile(
    r"""\b[a-z_]+\(\)|\b(?:odds_ratios|ogive\.\w+)\(|\b[a-z_]+=(?:["{\[.,]|True|\s|$)|(?<![\w-])--[a-z]"""
)
_BETWEEN_CLAUSES = re.compile(r"(?<=[.;]) ")


def without_advice(text: str) -> str:
    """The text less any sentence or clause that spells out a call or an option."""
    if not _CODE.search(text):
        return text
    kept = ""
    for clause in _BETWEEN_CLAUSES.split(text):
        if not _CODE.search(clause):
            kept += f" {clause}"
        elif clause.endswith(".") and kept.endswith(";"):
            kept = f"{kept[:-1]}."
    return kept.strip()


def for_paper(table: Table) -> Table:
    """The table with its notes fit to print."""
    return replace(table, notes=[without_advice(note) for note in table.notes])
