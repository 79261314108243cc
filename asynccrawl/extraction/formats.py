"""Bytes in, a document out. Each reader is imported when its format is first met."""

import re

import msgspec

from asynccrawl.errors import NodeError
from asynccrawl.extraction import sniffing, styled
from asynccrawl.extraction.blocks import Reading
from asynccrawl.extraction.paragraphs import build_paragraphs
from asynccrawl.extraction.settings import Extraction, fields_of_url
from asynccrawl.extraction.sniffing import file_name, sniff
from asynccrawl.extraction.targets import safe_target
from asynccrawl.markdown.spans import Span
from asynccrawl.model import Document, Reason, content_hash
from asynccrawl.regexes import lazy_regex

__all__ = ["assemble", "extract", "hashed", "read_document", "sniff", "with_language"]

_DEFAULTS = Extraction()
_UNPRINTABLE = lazy_regex("\x1b\\[[0-9;]*[A-Za-z]|[\0-\x08\x0b-\x1f\x7f-\x9f\xad\ud800-\udfff\ufeff\ufffe\uffff]")
_PAGE_BREAK = lazy_regex("[\v\f]")
# What programs write where the author gave no title.
_STOCK_TITLE = lazy_regex(
    r"untitled\b.*|unknown title|\(anonymous\)|(slide|document|presentation|book) ?\d*|.*powerpoint.{0,3}pr.sentation"
    r"|microsoft (word|powerpoint|excel) - .*|.*\.(docx?|xlsx?|pptx?|pdf|dvi|tex|indd|qxd|rtf|odt)",
    re.I,
)


def extract(
    data: bytes | str, content_type: str | None = None, url: str | None = None, *, settings: Extraction = _DEFAULTS
) -> Document:
    """Read a page or a file of any supported format, without the network. Raises `NodeError` if it cannot.

    `content_type` and the extension in `url` help to tell the format, and links are resolved against `url`.
    """
    if not isinstance(data, bytes | str):
        if not isinstance(data, bytearray | memoryview):
            raise TypeError(f"extract takes a file's bytes or text, not {type(data).__name__}")
        data = bytes(data)
    url = url and str(url)  # compiled code takes no subclass, such as an enum
    return hashed(read_document(data, content_type, url, settings))


def read_document(data: bytes | str, content_type: str | None, url: str | None, settings: Extraction) -> Document:
    """`extract`, but for the hash, which storing sets."""
    mime_type = sniff(data, content_type, url) if isinstance(data, bytes) else _sniff_text(data, content_type, url)
    if mime_type is None:
        label = (content_type or "").partition(";")[0].strip()[:100] or file_name(url)[-100:]
        raise NodeError(Reason.UNSUPPORTED_TYPE, "the content is in no supported format" + (label and f" ({label})"))
    if mime_type == sniffing.HTML:
        from asynccrawl.extraction.html import html_document, parse_html

        return with_language(html_document(parse_html(data, content_type, url), url, settings), settings)
    if mime_type in sniffing.BINARY_TYPES.values() and isinstance(data, bytes):
        reading = _read_binary(data, mime_type, settings)
    else:
        from asynccrawl.extraction.text.plain import decode

        text, guess = decode(data, content_type, url, settings.encoding) if isinstance(data, bytes) else (data, None)
        reading = _read_text(text, mime_type, settings.max_inflated_bytes)
        reading.metadata["guessed_encoding"] = guess
    return assemble(reading, mime_type, url, settings)


def assemble(reading: Reading, mime_type: str, url: str | None, settings: Extraction) -> Document:
    """Make a document of what a reader found."""
    for block in reading.blocks:
        if not block.text.replace("\n", "").isprintable():
            text = styled.substitute(_UNPRINTABLE, "", styled.substitute(_PAGE_BREAK, "\n", block.styled))
            block.text, block.spans = str(text), styled.spans_of(text)
        block.spans = [_resolved(span, url) if span.kind in ("link", "image") else span for span in block.spans]
        block.sheet = block.sheet and _one_line(block.sheet)
    title = _one_line(reading.title or "")
    if not title or _STOCK_TITLE.fullmatch(title):
        headings = (block.text for block in reading.blocks if block.kind == "heading" and block.text)
        title = _one_line(next(headings, None) or file_name(url))
    metadata = {key: _one_line(value) if isinstance(value, str) else value for key, value in reading.metadata.items()}
    metadata |= fields_of_url(url, settings)
    document = Document(
        url=url,
        title=title,
        mime_type=mime_type,
        language=_one_line(reading.language or "") or None,
        metadata={key: value for key, value in metadata.items() if value},
        paragraphs=build_paragraphs(reading.blocks, settings.paragraph_size),
    )
    return with_language(document, settings)


def with_language(document: Document, settings: Extraction) -> Document:
    """Settle the document's language, and refuse it if that is known and unwanted."""
    language = settings.language or document.language
    if language and settings.languages and not any(_same_language(language, each) for each in settings.languages):
        raise NodeError(Reason.LANGUAGE, f"it is in {language}, and the source keeps {', '.join(settings.languages)}")
    return document.replace(language=language)


def hashed(document: Document) -> Document:
    return document.replace(content_hash=content_hash(document.title, msgspec.json.encode(document.paragraphs)))


def _resolved(span: Span, base: str | None) -> Span:
    target, link = safe_target(base, span.target), span.link and safe_target(base, span.link)
    return Span(span.start, span.end, span.kind, target, span.alt and _one_line(span.alt), link)


def _same_language(one: str, other: str) -> bool:
    """`pt` and `pt-BR` match, whichever is asked for; `pt-PT` and `pt-BR` do not."""
    return all(a == b for a, b in zip(re.split("[-_]", one.lower()), re.split("[-_]", other.lower()), strict=False))


def _one_line(text: str) -> str:
    return _UNPRINTABLE.sub("", " ".join(text.split()))[:1000]


def _sniff_text(text: str, content_type: str | None, url: str | None) -> str | None:
    """A string from a PDF's address, or a script's, is the text that somebody already took from it."""
    data = text.encode(errors="replace")
    mime_type = sniff(data, content_type, url)
    if mime_type in sniffing.BINARY_TYPES.values() or not (mime_type or content_type):
        mime_type = sniff(data, None, None)
    return None if mime_type in sniffing.BINARY_TYPES.values() else mime_type


def _read_binary(data: bytes, mime_type: str, settings: Extraction) -> Reading:
    if mime_type == sniffing.PDF:
        from asynccrawl.extraction.pdf.reader import read_pdf

        return read_pdf(data, settings.max_inflated_bytes, settings.ocr)
    from asynccrawl.extraction.office.reader import read_office

    return read_office(data, mime_type, settings.max_inflated_bytes)


def _read_text(text: str, mime_type: str, limit: int) -> Reading:
    from asynccrawl.extraction.text.plain import as_text, read_plain, unfenced

    text = as_text(text)
    if mime_type == sniffing.MARKDOWN:
        from asynccrawl.extraction.text.markdown import read_markdown

        return read_markdown(text)
    if mime_type == sniffing.CSV:
        from asynccrawl.extraction.text.delimited import read_csv

        return read_csv(unfenced(text), limit)
    if mime_type == sniffing.JSON:
        from asynccrawl.extraction.text.json_values import read_json

        return read_json(unfenced(text), limit)
    return read_plain(text)
