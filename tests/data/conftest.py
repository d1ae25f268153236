import tempfile

import pytest

from ogive.data import read
from ogive.data.untyped import text_lines


@pytest.fixture
def write(tmp_path):
    def write(content, name="data.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def column(write):
    """Read cells as the column "x" of a file with another, plain column."""

    def column(cells, between=";", **options):
        lines = [f"n{between}x", *(f"{number}{between}{cell}" for number, cell in enumerate(cells))]
        return read(write("\n".join(lines) + "\n"), **options)

    return column


@pytest.fixture
def small_blocks(monkeypatch):
    """Make a file of a few hundred rows span many blocks."""
    monkeypatch.setattr(text_lines, "FIRST_BLOCK_BYTES", 128)
    monkeypatch.setattr(text_lines, "BLOCK_BYTES", 256)


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder in which temporary files are made."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    return folder
