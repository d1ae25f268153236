"""A progress bar on standard error, shown only on a terminal and only for work that takes a while."""

import shutil
import sys
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TypeVar

Item = TypeVar("Item")
_PATIENCE = 1.0
_REDRAW = 0.1
_WIDTH = 24


@dataclass(eq=False)
class _Loop:
    total: float
    # What the loop counts; without a unit it is a pass over the data, and `number` says which.
    unit: str
    number: int
    done: float = 0

    @property
    def share(self) -> float:
        return min(self.done / self.total, 1) if self.total else 1

    def __str__(self) -> str:
        if self.unit:
            return f"{self.unit} {min(self.done + 1, self.total):,.0f} of {self.total:,.0f}"
        return f"pass {self.number}: {self.share:.0%}"


@dataclass
class _Bar:
    task: str
    next_draw: float
    passes: int = 0
    loops: list[_Loop] = field(default_factory=list)
    drawn: int = 0

    def move(self, loop: _Loop, done: float) -> None:
        """The outermost loop fills the bar; the innermost is named too, to show that long steps are alive."""
        loop.done = done
        if time.monotonic() < self.next_draw:
            return
        self.next_draw = time.monotonic() + _REDRAW
        outer = self.loops[0]
        detail = str(loop) if loop is outer else f"{outer}, {loop}"
        line = f"{self.task} [{'#' * round(outer.share * _WIDTH):<{_WIDTH}}] {detail}".ljust(self.drawn)
        # A line that wraps cannot be drawn over.
        line = line[: shutil.get_terminal_size().columns - 1]
        self.drawn = len(line)
        _write(line)


def _write(text: str) -> None:
    print("\r" + text, end="", file=sys.stderr, flush=True)


_state = threading.local()


@contextmanager
def working(task: str) -> Iterator[None]:
    """Name the work in hand, so that the passes inside it can show their progress."""
    if getattr(_state, "bar", None) or not (sys.stderr and sys.stderr.isatty()):
        yield
        return
    bar = _state.bar = _Bar(task, time.monotonic() + _PATIENCE)
    try:
        yield
    finally:
        _state.bar = None
        if bar.drawn:
            # Two more for the ^C that a terminal echoes.
            _write(" " * min(bar.drawn + 2, shutil.get_terminal_size().columns - 1) + "\r")


@contextmanager
def measured(total: float, unit: str = "") -> Iterator[Callable[[float], None]]:
    """A pass, or a loop that counts in `unit`s. Call the function with how much of the total is done."""
    bar: _Bar | None = getattr(_state, "bar", None)
    if bar is None:
        yield lambda done: None
        return
    bar.passes += not unit
    loop = _Loop(total, unit, bar.passes)
    bar.loops.append(loop)
    try:
        yield lambda done: bar.move(loop, done)
    finally:
        bar.loops.remove(loop)


def tracked(items: Iterable[Item], total: int, unit: str = "") -> Iterator[Item]:
    """The items, moving the bar as they go by."""
    if getattr(_state, "bar", None) is None:
        yield from items
        return
    with measured(total, unit) as move:
        for done, item in enumerate(items):
            move(done if unit else done + 1)
            yield item
