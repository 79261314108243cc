"""A parsed page, and its elements by tag."""

from collections.abc import Mapping
from functools import cache
from typing import TypeVar

from selectolax.lexbor import LexborHTMLParser, LexborNode

from asynccrawl.extraction.html.scanning import Census

T = TypeVar("T")


@cache
def tag_id(tag: str) -> int:
    """Return the parser's number for a standard tag, which is quicker to read than its name."""
    return LexborHTMLParser("").create_node(tag).tag_id


def tag_ids(tags: str) -> set[int]:
    return {tag_id(tag) for tag in tags.split()}


def by_tag_id(table: Mapping[str, T]) -> dict[int, tuple[str, T]]:
    """Key a table of space-separated tags by their numbers."""
    return {tag_id(tag): (tag, value) for tags, value in table.items() for tag in tags.split()}


class Dom:
    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        assert tree.root is not None  # the parser supplies one
        self.census = Census(tree.root)

    def named(self, tag: str) -> list[LexborNode]:
        """Return the elements with a tag, in document order."""
        return self.census.tagged(tag_id(tag))

    def values(self, attribute: str, *tags: str) -> list[str]:
        """Return an attribute of the elements with these tags, where it is not empty."""
        values = []
        for tag in tags:
            values += self.census.values(tag_id(tag), attribute)
        return values
