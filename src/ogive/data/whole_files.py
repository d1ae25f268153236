"""Output files are written whole or not at all, in private, and never over an input."""

import os
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ogive.common import inputs
from ogive.errors import OgiveError

PathLike = str | os.PathLike[str]

_PRIVATE = stat.S_IRUSR | stat.S_IWUSR


def check_writable(path: PathLike, content: str | None = None) -> Path:
    """Refuse, before any work starts, a path that cannot be written or that is an input. See `whole_file`."""
    if not isinstance(path, str | os.PathLike):
        raise OgiveError("Give the name of the file to write, in quotes or as a Path.")
    target = Path(path).expanduser()
    if os.path.isdir(target):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        raise OgiveError(f"{target} is a folder. Give the name of a file.")
    if not os.path.isdir(target.parent):  # noqa: PTH112
        raise OgiveError(f"Cannot write {target}: there is no folder {target.parent}. Create it, or choose another.")
    exists = os.access(target, os.F_OK)
    if exists and inputs.is_protected(target, content):
        raise OgiveError(f"{target} is an input that ogive has read, and is not overwritten. Choose another name.")
    if exists and not target.is_file():
        raise OgiveError(f"{target} is a device or a pipe. Give the name of a file.")
    if not os.access(target.parent, os.W_OK) or (exists and not os.access(target, os.W_OK)):
        raise OgiveError(f"Cannot write {target}: permission denied. Choose another place.")
    return target


@contextmanager
def whole_file(path: PathLike, content: str | None = None) -> Iterator[Path]:
    """Give an empty file that only its owner can read, and move it to `path` once the block has succeeded.

    `content` says what is written, such as a table's title, so that the same can be saved again after being read back.
    """
    target = Path(os.path.realpath(check_writable(path, content)))
    scratch = target.with_name(f".ogive-{secrets.token_hex(6)}{target.suffix}")
    try:
        try:
            model = target.stat() if target.exists() else _new_file_status(scratch)
            scratch.touch(_PRIVATE, exist_ok=False)
            yield scratch
            # Streamed data is read while the output is written.
            check_writable(path, content)
            _copy_access(model, scratch)
            scratch.replace(target)
            inputs.record_output(target, content)
        finally:
            scratch.unlink(missing_ok=True)
    except OSError as error:
        raise OgiveError(
            f"Cannot write {path}: {error.strerror or error}. Nothing was changed. "
            "If the disk is full, free some space or choose another place."
        ) from error


def _new_file_status(path: Path) -> os.stat_result:
    """What the umask and the folder give a new file. Python can read the umask only by setting it, for all threads."""
    path.touch(exist_ok=False)
    status = path.stat()
    path.unlink()
    return status


def _copy_access(model: os.stat_result, file: Path) -> None:
    """Let those read the file who could read its model, and nobody else."""
    mode, own = stat.S_IMODE(model.st_mode), file.stat()
    if own.st_gid != model.st_gid:
        try:
            os.chown(file, -1, model.st_gid)
        except OSError:
            mode &= ~stat.S_IRWXG
    # A disk without permissions, such as a memory stick, may refuse any change.
    if stat.S_IMODE(own.st_mode) != mode:
        file.chmod(mode)
