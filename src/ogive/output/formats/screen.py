"""A result that is described once, as a document, and shown as text in a terminal or as HTML in a notebook."""

from abc import ABC, abstractmethod

from ogive.common.grid import Grid
from ogive.common.notes import Spelling
from ogive.common.table import screen_width
from ogive.output.formats.document import Bullets, Document, Element, Facts, Paragraph, Section
from ogive.output.formats.html import grid_html, inline
from ogive.output.formats.terminal import document_text


class Displayed(ABC):
    """A result that prints as its document."""

    @abstractmethod
    def _document(self, spelling: Spelling) -> Document:
        """What is shown, with options spelled for this reader."""

    def _as_text(self, spelling: Spelling) -> str:
        return document_text(self._document(spelling), screen_width())

    def __repr__(self) -> str:
        return self._as_text("python")

    def _repr_html_(self) -> str:
        return notebook_html(self._document("python"))


def notebook_html(document: Document) -> str:
    """The document's words and tables, in which a notebook takes no dollar sign for mathematics."""
    title = f"<h3>{inline(document.title)}</h3>" if document.title else ""
    subtitle = f"<p><code>{inline(document.subtitle)}</code></p>" if document.subtitle else ""
    body = "".join(map(_element_html, document.elements))
    return f'<div class="tex2jax_ignore mathjax_ignore">{title}{subtitle}{body}</div>'


def _element_html(element: Element) -> str:
    match element:
        case Section(title):
            return f"<h4>{inline(title)}</h4>"
        case Paragraph(text):
            return f"<p>{inline(text)}</p>"
        case Bullets(items):
            return f"<ul>{''.join(f'<li>{inline(item)}</li>' for item in items)}</ul>"
        case Grid():
            return grid_html(element)
        case Facts(title, labelled, remarks):
            heading = _element_html(Section(title)) if title else ""
            lines = "<br>".join(f"<strong>{label}:</strong> {inline(text)}" for label, text in labelled)
            return heading + (f"<p>{lines}</p>" if lines else "") + (_element_html(Bullets(remarks)) if remarks else "")
    return ""
