"""Code as its author typed it, without what a highlighter adds."""

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.layout import Box, nearest
from asynccrawl.extraction.html.nodes import (
    CodePoints,
    Node,
    address,
    attribute,
    code_at,
    first_child,
    has_attribute,
    next_sibling,
    parent_of,
    text_of,
)
from asynccrawl.extraction.html.phrases import unmasked
from asynccrawl.regexes import lazy_regex

_NO_LANGUAGE = frozenset(("default", "none", "plain", "plaintext", "text", "undefined"))
_CONTROLS = lazy_regex("[\0-\x08\x0b-\x1f\x7f-\x9f\u200b\ufeff]")
_MOST_HEADER_LINES = 8
_LEFT_OUT: int = names.BOILERPLATE | names.POPUP | names.UNSEEN
_LINE_KINDS: int = tags.bit(tags.DIV) | tags.bit(tags.P) | tags.bit(tags.LI) | tags.bit(tags.TR) | tags.bit(tags.PRE)


class Listing:
    """Reads one preformatted element."""

    codes: CodePoints
    length: int
    at_start: bool  # of a line
    owes_break: bool  # a line's element has ended, and the markup may or may not go on to break the line
    sign: str  # of a diff, owed before the line's first text
    language: str
    verdicts: dict[int, bool]

    def __init__(self, verdicts: dict[int, bool]) -> None:
        self.codes, self.length, self.sign, self.language, self.verdicts = CodePoints(), 0, "", "", verdicts
        self.at_start, self.owes_break = True, False

    def read(self, box: Box) -> str:
        """Return the code, or nothing if it is only a column of line numbers."""
        self._children(box.node)
        text: str = self.codes.string(0, self.length).rstrip()
        if not text.isascii() or "\x1b" in text or "\r" in text:
            text = _CONTROLS.sub("", text.replace("\xa0", " ")).rstrip()
        if not text:
            return ""
        if text[0].isspace():
            text = text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
        outer: Box | None = box
        for _ in range(3):
            if outer is not None and not self.language:
                self._note_language(outer.node, outer.name)
                if outer.kind == tags.FIGURE and outer.name.count == 2 and outer.name.text.startswith("highlight "):
                    self.language = self.language or outer.name.words()[1]
                outer = outer.parent
        if self.language in _NO_LANGUAGE:
            self.language = ""
        return "" if box.within & tags.bit(tags.TD) and _is_gutter(text, box) else text

    def _note_language(self, node: Node, name: names.Name) -> None:
        if language := attribute(node, "data-language") or attribute(node, "data-lang") or name.language:
            self.language = language.lower()

    def _children(self, parent: Node) -> None:
        node = first_child(parent)
        while node:
            kind = tags.kind_of(node)
            if kind == tags.TEXT:
                # Between the elements of lines or cells, white space is only the markup's own indentation.
                if not (_is_between_boxes(node, parent) and text_of(node).isspace()):
                    self._take(self.codes.put_text_of(self.length, node))
            elif kind == tags.BR:
                self._write("\n")
            elif kind not in (tags.IGNORED, tags.SCRIPT, tags.BUTTON) and (
                not self.verdicts or self.verdicts.get(address(node), True)
            ):
                self._element(node, kind)
            node = next_sibling(node)

    def _element(self, node: Node, kind: int) -> None:
        flags = names.flags_of(node)
        if flags & _LEFT_OUT or self._is_added(node, kind, flags):
            return
        if self.sign and kind == tags.DIV and not tags.is_longer(node, 0):
            return  # a handle for comments, which would take the sign from its line
        if kind != tags.SPAN and kind != tags.LINK and not self.language:
            self._note_language(node, names.class_of(node))
        is_line = bool(flags & (names.LINE | names.BLOCK) or _LINE_KINDS & tags.bit(kind))
        if is_line and not self.at_start and not self.owes_break and kind < tags.SPAN:
            self.owes_break = True
        if is_line and self.owes_break:
            self._write("\n")
        is_struck = kind == tags.STRIKE
        if self.at_start or self.owes_break:
            if (kind == tags.INSERTED and _ends_its_line(node)) or (flags & names.DIFF and flags & names.ADDED):
                self.sign = "+"
            elif (is_struck and _ends_its_line(node)) or (flags & names.DIFF and flags & names.REMOVED):
                self.sign, is_struck = "-", False
        before = self.length
        if flags & names.MASKED:
            self._write(unmasked(attribute(node, "data-cfemail")))
        elif is_struck and text_of(node).strip():
            self._write("~~")
            self._children(node)
            self._write("~~")
        else:
            self._children(node)
        if is_line:
            is_blank = self.length == before and (flags & names.LINE or kind == tags.TR)
            self.owes_break, self.sign = self.owes_break or not self.at_start or bool(is_blank), ""

    def _is_added(self, node: Node, kind: int, flags: int) -> bool:
        """Whether it is a line's number or a copy button. Their classes are also put on the code that has them."""
        if flags & names.COPY:
            return text_of(node).strip().istitle()
        if flags & (names.GUTTER | names.DECORATIVE):
            return not text_of(node).strip("0123456789.:| \xa0\t\n")
        if not (self.at_start or self.owes_break) or (kind != tags.SPAN and kind != tags.LINK):
            return False
        after = next_sibling(node)
        if kind == tags.LINK:  # one that leads nowhere only marks the line
            is_before_line = bool(after) and tags.kind_of(after) == tags.SPAN and not has_attribute(node, "href")
        else:
            is_before_line = bool(after) and tags.kind_of(after) == tags.DIV
        return (is_before_line or (bool(flags & names.DIFF) and "number" in names.class_of(node).words()[1:])) and (
            text_of(node).strip().isdecimal()
        )

    def _write(self, text: str) -> None:
        self._take(self.codes.put(self.length, text))

    def _take(self, end: int) -> None:
        """Take in the text that has been put after the code, up to `end`."""
        if end == self.length:
            return
        if self.owes_break or self.sign:
            text = self.codes.string(self.length, end)
            if text[0] != "\n":
                sign = self.sign + " " if self.sign and text[0] != self.sign[0] else ""
                end = self.codes.put(self.length, ("\n" if self.owes_break else "") + sign + text)
        self.length, self.at_start = end, code_at(self.codes, end - 1) == ord("\n")
        self.owes_break, self.sign = False, ""


