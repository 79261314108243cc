"""Decides which lines are headings: by the file's tags or outline where it has them, and otherwise by their type."""

import re
from collections import Counter

from msgspec import Struct

from asynccrawl.extraction.pdf.cells import LEADER
from asynccrawl.extraction.pdf.geometry import Line
from asynccrawl.extraction.pdf.lines import BULLET
from asynccrawl.extraction.pdf.page import Page
from asynccrawl.extraction.pdf.structure import Bookmark
from asynccrawl.extraction.pdf.tables import CAPTION

LARGER = 1.15
"""How much larger than the body's a type must be to stand out."""

_NUMBER = re.compile(
    r"(?:(?:chapter|appendix|part|section) \w{1,4}\b|(?-i:\d+|[A-Z]|[IVX]+)(?:\.\d+)*\b)[.:)]?\s", re.I
)
_DECIMAL = re.compile(r"(?:\d{1,2}|[A-Z](?=\.\d))((?:\.\d+)*)\.?\s")
_NOT_LETTERS = re.compile(r"[\W_]+")
_WORD = re.compile(r"[^\W\d]{2}")
_LONGEST = 200
_MOST_LINES = 4


class Passage(Struct):
    """Lines that belong together."""

    lines: list[Line]
    text: str
    page: int
    level: int = 0
    """Above 0 for a heading."""


def mark_outline(pages: list[Page], outline: list[Bookmark]) -> None:
    """Give their levels to the lines that the bookmarks name. Tags, which are exact, come first."""
    lines = [[each for each in page if isinstance(each, Line)] for page in pages]
    if any(line.level for page in lines for line in page):
        return
    starts: dict[int, dict[str, list[list[Line]]]] = {}
    for bookmark in outline:
        if 0 <= bookmark.page < len(pages):
            if bookmark.page not in starts:
                starts[bookmark.page] = _runs(lines[bookmark.page])
            runs = (run for key in _keys(bookmark.title) for run in starts[bookmark.page].get(key, ()))
            free = (run for run in runs if not run[0].level)
            for line in max(free, key=lambda run: (run[-1].size, run[-1].font.bold, len(run)), default=()):
                line.level = bookmark.level + 1


def _runs(lines: list[Line]) -> dict[str, list[list[Line]]]:
    """Return each run of a few lines by the letters in it, with and without its number."""
    runs: dict[str, list[list[Line]]] = {}
    letters = [_NOT_LETTERS.sub("", line.text).casefold() for line in lines]
    for start, line in enumerate(lines):
        for key in _keys(line.text + " ") if _NUMBER.match(line.text + " ") else letters[start : start + 1]:
            for end in range(start + 1, min(start + _MOST_LINES, len(lines)) + 1):
                if key:
                    runs.setdefault(key, []).append(lines[start:end])
                if end == len(lines) or not letters[end] or len(key) > _LONGEST:
                    break
                key += letters[end]
    return runs


def _keys(title: str) -> list[str]:
    number = _NUMBER.match(title)
    return [_NOT_LETTERS.sub("", text).casefold() for text in ([title, title[number.end() :]] if number else [title])]


def mark_headings(passages: list[Passage], body: Line) -> None:
    """Set the level of each heading, given a line in the body's type."""
    declared = [each for each in passages if each.lines[0].level]
    for each in declared:
        each.level = each.lines[0].level
    candidates = [each for each in passages if not each.level and _stands_out(each, body)]
    first_page = [each for each in passages if each.page == passages[0].page]
    title = max(first_page, key=lambda each: each.lines[0].size, default=None)
    front = _front_matter(first_page, title, body)
    styles = Counter(_style(each) for each in (*declared, *candidates) if id(each) not in front)
    # Authors and their addresses are set as headings are, but no section follows them.
    candidates = [each for each in candidates if each is title or not front.get(id(each)) or _opens(each, styles)]
    if len(declared) > 1:
        candidates = [each for each in candidates if each is title or not front.get(id(each))]
        levels = {_style(each): each.level for each in reversed(declared) if _style(each)[:2] != (body.size, False)}
        for each in candidates:
            numbered = _DECIMAL.match(each.text)
            each.level = levels.get(_style(each), 0) if not numbered else 2 + numbered[1].count(".")
            each.level = 1 if each is title and not each.level else each.level
    else:
        ranks = sorted({_rank(each) for each in (*declared, *candidates)})
        for each in (*declared, *candidates):
            each.level = 1 + ranks.index(_rank(each))


def _stands_out(passage: Passage, body: Line) -> bool:
    lines, text = passage.lines, passage.text
    if len(lines) >= _MOST_LINES or len(text) > _LONGEST or not _WORD.search(text):
        return False
    if text.endswith((".", ",", ";")) and not (_NUMBER.match(text) and _in_capitals(text)):
        return False
    if LEADER.search(text) or CAPTION.match(text) or BULLET.match(text) or (lines[0].gapped and text[-1].isdigit()):
        return False
    if lines[0].size >= LARGER * body.size:
        return True
    bold = lines[0].font.bold and lines[-1].font.bold and not body.font.bold and not lines[0].font.monospace
    return bold and lines[0].size > 0.85 * body.size and len(text) <= _LONGEST / 2 and not text[0].islower()


def _front_matter(first_page: list[Passage], title: Passage | None, body: Line) -> dict[int, bool]:
    """Return what lies before the first prose, by id, and whether it is cut off from that prose."""
    if not title or title.lines[0].size < LARGER * body.size:
        return {}
    front = {}
    for each, after in zip(first_page, [*first_page[1:], None], strict=True):
        if _is_prose(each, body):
            break
        leads = after and not _stands_out(after, body) and abs(after.lines[-1].left - each.lines[0].left) < 2
        front[id(each)] = not (leads and after and (_is_prose(after, body) or after.lines[0].size == body.size))
    return front


def _is_prose(passage: Passage, body: Line) -> bool:
    ended = passage.text.endswith((".", "。", ":")) and len(passage.text) > 40
    return passage.lines[0].size < LARGER * body.size and (ended or len(passage.text) > _LONGEST)


def _opens(passage: Passage, styles: Counter[tuple[float, bool, bool]]) -> bool:
    return passage.page == 1 and bool(_DECIMAL.match(passage.text) or styles[_style(passage)])


def _in_capitals(text: str) -> bool:
    return sum(map(str.isupper, text)) > 3 * sum(map(str.islower, text))


def _style(passage: Passage) -> tuple[float, bool, bool]:
    return passage.lines[0].size, passage.lines[0].font.bold, _in_capitals(passage.text)


def _rank(passage: Passage) -> tuple[int, int, bool]:
    """Larger type ranks higher, then a shorter number, then capitals."""
    number = _DECIMAL.match(passage.text)
    return -round(passage.lines[0].size), number[1].count(".") if number else 0, not _in_capitals(passage.text)
