"""The name that a user means: an exact match, or else the one match that ignores letter case and outer spaces."""

import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from typing import TypeVar

from ogive.common.messages import listing, quoted
from ogive.errors import DataError

Key = TypeVar("Key")
Value = TypeVar("Value")


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).strip().casefold()


class Names:
    """The known names of columns, terms or coefficients. What matches none is left as it is, for the caller's error."""

    def __init__(self, known: Iterable[str]) -> None:
        self._known = dict.fromkeys(known)

    def __contains__(self, name: object) -> bool:
        return isinstance(name, str) and self.spelling(name) in self._known

    @cached_property
    def _by_folded(self) -> dict[str, list[str]]:
        groups: dict[str, list[str]] = {}
        for name in self._known:
            groups.setdefault(_folded(name), []).append(name)
        return groups

    def spelling(self, name: Key) -> Key | str:
        """The known name that this one stands for."""
        if not isinstance(name, str) or name in self._known:
            return name
        alike = self._by_folded.get(_folded(name), [name])
        if len(alike) > 1:
            raise DataError(
                f"{quoted(name)} is ambiguous: it could be {listing(map(quoted, alike), 'or')}, which differ only in "
                "letter case or outer spaces. Spell it exactly as one of them, or rename the column."
            )
        return alike[0]

    def respelled(self, names: Sequence[str]) -> list[str]:
        """Another table's names, in the known spelling where that is not taken."""
        taken = set(names)
        return [name if (known := self.spelling(name)) in taken else known for name in names]

    def keyed(self, given: Mapping[Key, Value]) -> dict[Key | str, Value]:
        """The mapping under the known names."""
        typed: dict[Key | str, Key] = {}
        for name in given:
            if (first := typed.setdefault(self.spelling(name), name)) != name:
                raise DataError(
                    f"{quoted(first)} and {quoted(name)} both stand for {quoted(self.spelling(name))}. "
                    "Give each its own column, or name it once."
                )
        return {name: given[first] for name, first in typed.items()}
