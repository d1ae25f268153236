from urllib.parse import unquote

import lxml.html
from markdown_it import MarkdownIt

from ogive.output.formats import save


def parsed(path):
    reader = MarkdownIt("commonmark").enable(["table", "strikethrough"])
    return lxml.html.fromstring(reader.render(path.read_text(encoding="utf-8")))


def test_a_report_has_tables_and_finds_its_figures(report, tmp_path):
    page = parsed(save(report, tmp_path / "my (1) report.md"))
    headings = [cell.text_content() for cell in page.xpath("(//table)[1]//th")]
    assert headings == ["Predictor", "B", "p", "OR", "95% CI: Lower", "95% CI: Upper"]
    assert page.xpath("//strong/text()") == ["Table 1", "Figure 1", "Table 2"]
    (image,) = page.xpath("//img")
    assert image.get("alt") == "A forest plot"
    assert (tmp_path / unquote(image.get("src"))).read_bytes().startswith(b"\x89PNG")


def test_names_come_out_as_typed(naming, awkward, tmp_path):
    names = [*awkward, "年龄", "[a](b)", "[a]: b", "a\\|b", "> q", "---", "~~x~~", "+ a", "2)", "a_b__c_"]
    page = parsed(save(naming(names), tmp_path / "r.md"))
    for place in ("//h2", "//li", "//code", "//th[1]", "//tbody/tr[1]/td[2]"):
        assert [element.text_content() for element in page.xpath(place)] == names
    paragraphs = [element.text_content() for element in page.xpath("//p")]
    assert all(paragraphs.count(name) >= 3 for name in names)
