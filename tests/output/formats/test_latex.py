import shutil
import subprocess
from dataclasses import replace

import pytest

from ogive.common.grid import Cell, Row
from ogive.output.formats import Document, Paragraph, save
from ogive.output.formats.files.latex_text import needs_xelatex, spell


def typeset(path, engine):
    """The text of the PDF that the engine makes of the file."""
    assert path.read_text(encoding="utf-8").startswith(f"% !TeX program = {engine}")
    if not (shutil.which(engine) and shutil.which("pdftotext")):
        pytest.skip(f"needs {engine} and pdftotext")
    source = path.rename(path.with_name("source.tex"))
    run = subprocess.run([engine, "-interaction=nonstopmode", source.name], cwd=path.parent, capture_output=True)
    log = run.stdout.decode("utf-8", "replace")
    assert run.returncode == 0, log
    assert "Overfull" not in log
    assert "Missing character" not in source.with_suffix(".log").read_text(encoding="utf-8", errors="replace")
    command = ["pdftotext", "-layout", "-enc", "UTF-8", source.with_suffix(".pdf"), "-"]
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True).stdout


def test_pdflatex_sets_a_report_with_its_symbols_and_names(report, coefficients, naming, awkward, tmp_path):
    rows = (*coefficients.rows * 20, Row((Cell("plus one"),), indent=1))
    settable = " ".join(char for char in map(chr, range(0xA1, 0x2800)) if not needs_xelatex(spell(char)))
    elements = [replace(coefficients, rows=rows), *report.elements, *naming(awkward).elements, Paragraph(settable)]
    text = typeset(save(replace(report, elements=elements), tmp_path / "50% of #1.v2.tex"), "pdflatex")
    assert all(text.count(name) >= 12 for name in awkward)
    assert all(part in text for part in (*"χ≥−×βη", "plus one", "217.4567", "(continued)"))
    assert text.index("Table 1") < text.index("Table 2") < text.index("Table 3")


def test_other_scripts_call_for_xelatex(naming, tmp_path):
    if shutil.which("fc-list") and not subprocess.run(["fc-list", ":lang=zh"], capture_output=True).stdout:
        pytest.skip("needs a Chinese font")
    names = ["年龄", "Возраст", "ηλικία", "a--b \"c\" 'd'"]
    text = typeset(save(naming(names), tmp_path / "r.tex"), "xelatex")
    assert all(text.count(name) >= 12 for name in names)


def test_a_lone_table_has_no_number_and_no_folder(coefficients, tmp_path):
    path = save(Document("", "", [coefficients]), tmp_path / "t.tex")
    assert r"\apanumber{table}" not in path.read_text(encoding="utf-8")
    assert list(tmp_path.iterdir()) == [path]
