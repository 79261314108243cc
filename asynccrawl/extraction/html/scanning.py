"""The loops over every element and every word. Where `_scanning.pyx` is compiled, it takes their place."""

from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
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

    def holders(self, plain: Collection[int], unless_styled: int) -> set[int]:
        """Return, by `mem_id`, what holds an element that is not plain. One plain tag counts too if it has a style."""
        groups = [nodes for tag, nodes in self._by_tag.items() if tag not in plain]
        groups.append([node for node in self._by_tag[unless_styled] if node.attributes.get("style")])
        found = set()
        for nodes in groups:
            for inner in nodes:
                node = inner.parent
                while node is not None and (key := node.mem_id) not in found:
                    found.add(key)
                    node = node.parent
        return found


def has_class_with(root: LexborNode, parts: tuple[bytes, ...]) -> bool:
    """Whether any class on or in an element contains one of these runs of letters, in either case."""
    return root.css_first(", ".join([f"[class*={part.decode()} i]" for part in parts])) is not None


def collapse(text: str) -> str:
    return " ".join(text.split())


if not TYPE_CHECKING:
    with suppress(ImportError):
        from asynccrawl.extraction.html._scanning import Census, collapse, has_class_with  # noqa: F401
