"""Taking a template's blocks out of a page's paragraphs, and putting them back.

The paragraphs are edited and not packed anew, so that a stored page gives the same result as one that was just parsed.
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import msgspec

from asynccrawl.extraction.paragraphs import checksum, paragraph_id
from asynccrawl.extraction.template.outline import (
    HEADING,
    MIDDLE,
    Outline,
    checksum_in,
    frame_of,
    indexes,
    length_of,
    numbers,
)
from asynccrawl.markdown.offsets import cut
from asynccrawl.markdown.spans import Span
from asynccrawl.model import Document, Paragraph

_Range = tuple[int, int]
_Undo = int | tuple[int, str, tuple[str, ...], tuple[Span, ...]] | Paragraph
"""A paragraph's index in the trimmed document; that, its id, its headings and the spans it lost; or all of it."""
_decode_undo = msgspec.json.Decoder(list[_Undo]).decode


class Trim(NamedTuple):
    """The template, as it applies to one page. Both hold marks."""

    shared: Collection[int] = ()
    spared: Collection[int] = ()
    """Those that this page keeps for the whole site, or that the user wants."""


def trim(whole: Document, outline: Outline, template: Trim) -> tuple[Document, Outline]:
    if not (template.shared or outline.shared):
        return whole, outline
    marks, traits = numbers(outline.marks), numbers(outline.traits)
    frame = frame_of(traits, shared := indexes(outline.marks, template.shared))
    dropped = bytes([at for at in frame if marks[at] not in template.spared])
    outline = Outline(outline.marks, outline.traits, outline.doubts, shared, frame, dropped)
    if not dropped:
        return whole, outline
    ranges: dict[int, list[_Range]] = {}
    for at in dropped:
        for index, start, end in _locate(whole.paragraphs, marks, traits, at):
            ranges.setdefault(index, []).append((start, end))
    headings = {checksum_in(marks[at]) for at in dropped if traits[at] & HEADING}
    paragraphs = _renumbered(list(_without(whole.paragraphs, ranges, headings)), whole.paragraphs)
    return whole.replace(paragraphs=tuple(paragraphs)), outline.replace(undo=_undo(whole.paragraphs, paragraphs))


def untrim(document: Document, outline: Outline) -> Document:
    if not outline.undo:
        return document
    return document.replace(paragraphs=tuple(_undone(each, document.paragraphs) for each in _decode_undo(outline.undo)))


def _undo(before: Sequence[Paragraph], after: Sequence[Paragraph]) -> bytes:
    """A dropped heading changes every paragraph under it, so for those only the difference is kept."""
    places = {each.text: index for index, each in enumerate(after)}
    entries: list[_Undo] = []
    for each in before:
        if (index := places.get(each.text)) is None:
            entries.append(each)
        elif after[index] == each:
            entries.append(index)
        else:
            spans = each.spans or ()
            entry = index, each.id, each.headings, spans[: len(spans) - len(after[index].spans or ())]
            entries.append(entry if _undone(entry, after) == each else each)
    return msgspec.json.encode(entries)


def _undone(entry: _Undo, paragraphs: Sequence[Paragraph]) -> Paragraph:
    if not isinstance(entry, tuple):
        return paragraphs[entry] if isinstance(entry, int) else entry
    index, old_id, headings, spans = entry
    return paragraphs[index].replace(id=old_id, headings=headings, spans=spans + (paragraphs[index].spans or ()))


def text_of(whole: Document, outline: Outline, mark: int) -> str:
    """The text of one of a page's blocks."""
    marks = numbers(outline.marks)
    parts = _locate(whole.paragraphs, marks, numbers(outline.traits), marks.index(mark))
    headings = (text for each in whole.paragraphs for text in each.headings if checksum(text) == checksum_in(mark))
    return " ".join(whole.paragraphs[index].text[start:end] for index, start, end in parts) or next(headings, "")


def _locate(
    paragraphs: Sequence[Paragraph], marks: Sequence[int], traits: Sequence[int], at: int
) -> list[tuple[int, int, int]]:
    """Return the paragraphs and ranges that a block takes up. Its text may be in the page more than once."""
    wanted, length = checksum_in(marks[at]), length_of(traits[at])
    is_late = any(each & MIDDLE for each in traits[:at])
    nearer = range(at + 1, len(marks)) if is_late else range(at)
    earlier = sum(checksum_in(marks[each]) == wanted and not traits[each] & HEADING for each in nearer)
    for text, parts in _blocks(paragraphs, backwards=is_late):
        if len(text) == length and checksum(text) == wanted and (earlier := earlier - 1) < 0:
            return parts
    return []


