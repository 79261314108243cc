"""The archive as WARC 1.1 records."""

from datetime import UTC, datetime
from http.client import responses
from importlib.metadata import version
from io import BytesIO
from typing import BinaryIO
from urllib.parse import quote

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from asynccrawl.model import Document
from asynccrawl.store.records import Capture

_ASCII = bytes(range(0x20, 0x7F))


class Warc:
    def __init__(self, stream: BinaryIO, *, gzip: bool) -> None:
        self._writer = WARCWriter(stream, gzip=gzip, warc_version="1.1")
        about = {"software": f"asynccrawl/{version('asynccrawl')}", "format": "WARC File Format 1.1"}
        self._writer.write_record(self._writer.create_warcinfo_record("", about))

    def write(self, document: Document, kept: Capture) -> None:
        """A `response` record and, for a rendered page, a `conversion` record that refers to it."""
        date = {"WARC-Date": datetime.fromtimestamp(kept.fetched, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")}
        body = kept.received
        headers = [(name, quote(value, _ASCII, errors="surrogateescape")) for name, value in kept.headers]
        status = f"{kept.status} {responses.get(kept.status, '')}"
        head = StatusAndHeaders(status, [*headers, ("Content-Length", str(len(body)))], protocol="HTTP/1.1")
        response = self._writer.create_warc_record(
            kept.url.partition("#")[0], "response", BytesIO(body), len(body), warc_headers_dict=date, http_headers=head
        )
        self._writer.write_record(response)
        if kept.dom is not None:
            origin = date | {"WARC-Refers-To": response.rec_headers["WARC-Record-ID"]}
            dom = kept.content
            self._writer.write_record(
                self._writer.create_warc_record(
                    document.url, "conversion", BytesIO(dom), len(dom), kept.content_type, warc_headers_dict=origin
                )
            )
