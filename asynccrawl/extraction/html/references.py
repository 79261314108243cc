"""The URLs that a page refers to. It may have thousands, and most are plain paths that need no URL parser."""

from collections.abc import Callable
from string import ascii_letters, digits

from asynccrawl.extraction.html.nodes import find_character, spliced
from asynccrawl.extraction.targets import safe_target

LONGEST_CACHED = 300
_PLAIN = 1
_DOT = 2
_SLASH = 4
_OTHER = 8
_CLASSES = dict.fromkeys(f"{ascii_letters}{digits}-_~+,=", _PLAIN) | {".": _DOT, "/": _SLASH}
_CLASS_OF: bytes = bytes([_CLASSES.get(chr(code), _OTHER) for code in range(128)])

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
    if href[0] in "h/" and href.startswith(("https://", "http://", "//")):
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
        while start + 2 < end and href[start] == "." and href[start + 1] == "." and href[start + 2] == "/":
            start += 3
    before: int = _SLASH
    faults: int = 0
    for at in range(start, end):  # with no branch, which would be mispredicted at every segment
        kind: int = _CLASS_OF[min(ord(href[at]), 127)]
        faults |= kind & _OTHER | (before == _SLASH) & (kind != _PLAIN)
        before = kind
    return -1 if faults else start


def locate_all(hrefs: list[str], locate: Locate, with_fragments: bool) -> Located:
    """Locate each distinct reference, in order."""
    folders: dict[str, tuple[str, str | None] | None] = {}
    located: Located = {}
    seen: set[str] = set()
    prefix: str = "#"
    key: str | None = None  # of the folder that the prefix leads to
    url: str | None = None
    for href in hrefs:
        if not with_fragments and (end := find_character(href, "#")) >= 0:
            href = href[:end]
        count = len(seen)
        seen.add(href)
        if len(seen) == count:
            continue
        if (start := plain_from(href, len(href))) >= 0:
            if len(prefix) != start or not href.startswith(prefix):  # neighbours mostly share theirs
                prefix = href[:start]
                if prefix not in folders:
                    folders[prefix] = locate(prefix or "./")
                key, url = folders[prefix] or (None, None)
            if key is not None:
                located.setdefault(spliced(key, href, start), spliced(url, href, start) if url else url)
                continue
        if found := locate(href):
            located.setdefault(found[0], found[1])
    return located


class Targets:
    """Makes the targets of a page's links and images absolute, as `safe_target` does."""

    base: "str | None"
    known: dict[str, str]
    prefix: str  # of the last plain reference
    folder: str  # where that leads, if it is on the web

    def __init__(self, base: "str | None") -> None:
        self.base, self.known, self.prefix, self.folder = base, {}, "#", ""

    def resolve(self, href: str) -> str:
        end = find_character(href, "#")
        if end < 0:
            end = len(href)
        elif len(href) > LONGEST_CACHED or not _is_plain_fragment(href, end):
            return self._parsed(href)
        elif not end:
            page = self._parsed("#")
            return spliced(page, href, 1) if page else ""
        start = plain_from(href, end)
        if start < 0:
            return self._parsed(href)
        if len(self.prefix) != start or not href.startswith(self.prefix):
            self.prefix = href[:start]
            folder = self._parsed(self.prefix or "./")
            self.folder = folder if folder.startswith("http") else ""
        return spliced(self.folder, href, start) if self.folder else self._parsed(href)

    def _parsed(self, href: str) -> str:
        target: str | None = self.known.get(href)
        if target is None:
            self.known[href] = target = safe_target(self.base, href)
        return target


def _is_plain_fragment(href: str, start: int) -> bool:
    for at in range(start, len(href)):
        code: int = ord(href[at])
        if not 32 < code < 127 or code in (34, 60, 62, 96):  # quotation marks and angle brackets
            return False
    return True
