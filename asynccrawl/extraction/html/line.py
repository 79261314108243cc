"""The run being read: text with its white space collapsed, and the marks over it."""

import re

from asynccrawl.extraction.html.layout import PROSE, Box, Mark, Run, new_mark, new_run
from asynccrawl.extraction.html.names import NAMELESS, Name
from asynccrawl.markdown.spans import SpanKind

# What is owed before the next word.
NO_GAP = 0
GUARD = 1  # a space, if that word would otherwise join a number or a name
SPACE = 2
BREAK = 3

# Soft hyphens and zero-width spaces split words for a search engine, and icon fonts use the private area.
_INVISIBLE = re.compile("[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u2060\ufeff\ue000-\uf8ff]")
_NEWLINE = 1
_WIDE_GAP = 2


def _is_unusual(code: int) -> bool:
    """Whether a character above Latin-1's own may be white space or invisible."""
    if code < 0x1680:
        return False
    return (
        code == 0x1680
        or 0x2000 <= code <= 0x200B
        or 0x2028 <= code <= 0x2060
        or code == 0x3000
        or 0xE000 <= code <= 0xFEFF
    )


class Line:
    pieces: list[str]
    length: int
    gap: int
    marks: list[Mark]
    open: list[Mark]  # outermost first; they carry on into the next run
    begun: int  # how many of those have text in this run
    name: Name

    def __init__(self) -> None:
        self.pieces, self.marks, self.open, self.name = [], [], [], NAMELESS
        self.length = self.gap = self.begun = 0

    def write(self, text: str) -> None:
        # One pass finds where the words start and end, and what is between them. Most text needs no second.
        start: int = -1
        end: int = 0
        at: int = 0
        odd: int = 0
        for character in text:
            code: int = ord(character)
            at += 1
            if 32 < code < 127 or (code > 173 and not _is_unusual(code)):
                if start < 0:
                    start = at - 1
                elif at - end > 2:
                    odd |= _WIDE_GAP
                end = at
            elif code == 10:
                odd |= _NEWLINE
            elif code != 32:
                if not character.isspace():
                    if _INVISIBLE.match(character):
                        self.write(_INVISIBLE.sub("", text))
                        return
                    start, end = at - 1 if start < 0 else start, at
                odd |= _WIDE_GAP
        if start and at:
            self.owe(SPACE)
        if start >= 0:
            words: str = text[start:end]
            self.put(" ".join(words.split()) if odd & _WIDE_GAP else words.replace("\n", " ") if odd else words)
            if end < at:
                self.gap = SPACE

    def owe(self, gap: int) -> None:
        if gap > self.gap:
            self.gap = gap

    def put(self, words: str) -> None:
        """Add text that is already collapsed."""
        if self.length and self.gap and (self.gap != GUARD or words[0].isalnum()):
            self._append("\n" if self.gap == BREAK else " ")
        self.gap = NO_GAP
        while self.begun < len(self.open):
            mark = self.open[self.begun]
            mark.start = self.length
            self.begun += 1
            if mark.kind == "strike":
                self._append("~~")
        self._append(words)

    def _append(self, text: str) -> None:
        self.pieces.append(text)
        self.length += len(text)

    def last(self) -> str:
        """Return the character that the next would touch, or a space."""
        return self.pieces[-1][-1:] if self.length and self.gap < SPACE else " "

    def retract(self, separator: str) -> None:
        """Take back a separator, since what it led to is left out."""
        if self.pieces and self.pieces[-1] == separator and not self.begun and not self.marks:
            self.length -= len(self.pieces.pop())
            if self.pieces and self.pieces[-1] == " ":
                self.length -= len(self.pieces.pop())

    def begin(self, kind: SpanKind, target: str = "") -> bool:
        """Open a mark, unless one of its kind is open. It starts with the next word."""
        if self.find(kind) is not None:
            return False
        self.open.append(new_mark(kind, 0, 0, target))
        return True

    def find(self, kind: SpanKind) -> "Mark | None":
        for mark in self.open:
            if mark.kind == kind:
                return mark
        return None

    def end(self) -> bool:
        """Close the innermost mark, and return whether it has any text in this run."""
        mark: Mark = self.open.pop()
        if self.begun <= len(self.open):
            return False
        self.begun -= 1
        self._finish(mark)
        return True

    def _finish(self, mark: Mark) -> None:
        if mark.kind == "strike":
            self._append("~~")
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
        run = new_run(PROSE, self.pieces[0] if len(self.pieces) == 1 else "".join(self.pieces), self.marks, box)
        run.name = self.name
        for mark in self.marks:
            if mark.kind == "link":
                run.linked += mark.end - mark.start
            elif mark.end > self.length:
                mark.start = mark.end = self.length
        del self.pieces[:]
        self.marks, self.name = [], NAMELESS
        self.length = self.gap = 0
        return run
