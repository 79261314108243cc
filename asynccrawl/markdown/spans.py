"""What a stretch of plain text was in its source: a link, code, a table."""

from collections.abc import Iterable
from typing import Literal

import msgspec

SpanKind = Literal[
    # Within a line.
    "link",  # `target` is its URL
    "strong",
    "emphasis",
    "code",
    "math",  # TeX
    "strike",  # includes the `~~` on each side, which the plain text has too
    "image",  # has no width; `target` is its URL
    "literal",  # looks like a list's marker or a task's box, and is not
    # A whole block. Text outside these is prose.
    "list",
    "table",
    "fence",
    "heading",  # one with nothing under it, which is therefore part of the text
    # Around a whole block.
    "quote",  # neighbours with the same `target` are one quotation
    "item",  # the block is inside a list's item; `target` is the indentation of that item's text
    # Between blocks, with no width.
    "figure",  # an image on a line of its own
    "joint",  # the block goes on from the paragraph before; `target` is the white space that was cut
]


class Span(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, gc=False):
    """A range of characters, and its meaning.

    In a paragraph, negative offsets are in its headings, as if each stood on a line of its own above the text.
    """

    start: int
    end: int
    kind: SpanKind
    target: str = ""
    alt: str = ""
    """An image's description."""
    link: str = ""
    """Where an image leads."""

    def at(self, start: int, end: int) -> "Span":
        return Span(start, end, self.kind, self.target, self.alt, self.link)

    def moved(self, by: int) -> "Span":
        return Span(self.start + by, self.end + by, self.kind, self.target, self.alt, self.link)


def cut(spans: Iterable[Span], ranges: list[tuple[int, int]]) -> list[list[Span]]:
    """Share spans among ascending ranges of their text, with offsets from the start of each range.

    A span with no width goes to the last range that starts at or before it.
    """
    shares: list[list[Span]] = [[] for _ in ranges]
    first = 0
    for span in sorted(spans, key=lambda each: each.start) if ranges else ():
        while first + 1 < len(ranges) and ranges[first + 1][0] <= span.start:
            first += 1
        for index in range(first, len(ranges)):
            start, end = ranges[index]
            if index > first and start >= span.end:
                break
            low, high = min(max(span.start, start), end), max(min(span.end, end), start)
            if low < high or span.start == span.end:
                shares[index].append(span.at(low - start, high - start))
    return shares
