"""Items that are read again on every pass, so that only a few are in memory at once."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from ogive.common.progress import tracked
from ogive.compute.source import Derived, Item, Result, Source
from ogive.compute.spill import Spill, Stored
from ogive.compute.threads import ordered_map

# The same on every machine, so that results are too.
CAPACITY = 1 << 18

Steps = tuple[Callable[[Any], Any], ...]


def through(steps: Steps, value: Any) -> Any:
    """The value after each of the steps in turn."""
    for step in steps:
        value = step(value)
    return value


@dataclass(frozen=True)
class StreamSource(Source[Item]):
    """Each item is made from a small handle by a chain of steps."""

    handles: Sequence[Any]
    steps: Steps = ()
    capacity: int | None = CAPACITY

    def map(self, function: Callable[[Item], Result]) -> Iterator[Result]:
        return tracked(ordered_map(partial(through, (*self.steps, function)), self.handles, ahead=2), len(self.handles))

    def derive(self, function: Callable[[Item], Derived]) -> Source[Derived]:
        return replace(self, steps=(*self.steps, function))  # type: ignore[return-value]

    def expand(
        self, function: Callable[[Item], tuple[Sequence[Derived], Result]]
    ) -> tuple[Source[Derived], list[Result]]:
        def run(item: Item) -> tuple[list[Stored], Result]:
            items, report = function(item)
            return list(map(spill.store, items)), report

        with Spill() as spill:
            results = list(self.map(run))
        stored = [each for items, _ in results for each in items]
        return StreamSource(stored, (Stored.load,), self.capacity), [report for _, report in results]
