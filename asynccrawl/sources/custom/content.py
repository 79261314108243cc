"""A document is its content, which a worker reads, under a label, which comes from its node."""

import re
from dataclasses import replace
from typing import Any, NamedTuple
from urllib.parse import quote

import msgspec

from asynccrawl.errors import NodeError
from asynccrawl.extraction.formats import assemble, read_document
from asynccrawl.extraction.records import read_records
from asynccrawl.extraction.settings import Extraction
from asynccrawl.extraction.sniffing import JSON, file_name
from asynccrawl.model import Document, Permissions, Reason
from asynccrawl.store.records import Record, pack

_ENDING = re.compile(r"(?<=.)\.[a-z][a-z0-9]{1,7}$", re.IGNORECASE)


class Extracted(NamedTuple):
    data: bytes | str
    mime_type: str | None
    is_records: bool
    """Whether the data is a list of records, as JSON."""


class Label(msgspec.Struct, frozen=True):
    """What a document takes from its node. It can change while the content does not."""

    id: str
    source: str
    name: str
    ending: str
    """Of the name, if that is a file's."""
    url: str | None
    metadata: dict[str, Any]
    permissions: Permissions


class Covered(msgspec.Struct, frozen=True, array_like=True):
    """What the content itself says where a label has written over it: all that it takes to lift the label off."""

    title: str
    keys: list[str]
    values: dict[str, Any]


def ending_of(name: str) -> str:
    return found[0].lower() if (found := _ENDING.search(name)) else ""


def read_content(content: Extracted, label: Label, settings: Extraction) -> tuple[Record, Covered]:
    if settings.url_fields:
        settings = replace(settings, url_fields=None)  # the label has them
    # The name's ending tells CSV from Markdown where the URL has none.
    address = quote(label.name, safe="") if label.ending and content.mime_type != "text/html" else label.url
    if content.is_records:
        document = assemble(read_records(msgspec.json.decode(content.data)), JSON, address, settings)
    else:
        document = _read(content, address, settings)
    return labelled(document.replace(title="") if document.title == file_name(address) else document, label)


def _read(content: Extracted, address: str | None, settings: Extraction) -> Document:
    try:
        return read_document(content.data, content.mime_type, address, settings)
    except NodeError as error:
        if error.reason is not Reason.UNSUPPORTED_TYPE or isinstance(content.data, bytes):
            raise
    # A string is text, even if it is called "Intro to Node.js".
    return read_document(content.data, "text/plain", None, settings)


def labelled(document: Document, label: Label) -> tuple[Record, Covered]:
    own = document.metadata
    covered = Covered(document.title, list(label.metadata), {key: own[key] for key in label.metadata if key in own})
    # A file's own title says more than its name does.
    title = (document.title or label.name) if label.ending else (label.name or document.title)
    document = document.replace(
        id=label.id,
        source=label.source,
        url=label.url,
        title=title or file_name(label.url),
        metadata=own | label.metadata,
        permissions=label.permissions,
    )
    return pack(document), covered


def unlabelled(document: Document, covered: Covered) -> Document:
    own = {key: value for key, value in document.metadata.items() if key not in covered.keys}
    return document.replace(title=covered.title, metadata=own | covered.values)
