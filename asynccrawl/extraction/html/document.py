"""A parsed page to a document."""

from typing import Any

from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.html.assembly import to_blocks
from asynccrawl.extraction.html.content import main_content
from asynccrawl.extraction.html.dom import Dom
from asynccrawl.extraction.html.metadata import Declarations, declarations, user_fields
from asynccrawl.extraction.html.outline import outline_of
from asynccrawl.extraction.paragraphs import build_paragraphs
from asynccrawl.extraction.settings import JSON_LD, Extraction
from asynccrawl.extraction.template.outline import Outline
from asynccrawl.model import Document

LONGEST_KICKER = 120


def html_document(dom: Dom, url: str | None, settings: Extraction) -> Document:
    """Return a page's main content and metadata."""
    page = declarations(dom, url)
    return _document(dom, url, settings, page, to_blocks(main_content(dom, page, settings), page.base))


def outlined_document(dom: Dom, url: str | None, settings: Extraction) -> tuple[Document, Outline]:
    """The same, with what the template of its site is learned from."""
    page = declarations(dom, url)
    blocks = to_blocks(layout := main_content(dom, page, settings), page.base)
    outline = outline_of(blocks, layout)
    return _document(dom, url, settings, page, blocks), outline


def _document(dom: Dom, url: str | None, settings: Extraction, page: Declarations, blocks: list[Block]) -> Document:
    metadata: dict[str, Any] = {name: value for name, value in page.facts.items() if name not in ("title", "language")}
    if page.linked_data:
        metadata[JSON_LD] = page.linked_data
    metadata |= user_fields(dom.tree, url, settings)
    headings: list[Block] = [block for block in blocks if block.kind == "heading"]
    title = page.facts.get("title") or (headings[0].text if headings else "")
    if headings and title.startswith(headings[0].text) and min([each.level for each in headings]) > 1:
        headings[0].level = 1  # it names the page, so it stands over the other headings of its rank
    if headings and headings[0].level == 1 and page.is_manual:
        _put_title_first(blocks, headings[0])
    return Document(
        url=url,
        title=title,
        mime_type="text/html",
        language=page.facts.get("language"),
        metadata=metadata,
        paragraphs=build_paragraphs(blocks, settings.paragraph_size),
    )


def _put_title_first(blocks: list[Block], title: Block) -> None:
    """A few words above the title, such as a package's name, would make a paragraph that says nothing."""
    at = blocks.index(title)
    is_followed = at + 1 < len(blocks) and blocks[at + 1].kind != "heading"
    if is_followed and sum([len(block.text) for block in blocks[:at]]) <= LONGEST_KICKER:
        blocks.insert(0, blocks.pop(at))
