"""Files and in-memory tables to a polars frame with labels and notes."""

from ogive.data.dataset import Dataset, Metadata
from ogive.data.file_parts import FilePart, FileParts
from ogive.data.opening import open_data, read
from ogive.data.origin import Origin

__all__ = [
    "Dataset",
    "FilePart",
    "FileParts",
    "Metadata",
    "Origin",
    "open_data",
    "read",
]
