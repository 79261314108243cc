"""Code as its author typed it, without what a highlighter adds."""

import re
from functools import lru_cache
from itertools import islice

from selectolax.lexbor import LexborNode

from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.html.layout import Box
from asynccrawl.extraction.html.scanning import has_class_with

# Most highlighted code has none of these, and then its text is the code.
MARKED_CLASSES = b"lin", b"ln", b"copy", b"gutter"
MARKUP = "br, div, p, li, tr, button, svg, style, script, "
MARKUP += ", ".join([f"[class*={part.decode()} i]" for part in MARKED_CLASSES])
LINES = {"div", "p", "li", "tr"}
CONTROLS = {"button", "svg", "style", "script"}
ADDED = re.compile(
    r"(?:^|[\s_-])(?:line-?(?:nos?|num|numbers?)|ln|lnt|lnr|gutter|copy|copybtn|copybutton)(?:$|[\s_-])", re.IGNORECASE
)
LINE = re.compile(r"(?:^|\s)(?:code-?|token-)?line(?:\s|$)")
LANGUAGE = re.compile(r"(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush: ?)([\w+#-]+)")
BLOCK_STYLE = re.compile(r"white-space: ?pre|\blanguage-|\bhljs\b|block")
NO_LANGUAGE = {"default", "none", "plain", "plaintext", "text", "undefined"}


def code_block(node: LexborNode, box: Box, *, is_plain: bool) -> Block | None:
    """Return the code in a preformatted element, unless it is empty or only a column of line numbers."""
    first = node.first_child
    if first is None:
        return None
    has_elements = first.next is not None or not first.is_text_node
    if has_elements and (not is_plain or has_class_with(node, MARKED_CLASSES)) and (markup := node.css(MARKUP)):
        _undo_markup(node, markup)
    text = node.text_lexbor().replace("\xa0", " ").replace("\u200b", "").rstrip()
    text = text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
    if not text or (text.lstrip()[0].isdigit() and _is_gutter(text, box)):
        return None
    return Block("code", text, language=_language(first, box))


def is_styled_as_block(code: LexborNode) -> bool:
    """Whether a `code` outside any `pre` is meant to keep its lines."""
    attributes = code.attributes
    if not attributes or not BLOCK_STYLE.search(f"{attributes.get('class')} {attributes.get('style')}"):
        return False
    return "\n" in code.text_lexbor().strip()


def _undo_markup(root: LexborNode, markup: list[LexborNode]) -> None:
    # Backwards, so that a line's own breaks are in place when its end is looked at.
    for node in reversed({node.mem_id: node for node in markup if node.mem_id != root.mem_id}.values()):
        tag, names = node.tag, node.attributes.get("class") or ""
        if tag == "br":
            node.replace_with("\n")
        elif tag in CONTROLS or (ADDED.search(names) and _is_label(node.text_lexbor(), names)):
            node.decompose(recursive=False)
        elif tag in LINES or LINE.search(names):
            text, before, after = node.text_lexbor(), node.prev, node.next
            if tag == "div" and before is not None and before.tag == "span" and before.text_lexbor().isdecimal():
                before.decompose(recursive=False)  # a line's number, in a class that does not say so
            if after is None or text.endswith("\n") or after.text().startswith("\n"):
                continue
            if text or LINE.search(names):
                node.insert_after("\n")


def _is_label(text: str, names: str) -> bool:
    """The class that names a line number or a copy button is also put on the code that has one."""
    return not text.strip("0123456789.:| \xa0\t\n") or ("copy" in names.lower() and text.strip().istitle())


def _is_gutter(text: str, box: Box) -> bool:
    numbers = text.split()
    if box.parent is None or not all(number.isdecimal() and len(number) < 7 for number in numbers):
        return False
    counts_up = [int(number) - at for at, number in enumerate(numbers)] == [int(numbers[0])] * len(numbers)
    cell = next((each for each in box.lineage() if each.tag == "td"), None)
    return counts_up and cell is not None and cell.parent is not None and cell.parent.start == box.start


def _language(first: LexborNode, box: Box) -> str:
    around = [first.attributes] if first.tag == "code" else []
    for attributes in (*around, *[each.attributes for each in islice(box.lineage(), 3)]):
        if name := attributes.get("data-language") or attributes.get("data-lang") or _named(attributes.get("class")):
            return "" if name.lower() in NO_LANGUAGE else name.lower()
    return ""


@lru_cache(maxsize=1024)
def _named(classes: str | None) -> str | None:
    found = LANGUAGE.search(classes or "")
    return found[1] if found else None
