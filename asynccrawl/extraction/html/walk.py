"""The one walk over the tree. It is most of what a crawl costs, so the common cases come first and call little."""

from collections.abc import Callable, Mapping
from typing import Final

from selectolax.lexbor import LexborNode

from asynccrawl.errors import NodeError
from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.html import furniture, phrases
from asynccrawl.extraction.html.code import code_block, is_styled_as_block
from asynccrawl.extraction.html.dom import by_tag_id, tag_id
from asynccrawl.extraction.html.flow import LINK, READERS, Flow
from asynccrawl.extraction.html.furniture import is_furniture_class
from asynccrawl.extraction.html.grid import data_table, entries, grid_table
from asynccrawl.extraction.html.layout import Box, Layout, Run
from asynccrawl.extraction.html.nesting import flatten
from asynccrawl.extraction.html.scanning import Skimmer
from asynccrawl.extraction.html.skimming import plain_grid
from asynccrawl.extraction.settings import Extraction
from asynccrawl.model import Reason

LONGEST_HEADING: Final = 200
ROLE_TAGS = {"main": "main", "banner": "header", "complementary": "aside", "contentinfo": "footer"}
ROLE_TAGS |= {"table": "table", "row": "tr", "cell": "td", "columnheader": "th", "rowheader": "th"}
ROLE_TAGS |= dict.fromkeys(("navigation", "search", "menu", "menubar", "toolbar", "tooltip"), "nav")
SKIMMED: Final = {"div", "p", "dd", "dt"}


def walk(
    roots: list[LexborNode],
    settings: Extraction,
    base: str | None,
    verdicts: Mapping[int, bool],
    *,
    tidy: bool = True,
    skimmer: Skimmer | None = None,
) -> Layout:
    """Read elements into runs and boxes.

    `verdicts` says, by `mem_id`, which elements the settings keep (True) or drop (False). Without `tidy`, furniture
    is read like anything else. With a `skimmer`, plain elements are read whole, and links are not counted.
    """
    try:
        return Walk(settings, base, verdicts, tidy).read(roots, skimmer)
    except RecursionError:
        for root in roots:
            flatten(root)
    try:
        return Walk(settings, base, verdicts, tidy).read(roots, skimmer)
    except RecursionError:
        raise NodeError(Reason.UNREADABLE, "the page nests its shadow roots too deep") from None


