"""What a stretch of plain text was in its source: a link, code, a table."""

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
    "literal",  # looks like a list's marker, and is not
    # A whole block. Text outside these is prose.
    "list",
    "table",
    "fence",
    "heading",  # one with nothing under it, which is therefore part of the text
    # Around a whole block.
    "quote",  # neighbours with the same `target` are one quotation; it is indented as the item that it is in
    "item",  # the block is inside a list's item; `target` is its indentation, and any marker that opens it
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
