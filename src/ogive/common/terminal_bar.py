"""The progress callback of a terminal: a bar on standard error, shown only for work that takes a while."""

import time
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    import rich.progress

    from ogive.common.progress import Progress

# In seconds.
_PATIENCE = 1.0
_REDRAW = 0.1


class TerminalBar:
    """Call it with each `Progress`. Leaving its context clears the bar."""

    def __init__(self) -> None:
        self._next_draw = time.monotonic() + _PATIENCE
        self._bar: rich.progress.Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._bar is not None:
            self._bar.stop()

    def __call__(self, state: "Progress") -> None:
        if time.monotonic() < self._next_draw:
            return
        self._next_draw = time.monotonic() + _REDRAW
        if self._bar is None:
            self._bar = _new_bar()
            self._bar.add_task(state.task, detail="")
            self._bar.start()
        self._bar.update(
            self._bar.task_ids[0], completed=state.done, total=state.total, detail=state.detail, refresh=True
        )


def _new_bar() -> "rich.progress.Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn

    return Progress(
        TextColumn("{task.description}"),
        BarColumn(24),
        TextColumn("{task.fields[detail]}"),
        console=Console(stderr=True, force_jupyter=False),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
