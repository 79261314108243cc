"""Pages that lead on to their like, and noticing when such a series has stopped offering anything new."""

import re
from collections.abc import Callable, Collection

import msgspec

from asynccrawl.extraction.paragraphs import checksum
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.website.shapes import shape_of, with_shape
from asynccrawl.sources.website.traps import month_of

# How many pages in a row may bring nothing new.
_PATIENCE = 25
_PATIENCE_WITH_DAYS = 100
_PATIENCE_WITH_PAGE_NUMBERS = 250
_FAMILIES_KEPT = 2_000
_GISTS_KEPT = 200  # enough for every month's name, times each way that its weeks can fall

_NUMBER = lazy_regex(r"(\d+(?:[.,]\d+)*)")
_DAY = lazy_regex(r"\d{4}\D?\d\d?\D\d\d?(?!\d)|\d{8}|day=", re.IGNORECASE)
_CACHE_BUSTER = lazy_regex(r"[?=]\w{8,}")
_PAGING = lazy_regex(r"[?&](?:page|paged|pg|offset|start|skip|from)=\d", re.IGNORECASE)
VACANT = lazy_regex(
    r"\b(?:no|0) (?:more |matching |email )?"
    r"(?:results|items|posts|entries|products|articles|records|events|matches|threads|topics|discussions|messages)\b"
    r"|nothing (?:found|here|to show)|\b(?:keine|0) (?:ergebnisse|treffer|produkte|beiträge|einträge)"
    r"|\b(?:aucun|0) (?:résultat|produit|article)|\b(?:sin|no hay|no se encontraron|0) (?:resultados|productos)"
    r"|nessun (?:risultato|prodotto)|geen (?:resultaten|producten)|не найден[оы]|\b0 результат|見つかりません",
    re.IGNORECASE,
)
_DATE_WORD = lazy_regex(
    r"\b(?:mon|tue|wed|thu|fri|sat|sun|jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}\b", re.IGNORECASE
)


class Series(msgspec.Struct, frozen=True):
    """One page's place in a series."""

    family: str
    steps: list[str]
    """Keys of its links to others of the family."""
    gist: str
    """A checksum of what it offers besides."""
    patience: int = _PATIENCE
    is_dated: bool = False
    """Its URL names a month."""


class Streaks:
    def __init__(self) -> None:
        self._families: dict[str, tuple[list[str], int]] = {}

    def is_barren(self, page: Series) -> bool:
        recent, streak = self._families.pop(page.family, ([], 0))
        if page.gist in recent:
            streak += 1
        else:
            recent, streak = [*recent[-_GISTS_KEPT:], page.gist], 0
        self._families[page.family] = recent, streak
        if len(self._families) > _FAMILIES_KEPT:
            del self._families[next(iter(self._families))]
        return streak >= page.patience


def series_of(key: str, text: str, links: Collection[str], images: Callable[[], list[str]]) -> Series | None:
    return _nested(key, text, links) or _numbered(key, text, links, images)


def _nested(key: str, text: str, links: Collection[str]) -> Series | None:
    """A page that is served for any path below it, with a relative menu: /a/ leads to /a/a/, /a/b/ and so on."""
    path = key.partition("?")[0]
    folder, segments = path[: path.rfind("/") + 1], path.split("/")
    if not any(folder + "/".join(segments[-count:]) in links for count in (2, 3) if count < len(segments)):
        return None
    steps = [link for link in links if link.startswith(folder) and "/" in link[len(folder) :]]
    gist = _gist(text, *sorted(link.removeprefix(folder) for link in steps))
    return Series(gist, steps, gist, is_dated=month_of(key) is not None)


def _numbered(key: str, text: str, links: Collection[str], images: Callable[[], list[str]]) -> Series | None:
    """A page with links that differ from its own URL only in their numbers."""
    if "0" not in (family := shape_of(key)) or not (steps := with_shape(family, links)):
        return None
    others = set(links).difference(steps)
    is_vacant = len(text) < 1000 and bool(VACANT.search(text))
    is_dated = month_of(key) is not None
    is_month = is_dated and set(_NUMBER.findall(text)) >= {str(day) for day in range(1, 29)}
    # A picture is content, but not one whose address is new on every request, or that goes with an empty page.
    pictures = [] if is_vacant or is_month else [_CACHE_BUSTER.sub("", "\n".join(images()))]
    if is_dated:
        others = {shape_of(link) if month_of(link) else link for link in others}
        words = re.findall(r"[^\W\d]+" if is_month else r"\w+", _without_echoes(_DATE_WORD.sub("", text), key))
        patience = _PATIENCE_WITH_DAYS if _DAY.search(key) else _PATIENCE
        return Series(family, steps, _gist(*words, *sorted(others), *pictures), patience, is_dated=True)
    offer = "\n".join((text, *sorted(others)))
    if not (is_vacant or _PAGING.search(key)):
        return Series(family, steps, _gist(offer, *pictures))
    bare = _without_echoes(offer, key)
    is_numbered = not is_vacant and bare.split() != offer.split()
    return Series(family, steps, _gist(bare, *pictures), _PATIENCE_WITH_PAGE_NUMBERS if is_numbered else _PATIENCE)


def _gist(*parts: str) -> str:
    """A checksum will do, since only a long run of equal ones has any effect."""
    return format(checksum("\0".join(parts)), "x")


def _without_echoes(text: str, key: str) -> str:
    """Drop the numbers that only say where in the series a page is: those of its URL, and runs such as 7 8 9."""
    own = [int(number) for number in re.findall(r"\d{1,18}", key)]
    if (month := month_of(key)) is not None:
        own.append(month // 12)
    near = {number + offset for number in own for offset in (-1, 0, 1)}
    parts = _NUMBER.split(text)
    values = [-9, *(int(each) if each.isdecimal() and len(each) < 19 else -9 for each in parts[1::2]), -9]
    for index, (before, value, after) in enumerate(zip(values, values[1:], values[2:], strict=False)):
        if value in near or before + 1 == value or value + 1 == after:
            parts[2 * index + 1] = ""
    return " ".join("".join(parts).split())
