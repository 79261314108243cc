"""Markup that would cost the parser, or the walk, far more than its size: it is simplified, or else refused."""

import re
from collections import Counter

from selectolax.lexbor import LexborNode

from asynccrawl.errors import NodeError
from asynccrawl.extraction.html.lexicon import Integers, integers
from asynccrawl.extraction.html.nodes import find_byte
from asynccrawl.model import Reason
from asynccrawl.regexes import lazy_regex

# The parser's time grows with the square of the depth: a tenth of a second here, a minute at ten times this.
MAX_DEPTH = 10_000
# It also compares each attribute of a tag with all those before.
MOST_ATTRIBUTES = 512
# And it copies each unclosed formatting element, such as `font`, into every later paragraph.
COPY_BYTES = 200
MOST_COPIED_BYTES = 20_000_000
MOST_COPIED_FOR_A_BYTE = 200
# The walk is recursive. Flattening leaves the outermost levels as they are, and the innermost.
DEEPEST_WALK = 128
OUTER_LEVELS = 100
INNER_LEVELS = 8

TAG = lazy_regex(rb"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)|<(/?)([a-z][\w:-]*+)[^<>]*+>", re.DOTALL)
NEVER_NESTED = {*b"a area base br col embed hr img input link meta param source track wbr".split()}
CLOSED_BY_THE_NEXT = {*b"dd dt li option p td th tr".split()}
PHRASING = {*b"b code em font i small span strong tt u".split()}
_FORMATTING = b"a b big code em font i nobr s small strike strong tt u".split()
_RAW_TEXT = b"script style textarea title xmp".split()
_SHAPES = b"circle ellipse path polygon rect stop use".split()
# These end a drawing that is still open, by the HTML standard's rules for foreign content.
_ENDS_A_DRAWING = {
    *b"b big blockquote body br center code dd div dl dt em embed h1 h2 h3 h4 h5 h6 head hr i img li listing".split(),
    *b"menu meta nobr ol p pre ruby s small span strike strong sub sup table tt u ul var".split(),
}
_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_FLAT = 1
_RAW = 2
_COPIED = 3
_MERGED = 4
_SHAPE = 5
_SLOTS = 128


def _stem(markup: bytes, at: int) -> int:
    """Return the first three letters of a tag's name as a number. They tell apart the names that matter here."""
    second: int = _LETTERS[markup[at + 1]]
    third: int = _LETTERS[markup[at + 2]]
    first: int = _LETTERS[markup[at]]
    return first << 10 | second << 5 | third * (second > 0)


_LETTERS: bytes = bytes([byte & 31 if bytes([byte]).isalpha() else 0 for byte in range(256)])
_KNOWN = [(_FLAT, b"br"), *[(_RAW, name) for name in _RAW_TEXT], *[(_COPIED, name) for name in _FORMATTING]]
_KNOWN += [(_MERGED, b"html"), (_MERGED, b"body"), (0, b"svg"), *[(_SHAPE, name) for name in _SHAPES]]


def _slots() -> bytes:
    """Give each name that is known a counter of its own. The others share the rest."""
    slots = bytearray(bytes(range(len(_KNOWN), _SLOTS)) * 400)
    for name in NEVER_NESTED | CLOSED_BY_THE_NEXT:
        slots[_stem(name + b"  ", 0)] = 0
    for slot, (_, name) in enumerate(_KNOWN):
        slots[_stem(name + b"  ", 0)] = slot
    return bytes(slots)


_SLOT_OF_STEM: bytes = _slots()
_FORM_OF_SLOT: bytes = bytes([form for form, _ in _KNOWN]).ljust(_SLOTS, b"\0")


def _slot_of(name: bytes) -> int:
    return _SLOT_OF_STEM[_stem(name + b"  ", 0)]


def _all_but(ends: bytes) -> bytes:
    return bytes([byte not in ends for byte in range(256)])


