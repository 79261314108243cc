"""Marks the struck-out text of an OpenDocument workbook, which the library that reads it does not report."""

import re

from lxml import etree
from lxml.etree import _Element as Element

from asynccrawl.extraction.office.containers import parsed
from asynccrawl.extraction.office.styles import STYLE, TABLE, TEXT, odf_settings

STRUCK = "\ufdd0"
"""Stands on both sides of such text. Unicode keeps it for a program's own use."""

_STRIKES = re.compile(rb"""line-through-(?:style|type)=["'](?!none)""")
_LINES = f"{STYLE}text-line-through-style", f"{STYLE}text-line-through-type"
_MOST_COLUMNS = 16_384


def with_strikes(content: bytes, style_sheet: bytes) -> bytes:
    if not _STRIKES.search(content) and not _STRIKES.search(style_sheet):
        return content
    strikes = odf_settings(root := parsed(content), parsed(style_sheet), _strikes)

    def mark(element: Element, is_struck: bool) -> None:
        is_struck = own if (own := strikes.get(("text", element.get(f"{TEXT}style-name")))) is not None else is_struck
        if is_struck and element.text:
            element.text = STRUCK + element.text + STRUCK
        for child in element:
            mark(child, is_struck)
            if is_struck and child.tail:
                child.tail = STRUCK + child.tail + STRUCK

    for table in root.iter(f"{TABLE}table"):
        defaults: list[str | None] = []
        for column in table.iter(f"{TABLE}table-column"):
            defaults += [_default_style(column)] * min(_width(column), _MOST_COLUMNS - len(defaults))
        for row in table.iter(f"{TABLE}table-row"):
            at = 0
            for cell in row:
                style = cell.get(f"{TABLE}style-name") or _default_style(row) or next(iter(defaults[at : at + 1]), None)
                for paragraph in cell.iterchildren(f"{TEXT}p"):
                    mark(paragraph, bool(strikes.get(("table-cell", style))))
                at += _width(cell)
    return bytes(etree.tostring(root, encoding="utf-8"))


def _strikes(style: Element) -> bool | None:
    lines = [line for each in style for key in _LINES if (line := each.get(key))]
    return "none" not in lines if lines else None


def _default_style(element: Element) -> str | None:
    name: str | None = element.get(f"{TABLE}default-cell-style-name")
    return name


def _width(element: Element) -> int:
    return int(element.get(f"{TABLE}number-columns-repeated") or 1)
