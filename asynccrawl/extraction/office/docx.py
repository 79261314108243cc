"""Writes into a DOCX file what office-oxide would lose: its automatic numbers, and the shape of its equations.

Each becomes a run of plain text, in a font whose name says what it is.
"""

import re
from zipfile import ZipFile

from lxml import etree
from lxml.etree import _Element as Element

from asynccrawl.extraction.office.containers import parsed
from asynccrawl.extraction.office.equations import tex
from asynccrawl.extraction.office.hidden import drop_hidden_by_style
from asynccrawl.extraction.office.numbering import Numbering

NUMBER_FONT = "asynccrawl number"
MATH_FONT = "asynccrawl math"

_TEXT_PART = re.compile(r"word/(document\d*|footnotes|endnotes)\.xml")


def spelled_out(archive: ZipFile) -> dict[str, bytes]:
    """Return the parts that have changed, by name."""
    names = archive.namelist()
    numbered = "word/numbering.xml" in names
    hides = "word/styles.xml" in names and b"vanish" in archive.read("word/styles.xml")
    changed = {}
    for name in filter(_TEXT_PART.fullmatch, names):
        if numbered or hides or b"oMath" in archive.read(name):
            root, styles = parsed(archive, name), parsed(archive, "word/styles.xml")
            if numbered:
                _write_numbers(root, Numbering(parsed(archive, "word/numbering.xml"), styles))
            _write_equations(root)
            if hides:
                drop_hidden_by_style(root, styles)
            changed[name] = etree.tostring(root, encoding="utf-8")
    return changed


def _write_numbers(root: Element, numbering: Numbering) -> None:
    # A text box comes twice, the second time for older programs. A deleted paragraph has no number either.
    uncounted = {each for fallback in root.iter("{*}Fallback") for each in fallback.iter("{*}pPr")}
    uncounted |= {each.getparent().getparent() for each in root.iter("{*}del")}
    for properties in root.findall(".//{*}p/{*}pPr"):
        if properties in uncounted or not (number := numbering.next(place := numbering.place(properties))):
            continue
        properties.addnext(_run(root, number + " ", NUMBER_FONT))
        if place.is_heading:  # or the library takes it for a list's item
            etree.strip_elements(properties, "{*}numPr")
            _add(_add(properties, "numPr"), "numId", val="0")


def _write_equations(root: Element) -> None:
    for equation in list(root.iter("{*}oMath")):
        parent = equation.getparent()
        displayed = parent.tag.endswith("}oMathPara")
        (parent if displayed else equation).addprevious(_run(root, tex(equation) + " " * displayed, MATH_FONT))
    etree.strip_elements(root, "{*}oMathPara", "{*}oMath", with_tail=False)


def _run(root: Element, text: str, font: str) -> Element:
    run = _add(root, "r")  # for the root's namespace; the caller moves it
    _add(_add(run, "rPr"), "rFonts", ascii=font)
    content = _add(run, "t")
    content.text = text
    content.set("{http://www.w3.org/XML/1998/namespace}space", "preserve")
    return run


def _add(parent: Element, name: str, **attributes: str) -> Element:
    space = parent.tag.partition("}")[0] + "}"
    return etree.SubElement(parent, space + name, {space + key: text for key, text in attributes.items()})
