"""The one walk over the tree. It is most of what a crawl costs, so the common cases come first."""

from selectolax.lexbor import LexborNode

from asynccrawl.extraction.html import ages, names, phrases, tabs, tags, visibility
from asynccrawl.extraction.html.code import Listing, is_listing
from asynccrawl.extraction.html.flow import Flow
from asynccrawl.extraction.html.grid import Grid
from asynccrawl.extraction.html.layout import (
    FENCE,
    HEADING,
    ITEM,
    PROSE,
    Box,
    Layout,
    Run,
    extend,
    is_links,
    length_of,
    new_box,
    new_run,
)
from asynccrawl.extraction.html.nodes import Node, address, attribute, has_attribute, node_of, parent_of
from asynccrawl.extraction.numerals import formatted
from asynccrawl.extraction.settings import Extraction
from asynccrawl.markdown.offsets import Mark, new_mark

LONGEST_HEADING = 200
LONGEST_LABEL = 40
_LEFT_OUT: int = names.BOILERPLATE | names.UNSEEN | names.POPUP | names.NARROW
_LIKE_CODE: int = names.CODE_NAME | names.PREFORMATTED | names.PATCH
_SECTIONS: int = sum(
    [
        tags.bit(kind)
        for kind in (tags.MAIN, tags.ARTICLE, tags.SECTION, tags.QUOTE, tags.FIGURE, tags.DETAILS, tags.DD, tags.LI)
    ]
)
_SEVERITIES = ("danger", "warning", "caution", "attention", "important", "tip", "hint", "note", "info")
_SIGNS = frozenset("⚠ℹ💡❗🚫📌📝")  # before a note
_NUMERALS = {"a": "lowerLetter", "A": "upperLetter", "i": "lowerRoman", "I": "upperRoman"}


def walk(
    roots: list[LexborNode], settings: Extraction, base: "str | None", verdicts: dict[int, bool], tidy: bool = True
) -> Layout:
    """Read elements into runs and boxes.

    `verdicts` says, by `mem_id`, which elements the settings keep (True) or drop (False). Without `tidy`, boilerplate
    is read like anything else. The tree must be no deeper than `Dom` leaves it, since the walk is recursive.
    """
    return Walk(settings, base, verdicts, tidy).read(roots)


