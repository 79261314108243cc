"""Where links need not be counted, as in a manual, whole paragraphs and cells can be read at a time."""

from operator import attrgetter
from typing import Final

from selectolax.lexbor import LexborNode

from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.html.dom import Dom, tag_id, tag_ids
from asynccrawl.extraction.html.grid import grid_width, wrapped_table
from asynccrawl.extraction.html.phrases import before_superscript, visible
from asynccrawl.extraction.html.scanning import Skimmer

PLAIN_PHRASES = tag_ids("a abbr acronym b cite code dfn em i kbd samp small span strong sub tt u var wbr")
PLAIN_BOXES: Final = tag_ids("div p")
LINES = PLAIN_BOXES | {tag_id("br")}
MOST_SUPERSCRIPTS = 20
ATTRIBUTES_OF = attrgetter("attributes")


def skimmer_of(dom: Dom) -> Skimmer:
    return Skimmer(dom.census, PLAIN_PHRASES, LINES, unless_styled=tag_id("code"))  # it may be styled as a block


def plain_grid(grid: LexborNode, skimmer: Skimmer) -> Block | None:
    """Return the table that a style sheet makes of an element's children, if they hold nothing but prose."""
    cells = list(grid.iter(include_text=True, skip_empty=True))
    width = grid_width(map(ATTRIBUTES_OF, cells))  # mypyc would read all of a generator first
    if not width or len(cells) % width:
        return None
    texts = []
    for cell in cells:
        if cell.tag_id not in PLAIN_BOXES or (text := _cell_text(cell, skimmer)) is None or "¶" in text:
            return None
        texts.append(text if text.isascii() else visible(text))
    return wrapped_table(texts, width)


def _cell_text(cell: LexborNode, skimmer: Skimmer) -> str | None:
    """Superscripts are written out as plain text, or one footnote would keep a whole table from being skimmed."""
    if (text := skimmer.prose(cell)) is not None or len(superscripts := cell.css("sup")) > MOST_SUPERSCRIPTS:
        return text
    for superscript in superscripts:
        if (before := superscript.prev) is not None and before.tag_id not in LINES:
            superscript.insert_before(before_superscript(before.text(), superscript))
        superscript.unwrap(delete_empty=True)
    return skimmer.prose(cell)
