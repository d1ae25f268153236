import io

import pytest
from PIL import Image

from ogive.common.grid import Cell, Grid, Heading, Row
from ogive.output.formats.document import Bullets, Document, Figure, Interactive, Paragraph, Section
from ogive.output.formats.text import code, italic


def row(name, *numbers, indent=0):
    return Row((Cell(name), *(Cell(*n) if isinstance(n, tuple) else Cell(n) for n in numbers)), indent)


@pytest.fixture
def coefficients():
    headings = (
        Heading("Predictor", numeric=False),
        Heading("B"),
        Heading("p"),
        Heading("OR"),
        Heading("Lower", group="95% CI"),
        Heading("Upper", group="95% CI"),
    )
    rows = (
        row("Age", ("0.062", 0.06213), ("< .001", 2e-9), ("1.06", 1.0641), ("1.05", 1.051), ("1.08", 1.078)),
        row("Education"),
        row("School", "", "", "Reference", "", "", indent=1),
        row("College", ("−0.190", -0.1904), (".123", 0.1234), ("0.83", 0.827), "0.65", "1.05", indent=1),
    )
    return Grid("Predictors of relapse", headings, rows, ("CI = confidence interval.",))


@pytest.fixture
def wide():
    headings = (Heading("Term", numeric=False), *(Heading(f"c{i}", group=f"Model {i // 3}") for i in range(18)))
    return Grid("Models", headings, tuple(row(f"term{r}", *(f"{r}{i:02}.4567" for i in range(18))) for r in (1, 2)))


@pytest.fixture
def findings():
    headings = tuple(Heading(text, numeric=False) for text in ("Assumption", "Verdict", "Finding", "Remedy"))
    finding = "The logit of relapse is curved in systolic blood pressure, by the Box-Tidwell test (p = .003)."
    remedy = "Replace the straight line with a spline, then compare the two models with a likelihood-ratio test."
    return Grid("Checks", headings, (row("Linearity of the logit", "Doubtful", finding, remedy),))


@pytest.fixture
def awkward():
    """Names that mean something in at least one format."""
    return [
        *("<b>", "=1+1", "{=1+1}", "R&D_50%", "$x$", "a|b", "*x*", "[1]", "a\\b\\", "\\input{x}", "#1 ~ x^2"),
        *("a--b", "`q`", 'it\'s "so"', "&amp;", "1. one", "- dash", "_u_", "http://example.org/a", "</script>"),
    ]


@pytest.fixture
def picture():
    def draw(kind):
        if kind == "svg":
            return b'<svg xmlns="http://www.w3.org/2000/svg" width="60" height="30"/>'
        buffer = io.BytesIO()
        Image.new("RGB", (900, 300), "grey").save(buffer, kind, dpi=(100, 100))
        return buffer.getvalue()

    return draw


@pytest.fixture
def report(coefficients, wide, picture):
    elements = [
        Section("Results"),
        Paragraph(["Age mattered, χ²(1) = 9.10, ", italic("p"), " = .003, in ", code("relapse ~ age"), "."]),
        Bullets(["First point", "Second point"]),
        coefficients,
        Section("Details", 2),
        Figure("Odds ratios", picture, note="Bars are intervals.", alt="A forest plot"),
        wide,
        Interactive("Calculator", "<output></output>", "root.firstChild.textContent = data.name", {"name": "x"}),
    ]
    return Document("Relapse", "A logistic regression", elements)


@pytest.fixture
def naming(picture):
    """A document that has each of the given names in every place that can hold a user's text."""

    def build(names):
        elements = []
        for name in names:
            headings = (Heading(name, numeric=False), Heading(name, numeric=False, group=name))
            grid = Grid(name, headings, (row(name, name), row(name), row(name, name, indent=1)), (name,))
            elements += [Section(name), Paragraph(name), Paragraph([code(name)]), Bullets([name]), grid]
        return Document(names[0], names[0], [*elements, Figure(names[0], picture, names[0], names[0])])

    return build
