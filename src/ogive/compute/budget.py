"""How much memory the work may take."""

import math
import os
import re
from pathlib import Path, PurePosixPath

from ogive.common.messages import option
from ogive.errors import OgiveError

_ALWAYS_FITS = 50 << 20
_OWN_GROUPS, _GROUPS = Path("/proc/self/cgroup"), Path("/sys/fs/cgroup")


def memory_budget(memory: str | float | None, needed: float) -> float:
    """The bytes that the working set may take: those stated, or half of what is free."""
    if memory is None:
        return math.inf if needed < _ALWAYS_FITS else _free_memory() / 2
    match = re.fullmatch(r"\s*([0-9]*\.?[0-9]+)\s*([kmgt]?)(i?)b?\s*", str(memory).lower())
    size = float(match[1]) * (1024 if match[3] else 1000) ** " kmgt".index(match[2] or " ") if match else 0
    if size < 1000:
        examples = f"{option('memory', '2GB')} or {option('memory', '500MB')}"
        raise OgiveError(f"{option('memory', memory)} is not a size. Write it as {examples}.")
    return size


def _free_memory() -> float:
    import psutil

    return min(psutil.virtual_memory().available, _group_limit() - psutil.Process().memory_info().rss)


def _group_limit() -> float:
    """The limit of a Linux container or batch job, which may be far below the machine's memory."""
    limit = math.inf
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, group = line.split(":", 2)
        if controllers in ("", "memory"):
            own = PurePosixPath(group.lstrip("/"))
            for folder in (own, *own.parents):
                file = _GROUPS / controllers / folder / ("memory.limit_in_bytes" if controllers else "memory.max")
                if os.access(file, os.R_OK) and (text := file.read_text().strip()).isdecimal():
                    limit = min(limit, int(text))
    return limit
