"""The URLs that a page refers to. It may have thousands, and most are plain paths that need no URL parser."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Final

LONGEST_CACHED: Final = 300
# Where it starts from, and a path in which no character needs a second look.
PLAIN: Final = re.compile(r"(/|(?:\.\./){0,20}+)([\w-][\w.-]*+(?:/[\w-][\w.-]*+)*+/?)", re.ASCII)

Located = dict[str, str | None]
"""URLs by key."""
Locate = Callable[[str], tuple[str, str | None] | None]
"""Gives a reference's key and URL, or None if it leads nowhere."""


def locate_all(hrefs: list[str], locate: Locate, *, with_fragments: bool) -> Located:
    """Locate each distinct reference, in order. A plain path is only added to the folder that it starts from."""
    folders: dict[str, tuple[str, str | None] | None] = {}
    located: Located = {}
    seen: set[str] = set()
    for href in hrefs:
        if not with_fragments and (end := href.find("#")) >= 0:
            href = href[:end]
        if href in seen:
            continue
        seen.add(href)
        if len(href) <= LONGEST_CACHED and (plain := _split_plain(href)):
            start, path = plain
            if start not in folders:
                folders[start] = locate(start)
            if folder := folders[start]:
                located.setdefault(folder[0] + path, folder[1] and folder[1] + path)
                continue
        if found := locate(href):
            located.setdefault(found[0], found[1])
    return located


@lru_cache(maxsize=20_000)
def _split_plain(href: str) -> tuple[str, str] | None:
    plain = PLAIN.fullmatch(href)
    return (plain[1] or "./", plain[2]) if plain else None
