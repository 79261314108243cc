"""The forms that a document is exported in."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import msgspec

from asynccrawl.cli.output import as_json, printable
from asynccrawl.model import Change, Document
from asynccrawl.sinks.markdown import to_markdown
from asynccrawl.sinks.rows import metadata_at

_COLUMNS = ("id", "source", "url", "title", "language", "paragraph_id", "headings", "text", "anchor", "page", "sheet")
_FORMULA = re.compile(r"\s*[=+\-@＝＋－＠]|[\t\n]")


@dataclass(frozen=True)
class Format:
    extension: str
    render: Callable[[Document], bytes]
    carries_permissions: bool = False
    file_a_document: bool = False
    """In a folder."""
    opening: bytes = b""
    between: bytes = b""
    closing: bytes = b""


def fields_of(document: Document) -> dict[str, Any]:
    fields: dict[str, Any] = msgspec.to_builtins(document)
    for paragraph in fields["paragraphs"]:
        del paragraph["repeated"], paragraph["spans"]
    return fields


def change_line(change: Change) -> bytes:
    fields = {"cursor": change.cursor, "change": change.change}
    if change.document:
        return as_json(fields | fields_of(change.document)) + b"\n"
    return as_json(fields | {"id": change.id, "source": change.source, "url": change.url}) + b"\n"


def _jsonl(document: Document) -> bytes:
    return as_json(fields_of(document)) + b"\n"


def _records(document: Document) -> bytes:
    from asynccrawl.extraction.records import to_records

    return b",\n".join(map(as_json, to_records(document)))


def csv_with(keys: Sequence[str]) -> Format:
    """CSV with a column for each of these keys of the metadata."""
    header = *_COLUMNS, "start", *(f"metadata.{key}" for key in keys)
    return Format(".csv", partial(_csv, keys), opening=_csv_rows([header]))


def _csv(keys: Sequence[str], document: Document) -> bytes:
    about = document.id, document.source, document.url, document.title, document.language
    rows = []
    for position, each in enumerate(document.paragraphs):
        place = each.anchor, each.page, each.sheet, each.start
        metadata = map(metadata_at(document, position).get, keys)
        rows.append((*about, each.id, " > ".join(each.headings), each.text, *place, *metadata))
    return _csv_rows(rows)


def _csv_rows(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(_cell, row) for row in rows)
    return text.getvalue().encode()


def _cell(value: object) -> str:
    if isinstance(value, int | float | list | dict):  # a negative number is no formula
        return as_json(value).decode()
    text = "" if value is None else printable(str(value))
    return f"'{text}" if _FORMULA.match(text) else text


def _markdown(document: Document) -> bytes:
    return to_markdown(document).encode()


FORMATS = {
    "jsonl": Format(".jsonl", _jsonl, carries_permissions=True),
    "markdown": Format(".md", _markdown, file_a_document=True, between=b"\n"),
    "csv": csv_with(()),
    "records": Format(".json", _records, file_a_document=True, opening=b"[\n", between=b",\n", closing=b"\n]\n"),
    "warc": Format(".warc", lambda document: b""),  # of bodies, which warc.py writes
}
