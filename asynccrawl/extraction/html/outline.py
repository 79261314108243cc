"""The outline of a page's blocks, from which a site's template is learned."""

import struct

from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.html import tags
from asynccrawl.extraction.html.layout import FENCE, HEADING, ROWS, Box, Layout, Run, is_links
from asynccrawl.extraction.paragraphs import checksum
from asynccrawl.extraction.template import outline
from asynccrawl.extraction.template.outline import Doubt, Outline, pack_doubts

BLOCKS_AT_EACH_END = 32
_NEXT_PLACE = 0x100000000
_KIN_MASK = 0xFFFFFFFF
# As C variables, once compiled.
_HEADING: int = outline.HEADING
_LINKS: int = outline.LINKS
_FACT: int = outline.FACT
_IN_MAIN: int = outline.IN_MAIN
_MIDDLE: int = outline.MIDDLE
_UNIQUE: int = outline.UNIQUE
_BRIEF: int = outline.BRIEF
_LONGEST: int = outline.LONGEST
_LONGEST_FACT = 60
_LONGEST_VALUE = 40
_LONGEST_KICKER = 80
_MOST_LINES = 512
_LONGEST_SHARED = 4000
_MOST_WORDS_IN_A_CLASS = 6  # more are a list of the page's own tags


def outline_of(blocks: list[Block], layout: Layout) -> Outline:
    blocks = [block for block in blocks if block.text]
    left_out, lines = _doubted_lines(layout.runs, blocks)
    doubts: list[Doubt] = []
    if not blocks:
        return Outline(b"", b"", pack_doubts(left_out, doubts))
    last = _end_of_body(blocks)
    body = _kin(blocks[last].origin.box)
    marks: list[int] = []
    traits: list[int] = []
    taken: set[int] = set()
    fixed: list[str] = []
    ends: list[int] = list(range(min(len(blocks), BLOCKS_AT_EACH_END + 1)))
    ends += range(max(len(blocks) - BLOCKS_AT_EACH_END, len(ends)), len(blocks))
    for index in range(len(ends)):
        at: int = ends[index]
        run: Run = blocks[at].origin
        text: str = blocks[at].text
        kin, flags, mark = _kin(run.box), _flags(run, text), _UNIQUE
        if at == BLOCKS_AT_EACH_END and len(blocks) > 2 * BLOCKS_AT_EACH_END:
            kin, text, flags = 0, "", _MIDDLE
        elif _is_fixed(run, text, flags, kin == body or (at > 0 and blocks[at - 1].kind == "heading"), at <= last):
            fixed.append(text)
        else:
            mark = _mark(run, text)
            while mark in taken:  # a second copy has another place
                mark += _NEXT_PLACE
            taken.add(mark)
            if run in lines and not flags & _FACT:
                doubts.append(Doubt(mark, kin == body, lines[run]))
        marks.append(mark)
        traits.append(_traits(kin, len(text), flags))
    for index in range(len(ends)):
        if marks[index] and blocks[ends[index]].text in fixed:  # it could not be told from the copy that must stay
            marks[index] = _UNIQUE
    if not any(marks):
        marks, traits = [], []
    return Outline(_packed(marks), _packed(traits), pack_doubts(left_out, doubts))


def _end_of_body(blocks: list[Block]) -> int:
    """The last block of the kin that has the most text."""
    sizes: dict[int, int] = {}
    last, most = 0, 0
    for at in range(len(blocks)):
        run: Run = blocks[at].origin
        if run.form != HEADING and not is_links(run):
            kin = _kin(run.box)
            size: int = sizes.get(kin, 0) + len(blocks[at].text)
            sizes[kin] = size
            if size > most:
                last, most = at, size
    return last


def _is_fixed(run: Run, text: str, flags: int, is_body: bool, is_early: bool) -> bool:
    """Whether a block stays however many pages have it. Where a page marks its content, it is mostly believed."""
    if run.pinned or run.form == FENCE or len(text) > _LONGEST_SHARED:
        return True
    if run.is_doubted or not flags & _IN_MAIN:
        return False
    if is_body or flags & (_FACT | _HEADING):
        return True
    return len(text) <= _LONGEST_KICKER if is_early else len(text) <= _LONGEST_VALUE and not flags & _LINKS


def _packed(numbers: list[int]) -> bytes:
    return struct.pack(f"{len(numbers)}q", *numbers)


def _traits(kin: int, length: int, flags: int) -> int:
    return (kin & _KIN_MASK) << 24 | min(length, _LONGEST) << 8 | flags


def _doubted_lines(runs: list[Run], blocks: list[Block]) -> tuple[list[int], dict[Run, list[int]]]:
    """Mark the runs that the model left out, and those of each block that it was sure of no part of.

    What is left out of most pages may slip through on one, and of a list only some items may.
    """
    left_out: list[int] = []
    kept: dict[Run, list[int]] = {block.origin: [] for block in blocks if block.origin.is_doubted}
    origins: set[Run] = {block.origin for block in blocks} if kept else set()
    origin: Run | None = None
    for run in runs:
        if not run.kept:
            if run.is_doubted and run.form != ROWS and len(left_out) < _MOST_LINES:
                left_out.append(_mark(run, run.text))
        elif kept:
            origin = run if run in origins else origin
            if origin is not None and origin in kept:
                kept[origin].append(_mark(run, run.text))
                if not run.is_doubted or len(kept[origin]) > _MOST_LINES:
                    del kept[origin]
    return left_out, kept


def _mark(run: Run, text: str) -> int:
    mark = _place(run.box, True) << 32 | checksum(text)
    return mark | _BRIEF if len(text) <= _LONGEST_VALUE and run.form != HEADING else mark


def _place(box: Box, with_name: bool) -> int:
    """Only the nearest names count, since a wrapper's classes often tell of the page: its number, its layout."""
    place = (box.within % 1_000_003 * 64 + box.kind) * 31 + (_key(box) if with_name else 0)
    if box.parent is not None:
        place = (place % 0x3FFFFFFB * 64 + box.parent.kind) * 31 + _key(box.parent)
    return place % 0x3FFFFFFB


def _key(box: Box) -> int:
    return box.name.key if box.kind != tags.BODY and box.name.count <= _MOST_WORDS_IN_A_CLASS else 0


def _kin(box: Box) -> int:
    """Paragraphs and lists that stand side by side are kin, whatever their classes. Nameless boxes are not alike."""
    while box.parent is not None and box.kind in (tags.LI, tags.DD, tags.DT):
        box = box.parent
    parent = box.parent
    if parent is None:
        return 1
    is_text = box.kind in (tags.P, tags.UL, tags.OL, tags.DL, tags.PRE, tags.TABLE, tags.QUOTE)
    kin = _place(parent, True) if is_text else _place(box, True)
    if not is_text and box.id:
        kin ^= checksum(box.id)
    return kin + parent.index + 1 if parent.kind in (tags.DIV, tags.TD) and not parent.name.key else kin


def _flags(run: Run, text: str) -> int:
    flags: int = _IN_MAIN if run.box.within & (1 << tags.MAIN | 1 << tags.ARTICLE) else 0
    if run.form == HEADING:
        return flags | _HEADING
    is_pair = len(text) <= _LONGEST_FACT and ": " in text
    if run.form != ROWS and is_links(run):
        flags |= _LINKS
    elif run.form == ROWS or run.quotes or run.box.within & 1 << tags.DL or is_pair:
        flags |= _FACT
    for mark in run.marks:
        if mark.kind == "code":
            flags |= _FACT
    return flags
