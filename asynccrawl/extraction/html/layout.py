"""A page as the walk leaves it: runs of text in reading order, and the boxes around them."""

from asynccrawl.extraction.html import tags
from asynccrawl.extraction.html.names import NAMELESS, Name
from asynccrawl.extraction.html.nodes import Node
from asynccrawl.markdown.offsets import Mark, move_to

# The forms of a run.
PROSE = 0
ITEM = 1
HEADING = 2
FENCE = 3
ROWS = 4

_PLACE_MASK = 0xFFFFFFFFFF


class Box:
    """A block-level element, which holds the runs from `start` up to `end`."""

    node: Node
    kind: int
    name: Name
    id: str
    flags: int
    parent: "Box | None"
    start: int
    end: int
    within: int  # a bit for its own kind and for each of its ancestors'
    place: int  # a hash of the kinds and classes from the root down to it, the same on every page of a template
    index: int  # among the page's boxes


def new_box(node: Node, kind: int, name: Name, flags: int, parent: "Box | None", start: int) -> Box:
    box: Box = Box.__new__(Box)
    box.node, box.kind, box.name, box.id, box.flags, box.parent = node, kind, name, "", flags, parent
    box.start = box.end = start
    box.within, box.place, box.index = tags.bit(kind), kind, 0
    if parent is not None:
        box.within |= parent.within
        box.place = (parent.place * 1_000_003 + name.key * 64 + kind) & _PLACE_MASK
    return box


def nearest(box: "Box | None", kind: int) -> "Box | None":
    """Return the box itself, or the first one around it, that is of a kind."""
    while box is not None and box.kind != kind:
        box = box.parent
    return box


class Run:
    """What is kept or dropped as one: a heading, a stretch of prose, a list's item, a piece of code or a table."""

    form: int
    text: str
    marks: list[Mark]  # their targets are as the page spells them
    box: Box
    name: Name  # of the phrase that it starts with
    linked: int  # how many of its characters are in links
    prefix: str  # the indentation and marker of the list's item that it is in
    quotes: tuple[str, ...]  # a label for each quotation around it
    label: str  # a heading's anchor, or the language of code
    rows: "list[list[Run]] | None"
    header_rows: int
    pinned: bool  # the source's settings keep it
    continues: bool  # it is the next line of the run before
    introduces: bool  # it is the title of a tab or a note, and is kept with the run after
    is_placed: bool  # in the rows of a table
    kept: bool
    is_doubted: bool  # the model was asked, and is not sure that it is content


def new_run(form: int, text: str, marks: list[Mark], box: Box) -> Run:
    run: Run = Run.__new__(Run)
    run.form, run.text, run.marks, run.box, run.name = form, text, marks, box, NAMELESS
    run.prefix, run.quotes, run.label, run.rows = "", (), "", None
    run.linked = run.header_rows = 0
    run.pinned = run.continues = run.introduces = run.is_placed = run.is_doubted = False
    run.kept = True
    return run


def extend(run: Run, separator: str, other: Run) -> None:
    """Add one run's text and marks to another's."""
    if run.text and other.text:
        run.text += separator
    move_to(run.marks, other.marks, len(run.text))
    run.text += other.text
    run.linked += other.linked
    run.pinned = run.pinned or other.pinned


class Figure:
    """Images with no text beside them, which come before the run at `at`."""

    marks: list[Mark]
    box: Box
    at: int

    def __init__(self, marks: list[Mark], box: Box, at: int) -> None:
        self.marks, self.box, self.at = marks, box, at


class Layout:
    runs: list[Run]
    boxes: list[Box]  # in document order, so parents come first
    figures: list[Figure]

    def __init__(self, runs: list[Run], boxes: list[Box], figures: list[Figure]) -> None:
        self.runs, self.boxes, self.figures = runs, boxes, figures


def length_of(runs: list[Run], start: int, end: int) -> int:
    length = 0
    for at in range(start, end):
        length += len(runs[at].text)
    return length


def is_links(run: Run) -> bool:
    return 5 * run.linked >= 4 * len(run.text)
