"""Gathers the text of a Markdown block, and its spans, from the parser's events."""

import re
from html import unescape
from typing import Any

from asynccrawl.extraction.styled import Styled
from asynccrawl.extraction.superscripts import raised
from asynccrawl.extraction.text.plain import joint
from asynccrawl.markdown.spans import Span, SpanKind

SPAN_KINDS: dict[str, SpanKind] = {
    "Emphasis": "emphasis",
    "Strong": "strong",
    "Strikethrough": "strike",
    "Link": "link",
    "Image": "image",
}
# HTML's names for the same things, and for raised text.
_TAGS = {"a": "Link", "b": "Strong", "strong": "Strong", "i": "Emphasis", "em": "Emphasis", "sup": "Raised"}
_TAGS |= dict.fromkeys(("s", "del", "strike"), "Strikethrough")
_DEEPEST = 10
_TAG = re.compile(r"""<(/?)(\w+)(?:[^>]*?\shref\s*=\s*["']?([^"'\s>]*))?""")


class Inline:
    def __init__(self) -> None:
        self.indent = ""
        """What a line starts with after a break."""
        self._parts: list[str] = []
        self._length = 0
        self._spans: list[Span] = []
        self._open: list[tuple[str, str, int, int, int]] = []  # tag, target, and the three sizes when it opened
        self._due: str | None = None  # what the next line starts with, once it has text
        self._wrapped = False

    def write(self, text: str) -> None:
        if self._wrapped or self._due is not None:
            self._settle(text)
        self._parts.append(text)
        self._length += len(text)

    def start_line(self, start: str) -> None:
        """A list that opens an item takes the line over, and so follows that item's marker."""
        due = self._due or ""
        self._due = due + start[len(due) :] if due.strip() and len(start) > len(due) else start

    def end_line(self, hard: bool = True) -> None:
        if not hard:
            self._wrapped = True
        elif self._due is None:
            self._due = self.indent

    def open(self, tag: str, detail: Any) -> None:
        if self._wrapped or self._due is not None:
            self._settle("")
        target = "mailto:" * (detail.get("link_type") == "Email") + detail["dest_url"] if detail else ""
        if len(self._open) == _DEEPEST:
            return
        self._open.append((tag, target, self._length, len(self._parts), len(self._spans)))
        if tag == "Strikethrough":
            self.write("~~")

    def close(self, tag: str) -> None:
        if not self._open or (self._open[-1][0] != tag and all(each[0] != tag for each in self._open)):
            return
        while self._open[-1][0] != tag:  # an HTML tag that was never closed
            self._open.pop()
        _, target, start, parts, spans = self._open.pop()
        if tag in ("Image", "Raised"):
            inner = "".join(self._parts[parts:])
            del self._parts[parts:], self._spans[spans:]
            self._length = start
            if tag == "Raised":
                self.write(raised(inner))
            else:
                link = next((each[1] for each in self._open if each[0] == "Link"), "")
                self._spans.append(Span(start, start, "image", target, inner, link))
            return
        if tag == "Strikethrough":
            self.write("~~")
        if self._length > start:
            self._spans.insert(spans, Span(start, self._length, SPAN_KINDS[tag], target))

    def add(self, name: str, value: Any) -> None:
        """Take an event that has no end."""
        if name == "Code":
            self.write(value)
            self._spans.append(Span(self._length - len(value), self._length, "code"))
        elif name == "Html":
            self.write(value)
        elif name == "TaskListMarker":
            self.write("[x] " if value else "[ ] ")
        elif name == "FootnoteReference":
            self.write(f"[{value}]")
        elif found := _TAG.match(value):
            closes, tag = found[1], found[2].lower()
            if tag == "br":
                self.end_line()
            elif tag in _TAGS and closes:
                self.close(_TAGS[tag])
            elif tag in _TAGS and not value.endswith("/>"):
                self.open(_TAGS[tag], {"dest_url": unescape(found[3] or "")})

    def take(self) -> str:
        """Return the text so far, and start afresh."""
        text, spans = "".join(self._parts), self._spans
        self._parts.clear()
        self._open.clear()
        self._length, self._due, self._wrapped = 0, None, False
        if not spans:
            return text
        self._spans = []
        return Styled(text, spans)

    def _settle(self, coming: str) -> None:
        """Write the break that is due before more text."""
        if self._due is not None:
            gap = ("\n" if self._length else "") + self._due
        else:
            gap = joint(self._parts[-1], coming) if self._length else ""
        self._due, self._wrapped = None, False
        self._parts.append(gap)
        self._length += len(gap)
