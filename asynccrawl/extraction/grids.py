"""Finds the table in a sheet of cells: the lines above it, its header, and the columns in use."""

import re
from collections.abc import Iterable
from statistics import median_high

from asynccrawl.errors import NodeError
from asynccrawl.extraction.blocks import Block
from asynccrawl.extraction.tables import table_block
from asynccrawl.model import Reason

Row = dict[int, str]
"""The cells that hold something, by column, so that a sheet costs what it holds and not what it spans."""

_DATE = re.compile(r"\d+\W\w+\W\d+")
_LONGEST_PREAMBLE = 20
_WIDEST_HEADER = 600


class Budget:
    """Counts the characters that a file yields. A small one can refer to one long string a million times."""

    def __init__(self, limit: int) -> None:
        self._limit = self._left = limit

    def spend(self, amount: int) -> None:
        self._left -= amount
        if self._left < 0:
            raise NodeError(
                Reason.TOO_LARGE, f"it inflates past the limit of {self._limit:,} bytes (max_inflated_bytes)"
            )


def filled(cells: Iterable[str]) -> Row:
    return {column: text for column, cell in enumerate(cells) if (text := cell.strip())}


def split_preamble(rows: list[Row]) -> tuple[list[str], list[Row]]:
    """Return the titles and notes that stand above the header, and the rows from the header on."""
    if not (widths := [len(row) for row in rows[:200] if len(row) > 1]):
        return [], rows
    usual = median_high(widths)
    for index, row in enumerate(rows[:_LONGEST_PREAMBLE]):
        below = rows[index + 1] if index + 1 < len(rows) else {}
        lacks_corner = len(below) == usual and list(row) == list(below)[1:]
        if lacks_corner or (len(row) > usual / 2 and not (len(below) == usual and _is_field(row, below))):
            return [" ".join(above.values()) for above in rows[:index]], rows[index:]
    return [], rows


def _is_field(row: Row, below: Row) -> bool:
    """Whether a row is a label and a value, such as a date, above a wider row of names."""
    if len(row) != 2 or len(below) < 3 or any(map(str.isdigit, "".join(below.values()))):
        return False
    label, value = row.values()
    return (label.endswith(":") and not value.endswith(":")) or bool(_DATE.fullmatch(value))


def grid_block(rows: list[Row], budget: Budget) -> Block:
    """Write rows under the column names in the first: as a table or, if that would be mostly header or gaps, a list."""
    columns = sorted(set().union(*rows))
    if len(columns) <= 1 and (len(rows) == 1 or any(len(text) > 100 for row in rows for text in row.values())):
        return Block("text", "\n".join(text for row in rows for text in row.values()))
    header = rows[0]
    sparse = len(columns) * len(rows) > 8 * sum(map(len, rows))
    if len(rows) == 1 or not (sparse or sum(len(name) + 7 for name in header.values()) > _WIDEST_HEADER):
        return table_block([[row.get(column, "") for column in columns] for row in rows], 1)
    lines = []
    for row in rows[1:]:
        budget.spend(sum(len(header.get(column, "")) for column in row))
        lines.append([f"{header[column]}: {text}" if column in header else text for column, text in row.items()])
    used = set().union(*rows[1:])
    if unused := [name for column, name in header.items() if column not in used]:
        lines.insert(0, unused)
    return Block("list", "\n".join("- " + " ".join("; ".join(line).split()) for line in lines))
