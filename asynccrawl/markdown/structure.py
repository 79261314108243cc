"""Finds the blocks in paragraphs again, and joins those that were split between two."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Protocol

from asynccrawl.markdown.offsets import cut, moved
from asynccrawl.markdown.spans import Span

_BLOCKS = ("list", "table", "fence", "heading")
_PROSE = re.compile(r"(?:[^\n]++|\n(?!\n))++")
_UNMARKED = re.compile(
    r"(?<![^\n])(?:(?P<fence>(`{3,})[^`\n]*\n(?s:.*?)(?:\n\2|\Z))"
    r"|(?P<table>\| .* \|(?:\n\|.*\|)*)"
    r"|(?P<list> *(?:-|\d{1,9}\.) .*(?:\n(?: |- |\d{1,9}\. ).*)*))(?=\n\n|\Z)"
)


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


@dataclass(slots=True)
class Part:
    """A block: prose, a list, a table, a fence, a heading or a figure."""

    kind: str
    text: str
    spans: list[Span] = field(default_factory=list)
    level: int = 0


def of_paragraph(paragraph: Passage) -> list[Part]:
    text, spans = paragraph.text, paragraph.spans
    spans = tuple(_guessed(text) if spans is None else (span for span in spans if span.start >= 0))
    kinds: list[str] = []
    ranges: list[tuple[int, int]] = []
    done = 0
    for block in (*sorted((span for span in spans if span.kind in _BLOCKS), key=lambda span: span.start), None):
        if block and block.start < done:
            continue
        for found in _PROSE.finditer(text, done, block.start if block else len(text)):
            if found[0].strip():
                kinds.append("prose")
                ranges.append((found.start() + found[0].startswith("\n"), found.end()))
        if block:
            kinds.append(block.kind)
            ranges.append((block.start, done := block.end))
    level = len(paragraph.headings) + 1
    shares = zip(kinds, ranges, cut(spans, ranges), strict=True)
    return [Part(kind, text[start:end], own, level) for kind, (start, end), own in shares]


def of_document(paragraphs: Iterable[Passage]) -> Iterator[Part]:
    above: tuple[str, ...] = ()
    pieces: list[Part] = []  # of the last block, which the next paragraph may continue
    for paragraph in paragraphs:
        parts = [*_headings(paragraph, above), *of_paragraph(paragraph)]
        above = paragraph.headings
        for index, part in enumerate(parts):
            joint = None if index else next((span for span in part.spans if span.kind == "joint"), None)
            if pieces and joint and part.kind == pieces[-1].kind:
                _continue(pieces, part, joint.target, paragraph.repeated)
            else:
                yield from _joined(pieces)
                pieces = [part]
    yield from _joined(pieces)


def _guessed(text: str) -> Iterator[Span]:
    """Where a paragraph has no spans, its blocks are known by how plain text writes them."""
    for found in _UNMARKED.finditer(text):
        if not found.start() or text.endswith("\n\n", 0, found.start()):
            yield Span(*found.span(), "fence" if found["fence"] else "table" if found["table"] else "list")


def _headings(paragraph: Passage, above: tuple[str, ...]) -> Iterator[Part]:
    """Yield the headings that the paragraph before did not have, or that the page repeats."""
    headings = paragraph.headings
    starts = accumulate((len(each) + 1 for each in headings), initial=-sum(len(each) + 1 for each in headings))
    ranges = [(start, start + len(each)) for start, each in zip(starts, headings, strict=False)]
    new = False
    for index, spans in enumerate(cut([span for span in paragraph.spans or () if span.start < 0], ranges)):
        if new := new or bool(spans) or above[index : index + 1] != (headings[index],):
            yield Part("heading", headings[index], spans, index + 1)


def _continue(pieces: list[Part], part: Part, gap: str, repeated: int) -> None:
    """Add a part without what was put in to let it stand alone: a table's header, or the fences between."""
    last = pieces[-1]
    if part.kind == "fence":
        last.text = last.text.rpartition("\n")[0]
        repeated = part.text.find("\n") + 1
    cut_short = {(span.kind, span.target): span for span in last.spans if span.start < span.end == len(last.text)}
    spans, part.spans, part.text = part.spans, [], gap + part.text[repeated:]
    for span in moved([span for span in spans if span.start >= repeated], len(gap) - repeated):
        if span.start == len(gap) and (first := cut_short.pop((span.kind, span.target), None)):
            last.spans.remove(first)
            span = span.at(first.start - len(last.text), span.end)
        part.spans.append(span)
    pieces.append(part)


def _joined(pieces: list[Part]) -> Iterator[Part]:
    if len(pieces) > 1:
        starts = accumulate((len(each.text) for each in pieces), initial=0)
        spans = [span for each, start in zip(pieces, starts, strict=False) for span in moved(each.spans, start)]
        yield Part(pieces[0].kind, "".join(each.text for each in pieces), spans, pieces[0].level)
    else:
        yield from pieces
