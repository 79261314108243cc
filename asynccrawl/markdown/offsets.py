"""Moves spans along with their text."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from asynccrawl.markdown.spans import Span

_start = attrgetter("start")


def moved(spans: Iterable[Span], by: int) -> list[Span]:
    if not by:
        return list(spans)
    shifted = []
    for span in spans:
        start: int = span.start
        end: int = span.end
        shifted.append(_placed(span, start + by, end + by, start == end))
    return shifted


def _placed(span: Span, start: int, end: int, may_be_image: bool) -> Span:
    if may_be_image:
        return Span(start, end, span.kind, span.target, span.alt, span.link)
    return Span(start, end, span.kind, span.target)


def cut(spans: Iterable[Span], ranges: Sequence[tuple[int, int]]) -> list[list[Span]]:
    """Share spans among ascending ranges of their text, with offsets from the start of each range.

    A span with no width goes to the last range that starts at or before it.
    """
    shares: list[list[Span]] = [[] for _ in ranges]
    first, count = 0, len(ranges)
    for span in sorted(spans, key=_start) if count else ():
        start: int = span.start
        end: int = span.end
        while first + 1 < count and ranges[first + 1][0] <= start:
            first += 1
        for index in range(first, count):
            low: int = ranges[index][0]
            high: int = ranges[index][1]
            if index > first and low >= end:
                break
            left, right = min(max(start, low), high), max(min(end, high), low)
            if left < right or start == end:
                shares[index].append(_placed(span, left - low, right - low, start == end))
    return shares
