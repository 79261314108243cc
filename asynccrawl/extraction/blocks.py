"""What every reader yields, and what paragraphs are built from."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from asynccrawl.extraction.styled import Styled
from asynccrawl.markdown.offsets import Mark, as_marks, as_spans
from asynccrawl.markdown.spans import Span

Kind = Literal["heading", "text", "list", "code", "table"]
Text = str
"""Plain or styled. Where a module is compiled, `str` admits no subclass."""


class Block:
    """One heading, run of prose, list, piece of code or table.

    A list is Markdown, an item a line. Code is verbatim, without a fence. A table is Markdown, a row a line,
    and its first `header_lines` lines are repeated if it has to be split.

    Spans are given apart, or by styled text. A block of images alone has no text, and is shown beside its neighbour.
    """

    kind: Kind
    text: Text
    level: int  # of a heading
    header_lines: int
    language: Text  # of code
    anchor: Text | None
    page: int | None
    sheet: Text | None
    start: float | None
    marks: list[Mark]
    origin: Any  # of a page: its first run

    def __init__(
        self,
        kind: Kind,
        text: str,
        level: int = 0,
        header_lines: int = 0,
        language: str = "",
        anchor: str | None = None,
        page: int | None = None,
        sheet: str | None = None,
        start: float | None = None,
        spans: Sequence[Span] = (),
    ) -> None:
        if type(text) is Styled:
            spans, text = [*spans, *text.spans], str(text)
        self.kind, self.text, self.marks = kind, text, as_marks(spans) if spans else []
        self.level, self.header_lines, self.language = level, header_lines, language
        self.anchor, self.page, self.sheet, self.start = anchor, page, sheet, start

    @property
    def spans(self) -> Sequence[Span]:
        return as_spans(self.marks)

    @spans.setter
    def spans(self, spans: Sequence[Span]) -> None:
        self.marks = as_marks(spans)

    @property
    def styled(self) -> str:
        return Styled(self.text, self.spans) if self.marks else self.text


def new_block(kind: Kind, text: str, marks: list[Mark]) -> Block:
    """A block of plain text. Compiled, this calls nothing in Python."""
    block: Block = Block.__new__(Block)
    block.kind, block.text, block.marks, block.language = kind, text, marks, ""
    block.level = block.header_lines = 0
    block.anchor = block.page = block.sheet = block.start = None
    return block


@dataclass
class Reading:
    """What a reader found in a file. The title is the one that the file declares, if any."""

    blocks: list[Block]
    title: str | None = None
    language: str | None = None
    metadata: dict[str, Any] = field(default_factory=dict)
