"""Folds a header of several rows into one, so that each column has its whole name."""

import re
from collections.abc import Mapping, Sequence
from statistics import median_high

from asynccrawl.extraction.grids import Row

Reach = Mapping[int, tuple[int, bool]]
"""For each merged cell that starts in a row, by column: its last column, and whether it goes on into the next row."""

_FIGURE = re.compile(r"[$€£¥(-]*\d[\d\W]*")
_YEAR = re.compile(r"(19|20)\d\d([-–/]\d\d(\d\d)?)?")
_LOWEST_HEADER = 20


def fold_header(rows: list[Row], merges: Sequence[Reach] = ()) -> list[Row]:
    """Return the rows with each upper tier of the header joined to the names under it. `merges` goes with `rows`."""
    usual = median_high([len(row) for row in rows[:200] if len(row) > 1] or [0])
    first = min((min(row) for row in rows[:200] if row), default=0)
    rows, folded = rows.copy(), set()
    above: Row = {}
    for index, row in enumerate(rows[: min(_LOWEST_HEADER, len(rows) - 1)]):
        below, reach = rows[index + 1], merges[index] if merges else {}
        is_tier = set(row) != {first} and _are_names(row) and _is_tier(row, below, rows[index + 2 : index + 4], reach)
        named = _spread(row, set().union(*rows[index + 1 : index + 4]), reach) if is_tier else row
        named = {column: _full_name(above.get(column), named.get(column)) for column in sorted({*above, *named})}
        if is_tier:
            above = named
            folded.add(index)
        elif above or len(row) > usual / 2:
            rows[index], above = named, {}
            break
    if above:
        folded.clear()
    return [row for index, row in enumerate(rows) if index not in folded] if folded else rows


def _is_tier(row: Row, below: Row, further: list[Row], reach: Reach) -> bool:
    if not _are_names(below):
        return False
    if reach:
        groups = any(last > column and last in below for column, (last, _) in reach.items())
        return groups or (any(goes_on for _, goes_on in reach.values()) and not all(map(_are_names, further)))
    # With no merged cells to go by, the names below must fill the gaps, and repeat or leave a gap of their own.
    fills = any(column > min(row) and column not in row for column in below)
    repeats = len(set(below.values())) < len(below) or min(row) < min(below)
    return fills and repeats and len(row) > 1 and not all(map(_are_names, further))


def _spread(row: Row, below: set[int], reach: Reach) -> Row:
    """Repeat each name over the columns that it stands for."""
    spread, start = dict(row), None
    for column in sorted({*row, *below}):
        if column in row:
            start = column
        elif start is not None and (column <= reach.get(start, (start,))[0] if reach else start in below):
            spread[column] = row[start]
    return spread


def _full_name(group: str | None, name: str | None) -> str:
    return f"{group} {name}" if group and name and not group.endswith(name) else group or name or ""


def _are_names(row: Row) -> bool:
    return not any(_FIGURE.fullmatch(text) and not _YEAR.fullmatch(text) for text in row.values())
