"""Writes rows of cells as a Markdown table."""

import re
from itertools import zip_longest

from asynccrawl.extraction import styled
from asynccrawl.extraction.blocks import Block

_PIPE = re.compile(r"\|")


def table_block(rows: list[list[str]], header_rows: int) -> Block:
    """Return a table without padding or empty rows. Markdown has one header row, so several merge by column."""
    header = list(rows[0]) if header_rows == 1 and rows else _merged(rows[:header_rows])
    lines = [_line(row) for row in rows[header_rows:] if any(row)]
    if not any(header):
        return Block("table", styled.join(lines, "\n"))
    header += [""] * (max(map(len, rows)) - len(header))
    return Block("table", styled.join([_line(header), "|" + "---|" * len(header), *lines], "\n"), header_lines=2)


def _merged(rows: list[list[str]]) -> list[str]:
    return [styled.join(dict.fromkeys(filter(None, names)), " ") for names in zip_longest(*rows, fillvalue="")]


def _line(cells: list[str]) -> str:
    line = f"| {' | '.join(cells)} |"
    if line.count("|") != len(cells) + 1 or "  " in line or not line.isprintable():
        cells = [styled.substitute(_PIPE, "\\|", styled.collapse(cell)) for cell in cells]
    elif styled.Styled not in map(type, cells):
        return line  # as most are: there is nothing to collapse, escape or mark
    return styled.join(["| ", styled.join(cells, " | "), " |"])
