"""Packs blocks into paragraphs, the units of retrieval."""

import re
from collections.abc import Iterable, Iterator, Sequence
from zlib import crc32

from asynccrawl.extraction.blocks import Block
from asynccrawl.markdown.spans import Span, SpanKind, cut
from asynccrawl.model import Paragraph, digest

# Every paragraph carries its headings, so one that runs on is taken for the prose that it is.
_LONGEST_HEADING = 500
# A paragraph that has to be cut is at least this full, unless what follows would not fit.
_LEAST_FILL = 0.65

_CLOSERS = "\"'”’»)\\]」』）"
_SENTENCE_END = re.compile(rf"[.!?…][{_CLOSERS}]* +(?=[^a-zа-яα-ω ])|[。！？｡।॥؟۔።။។։][{_CLOSERS}]* *|\n+")
_WORD_END = re.compile(r"[\s，、；]+")
_BACKTICKS = re.compile("`{3,}")
_CODE_LANGUAGE = re.compile(r"[\w+#.-]{0,30}")
_BLOCK_SPANS: dict[str, SpanKind] = {"list": "list", "table": "table", "code": "fence", "heading": "heading"}

_Piece = tuple[str, Sequence[Span], Block, int]
"""Some text and its spans, the block that it is from, and how many characters it repeats from the piece before."""
_Range = tuple[int, int]


def build_paragraphs(blocks: Iterable[Block], size: int) -> tuple[Paragraph, ...]:
    """Join neighbouring blocks into paragraphs of up to about `size` characters."""
    paragraphs = []
    copies: dict[str, int] = {}
    shown: list[Block] = []
    for above, section in _sections(_with_figures(blocks)):
        headings, anchor = tuple([heading.text for heading in above]), None
        for heading in above:
            anchor = heading.anchor or anchor
        spans, shown = _heading_spans(above, shown), above
        for pieces in _pack(section, size):
            text = _join(pieces, spans)
            _, _, first, repeated = pieces[0]
            key = digest(first.sheet or "", *headings, text)[:16]
            copies[key] = copy = copies.get(key, 0) + 1
            if copy > 1:
                key = digest(key, str(copy))[:16]
            place = first.anchor or anchor, first.page, first.sheet, first.start
            paragraphs.append(Paragraph(key, text, headings, *place, repeated, tuple(spans)))
            spans = []
    return tuple(paragraphs)


def _with_figures(blocks: Iterable[Block]) -> list[Block]:
    """Move each image that stands alone to the block before it or, under a heading, to the block after."""
    kept: list[Block] = []
    waiting: list[Span] = []
    for block in blocks:
        if block.kind != "heading" and (not block.text or block.text.isspace()):
            waiting += [span for span in block.spans if span.kind == "image"]
            continue
        if waiting and kept and kept[-1].text and (kept[-1].kind != "heading" or block.kind == "heading"):
            _attach(waiting, kept[-1], len(kept[-1].text))
        elif waiting and block.text:
            _attach(waiting, block, 0)
        kept.append(block)
    if waiting and kept:
        _attach(waiting, kept[-1], len(kept[-1].text))
    return kept


def _attach(images: list[Span], block: Block, at: int) -> None:
    block.spans = [*block.spans, *[Span(at, at, "figure", each.target, each.alt, each.link) for each in images]]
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
        spans += [span.moved(at) for span in heading.spans]
    return spans


def _join(pieces: list[_Piece], spans: list[Span]) -> str:
    """Return a paragraph's text, and add its spans to `spans`."""
    at = 0
    for text, own, block, _ in pieces:
        if block.kind != "text" and (block.kind != "heading" or len(block.text) <= _LONGEST_HEADING):
            spans.append(Span(at, at + len(text), _BLOCK_SPANS[block.kind]))
        if own:
            spans += [span.moved(at) for span in own] if at else own
        at += len(text) + 2
    return "\n\n".join([piece[0] for piece in pieces])


def _sections(blocks: Iterable[Block]) -> Iterator[tuple[list[Block], list[Block]]]:
    """Yield each run of blocks on one page or sheet, after the headings that stand over it.

    A heading with nothing under it becomes text under its parent. One with no text only ends the section before it.
    """
    above: list[Block] = []
    run: list[Block] = []
    over_run: list[Block] = []
    bare = False  # whether the last of `above` still has nothing under it
    for block in (*blocks, Block("heading", "", level=-1)):
        if block.kind != "heading" or len(block.text) > _LONGEST_HEADING:
            body, parents, bare = block, above, False
        else:
            outer = above.copy()
            while outer and outer[-1].level >= block.level:
                outer.pop()
            childless = bare and len(outer) < len(above)
            before, above = above, [*outer, block] if block.text else outer
            bare = bool(block.text) or (bare and not childless)
            if not childless:
                continue
            body, parents = before[-1], before[:-1]
        if run:
            last = run[-1]
            # Headings in a row, as on a listing page, share a paragraph.
            same = parents is over_run or (body.kind == last.kind == "heading" and parents == over_run)
            if not same or body.page != last.page or body.sheet != last.sheet:
                yield over_run, run
                run = []
        over_run = parents
        run.append(body)
    if run:
        yield over_run, run