_LINK: int = _slot_of(b"a")
_SVG: int = _slot_of(b"svg")
# What each part of a tag is made of, as the tokenizer has it.
_WHITE = b" \t\n\f\r"
_SPACE: bytes = bytes([byte in _WHITE for byte in range(256)])
_GAP: bytes = bytes([byte in _WHITE + b"/" for byte in range(256)])
_TAG_NAME: bytes = _all_but(_WHITE + b"/>")
_NAME: bytes = _all_but(_WHITE + b"/>=")
_BARE_VALUE: bytes = _all_but(_WHITE + b">")


class _Census:
    """Follows a page's tags roughly, in one quick pass, to find what would be costly."""

    counts: Integers  # by slot: how many elements are not closed, and then how many bytes a copy of them takes
    is_deep: bool
    crowded: list[tuple[int, int]]  # the ranges of attributes past the limit
    overflows: bool  # with copies
    counted: int  # how far attributes have been counted
    end: int  # the last ">" that was searched for

    def __init__(self, markup: bytes) -> None:
        self.counts, self.crowded, self.counted, self.end = integers(2 * _SLOTS), [], 0, 0
        self.is_deep = self.overflows = False
        self._scan(markup)

    def _scan(self, markup: bytes) -> None:
        size = len(markup)
        room = MOST_COPIED_BYTES + MOST_COPIED_FOR_A_BYTE * size
        depth: int = 0
        load: int = 0
        raw: int = -1  # the slot of the script or the like whose text this is
        tag: int = size  # where the last tag started
        at = find_byte(markup, 60, 0)
        while 0 <= at < size - 4 and room > 0:
            is_end: int = markup[at + 1] == 47
            if _LETTERS[markup[at + 1 + is_end]]:
                if at - tag > 2 * MOST_ATTRIBUTES:
                    at, tag = find_byte(markup, 60, max(at, self._trim(markup, tag))), size
                    continue
                slot: int = _SLOT_OF_STEM[_stem(markup, at + 1 + is_end)]
                if raw < 0 or (is_end and slot == raw):
                    tag, raw, form, count = at, -1, _FORM_OF_SLOT[slot], self.counts[slot]
                    if form == _RAW:
                        raw = -1 if is_end else slot
                    elif form == _MERGED:  # each adds its attributes to the first
                        self.counts[slot] += 1
                        if count > MOST_ATTRIBUTES:
                            self.crowded.append((at + 5, max(at + 5, self._end(markup, at))))
                    elif form != _FLAT:
                        if count and (is_end or slot == _LINK):
                            weight: int = self.counts[_SLOTS + slot]
                            weight = weight if count == 1 or not weight else weight // count
                            self.counts[_SLOTS + slot] -= weight
                            count, depth, load = count - 1, depth - 1, load - weight
                        if not is_end and not (form == _SHAPE and self._closes_itself(markup, at)):
                            count, depth = count + 1, depth + 1
                            if depth > MAX_DEPTH:
                                self.is_deep = True
                            if form == _COPIED:
                                weight = COPY_BYTES + self._end(markup, at) - at
                                self.counts[_SLOTS + slot] += weight
                                load += weight
                        self.counts[slot] = count
                    room -= load
            at = find_byte(markup, 60, at + 1)
        self.overflows = room <= 0
        if size - tag > 2 * MOST_ATTRIBUTES:
            self._trim(markup, tag)

    def _closes_itself(self, markup: bytes, tag: int) -> bool:
        """Only in a drawing does `/>` close an element. A map has so many shapes that it would seem deep."""
        return self.counts[_SVG] > 0 and markup[self._end(markup, tag) - 1] == 47

    def _end(self, markup: bytes, tag: int) -> int:
        """Return where a tag ends. Many may end in one place, which is searched for once."""
        if self.end <= tag:
            self.end = find_byte(markup, 62, tag)
            self.end = len(markup) if self.end < 0 else self.end
        return self.end

    def _trim(self, markup: bytes, tag: int) -> int:
        """Note a tag's attributes past the limit, and return where they end."""
        if tag < self.counted:  # it is inside another tag
            return tag
        at = surplus = _past(_GAP, markup, _past(_TAG_NAME, markup, tag + 2))
        count: int = 0
        while at < len(markup) and markup[at] != 62:
            at, count = _past(_GAP, markup, _past_attribute(markup, at)), count + 1
            if count == MOST_ATTRIBUTES:
                surplus = at
        self.counted = at
        if count <= MOST_ATTRIBUTES:
            return tag
        self.crowded.append((surplus, at))
        return at