class Walk(Flow):
    """The block half of the walk."""

    boxes: list[Box]
    tabs: tabs.Tabs
    number: int  # of the next item in an ordered list, or -1
    step: int
    numerals: str  # their form, if it is not figures
    quotations: int

    def read(self, roots: list[LexborNode]) -> Layout:
        if not roots:
            return Layout([], [], [])
        top = node_of(roots[0])
        while parent_of(top):
            top = parent_of(top)
        page = new_box(top, tags.BODY, names.NAMELESS, 0, None, 0)
        self.boxes, self.tabs = [page], tabs.Tabs(top)
        self.number, self.step, self.numerals, self.quotations = -1, 1, "", 0
        for root in roots:
            node = node_of(root)
            kind = tags.kind_of(node)
            if address(node) in self.verdicts:
                self.overruled(node, kind, page)
            else:
                self.element(node, kind if kind < tags.SCRIPT else tags.CUSTOM, page, True)
            self.flush(page)
        page.end = len(self.runs)
        return Layout(self.runs, self.boxes, self.figures)

    def element(self, node: Node, kind: int, box: Box, wanted: bool) -> None:
        present = names.TELLING.on(node)
        name = names.class_of(node) if present & names.HAS_CLASS else names.NAMELESS
        flags = name.flags
        if present >= names.HAS_ROLE:
            flags |= names.other_flags(node, present)
            if present & names.HAS_ROLE and (kind <= tags.SPAN or kind == tags.CUSTOM):
                kind = names.kind_by_role(node, kind)
            if flags & names.RAISED and kind == tags.SPAN:
                kind = tags.SUP
        if flags & (names.KEEPS_LINES | names.JOINS_LINES) and bool(flags & names.JOINS_LINES) == self.keeps_lines:
            self.keeps_lines = not self.keeps_lines
            self.element(node, kind, box, wanted)
            self.keeps_lines = not self.keeps_lines
            return
        if flags & names.OLD_PRICE and _is_one_price(node):
            flags |= names.STRUCK
        if present & names.HAS_ID and kind == tags.DIV:
            flags |= names.flags_of_id(node)
        if self.tabs.titles and address(node) in self.tabs.titles:
            if title := self.tabs.titles.pop(address(node)):
                self.panel_title(title, box)
            flags = flags & ~names.HIDDEN | names.COLLAPSIBLE
        if (flags & (names.TAB | names.NAMED_TAB) or kind == tags.LABEL) and self.tab(node, kind, flags, box):
            return
        if wanted or not self.tidy or kind == tags.BODY:
            flags &= ~(_LEFT_OUT | names.HIDDEN)
        elif kind == tags.TH or kind == tags.TD:
            flags &= ~names.UNSEEN  # it holds its column's place
        if flags & names.GLYPHS and _has_source(node):
            return
        if kind == tags.CUSTOM and (first := tags.first_element(node)) and tags.kind_of(first) < tags.SPAN:
            kind = tags.DIV
        elif kind == tags.CODE and not self.line.length:
            kind = tags.PRE if is_listing(node, kind, flags | names.PREFORMATTED * self.keeps_lines) else kind
        if kind < tags.SPAN:
            self.flush(box)
            if flags & _LEFT_OUT or (self.tidy and not wanted and self.is_landmark(node, kind, flags, box)):
                self.skip(node, box)
            else:
                self.box(node, kind, name, flags, present, box)
        elif (flags & _LEFT_OUT or visibility.is_hidden(flags)) and not visibility.is_shown_phrase(node, flags):
            self.skip(node, box)
        else:
            self.inline(node, kind, name, flags, present, box)

    def is_landmark(self, node: Node, kind: int, flags: int, parent: Box) -> bool:
        """Whether an element is part of the site's frame. An article has a header too, and a quotation a footer."""
        if kind == tags.NAV:
            if title := tabs.first_title(node):
                self.tabs.claim(title)
            return True
        if kind == tags.FOOTER:
            return parent.kind != tags.QUOTE and parent.kind != tags.FIGURE
        if kind == tags.HEADER:
            return not parent.within & _SECTIONS and not tags.find(node, tags.H1)
        if flags & names.MENU and parent.flags & names.DROPDOWN:
            return True
        return kind == tags.DIALOG and not has_attribute(node, "open")

    def box(self, node: Node, kind: int, name: names.Name, flags: int, present: int, parent: Box) -> None:
        box = new_box(node, kind, name, flags, parent, len(self.runs))
        if present & names.HAS_ID:
            box.id = attribute(node, "id")
        if present & names.HAS_ITEMPROP:
            box.name = names.name_of(f"{name.text} {attribute(node, 'itemprop')}")
        box.index, figures, marker = len(self.boxes), len(self.figures), self.marker
        self.boxes.append(box)
        is_struck = bool(flags & names.STRUCK) and self.line.begin("strike")
        self.content(box)
        if present & names.HAS_TITLE and self.line.length:
            ages.give_date(self.line, node, kind, present)
        self.flush(box)
        if is_struck:
            self.line.end()
        if visibility.is_hidden(flags) and not visibility.is_shown_box(box, self.runs):
            del self.runs[box.start :], self.boxes[box.index + 1 :], self.figures[figures:]
            self.marker = marker
            self.skip(node, box)
        box.end = len(self.runs)
        if box.end - box.start == 2 and _is_field(self.runs[box.start], self.runs[box.start + 1]):
            self.runs[box.start + 1].continues = True

    def content(self, box: Box) -> None:
        node, kind, flags = box.node, box.kind, box.flags
        if kind == tags.P:
            self.children(node, box)
        elif kind >= tags.H1:
            self.heading(box)
        elif kind == tags.LI:
            self.item(box)
        elif kind == tags.UL or kind == tags.OL:
            self.items(box)
        elif kind == tags.TD or kind == tags.TH:
            self.cell(box)
        elif kind == tags.PRE or ((kind == tags.TABLE or flags & _LIKE_CODE) and is_listing(node, kind, flags)):
            self.code(box)
        elif kind == tags.TABLE or (kind == tags.DIV and flags & names.GRID):
            self.table(box)
        elif flags & (names.SEVERITY | names.CALLOUT) and _is_callout(box):
            self.callout(box)
        elif kind == tags.QUOTE:
            self.quotation(box)
        elif not (flags & names.FORMULA and self.delimited_formula(node, box)):
            self.children(node, box)

    def heading(self, box: Box) -> None:
        self.permalink, figures = "", len(self.figures)
        self.children(box.node, box)
        self.flush(box)
        runs = self.runs
        if box.start == len(runs) or (box.kind > tags.H2 and box.parent is not None and _is_callout(box.parent)):
            return
        run = runs[box.start]
        if run.form > HEADING:
            return
        self.indent = self.marker = ""  # a list's item with a heading is a section
        # A long one was never closed, and holds its section.
        if len(runs) > box.start + 1 and length_of(runs, box.start, len(runs)) <= LONGEST_HEADING:
            for other in runs[box.start + 1 :]:
                extend(run, " ", other)
            del runs[box.start + 1 :], self.boxes[box.index + 1 :], self.figures[figures:]
        run.form, run.box, run.prefix, run.quotes = HEADING, box, "", ()
        run.text = run.text.replace("\n", " ")
        run.label = box.id or self.permalink or phrases.heading_anchor(box)

    def items(self, box: Box) -> None:
        number, step, numerals, indent = self.number, self.step, self.numerals, self.indent
        before = tags.previous_element(box.node)
        if before and tags.kind_of(before) == tags.LI:  # editors put a nested list after its item, and not in it
            self.indent += "  " if number < 0 or numerals else " " * len(f"{number - step}. ")
        self.number, self.step = -1, 1
        if box.kind == tags.OL:
            self.number, self.numerals = 1, _NUMERALS.get(attribute(box.node, "type"), "")
            if has_attribute(box.node, "reversed"):
                self.number, self.step = len(tags.elements_from(tags.first_element(box.node), 10**6)), -1
            self.number = _number(attribute(box.node, "start"), self.number)
        self.children(box.node, box)
        self.number, self.step, self.numerals, self.indent = number, step, numerals, indent

    def item(self, box: Box) -> None:
        outer, marker, label = self.indent, "- ", ""
        # An editor may keep bullets in an ordered list.
        if self.number >= 0 and attribute(box.node, "data-list") in ("", "ordered"):
            self.number = _number(attribute(box.node, "value"), self.number)
            if self.numerals:  # Markdown numbers only in figures, so any other number follows a bullet
                label = formatted(self.number, self.numerals) + "."
            else:
                marker = f"{self.number}. "
            self.number += self.step
        unused = self.marker
        self.marker = (unused or outer) + marker
        self.indent = outer + "  " if len(marker) == 2 else outer + " " * len(marker)
        self.children(box.node, box)
        self.flush(box)
        self.indent, self.marker = outer, unused if self.marker else ""
        if label and box.start < len(self.runs):
            _put_before(self.runs[box.start], label, [])

    def quotation(self, box: Box) -> None:
        outer = self.quotes
        self.quotations += 1
        if len(outer) < 8:
            self.quotes = (*outer, f"{self.indent}{self.quotations}")
        self.children(box.node, box)
        self.flush(box)
        self.quotes = outer

    def callout(self, box: Box) -> None:
        """Read a note or a warning as a quotation, and say which it is if only its colour or icon did."""
        self.quotation(box)
        if box.start == len(self.runs) or not (severity := _severity(box)):
            return
        first = self.runs[box.start]
        is_plain = severity == "info" and box.kind == tags.DETAILS  # only a colour: its summary says what it is
        if severity not in first.text[:40].lower() and not (first.introduces or is_plain):
            label = severity.title() + ":"
            _put_before(first, label, [new_mark("strong", 0, len(label), "")])
        first.introduces = len(self.runs) > box.start + 1 or first.introduces

    def tab(self, node: Node, kind: int, flags: int, box: Box) -> bool:
        """Return whether an element is the title of a tab, which is then dealt with."""
        if not tabs.is_title(node, kind, flags) or (kind == tags.LABEL and box.within & tags.bit(tags.FORM)):
            return False
        if self.tabs.claim(node):
            return True
        if kind != tags.LABEL and not flags & names.TAB:
            return False
        self.introduces = not self.line.length and self.tabs.is_in_a_row(node)
        if kind == tags.BUTTON:
            self.apart(node, box)
        return kind == tags.BUTTON

    def panel_title(self, title: str, box: Box) -> None:
        self.flush(box)
        is_new = self.line.begin("strong")
        self.line.write(title)
        if is_new:
            self.line.end()
        self.introduces = self.line.length > 0
        self.flush(box)

    def code(self, box: Box) -> None:
        listing = Listing(self.verdicts)
        if text := listing.read(box):
            run = new_run(FENCE, text, [], box)
            run.label = listing.language
            self.add(run)

    def cell(self, box: Box) -> None:
        self.children(box.node, box)
        if len(self.runs) == box.start and not self.line.length and not self.verdicts and not box.flags & names.GUTTER:
            self.line.write(phrases.icon_label(box.node))

    def table(self, box: Box) -> None:
        indent, marker, figures = self.indent, self.marker, len(self.figures)
        if box.kind == tags.TABLE:
            self.indent = self.marker = ""
        self.children(box.node, box)
        self.flush(box)
        grid = Grid(box, self.boxes[box.index + 1 :], self.runs, self.figures[figures:])
        if box.kind == tags.TABLE:
            self.indent, self.marker = indent, marker
        run: Run | None = (grid.of_rows() or grid.of_one_line()) if box.kind == tags.TABLE else grid.of_wrapped_cells()
        if run is None:
            if box.kind == tags.TABLE:
                grid.join_entries()
            return
        del self.runs[grid.start :], self.figures[figures:]
        while self.boxes[-1] is not box and self.boxes[-1].start >= grid.start:
            self.boxes.pop()
        for each in self.boxes[box.index + 1 :]:
            each.end = min(each.end, grid.start)
        self.pinned = run.pinned
        self.add(run)