def _pack(section: list[Block], size: int) -> list[list[_Piece]]:
    """Return the pieces of each paragraph."""
    whole = [_piece(block, block.text, block.spans) for block in section]
    if sum([len(piece[0]) + 2 for piece in whole]) - 2 <= size:
        return [whole]
    runs: list[list[_Piece]] = [[]]
    for piece in whole:
        if len(piece[0]) <= size:
            runs[-1].append(piece)
        else:  # its first part may join what is before it, and its last what follows
            parts = _split(piece[2], size)
            runs[-1] += parts[:1]
            runs += [[part] for part in parts[1:]]
    return [run[start:end] for run in runs for start, end in _fill([piece[0] for piece in run], size, gap=2)]


def _piece(block: Block, text: str, spans: Sequence[Span]) -> _Piece:
    if block.kind == "code":
        text = _fenced(text, block)
        if spans:  # they are all at its ends, or around it
            spans = [span.at(span.start and len(text), span.end and len(text)) for span in spans]
    return text, spans, block, 0


def _fill(units: Sequence[str], size: int, gap: int = 0) -> Iterator[_Range]:
    """Cut `units` into ranges that fit in `size` when joined by `gap` characters.

    Among the cuts that leave a range well filled, the hash of the text chooses. Filling each range to the brim would
    move every later cut, and so change every later id, when one sentence or row is added.
    """
    start, count, least = 0, len(units), size * _LEAST_FILL
    while start < count:
        end, length = start + 1, len(units[start])
        cuts = []
        while end < count and (longer := length + gap + len(units[end])) <= size:
            if length >= least:
                cuts.append(end)
            end, length = end + 1, longer
        if cuts and end < count:
            end = min([(_reluctance(units[at - 1]), at) for at in (*cuts, end)])[1]
        yield start, end
        start = end


def _reluctance(unit: str) -> tuple[bool, bool, int]:
    """Rank the cut after `unit`: a blank line is best, and an introduction stays with what it introduces."""
    return bool(unit.strip()), unit.endswith(":"), crc32(unit.encode(errors="replace"))


def _split(block: Block, size: int) -> list[_Piece]:
    text, header = block.text, 0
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
    above, *shares = cut(block.spans, [(0, header) if header else (-1, -1), *ranges])
    pieces: list[_Piece] = []
    for index, ((start, end), spans) in enumerate(zip(ranges, shares, strict=True)):
        if header:
            spans = [*(span for span in above if not index or span.kind != "figure"), *(s.moved(header) for s in spans)]
        if index:
            spans.append(Span(0, 0, "joint", text[ranges[index - 1][1] : start]))
        part, own, _, _ = _piece(block, text[:header] + text[start:end], spans)
        pieces.append((part, own, block, header if index else 0))
    return pieces


def _by_lines(text: str, start: int, size: int, longest_line: int) -> list[_Range]:
    lines: list[_Range] = []
    for line in text[start:].split("\n"):
        end = start + len(line)
        lines += _trimmed(text, _sentences(text, start, end, size)) if len(line) > longest_line else [(start, end)]
        start = end + 1
    parts = []
    for first, last in _fill([text[start:end] for start, end in lines], size, gap=1):
        start, end = lines[first][0], lines[last - 1][1]
        if (part := text[start:end]).strip():
            parts.append((end - len(part.lstrip("\n")), start + len(part.rstrip("\n"))))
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
    return [(start, start := start + sum(map(len, units[first:last]))) for first, last in _fill(units, size)]


def _trimmed(text: str, ranges: list[_Range]) -> list[_Range]:
    return [(start, start + length) for start, end in ranges if (length := len(text[start:end].rstrip()))]


def _cut_after(pattern: re.Pattern[str], text: str) -> Iterator[str]:
    start = 0
    for match in pattern.finditer(text):
        yield text[start : (start := match.end())]
    if start < len(text):
        yield text[start:]


def _fenced(code: str, block: Block) -> str:
    fence = max(_BACKTICKS.findall(code), key=len) + "`" if "```" in code else "```"
    language = block.language if _CODE_LANGUAGE.fullmatch(block.language) else ""
    return f"{fence}{language}\n{code}\n{fence}"
