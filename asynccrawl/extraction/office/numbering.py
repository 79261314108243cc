"""Counts Word's automatic numbers. The file holds only the rules, and Word works the numbers out as it shows them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from lxml.etree import _Element as Element

_PLACEHOLDER = re.compile("%([1-9])")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
LONGEST_CHAIN = 20  # of styles that are based on one another
_OF_A_LEVEL = ("{*}start", "{*}numFmt", "{*}lvlText", "{*}pStyle", "{*}lvlRestart", "{*}isLgl")
_PLACING = ("{*}pStyle", "{*}numId", "{*}ilvl", "{*}outlineLvl")


class _Level(NamedTuple):
    start: int = 1
    format: str = "decimal"
    pattern: Sequence[str] = ()
    """Text, with the numbers of the levels that it shows at the odd places."""
    style: str = ""
    restarts_after: int = 9
    """It starts again after any of the levels above this one."""
    legal: bool = False
    """Whether the numbers of higher levels are shown in figures, whatever their own format."""


_Levels = dict[int, _Level]


class Place(NamedTuple):
    list_id: str
    depth: int
    is_heading: bool


def value(element: Element | None, path: str) -> str | None:
    """Return the `val` of the element at a path of local names, in whichever namespace."""
    for name in path.split("/"):
        element = None if element is None else next(element.iterchildren("{*}" + name), None)
    return None if element is None else attribute(element, "val")


def attribute(element: Element, name: str) -> str:
    return str(element.get(element.tag.partition("}")[0] + "}" + name, ""))


class Numbering:
    def __init__(self, numbering: Element, styles: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in styles.iterfind("{*}style")}
        self._abstract = {attribute(each, "abstractNumId"): each for each in numbering.iterfind("{*}abstractNum")}
        self._defining = {style: key for key, each in self._abstract.items() if (style := value(each, "styleLink"))}
        self._numbers = {attribute(each, "numId"): each for each in numbering.iterfind("{*}num")}
        self._lists: dict[str, tuple[str, _Levels]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._places: dict[object, Place] = {}
        # Lists that share a definition share their counts.
        self._counts: dict[str, dict[int, int]] = {}

    def _list(self, name: str) -> tuple[str, _Levels]:
        """Return a list's definition and levels. They are read when wanted, since files keep many that are not."""
        if (number := self._numbers.pop(name, None)) is not None:
            key = value(number, "abstractNumId") or ""
            key = self._defining.get(value(self._abstract.get(key), "numStyleLink") or "", key)
            levels = [*self._abstract.get(key, number).iterfind("{*}lvl"), *number.iterfind("{*}lvlOverride/{*}lvl")]
            self._lists[name] = key, {_integer(attribute(level, "ilvl"), 0): _level(level) for level in levels}
            for override in number.iterfind("{*}lvlOverride"):
                if start := value(override, "startOverride"):
                    self._restarts[name, _integer(attribute(override, "ilvl"), 0)] = _integer(start, 1)
        return self._lists.get(name, ("", {}))

    def paragraphs(self, root: Element) -> list[Element]:
        """Return the properties of the paragraphs that may have a number, in order."""
        numbered = {name for name in self._styles if any(value(each, "numPr/numId") for each in self._inherited(name))}
        marks = root.iter("{*}numPr", "{*}pStyle") if numbered else root.iter("{*}numPr")
        found = (each.getparent() for each in marks if len(each) or not numbered.isdisjoint(each.values()))
        return [each for each in dict.fromkeys(found) if each.getparent().tag.endswith("}p")]

    def _inherited(self, name: str) -> list[Element | None]:
        """Return the paragraph properties of a style, and then of those that it is based on."""
        chain: list[Element | None] = []
        style = self._styles.get(name)
        while style is not None and len(chain) < LONGEST_CHAIN:
            chain.append(style.find("{*}pPr"))
            style = self._styles.get(value(style, "basedOn") or "")
        return chain

    def next(self, place: Place) -> str:
        """Count a paragraph, and return its number as Word shows it. A bullet is none."""
        name, depth, _ = place
        key, levels = self._list(name)
        if not (level := levels.get(depth)):
            return ""
        counts = self._counts.setdefault(key, {})
        counts[depth] = self._restarts.pop((name, depth), counts.get(depth, level.start - 1) + 1)
        for other, each in levels.items():
            if other < depth:
                counts.setdefault(other, each.start)
            elif depth < min(other, each.restarts_after):
                counts.pop(other, None)
        if level.format == "bullet":
            return ""
        parts = list(level.pattern)
        for index in range(1, len(parts), 2):
            at = int(parts[index]) - 1
            parts[index] = formatted(counts.get(at, 1), "decimal" if level.legal else levels.get(at, level).format)
        return "".join(parts).strip()

    def place(self, properties: Element) -> Place:
        """Return where a paragraph stands, by its own properties or else by those of its styles."""
        own = tuple([(each.tag, *each.values()) for each in properties.iter(*_PLACING)])
        if own not in self._places:
            named = value(properties, "pStyle") or ""
            is_heading = (value(self._styles.get(named), "name") or "").lower().startswith("heading ")
            chain = [properties, *self._inherited(named)]
            name, depth, outline = (
                next(filter(None, (value(each, path) for each in chain)), "")
                for path in ("numPr/numId", "numPr/ilvl", "outlineLvl")
            )
            levels = self._list(name)[1]
            by_style = next((at for at, level in levels.items() if named and level.style == named), 0)
            self._places[own] = Place(name, _integer(depth, by_style), is_heading or outline not in ("", "9"))
        return self._places[own]


def item_marker(number: str) -> str:
    """Return how a list's line starts. Markdown numbers only in figures, so any other number follows a bullet."""
    if re.fullmatch(r"\d{1,9}[.)]", number):
        return f"{number[:-1]}. "
    return f"- {number} " if number else "- "


def _level(element: Element) -> _Level:
    stated = {each.tag.rpartition("}")[2]: attribute(each, "val") for each in element.iterchildren(*_OF_A_LEVEL)}.get
    return _Level(
        _integer(stated("start"), 0),
        stated("numFmt") or "decimal",
        _PLACEHOLDER.split((stated("lvlText") or "")[:100]),
        stated("pStyle") or "",
        _integer(stated("lvlRestart"), 9),
        stated("isLgl") in ("", "1", "true", "on"),
    )


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default


def formatted(number: int, form: str) -> str:
    """Formats other than these come out in figures."""
    text = ""
    if form.endswith("erLetter") and 0 < number < 1000:
        text = chr(ord("a") + (number - 1) % 26) * ((number + 25) // 26)
    elif form.endswith("Roman") and 0 < number < 4000:
        for letters, worth in _ROMAN.items():
            times, number = divmod(number, worth)
            text += letters * times
    elif form != "none":
        text = f"{number:02}" if form == "decimalZero" else str(number)
    return text.upper() if form.startswith("upper") else text
