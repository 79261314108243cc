"""What stands between a phrase and the text that it touches, where only a style sheet sets them apart."""

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.layout import Box
from asynccrawl.extraction.html.line import NO_GAP, SEAM, Line
from asynccrawl.extraction.html.nodes import Node, address, attribute, parent_of, previous_sibling
from asynccrawl.regexes import lazy_regex

_WHOLE_PRICE, _CENTS = lazy_regex(r"[$£€] ?\d[\d,]*$"), lazy_regex(r"[.,]?\d\d")


def set_off(line: Line, node: Node, kind: int, name: names.Name, flags: int, box: Box) -> None:
    """Take a phrase that is about to be read, with no space before it."""
    if kind > tags.EMPHASIS or line.find("code") is not None:
        return
    if kind == tags.SPAN and are_cents(line, node) and (name.count or "vertical-align" in attribute(node, "style")):
        write_point(line, node)
    elif flags & names.BLOCK or is_laid_out_alone(node, box) or _follows_another_kind(line, node, name):
        line.owe(SEAM)


def are_cents(line: Line, node: Node) -> bool:
    """Whether a phrase could be the cents of the price before it, which shops print small and without a point."""
    if not line.last().isdigit() or not _WHOLE_PRICE.search(line.tail(12)):
        return False
    return _CENTS.fullmatch(tags.words_of(node)) is not None


def write_point(line: Line, cents: Node) -> None:
    line.gap = NO_GAP
    if tags.words_of(cents).isdigit():
        line.write(".")


def is_laid_out_alone(node: Node, box: Box) -> bool:
    """Whether a phrase is an item of a flexible box or phrase. A single letter is part of an animated word."""
    parent = parent_of(node)
    flags: int = box.flags if address(parent) == address(box.node) else names.flags_of(parent)
    return bool(flags & names.FLEX) and tags.is_longer(node, 1)


def _follows_another_kind(line: Line, node: Node, name: names.Name) -> bool:
    """A word that an editor has cut up has one class throughout, and a lone letter is a symbol or an initial."""
    before = previous_sibling(node)
    if not before or tags.kind_of(before) == tags.TEXT or tags.kind_of(before) == tags.CODE:
        return False
    is_letter = line.length - line.written == 1 and line.last().isalpha()
    return not is_letter and names.class_of(before).text != name.text
