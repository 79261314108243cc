"""Finds the headers, footers and page numbers that recur from page to page."""

import re
from collections import Counter
from itertools import pairwise, takewhile

from asynccrawl.extraction.pdf.geometry import Line
from asynccrawl.extraction.pdf.page import Page

_NUMBER = re.compile(r"(?<![\d.,])\d{1,4}(?![\d]|[.,]\d)")
_PAGE_NUMBER = re.compile(r"\W*(page )?\d+( ?(of|/) ?\d+)?\W*", re.I)
# How far the printed page numbers may be from the count of pages, for covers and front matter.
_LARGEST_OFFSET = 50
_HALF_A_PAGE = 300  # points: a footer is nearer than this to y = 0 or, on a cropped page, farther from the first line


def without_running_lines(pages: list[Page], largest_size: float) -> list[Page]:
    """Drop page numbers, and all but the first of each line that recurs in the same place in a margin."""
    margins = [dict(_edges(page, largest_size)) for page in pages]
    edges = [{index: _forms(line, number) for index, line in each.items()} for number, each in enumerate(margins, 1)]
    counts = Counter(form for edge in edges for form in set().union(*edge.values()))
    seen: set[tuple[str, int]] = set()
    kept = []
    for page, margin, edge in zip(pages, margins, edges, strict=True):
        recurring = {index: {form for form in forms if counts[form] > 1} for index, forms in edge.items()}
        dropped = {
            index
            for index, forms in recurring.items()
            if forms & seen or (forms and _PAGE_NUMBER.fullmatch(margin[index].text[:40]))
        }
        seen.update(*recurring.values())
        kept.append([line for index, line in enumerate(page) if index not in dropped])
    return kept


def _edges(page: Page, largest_size: float) -> list[tuple[int, Line]]:
    """Return the few lines that stand apart at a page's top and foot, with their indices. A title ends them."""
    order = sorted(enumerate(page), key=lambda each: each[1].baseline)
    has_foot = bool(order) and order[-1][1].baseline > min(-_HALF_A_PAGE, order[0][1].baseline + _HALF_A_PAGE)
    edges: list[tuple[int, Line]] = []
    for side in (order, order[::-1]) if has_foot else (order,):
        for count, ((_, outer), (_, inner)) in enumerate(pairwise(side[:4]), 1):
            if isinstance(outer, Line) and abs(outer.baseline - inner.baseline) > 1.8 * outer.size:
                lines = ((index, line) for index, line in side[:count] if isinstance(line, Line))
                edges += takewhile(lambda each: each[1].size < largest_size, lines)
                break
    return edges


def _forms(line: Line, page: int) -> set[tuple[str, int]]:
    """Return the ways in which a line could recur. Only a number that keeps step with the pages may differ."""
    text = line.text
    if len(text) > 300:
        return set()
    numbers = (found for found in _NUMBER.finditer(text) if abs(int(found[0]) - page) <= _LARGEST_OFFSET)
    texts = [f"{text[: found.start()]}\0{int(found[0]) - page}\0{text[found.end() :]}" for found in numbers]
    if not text.isdigit():
        texts.append(text)
    return {(each, round(line.baseline / 4)) for each in texts}
