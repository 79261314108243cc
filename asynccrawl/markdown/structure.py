"""Finds the blocks in paragraphs again, and joins those that were split between two."""

import re
from collections.abc import Iterable
from typing import Protocol, runtime_checkable

from asynccrawl.markdown.offsets import Mark, as_marks, cut_marks, in_order, move_to, new_mark
from asynccrawl.markdown.spans import Span

_BLOCKS = frozenset(("list", "table", "fence", "heading"))
_UNMARKED = re.compile(
    r"(?<![^\n])(?:(?P<fence>(`{3,})[^`\n]*\n(?s:.*?)(?:\n\2|\Z))"
    r"|(?P<table>\| .* \|(?:\n\|.*\|)*)"
    r"|(?P<list> *(?:-|\d{1,9}\.) .*(?:\n(?: |- |\d{1,9}\. ).*)*))(?=\n\n|\Z)"
)


@runtime_checkable  # a decorated class stays a Python class when compiled
class Passage(Protocol):
    """What is needed of a paragraph."""

    @property
    def text(self) -> str: ...
    @property
    def headings(self) -> tuple[str, ...]: ...
    @property
    def spans(self) -> tuple[Span, ...] | None: ...
    @property
    def repeated(self) -> int: ...


class Part:
    """A block: prose, a list, a table, a fence, a heading or a figure."""

    kind: str
    text: str
    marks: list[Mark]
    level: int


def of_paragraph(paragraph: Passage) -> list[Part]:
    return _blocks(paragraph, as_marks(paragraph.spans or ()))


def of_document(paragraphs: Iterable[Passage]) -> list[Part]:
    above: tuple[str, ...] = ()
    whole: list[Part] = []
    pieces: list[Part] = []  # of the last block, which the next paragraph may continue
    for paragraph in paragraphs:
        marks = as_marks(paragraph.spans or ())
        parts: list[Part] = _headings(paragraph.headings, marks, above) + _blocks(paragraph, marks)
        above = paragraph.headings
        for index, part in enumerate(parts):
            joint = None if index else _joint(part)
            if pieces and joint is not None and part.kind == pieces[-1].kind:
                _continue(pieces, part, joint.target, paragraph.repeated)
            else:
                _join(pieces, whole)
                pieces = [part]
    _join(pieces, whole)
    return whole


def _part(kind: str, text: str, marks: list[Mark], level: int) -> Part:
    part: Part = Part.__new__(Part)
    part.kind, part.text, part.marks, part.level = kind, text, marks, level
    return part


def _blocks(paragraph: Passage, marks: list[Mark]) -> list[Part]:
    text: str = str(paragraph.text)
    marks = _guessed(text) if paragraph.spans is None else [mark for mark in marks if mark.start >= 0]
    blocks: list[Mark] = in_order([mark for mark in marks if mark.kind in _BLOCKS])
    kinds: list[str] = []
    ranges: list[tuple[int, int]] = []
    done: int = 0
    for block in blocks:
        if block.start >= done:
            _add_prose(text, done, block.start, kinds, ranges)
            kinds.append(block.kind)
            ranges.append((block.start, block.end))
            done = block.end
    _add_prose(text, done, len(text), kinds, ranges)
    level: int = len(paragraph.headings) + 1
    shares = cut_marks(marks, ranges)
    return [_part(kinds[at], text[ranges[at][0] : ranges[at][1]], shares[at], level) for at in range(len(kinds))]


def _add_prose(text: str, start: int, end: int, kinds: list[str], ranges: list[tuple[int, int]]) -> None:
    """Blank lines part it."""
    while start < end:
        blank: int = text.find("\n\n", start, end)
        stop: int = end if blank < 0 else blank
        if text[start:stop].strip():
            kinds.append("prose")
            ranges.append((start + (text[start] == "\n"), stop))
        start = stop + 1


def _guessed(text: str) -> list[Mark]:
    """Where a paragraph has no spans, its blocks are known by how plain text writes them."""
    marks: list[Mark] = []
    for found in _UNMARKED.finditer(text):
        if not found.start() or text.endswith("\n\n", 0, found.start()):
            start, end = found.span()
            marks.append(new_mark("fence" if found["fence"] else "table" if found["table"] else "list", start, end, ""))
    return marks


def _headings(headings: tuple[str, ...], marks: list[Mark], above: tuple[str, ...]) -> list[Part]:
    """Return the headings that the paragraph before did not have, or that the page repeats."""
    marks = [mark for mark in marks if mark.start < 0]
    parts: list[Part] = []
    if not marks and headings == above:
        return parts
    ranges: list[tuple[int, int]] = []
    start: int = -sum(map(len, headings)) - len(headings)
    for heading in headings:
        ranges.append((start, start + len(heading)))
        start += len(heading) + 1
    for index, own in enumerate(cut_marks(marks, ranges)):
        if parts or own or above[index : index + 1] != (headings[index],):
            parts.append(_part("heading", str(headings[index]), own, index + 1))
    return parts


def _joint(part: Part) -> Mark | None:
    for mark in part.marks:
        if mark.kind == "joint":
            return mark
    return None


def _continue(pieces: list[Part], part: Part, gap: str, repeated: int) -> None:
    """Add a part without what was put in to let it stand alone: a table's header, or the fences between."""
    last = pieces[-1]
    if part.kind == "fence":
        last.text = last.text.rpartition("\n")[0]
        repeated = part.text.find("\n") + 1
    cut_short = {(mark.kind, mark.target): mark for mark in last.marks if mark.start < mark.end == len(last.text)}
    kept = [mark for mark in part.marks if mark.start >= repeated]
    part.marks, part.text = [], gap + part.text[repeated:]
    move_to(part.marks, kept, len(gap) - repeated)
    for mark in part.marks:
        if mark.start == len(gap) and (mark.kind, mark.target) in cut_short:
            first: Mark = cut_short.pop((mark.kind, mark.target))
            last.marks.remove(first)
            mark.start = first.start - len(last.text)
    pieces.append(part)


def _join(pieces: list[Part], whole: list[Part]) -> None:
    if len(pieces) > 1:
        first, start = pieces[0], 0
        for at in range(1, len(pieces)):
            start += len(pieces[at - 1].text)
            move_to(first.marks, pieces[at].marks, start)
        first.text = "".join([piece.text for piece in pieces])
    whole += pieces[:1]
