"""Packs blocks into paragraphs, the units of retrieval."""

import re
from collections.abc import Iterable, Iterator, Sequence
from zlib import crc32

from asynccrawl.extraction.blocks import Block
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


_Piece = tuple[str, Block, int]
"""A paragraph's text, the block that it starts in, and how many characters it repeats from the one before."""


def build_paragraphs(blocks: Iterable[Block], size: int) -> tuple[Paragraph, ...]:
    """Join neighbouring blocks into paragraphs of up to about `size` characters."""
    paragraphs = []
    copies: dict[str, int] = {}
    for above, section in _sections(blocks):
        headings, anchor = tuple([heading.text for heading in above]), None
        for heading in above:
            anchor = heading.anchor or anchor
        for text, first, repeated in _pack(section, size):
            key = digest(first.sheet or "", *headings, text)[:16]
            copies[key] = copy = copies.get(key, 0) + 1
            if copy > 1:
                key = digest(key, str(copy))[:16]
            paragraphs.append(
                Paragraph(key, text, headings, first.anchor or anchor, first.page, first.sheet, first.start, repeated)
            )
    return tuple(paragraphs)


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
            if not block.text or block.text.isspace():
                continue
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


def _pack(section: list[Block], size: int) -> list[_Piece]:
    texts = [_fenced(block.text, block) if block.kind == "code" else block.text for block in section]
    if len(whole := "\n\n".join(texts)) <= size:
        return [(whole, section[0], 0)]
    runs: list[list[_Piece]] = [[]]
    for text, block in zip(texts, section, strict=True):
        if len(text) <= size:
            runs[-1].append((text, block, 0))
        else:  # its first part may join what is before it, and its last what follows
            parts = _split(block, size)
            runs[-1] += parts[:1]
            runs += [[part] for part in parts[1:]]
    packed = []
    for pieces in runs:
        if len(pieces) == 1:
            packed += pieces
        else:
            texts = [text for text, _, _ in pieces]
            packed += [("\n\n".join(texts[start:end]), *pieces[start][1:]) for start, end in _spans(texts, size, gap=2)]
    return packed


def _spans(units: Sequence[str], size: int, gap: int = 0) -> Iterator[tuple[int, int]]:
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
            end = min([(_reluctance(units[cut - 1]), cut) for cut in (*cuts, end)])[1]
        yield start, end
        start = end


def _reluctance(unit: str) -> tuple[bool, bool, int]:
    """Rank the cut after `unit`: a blank line is best, and an introduction stays with what it introduces."""
    return bool(unit.strip()), unit.endswith(":"), crc32(unit.encode(errors="replace"))


def _split(block: Block, size: int) -> list[_Piece]:
    header = ""
    if block.kind == "code":
        room = max(size - len(_fenced("", block)), size // 2)
        parts = [_fenced(part, block) for part in _by_lines(block.text, room, 2 * size)]
    elif block.kind == "table":
        *head, rows = block.text.split("\n", block.header_lines)
        header = "".join(line + "\n" for line in head)
        if len(header) > 4 * size:
            header, rows = "", block.text
        # Under a wide header, rows get as much room as it takes, so that repeating it at most doubles the text.
        parts = [header + part for part in _by_lines(rows, max(size - len(header), len(header)), 2 * size)]
    elif block.kind == "list":
        parts = _by_lines(block.text, size, size)
    else:
        parts = _by_sentences(block.text, size)
    return [(part, block, len(header) if index else 0) for index, part in enumerate(parts)]


def _by_lines(text: str, size: int, longest_line: int) -> list[str]:
    lines = text.split("\n")
    if max(map(len, lines)) > longest_line:
        lines = [part for line in lines for part in (_by_sentences(line, size) if len(line) > longest_line else [line])]
    parts = ("\n".join(lines[start:end]).strip("\n") for start, end in _spans(lines, size, gap=1))
    return [part for part in parts if part.strip()]


def _by_sentences(text: str, size: int) -> list[str]:
    size = max(size, 1)
    units = []
    for sentence in _cut_after(_SENTENCE_END, text):
        if len(sentence) <= size:
            units.append(sentence)
        else:
            for word in _cut_after(_WORD_END, sentence):
                units += [word[at : at + size] for at in range(0, len(word), size)]
    return [part for start, end in _spans(units, size) if (part := "".join(units[start:end]).rstrip())]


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
