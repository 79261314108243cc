"""Writes into a DOCX file what office-oxide would lose: its automatic numbers, equations and symbols.

A number or an equation becomes a run of plain text, in a font whose name says what it is.
"""

import re
from copy import copy
from functools import lru_cache
from html import escape
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from asynccrawl.extraction.office.containers import parsed
from asynccrawl.extraction.office.equations import tex
from asynccrawl.extraction.office.hidden import drop_hidden_by_style
from asynccrawl.extraction.office.numbering import Numbering
from asynccrawl.extraction.office.styles import word_styles
from asynccrawl.extraction.office.symbols import has_symbols, write_symbols

NUMBER_FONT = "asynccrawl number"
MATH_FONT = "asynccrawl math"

_TEXT_PART = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")


def spelled_out(archive: ZipFile) -> dict[str, bytes]:
    """Return the parts that have changed, by name."""
    names = archive.namelist()
    style_sheet = archive.read("word/styles.xml") if "word/styles.xml" in names else b""
    hides, changed = b"vanish" in style_sheet, {}
    for name in filter(_TEXT_PART.fullmatch, names):
        content = archive.read(name)
        numbered = "word/numbering.xml" in names and (b"numId" in content or b"numId" in style_sheet)
        symbols = has_symbols(content)
        if numbered or hides or symbols or b"oMath" in content:
            root, styles = parsed(content), word_styles(parsed(style_sheet))
            if numbered:
                _write_numbers(root, Numbering(parsed(archive.read("word/numbering.xml")), styles))
            _write_equations(root)
            if symbols:
                write_symbols(root)
            if hides:
                drop_hidden_by_style(root, styles)
            changed[name] = etree.tostring(root, encoding="utf-8")
    return changed


def _write_numbers(root: Element, numbering: Numbering) -> None:
    # A text box comes twice, the second time for older programs. A deleted paragraph has no number either.
    uncounted = {each for fallback in root.iter("{*}Fallback") for each in fallback.iter("{*}pPr")}
    uncounted |= {each.getparent().getparent() for each in root.iter("{*}del")}
    for properties, place in numbering.paragraphs(root):
        if properties in uncounted or not (number := numbering.next(place)):
            continue
        properties.addnext(_run(root, number + " ", NUMBER_FONT))
        if place.is_heading:  # or the library takes it for a list's item
            etree.strip_elements(properties, "{*}numPr")
            properties.append(copy(_unnumbered(root.tag)))


def _write_equations(root: Element) -> None:
    for equation in list(root.iter("{*}oMath")):
        parent = equation.getparent()
        displayed = parent.tag.endswith("}oMathPara")
        (parent if displayed else equation).addprevious(_run(root, tex(equation) + " " * displayed, MATH_FONT))
    etree.strip_elements(root, "{*}oMathPara", "{*}oMath", with_tail=False)


def _run(root: Element, text: str, font: str) -> Element:
    run = copy(_blank_run(root.tag, font))
    run[1].text = text
    return run


@lru_cache(maxsize=8)
def _blank_run(root: str, font: str) -> Element:
    return _element(root, "r", f'<w:rPr><w:rFonts w:ascii="{font}"/></w:rPr><w:t xml:space="preserve"/>')


@lru_cache(maxsize=8)
def _unnumbered(root: str) -> Element:
    return _element(root, "numPr", '<w:numId w:val="0"/>')


def _element(root: str, name: str, content: str) -> Element:
    """Make an element in the namespace of the root's tag."""
    space = escape(etree.QName(root).namespace)
    return etree.fromstring(f'<w:{name} xmlns:w="{space}">{content}</w:{name}>')
