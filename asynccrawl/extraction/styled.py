"""Text that carries its spans, for readers to build blocks and cells from.

The methods of `str` return plain text, so styled text is joined and tidied with the functions here.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from typing import Self

from asynccrawl.markdown.offsets import cut
from asynccrawl.markdown.spans import Span, SpanKind

_ENDS = re.compile(r"\A\s+|(?<!\s)\s+\Z")
_SPACES = re.compile(r"\s{2,}|[^\S ]")


class Styled(str):
    spans: Sequence[Span]

    def __new__(cls, text: str, spans: Sequence[Span] = ()) -> Self:
        styled = super().__new__(cls, text)
        styled.spans = spans
        return styled


def spans_of(text: str) -> Sequence[Span]:
    return text.spans if isinstance(text, Styled) else ()


def marked(kind: SpanKind, text: str, target: str = "") -> str:
    """Mark all of a text. Struck-out text gets its `~~`, and a link around nothing but images goes to those."""
    if not (inner := text.strip()):
        spans = spans_of(text)
        return Styled(text, [Span(s.start, s.end, s.kind, s.target, s.alt, target) for s in spans] if target else spans)
    if kind == "strike":
        before, _, after = text.partition(inner)
        struck = join(["~~", strip(text), "~~"])
        return join([before, Styled(struck, [Span(0, len(struck), kind), *spans_of(struck)]), after])
    return Styled(text, [Span(0, len(text), kind, target), *spans_of(text)])


def join(parts: Iterable[str], separator: str = "") -> str:
    if len(parts := list(parts)) == 1:
        return parts[0]
    spans, at = [], 0
    for part in parts:
        if isinstance(part, Styled):
            spans += [span.moved(at) for span in part.spans]
        at += len(part) + len(separator)
    return Styled(separator.join(parts), spans) if spans else separator.join(parts)


def split(text: str, separator: str) -> list[str]:
    parts = text.split(separator)
    if not (spans := spans_of(text)):
        return parts
    ranges, at = [], 0
    for part in parts:
        ranges.append((at, at + len(part)))
        at += len(part) + len(separator)
    return [Styled(part, own) for part, own in zip(parts, cut(spans, ranges), strict=True)]


def substitute(pattern: re.Pattern[str], replacement: str, text: str) -> str:
    """Replace each match with a fixed string. A span keeps the characters around the matches that it had."""
    if not (spans := spans_of(text)):
        return pattern.sub(replacement.replace("\\", "\\\\"), text)
    if not (matches := [found.span() for found in pattern.finditer(text)]):
        return text
    starts, shifts = [start for start, _ in matches], [0]
    for start, end in matches:
        shifts.append(shifts[-1] + len(replacement) - (end - start))

    def place(offset: int) -> int:
        passed = bisect_left(starts, offset)
        return max(offset, matches[passed - 1][1]) + shifts[passed] if passed else offset

    moved = [span.at(place(span.start), place(span.end)) for span in spans]
    kept = [new for new, old in zip(moved, spans, strict=True) if new.start < new.end or old.start == old.end]
    return Styled(substitute(pattern, replacement, str(text)), kept)


def strip(text: str) -> str:
    if len(plain := text.strip()) == len(text):
        return text
    return substitute(_ENDS, "", text) if spans_of(text) else plain


def collapse(text: str) -> str:
    """Strip the text, and make each run of white space in it one space."""
    if (plain := " ".join(text.split())) == text:
        return text
    return substitute(_SPACES, " ", strip(text)) if spans_of(text) else plain
