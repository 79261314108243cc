"""Markup that would cost the parser, or the walk, far more than its size: it is simplified, or else refused."""

import re
from collections import Counter

from selectolax.lexbor import LexborNode

from asynccrawl.errors import NodeError
from asynccrawl.extraction.html.nodes import find_byte
from asynccrawl.model import Reason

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

TAG = re.compile(rb"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1|\Z)|<(/?)([a-z][\w:-]*+)[^<>]*+>", re.DOTALL)
NEVER_NESTED = {*b"a area base br col embed hr img input link meta param source track wbr".split()}
CLOSED_BY_THE_NEXT = {*b"dd dt li option p td th tr".split()}
PHRASING = {*b"b code em font i small span strong tt u".split()}
_FORMATTING = b"a b big code em font i nobr s small strike strong tt u".split()
_RAW_TEXT = b"script style textarea title xmp".split()
_ATTRIBUTE = rb"""[\s/]*+[^\s/>][^\s/>=]*+(?:\s*+=\s*+(?:"[^"]*+"|'[^']*+'|[^\s>]*+))?+"""
_CROWDED = re.compile(rb"(<[^\s/>]++(?:%s){%d})(?:%s)++" % (_ATTRIBUTE, MOST_ATTRIBUTES, _ATTRIBUTE))
_SLOTS = 2039


def _slot(markup: bytes, at: int) -> int:
    """Hash the name of a tag. The names that matter here share their slots with no other standard one."""
    key = 0
    for index in range(at, min(at + 10, len(markup))):
        byte = markup[index] | 32
        if not (97 <= byte <= 122 or 48 <= byte <= 57 or byte == 45) or markup[index] < 45:
            break
        key = key * 37 + byte
    return key % _SLOTS


def _classes() -> bytes:
    classes = bytearray(_SLOTS)
    for number, names in enumerate([NEVER_NESTED | CLOSED_BY_THE_NEXT, _RAW_TEXT, _FORMATTING, [b"html", b"body"]], 1):
        for name in names:
            classes[_slot(name, 0)] = number
    return bytes(classes)


_CLASS_OF_SLOT: bytes = _classes()
_FLAT = 1
_RAW = 2
_COPIED = 3
_MERGED = 4
_LINK: int = _slot(b"a", 0)


class _Census:
    """Follows a page's tags roughly, in one quick pass, to find what would be costly."""

    open: list[int]  # by slot, how many elements are not closed
    weights: list[int]  # and how many bytes a copy of them takes
    is_deep: bool
    crowded: list[tuple[int, int]]  # the ranges of attributes past the limit
    overflows: bool  # with copies

    def __init__(self, markup: bytes) -> None:
        self.open, self.weights, self.crowded = [0] * _SLOTS, [0] * _SLOTS, []
        self.is_deep = self.overflows = False
        self._scan(markup)

    def _scan(self, markup: bytes) -> None:
        size = len(markup)
        room = MOST_COPIED_BYTES + MOST_COPIED_FOR_A_BYTE * size
        depth = load = merged = 0
        raw = tag = -1
        at = find_byte(markup, 60, 0)
        while 0 <= at < size - 2:
            is_end = markup[at + 1] == 47
            if 97 <= markup[at + 1 + is_end] | 32 <= 122:
                if tag >= 0 and at - tag > 2 * MOST_ATTRIBUTES:
                    at = max(at, self._trim(markup, tag))
                    tag = -1
                    at = find_byte(markup, 60, at)
                    continue
                slot = _slot(markup, at + 1 + is_end)
                if raw < 0 or (is_end and slot == raw):
                    tag, raw, form = at, -1, _CLASS_OF_SLOT[slot]
                    count: int = self.open[slot]
                    if form == _RAW:
                        raw = -1 if is_end else slot
                    elif form == _MERGED:  # each adds its attributes to the first
                        merged += 1
                        if merged > MOST_ATTRIBUTES:
                            self.crowded.append((at + 5, max(at + 5, find_byte(markup, 62, at))))
                    elif form != _FLAT:
                        if count and (is_end or slot == _LINK):
                            weight: int = self.weights[slot]
                            load -= weight // count
                            self.weights[slot] = weight - weight // count
                            count, depth = count - 1, depth - 1
                        if not is_end:
                            count, depth = count + 1, depth + 1
                            if form == _COPIED:
                                weight = COPY_BYTES + max(find_byte(markup, 62, at) - at, 0)
                                load += weight
                                self.weights[slot] += weight
                        self.open[slot] = count
                    self.is_deep = self.is_deep or depth > MAX_DEPTH
                    room -= load
                    if room < 0:
                        self.overflows = True
                        return
            at = find_byte(markup, 60, at + 1)
        if tag >= 0:
            self._trim(markup, tag)

    def _trim(self, markup: bytes, tag: int) -> int:
        found = _CROWDED.match(markup, tag)
        if found is None:
            return tag
        self.crowded.append((found.end(1), found.end()))
        return found.end()


def within_limits(markup: bytes) -> bytes:
    """Return the markup without surplus attributes, or the formatting tags that pile up. No text is lost."""
    census = _Census(markup)
    for _ in _FORMATTING:
        if not census.overflows:
            break
        worst = max([(census.weights[_slot(name, 0)], name) for name in _FORMATTING])[1]
        markup = re.sub(rb"(?i)</?%s(?=[\s/>])(?:%s)*+[\s/]*+>?" % (worst, _ATTRIBUTE), b"", markup)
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
