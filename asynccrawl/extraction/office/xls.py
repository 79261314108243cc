"""Reads the workbooks of Excel 2003 and earlier."""

from io import StringIO
from itertools import compress
from typing import Any

import xlrd

from asynccrawl.extraction.blocks import Reading
from asynccrawl.extraction.grids import Budget, Row
from asynccrawl.extraction.office.number_formats import BUILT_IN, display
from asynccrawl.extraction.office.sheets import sheet_blocks


def read_xls(data: bytes, limit: int) -> Reading:
    budget, blocks = Budget(limit), []
    with xlrd.open_workbook(
        file_contents=data, logfile=StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
    ) as book:
        custom = {key: each.format_str for key, each in book.format_map.items() if each.format_str}
        codes = [BUILT_IN.get(style.format_key) or custom.get(style.format_key, "General") for style in book.xf_list]
        for index in range(book.nsheets):
            sheet = book.sheet_by_index(index)
            if not sheet.visibility:
                merges = [(top, below - 1, left, beyond - 1) for top, below, left, beyond in sheet.merged_cells]
                blocks += sheet_blocks(sheet.name, _rows(sheet, codes, budget), merges, budget)
            book.unload_sheet(index)
    return Reading(blocks)


def _rows(sheet: Any, codes: list[str], budget: Budget) -> dict[int, Row]:
    rows: dict[int, Row] = {}
    for number in range(sheet.nrows):
        kinds = sheet.row_types(number)
        for column in compress(range(len(kinds)), kinds):
            value = sheet.cell_value(number, column)
            if kinds[column] in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE):
                value = display(value, codes[sheet.cell_xf_index(number, column)], bool(sheet.book.datemode))
            elif kinds[column] == xlrd.XL_CELL_BOOLEAN:
                value = "TRUE" if value else "FALSE"
            elif kinds[column] == xlrd.XL_CELL_ERROR:
                value = xlrd.error_text_from_code.get(value, "")
            if text := value.strip():
                budget.spend(len(text))
                rows.setdefault(number, {})[column] = text
    return rows
