from dataclasses import replace

import docx

from ogive.output.formats import Document, save


def test_a_report_has_real_styles_captions_and_alt_text(report, tmp_path):
    file = docx.Document(save(report, tmp_path / "r.docx"))
    styles = {paragraph.text: paragraph.style for paragraph in file.paragraphs}
    names = [styles[text].name for text in ("Relapse", "Results", "Details", "First point")]
    assert names == ["Title", "Heading 1", "Heading 2", "List Bullet"]
    assert styles["Predictors of relapse"].paragraph_format.keep_with_next
    assert "Note. CI = confidence interval." in styles
    assert "Calculator" not in styles
    assert "|".join(file.element.xpath("//w:p[w:fldSimple]//w:t/text()")) == "Table |1|Figure |1|Table |2"
    assert file.element.xpath("//wp:docPr/@descr") == ["A forest plot"]
    assert file.sections[0].header.part.element.xpath("//@w:instr") == ["PAGE"]
    properties = file.core_properties
    assert (properties.title, properties.author, properties.comments) == ("Relapse", "", "")


def test_a_table_is_editable_and_repeats_its_headings(coefficients, tmp_path):
    file = docx.Document(save(Document("", "", [coefficients]), tmp_path / "t.docx"))
    (table,) = file.tables
    assert [cell.text for cell in table.rows[0].cells] == ["", "", "", "", "95% CI", "95% CI"]
    assert [cell.text for cell in table.rows[2].cells] == [cell.text for cell in coefficients.rows[0].cells]
    assert file.element.xpath("//w:tbl//w:r[w:rPr/w:i]/w:t/text()") == ["B", "p", "OR"]
    assert [len(file.element.xpath(f"//w:{tag}")) for tag in ("tblHeader", "cantSplit", "fldSimple")] == [2, 6, 0]


def test_wide_tables_and_pictures_fit_the_page(report, wide, tmp_path):
    file = docx.Document(save(report, tmp_path / "r.docx"))
    page = file.sections[0]
    room = page.page_width - page.left_margin - page.right_margin
    assert all(sum(column.width for column in table.columns) <= room for table in file.tables)
    assert file.inline_shapes[0].width <= room
    shown = [cell.text for table in file.tables[1:] for cell in table.rows[2].cells[1:]]
    assert shown == [cell.text for cell in wide.rows[0].cells[1:]]


def test_only_a_short_table_is_held_on_one_page(coefficients, tmp_path):
    long = replace(coefficients, rows=coefficients.rows[:1] * 60)
    file = docx.Document(save(Document("T", "", [coefficients, long]), tmp_path / "r.docx"))
    assert [table.cell(4, 0).paragraphs[0].paragraph_format.keep_with_next for table in file.tables] == [True, None]


def test_names_come_out_as_typed(naming, awkward, tmp_path):
    names = [*awkward, "年龄"]
    file = docx.Document(save(naming(names), tmp_path / "r.docx"))
    assert [{cell.text for cell in table.columns[1].cells} for table in file.tables] == [{name} for name in names]
    paragraphs = [paragraph.text for paragraph in file.paragraphs]
    assert all(paragraphs.count(name) >= 5 for name in names)
