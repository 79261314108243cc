"""The records form: `[{"Title", "Content", "PageNumber"?, "SheetName"?}]`."""

import re
from collections.abc import Mapping
from typing import Any

from asynccrawl.errors import NodeError
from asynccrawl.extraction.blocks import Block, Reading
from asynccrawl.model import Document, Reason

_KEYS = frozenset(("title", "content", "pagenumber", "sheetname"))


def to_records(document: Document) -> list[dict[str, Any]]:
    """Make a record of each paragraph, titled by its headings or else by the document."""
    records = []
    for each in document.paragraphs:
        title = " > ".join(each.headings) or document.title
        record = {"Title": title, "Content": each.text, "PageNumber": each.page, "SheetName": each.sheet}
        records.append({key: value for key, value in record.items() if value is not None})
    return records


def is_record(value: object) -> bool:
    """Whether a JSON value is meant as a record, rather than data that happens to have some content."""
    if not isinstance(value, dict):
        return False
    fields = _fields(value)
    named = {"Title", "Content"} <= value.keys() or ("content" in fields and fields.keys() <= _KEYS)
    return named and not isinstance(fields["content"], dict | list)


def read_records(records: list[dict[str, Any]]) -> Reading:
    """Make a paragraph of each record, under its title. Only a record that is too long becomes several."""
    blocks = []
    for number, record in enumerate(records, 1):
        if not isinstance(record, Mapping) or "content" not in (fields := _fields(record)):
            raise NodeError(Reason.UNREADABLE, f'record {number} is not an object with a "Content"')
        title, content, page, sheet = (
            _text(fields, name, number) for name in ("Title", "Content", "PageNumber", "SheetName")
        )
        if not re.fullmatch(r"([0-9]{1,9}(\.0*)?)?", page := page.strip()):
            raise NodeError(Reason.UNREADABLE, f'record {number}: "PageNumber" is a whole number, not {page[:40]!r}')
        place: dict[str, Any] = {"page": int(float(page)) if page else None, "sheet": sheet or None}
        blocks.append(Block("heading", " ".join(title.split()), level=1, **place))
        blocks.append(Block("text", re.sub("\r\n?", "\n", content).strip(), **place))
    return Reading(blocks)


def _fields(record: Mapping[Any, Any]) -> dict[str, Any]:
    return {str(key).strip().lower().replace("_", ""): value for key, value in record.items()}


def _text(fields: dict[str, Any], name: str, number: int) -> str:
    value = fields.get(name.lower())
    if not isinstance(value, str | int | float | None):
        raise NodeError(Reason.UNREADABLE, f'record {number}: "{name}" is text, not {type(value).__name__}')
    # pandas writes a missing value as NaN.
    return "" if value is None or value != value else str(value)
