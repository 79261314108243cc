"""Turns a worksheet's cells into blocks, the same for both Excel formats."""

import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator

from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.grids import Budget, Row, grid_block, split_preamble
from asynccrawl.extraction.tiers import fold_header

Merge = tuple[int, int, int, int]
"""A merged range's first and last row, and its first and last column."""

_STOCK_NAME = re.compile(
    r"(sheet|feuil|feuille|tabelle|hoja|foglio|blad|planilha|arkusz|ark|лист|工作表|シート) ?\d*", re.I
)
_DIGIT = re.compile(r"\d")


def sheet_blocks(name: str, rows: dict[int, Row], merges: Iterable[Merge], budget: Budget) -> list[Block]:
    """Return a sheet's tables, under its name if somebody chose one."""
    if not rows:
        return []
    numbers = sorted(rows)
    reaches: dict[int, dict[int, tuple[int, bool]]] = {}
    for first, last, column, last_column in merges:
        if text := rows.get(first, {}).get(column):
            reaches.setdefault(first, {})[column] = last_column, last > first
            for number in numbers[bisect_left(numbers, first + 1) : bisect_left(numbers, last + 1)]:
                budget.spend(len(text) + 8)
                rows[number] = dict(sorted({column: text, **rows[number]}.items()))
    blocks = [Block("heading", "" if _STOCK_NAME.fullmatch(name) else name.strip(), level=1)]
    for region in _regions(numbers, [rows[number] for number in numbers]):
        merged = [reaches.get(number, {}) for number in region]
        above, table = split_preamble(fold_header([rows[number] for number in region], merged))
        blocks += (Block("text", "\n".join(above)), grid_block(table, budget))
    for block in blocks:
        block.sheet = name
    return blocks


def _regions(numbers: list[int], rows: list[Row]) -> Iterator[list[int]]:
    """Part tables that are stacked in one sheet: figures, an empty row, perhaps a caption, names, and figures again."""
    start = 0
    for index in range(2, len(rows) - 1):
        if numbers[index] > numbers[index - 1] + 1 and index > start + 2 and _has_figures(rows[index - 1]):
            names = index + (len(rows[index]) == 1)
            is_header = len(rows[names]) > 1 and not _has_figures(rows[names]) and names + 1 < len(rows)
            if is_header and _has_figures(rows[names + 1]) and rows[names + 1].keys() <= rows[names].keys():
                yield numbers[start:index]
                start = index
    yield numbers[start:]


def _has_figures(row: Row) -> bool:
    return any(_DIGIT.match(text.lstrip("$€£¥(-~")) for text in row.values())
