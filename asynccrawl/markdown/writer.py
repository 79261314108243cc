"""Writes blocks as CommonMark, with GitHub's tables, task lists and strike-through."""

import re

from asynccrawl.markdown.fences import fence_for
from asynccrawl.markdown.inline import printable, write_image, write_inline
from asynccrawl.markdown.offsets import Mark, cut_marks
from asynccrawl.markdown.structure import Part

_RULE = re.compile(r"\|(---\|)+")
_MARKER = re.compile(r"- |\d{1,9}\. ")
_TASKS = ("[ ] ", "[x] ")
_BLOCK_START = re.compile(r"\d{1,9}(?=[.)](\s|$))|(?=#+(\s|$)|[>|]|[-+](\s|$)|[-=:|\s]+$)")
_OPENING_FENCE = re.compile(r"(`{3,})([^`\n]*)\n?")
_INDENTED_LINE = re.compile(r"^[ \t].{1,100}$", re.MULTILINE)  # a longer one is a paragraph of prose


def write(parts: list[Part]) -> str:
    writer = _Writer()
    for part in parts:
        writer.add(part)
    return "\n".join(writer.lines)


class _Container:
    """A quotation or a list's item that is still open."""

    prefix: str
    """What its lines start with, after the prefixes of those around it."""
    quotation: str | None
    column: int
    """Where an item's text starts in the plain text."""
    number: int | None
    delimiter: str

    def __init__(self, prefix: str, quotation: str | None, column: int = 0) -> None:
        self.prefix, self.quotation, self.column, self.number, self.delimiter = prefix, quotation, column, None, "."


class _Writer:
    lines: list[str]
    open: list[_Container]
    later: list[str]  # quotations inside items that the line has yet to open
    last_item: _Container | None  # the outermost one that the latest line closed

    def __init__(self) -> None:
        self.lines, self.open, self.later, self.last_item = [], [], [], None

    def add(self, part: Part) -> None:
        quotations: list[str] = []
        figures: list[Mark] = []
        item = None
        for mark in part.marks:
            if mark.kind == "quote" and mark.target not in quotations:
                quotations.append(mark.target)
            elif mark.kind == "item" and item is None:
                item = mark.target
            elif mark.kind == "figure":
                figures.append(mark)
        for figure in figures:
            if not figure.start:
                self.block([write_image(figure, True)], [], "")
        if part.kind == "list":
            self.items(part, quotations)
        else:
            self.block(_lines(part), quotations, item or "")
        for figure in figures:
            if figure.start:
                self.block([write_image(figure, True)], [], "")

    def block(self, lines: list[str], quotations: list[str], item: str) -> None:
        if any(lines):
            column, _, markers = _markers(item, [])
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
        prefix: str = ""
        for container in self.open:
            prefix += container.prefix
        return prefix

    def items(self, part: Part, quotations: list[str]) -> None:
        ranges = _pieces(part.text, 0, len(part.text), "\n")
        shares = cut_marks(part.marks, ranges)
        for index in range(len(ranges)):
            line: str = part.text[ranges[index][0] : ranges[index][1]]
            marks: list[Mark] = shares[index]
            column, at, markers = _markers(line, marks)
            task = line[at : at + 4] if markers and line.startswith(_TASKS, at) else ""
            skipped: int = at + len(task)
            for mark in marks:
                mark.start -= skipped
                mark.end -= skipped
            text = task + _unblocked(write_inline(line[skipped:], marks).strip())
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
        item, before = _Container(" " * len(marker), None, column), self.last_item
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


def _markers(line: str, marks: list[Mark]) -> tuple[int, int, list[str]]:
    """Return a line's indentation, where its text starts, and the markers between, of the items that it opens."""
    column: int = _indentation(line)
    at: int = column
    markers = []
    literal = [mark.start for mark in marks if mark.kind == "literal"]
    while at < len(line) and not line[at].isalpha() and at not in literal and (found := _MARKER.match(line, at)):
        markers.append(found[0])
        at = found.end()
    return column, at, markers


def _pieces(text: str, start: int, end: int, separator: str) -> list[tuple[int, int]]:
    """Return the ranges between separators that are not empty. A bar after a backslash separates nothing."""
    ranges: list[tuple[int, int]] = []
    while start < end:
        stop: int = text.find(separator, start, end)
        while separator == "|" and stop > start and text[stop - 1] == "\\":
            stop = text.find(separator, stop + 1, end)
        stop = end if stop < 0 else stop
        if stop > start:
            ranges.append((start, stop))
        start = stop + 1
    return ranges


def _unblocked(line: str) -> str:
    found = None if line and line[0].isalpha() else _BLOCK_START.match(line)
    return f"{found[0]}\\{line[found.end() :]}" if found else line


def _lines(part: Part) -> list[str]:
    if part.kind == "prose":
        return _fence(part) if _is_laid_out(part) else _prose(part)
    return _table(part) if part.kind == "table" else _fence(part) if part.kind == "fence" else [_heading(part)]


def _is_laid_out(part: Part) -> bool:
    """Whether plain text has indented lines, as source code does. Only a fence would keep their indentation."""
    may_be = not part.marks and (part.text.startswith((" ", "\t")) or "\n" in part.text)
    return may_be and _INDENTED_LINE.search(part.text) is not None


def _prose(part: Part) -> list[str]:
    lines: list[str] = []
    for line in write_inline(part.text, part.marks).split("\n"):
        if stripped := line.strip():
            if lines:
                lines[-1] += "  "
            lines.append(_unblocked(stripped))
    return lines


def _heading(part: Part) -> str:
    text = write_inline(part.text.replace("\n", " "), part.marks).strip()
    bare = text.rstrip("#")
    if bare != text and not bare[-1:].strip():  # those would close the heading
        text = f"{bare}\\{text[len(bare) :]}"
    return f"{'#' * min(part.level, 6)} {text}"


def _fence(part: Part) -> list[str]:
    language, code = "", printable(part.text)
    if found := _OPENING_FENCE.match(code):
        language, code = found[2], code[found.end() :].removesuffix("\n" + found[1])
    fence = fence_for(code)
    return [fence + language, *code.split("\n"), fence]


def _table(part: Part) -> list[str]:
    """Markdown has no table without a header, so one that lacks it gets an empty one."""
    text: str = part.text
    lines = _pieces(text, 0, len(text), "\n")
    cells = [_pieces(text, start, end, "|") for start, end in lines]
    shares = iter(cut_marks(part.marks, [cell for line in cells for cell in line]))
    rows = [[_cell(text[start:end], next(shares)) for start, end in line] for line in cells]
    if not (width := max(map(len, rows), default=0)):
        return []
    if len(rows) > 1 and _RULE.fullmatch(text.split("\n", 2)[1]):
        del rows[1]
    else:
        rows.insert(0, [])
    rows[0] += [""] * (width - len(rows[0]))
    written = [f"| {' | '.join(row)} |" for row in rows]
    written.insert(1, "|" + "---|" * width)
    return written


def _cell(text: str, marks: list[Mark]) -> str:
    if "\\|" in text:
        for mark in marks:
            mark.start -= text.count("\\|", 0, mark.start + 1)
            mark.end -= text.count("\\|", 0, mark.end + 1)
        text = text.replace("\\|", "|")
    return write_inline(text, marks).strip().replace("|", "\\|")
