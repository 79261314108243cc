"""Reads the workbooks of Excel 2003 and earlier."""

from io import StringIO
from itertools import compress
from typing import Any

import xlrd

from asynccrawl.extraction.blocks import Reading
from asynccrawl.extraction.grids import Budget, Row
from asynccrawl.extraction.office.number_formats import BUILT_IN, display
from asynccrawl.extraction.office.runs import Run, join_runs
from asynccrawl.extraction.office.sheets import sheet_blocks
from asynccrawl.extraction.styled import strip


def read_xls(data: bytes, limit: int) -> Reading:
    budget, blocks = Budget(limit), []
    with xlrd.open_workbook(
        file_contents=data, logfile=StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
    ) as book:
        custom = {key: each.format_str for key, each in book.format_map.items() if each.format_str}
        codes = [BUILT_IN.get(style.format_key) or custom.get(style.format_key, "General") for style in book.xf_list]
        fonts = [book.font_list[style.font_index] for style in book.xf_list]
        for index in range(book.nsheets):
            sheet = book.sheet_by_index(index)
            if not sheet.visibility:
                merges = [(top, below - 1, left, beyond - 1) for top, below, left, beyond in sheet.merged_cells]
                blocks += sheet_blocks(sheet.name, _rows(sheet, codes, fonts, budget), merges, budget)
            book.unload_sheet(index)
    return Reading(blocks)


def _rows(sheet: Any, codes: list[str], fonts: list[Any], budget: Budget) -> dict[int, Row]:
    """`codes` and `fonts` are by a cell's format."""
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
            if (changes := sheet.rich_text_runlist_map.get((number, column), ())) or fonts[style].struck_out:
                value = _rich_text(value, [(0, fonts[style]), *((at, sheet.book.font_list[n]) for at, n in changes)])
            if text := strip(value):
                budget.spend(len(text))
                rows.setdefault(number, {})[column] = text
    return rows


def _rich_text(text: str, fonts: list[tuple[int, Any]]) -> str:
    """Take each font with where it starts, in UTF-16's units."""
    units, ends = text.encode("utf-16-le", "ignore"), [*(2 * at for at, _ in fonts[1:]), None]
    parts = (
        (units[2 * at : end].decode("utf-16-le", "ignore"), font) for (at, font), end in zip(fonts, ends, strict=True)
    )
    return join_runs(
        Run(part, strike=bool(font.struck_out), raised=font.escapement == 1) for part, font in parts if part
    )
