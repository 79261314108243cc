"""The URLs that a page refers to. It may have thousands, and most are plain paths that need no URL parser."""

from collections.abc import Callable

from asynccrawl.extraction.targets import safe_target

LONGEST_CACHED = 300

Located = dict[str, str | None]
"""URLs by key."""
Locate = Callable[[str], tuple[str, str | None] | None]
"""Gives a reference's key and URL, or None if it leads nowhere."""


def plain_from(href: str, end: int) -> int:
    """Return where a path starts, after an origin or some `../`, if no character of it up to `end` needs a look.

    Resolving such a reference is adding that path to the folder that the rest leads to. For any other, return -1.
    """
    start = 0
    if end > LONGEST_CACHED or not end:
        return -1
    if href.startswith(("https://", "http://", "//")):
        start = href.find("//") + 2
        if start == end or href[start] == "/":
            return -1
        while start < end and href[start] != "/":
            if href[start] in "?\\" or href[start] <= " ":
                return -1
            start += 1
        if start == end:
            return -1
        start += 1
    elif href[0] == "/":
        start = 1
    else:
        while href.startswith("../", start):
            start += 3
    is_new_segment: bool = True
    at: int = 0
    for character in href:
        at += 1
        if at <= start:
            continue
        if at > end:
            break
        if "a" <= character <= "z" or "0" <= character <= "9" or "A" <= character <= "Z" or character in "-_~+,=":
            is_new_segment = False
        elif is_new_segment or character not in "./":
            return -1
        else:
            is_new_segment = character == "/"
    return start


def locate_all(hrefs: list[str], locate: Locate, with_fragments: bool) -> Located:
    """Locate each distinct reference, in order."""
    folders: dict[str, tuple[str, str | None] | None] = {}
    located: Located = {}
    seen: set[str] = set()
    prefix: str = "#"
    folder = None
    for href in hrefs:
        if not with_fragments and (end := href.find("#")) >= 0:
            href = href[:end]
        if href in seen:
            continue
        seen.add(href)
        if (start := plain_from(href, len(href))) >= 0:
            if len(prefix) != start or not href.startswith(prefix):  # neighbours mostly share theirs
                prefix = href[:start]
                if prefix not in folders:
                    folders[prefix] = locate(prefix or "./")
                folder = folders[prefix]
            if folder:
                path = href[start:]
                located.setdefault(folder[0] + path, folder[1] and folder[1] + path)
                continue
        if found := locate(href):
            located.setdefault(found[0], found[1])
    return located


class Targets:
    """Makes the targets of a page's links and images absolute, as `safe_target` does."""

    base: "str | None"
    known: dict[str, str]

    def __init__(self, base: "str | None") -> None:
        self.base, self.known = base, {}

    def resolve(self, href: str) -> str:
        target = self.known.get(href)
        if target is None:
            self.known[href] = target = self._resolved(href)
        return target

    def _resolved(self, href: str) -> str:
        end = href.find("#")
        if end < 0:
            end = len(href)
        elif len(href) > LONGEST_CACHED or not _is_plain_fragment(href, end):
            return self._parsed(href)
        elif not end:
            page = self._parsed("#")
            return page + href[1:] if page else ""
        start = plain_from(href, end)
        if start < 0:
            return self._parsed(href)
        folder = self._parsed(href[:start] or "./")
        return folder + href[start:] if folder.startswith("http") else self._parsed(href)

    def _parsed(self, href: str) -> str:
        target = self.known.get(href)
        if target is None:
            self.known[href] = target = safe_target(self.base, href)
        return target


def _is_plain_fragment(href: str, start: int) -> bool:
    for character in href[start:]:  # noqa: SIM110 - a generator would not be compiled
        if not " " < character <= "~" or character in '"<>`':
            return False
    return True
