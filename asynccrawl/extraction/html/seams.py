"""What stands between a phrase and the text that it touches, where only a style sheet sets them apart."""

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.layout import Box
from asynccrawl.extraction.html.line import GUARD, NO_GAP, SEAM, Line
from asynccrawl.extraction.html.nodes import (
    Node,
    address,
    attribute,
    first_child,
    has_attribute,
    next_sibling,
    parent_of,
    previous_sibling,
    tag_name,
    text_of,
)
from asynccrawl.regexes import lazy_regex

_WHOLE_PRICE, _CENTS = lazy_regex(r"[$£€] ?\d[\d,]*$"), lazy_regex(r"[.,]?\d\d")
_REST = lazy_regex(r"[.,]?\d\d( ?€)?")
_PRICE = lazy_regex(r"([$£€] ?\d[\d,]*\.\d\d|€ ?\d[\d.]*,\d\d|\d[.,]\d\d ?€)$")
_NAMED_CENTS = lazy_regex(r"(?i)cents?\b|pence|fraction|decimal")
_RAISED = lazy_regex(r"vertical-align: *+(?!baseline|inherit)")
_SHORTEST_NAME = 5
_MOST_COLUMNS = 8
_LONGEST_UNIT = 12  # such as "per month". Before more text, raised figures are a footnote's mark


def set_off(line: Line, node: Node, kind: int, name: names.Name, flags: int, box: Box) -> None:
    """Take a phrase that is about to be read, with no space owed before it for certain."""
    if kind > tags.EMPHASIS or line.find("code") is not None:
        return
    if kind == tags.SPAN and are_cents(line, node) and _is_small(node, name):
        write_point(line, node)
    elif flags & names.BLOCK:
        line.owe(GUARD)
    elif line.gap == NO_GAP and (
        (flags & names.COUNT and line.last().isdigit() and text_of(node)[:1].isdigit())
        or is_laid_out_alone(node, box)
        or _follows_another_kind(line, node, name)
        or _is_a_column(node, box)
    ):
        line.owe(SEAM)


def are_cents(line: Line, node: Node) -> bool:
    """Whether a phrase could be the cents of the price before it, which shops print small and without a point."""
    if not line.last().isdigit() or not _WHOLE_PRICE.search(line.tail(12)):
        return False
    after = next_sibling(node)
    is_in_prose = bool(after) and tags.kind_of(after) == tags.TEXT and len(text_of(after).strip()) > _LONGEST_UNIT
    return not is_in_prose and _CENTS.fullmatch(tags.words_of(node)) is not None


def goes_on_a_price(line: Line, node: Node) -> bool:
    """Whether a phrase is the rest of a price that is cut at its decimal point, to be laid out in boxes."""
    if not (line.last().isdigit() or line.last() in ".,") or not _REST.fullmatch(rest := tags.words_of(node, 5)):
        return False
    after = next_sibling(node)
    currency: str = " €" if after and text_of(after).strip() == "€" else ""
    return _PRICE.search(line.tail(12) + rest + currency) is not None


def write_point(line: Line, cents: Node) -> None:
    line.gap = NO_GAP
    if tags.words_of(cents).isdigit():
        line.write(".")


def is_laid_out_alone(node: Node, box: Box) -> bool:
    """Whether a phrase is an item of a flexible box or phrase. A single letter is part of an animated word."""
    parent = parent_of(node)
    flags: int = box.flags if address(parent) == address(box.node) else names.flags_of(parent)
    return bool(flags & names.FLEX) and tags.is_longer(node, 1)


def _is_small(node: Node, name: names.Name) -> bool:
    return _NAMED_CENTS.search(name.text) is not None or _RAISED.search(attribute(node, "style")) is not None


def _follows_another_kind(line: Line, node: Node, name: names.Name) -> bool:
    """Editors, highlighters and formulas cut words up too, with classes that say so or are only a letter or two."""
    before = previous_sibling(node)
    if not before or not tags.SPAN <= tags.kind_of(before) <= tags.EMPHASIS or not first_child(before):
        return False
    other = names.class_of(before)
    if other.key == name.key or not name.count + other.count or max(len(name.text), len(other.text)) < _SHORTEST_NAME:
        return False
    is_letter = line.length - line.written == 1 and line.last().isalpha()  # a symbol or an initial
    return not (is_letter or (name.flags | other.flags) & names.FRAGMENT)


def _is_a_column(node: Node, box: Box) -> bool:
    """Whether a phrase is one of a few that fill a row. The compilers of apps strip the spaces between those."""
    if box.kind != tags.DIV or not box.flags & names.COLUMNS or address(parent_of(node)) != address(box.node):
        return False
    child, count, longest = first_child(box.node), 0, 0
    while child:
        kind = tags.kind_of(child)
        if kind != tags.IGNORED and not (kind == tags.TEXT and text_of(child).isspace()):
            count += 1
            if tag_name(child) != "span" or count > _MOST_COLUMNS or has_attribute(child, "style"):
                return False
            longest = max(longest, len(tags.words_of(child, 1)))
        child = next_sibling(child)
    return longest > 1  # single letters or figures are an animated word or a counter
