"""Where blocks live. Statistics see only `Source`: map a function over the blocks, and add the results."""

from ogive.compute.memory_source import MemorySource
from ogive.compute.source import Source

__all__ = ["MemorySource", "Source"]
