"""Files and in-memory tables to a polars frame with labels and notes."""

from ogive.data.dataset import Dataset, Metadata, Note
from ogive.data.file_parts import Part, Parts
from ogive.data.opening import open_data, read
from ogive.data.origin import Origin

__all__ = [
    "Dataset",
    "Metadata",
    "Note",
    "Origin",
    "Part",
    "Parts",
    "open_data",
    "read",
]
