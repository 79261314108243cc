"""A page as the walk leaves it: runs of text in reading order, and the boxes around them.

They are plain classes, whose fields compiled code reads directly.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from asynccrawl.extraction.blocks import Block, Kind

Attributes = dict[str, str | None]


class Box:
    """A block-level element, which holds the runs from `start` up to `end`."""

    def __init__(self, tag: str, attributes: Attributes, parent: "Box | None", start: int) -> None:
        self.tag, self.attributes, self.parent = tag, attributes, parent
        self.start, self.end = start, 0
        self.index = 0  # its place among the boxes that hold text, once they are measured

    def lineage(self) -> Iterator["Box"]:
        """Yield this box and then its ancestors."""
        box: Box | None = self
        while box is not None:
            yield box
            box = box.parent


class Run:
    """What is kept or dropped as one: a heading, a stretch of prose, a list item, a piece of code or a table."""

    def __init__(
        self,
        kind: Kind,
        text: str,
        box: Box,
        linked: int = 0,
        prefix: str = "",
        block: Block | None = None,
        pinned: bool = False,
    ) -> None:
        self.kind, self.text, self.box = kind, text, box
        self.linked = linked  # how many of its characters are in links
        self.prefix = prefix  # a list item's indentation and marker
        self.block = block  # the finished block, for all but prose and list items
        self.pinned = pinned  # the source's settings keep it
        self.continues = False  # it is the next line of the run before, and no paragraph of its own


class Layout(NamedTuple):
    runs: list[Run]
    boxes: list[Box]  # in document order, so parents come first


def _is_definition(box: Box) -> bool:
    return box.tag in ("dt", "dd") or (box.parent is not None and box.parent.tag == "dd")


def to_blocks(runs: Iterable[Run]) -> list[Block]:
    """Gather items into lists, keep each term with the start of its definition, and anchor the rest of that to it."""
    blocks: list[Block] = []
    lines: list[str] = []
    items = False
    terms: list[Box] = []  # those with an id that are being defined, outermost first
    anchor = None

    def close() -> None:
        blocks[-1].text = "\n".join(lines).lstrip()
        lines.clear()

    for run in runs:
        if lines and (run.block or items != (run.kind == "list") or not (items or _is_definition(run.box))):
            close()
        if terms and not lines:
            while terms and not _defines(run, terms[-1]):
                terms.pop()
            anchor = terms[-1].attributes["id"] if terms else None
        if run.block:
            run.block.anchor = run.block.anchor or anchor
            blocks.append(run.block)
        elif run.kind == "list":
            if not lines:
                blocks.append(Block("list", "", anchor=anchor))
            lines.append(run.prefix + run.text.replace("\n", "\n" + " " * len(run.prefix)))
            items = True
        elif run.box.tag == "dt":
            if not lines:
                if own := run.box.attributes.get("id"):
                    terms.append(run.box)
                blocks.append(Block("text", "", anchor=own or anchor))
            lines.append(run.text)
            items = False
        elif lines:
            lines.append(run.text)
            close()
        elif run.continues and blocks and blocks[-1].kind == "text":
            blocks[-1].text += "\n" + run.text
        else:
            blocks.append(Block("text", run.text, anchor=anchor))
    if lines:
        close()
    return blocks


def _defines(run: Run, term: Box) -> bool:
    """Whether a run is still in a term's definition, which ends with its list, or at the next term or a heading."""
    if term.parent is None or run.kind == "heading" or (run.box.tag == "dt" and run.box.parent is term.parent):
        return False
    return term.start < run.box.start < term.parent.end
