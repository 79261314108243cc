"""Packs blocks into paragraphs, the units of retrieval."""

import re
from collections.abc import Iterable

from isal.isal_zlib import crc32  # in a third of the time that zlib takes

from asynccrawl.extraction.blocks import Block, Text
from asynccrawl.markdown.fences import fence_for
from asynccrawl.markdown.offsets import Mark, add_spans, copy_at, cut_marks, move_to, new_mark
from asynccrawl.markdown.spans import Span, SpanKind
from asynccrawl.model import Paragraph, digest
from asynccrawl.regexes import lazy_regex

# Every paragraph carries its headings, so one that runs on is taken for the prose that it is.
_LONGEST_HEADING = 500
# A paragraph that has to be cut is at least this full, unless what follows would not fit.
_LEAST_FILL = 0.65

_CLOSERS = "\"'”’»)\\]」』）"
_STOPS, _WIDE_STOPS = ".!?…", "。！？｡।॥؟۔።။។։"
_SENTENCE_END = lazy_regex(
    rf"[{_STOPS}{_WIDE_STOPS}\n]"  # a pattern that starts with one set is found three times as fast
    rf"(?:(?<=[{_STOPS}])[{_CLOSERS}]* +(?=[^a-zа-яα-ω ])|(?<=[{_WIDE_STOPS}])[{_CLOSERS}]* *|(?<=\n)\n*)"
)
_WORD_END = lazy_regex(r"[\s，、；]+")
_CODE_LANGUAGE = lazy_regex(r"[\w+#.-]{0,30}")
_BLOCK_SPANS: dict[str, SpanKind] = {"list": "list", "table": "table", "code": "fence", "heading": "heading"}

_Range = tuple[int, int]


class Section:
    """Blocks on one page or sheet, and the headings that stand over them."""

    above: list[Block]
    blocks: list[Block]

    def __init__(self, above: list[Block]) -> None:
        self.above, self.blocks = above, []


class Piece:
    """A block, or a part of one that is too long for a paragraph."""

    text: str
    marks: list[Mark]
    block: Block
    repeated: int  # how many of its characters the piece before has too


def build_paragraphs(blocks: Iterable[Block], size: int) -> tuple[Paragraph, ...]:
    """Join neighbouring blocks into paragraphs of up to about `size` characters."""
    paragraphs = []
    copies: dict[str, int] = {}
    shown: list[Block] = []
    for section in _sections(_with_figures(blocks)):
        headings, anchor = tuple([heading.text for heading in section.above]), None
        for heading in section.above:
            anchor = heading.anchor or anchor
        spans, shown = _heading_spans(section.above, shown), section.above
        for packed in _pack(section.blocks, size):
            pieces: list[Piece] = packed
            text, first, repeated = _join(pieces, spans), pieces[0].block, pieces[0].repeated
            key, place = paragraph_id(first.sheet, headings, text, copies), first.anchor or anchor
            paragraphs.append(
                Paragraph(key, text, headings, place, first.page, first.sheet, first.start, repeated, tuple(spans))
            )
            spans = []
    return tuple(paragraphs)


def paragraph_id(sheet: Text | None, headings: tuple[str, ...], text: Text, copies: dict[str, int]) -> str:
    """`copies` counts the ids given so far in the document, so that one that repeats is numbered."""
    key = digest(sheet or "", *headings, text)[:16]
    copies[key] = copy = copies.get(key, 0) + 1
    return key if copy == 1 else digest(key, str(copy))[:16]


