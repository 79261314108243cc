"""The loops over every element and every word. Where `_scanning.pyx` is compiled, it takes their place."""

from collections import defaultdict
from collections.abc import Set
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from selectolax.lexbor import LexborHTMLParser, LexborNode

TEXT, COMMENT = (node.tag_id for node in LexborHTMLParser("<p>a<!-- -->").css("p")[0].iter(include_text=True))


class Census:
    """The elements of a tree as they were when it was taken. Tags are given by their `tag_id`."""

    def __init__(self, root: LexborNode) -> None:
        self._by_tag: defaultdict[int, list[LexborNode]] = defaultdict(list)
        for node in root.traverse():
            self._by_tag[node.tag_id].append(node)
        self._by_tag.pop(COMMENT, None)

    def tagged(self, tag: int) -> list[LexborNode]:
        return self._by_tag[tag]

    def values(self, tag: int, name: str) -> list[str]:
        """Return an attribute of the elements with a tag, where it is not empty."""
        return [value for node in self._by_tag[tag] if (value := node.attrs.get(name))]


class Skimmer:
    """Reads the elements of `root`'s tree whole, where they hold nothing that needs a decision.

    Those are `phrases`, which are only their text, and `lines`, which stand apart from their neighbours. The phrase
    `unless_styled` is not one if it has a style.
    """

    def __init__(self, root: LexborNode, phrases: Set[int], lines: Set[int], unless_styled: int) -> None:
        self._phrases, self._lines, self._unless_styled = {*phrases, COMMENT}, lines, unless_styled

    def is_plain(self, element: LexborNode) -> bool:
        """Whether it holds only text and phrases."""
        return all(map(self._is_phrase, islice(element.traverse(), 1, None)))

    def prose(self, element: LexborNode) -> str | None:
        """Return its collapsed text, or None if it holds anything but phrases and lines."""
        pieces = []
        unread: list[LexborNode | None] = [*element.iter(include_text=True)]  # None is the edge of a line
        while unread:
            if (node := unread.pop()) is None:
                pieces.append(" ")
            elif (text := node.text_content) is not None:
                pieces.append(text)
            elif node.tag_id in self._lines:
                unread += (None, *node.iter(include_text=True), None)
            elif self._is_phrase(node):
                unread += node.iter(include_text=True)
            else:
                return None
        return collapse("".join(reversed(pieces)))

    def _is_phrase(self, node: LexborNode) -> bool:
        tag = node.tag_id
        return tag in self._phrases and not (tag == self._unless_styled and node.attributes.get("style"))


def has_class_with(root: LexborNode, parts: tuple[bytes, ...]) -> bool:
    """Whether any class on or in an element contains one of these runs of letters, in either case."""
    return root.css_first(", ".join([f"[class*={part.decode()} i]" for part in parts])) is not None


def collapse(text: str) -> str:
    return " ".join(text.split())


if not TYPE_CHECKING:
    with suppress(ImportError):
        from asynccrawl.extraction.html._scanning import Census, Skimmer, collapse, has_class_with  # noqa: F401
