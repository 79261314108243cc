"""Writes blocks as CommonMark, with GitHub's tables, task lists and strike-through."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from operator import attrgetter

from asynccrawl.markdown.inline import CONTROLS, write_image, write_inline
from asynccrawl.markdown.offsets import cut
from asynccrawl.markdown.spans import Span
from asynccrawl.markdown.structure import Part

_LINE = re.compile(r"[^\n]+")
_CELL = re.compile(r"(?:[^|\n\\]++|\\\|?)++")
_RULE = re.compile(r"\|(---\|)+")
_MARKER = re.compile(r"- |\d{1,9}\. ")
_TASK = re.compile(r"\[[ x]\] ")
_BLOCK_START = re.compile(r"\d{1,9}(?=[.)](\s|$))|(?=#+(\s|$)|[>|]|[-+](\s|$)|[-=:|\s]+$)")
_FENCED = re.compile(r"(`{3,})([^`\n]*)\n?(.*?)(?:\n\1)?", re.DOTALL)
_BACKTICKS = re.compile("`{3,}")
_PREFIX = attrgetter("prefix")


def write(parts: Iterable[Part]) -> str:
    writer = _Writer()
    for part in parts:
        writer.add(part)
    return "\n".join(writer.lines)


@dataclass(slots=True)
class _Container:
    """A quotation or a list's item that is still open."""

    prefix: str
    """What its lines start with, after the prefixes of those around it."""
    quotation: str | None = None
    column: int = 0
    """Where an item's text starts in the plain text."""
    number: int | None = None
    delimiter: str = "."


class _Writer:
    lines: list[str]
    open: list[_Container]
    later: list[str]  # quotations inside items that the line has yet to open
    last_item: _Container | None  # the outermost one that the latest line closed

    def __init__(self) -> None:
        self.lines, self.open, self.later, self.last_item = [], [], [], None

    def add(self, part: Part) -> None:
        quotations: list[str] = []
        figures: list[Span] = []
        item = None
        for span in part.spans:
            if span.kind == "quote" and span.target not in quotations:
                quotations.append(span.target)
            elif span.kind == "item" and item is None:
                item = span.target
            elif span.kind == "figure":
                figures.append(span)
        for figure in figures:
            if not figure.start:
                self.block([write_image(figure)], [], "")
        if part.kind == "list":
            self.items(part, quotations)
        else:
            self.block(list(_WRITERS[part.kind](part)), quotations, item or "")
        for figure in figures:
            if figure.start:
                self.block([write_image(figure)], [], "")

    def block(self, lines: list[str], quotations: list[str], item: str) -> None:
        if any(lines):
            column, _, markers = _markers(item, set())
            first = prefix = self.enter(quotations, column, apart=True)
            if markers:
                first += self.open_items(markers, column, interrupts=False)
                prefix = self.prefix()
            self.lines.append(first + lines[0])
            for line in lines[1:]:
                self.lines.append(prefix + line if line else prefix.rstrip())

    def enter(self, quotations: list[str], column: int, apart: bool) -> str:
        """Close and open containers to reach a place, and return the prefix of its lines."""
        self.later = [each for each in quotations if _indentation(each) > column] if quotations else []
        quotations = quotations[: len(quotations) - len(self.later)]
        kept = quoted = 0
        for container in self.open:
            if container.quotation is None:
                if container.column > column:
                    break
            elif quotations[quoted : quoted + 1] == [container.quotation]:
                quoted += 1
            else:
                break
            kept += 1
        self.last_item = self.open[kept] if kept < len(self.open) and quoted == len(quotations) else None
        del self.open[kept:]
        if apart and self.lines:
            self.lines.append(self.prefix().rstrip())
        for quotation in quotations[quoted:]:
            self.open.append(_Container("> ", quotation))
        return self.prefix()

    def prefix(self) -> str:
        return "".join(map(_PREFIX, self.open))

    def items(self, part: Part, quotations: list[str]) -> None:
        ranges = [found.span() for found in _LINE.finditer(part.text)]
        for index, ((start, end), spans) in enumerate(zip(ranges, cut(part.spans, ranges), strict=True)):
            line = part.text[start:end]
            column, at, markers = _markers(line, {span.start for span in spans if span.kind == "literal"})
            task = line[at : at + 4] if markers and _TASK.match(line, at) else ""
            text = task + _line(line[at + len(task) :], [span.moved(-at - len(task)) for span in spans])
            depth = len(self.open)
            prefix = self.enter(quotations, column, apart=not index)
            if markers:
                prefix += self.open_items(markers, column, interrupts=index > 0)
            elif index and len(self.open) < depth:  # it would otherwise go on with the inner item
                self.lines.append(prefix.rstrip())
            elif index:
                self.lines[-1] += "  "
            self.lines.append(prefix + text)

    def open_items(self, markers: list[str], column: int, interrupts: bool) -> str:
        written = ""
        for marker in markers:
            column += len(marker)
            written += self.open_item(marker, column, self.prefix(), interrupts and not written)
            self.last_item = None
            while self.later and _indentation(self.later[0]) <= column:
                self.open.append(_Container("> ", self.later.pop(0)))
                written += "> "
        return written

    def open_item(self, marker: str, column: int, prefix: str, interrupts: bool) -> str:
        item, before = _Container(" " * len(marker), column=column), self.last_item
        self.open.append(item)
        if marker == "- ":
            return marker
        item.number = int(marker[:-2])
        if before and before.number is not None:
            # Markdown numbers the items itself, and only another delimiter starts a new list.
            follows = item.number == before.number + 1
            item.delimiter = before.delimiter if follows else ")" if before.delimiter == "." else "."
        elif interrupts and item.number != 1:
            self.lines.append(prefix.rstrip())
        return f"{marker[:-2]}{item.delimiter} "


