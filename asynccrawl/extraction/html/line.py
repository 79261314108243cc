"""The run being read: text with its white space collapsed, and the marks over it."""

from asynccrawl.extraction.html.layout import PROSE, Box, Run, new_run
from asynccrawl.extraction.html.lexicon import is_space_code
from asynccrawl.extraction.html.names import NAMELESS, Name
from asynccrawl.extraction.html.nodes import CodePoints, Node, code_at, set_code
from asynccrawl.markdown.offsets import Mark, new_mark
from asynccrawl.markdown.spans import SpanKind

# What is owed before the next word.
NO_GAP = 0
SEAM = 1  # a space, if that word starts as no word goes on: see `_is_seam`
GUARD = 2  # a space, if that word would otherwise join a number or a name
SPACE = 3
BREAK = 4

_CURRENCIES: str = "$€£"
_SPARE = 8  # room for a gap, and the tildes around struck text
_MOST_OPEN = 8  # marks, since no two are of one kind


def _is_invisible(code: int) -> bool:
    """Soft hyphens and zero-width spaces split words for a search engine, and icon fonts use the private area."""
    if code < 0x200B:
        return code < 32 or 0x7F <= code <= 0x9F or code == 0xAD
    return code in (0x200B, 0x2060, 0xFEFF) or 0xE000 <= code <= 0xF8FF


def _is_seam(before: str, after: str) -> bool:
    if after.isdigit():
        return before.isdigit() or before.islower() or before.isupper() or before == "%"
    return (after.isupper() or after in _CURRENCIES) and (before.islower() or before.isdigit())


class Line:
    """It holds code points, so that a run becomes a string only once, however many nodes it is made of."""

    codes: CodePoints
    length: int
    written: int  # where the last words start
    gap: int
    marks: list[Mark]
    open: list[Mark]  # up to `depth`, outermost first; they carry on into the next run
    depth: int
    struck: "Mark | None"  # the one of them that strikes text out
    begun: int  # how many of them have text in this run
    name: Name

    def __init__(self) -> None:
        self.marks, self.open, self.name = [], [new_mark("link", 0, 0, "")] * _MOST_OPEN, NAMELESS
        self.length = self.written = self.gap = self.depth = self.begun = 0
        self.codes, self.struck = CodePoints(), None

    def write(self, text: str) -> None:
        self._collapse(self.codes.put(self.length + _SPARE, text))

    def write_node(self, node: Node) -> None:
        self._collapse(self.codes.put_text_of(self.length + _SPARE, node))

    def _collapse(self, end: int) -> None:
        """Take in the text that has been put after the line, and some spare room, up to `end`."""
        codes, start = self.codes, self.length + _SPARE
        code: int = 0
        has_space: bool = False
        while start < end:
            code = code_at(codes, start)
            if 32 < code < 127:
                break
            if code == 32 or code == 10 or is_space_code(code):
                has_space = True
            elif not _is_invisible(code):
                break
            start += 1
        if has_space:
            self.gap = max(self.gap, SPACE)
        if start == end:
            return
        if self.gap == SEAM:
            self._start_words(not _is_seam(self.last(), chr(code)))
        else:
            self._start_words(self.gap == GUARD and not (chr(code).isalnum() or chr(code) in _CURRENCIES))
        at = self.written = self.length
        was_space: bool = True
        for index in range(start, end):
            code = code_at(codes, index)
            if not 32 <= code < 127:
                if code == 10 or is_space_code(code):
                    code = 32
                elif _is_invisible(code):
                    continue
            is_space: bool = code == 32
            set_code(codes, at, code)
            at += 1 - (is_space & was_space)  # no branch, which would be mispredicted at every word
            was_space = is_space
        self.length, self.gap = at - was_space, SPACE if was_space else NO_GAP

    def owe(self, gap: int) -> None:
        if gap > self.gap:
            self.gap = gap

    def _start_words(self, waives_gap: bool) -> None:
        if self.length and self.gap and not waives_gap:
            self._append(ord("\n") if self.gap == BREAK else ord(" "))
        while self.begun < self.depth:
            mark = self.open[self.begun]
            mark.start = self.length
            self.begun += 1
            self._delimit(mark)

    def _append(self, code: int) -> None:
        set_code(self.codes, self.length, code)
        self.length += 1

    def _delimit(self, mark: Mark) -> None:
        if mark is self.struck:
            self.written = self.length
            self._append(ord("~"))
            self._append(ord("~"))

    def last(self) -> str:
        """Return the character that the next would touch, or a space."""
        return chr(code_at(self.codes, self.length - 1)) if self.length and self.gap < SPACE else " "

    def last_words(self) -> str:
        return self.codes.string(min(self.written, self.length), self.length)

    def tail(self, length: int) -> str:
        return self.codes.string(max(self.length - length, 0), self.length)

    def ends_with(self, ending: str) -> bool:
        """Unlike `tail` it makes no string, since it is asked after every link that has a title."""
        at = self.length - len(ending)
        for character in ending:
            if at < 0 or code_at(self.codes, at) != ord(character):
                return False
            at += 1
        return True

    def rewrite(self, words: str) -> None:
        """Replace the last words, within the marks that they are in."""
        end, gap = self.length, self.gap
        self.length, self.gap = self.written, NO_GAP
        self.write(words)
        self.gap = gap
        for mark in self.marks:
            if mark.end >= end:
                mark.start += self.length - end if mark.start >= end else 0
                mark.end += self.length - end

    def retract(self, separator: str) -> None:
        """Take back a separator, since what it led to is left out."""
        if not self.begun and not self.marks and self.last_words() == separator:
            self.length = self.written
            if self.length and code_at(self.codes, self.length - 1) == ord(" "):
                self.length -= 1

    def begin(self, kind: SpanKind, target: str = "") -> bool:
        """Open a mark, unless one of its kind is open. It starts with the next word."""
        if self.find(kind) is not None:
            return False
        self.open[self.depth] = new_mark(kind, 0, 0, target)
        if kind == "strike":
            self.struck = self.open[self.depth]
        self.depth += 1
        return True

    def find(self, kind: SpanKind) -> "Mark | None":
        for at in range(self.depth):
            if self.open[at].kind == kind:
                return self.open[at]
        return None

    def end(self) -> bool:
        """Close the innermost mark, and return whether it has any text in this run."""
        self.depth -= 1
        if self.begun <= self.depth:
            return False
        self.begun -= 1
        self._delimit(self.open[self.depth])
        self._finish(self.open[self.depth])
        return True

    def _finish(self, mark: Mark) -> None:
        mark.end = self.length
        self.marks.append(mark)

    def image(self, source: str, alt: str) -> None:
        if self.length and self.gap >= SPACE:  # it goes after the gap, which is only written if a word follows
            mark = new_mark("image", self.length + 1, self.length + 1, source)
        else:
            mark = new_mark("image", self.length, self.length, source)
        link = self.find("link")
        mark.alt, mark.link = alt, "" if link is None else link.target
        self.marks.append(mark)

    def take(self, box: Box) -> Run:
        """End the run, and start the next."""
        while self.begun:
            self.begun -= 1
            mark = self.open[self.begun]
            self._delimit(mark)
            self._finish(new_mark(mark.kind, mark.start, 0, mark.target))
        run = new_run(PROSE, self.codes.string(0, self.length), self.marks, box)
        run.name = self.name
        for mark in self.marks:
            if mark.kind == "link":
                run.linked += mark.end - mark.start
            elif mark.end > self.length:
                mark.start = mark.end = self.length
        self.marks, self.name = [], NAMELESS
        self.length = self.gap = 0
        return run
