"""HTML pages: parse, walk once, select the main content, and make paragraphs of it."""

from asynccrawl.extraction.html.document import html_document
from asynccrawl.extraction.html.parsing import parse_html

__all__ = ["html_document", "parse_html"]
