"""The outline of a page's blocks, from which a site's template is learned."""

from struct import pack
from zlib import crc32

from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.html import tags
from asynccrawl.extraction.html.layout import FENCE, HEADING, PROSE, ROWS, Box, Layout, Run, is_links
from asynccrawl.extraction.template import outline
from asynccrawl.extraction.template.outline import Outline

BLOCKS_AT_EACH_END = 32
_KIN_MASK = 0xFFFFFFFF
_LONGEST: int = outline.LONGEST
_LONGEST_FACT = 60
_LONGEST_SHARED = 4000
_MOST_WORDS_IN_A_CLASS = 6  # more are a list of the page's own tags


def outline_of(blocks: list[Block], layout: Layout) -> Outline:
    blocks = [block for block in blocks if block.text]
    marks: list[int] = []
    traits: list[int] = []
    for at in range(len(blocks)):
        if at < BLOCKS_AT_EACH_END or at >= len(blocks) - BLOCKS_AT_EACH_END:
            run: Run = blocks[at].origin
            text: str = blocks[at].text
            marks.append(_mark(run.box, text))
            traits.append(_traits(_kin(run.box), len(text), _flags(run, text)))
        elif at == BLOCKS_AT_EACH_END:
            marks.append(outline.UNIQUE)
            traits.append(_traits(0, 0, outline.MIDDLE | outline.FIXED))
    marks += _left_out(layout.runs)
    return Outline(_packed(marks), _packed(traits))


def _packed(numbers: list[int]) -> bytes:
    return pack(f"{len(numbers)}q", *numbers)


def _traits(kin: int, length: int, flags: int) -> int:
    return (kin & _KIN_MASK) << 24 | min(length, _LONGEST) << 8 | flags


def _left_out(runs: list[Run]) -> list[int]:
    """Mark the lines nearest to the content that were not kept. On other pages the same lines may slip through."""
    first = 0
    while first < len(runs) and not runs[first].kept:
        first += 1
    marks: list[int] = []
    for at in range(max(first - BLOCKS_AT_EACH_END, 0), len(runs)):
        run = runs[at]
        if not run.kept and run.form in (PROSE, HEADING) and len(marks) < 2 * BLOCKS_AT_EACH_END:
            marks.append(_mark(run.box, run.text))
    return marks


def _mark(box: Box, text: str) -> int:
    if len(text) > _LONGEST_SHARED:
        return outline.UNIQUE
    return _place(box, True) << 32 | _checksum(text)


def _checksum(text: str) -> int:
    return crc32(text.encode("utf-8", "replace"))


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
        kin ^= _checksum(box.id)
    return kin + parent.index + 1 if parent.kind in (tags.DIV, tags.TD) and not parent.name.key else kin


def _flags(run: Run, text: str) -> int:
    flags: int = outline.IN_MAIN if run.box.within & (1 << tags.MAIN | 1 << tags.ARTICLE) else 0
    if run.pinned or run.form == FENCE:
        return flags | outline.FIXED
    if run.form == HEADING:
        return flags | outline.HEADING
    is_pair = len(text) <= _LONGEST_FACT and ": " in text
    if run.form != ROWS and is_links(run):
        flags |= outline.LINKS
    elif run.form == ROWS or run.quotes or run.box.within & 1 << tags.DL or is_pair:
        flags |= outline.FACT
    for mark in run.marks:
        if mark.kind == "code":
            flags |= outline.FACT
    return flags
