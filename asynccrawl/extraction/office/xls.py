"""Reads the workbooks of Excel 2003 and earlier."""

from io import StringIO
from itertools import compress, pairwise
from typing import Any

import xlrd

from asynccrawl.extraction.blocks import Reading
from asynccrawl.extraction.grids import Budget, Row
from asynccrawl.extraction.office.number_formats import BUILT_IN, display
from asynccrawl.extraction.office.runs import Run, join_runs
from asynccrawl.extraction.office.sheets import sheet_blocks
from asynccrawl.extraction.styled import strip

Font = tuple[bool, bool]
"""Whether it is struck out, and whether it is raised."""
_PLAIN = False, False


def read_xls(data: bytes, limit: int) -> Reading:
    budget, blocks = Budget(limit), []
    with xlrd.open_workbook(
        file_contents=data, logfile=StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
    ) as book:
        custom = {key: each.format_str for key, each in book.format_map.items() if each.format_str}
        codes = [BUILT_IN.get(style.format_key) or custom.get(style.format_key, "General") for style in book.xf_list]
        fonts = {n: (bool(font.struck_out), font.escapement == 1) for n, font in enumerate(book.font_list)}
        struck = {n for n, style in enumerate(book.xf_list) if fonts.get(style.font_index, _PLAIN)[0]}
        for index in range(book.nsheets):
            sheet = book.sheet_by_index(index)
            if not sheet.visibility:
                merges = [(top, below - 1, left, beyond - 1) for top, below, left, beyond in sheet.merged_cells]
                blocks += sheet_blocks(sheet.name, _rows(sheet, codes, struck, fonts, budget), merges, budget)
            book.unload_sheet(index)
    return Reading(blocks)


def _rows(sheet: Any, codes: list[str], struck: set[int], fonts: dict[int, Font], budget: Budget) -> dict[int, Row]:
    """`codes` and `struck` go by a cell's format."""
    rows: dict[int, Row] = {}
    for number in range(sheet.nrows):
        kinds = sheet.row_types(number)
        for column in compress(range(len(kinds)), kinds):
            value, style = sheet.cell_value(number, column), sheet.cell_xf_index(number, column)
            if kinds[column] in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                value = display(value, codes[style], bool(sheet.book.datemode))
            elif kinds[column] == xlrd.XL_CELL_BOOLEAN:
                value = "TRUE" if value else "FALSE"
            elif kinds[column] == xlrd.XL_CELL_ERROR:
                value = xlrd.error_text_from_code.get(value, "")
            if (changes := sheet.rich_text_runlist_map.get((number, column), ())) or style in struck:
                value = _rich_text(
                    value, [(0, (style in struck, False)), *((at, fonts.get(n, _PLAIN)) for at, n in changes)]
                )
            if text := strip(value):
                budget.spend(len(text))
                rows.setdefault(number, {})[column] = text
    return rows


def _rich_text(text: str, fonts: list[tuple[int, Font]]) -> str:
    """Take each font with where it starts, in UTF-16's units."""
    units, runs = text.encode("utf-16-le", "ignore"), []
    for (start, (strike, raised)), (end, _) in pairwise([*fonts, (len(units), _PLAIN)]):
        if part := units[2 * start : 2 * end].decode("utf-16-le", "ignore"):
            runs.append(Run(part, strike=strike, raised=raised))
    return join_runs(runs)
