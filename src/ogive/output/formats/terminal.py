"""Tables and documents as plain text that fits the terminal."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

from rich.cells import cell_len, chop_cells

from ogive.common.characters import printable
from ogive.common.grid import Grid
from ogive.output.formats.document import Bullets, Document, Facts, Figure, Paragraph, Section, label
from ogive.output.formats.page_layout import Ruler, TablePanel, grouped, is_heading, panels, spans
from ogive.output.formats.text import plain, words

__all__ = ["RULER", "document_text", "grid_text", "printable", "underlined", "wrap"]

RULER = Ruler(lambda text: len(text) if text.isascii() else cell_len(text), gap=2, indent=2)
_RULE = "─"


def wrap(text: str, width: int = 80, indent: str = "") -> str:
    """Printable text broken to `width`, with `indent` before every line. Its own newlines are kept."""
    room = width - RULER.measure(indent)
    return "\n".join((indent + line).rstrip() for part in text.split("\n") for line in _lines(part, room))


def grid_text(grid: Grid, width: int = 80) -> str:
    """A table between thin rules, with its title above and its notes below."""
    lines = _lines(grid.title, width) if grid.title else []
    for index, panel in enumerate(panels(grid, width, RULER)):
        lines += ["", "(continued)"] if index else []
        lines += _panel(panel, width)
    lines += [line for note in grid.notes for line in _lines(note, width)]
    return "\n".join(line.rstrip() for line in lines)


def document_text(document: Document, width: int = 80) -> str:
    """The document's words and tables. A figure is named by its caption, as the text may refer to it."""
    head = (underlined(document.title, "═", width), wrap(plain(document.subtitle), width))
    blocks = ["\n".join(filter(None, head))]
    for element, number in document.numbered():
        match element:
            case Section(title, level):
                blocks.append(underlined(title, _RULE, width) if level == 1 else wrap(plain(title), width))
            case Paragraph(text):
                blocks.append(wrap(plain(text), width))
            case Bullets(items):
                blocks.append("\n".join(_hanging("-", plain(item), 2, width) for item in items))
            case Facts(title, labelled, remarks):
                margin = max((len(name) for name, _ in labelled), default=0) + 2
                lines = [title, *(_hanging(name, printable(text), margin, width) for name, text in labelled)]
                lines += [_hanging("-", remark, 2, width) for remark in remarks]
                blocks.append("\n".join(filter(None, lines)))
            case Grid():
                title = ". ".join(filter(None, (label(element, number), element.title)))
                blocks.append(grid_text(replace(element, title=title), width))
            case Figure():
                blocks.append(wrap(f"[{label(element, number)}. {plain(element.caption)}]", width))
    return "\n\n".join(filter(None, blocks))


def _hanging(mark: str, text: str, margin: int, width: int) -> str:
    """Indented text, with a mark in the margin of its first line."""
    return mark + wrap(text, width, " " * margin)[len(mark) :]


def underlined(title: str, rule: str, width: int) -> str:
    """A title over a rule of its own length."""
    lines = _lines(title, width)
    return "\n".join([*lines, rule * max(map(RULER.measure, lines))]).strip()


def _lines(text: str, width: int) -> list[str]:
    """Break at spaces, and inside a word only when it is longer than a line, as Chinese sentences are."""
    text, width = printable(text), max(width, 1)
    if RULER.measure(text) <= width:
        return [text]
    lines: list[str] = []
    for word in words(text):
        if lines and RULER.measure(f"{lines[-1]} {word}") <= width:
            lines[-1] += f" {word}"
        elif word:
            lines += chop_cells(word, max(width, 2))
    return lines or [""]


def _pad(text: str, width: int, right: bool) -> str:
    fill = " " * (width - RULER.measure(text))
    return fill + text if right else text + fill


def _side_by_side(cells: Sequence[list[str]], widths: Sequence[int], right: Sequence[bool]) -> Iterator[str]:
    for line in zip_longest(*cells, fillvalue=""):
        yield (" " * RULER.gap).join(map(_pad, line, widths, right))


def _resting(cells: Sequence[list[str]]) -> list[list[str]]:
    """Headings of unequal height, lowered to rest on the rule beneath them."""
    height = max(map(len, cells))
    return [[""] * (height - len(lines)) + lines for lines in cells]


def _indented(text: str, indent: int, width: int) -> list[str]:
    margin = min(indent * RULER.indent, max(0, width - 2))
    return [" " * margin + line for line in _lines(text, width - margin)]


def _panel(panel: TablePanel, width: int) -> Iterator[str]:
    grid, widths = panel.grid, panel.widths
    right = [heading.numeric for heading in grid.headings]
    rule = _RULE * (sum(widths) + RULER.gap * (len(widths) - 1))
    yield rule
    if grouped(grid):
        groups = spans(grid)
        reach = [sum(widths[span.start : span.stop]) + RULER.gap * (span.stop - span.start - 1) for span in groups]
        cells = [
            [*(" " * ((room - RULER.measure(line)) // 2) + line for line in _lines(span.text, room)), _RULE * room]
            if span.text
            else []
            for span, room in zip(groups, reach)
        ]
        yield from _side_by_side(_resting(cells), reach, [False] * len(groups))
    if any(heading.text for heading in grid.headings):
        cells = [_lines(heading.text, room) for heading, room in zip(grid.headings, widths)]
        yield from _side_by_side(_resting(cells), widths, right)
        yield rule
    for row in grid.rows:
        if is_heading(row, grid):
            yield from _indented(row.cells[0].text, row.indent, width)
        else:
            cells = [_indented(cell.text, 0 if at else row.indent, widths[at]) for at, cell in enumerate(row.cells)]
            yield from _side_by_side(cells, widths, right)
    yield rule
