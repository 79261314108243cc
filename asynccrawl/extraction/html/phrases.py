"""Small questions about inline elements."""

import re
from urllib.parse import unquote

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.layout import Box
from asynccrawl.extraction.html.nodes import (
    Node,
    attribute,
    first_child,
    has_attribute,
    next_sibling,
    previous_sibling,
    tag_name,
    text_of,
)
from asynccrawl.regexes import lazy_regex

_PERMALINK_SIGNS = frozenset(("¶", "#", "§", "🔗", "⚓", "∞", "\u200b", "\uf0c1", "Permalink", "permalink", "◆"))
_BACK_SIGN = "↩"  # from a footnote to its mark
_SKIP_LINK = lazy_regex(r"(skip|jump) (to (the )?)?(main|content|navigation|search|primary|footer|sidebar)\b", re.I)
_NOTE_MARK = lazy_regex(r"\d[\d,–\- ]{0,12}|[a-z]|[ivx]{2,4}")
_OPERATION = lazy_regex(r"(get|put|post|delete|patch|head|options) ?(/\S*)", re.IGNORECASE)
_TICK = lazy_regex(
    r"(?<!\S)(?:checkmark|(?:fa|bi|icon|lucide|glyphicon|mdi)-(?:check|checkmark|tick|(times|xmark|cross|x))"
    r"(?:-circle|-lg)?)(?!\S)"
)
_LONGEST_ICON_LABEL = 20
# An icon font draws a word, such as "check", and its class is among those of boilerplate.
_UNREAD = names.UNSEEN | names.HIDDEN | names.BOILERPLATE


def is_permalink(link: Node, text: str, box: Box) -> bool:
    """Whether a link to a fragment is only a sign, or an icon in a heading."""
    if text == "§" and box.kind < tags.H1 and (after := next_sibling(link)) and text_of(after).lstrip()[:1].isdigit():
        return False  # a law is cited
    return text in _PERMALINK_SIGNS or (text[0] == _BACK_SIGN and len(text) < 4 if text else box.kind >= tags.H1)


def is_skip_link(text: str, flags: int) -> bool:
    return bool(flags & names.SKIP) or (len(text) > 8 and text[0] in "SsJj" and _SKIP_LINK.match(text) is not None)


def is_note_mark(text: str) -> bool:
    return _NOTE_MARK.fullmatch(text) is not None


def is_numerator(superscript: Node) -> bool:
    after = next_sibling(superscript)
    if not after or tags.kind_of(after) != tags.TEXT:
        return False
    slash = text_of(after)
    below = next_sibling(after)
    return slash.startswith("⁄") or (slash.strip() == "/" and bool(below) and tags.kind_of(below) == tags.SUB)


def heading_anchor(heading: Box) -> str:
    """Find an id for a heading that has none: inside it, just before it, or on the section that it opens."""
    child = tags.first_element(heading.node)
    while child:
        if found := attribute(child, "id") or attribute(child, "name"):
            return found
        child = tags.next_element(child)
    before = previous_sibling(heading.node)
    if before and tags.kind_of(before) == tags.TEXT and text_of(before).isspace():
        before = previous_sibling(before)
    if before and tags.kind_of(before) == tags.LINK and (found := attribute(before, "id") or attribute(before, "name")):
        return found
    section = heading.parent
    while section is not None and section.start == heading.start and section.kind not in (tags.MAIN, tags.BODY):
        if section.id:
            return section.id
        section = section.parent
    return ""


def fragment_of(href: str) -> str:
    fragment = href[href.find("#") + 1 :]
    return unquote(fragment) if "%" in fragment else fragment


def icon_label(cell: Node) -> str:
    """Return what a cell without text tells a screen reader: a tick or a cross is often all that it holds."""
    node, signs = first_child(cell), ""
    while node:
        if tags.kind_of(node) != tags.TEXT:
            label = attribute(node, "aria-label") or attribute(node, "alt")
            if not label and (tag_name(node) == "title" or names.class_of(node).flags & _UNREAD):
                label = text_of(node)
            if label.strip():
                return label if len(label.strip()) <= _LONGEST_ICON_LABEL else ""
            classes = names.class_of(node).text
            if (
                (tick := _TICK.search(classes))
                and not names.flags_of(node) & names.HIDDEN
                and "invisible" not in classes
            ):
                signs += "✗" if tick[1] else "✓"
        node = tags.following(node, cell)
    if len(signs) != 1:  # of two, a style sheet shows one
        return ""
    for control in (tags.LINK, tags.BUTTON, tags.LABEL, tags.INPUT):
        if tags.find(cell, control):
            return ""
    return signs


def image_source(image: Node) -> str:
    """Return the picture that an image shows once it has loaded, or nothing for a spacer or a tracking pixel."""
    if attribute(image, "width") in ("0", "1") or attribute(image, "height") in ("0", "1"):
        return ""
    source = attribute(image, "data-src") or attribute(image, "data-lazy-src") or attribute(image, "src")
    if not source or source.startswith("data:"):
        choices = (attribute(image, "data-srcset") or attribute(image, "srcset"))[:2048].split()
        return choices[0].rstrip(",") if choices else ""
    return source


def unmasked(code: str) -> str:
    """Decode an email address that was hidden from harvesters: in hex, a key and then each byte XOR that key."""
    try:
        data = bytes.fromhex(code)
    except ValueError:
        return ""
    return bytes([byte ^ data[0] for byte in data[1:]]).decode(errors="replace")


def is_title(button: Node, text: str, flags: int, box: Box, is_first: bool) -> bool:
    """Whether a button is a title, such as the question of a collapsed answer, and not a mere control."""
    if box.kind == tags.TH and is_first:
        return True  # it sorts the column that it names
    if not text or has_attribute(button, "aria-haspopup"):
        return False
    if box.kind > tags.H1 or box.kind == tags.DT:
        return has_attribute(button, "aria-expanded") or (is_first and not text.lower().startswith("copy"))
    if has_attribute(button, "aria-expanded") or has_attribute(button, "aria-controls"):
        return True
    return text[-1] in "?？؟" or bool(tags.find(button, tags.P)) or bool(flags & names.COLLAPSIBLE and len(text) > 20)


def operation(text: str) -> str:
    """Return an HTTP method and path, which API references put on a button, or nothing if the text is not that."""
    found = _OPERATION.fullmatch(text) if "/" in text else None
    return f"{found[1].upper()} {found[2]}" if found else ""
