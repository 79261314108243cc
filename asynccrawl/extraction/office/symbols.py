"""Spells out what Word shows in the Symbol and Wingdings fonts, in which `m` is a µ and `ü` a tick."""

import re
from string import ascii_letters

from lxml.etree import _Element as Element

_HEX = re.compile("[0-9A-Fa-f]{1,4}")
_PRIVATE = 0xF000  # the same codes also stand in the private use area
_FONTS = {
    "Symbol": (
        ascii_letters + "\xa3\xa5\xac\xad\xae\xaf\xb3\xb4\xb7\xb8\xb9\xbb\xd2\xd3\xd4\xd6\xb0\xb1",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ≤∞←↑→↓≥×•÷≠≈®©™√°±",
    ),
    "Wingdings": ("JLo\xa8\xdf\xe0\xe7\xe8\xfb\xfc\xfd\xfe", "☺☹☐☐←→←→✗✓☒☑"),
}
_TABLES = {
    font: {ord(code) + shift: sign for code, sign in zip(*codes, strict=True) for shift in (0, _PRIVATE)}
    for font, codes in _FONTS.items()
}


def has_symbols(content: bytes) -> bool:
    return any(f'="{font}"'.encode() in content for font in _FONTS)


def write_symbols(root: Element) -> None:
    word = root.tag[: root.tag.find("}") + 1]
    for fonts in root.iter(word + "rFonts"):
        table = None if fonts.get(word + "asciiTheme") else _TABLES.get(fonts.get(word + "ascii"))
        if table and (run := fonts.getparent().getparent()) is not None:
            for text in run.iterchildren(word + "t"):
                text.text = (text.text or "").translate(table)
    for symbol in list(root.iter(word + "sym")):
        code = symbol.get(word + "char", "")
        if _HEX.fullmatch(code) and (sign := _TABLES.get(symbol.get(word + "font"), {}).get(int(code, 16))):
            symbol.tag, symbol.text = word + "t", sign
            symbol.attrib.clear()
