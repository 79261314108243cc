"""The run being read: text with its white space collapsed, and the marks over it."""

from array import array
from typing import TypeAlias

from asynccrawl.extraction.html.layout import PROSE, Box, Run, new_run
from asynccrawl.extraction.html.names import NAMELESS, Name
from asynccrawl.extraction.html.nodes import string_of
from asynccrawl.markdown.offsets import Mark, new_mark
from asynccrawl.markdown.spans import SpanKind

Codes: TypeAlias = "array[int]"

# What is owed before the next word.
NO_GAP = 0
GUARD = 1  # a space, if that word would otherwise join a number or a name
SPACE = 2
BREAK = 3

_SPARE = 8  # room for a gap, and the tildes around struck text
_MOST_OPEN = 8  # marks, since no two are of one kind


def _is_invisible(code: int) -> bool:
    """Soft hyphens and zero-width spaces split words for a search engine, and icon fonts use the private area."""
    if code < 0x200B:
        return code < 32 or 0x7F <= code <= 0x9F or code == 0xAD
    return code in (0x200B, 0x2060, 0xFEFF) or 0xE000 <= code <= 0xF8FF


class Line:
    """It holds code points, so that a run becomes a string only once, however many nodes it is made of."""

    buffer: object
    codes: Codes  # the same, as compiled code indexes it
    length: int
    written: int  # where the last words start
    gap: int
    marks: list[Mark]
    open: list[Mark]  # up to `depth`, outermost first; they carry on into the next run
    depth: int
    begun: int  # how many of those have text in this run
    name: Name

    def __init__(self) -> None:
        self.marks, self.open, self.name = [], [new_mark("link", 0, 0, "")] * _MOST_OPEN, NAMELESS
        self.length = self.written = self.gap = self.depth = self.begun = 0
        self._resize(2048)

    def _resize(self, size: int) -> None:
        buffer = array("i", [0]) * size
        codes: Codes = buffer
        for at in range(self.length):
            codes[at] = self.codes[at]
        self.buffer, self.codes = buffer, codes

    def write(self, text: str) -> None:
        for first in text:
            if first.isspace():
                self.owe(SPACE)
            elif not _is_invisible(ord(first)):
                break
        else:
            return
        if self.length + len(text) + _SPARE > len(self.codes):
            self._resize(2 * self.length + len(text) + _SPARE)
        self._start_words(self.gap == GUARD and not first.isalnum())
        at = self.written = self.length
        was_space: bool = True
        for character in text:
            code: int = ord(character)
            if not 32 <= code < 127:
                if character.isspace():
                    code = 32
                elif _is_invisible(code):
                    continue
            is_space: bool = code == 32
            self.codes[at] = code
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
        self.codes[self.length] = code
        self.length += 1

    def _delimit(self, mark: Mark) -> None:
        if mark.kind == "strike":
            self.written = self.length
            self._append(ord("~"))
            self._append(ord("~"))

    def last(self) -> str:
        """Return the character that the next would touch, or a space."""
        return chr(self.codes[self.length - 1]) if self.length and self.gap < SPACE else " "

    def last_words(self) -> str:
        return string_of(self.buffer, min(self.written, self.length), self.length)

    def retract(self, separator: str) -> None:
        """Take back a separator, since what it led to is left out."""
        if not self.begun and not self.marks and self.last_words() == separator:
            self.length = self.written
            if self.length and self.codes[self.length - 1] == ord(" "):
                self.length -= 1

    def begin(self, kind: SpanKind, target: str = "") -> bool:
        """Open a mark, unless one of its kind is open. It starts with the next word."""
        if self.find(kind) is not None:
            return False
        self.open[self.depth] = new_mark(kind, 0, 0, target)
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
        self._finish(self.open[self.depth])
        return True

    def _finish(self, mark: Mark) -> None:
        self._delimit(mark)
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
            self._finish(new_mark(mark.kind, mark.start, 0, mark.target))
        run = new_run(PROSE, string_of(self.buffer, 0, self.length), self.marks, box)
        run.name = self.name
        for mark in self.marks:
            if mark.kind == "link":
                run.linked += mark.end - mark.start
            elif mark.end > self.length:
                mark.start = mark.end = self.length
        self.marks, self.name = [], NAMELESS
        self.length = self.gap = 0
        return run
