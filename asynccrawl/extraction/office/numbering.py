"""Counts Word's automatic numbers. The file holds only the rules, and Word works the numbers out as it shows them."""

import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, partial
from typing import NamedTuple

from lxml.etree import _Element as Element

from asynccrawl.extraction.numerals import formatted
from asynccrawl.extraction.office.styles import attribute, inherited, value

_PLACEHOLDER = re.compile("%([1-9])")
_FIGURES = re.compile(r"\d{1,9}[.)]")
_OF_A_LEVEL = ("{*}start", "{*}numFmt", "{*}lvlText", "{*}lvlRestart", "{*}isLgl")
_PLACING = ("numPr/numId", "numPr/ilvl", "outlineLvl")


class _Level(NamedTuple):
    start: int = 1
    format: str = "decimal"
    pattern: Sequence[str] = ()
    """Text, with the numbers of the levels that it shows at the odd places."""
    restarts_after: int = 9
    """It starts again after any of the levels above this one."""
    legal: bool = False
    """Whether the numbers of higher levels are shown in figures, whatever their own format."""


_Levels = dict[int, Element]


class Place(NamedTuple):
    list_id: str
    depth: int
    is_heading: bool


class Numbering:
    def __init__(self, numbering: Element, styles: Mapping[str, Element]) -> None:
        self._styles = styles
        self._inherited = {path: inherited(styles, partial(value, path=f"pPr/{path}")) for path in _PLACING}
        self._abstract = {attribute(each, "abstractNumId"): each for each in numbering.iterfind("{*}abstractNum")}
        self._defining = {style: key for key, each in self._abstract.items() if (style := value(each, "styleLink"))}
        self._numbers = {attribute(each, "numId"): each for each in numbering.iterfind("{*}num")}
        self._lists: dict[str, tuple[str, _Levels]] = {}
        self._level = cache(_level)  # a list has nine, and few are used
        self._restarts: dict[tuple[str, int], int] = {}
        # Lists that share a definition share their counts.
        self._counts: dict[str, dict[int, int]] = {}

    def _list(self, name: str) -> tuple[str, _Levels]:
        """Return a list's definition and levels. They are read when wanted, since files keep many that are not."""
        if (number := self._numbers.pop(name, None)) is not None:
            key = value(number, "abstractNumId") or ""
            key = self._defining.get(value(self._abstract.get(key), "numStyleLink") or "", key)
            levels = [*self._abstract.get(key, number).iterfind("{*}lvl"), *number.iterfind("{*}lvlOverride/{*}lvl")]
            self._lists[name] = key, {_integer(attribute(level, "ilvl"), 0): level for level in levels}
            for override in number.iterfind("{*}lvlOverride"):
                if start := value(override, "startOverride"):
                    self._restarts[name, _integer(attribute(override, "ilvl"), 0)] = _integer(start, 1)
        return self._lists.get(name, ("", {}))

    def paragraphs(self, root: Element) -> Iterator[tuple[Element, Place]]:
        """Yield the properties of each paragraph that may have a number, with its place, in order."""
        stated: dict[Element, list[str]] = {}
        for each in root.iter("{*}pStyle", "{*}numId", "{*}ilvl", "{*}outlineLvl"):
            tag, parent = each.tag, each.getparent()
            properties = parent.getparent() if tag.endswith(("}numId", "}ilvl")) else parent
            stated.setdefault(properties, []).extend((tag, *each.values()))
        places: dict[tuple[str, ...], Place] = {}
        for properties, settings in stated.items():
            if not (place := places.get(key := tuple(settings))):
                place = places[key] = self._place(properties)
            if place.list_id and properties.getparent().tag.endswith("}p"):
                yield properties, place

    def next(self, place: Place) -> str:
        """Count a paragraph, and return its number as Word shows it. A bullet is none."""
        name, depth, _ = place
        key, levels = self._list(name)
        if depth not in levels:
            return ""
        level, counts = self._level(levels[depth]), self._counts.setdefault(key, {})
        counts[depth] = self._restarts.pop((name, depth), counts.get(depth, level.start - 1) + 1)
        for other, each in levels.items():
            if other < depth:
                counts.setdefault(other, self._level(each).start)
            elif other in counts and depth < other and depth < self._level(each).restarts_after:
                del counts[other]
        if level.format == "bullet":
            return ""
        parts = list(level.pattern)
        for index in range(1, len(parts), 2):
            at = int(parts[index]) - 1
            form = "decimal" if level.legal else self._level(levels.get(at, levels[depth])).format
            parts[index] = formatted(counts.get(at, 1), form)
        return "".join(parts).strip()

    def _place(self, properties: Element) -> Place:
        """Return where a paragraph stands, by its own properties or else by those of its styles."""
        named = value(properties, "pStyle") or ""
        is_heading = (value(self._styles.get(named), "name") or "").lower().startswith("heading ")
        name, depth, outline = (value(properties, path) or self._inherited[path].get(named) or "" for path in _PLACING)
        levels = self._list(name)[1] if named and not depth else {}
        by_style = next((at for at, level in levels.items() if value(level, "pStyle") == named), 0)
        return Place(name, _integer(depth, by_style), is_heading or outline not in ("", "9"))


def item_marker(number: str) -> str:
    """Return how a list's line starts. Markdown numbers only in figures, so any other number follows a bullet."""
    if _FIGURES.fullmatch(number):
        return f"{number[:-1]}. "
    return f"- {number} " if number else "- "


def _level(element: Element) -> _Level:
    stated = {each.tag.rpartition("}")[2]: attribute(each, "val") for each in element.iterchildren(*_OF_A_LEVEL)}.get
    return _Level(
        _integer(stated("start"), 0),
        stated("numFmt") or "decimal",
        _PLACEHOLDER.split((stated("lvlText") or "")[:100]),
        _integer(stated("lvlRestart"), 9),
        stated("isLgl") in ("", "1", "true", "on"),
    )


def _integer(text: str | None, default: int) -> int:
    return int(text) if text and text.isdecimal() and len(text) < 10 else default
