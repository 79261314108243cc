"""Decompression with a bound on the output."""

from io import BytesIO

import brotli
from isal import isal_zlib as zlib  # it inflates in a third of zlib's time

from asynccrawl.compat import zstd
from asynccrawl.errors import NodeError
from asynccrawl.model import Reason

OFFERED = "gzip, deflate, br, zstd"
GZIP_MAGIC = b"\x1f\x8b"


def too_large(limit: int) -> NodeError:
    return NodeError(Reason.TOO_LARGE, f"larger than {limit:,} bytes")


def decode(data: bytes, content_encoding: str, limit: int) -> bytes:
    """Undo each coding named. Unknown names, such as the common `utf-8`, are ignored as browsers ignore them."""
    for coding in reversed(content_encoding.lower().replace(",", " ").split()):
        try:
            if coding in ("gzip", "x-gzip") and data.startswith(GZIP_MAGIC):
                data = _inflate(data, zlib.MAX_WBITS | 16, limit)
            elif coding == "deflate" and data:
                has_zlib_header = data[0] & 0x0F == 8
                data = _inflate(data, zlib.MAX_WBITS if has_zlib_header else -zlib.MAX_WBITS, limit)
            elif coding == "br":
                data = _unbrotli(data, limit)
            elif coding == "zstd":
                data = _unzstd(data, limit)
        except (zlib.error, brotli.error, zstd.ZstdError, EOFError):  # type: ignore[misc]
            raise NodeError(Reason.NETWORK_ERROR, f"the {coding} data is damaged or cut short") from None
        if len(data) > limit:
            raise too_large(limit)
    return data


def _inflate(data: bytes, window: int, limit: int) -> bytes:
    members, size = [], 0
    while True:
        stream = zlib.decompressobj(window)
        members.append(stream.decompress(data, limit + 1 - size))
        size += len(members[-1])
        if size <= limit and not stream.eof:
            raise EOFError
        data = stream.unused_data
        # Another gzip member may follow; anything else is a cache's trailing comment.
        if size > limit or not data.startswith(GZIP_MAGIC):
            return b"".join(members)  # which does not copy a single one


def _unbrotli(data: bytes, limit: int) -> bytes:
    stream = brotli.Decompressor()
    output: bytes = stream.process(data, output_buffer_limit=limit + 1)
    if len(output) <= limit and not stream.is_finished():
        raise EOFError
    return output


def _unzstd(data: bytes, limit: int) -> bytes:

    with zstd.open(BytesIO(data)) as stream:
        return stream.read(limit + 1)
