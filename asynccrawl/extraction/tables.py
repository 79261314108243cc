"""Writes rows of cells as a Markdown table."""

import re
from collections.abc import Sequence
from itertools import zip_longest

from asynccrawl.extraction import styled
from asynccrawl.extraction.blocks import Block, Text
from asynccrawl.extraction.styled import Styled
from asynccrawl.markdown.offsets import moved
from asynccrawl.markdown.spans import Span

_PIPE = re.compile(r"\|")


def table_block(rows: list[list[Text]], header_rows: int) -> Block:
    """Return a table without padding or empty rows. Markdown has one header row, so several merge by column."""
    header = list(rows[0]) if header_rows == 1 and rows else _merged(rows[:header_rows])
    lines: list[str] = []
    spans: list[Span] = []
    at = 0
    if any(header):
        header += [""] * (max(map(len, rows)) - len(header))
        lines += [_line(header, 0, spans), "|" + "---|" * len(header)]
        at = len(lines[0]) + len(lines[1]) + 2
    header_lines = len(lines)
    for row in rows[header_rows:]:
        if any(row):
            lines.append(_line(row, at, spans))
            at += len(lines[-1]) + 1
    return Block("table", "\n".join(lines), 0, header_lines, spans=spans)


def _merged(rows: list[list[Text]]) -> list[Text]:
    return [styled.join(dict.fromkeys(filter(None, names)), " ") for names in zip_longest(*rows, fillvalue="")]


def _line(cells: Sequence[Text], at: int, spans: list[Span]) -> str:
    """Return a row's line, which starts at `at`, and add its spans to `spans`."""
    written = []
    for cell in cells:
        if _needs_care(str(cell)):
            cell = styled.substitute(_PIPE, "\\|", styled.collapse(cell))
        if isinstance(cell, Styled):
            spans += moved(cell.spans, at + 2)
        written.append(cell)
        at += len(cell) + 3
    return f"| {' | '.join(written)} |"


def _needs_care(cell: str) -> bool:
    """Whether a cell has a bar to escape, or white space to collapse."""
    was_space: bool = True
    for character in cell:
        if " " < character < "|":
            was_space = False
        elif character == "|" or (character.isspace() and (was_space or character != " ")):
            return True
        else:
            was_space = character == " "
    return was_space and len(cell) > 0