def checksum(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


def _with_figures(blocks: Iterable[Block]) -> list[Block]:
    """Move each image that stands alone to the block before it or, under a heading, to the block after."""
    kept: list[Block] = []
    waiting: list[Mark] = []
    block: Block
    for block in blocks:
        if block.kind != "heading" and (not block.text or block.text.isspace()):
            waiting += [mark for mark in block.marks if mark.kind == "image"]
            continue
        if waiting and kept and kept[-1].text and (kept[-1].kind != "heading" or block.kind == "heading"):
            _attach(waiting, kept[-1], len(kept[-1].text))
        elif waiting and block.text:
            _attach(waiting, block, 0)
        kept.append(block)
    if waiting and kept:
        _attach(waiting, kept[-1], len(kept[-1].text))
    return kept


def _attach(images: list[Mark], block: Block, at: int) -> None:
    for image in images:
        figure = copy_at(image, at, at)
        figure.kind = "figure"
        block.marks.append(figure)
    images.clear()


def _heading_spans(above: list[Block], shown: list[Block]) -> list[Span]:
    """Return the spans of the headings that the section before did not have."""
    spans: list[Span] = []
    at = 0
    for index in range(len(above) - 1, -1, -1):
        heading = above[index]
        at -= len(heading.text) + 1
        if index < len(shown) and shown[index] is heading:
            break
        if index < len(shown) and shown[index].text == heading.text:  # nothing else would show that it is another
            spans.append(Span(at, at + len(heading.text), "heading"))
        add_spans(spans, heading.marks, at)
    return spans


def _join(pieces: list[Piece], spans: list[Span]) -> Text:
    """Return a paragraph's text, and add its spans to `spans`."""
    at = 0
    for piece in pieces:
        kind, end = piece.block.kind, at + len(piece.text)
        if kind != "text" and (kind != "heading" or len(piece.block.text) <= _LONGEST_HEADING):
            spans.append(Span(at, end, _BLOCK_SPANS[kind]))
        add_spans(spans, piece.marks, at)
        at = end + 2
    return pieces[0].text if len(pieces) == 1 else "\n\n".join([piece.text for piece in pieces])


def _sections(blocks: list[Block]) -> list[Section]:
    """A heading with nothing under it becomes text under its parent. One with no text only ends the section before."""
    sections: list[Section] = []
    above: list[Block] = []
    bare = False  # whether the last of `above` still has nothing under it
    blocks.append(Block("heading", "", -1))
    for block in blocks:
        if block.kind != "heading" or len(block.text) > _LONGEST_HEADING:
            body, parents, bare = block, above, False
        else:
            outer: list[Block] = above.copy()
            while outer and outer[-1].level >= block.level:
                outer.pop()
            childless = bare and len(outer) < len(above)
            before, above = above, [*outer, block] if block.text else outer
            bare = bool(block.text) or (bare and not childless)
            if not childless:
                continue
            body, parents = before[-1], before[:-1]
        if not sections or not _goes_on(sections[-1], body, parents):
            sections.append(Section(parents))
        section = sections[-1]
        section.above = parents
        section.blocks.append(body)
    return sections


def _goes_on(section: Section, block: Block, parents: list[Block]) -> bool:
    last = section.blocks[-1]
    # Headings in a row, as on a listing page, share a paragraph.
    same = parents is section.above or (block.kind == last.kind == "heading" and parents == section.above)
    return same and block.page == last.page and block.sheet == last.sheet


def _pack(blocks: list[Block], size: int) -> list[list[Piece]]:
    """Return the pieces of each paragraph."""
    whole: list[Piece] = [_piece(block, str(block.text), block.marks, 0) for block in blocks]
    length = -2
    for piece in whole:
        length += len(piece.text) + 2
    if length <= size:
        return [whole]
    runs: list[list[Piece]] = [[]]
    for piece in whole:
        if len(piece.text) <= size:
            runs[-1].append(piece)
        else:  # its first part may join what is before it, and its last what follows
            parts = _split(piece.block, size)
            runs[-1] += parts[:1]
            runs += [[part] for part in parts[1:]]
    return [run[start:end] for run in runs for start, end in _fill([each.text for each in run], size, 2)]


def _piece(block: Block, text: str, marks: list[Mark], repeated: int) -> Piece:
    if block.kind == "code":
        text = _fenced(text, block)
        if marks:  # they are all at its ends, or around it
            marks = [copy_at(mark, mark.start and len(text), mark.end and len(text)) for mark in marks]
    piece: Piece = Piece.__new__(Piece)
    piece.text, piece.marks, piece.block, piece.repeated = text, marks, block, repeated
    return piece


def _fill(units: list[str], size: int, gap: int) -> list[_Range]:
    """Cut `units` into ranges that fit in `size` when joined by `gap` characters.

    Among the cuts that leave a range well filled, the hash of the text chooses. Filling each range to the brim would
    move every later cut, and so change every later id, when one sentence or row is added.
    """
    ranges = []
    start: int = 0
    end: int = 0
    count, least = len(units), size * _LEAST_FILL
    while start < count:
        end, length = start + 1, len(units[start])
        first_cut = 0
        while end < count and (longer := length + gap + len(units[end])) <= size:
            if length >= least and not first_cut:
                first_cut = end
            end, length = end + 1, longer
        if first_cut and end < count:
            end = _best_cut(units, first_cut, end)
        ranges.append((start, end))
        start = end
    return ranges


def _best_cut(units: list[str], first: int, last: int) -> int:
    best, least = first, _reluctance(units[first - 1])
    for at in range(first + 1, last + 1):
        reluctance = _reluctance(units[at - 1])
        if reluctance < least:
            best, least = at, reluctance
    return best


def _reluctance(unit: str) -> int:
    """Rank the cut after `unit`: a blank line is best, and an introduction stays with what it introduces."""
    rank: int = 0 if not unit or unit.isspace() else 2 if unit[-1] == ":" else 1
    return rank << 32 | checksum(unit)


def _split(block: Block, size: int) -> list[Piece]:
    text: str = str(block.text)
    header: int = 0
    if block.kind == "code":
        ranges = _by_lines(text, 0, max(size - len(_fenced("", block)), size // 2), 2 * size)
    elif block.kind == "table":
        header = len(text) - len(text.split("\n", block.header_lines)[-1])
        header = 0 if header > 4 * size else header
        # Under a wide header, rows get as much room as it takes, so that repeating it at most doubles the text.
        ranges = _by_lines(text, header, max(size - header, header), 2 * size) or [(header, len(text))]
    elif block.kind == "list":
        ranges = _by_lines(text, 0, size, size)
    else:
        ranges = _trimmed(text, _sentences(text, 0, len(text), size))
    shares: list[list[Mark]] = cut_marks(block.marks, [(0, header) if header else (-1, -1), *ranges])
    above: list[Mark] = shares[0] if header else []
    pieces: list[Piece] = []
    for index, (start, end) in enumerate(ranges):
        marks: list[Mark] = [mark for mark in above if not index or mark.kind != "figure"]
        move_to(marks, shares[index + 1], header)
        if index:
            marks.append(new_mark("joint", 0, 0, text[ranges[index - 1][1] : start]))
        pieces.append(_piece(block, text[:header] + text[start:end], marks, header if index else 0))
    return pieces


def _by_lines(text: str, start: int, size: int, longest_line: int) -> list[_Range]:
    lines: list[_Range] = []
    units: list[str] = text[start:].split("\n")
    is_cut: bool = False
    for line in units:
        end = start + len(line)
        if len(line) > longest_line:
            lines += _trimmed(text, _sentences(text, start, end, size))
            is_cut = True
        else:
            lines.append((start, end))
        start = end + 1
    parts = []
    for first, last in _fill([text[start:end] for start, end in lines] if is_cut else units, size, 1):
        start, end = lines[first][0], lines[last - 1][1]
        while start < end and text[start] == "\n":
            start += 1
        while start < end and text[end - 1] == "\n":
            end -= 1
        if start < end and not (text[start].isspace() and text[start:end].isspace()):
            parts.append((start, end))
    return parts


def _sentences(text: str, start: int, end: int, size: int) -> list[_Range]:
    """Cut a range of text between sentences or, in one that is too long, between words."""
    size = max(size, 1)
    units = []
    for sentence in _cut_after(_SENTENCE_END, text[start:end]):
        if len(sentence) <= size:
            units.append(sentence)
        else:
            for word in _cut_after(_WORD_END, sentence):
                units += [word[at : at + size] for at in range(0, len(word), size)]
    ranges = []
    for first, last in _fill(units, size, 0):
        end = start + sum(map(len, units[first:last]))
        ranges.append((start, end))
        start = end
    return ranges


def _trimmed(text: str, ranges: list[_Range]) -> list[_Range]:
    trimmed = [(start, start + len(text[start:end].rstrip())) for start, end in ranges]
    return [(start, end) for start, end in trimmed if start < end]


def _cut_after(pattern: re.Pattern[str], text: str) -> list[str]:
    parts: list[str] = []
    start: int = 0
    for match in pattern.finditer(text):
        end: int = match.end()
        parts.append(text[start:end])
        start = end
    if start < len(text):
        parts.append(text[start:])
    return parts


def _fenced(code: str, block: Block) -> str:
    fence = fence_for(code)
    language = block.language if block.language and _CODE_LANGUAGE.fullmatch(block.language) else ""
    return f"{fence}{language}\n{code}\n{fence}"
