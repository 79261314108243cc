"""Moves spans along with their text."""

from collections.abc import Iterable, Sequence
from operator import attrgetter

from asynccrawl.markdown.spans import Span, SpanKind

_start = attrgetter("start")


class Mark:
    """A span in the making. Compiled, it is far cheaper to make and to move than a `Span`."""

    kind: SpanKind
    start: int
    end: int
    target: str
    alt: str
    link: str


def new_mark(kind: SpanKind, start: int, end: int, target: str) -> Mark:
    mark: Mark = Mark.__new__(Mark)  # compiled, this calls nothing in Python
    mark.kind, mark.start, mark.end, mark.target, mark.alt, mark.link = kind, start, end, target, "", ""
    return mark


def copy_at(mark: Mark, start: int, end: int) -> Mark:
    copy = new_mark(mark.kind, start, end, mark.target)
    copy.alt, copy.link = mark.alt, mark.link
    return copy


def as_marks(spans: Iterable[Span]) -> list[Mark]:
    marks: list[Mark] = []
    for span in spans:
        mark = new_mark(span.kind, span.start, span.end, str(span.target))
        mark.alt, mark.link = str(span.alt), str(span.link)
        marks.append(mark)
    return marks


def as_spans(marks: list[Mark]) -> list[Span]:
    spans: list[Span] = []
    add_spans(spans, marks, 0)
    return spans


def add_spans(spans: list[Span], marks: list[Mark], shift: int) -> None:
    for mark in marks:
        spans.append(Span(mark.start + shift, mark.end + shift, mark.kind, mark.target, mark.alt, mark.link))


def move_to(target: list[Mark], marks: list[Mark], shift: int) -> None:
    """Shift marks, and add them to others."""
    for mark in marks:
        mark.start += shift
        mark.end += shift
        target.append(mark)


def in_order(marks: list[Mark]) -> list[Mark]:
    """By their starts. Most lists are already, which compiled code sees far sooner than `sorted` does."""
    for at in range(1, len(marks)):
        if marks[at].start < marks[at - 1].start:
            return sorted(marks, key=_start)
    return marks


def cut(spans: Iterable[Span], ranges: Sequence[tuple[int, int]]) -> list[list[Span]]:
    """Share spans among ascending ranges of their text, with offsets from the start of each range.

    A span with no width goes to the last range that starts at or before it.
    """
    return [as_spans(share) for share in cut_marks(as_marks(spans), ranges)]


def cut_marks(marks: list[Mark], ranges: Sequence[tuple[int, int]]) -> list[list[Mark]]:
    shares: list[list[Mark]] = [[] for _ in ranges]
    index, count = -1, len(ranges)
    low: int = 0
    high: int = 0
    following: int = 0  # where the next range starts
    ordered: list[Mark] = in_order(marks) if count else []
    for mark in ordered:
        while index < 0 or (index + 1 < count and following <= mark.start):
            index += 1
            low, high = ranges[index]
            following = ranges[index + 1][0] if index + 1 < count else 0
        _share(mark, low, high, shares[index])
        later = index + 1
        while later < count and following < mark.end and ranges[later][0] < mark.end:
            _share(mark, ranges[later][0], ranges[later][1], shares[later])
            later += 1
    return shares


def _share(mark: Mark, low: int, high: int, share: list[Mark]) -> None:
    left, right = min(max(mark.start, low), high), max(min(mark.end, high), low)
    if left < right or mark.start == mark.end:
        share.append(copy_at(mark, left - low, right - low))
