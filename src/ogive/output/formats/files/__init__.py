"""A module per file format, imported only when that format is saved.

Each has `render(document, link)`, which returns the file's bytes. A format that keeps its figures in files of their
own calls `link` for each, and is given the relative path to refer to.
"""

from collections.abc import Callable

from ogive.output.formats.document import Figure, ImageFormat

Link = Callable[[Figure, ImageFormat], str]
