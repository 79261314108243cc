"""Spells out what Word shows in the Symbol and Wingdings fonts, in which `m` is a µ and `ü` a tick."""

from string import ascii_letters

from lxml.etree import _Element as Element

_PRIVATE = 0xF000  # the same codes also stand in the private use area
_FONTS = {
    "Symbol": (
        ascii_letters + "\xa3\xa5\xac\xad\xae\xaf\xb3\xb4\xb7\xb8\xb9\xbb\xd2\xd3\xd4\xd6",
        "αβχδεφγηιϕκλμνοπθρστυϖωξψζΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖ≤∞←↑→↓≥×•÷≠≈®©™√",
    ),
    "Wingdings": ("JLo\xa8\xdf\xe0\xe7\xe8\xfb\xfc\xfd\xfe", "☺☹☐☐←→←→✗✓☒☑"),
}
_TABLES = {
    font: {code + _PRIVATE: chr(code) for code in range(32, 256)}
    | {ord(code) + shift: sign for code, sign in zip(*codes, strict=True) for shift in (0, _PRIVATE)}
    for font, codes in _FONTS.items()
}


def has_symbols(content: bytes) -> bool:
    return any(f'="{font}"'.encode() in content for font in _FONTS)


def write_symbols(root: Element) -> None:
    word = root.tag[: root.tag.find("}") + 1]
    for fonts in root.iter(word + "rFonts"):
        if (table := _TABLES.get(fonts.get(word + "ascii"))) and (run := fonts.getparent().getparent()) is not None:
            for text in run.iterchildren(word + "t"):
                text.text = (text.text or "").translate(table)
    for symbol in list(root.iter(word + "sym")):
        if table := _TABLES.get(symbol.get(word + "font")):
            symbol.tag, symbol.text = word + "t", chr(int(symbol.get(word + "char", "20"), 16)).translate(table)
            symbol.attrib.clear()
