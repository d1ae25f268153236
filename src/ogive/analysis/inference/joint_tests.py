"""Tests of several parameters at once as rows of χ² or F, and the one table of them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from ogive.common import numerals
from ogive.common.table import Line, Table, records
from ogive.common.vocabulary import Shown, shown


def is_f_test(columns: Collection[str]) -> bool:
    """Whether a test, or a table of tests, with these columns is of F rather than χ²."""
    return "df_denominator" in columns


def joint_statistic_name(columns: Collection[str]) -> str:
    """The heading of the statistic of a test, or of a table of tests, with these columns."""
    return "F" if is_f_test(columns) else "χ²"


def joint_test_columns(rows: Sequence[Mapping[str, Any]], df: float | None = None) -> tuple[str, ...]:
    """The columns of some tests. Under a variance with `df` they are those of F, even if no test could be made."""
    if df is not None or any(map(is_f_test, rows)):
        return ("statistic", "df", "df_denominator", "p_value")
    return ("statistic", "df", "p_value")


def joint_test_display(columns: Collection[str]) -> dict[str, Shown]:
    """How those columns are shown."""
    statistic = Shown(joint_statistic_name(columns), numerals.statistic)
    return {name: statistic if name == "statistic" else shown(name) for name in columns}


def table_of_tests(
    rows: Sequence[Mapping[str, Any]],
    df: float | None,
    title: str,
    notes: Sequence[str],
    labels: Sequence[str],
    key: str = "term",
) -> Table:
    """A labelled line for each row: its `key`, its test under a variance with `df`, and its `note` if any has one."""
    columns = joint_test_columns(rows, df)
    display = joint_test_display(columns)
    if any("note" in row for row in rows):
        columns += ("note",)
    if any(row.get("note") for row in rows):
        display["note"] = shown("note")
    lines = [Line(label, position) for position, label in enumerate(labels)]
    return Table(records(rows, (key, *columns)), title, notes, display, lines, key.capitalize())
