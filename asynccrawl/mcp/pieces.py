"""A document in pieces that fit an assistant's context."""

from collections.abc import Iterator

from asynccrawl.errors import UsageError
from asynccrawl.markdown import structure, writer
from asynccrawl.model import Document, Paragraph
from asynccrawl.search.hits import link

PIECE = 16_000  # characters, or some 4,000 tokens


def piece(document: Document, part: int) -> str:
    """Return one part as Markdown, under a line that says where it is from and whether more follows."""
    parts = list(_parts(document.paragraphs))
    if not 1 <= part <= len(parts):
        raise UsageError(f"part is from 1 to {len(parts)} for this document")
    paragraphs = parts[part - 1]
    head = [f"Title: {one_line(document.title)}", f"URL: {one_line(document.url or document.id)}"]
    if len(parts) > 1:
        start = link(document, paragraphs[0]) if part > 1 else None
        head.append(f"Part {part} of {len(parts)}" + (f", which starts at {start}" if start else ""))
    text = writer.write(structure.of_document(paragraphs)).rstrip() or "It has no text."
    more = [f"The document goes on: call again with part={part + 1}."] if part < len(parts) else []
    return "\n\n".join(["\n".join(head), text, *more])


def one_line(text: str) -> str:
    return " ".join(text.split())[:500]


def _parts(paragraphs: tuple[Paragraph, ...]) -> Iterator[tuple[Paragraph, ...]]:
    """Cut between paragraphs. A part that starts inside a table keeps the header that its first paragraph repeats."""
    start = size = 0
    above: tuple[str, ...] = ()
    for at, paragraph in enumerate(paragraphs):
        marks = sum(len(span.target) + len(span.alt) + len(span.link) + 4 for span in paragraph.spans or ())
        length = len(paragraph.text) + marks + sum(len(each) + 8 for each in paragraph.headings if each not in above)
        if size and size + length > PIECE:
            yield _standing_alone(paragraphs[start:at])
            start, size = at, 0
        size, above = size + length, paragraph.headings
    yield _standing_alone(paragraphs[start:])


def _standing_alone(paragraphs: tuple[Paragraph, ...]) -> tuple[Paragraph, ...]:
    return tuple(each if at else each.replace(repeated=0) for at, each in enumerate(paragraphs))
