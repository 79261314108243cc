"""Counts Word's automatic numbers. The file holds only the rules, and Word works the numbers out as it shows them."""

import re
from typing import NamedTuple

from lxml.etree import _Element as Element

_PLACEHOLDER = re.compile("%([1-9])")
_ROMAN = {"m": 1000, "cm": 900, "d": 500, "cd": 400, "c": 100, "xc": 90, "l": 50, "xl": 40}
_ROMAN |= {"x": 10, "ix": 9, "v": 5, "iv": 4, "i": 1}
_LONGEST_CHAIN = 20
_PLACING = ("{*}pStyle", "{*}numId", "{*}ilvl", "{*}outlineLvl")


class _Level(NamedTuple):
    start: int = 1
    format: str = "decimal"
    pattern: str = ""
    style: str = ""
    restarts_after: int = 9
    """It starts again after any of the levels above this one."""
    legal: bool = False
    """Whether the numbers of higher levels are shown in figures, whatever their own format."""


class Place(NamedTuple):
    list_id: str
    depth: int
    is_heading: bool


def value(element: Element | None, path: str) -> str | None:
    """Return the `val` of the element at a path of local names, in whichever namespace."""
    found = None if element is None else element.find("{*}" + path.replace("/", "/{*}"))
    return None if found is None else attribute(found, "val")


def attribute(element: Element, name: str) -> str:
    return str(element.get(element.tag.partition("}")[0] + "}" + name, ""))


class Numbering:
    def __init__(self, numbering: Element, styles: Element) -> None:
        self._styles = {attribute(style, "styleId"): style for style in styles.iterfind("{*}style")}
        abstract = {attribute(each, "abstractNumId"): each for each in numbering.iterfind("{*}abstractNum")}
        defining = {style: key for key, each in abstract.items() if (style := value(each, "styleLink"))}
        self._lists: dict[str, tuple[str, dict[int, _Level]]] = {}
        self._restarts: dict[tuple[str, int], int] = {}
        self._places: dict[tuple[str, ...], Place] = {}
        # Lists that share a definition share their counts.
        self._counts: dict[str, dict[int, int]] = {}
        for number in numbering.iterfind("{*}num"):
            name, key = attribute(number, "numId"), value(number, "abstractNumId") or ""
            key = defining.get(value(abstract.get(key), "numStyleLink") or "", key)
            levels = [*abstract.get(key, number).iterfind("{*}lvl"), *number.iterfind("{*}lvlOverride/{*}lvl")]
            self._lists[name] = key, {_integer(attribute(level, "ilvl"), 0): _level(level) for level in levels}
            for override in number.iterfind("{*}lvlOverride"):
                if start := value(override, "startOverride"):
                    self._restarts[name, _integer(attribute(override, "ilvl"), 0)] = _integer(start, 1)

    def next(self, place: Place) -> str:
        """Count a paragraph, and return its number as Word shows it. A bullet is none."""
        name, depth, _ = place
        key, levels = self._lists.get(name, ("", {}))
        if not (level := levels.get(depth)):
            return ""
        counts = self._counts.setdefault(key, {})
        counts[depth] = self._restarts.pop((name, depth), counts.get(depth, level.start - 1) + 1)
        for other, each in levels.items():
            if other < depth:
                counts.setdefault(other, each.start)
            elif depth < min(other, each.restarts_after):
                counts.pop(other, None)

        def shown(found: re.Match[str]) -> str:
            at = int(found[1]) - 1
            return formatted(counts.get(at, 1), "decimal" if level.legal else levels.get(at, level).format)

        return "" if level.format == "bullet" else _PLACEHOLDER.sub(shown, level.pattern[:100]).strip()

    def place(self, properties: Element) -> Place:
        """Return where a paragraph stands, by its own properties or else by those of its styles."""
        own = tuple([attribute(each, "val") + each.tag for each in properties.iter(*_PLACING)])
        if own not in self._places:
            chain: list[Element | None] = [properties]
            named = value(properties, "pStyle") or ""
            style = self._styles.get(named)
            is_heading = (value(style, "name") or "").lower().startswith("heading ")
            while style is not None and len(chain) < _LONGEST_CHAIN:
                chain.append(style.find("{*}pPr"))
                style = self._styles.get(value(style, "basedOn") or "")
            name, depth, outline = (
                next(filter(None, (value(each, path) for each in chain)), "")
                for path in ("numPr/numId", "numPr/ilvl", "outlineLvl")
            )
            levels = self._lists[name][1] if name in self._lists else {}
            by_style = next((at for at, level in levels.items() if named and level.style == named), 0)
            self._places[own] = Place(name, _integer(depth, by_style), is_heading or outline not in ("", "9"))
        return self._places[own]


def item_marker(number: str) -> str:
    """Return how a list's line starts. Markdown numbers only in figures, so any other number follows a bullet."""
    if re.fullmatch(r"\d{1,9}[.)]", number):
        return f"{number[:-1]}. "
    return f"- {number} " if number else "- "


def _level(element: Element) -> _Level:
    return _Level(
        _integer(value(element, "start"), 0),
        value(element, "numFmt") or "decimal",
        value(element, "lvlText") or "",
        value(element, "pStyle") or "",
        _integer(value(element, "lvlRestart"), 9),
        value(element, "isLgl") in ("", "1", "true", "on"),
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
