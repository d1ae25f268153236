"""Notes for files that leave the analyst's hands. docs/saved-models.md says what those may hold."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ogive.messages import quoted

_END_OF_CLAUSE = re.compile(r"[.;:,] | \(")


def without_cells(note: str, names: Iterable[str], files: Sequence[Path]) -> str:
    """A note up to the clause that first quotes anything but the `names`, and with no file's folder.

    Notes put a file's own text in double quotes, so this holds for notes that it has never seen.
    """
    for path in files:
        note = note.replace(str(path), path.name)
    masked = note
    for name in (*map(quoted, names), *(path.name for path in files)):
        masked = masked.replace(name, "_" * len(name))
    masked = re.sub(r'(?<=the sheet )"[^"]*"', lambda sheet: "_" * len(sheet[0]), masked)
    if '"' not in masked:
        return note
    ends = [match.start() for match in _END_OF_CLAUSE.finditer(masked, 0, masked.index('"'))]
    return f"{note[: ends[-1]]}." if ends else ""
