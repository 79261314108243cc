"""Small questions about inline elements."""

import re
from typing import Final
from urllib.parse import unquote

from selectolax.lexbor import LexborNode

from asynccrawl.extraction.html.layout import Box
from asynccrawl.extraction.html.metadata import absolute

PERMALINK_SIGNS: Final = {"¶", "#", "§", "🔗", "⚓", "∞", "\u200b", "\uf0c1", "Permalink", "permalink"}
# Soft hyphens and zero-width spaces split words for a search engine, and icon fonts use the private area.
INVISIBLE = re.compile("[\xad\u200b\u2060\ufeff\ue000-\uf8ff]")
LONGEST_ICON_LABEL = 20
LONGEST_TARGET = 2048


def visible(text: str) -> str:
    return text if text.isprintable() else " ".join(INVISIBLE.sub("", text).split())


def permalink(link: LexborNode, text: str, box: Box) -> str | None:
    """Return the anchor that a permalink's sign or icon leads to, or None if this is another kind of link."""
    if text not in PERMALINK_SIGNS and (text or box.tag[:1] != "h"):
        return None
    _, found, fragment = (link.attrs.get("href") or "").partition("#")
    return unquote(fragment) if found else None


def anchor(heading: LexborNode, box: Box) -> str | None:
    """Find an id for a heading that has none: inside it, just before it, or on the section that it opens."""
    for child in heading.iter():
        if child.is_element_node and (found := child.id or child.attributes.get("name")):
            return found
    before = heading.prev
    if before is not None and before.is_text_node and before.is_empty_text_node:
        before = before.prev
    if before is not None and before.tag == "a" and (found := before.id or before.attributes.get("name")):
        return found
    section = box.parent
    while section is not None and section.start == box.start and section.tag not in ("main", "body"):
        if found := section.attributes.get("id"):
            return found
        section = section.parent
    return None


def link_target(link: LexborNode, base: str | None, text: str) -> str | None:
    """Return where a link leads, unless that is this page, a script, or what its text already says."""
    reference = (link.attrs.get("href") or "").strip()
    if not reference or reference.startswith("#"):
        return None
    target = absolute(base, reference) or reference
    if len(target) > LONGEST_TARGET:
        return None
    if target.lower().startswith(("javascript:", "data:")) or target.rstrip("/") == text.strip().rstrip("/"):
        return None
    return target


def icon_label(cell: LexborNode) -> str:
    """Return what a cell without text tells a screen reader: a tick or a cross is often all that it holds."""
    for node in cell.traverse() if cell.first_child else ():
        if node.is_element_node:
            attributes = node.attributes
            hidden = node.tag == "title" or "only" in (names := attributes.get("class") or "") or "hidden" in names
            label = attributes.get("aria-label") or attributes.get("alt") or (node.text_lexbor() if hidden else "")
            if label.strip():
                return label if len(label) <= LONGEST_ICON_LABEL else ""
    return ""


def before_superscript(before: str, superscript: LexborNode) -> str:
    """Keep ten cubed from reading as 103, and a footnote's number from joining its word."""
    text = superscript.text_lexbor()
    if not before[-1:].isalnum() or not text.lstrip("-−+")[:1].isalnum() or text in ("st", "nd", "rd", "th", "e", "er"):
        return ""
    return " " if superscript.css_first("a") or len(text) > 4 or text in ("TM", "SM") else "^"


def formula(math: LexborNode) -> str:
    """Return MathML as the TeX that it came from, where the page says."""
    source = math.css_first("annotation")
    return math.attrs.get("alttext") or (source.text_lexbor() if source else math.text(separator=" ", strip=True))