def _past_attribute(markup: bytes, at: int) -> int:
    at = _past(_SPACE, markup, _past(_NAME, markup, at + 1))
    if at == len(markup) or markup[at] != 61:
        return at
    at = _past(_SPACE, markup, at + 1)
    if at < len(markup) and markup[at] in (34, 39):  # a quoted value may be a whole picture, so its end is searched for
        return find_byte(markup, markup[at], at + 1) + 1 or len(markup)
    return _past(_BARE_VALUE, markup, at)


def _past(part: bytes, markup: bytes, at: int) -> int:
    while at < len(markup) and part[markup[at]]:
        at += 1
    return at


def within_limits(markup: bytes) -> bytes:
    """Return the markup without surplus attributes, or the formatting tags that pile up. No text is lost."""
    census = _Census(markup)
    for _ in _FORMATTING:
        if not census.overflows:
            break
        worst = max([(census.counts[_SLOTS + _slot_of(name)], name) for name in _FORMATTING])[1]
        worst = b"|".join([name for name in _FORMATTING if name[:3] == worst[:3]])
        markup = re.sub(rb"(?i)</?(?:%s)(?=[\s/>])(?:%s)*+[\s/]*+>?" % (worst, _ATTRIBUTE), b"", markup)
        census = _Census(markup)
    if census.overflows:
        raise NodeError(Reason.UNREADABLE, "the page leaves too many formatting elements open")
    if census.is_deep and _is_too_deep(markup):
        raise NodeError(Reason.UNREADABLE, f"the page nests its elements more than {MAX_DEPTH:,} deep")
    pieces, done = [], 0
    for start, end in census.crowded:
        pieces.append(markup[done:start])
        done = max(done, end)
    return b" ".join([*pieces, markup[done:]]) if pieces else markup


def flatten(root: LexborNode) -> None:
    """Unwrap the middle levels of long chains, such as unclosed tags make. No text is lost."""
    nodes = [(root, 0, 0)]  # each with its depth and its parent's place
    for place, (node, depth, _) in enumerate(nodes):
        nodes += [(child, depth + 1, place) for child in node.iter()]
    heights = [0] * len(nodes)
    for place in range(len(nodes) - 1, 0, -1):
        parent = nodes[place][2]
        heights[parent] = max(heights[parent], heights[place] + 1)
    for (node, depth, _), height in zip(nodes, heights, strict=True):
        if depth > OUTER_LEVELS and height > INNER_LEVELS:
            node.insert_before(" ")
            node.insert_after(" ")
            node.unwrap()


def _is_too_deep(markup: bytes) -> bool:
    """Follow the tags roughly as the parser will, so that a long page of unclosed cells or items passes."""
    stack: list[bytes] = []
    open_now: Counter[bytes] = Counter()
    for tag in TAG.finditer(markup.lower()):
        _, is_end, name = tag.groups()
        while open_now[b"svg"] and not is_end and name in _ENDS_A_DRAWING:
            open_now[stack.pop()] -= 1
        if name in CLOSED_BY_THE_NEXT:
            while stack and stack[-1] in PHRASING:
                open_now[stack.pop()] -= 1
        elif is_end:
            left = open_now[name] - 1
            while open_now[name] > left >= 0:
                open_now[stack.pop()] -= 1
        elif name and name not in NEVER_NESTED and not (open_now[b"svg"] and tag[0].endswith(b"/>")):
            stack.append(name)
            open_now[name] += 1
            if len(stack) > MAX_DEPTH:
                return True
    return False
