"""Items held in memory and visited on threads."""

from collections.abc import Callable, Iterator, Sequence

from ogive.common.progress import tracked
from ogive.compute.source import Derived, Item, Result, Source
from ogive.compute.threads import ordered_map


class MemorySource(Source[Item]):
    """A list of items."""

    def __init__(self, items: Sequence[Item]) -> None:
        self.items = items

    def map(self, function: Callable[[Item], Result]) -> Iterator[Result]:
        return tracked(ordered_map(function, self.items), len(self.items))

    def derive(self, function: Callable[[Item], Derived]) -> Source[Derived]:
        return MemorySource(list(self.map(function)))

    def expand(
        self, function: Callable[[Item], tuple[Sequence[Derived], Result]]
    ) -> tuple[Source[Derived], list[Result]]:
        results = list(self.map(function))
        return MemorySource([item for items, _ in results for item in items]), [report for _, report in results]
