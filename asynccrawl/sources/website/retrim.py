"""Trimming stored pages to another template. It is apart so that a worker need not import the HTTP client."""

from collections.abc import Sequence

from asynccrawl.extraction.template.outline import Outline
from asynccrawl.extraction.template.trimming import Trim, trim
from asynccrawl.store.records import Record, pack, unpack_whole


def trim_again(pages: Sequence[tuple[bytes, str | None, Outline, Trim]]) -> list[Record]:
    """Takes packed documents. Whether a page is a duplicate goes by its whole text."""
    records = []
    for body, canonical, outline, template in pages:
        whole = unpack_whole(body, outline)
        document, outline = trim(whole, outline, template)
        records.append(pack(document, canonical, whole.text, outline))
    return records