def _is_between_boxes(space: Node, parent: Node) -> bool:
    kind = tags.kind_of(parent)
    if kind >= tags.SPAN or kind == tags.PRE:
        return False
    sibling = next_sibling(space)
    if sibling:
        return tags.kind_of(sibling) < tags.SPAN
    sibling = tags.previous_element(space)
    return bool(sibling) and tags.kind_of(sibling) < tags.SPAN


def _ends_its_line(node: Node) -> bool:
    if text_of(node).endswith("\n"):
        return True
    while tags.kind_of(node) >= tags.SPAN and not names.flags_of(node) & (names.LINE | names.BLOCK):
        if after := next_sibling(node):
            kind = tags.kind_of(after)
            return kind < tags.SPAN or kind == tags.BR or text_of(after).lstrip(" ").startswith("\n")
        node = parent_of(node)
    return True


def is_listing(node: Node, kind: int, flags: int) -> bool:
    """Whether an element that is no `pre` holds code all the same: in lines of its own, or beside a gutter."""
    if flags & names.PATCH and _has_a_hunk(node):
        return True
    if kind == tags.TABLE:
        cell = tags.first_element(node)
        while cell and tags.kind_of(cell) in (tags.DIV, tags.TR):
            cell = tags.first_element(cell)
        if not cell or not names.class_of(cell).flags & names.GUTTER:
            return False
        after = tags.next_element(cell)
        return bool(after) and (
            bool(names.class_of(after).flags & (names.CODE_NAME | names.GUTTER)) or bool(tags.find(after, tags.PRE))
        )
    first = tags.first_element(node)
    if kind == tags.CODE:
        if first and (tags.kind_of(first) == tags.DIV or names.class_of(first).flags & names.LINE):
            return bool(tags.next_element(first))
        is_styled = flags & (names.PREFORMATTED | names.BLOCK | names.LANGUAGE)
        return bool(is_styled) and ("\n" in text_of(node).strip() or bool(tags.find(node, tags.BR)))
    if flags & names.PREFORMATTED and (flags & names.CODE_NAME or "mono" in attribute(node, "style").lower()):
        return not tags.find(node, tags.PRE)
    return bool(flags & names.CODE_NAME) and bool(first) and bool(names.class_of(first).flags & names.LINE)


def _has_a_hunk(node: Node) -> bool:
    """Whether an element holds a unified diff, a line to each `div`. Its first hunk follows a short header."""
    line = tags.first_element(node)
    while line and not tags.next_element(line):
        line = tags.first_element(line)
    for each in tags.elements_from(line, _MOST_HEADER_LINES):
        if tags.kind_of(each) == tags.DIV and tags.words_of(each, 4).startswith("@@ -"):
            return True
    return False


def _is_gutter(text: str, box: Box) -> bool:
    """Whether text counts up from some number, in the first cell of a row."""
    numbers = text.split() if text.lstrip()[0].isdigit() else []
    for at in range(len(numbers)):
        if not numbers[at].isdecimal() or len(numbers[at]) > 6 or int(numbers[at]) - at != int(numbers[0]):
            return False
    row = nearest(box, tags.TR)
    return bool(numbers) and row is not None and row.start == box.start
