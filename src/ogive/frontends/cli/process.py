"""Life as a process: exit statuses, signals, and standard streams that may be closed or unable to encode."""

import codecs
import errno
import io
import os
import signal
import sys
import threading
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import NoReturn

from ogive.common.characters import printable
from ogive.common.notes import as_notes
from ogive.errors import Cancelled, OgiveError

# Single characters where possible, so that columns stay in line.
_PLAIN = dict(zip("χβηΣ─═−–—×·‘’“”█", "XbeS-=---x*''\"\"#")) | {"≥": ">=", "≤": "<=", "±": "+/-", "→": "->"}
_INTERRUPTED, _PIPE_CLOSED = 130, 141


class UsageError(OgiveError):
    """The command was typed wrongly, whatever the data."""


def tell(*lines: str) -> None:
    """Write notes to standard error, one to a line."""
    _write_error("\n".join(note.spelled("command line") for note in as_notes(lines)))


def _write_error(text: str) -> None:
    """The text may quote the data, so control characters are spelled out."""
    if sys.stderr is not None:
        with suppress(OSError):
            print(printable(text, newlines=True), file=sys.stderr, flush=True)


def guarded(work: Callable[[], None]) -> int:
    """Do the work, and turn whatever ends it into a message and an exit status."""
    try:
        with _ending_cleanly(), warnings.catch_warnings():
            _prepare_streams()
            warnings.showwarning = lambda message, *_, **__: _write_error(f"Warning: {message}")
            try:
                work()
            finally:
                sys.stdout.flush()
    except SystemExit as ending:
        return int(ending.code or 0)
    except (KeyboardInterrupt, Cancelled):
        tell("Interrupted.")
        return _INTERRUPTED
    except OgiveError as error:
        _write_error(f"Error: {error.spelled('command line')}")
        return 2 if isinstance(error, UsageError) else 1
    except MemoryError:
        tell("Error: Memory ran out. Stream the data with a limit such as --memory 1GB, or use a smaller model.")
        return 1
    except OSError as error:
        _discard_output()
        # Windows reports a closed pipe as an invalid argument.
        if error.errno in (errno.EPIPE, errno.EINVAL) and error.filename is None:
            return _PIPE_CLOSED
        tell(f"Error: {error.filename or 'The output is not complete'}: {error.strerror or error}.")
        return 1
    # A panic in polars is no Exception.
    except BaseException as error:
        if os.environ.get("OGIVE_TRACEBACK"):
            raise
        _write_error(
            f"Error: ogive failed unexpectedly ({type(error).__name__}: {error}). This is a fault in ogive; "
            "set OGIVE_TRACEBACK=1 to see where."
        )
        return 1
    return 0


@contextmanager
def _ending_cleanly() -> Iterator[None]:
    """Unwind on a request to end, as on Ctrl-C, so that temporary and half-written files are removed."""

    def end(number: int, _: object) -> NoReturn:
        raise SystemExit(128 + number)

    on_main = threading.current_thread() is threading.main_thread()
    known = [each for each in signal.Signals if on_main and each.name in ("SIGTERM", "SIGHUP")]
    # Under nohup a hang-up is ignored, and must stay so.
    taken = [each for each in known if signal.getsignal(each) == signal.SIG_DFL]
    for each in taken:
        signal.signal(each, end)
    try:
        yield
    finally:
        for each in taken:
            signal.signal(each, signal.SIG_DFL)


def _prepare_streams() -> None:
    if sys.stdout is None:
        sys.stdout = io.TextIOWrapper(io.BytesIO())
    codecs.register_error("ogive", _plainly)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="ogive")


def _plainly(error: UnicodeError) -> tuple[str, int]:
    """Stand-ins for what the terminal cannot encode: X2 for χ², and an escape where there is nothing like it."""
    assert isinstance(error, UnicodeEncodeError)
    text = unicodedata.normalize("NFKC", error.object[error.start : error.end])
    return "".join(_PLAIN.get(each, each) for each in text).encode("ascii", "backslashreplace").decode(), error.end


def _discard_output() -> None:
    """Keep Python from failing again when it flushes standard output at exit."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
