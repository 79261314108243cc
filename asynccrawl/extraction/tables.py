"""Writes rows of cells as a Markdown table."""

import re
from itertools import zip_longest

from asynccrawl.extraction import styled
from asynccrawl.extraction.blocks import Block, Text, new_block
from asynccrawl.extraction.styled import Styled
from asynccrawl.markdown.offsets import Mark, as_marks, as_spans, move_to

_PIPE = re.compile(r"\|")
_BETWEEN_FIGURES = re.compile(r"(?<=\d)\n+(?=\d)")
_NO_MARKS: list[Mark] = []  # a list for each cell of a long table would set off the garbage collector


class Cell:
    text: str
    marks: list[Mark]


def new_cell(text: str, marks: list[Mark]) -> Cell:
    cell: Cell = Cell.__new__(Cell)
    cell.text, cell.marks = text, marks
    return cell


def table_block(rows: list[list[Text]], header_rows: int) -> Block:
    """Return a table without padding or empty rows. Markdown has one header row, so several merge by column."""
    return table_of_cells([[_cell(text) for text in row] for row in rows], header_rows)


def table_of_cells(rows: list[list[Cell]], header_rows: int) -> Block:
    """The same. The cells' marks become the table's."""
    header: list[Cell] = list(rows[0]) if header_rows == 1 and rows else _merged(rows[:header_rows])
    lines: list[str] = []
    marks: list[Mark] = []
    at = 0
    if _has_text(header):
        for row in rows:
            while len(header) < len(row):
                header.append(new_cell("", []))
        lines += [_line(header, 0, marks), "|" + "---|" * len(header)]
        at = len(lines[0]) + len(lines[1]) + 2
    header_lines = len(lines)
    for row in rows[header_rows:]:
        if _has_text(row):
            lines.append(_line(row, at, marks))
            at += len(lines[-1]) + 1
    block = new_block("table", "\n".join(lines), marks)
    block.header_lines = header_lines
    return block


def on_one_line(text: Text) -> Text:
    """Two figures, one above the other, must not read as one with a thousands separator."""
    return styled.collapse(styled.substitute(_BETWEEN_FIGURES, "; ", text) if "\n" in text else text)


def _cell(text: Text) -> Cell:
    return new_cell(str(text), as_marks(text.spans) if isinstance(text, Styled) else _NO_MARKS)


def _styled(cell: Cell) -> Text:
    return Styled(cell.text, as_spans(cell.marks)) if cell.marks else cell.text


def _has_text(row: list[Cell]) -> bool:
    for cell in row:  # noqa: SIM110 - a generator would not be compiled
        if cell.text:
            return True
    return False


def _merged(rows: list[list[Cell]]) -> list[Cell]:
    columns = zip_longest(*[[_styled(cell) for cell in row] for row in rows], fillvalue="")
    return [_cell(styled.join(dict.fromkeys(filter(None, names)), " ")) for names in columns]


def _line(cells: list[Cell], at: int, marks: list[Mark]) -> str:
    """Return a row's line, which starts at `at`, and add its marks to `marks`."""
    written = ["|"]
    for cell in cells:
        if _needs_care(cell.text):
            cell = _cell(styled.substitute(_PIPE, "\\|", on_one_line(_styled(cell))))
        move_to(marks, cell.marks, at + 2)
        written.append(cell.text)
        written.append("|")
        at += len(cell.text) + 3
    return " ".join(written)


def _needs_care(cell: str) -> bool:
    """Whether a cell has a bar to escape, or white space to collapse."""
    was_space: bool = True
    is_doubled: bool = False
    for character in cell:
        if not " " <= character < "|" and (character == "|" or character.isspace()):
            return True
        is_space: bool = character == " "
        is_doubled |= is_space & was_space  # no branch, which would be mispredicted at every word
        was_space = is_space
    return is_doubled or (was_space and len(cell) > 0)
