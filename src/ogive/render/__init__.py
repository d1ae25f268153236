"""One description of a document, drawn for the terminal, the web, Word, Markdown, LaTeX and Excel."""

from ogive.characters import printable
from ogive.render.document import Bullets, Document, Element, Figure, Interactive, Paragraph, Section
from ogive.render.files import SUFFIXES, check_path, save
from ogive.render.html import grid_html
from ogive.render.terminal import document_text, grid_text, wrap
from ogive.render.text import Run, Text, bold, code, italic, typeset

__all__ = [
    "SUFFIXES",
    "Bullets",
    "Document",
    "Element",
    "Figure",
    "Interactive",
    "Paragraph",
    "Run",
    "Section",
    "Text",
    "bold",
    "check_path",
    "code",
    "document_text",
    "grid_html",
    "grid_text",
    "italic",
    "printable",
    "save",
    "typeset",
    "wrap",
]
