"""A document as it is stored. Workers pack it, so the event loop never touches its text."""

from hashlib import sha256

import msgspec

from asynccrawl.compat import zstd
from asynccrawl.extraction.sniffing import file_name
from asynccrawl.extraction.template.outline import Outline
from asynccrawl.extraction.template.trimming import untrim
from asynccrawl.model import PUBLIC, Document, Value, content_hash
from asynccrawl.regexes import lazy_regex

_encode = msgspec.json.Encoder().encode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode
_decode = msgspec.json.Decoder(Document).decode
_compressor = zstd.ZstdCompressor(1)  # it has its own lock, and making one costs as much as a small page
_WORD = lazy_regex(r"[\u3040-\u9fff\u0e00-\u0e7f]|\w+")  # a character counts as a word in scripts without spaces


class Record(msgspec.Struct, frozen=True, gc=False):
    id: str
    url: str | None
    title: str
    mime_type: str
    digest: bytes
    fingerprint: bytes | None
    size: int
    body: bytes
    canonical: str | None = None
    outline: Outline | None = None


class Capture(Value, frozen=True):
    """An answer as the archive keeps it: without its content coding, and with only the headers that describe it."""

    url: str
    status: int
    version: str | None
    """What makes a request for it conditional."""
    head: bytes
    body: bytes
    """Compressed, as `dom` is."""
    address: str | None = None
    """Of a rendered page: the URL that its links are relative to."""
    dom: bytes | None = None
    fetched: float = 0.0

    @property
    def headers(self) -> list[tuple[str, str]]:
        lines = (line.partition(": ") for line in self.head.decode(errors="surrogateescape").split("\n") if line)
        return [(name, value) for name, _, value in lines]

    @property
    def received(self) -> bytes:
        return decompress(self.body)

    @property
    def content(self) -> bytes:
        """What was extracted: the body or, of a rendered page, what its scripts made of it."""
        return self.received if self.dom is None else decompress(self.dom)

    @property
    def content_type(self) -> str | None:
        """Of `content`."""
        given = (value for name, value in self.headers if name.lower() == "content-type")
        return next(given, None) if self.dom is None else "text/html; charset=utf-8"


def compress(data: bytes) -> bytes:
    return bytes(_compressor.compress(data, _compressor.FLUSH_FRAME))


def decompress(data: bytes) -> bytes:
    return bytes(zstd.decompress(data))


def pack(
    document: Document, canonical: str | None = None, text: str | None = None, outline: Outline | None = None
) -> Record:
    """This sets the document's hash. `text` is the document's, with any template: duplicates go by it."""
    paragraphs, metadata = _encode(document.paragraphs), msgspec.Raw(_encode_sorted(document.metadata))
    head = document.replace(
        depth=0, metadata=metadata, content_hash=content_hash(document.title, paragraphs), paragraphs=()
    )
    text = document.text if text is None else text
    fingerprint = sha256(_encode(document.permissions) + text.encode()).digest()[:16] if text else None
    return Record(
        document.id,
        document.url,
        document.title,
        document.mime_type,
        sha256(_encode(head)).digest()[:16],
        fingerprint and with_title(fingerprint, document.title, document.url),
        len(text),
        compress(_encode(head.replace(paragraphs=msgspec.Raw(paragraphs)))),
        canonical,
        outline,
    )


def with_title(fingerprint: bytes, title: str, url: str | None) -> bytes:
    """Pages with different titles are not duplicates. A title that is only the file's name does not count."""
    is_own = url is None or "." not in title or title != file_name(url)
    return sha256(fingerprint + title.encode()).digest()[:16] if is_own else fingerprint


def digests(document: Document) -> tuple[bytes, bytes]:
    """Of a document without its permissions, and of those."""
    content = _encode(document.replace(depth=0, permissions=PUBLIC))
    return sha256(content).digest()[:16], sha256(_encode(document.permissions)).digest()[:16]


def unpack(body: bytes, depth: int = 0) -> Document:
    return _decode(zstd.decompress(body)).replace(depth=depth)


def unpack_whole(body: bytes, outline: Outline | None) -> Document:
    """With the site's template put back, so that a comparison does not depend on when that was learned."""
    return untrim(unpack(body), outline) if outline else unpack(body)


def repack(document: Document, canonical: str | None, outline: Outline | None) -> Record:
    """For a stored document, which may have been trimmed."""
    return pack(document, canonical, untrim(document, outline).text if outline else None, outline)


def without(record: Record, secrets: list[str]) -> Record:
    """Return the record with these strings blanked out of its document."""
    is_trimmed = record.outline and record.outline.undo
    data = clean = _encode(unpack_whole(record.body, record.outline)) if is_trimmed else zstd.decompress(record.body)
    for secret in secrets:
        clean = clean.replace(_encode(secret)[1:-1], b"[secret]")
    if clean == data:
        return record
    document = _decode(clean)  # its spans are out of step with its text
    paragraphs = tuple(each.replace(spans=None) for each in document.paragraphs)
    outline = record.outline and Outline(record.outline.marks, record.outline.traits, record.outline.doubts)
    return pack(document.replace(paragraphs=paragraphs), record.canonical, outline=outline)


def much_the_same(one: Document, other: Document) -> bool:
    """Whether two documents have the same readers, and at least four fifths of their phrases in common."""
    ours, theirs = _phrases(one), _phrases(other)
    common = len(ours & theirs)
    return one.permissions == other.permissions and common >= 0.8 * (len(ours) + len(theirs) - common) > 0


def is_named_after(key: str, title: str) -> bool:
    """Whether a path has a word of its page's title. Of several URLs that give a page, that is likely its own."""
    return not {word for word in _WORD.findall(title.lower()) if len(word) > 2}.isdisjoint(_WORD.findall(key.lower()))


def _phrases(document: Document) -> set[tuple[str, ...]]:
    words = _WORD.findall(document.text.lower())
    return set(zip(words, words[1:], words[2:], strict=False)) or {tuple(words)} - {()}
