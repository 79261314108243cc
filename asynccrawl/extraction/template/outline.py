"""The blocks at the two ends of a page, and which of them are its frame once it is known which other pages share."""

from array import array
from collections.abc import Collection, Sequence

import msgspec

from asynccrawl.model import Value

# A block's traits: its kin, its length and these flags. Blocks of one kin are alike in their markup and their parent.
HEADING = 1
LINKS = 2
FACT = 4
"""A table, a definition, a note, a line with code in it or one like `Status: stable`."""
IN_MAIN = 8
MIDDLE = 16
"""It stands for all the blocks between the two ends."""
LONGEST = 0xFFFF
UNIQUE = 0
"""The mark of what is never dropped, and so need not be counted."""
BRIEF = 1 << 62
"""Set in the mark of a few words. If only some pages have them, as with "Out of stock", they tell about the page."""

_LONGEST_LABEL = 40


class Outline(Value, frozen=True, array_like=True):
    """What lets a stored page be trimmed to another template without its HTML."""

    marks: bytes
    """For each block, in 64 bits, a hash of its place and then the CRC-32 of its text. No two are the same.

    A page that has nothing to lose has no marks or traits.
    """
    traits: bytes
    doubts: bytes = b""
    """What extraction left out, and what it was not sure to keep: see `pack_doubts`."""
    shared: bytes = b""
    """The indexes of the blocks that were taken to be shared by most pages."""
    frame: bytes = b""
    """Of those, the ones that are not part of its body."""
    dropped: bytes = b""
    """Of those, the ones that are left out of its document."""
    undo: bytes = b""
    """JSON: the paragraphs of the whole page, as they differ from the document's."""


class Doubt(Value, frozen=True, array_like=True):
    """A block that extraction kept without being sure."""

    mark: int
    is_body: bool
    """It is of the kin that has most of the page's text."""
    lines: list[int]
    """The mark of each item or line in it."""


unpack_doubts = msgspec.msgpack.Decoder(tuple[list[int], list[Doubt]]).decode


def pack_doubts(left_out: list[int], kept: list[Doubt]) -> bytes:
    """Take the marks of the lines that were left out."""
    return msgspec.msgpack.encode((sorted(set(left_out)), kept)) if left_out or kept else b""


def numbers(packed: bytes) -> Sequence[int]:
    return array("q", packed)


def checksum_in(mark: int) -> int:
    return mark & 0xFFFFFFFF


def length_of(traits: int) -> int:
    return traits >> 8 & LONGEST


def indexes(packed: bytes, among: Collection[int]) -> bytes:
    found = among and set(among).intersection(marks := numbers(packed))
    return bytes(sorted(map(marks.index, found))) if found else b""


def frame_of(traits: Sequence[int], shared: bytes) -> bytes:
    """Return the shared blocks that stand around the page's body. In the body, being shared makes nothing worthless."""
    if not shared:
        return b""
    own = [at for at in range(len(traits)) if at not in shared]
    prose = [at for at in own if not traits[at] & (HEADING | LINKS)]
    sizes: dict[int, int] = {}
    for at in prose:
        sizes[traits[at] >> 24] = sizes.get(traits[at] >> 24, 0) + length_of(traits[at])
    kin = max(sizes, key=sizes.__getitem__, default=None)
    body = [at for at in prose if traits[at] >> 24 == kin or traits[at] & MIDDLE]
    first, last = (body[0], body[-1]) if body else (0, len(traits))
    inner = {traits[at] >> 24 for at in prose if at <= last or traits[at] & IN_MAIN}
    if body and traits[last] & IN_MAIN:  # then the page itself says how far its body goes
        last = max(at for at in prose if traits[at] & IN_MAIN)
    borrowed = sum(length_of(traits[at]) for at in shared if traits[at] & (IN_MAIN | LINKS) == IN_MAIN)
    is_variant = borrowed > sum(sizes.values())  # of a product, say, whose description is shared
    title = next((at for at in own if traits[at] & HEADING and (at < first or not body)), None)

    frame: list[int] = []
    following = None  # the traits of the next block that stays
    for at in reversed(range(len(traits))):
        block = traits[at]
        if at not in shared:
            stays = True
        elif title is not None and at < title:
            stays = False
        elif block & HEADING:
            stays = following is not None and (at <= last or not following & HEADING)
        elif block & FACT or block >> 24 in inner:
            stays = True
        elif block & LINKS:
            stays = False
        else:
            is_label = length_of(block) <= _LONGEST_LABEL and following is not None and not following & HEADING
            is_label = is_label and not (frame and frame[-1] == at + 1)
            stays = bool(
                (first if title is None else title) <= at <= last or is_label or (is_variant and block & IN_MAIN)
            )
        if stays:
            following = block
        else:
            frame.append(at)
    return bytes(reversed(frame))