def _number(text: str, default: int) -> int:
    return int(text) if text and len(text) < 9 and text.isdecimal() else default


def _put_before(run: Run, label: str, marks: list[Mark]) -> None:
    """Start a run of prose with a label that the browser would have drawn."""
    if run.form <= ITEM:
        labelled = new_run(PROSE, label, marks, run.box)
        extend(labelled, " ", run)
        run.text, run.marks = labelled.text, labelled.marks


def _is_field(label: Run, value: Run) -> bool:
    """Whether two runs are a label and its value, which a style sheet puts side by side."""
    if label.box.kind != tags.DIV or label.form != PROSE or value.form != PROSE:
        return False
    if len(label.text) > LONGEST_LABEL or value.text[-1] in ":：":
        return False
    if label.text[-1] in ":：" or label.text.rstrip("\ufe0f") in _SIGNS:
        return True
    return bool((label.name.flags | label.box.flags) & names.LABEL) and not is_links(label)


def _is_one_price(node: Node) -> bool:
    text = tags.words_of(node, LONGEST_LABEL)
    return len(text) <= LONGEST_LABEL and any(map(str.isdigit, text)) and not tags.find(node, tags.STRIKE)


def _has_source(glyphs: Node) -> bool:
    """Whether a drawn formula has its MathML or TeX beside it."""
    before, after = tags.previous_element(glyphs), tags.next_element(glyphs)
    if before and (tags.kind_of(before) == tags.MATH or tags.find(before, tags.MATH)):
        return True
    if after and tags.kind_of(after) != tags.SCRIPT:
        after = tags.next_element(after)
    return bool(after) and tags.kind_of(after) == tags.SCRIPT


def _is_callout(box: Box) -> bool:
    """Whether a box is a note or a warning, whose title does not head the text that follows the box."""
    if not box.flags & (names.SEVERITY | names.CALLOUT):
        return False
    if box.kind not in (tags.DIV, tags.ASIDE, tags.SECTION, tags.QUOTE, tags.DETAILS, tags.DL):
        return False
    if box.parent is not None and box.parent.flags & names.SEVERITY:
        return False  # a part of one
    classes = box.name.text.lower().split()
    if "admonition" in classes or "callout" in classes:
        return True
    severity = _severity(box)
    if box.flags & names.CALLOUT or "custom-block" in classes:
        return bool(severity)
    return severity != "info" and severity in classes


def _severity(box: Box) -> str:
    if box.flags & names.SEVERITY:
        words = box.name.words()
        for word in _SEVERITIES:
            if word in words:
                return word
    declared = attribute(box.node, "data-type") or attribute(box.node, "data-callout")
    return declared if declared in _SEVERITIES else ""
