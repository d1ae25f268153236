"""Results on standard output: text to read, or JSON."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from typing import Any

import polars as pl

from ogive import __version__
from ogive.common.table import Table, screen_width
from ogive.output.formats import wrap

_BATCH_ROWS = 50_000


def print_text(results: Iterable[object]) -> None:
    """Sentences wrapped to the terminal, and tables and summaries with their options spelled as flags."""
    print("\n\n".join(map(_shown, results)))


def _shown(result: Any) -> str:
    if isinstance(result, str):
        return wrap(result, screen_width())
    return repr(result.spelled("command line")) if isinstance(result, Table) else result._as_text("command line")


def print_json(results: Mapping[str, object]) -> None:
    """One object, in which a table is a list of rows. `about` holds each table's title and notes."""
    results = {key: part for name, result in results.items() for key, part in _with_parts(name, result).items()}
    results |= {name: table.spelled("command line") for name, table in results.items() if isinstance(table, Table)}
    about = {
        name: {"title": table.title, "notes": table.notes}
        | {key: value for key, value in _extras(table).items() if isinstance(value, str | int | float)}
        for name, table in results.items()
        if isinstance(table, Table)
    }
    opening = "{"
    for name, value in {"ogive": __version__, **results, "about": about}.items():
        sys.stdout.write(f"{opening}\n  {json.dumps(name)}: ")
        if isinstance(value, Table):
            sys.stdout.writelines(_rows(value))
        else:
            finite = json.loads(json.dumps(value), parse_constant=lambda _: None)
            sys.stdout.write(json.dumps(finite, indent=2).replace("\n", "\n  "))
        opening = ","
    print("\n}")


def _with_parts(name: str, result: object) -> dict[str, object]:
    """A result by name, followed by any table that it carries, such as `hypothesis_joint`."""
    parts = _extras(result).items() if isinstance(result, Table) else ()
    return {name: result} | {f"{name}_{key}": part for key, part in parts if isinstance(part, Table)}


def _extras(table: Table) -> dict[str, object]:
    """What a subclass adds to a table."""
    return {each.name: getattr(table, each.name) for each in fields(table)[len(fields(Table)) :]}


def _rows(table: Table) -> Iterator[str]:
    """A row to a line, in ASCII so that no encoding can spoil it. A number that is not finite becomes null."""
    data = table.data
    frames = data.iter_slices(_BATCH_ROWS) if isinstance(data, pl.DataFrame) else data.collect_batches()
    yield "["
    opening = ""
    for frame in frames:
        if frame.height:
            lines = frame.write_ndjson().rstrip("\n").replace("\n", ",\n    ")
            yield opening + "\n    " + re.sub(r"[^\n -~]+", lambda match: json.dumps(match[0])[1:-1], lines)
            opening = ","
    yield "\n  ]"
