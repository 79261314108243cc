"""The loops over every element and every word. Where `_scanning.pyx` is compiled, it takes their place."""

from collections import defaultdict
from collections.abc import Iterable, Set
from contextlib import suppress
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser, LexborNode

TEXT, COMMENT = (node.tag_id for node in LexborHTMLParser("<p>a<!-- -->").css("p")[0].iter(include_text=True))


class Census:
    """The elements of a tree as they were when it was taken. Tags are given by their `tag_id`."""

    def __init__(self, root: LexborNode) -> None:
        self.by_tag: defaultdict[int, list[LexborNode]] = defaultdict(list)
        for node in root.traverse():
            self.by_tag[node.tag_id].append(node)
        self.by_tag.pop(COMMENT, None)

    def tagged(self, tag: int) -> list[LexborNode]:
        return self.by_tag[tag]

    def values(self, tag: int, name: str) -> list[str]:
        """Return an attribute of the elements with a tag, where it is not empty."""
        return [value for node in self.by_tag[tag] if (value := node.attrs.get(name))]


class Skimmer:
    """Reads a census's elements whole, where they hold nothing that needs a decision.

    `phrases` are the tags that are only their text, and `lines` those that also stand apart from their neighbours.
    The tag `unless_styled` is no phrase when it has a style.
    """

    def __init__(self, census: Census, phrases: Set[int], lines: Set[int], unless_styled: int) -> None:
        self._phrases, self._lines = phrases | {COMMENT}, lines
        styled = [node for node in census.tagged(unless_styled) if node.attributes.get("style")]
        self._styled = {node.mem_id for node in styled}
        self._holders = holders = set[int]()  # of anything but text and phrases
        for nodes in (styled, *(nodes for tag, nodes in census.by_tag.items() if tag not in phrases)):
            for inner in nodes:
                node = inner.parent
                while node is not None and (key := node.mem_id) not in holders:
                    holders.add(key)
                    node = node.parent

    def is_plain(self, element: LexborNode) -> bool:
        """Whether it holds only text and phrases."""
        return element.mem_id not in self._holders

    def prose(self, element: LexborNode) -> str | None:
        """Return its collapsed text, or None if it holds anything but phrases and lines."""
        if element.mem_id not in self._holders:
            return collapse(element.text_lexbor())
        pieces = []
        unread: list[LexborNode | str] = [*element.iter(include_text=True)]  # last first
        while unread:
            if isinstance(node := unread.pop(), str):
                pieces.append(node)
            elif (tag := node.tag_id) == TEXT:
                pieces.append(node.text_lexbor())
            elif tag in self._lines:
                unread += (" ", *self._contents(node), " ")
            elif tag not in self._phrases or node.mem_id in self._styled:
                return None
            elif tag != COMMENT:
                unread += self._contents(node)
        return collapse("".join(reversed(pieces)))

    def _contents(self, element: LexborNode) -> Iterable[LexborNode | str]:
        return element.iter(include_text=True) if element.mem_id in self._holders else (element.text_lexbor(),)


def has_class_with(root: LexborNode, parts: tuple[bytes, ...]) -> bool:
    """Whether any class on or in an element contains one of these runs of letters, in either case."""
    return root.css_first(", ".join([f"[class*={part.decode()} i]" for part in parts])) is not None


def collapse(text: str) -> str:
    return " ".join(text.split())


if not TYPE_CHECKING:
    with suppress(ImportError):
        from asynccrawl.extraction.html._scanning import Census, Skimmer, collapse, has_class_with  # noqa: F401
