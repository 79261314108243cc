"""The bodies that services hand out in bulk: making pages of them, and holding them until they are asked for."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import replace
from html import escape

from asynccrawl.extraction.settings import Extraction
from asynccrawl.model import Content, Node
from asynccrawl.sources.custom.access import NOBODY, Withdrawn

Item = tuple[Node, Content]

_HELD_BYTES = 32_000_000
_BYTES_BESIDES_THE_BODY = 1_000


def as_page(title: str, html: str, language: str = "") -> Content:
    """Make a page of a service's HTML, which is all content."""
    head = f'<!doctype html><html lang="{escape(language)}"><meta charset="utf-8"><title>{escape(title)}</title>'
    page = f'{head}<body class="all-content"><h1>{escape(title)}</h1>{html}'
    return Content(page.encode(errors="replace"), "text/html")


def as_html(text: str) -> str:
    paragraphs = re.split(r"\n\s*\n", escape(text))
    return "".join(f"<p>{'<br>'.join(paragraph.splitlines())}</p>" for paragraph in paragraphs)


def without_guessing(extraction: Extraction) -> Extraction:
    """Return settings that keep the whole of what `as_page` makes, where a web page's main content is guessed."""
    return replace(extraction, content=extraction.content or "body.all-content")


def as_listed(node: Node, item: Item | None) -> Content:
    """Return the body of an item that was read after it was listed, unless it may now have other readers."""
    if not item:
        raise Withdrawn("it went missing after it was listed", NOBODY)
    listed, now = node.permissions, item[0].permissions
    if now != listed and not (listed and now and now.within(listed) == listed):
        raise Withdrawn("its permissions changed after it was listed", now)
    return item[1]


class Bodies:
    """Spares a request for each item, without parking text in `Node.data`, which is stored."""

    def __init__(self, load: Callable[[Node], Awaitable[Iterable[Item]]]) -> None:
        """`load` reads a node that is not held, and may read those that follow it too."""
        self._load = load
        self._held: dict[str, Item] = {}
        self._size = 0
        self._loading = asyncio.Lock()

    def hold(self, items: Iterable[Item]) -> None:
        for item in items:
            self._release(item[0].id)
            self._held[item[0].id] = item
            self._size += len(item[1].data) + _BYTES_BESIDES_THE_BODY
        while self._size > _HELD_BYTES:
            self._release(next(iter(self._held)))

    async def take(self, node: Node) -> Content:
        async with self._loading:
            item = self._release(node.id)
            # An older body under a newer version would never be read again.
            if not item or item[0].version != node.version:
                loaded = {each[0].id: each for each in await self._load(node)}
                item = loaded.pop(node.id, None)
                self.hold(reversed(loaded.values()))  # if they do not all fit, the next to be wanted stay
        return as_listed(node, item)

    async def is_missing(self, node: Node) -> bool:
        return all(each.id != node.id for each, _ in await self._load(node))

    def _release(self, key: str) -> Item | None:
        if item := self._held.pop(key, None):
            self._size -= len(item[1].data) + _BYTES_BESIDES_THE_BODY
        return item
