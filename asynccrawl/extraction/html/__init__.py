"""HTML pages: parse once, then take the main content and the metadata."""

# ruff: noqa: E402 - the compiled modules have to be on the path first

from asynccrawl.extraction import compiled

__path__.insert(0, str(compiled.FOLDER / "html"))

from asynccrawl.extraction.html.document import html_document
from asynccrawl.extraction.html.parsing import parse_html

__all__ = ["html_document", "parse_html"]