class Walk(Flow):
    """The block half of the walk. Each reader takes an element and its own box."""

    def read(self, roots: list[LexborNode], skimmer: Skimmer | None) -> Layout:
        page = Box("", {}, None, 0)
        self.boxes = [page]
        self.number: int | None = None  # of the next item, in an ordered list
        self.skimmer = skimmer
        for root in roots:
            if root.mem_id in self.verdicts:
                self.overruled(root, page)
            elif root.tag_id in BOXES:
                self.box(root, page, wanted=True)
            else:
                self.children(root, page)
            self.flush(page)
        page.end = len(self.runs)
        return Layout(self.runs, self.boxes)

    def box(self, node: LexborNode, parent: Box, wanted: bool = False) -> None:
        pieces, runs = self.pieces, self.runs
        if pieces:
            self.flush(parent)
        tag, reader = BOXES[node.tag_id]
        if attributes := node.attributes:
            if "role" in attributes and (role := ROLE_TAGS.get(attributes["role"] or "")):
                tag, reader = role, READER_OF_TAG[role]
            if names := attributes.get("class"):
                if is_furniture_class(names) and self.tidy and not wanted:
                    self.skip(node, parent)
                    return
                if "-table" in names and tag == "div":
                    reader = Walk.css_grid
        box = Box(tag, attributes, parent, len(runs))
        self.boxes.append(box)
        if tag in SKIMMED and not self.indent and self.skimmer is not None and self.skimmer.is_plain(node):
            # Most of a manual: `children` and `flush`, with nothing for them to decide.
            text = self.skimmer.prose(node)
            if text is not None and text.isascii() and "#" not in text:
                if text:
                    runs.append(Run("text", text, box))
                box.end = len(runs)
                return
        if wanted and reader is Walk.landmark:
            reader = Walk.children
        reader(self, node, box)
        if pieces:
            self.flush(box)
        box.end = len(runs)

    def landmark(self, node: LexborNode, box: Box) -> None:
        (self.skip if self.tidy and furniture.is_site_landmark(node, box) else self.children)(node, box)

    def signature(self, node: LexborNode, box: Box) -> None:
        """Read a term. In an API reference that is dozens of plain phrases, and then a permalink."""
        last = node.last_child if self.is_plain(node) else None
        if last and last.tag_id == LINK and phrases.permalink(last, sign := last.text_lexbor(), box) is not None:
            self.pieces.append(node.text_lexbor().removesuffix(sign))
        else:
            self.each_child(node, box)

    def heading(self, node: LexborNode, box: Box) -> None:
        self.permalink, first = "", len(self.boxes)
        self.each_child(node, box)
        self.flush(box)
        if not (runs := self.runs[box.start :]) or (box.tag > "h2" and furniture.is_callout(box.parent)):
            return
        self.indent = self.marker = ""  # a list item with a heading is a section
        if len(runs) > 1 and sum(len(run.text) for run in runs) > LONGEST_HEADING:
            del runs[1:]  # it was never closed, and holds its section
        text = " ".join([run.text for run in runs]).replace("\n", " ")
        anchor = box.attributes.get("id") or self.permalink or phrases.anchor(node, box)
        block = Block("heading", text, int(box.tag[1]), anchor=anchor)
        if len(runs) > 1:
            self.merge(box.start, first, block, box)
        else:
            runs[0].kind, runs[0].text, runs[0].box, runs[0].block = "heading", text, box, block

    def items(self, node: LexborNode, box: Box) -> None:
        outer, start = self.number, box.attributes.get("start") or ""
        self.number = None if box.tag != "ol" else int(start) if start.isdecimal() and len(start) < 9 else 1
        self.children(node, box)
        self.number = outer

    def item(self, node: LexborNode, box: Box) -> None:
        outer, marker = self.indent, "- "
        if self.number is not None:
            marker, self.number = f"{self.number}. ", self.number + 1
        self.marker, self.indent = (self.marker or outer) + marker, outer + " " * len(marker)
        self.children(node, box)
        if self.pieces:
            self.flush(box)
        self.indent, self.marker = outer, ""

    def code(self, node: LexborNode, box: Box) -> None:
        if self.verdicts:
            for inner in node.css("*")[1:]:
                if self.verdicts.get(inner.mem_id) is False:
                    inner.decompose(recursive=False)
        if block := code_block(node, box, is_plain=self.is_plain(node)):
            self.runs.append(Run("code", block.text, box, block=block))

    def inline_code(self, node: LexborNode, box: Box) -> None:
        (self.code if not self.pieces and is_styled_as_block(node) else self.children)(node, box)

    def cell(self, node: LexborNode, box: Box) -> None:
        if box.attributes and "gutter" in (box.attributes.get("class") or ""):
            return
        self.children(node, box)
        if self.pieces:
            self.flush(box)
        if len(self.runs) == box.start and not self.verdicts:
            self.pieces.append(phrases.icon_label(node))

    def table(self, node: LexborNode, box: Box) -> None:
        first, indent, self.indent, self.marker = len(self.boxes), self.indent, "", ""
        self.children(node, box)
        self.indent = indent
        if found := data_table(box, self.boxes[first:], self.runs):
            self.merge(found[0], first, found[1], box)
        else:
            for cell in entries(self.boxes[first:]):
                for run in self.runs[cell.start + 1 : cell.end]:
                    run.continues = True

    def css_grid(self, node: LexborNode, box: Box) -> None:
        if self.skimmer is not None and (block := plain_grid(node, self.skimmer)):
            self.runs.append(Run("table", block.text, box, block=block))
            return
        first = len(self.boxes)
        self.children(node, box)
        if not self.pieces and (block := grid_table(box, self.boxes[first:], self.runs)):
            self.merge(box.start, first, block, box)

    def merge(self, start: int, first: int, block: Block, box: Box) -> None:
        """Make one of the runs from `start` on, and forget those of the boxes from `first` on that held them."""
        runs = self.runs[start:]
        linked, pinned = sum([run.linked for run in runs]), any(run.pinned for run in runs)
        self.runs[start:] = [Run(block.kind, block.text, box, linked, "", block, pinned)]
        self.boxes[first:] = [each for each in self.boxes[first:] if each.start < start]
        for each in self.boxes[first:]:
            each.end = min(each.end, start)


BOXES: Final[dict[int, tuple[str, Callable[[Walk, LexborNode, Box], None]]]] = by_tag_id(
    {
        "address article aside blockquote body center dd details dialog div dl fieldset figcaption": Walk.children,
        "figure form hgroup hr html legend main p section summary tbody tfoot thead tr": Walk.children,
        "header footer nav": Walk.landmark,
        "dt": Walk.signature,
        "caption": Walk.each_child,
        "h1 h2 h3 h4 h5 h6": Walk.heading,
        "ul ol menu dir": Walk.items,
        "li": Walk.item,
        "pre listing xmp plaintext": Walk.code,
        "td th": Walk.cell,
        "table": Walk.table,
    }
)
READER_OF_TAG = dict(BOXES.values())
READERS.update(dict.fromkeys(BOXES, Walk.box) | {tag_id("code"): Walk.inline_code})
