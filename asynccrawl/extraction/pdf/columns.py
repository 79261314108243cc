"""Cuts a page into regions, in reading order, that each hold one column of text."""

from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter

from asynccrawl.extraction.pdf.geometry import Phrase, Rule, Table
from asynccrawl.extraction.pdf.spelling import reads_leftward

Item = Phrase | Table

# The characters in a line of running text, and the lines of it that make a column.
_LONG = 24
_FEWEST_LINES = 3
_DEEPEST = 12
_GUTTERS_TRIED = 6


def regions(items: list[Item], rules: list[Rule], depth: int = 0) -> Iterator[list[Item]]:
    gutters = _gutters(items) if depth < _DEEPEST else ()
    bands = (band for gutter in gutters for band in _bands(items, rules, gutter))
    best = max((band for band in bands if _are_columns(*band)), key=lambda band: sum(map(len, band)), default=None)
    if best is None:
        yield items
        return
    left, right = best
    heights = [item.baseline for item in (*left, *right)]
    top, bottom = min(heights), max(heights)
    if reads_leftward("".join(item.words[0].text for item in right if isinstance(item, Phrase))):
        left, right = right, left
    above, below = [item for item in items if item.baseline < top], [item for item in items if item.baseline > bottom]
    for part in filter(None, (above, left, right, below)):
        yield from regions(part, rules, depth + 1)


def _gutters(items: list[Item]) -> set[float]:
    """Return where a gutter may lie: beside an edge that several long lines share, with text beyond it."""
    lines = [item for item in items if isinstance(item, Phrase) and item.length >= _LONG]
    if len(lines) < _FEWEST_LINES:
        return set()
    first_end, last_start = min(item.right for item in items), max(item.left for item in items)
    edges = Counter(round(line.left) - 3 for line in lines) + Counter(round(line.right) + 3 for line in lines)
    shared = [edge for edge, count in edges.most_common() if count > 1 and first_end < edge < last_start]
    return set(shared[:_GUTTERS_TRIED])


def _bands(items: list[Item], rules: list[Rule], gutter: float) -> Iterator[tuple[list[Item], list[Item]]]:
    """Yield what lies left and right of a gutter, in each stretch where nothing crosses it."""
    crossings = [item.baseline for item in items if item.left < gutter < item.right]
    crossings = sorted(crossings + [rule.at for rule in rules if rule.start + 20 < gutter < rule.end - 20])
    bands: dict[int, tuple[list[Item], list[Item]]] = {}
    for item in items:
        at = bisect(crossings, item.baseline - 1)
        if at == bisect(crossings, item.baseline + 1):
            bands.setdefault(at, ([], []))[item.left >= gutter].append(item)
    for left, right in bands.values():
        if left and right and len(left) + len(right) > _FEWEST_LINES:
            yield _without_strays(left, right)


def _without_strays(left: list[Item], right: list[Item]) -> tuple[list[Item], list[Item]]:
    """Where two long runs were drawn one beside the other, leave out what stands above and below them."""
    pair = max(pairwise(_runs(left, right)), key=_side_by_side)
    is_most = 3 * sum(map(len, pair)) >= 2 * (len(left) + len(right))
    if _side_by_side(pair) < (_FEWEST_LINES if is_most else 8):
        return left, right
    heights = [item.baseline for run in pair for item in run]
    top, bottom = min(heights) - 2, max(heights) + 2
    return [item for item in left if top < item.baseline < bottom], [
        item for item in right if top < item.baseline < bottom
    ]


def _side_by_side(runs: tuple[list[Item], list[Item]]) -> int:
    """Count the lines of two runs that are level with the other run, in the one that has fewer."""
    top = max(min(item.baseline for item in run) for run in runs) - 2
    bottom = min(max(item.baseline for item in run) for run in runs) + 2
    return min(sum(top < item.baseline < bottom for item in run) for run in runs)


def _runs(left: list[Item], right: list[Item]) -> list[list[Item]]:
    """Return the items in the order of drawing, cut wherever that changes sides."""
    edge = min(item.left for item in right)
    drawn = sorted(left + right, key=attrgetter("order"))
    return [list(run) for _, run in groupby(drawn, key=lambda item: item.left < edge)]


def _are_columns(left: list[Item], right: list[Item]) -> bool:
    """Tell columns of text from the columns of a table, which is read across."""
    prose = _is_prose(left), _is_prose(right)
    if not any(prose):
        return False
    switches = len(_runs(left, right)) - 1
    if all(prose):
        # A table is drawn cell by cell: it changes sides after every few lines, where a gap runs across both.
        return switches <= 3 or switches > 0.7 * min(len(left), len(right)) * 2 or _shared_gaps(left + right) < 2
    text, other = (left, right) if prose[0] else (right, left)
    baselines = {round(item.baseline) for item in text}
    level = sum(round(item.baseline) in baselines for item in other)
    return (switches <= 3 and _runs_on(text)) or (level < 0.3 * len(other) and switches < len(other) / 2)


def _is_prose(items: list[Item]) -> bool:
    lengths = [item.length for item in items if isinstance(item, Phrase)]
    long = [length for length in lengths if length >= _LONG]
    return len(long) >= _FEWEST_LINES and sum(long) > 0.7 * sum(lengths)


def _runs_on(items: list[Item]) -> bool:
    """Whether sentences go on from line to line, as the labels of rows do not."""
    starts = [item.words[0].text[0] for item in items if isinstance(item, Phrase)]
    return sum(letter.isalpha() and not letter.isupper() for letter in starts) > len(starts) / 4


def _shared_gaps(items: list[Item]) -> int:
    phrases = sorted((item for item in items if isinstance(item, Phrase)), key=attrgetter("baseline"))
    return sum(below.baseline - above.baseline > 1.5 * below.size for above, below in pairwise(phrases))
