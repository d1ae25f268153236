import json
import math

import lxml.html

from ogive.output.formats import Document, Figure, Interactive, grid_html, save


def parsed(path):
    return lxml.html.fromstring(path.read_bytes())


def test_the_page_is_self_contained_and_its_contents_lead_to_its_sections(report, tmp_path):
    page = parsed(save(report, tmp_path / "r.html"))
    assert all(address.startswith(("data:", "#")) for address in page.xpath("//@src | //@href"))
    reached = [page.get_element_by_id(address[1:]).text for address in page.xpath("//nav//@href")]
    assert reached == page.xpath("//nav//a/text()") == ["Results", "Details", "Calculator"]
    assert page.xpath("//img/@alt") == ["A forest plot"]


def test_a_wide_table_is_whole_on_screen_and_in_panels_on_paper(report, tmp_path):
    page = parsed(save(report, tmp_path / "r.html"))
    assert [len(page.xpath(f"//*[@class='on-{medium}']//table")) for medium in ("screen", "paper")] == [1, 2]
    assert page.xpath("//*[@class='on-screen']//td/text()")[-1] == page.xpath("//*[@class='on-paper']//td/text()")[-1]


def test_a_lone_table_has_no_contents_or_number(coefficients, tmp_path):
    page = parsed(save(Document("", "", [coefficients]), tmp_path / "t.html"))
    assert page.findtext(".//title") == coefficients.title
    assert not page.xpath("//nav | //b | //h1")


def test_a_notebook_table_spans_groups_and_sets_symbols_in_italics(coefficients):
    fragment = lxml.html.fromstring(grid_html(coefficients).split("</style>")[1])
    assert fragment.xpath("//thead//i/text()") == ["B", "p", "OR"]
    spanning = [(cell.text_content(), cell.get("colspan")) for cell in fragment.xpath("//*[@colspan]")]
    assert spanning == [("95% CI", "2"), ("Education", "6")]


def test_names_come_out_as_typed(naming, awkward, tmp_path):
    names = [*awkward, "年龄"]
    page = parsed(save(naming(names), tmp_path / "r.html"))
    for place in ("//h2", "//nav//a", "//main//li", "//code", "//th[@class='group']", "//tbody/tr[1]/td"):
        assert [element.text_content() for element in page.xpath(place)] == names
    assert not any("$x$" in text for text in page.xpath("//body//text()"))


def test_data_cannot_end_its_script_and_is_strict_json(tmp_path):
    data = {"name": "</script><!--<script>年", "limits": [math.nan, -math.inf, 0.1]}
    page = parsed(save(Document("T", "", [Interactive("", "", "", data)]), tmp_path / "r.html"))
    assert json.loads(page.xpath("//script")[0].text) == {**data, "limits": [None, None, 0.1]}


def test_a_heavy_drawing_is_embedded_as_pixels(picture, tmp_path):
    heavy = Figure("c", lambda kind: b" " * 10**6 if kind == "svg" else picture(kind))
    assert parsed(save(Document("T", "", [heavy]), tmp_path / "r.html")).xpath("//@src")[0].startswith("data:image/png")
