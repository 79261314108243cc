"""What lies on a page. Units are points; x runs along the text, and y down the page as it is read."""

from typing import NamedTuple

from msgspec import Struct

HYPHEN = "\x02"
"""What pdfium puts for a hyphen that ends a line."""


class Font(NamedTuple):
    bold: bool = False
    monospace: bool = False


class Tag(NamedTuple):
    """What a tagged PDF says that some text is: a heading of a level, a cell of a table, or a list's item."""

    level: int = 0
    table: int = 0
    row: int = 0
    column: int = 0
    item: int = 0


class Word(Struct, gc=False):
    text: str
    """From left to right as it is seen, whatever the script."""
    left: float
    right: float
    baseline: float
    size: float
    font: Font
    order: int
    """Its place in the order of drawing."""
    tag: Tag | None = None


class Phrase(Struct, gc=False):
    """Words on one baseline with ordinary spaces between them: a line of a column, or of a cell."""

    words: list[Word]
    left: float
    right: float
    baseline: float
    size: float
    order: int
    length: int
    """In characters, with a wide one counted twice."""


class Line(Struct, gc=False):
    text: str
    """In logical order."""
    left: float
    right: float
    baseline: float
    size: float
    font: Font
    level: int = 0
    """Of the heading that the file declares it to be."""
    gapped: bool = False
    """Whether it has gaps wider than a space."""
    item: int = 0
    """The number, on its page, of the list's item that the file declares it to be in."""


class Table(Struct, gc=False):
    rows: list[list[str]]
    header_rows: int
    left: float
    right: float
    baseline: float
    """Of its first row."""
    order: int


class Rule(NamedTuple):
    """A horizontal line at y = `at`, or a vertical one at x = `at`."""

    at: float
    start: float
    end: float


class Rules(NamedTuple):
    horizontal: list[Rule]
    vertical: list[Rule]


def turned(x: float, y: float, turn: int) -> tuple[float, float]:
    """Place a point of the PDF for text that is turned anticlockwise by so many quarters."""
    return ((x, -y), (y, x), (-x, y), (-y, -x))[turn]
