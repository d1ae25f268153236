"""What every source of blocks offers."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, Generic, TypeVar

Item = TypeVar("Item")
Derived = TypeVar("Derived")
Result = TypeVar("Result")


def add(left: Any, right: Any) -> Any:
    """The sum of two results: numbers and arrays add, and tuples and lists add member by member."""
    if isinstance(left, tuple | list):
        return type(left)(map(add, left, right))
    return left + right


class Source(ABC, Generic[Item]):
    """A fixed sequence of items. Results come in that order, so sums do not depend on who computed what."""

    # The most distinct values that a sorted column may keep in one place; None if all of them fit.
    capacity: int | None = None

    @abstractmethod
    def map(self, function: Callable[[Item], Result]) -> Iterator[Result]:
        """One pass: the function's result for each item."""

    @abstractmethod
    def derive(self, function: Callable[[Item], Derived]) -> "Source[Derived]":
        """A source of the function's results, which it may keep or work out again on each pass."""

    @abstractmethod
    def expand(
        self, function: Callable[[Item], tuple[Sequence[Derived], Result]]
    ) -> tuple["Source[Derived]", list[Result]]:
        """One pass that turns each item into new items, which are kept, and a small report, which is returned."""

    def total(self, function: Callable[[Item], Result]) -> Result:
        """One pass: the sum of the function's results."""
        return reduce(add, self.map(function))

    def lazily(self, function: Callable[[Item], Derived]) -> "Source[Derived]":
        """A source of the function's results that keeps none of them, for large results that one pass uses."""
        return _Lazy(self, function)


def _composed(first: Callable[[Any], Any], then: Callable[[Any], Result], item: Any) -> Result:
    return then(first(item))


class _Lazy(Source[Item]):
    def __init__(self, source: Source[Any], function: Callable[[Any], Item]) -> None:
        self._source, self._function, self.capacity = source, function, source.capacity

    def map(self, function: Callable[[Item], Result]) -> Iterator[Result]:
        return self._source.map(partial(_composed, self._function, function))

    def derive(self, function: Callable[[Item], Derived]) -> Source[Derived]:
        return self._source.derive(partial(_composed, self._function, function))

    def expand(
        self, function: Callable[[Item], tuple[Sequence[Derived], Result]]
    ) -> tuple[Source[Derived], list[Result]]:
        return self._source.expand(partial(_composed, self._function, function))