def _indentation(line: str) -> int:
    return len(line) - len(line.lstrip(" "))


def _markers(line: str, literal: set[int]) -> tuple[int, int, list[str]]:
    """Return a line's indentation, where its text starts, and the markers between, of the items that it opens."""
    column = at = _indentation(line)
    markers = []
    while at not in literal and (found := _MARKER.match(line, at)):
        markers.append(found[0])
        at = found.end()
    return column, at, markers


def _line(text: str, spans: list[Span]) -> str:
    return _unblocked(write_inline(text, spans).strip())


def _unblocked(line: str) -> str:
    found = _BLOCK_START.match(line)
    return f"{found[0]}\\{line[found.end() :]}" if found else line


def _prose(part: Part) -> Iterator[str]:
    lines = [line for line in map(str.strip, write_inline(part.text, part.spans).split("\n")) if line]
    for at, line in enumerate(lines, 1):
        yield _unblocked(line) + "  " * (at < len(lines))


def _heading(part: Part) -> Iterator[str]:
    text = write_inline(part.text.replace("\n", " "), part.spans).strip()
    bare = text.rstrip("#")
    if bare != text and not bare[-1:].strip():  # those would close the heading
        text = f"{bare}\\{text[len(bare) :]}"
    yield f"{'#' * min(part.level, 6)} {text}"


def _fence(part: Part) -> Iterator[str]:
    text = CONTROLS.sub("", part.text)
    _, language, code = found.groups() if (found := _FENCED.fullmatch(text)) else ("", "", text)
    fence = max(_BACKTICKS.findall(code), key=len, default="``") + "`"
    yield from (fence + language, *code.split("\n"), fence)


def _table(part: Part) -> Iterator[str]:
    """Markdown has no table without a header, so one that lacks it gets an empty one."""
    text = part.text
    lines = [[cell.span() for cell in _CELL.finditer(text, *line.span())] for line in _LINE.finditer(text)]
    shares = iter(cut(part.spans, [cell for line in lines for cell in line]))
    rows = [[_cell(text[start:end], next(shares)) for start, end in line] for line in lines]
    if not (width := max(map(len, rows), default=0)):
        return
    if len(rows) > 1 and _RULE.fullmatch(text.split("\n", 2)[1]):
        del rows[1]
    else:
        rows.insert(0, [])
    rows[0] += [""] * (width - len(rows[0]))
    for index, row in enumerate(rows):
        yield f"| {' | '.join(row)} |"
        if not index:
            yield "|" + "---|" * width


def _cell(text: str, spans: list[Span]) -> str:
    if "\\|" in text:
        spans = [span.at(*(at - text.count("\\|", 0, at + 1) for at in (span.start, span.end))) for span in spans]
        text = text.replace("\\|", "|")
    return write_inline(text, spans).strip().replace("|", "\\|")


_WRITERS = {"prose": _prose, "heading": _heading, "fence": _fence, "table": _table}
