"""Notes for files that leave the analyst's hands. docs/saved-models.md says what those may hold."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ogive.common.messages import quoted

_END_OF_CLAUSE = re.compile(r"[.;:,] | \(")


def without_folders(notes: Iterable[str], files: Sequence[Path]) -> list[str]:
    """The notes with each file under its bare name."""
    tails = {str(Path(*path.parts[start:])): path.name for path in files for start in range(len(path.parts) - 1)}
    if not tails:
        return list(notes)
    pattern = re.compile("|".join(map(re.escape, sorted(tails, key=len, reverse=True))))
    return [pattern.sub(lambda path: tails[path[0]], note) for note in notes]


def without_cells(note: str, names: Iterable[str], source: str) -> str:
    """A note on the `source` up to the clause that first quotes anything but the `names`.

    Notes put a file's own text in double quotes, so this holds for notes that it has never seen.
    """
    if '"' not in note:
        return note
    masked = note
    for name in (*map(quoted, names), source):
        masked = masked.replace(name, "_" * len(name))
    masked = re.sub(r'(?<=the sheet )"[^"]*"', lambda sheet: "_" * len(sheet[0]), masked)
    if '"' not in masked:
        return note
    ends = [match.start() for match in _END_OF_CLAUSE.finditer(masked, 0, masked.index('"'))]
    return f"{note[: ends[-1]]}." if ends else ""
