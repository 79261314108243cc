"""Reads the structure tree of a tagged PDF, for the headings, tables and lists on a page."""

import re
from collections.abc import Iterator
from itertools import count
from typing import Any

import pypdfium2.raw as api

from asynccrawl.extraction.pdf.geometry import Tag
from asynccrawl.extraction.pdf.pdfium import wide_string

_HEADING = re.compile(r"H([1-6]?)|Title")
# No heading or table lies inside these.
_LEAVES = frozenset(("P", "Figure", "TOC", "Span", "Link", "Formula"))
_DEEPEST = 40


def read_tags(page: Any) -> dict[int, Tag]:
    """Return the tag of each marked content id in a heading, a list's item or a table with no merged cells."""
    if not (tree := api.FPDF_StructTree_GetForPage(page)):
        return {}
    try:
        roots = (api.FPDF_StructTree_GetChildAtIndex(tree, at) for at in range(api.FPDF_StructTree_CountChildren(tree)))
        numbers = count(1)
        return dict(pair for root in roots if root for pair in _tags(root, numbers, 1))
    finally:
        api.FPDF_StructTree_Close(tree)


def _tags(element: Any, numbers: Iterator[int], depth: int) -> Iterator[tuple[int, Tag]]:
    kind = _kind(element)
    if found := _HEADING.fullmatch(kind):
        tag = Tag(level=1 if kind == "Title" else 1 + int(found[1] or depth))
        yield from ((content, tag) for content in _contents(element, depth))
    elif kind == "Table":
        parts = filter(None, _children(element))
        rows = [row for part in parts for row in ([part] if _kind(part) == "TR" else _children(part)) if row]
        cells = [_children(row) for row in rows if _kind(row) == "TR"]
        if len(set(map(len, cells))) == 1:
            table = next(numbers)
            for row, line in enumerate(cells):
                for column, cell in enumerate(line):
                    tag = Tag(0, table, row, column)
                    yield from ((content, tag) for content in (_contents(cell, depth) if cell else ()))
    elif kind not in _LEAVES and depth < _DEEPEST:
        if kind == "LI":  # what is tagged within it comes later, and overrides this
            tag = Tag(item=next(numbers))
            yield from ((content, tag) for content in _contents(element, depth))
        for child in filter(None, _children(element)):
            yield from _tags(child, numbers, depth + 1)


def _contents(element: Any, depth: int) -> Iterator[int]:
    for index, child in enumerate(_children(element) if depth < _DEEPEST else ()):
        if child:
            yield from _contents(child, depth + 1)
        elif (content := api.FPDF_StructElement_GetChildMarkedContentID(element, index)) >= 0:
            yield content


def _children(element: Any) -> list[Any]:
    """A child that is content, or that has none on this page, is a null pointer."""
    indices = range(api.FPDF_StructElement_CountChildren(element))
    return [api.FPDF_StructElement_GetChildAtIndex(element, index) for index in indices]


def _kind(element: Any) -> str:
    return wide_string(api.FPDF_StructElement_GetType, element)
