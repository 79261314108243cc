"""Where links need not be counted, as in a manual, the parser can read whole paragraphs and cells at a time."""

from typing import Final

from selectolax.lexbor import LexborNode

from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.html.dom import Dom, tag_id, tag_ids
from asynccrawl.extraction.html.flow import DEEPEST
from asynccrawl.extraction.html.grid import grid_width, wrapped_table
from asynccrawl.extraction.html.phrases import before_superscript, visible
from asynccrawl.extraction.html.scanning import TEXT, collapse

PLAIN_PHRASES: Final = tag_ids("a abbr acronym b cite code dfn em i kbd samp small span strong sub tt u var wbr")
PLAIN_BOXES: Final = tag_ids("div p")
LINE_BREAK, SUPERSCRIPT = tag_id("br"), tag_id("sup")


def structured_elements(dom: Dom) -> set[int]:
    """Return, by `mem_id`, the elements that hold anything but text and plain phrases."""
    return dom.census.holders(PLAIN_PHRASES, unless_styled=tag_id("code"))  # it may be styled as a block


def plain_grid(grid: LexborNode, structured: set[int]) -> Block | None:
    """Return the table that a style sheet makes of an element's children, if they hold nothing but prose."""
    cells = list(grid.iter(include_text=True, skip_empty=True))
    width = grid_width(cell.attributes for cell in cells)
    if not width or len(cells) % width:
        return None
    texts = []
    for cell in cells:
        if cell.tag_id not in PLAIN_BOXES:
            return None
        text = _prose(cell, structured) if cell.mem_id in structured else cell.text_lexbor()
        if text is None or "¶" in text:
            return None
        text = collapse(text)
        texts.append(text if text.isascii() else visible(text))
    return wrapped_table(texts, width)


def _prose(parent: LexborNode, structured: set[int], depth: int = 0) -> str | None:
    """Return the text of plain boxes and phrases, or None if there is anything else."""
    if depth > DEEPEST:
        return None
    pieces = [""]
    for node in parent.iter(include_text=True):
        number = node.tag_id
        if number == TEXT:
            pieces.append(node.text_content or "")
        elif (
            inner := _prose(node, structured, depth + 1) if node.mem_id in structured else node.text_lexbor()
        ) is None:
            return None
        elif number in PLAIN_BOXES or number == LINE_BREAK:
            pieces.append(f" {inner} ")
        elif number in PLAIN_PHRASES:
            pieces.append(inner)
        elif number == SUPERSCRIPT:
            pieces.append(before_superscript(pieces[-1], node) + inner)
        else:
            return None
    return "".join(pieces)