def _blocks(paragraphs: Sequence[Paragraph], *, backwards: bool) -> Iterator[tuple[str, list[tuple[int, int, int]]]]:
    """Yield each block's text and where it is, with one that was split made whole."""
    text, parts = "", list[tuple[int, int, int]]()
    for index in reversed(range(len(paragraphs))) if backwards else range(len(paragraphs)):
        paragraph = paragraphs[index]
        joint = next((span.target for span in paragraph.spans or () if span.kind == "joint"), None)
        pieces, start = [], 0
        for piece in paragraph.text.split("\n\n"):
            pieces.append((piece, (index, start, start + len(piece))))
            start += len(piece) + 2
        for piece, part in reversed(pieces) if backwards else pieces:
            goes_on = joint is not None and not part[1]
            piece = f"{joint}{piece[paragraph.repeated :]}" if goes_on else piece
            if backwards:
                text, parts = piece + text, [part, *parts]
                if not goes_on:
                    yield text, parts
                    text, parts = "", []
            elif goes_on:
                text, parts = text + piece, [*parts, part]
            else:
                yield text, parts
                text, parts = piece, [part]
    yield text, parts


def _without(paragraphs: Sequence[Paragraph], ranges: dict[int, list[_Range]], gone: set[int]) -> Iterator[Paragraph]:
    """`gone` holds the checksums of headings. An edited paragraph is yielded with no id."""
    above: tuple[str, ...] = ()  # the headings of the last one yielded
    owed: list[Span] = []  # the markup of headings is on the first paragraph under them, which may have gone
    for index, paragraph in enumerate(paragraphs):
        headings, spans = paragraph.headings, paragraph.spans
        if index in ranges:
            paragraph = _cut_out(paragraph, sorted(ranges[index]))
        if owed and spans is not None:
            paragraph = paragraph.replace(id="", spans=(*owed, *(paragraph.spans or ())))
        owed = []
        if not paragraph.text:
            after = paragraphs[index + 1].headings if index + 1 < len(paragraphs) else ()
            if after[: len(headings)] == headings:
                shift = sum(len(each) + 1 for each in after[len(headings) :])
                owed = [span.moved(-shift) for span in paragraph.spans or ()]
                continue
            # Headings of the page's own that nothing else shows become text, like any with nothing under them.
            while headings and checksum(headings[-1]) in gone:
                headings = headings[:-1]
            if headings in (above[: len(headings)], after[: len(headings)]):
                continue
            text, place = headings[-1], (paragraph.anchor, paragraph.page, paragraph.sheet, paragraph.start)
            paragraph = Paragraph("", text, headings[:-1], *place, spans=(Span(0, len(text), "heading"),))
        above = headings
        while gone and paragraph.headings and checksum(paragraph.headings[0]) in gone:
            top = -sum(len(each) + 1 for each in paragraph.headings[1:])
            kept = paragraph.spans and tuple(span for span in paragraph.spans if span.start >= top)
            paragraph = paragraph.replace(id="", headings=paragraph.headings[1:], spans=kept)
        yield paragraph


def _cut_out(paragraph: Paragraph, ranges: list[_Range]) -> Paragraph:
    parts: list[tuple[_Range, bool]] = []
    at = 0
    for start, end in (*ranges, (len(paragraph.text) + 2, 0)):
        if start > at:
            parts.append(((at, start - 2), True))
        parts.append(((start, end), False))
        at = end + 2
    parts.pop()
    texts, spans = [], [span for span in paragraph.spans or () if span.start < 0]
    shares = cut((span for span in paragraph.spans or () if span.start >= 0), [each for each, _ in parts])
    at = 0
    for ((start, end), stays), share in zip(parts, shares, strict=True):
        if stays:
            texts.append(paragraph.text[start:end])
            spans += [span.moved(at) for span in share]
            at += end - start + 2
    return paragraph.replace(
        id="",
        text="\n\n".join(texts),
        repeated=paragraph.repeated if parts[0][1] else 0,
        spans=None if paragraph.spans is None else tuple(spans),
    )


def _renumbered(paragraphs: list[Paragraph], before: Sequence[Paragraph]) -> list[Paragraph]:
    """Give the edited paragraphs their ids. Copies are numbered, so those of an edited one get new ids too."""
    kept = set(map(id, paragraphs))
    changed = {each.text for each in before if id(each) not in kept} | {each.text for each in paragraphs if not each.id}
    copies: dict[str, int] = {}
    for index, each in enumerate(paragraphs):
        if each.text in changed and (new := paragraph_id(each.sheet, each.headings, each.text, copies)) != each.id:
            paragraphs[index] = each.replace(id=new)
    return paragraphs
