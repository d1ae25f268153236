import subprocess
import sys

import pytest
from matplotlib.figure import Figure as Drawing

from ogive.common import inputs
from ogive.common.grid import Grid, Heading
from ogive.errors import OgiveError
from ogive.output.formats import SUFFIXES, Document, Figure, check_path, save


def test_bad_paths_are_refused_in_advance(tmp_path):
    source = tmp_path / "data.xlsx"
    source.touch()
    inputs.protect([source])
    (tmp_path / "r_figures").touch()
    refusals = {"r.pdf": ".docx, .html", "no/r.docx": "no folder", "data.xlsx": "is an input", "r.md": "r_figures"}
    for name, reason in refusals.items():
        with pytest.raises(OgiveError, match=reason):
            check_path(tmp_path / name)


def test_the_suffix_may_be_in_any_case(report, tmp_path):
    assert save(report, tmp_path / "R.HTML").read_bytes().startswith(b"<!DOCTYPE html>")


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_a_figure_that_fails_changes_nothing(suffix, picture, tmp_path):
    target = tmp_path / f"r{suffix}"
    target.write_bytes(b"before")
    with pytest.raises(ZeroDivisionError):
        save(Document("T", "", [Figure("good", picture), Figure("bad", lambda kind: 1 / 0)]), target)
    assert list(tmp_path.iterdir()) == [target]
    assert target.read_bytes() == b"before"


def test_other_files_in_the_figure_folder_survive_failure_and_success(picture, tmp_path):
    folder = tmp_path / "r_figures"
    (folder / "figure-2.png").mkdir(parents=True)
    (folder / "mine.png").write_bytes(b"mine")
    document = Document("T", "", [Figure("a", picture), Figure("b", picture)])
    with pytest.raises(OgiveError, match="is a folder"):
        save(document, tmp_path / "r.md")
    assert {path.name for path in tmp_path.rglob("*")} == {"r_figures", "figure-2.png", "mine.png"}
    (folder / "figure-2.png").rmdir()
    save(document, tmp_path / "r.md")
    assert {path.name for path in folder.iterdir()} == {"figure-1.png", "figure-2.png", "mine.png"}


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_empty_tables_and_control_characters_can_be_saved(suffix, naming, tmp_path):
    elements = [Grid("", (), ()), Grid("None", (Heading("p"),), ()), *naming(["a\x00\x1b\ud800\uffff"]).elements]
    assert save(Document("\x07", "", elements), tmp_path / f"r{suffix}").stat().st_size


def test_a_matplotlib_figure_is_drawn_in_the_format_asked():
    figure = Figure("c", Drawing(figsize=(1, 1)))
    assert [figure.draw(kind)[:4] for kind in ("png", "svg", "pdf")] == [b"\x89PNG", b"<?xm", b"%PDF"]


def test_importing_the_package_loads_no_document_library():
    script = (
        "import sys, ogive.output.formats; assert not {'docx', 'xlsxwriter', 'matplotlib', 'PIL'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
