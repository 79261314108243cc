"""Joins a PDF's lines back into headings, paragraphs, lists and code."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise

from msgspec.structs import replace

from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.pdf.cells import LEADER
from asynccrawl.extraction.pdf.geometry import HYPHEN, Font, Line, Table
from asynccrawl.extraction.pdf.headings import LARGER, Passage, mark_headings, mark_outline
from asynccrawl.extraction.pdf.hyphens import Hyphens, ends_in_hyphen
from asynccrawl.extraction.pdf.lines import BULLET, FIGURE
from asynccrawl.extraction.pdf.margins import without_running_lines
from asynccrawl.extraction.pdf.page import Page
from asynccrawl.extraction.pdf.spelling import reads_leftward
from asynccrawl.extraction.pdf.structure import Bookmark
from asynccrawl.extraction.tables import table_block
from asynccrawl.extraction.text.plain import joint

_NUMBERED = re.compile(r"\(?(\d{1,2}|[a-z])[.)]\s|\[\d{1,3}\] [A-Z]")
_ITEM_LABEL = re.compile(r"[(\[]?(\d+|[A-Za-z]|[ivxIVX]+)[.)\]]")
_FULL_STOP = re.compile(r"[.!?:。！？][\"'”’)]?$")
_OPEN_ADDRESS = re.compile(r"(?:https?:|www\.)\S*(?<=[/:=?_-])$|(?:https?://)?www\.$")


def page_blocks(pages: list[Page], outline: list[Bookmark], software: str) -> list[Block]:
    lines = [each for page in pages for each in page if isinstance(each, Line)]
    body = _body_type(lines)
    if body.font.monospace:  # typewritten, so that the font does not mark code
        for line in lines:
            line.text, line.font = " ".join(line.text.split()), Font(line.font.bold)
    leading = _leading(lines, body.size)
    pages = without_running_lines(pages, LARGER * body.size)
    mark_outline(pages, outline)
    _carry_headers(pages)
    _write_bullets(pages)
    groups = [(number, part) for number, page in enumerate(pages, 1) for part in _groups(page, leading)]
    wrapped = [pair for _, part in groups if isinstance(part, list) for pair in pairwise(part)]
    hyphens = Hyphens(lines, wrapped, software)
    parts = [
        (number, Passage(part, _joined(part, hyphens), number) if isinstance(part, list) else part)
        for number, part in groups
    ]
    mark_headings([part for _, part in parts if isinstance(part, Passage)], body)
    blocks: list[Block] = []
    for number, part in parts:
        block = _table(part, hyphens) if isinstance(part, Table) else _block(part)
        if block.kind == "list" and blocks and (blocks[-1].kind, blocks[-1].page) == ("list", number):
            blocks[-1].text += "\n" + block.text
        else:
            block.page = number
            blocks.append(block)
    return blocks


def _carry_headers(pages: list[Page]) -> None:
    """Give a table that goes on from the page before, and does not repeat its header, the header from there."""
    for before, page in pairwise(pages):
        if before and page and isinstance(start := before[-1], Table) and isinstance(rest := page[0], Table):
            last, first = ([bool(FIGURE.fullmatch(cell)) for cell in row] for row in (start.rows[-1], rest.rows[0]))
            if last == first and rest.rows[0] != start.rows[0] and abs(rest.left - start.left) < 10:
                rest.rows, rest.header_rows = start.rows[: start.header_rows] + rest.rows, start.header_rows


def _write_bullets(pages: list[Page]) -> None:
    """A browser draws its bullets as shapes, so only the tags say where an item starts."""
    firsts = []
    for page in pages:
        seen = 0
        for at, line in enumerate(page):
            if isinstance(line, Line) and line.item > seen:
                firsts += [line] if at else []  # an item at the top may go on from the page before
                seen = line.item
    if not any(BULLET.match(line.text) for line in firsts):
        for line in firsts:
            if not (_ITEM_LABEL.match(line.text) or line.font.monospace):
                line.text = "• " + line.text


def _body_type(lines: list[Line]) -> Line:
    """Return an empty line in the commonest size, bold or monospaced if nearly all the text is."""
    sizes: Counter[float] = Counter()
    fonts: Counter[Font] = Counter()
    for line in lines:
        sizes[line.size] += len(line.text)
        fonts[line.font] += len(line.text)
    font = Font(*(sum(n for each, n in fonts.items() if each[field]) > 0.8 * fonts.total() for field in (0, 1)))
    return Line("", 0, 0, 0, max(sizes, key=sizes.__getitem__, default=10), font)


def _leading(lines: list[Line], body: float) -> float:
    """Return the usual step from one line of a paragraph to the next, in type sizes."""
    steps = Counter(
        round((line.baseline - above.baseline) / body, 1)
        for above, line in pairwise(lines)
        if above.size == body and above.right - above.left > 13 * body and not _FULL_STOP.search(above.text[-2:])
    )
    return next((step for step, _ in steps.most_common() if 0.9 <= step <= 2.5), 1.3)


def _groups(page: Page, leading: float) -> Iterator[list[Line] | Table]:
    group: list[Line] = []
    for each in page:
        if group and (isinstance(each, Table) or _starts_block(group, each, leading)):
            yield group
            group = []
        if isinstance(each, Table):
            yield each
        else:
            group.append(each)
    if group:
        yield group


def _starts_block(group: list[Line], line: Line, leading: float) -> bool:
    above = group[-1]
    step = (line.baseline - above.baseline) / line.size
    if above.level or line.level:
        return above.level != line.level or not 0 <= step < 2 * leading
    if group[0].font.monospace and above.font.monospace:
        return not (line.font.monospace and 0 < step < 3 * leading)
    if abs(above.size - line.size) > 0.1 * line.size and not line.font.monospace:
        return True
    if above.text.endswith(HYPHEN) and step < 2 * leading:
        return False
    if BULLET.match(line.text) or (line.item != above.item and not _are_numbered(group[0], line)):
        return True
    ended = bool(_FULL_STOP.search(above.text[-2:]))
    if step < 0.5:  # the top of the next column
        return ended or not line.text[0].isalpha() or line.text[0].isupper()
    if step > leading + 0.25:
        return True
    shift = (line.left - above.left) / line.size
    short = above.right < line.right - line.size
    if line.font.monospace:
        return ended or (shift > 0.8 and not BULLET.match(above.text))
    if above.font.bold != line.font.bold and not line.text[0].islower():
        return (short and len(group) < 3) if above.font.bold else ended
    is_unindented = not line.item and line.left < group[0].left + 0.3 * line.size
    if is_unindented and BULLET.match(group[0].text) and (ended or short):
        return True
    return ended and ((0.8 < shift < 4 and short) or bool(_NUMBERED.match(line.text)))


def _are_numbered(*lines: Line) -> bool:
    return all(_NUMBERED.match(line.text) for line in lines)


def _table(table: Table, hyphens: Hyphens) -> Block:
    rows = [[hyphens.mended(cell) if HYPHEN in cell else cell for cell in row] for row in table.rows]
    return table_block(rows, table.header_rows)


def _block(passage: Passage) -> Block:
    lines, text = passage.lines, passage.text
    if passage.level:
        return Block("heading", " ".join(text.split()), level=passage.level)
    if all(line.font.monospace for line in lines):
        margin = min(line.left for line in lines)
        indents = (min(80, round((line.left - margin) / (0.57 * line.size))) for line in lines)
        steps = [line.baseline - above.baseline for above, line in pairwise(lines)]
        ends = ["\n\n" if step > 1.7 * min(steps) else "\n" for step in steps] + [""]
        code = "".join(" " * indent + line.text + end for indent, line, end in zip(indents, lines, ends, strict=True))
        return Block("code", code.replace(HYPHEN, "-"))
    text = LEADER.sub("… ", text)
    if bullet := BULLET.match(text):
        return Block("list", "- " + " ".join(text[bullet.end() :].split()))
    return Block("text", text)


def _joined(lines: list[Line], hyphens: Hyphens) -> str:
    """Keep a line break only where the next word would have fitted before it: there the author made it."""
    if len(lines) > 1 and reads_leftward(lines[0].text):
        lines = [replace(line, left=-line.right, right=-line.left) for line in lines]
    itemized = all(line.text[0].isupper() and line.right - line.left < 20 * line.size for line in lines)
    parts = []
    # The lines of each column, where a paragraph goes on in the next, have their own margin.
    margins: list[float] = []
    for _, column in groupby(lines, key=lambda line: line.left >= lines[0].right):
        ends = [line.right for line in column]
        margins += [max(ends)] * len(ends)
    for (above, line), margin in zip(pairwise(lines), margins, strict=False):
        if ends_in_hyphen(above.text):
            parts.append(above.text[:-1] + hyphens.joint(above.text[:-1], line.text))
        else:
            word = line.text.split(maxsplit=1)[0]
            gap = "" if _OPEN_ADDRESS.search(above.text.rpartition(" ")[2]) else joint(above.text, line.text)
            needed = (0.6 * len(word) + 2 if gap else 3) * line.size
            ended = not word[0].islower() and (margin - above.right > needed or (above.gapped and line.gapped))
            entry = _NUMBERED.match(line.text) or LEADER.search(above.text[-20:])
            parts.append(above.text + ("\n" if ended or entry or itemized else gap))
    return "".join([*parts, lines[-1].text]).replace(HYPHEN, "-")
