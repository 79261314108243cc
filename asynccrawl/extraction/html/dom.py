"""A parsed page as a browser would put it together, and the elements that name or describe something."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from asynccrawl.extraction.html.composing import compose
from asynccrawl.extraction.html.limits import DEEPEST_WALK, flatten
from asynccrawl.extraction.html.nodes import Node, attribute, first_child, next_sibling, node_of, parent_of, tag_id
from asynccrawl.extraction.html.tags import MOST_TAGS, id_of_tag

_LISTED = "a area audio base embed frame iframe img link main meta object script template title video".split()  # noqa: SIM905
_PLACES: dict[str, int] = {tag: place for place, tag in enumerate(_LISTED, 1)}
_OF_ID = {id_of_tag(tag): place for tag, place in _PLACES.items()}
_PLACE_OF_ID: bytes = bytes([_OF_ID.get(number, 0) for number in range(MOST_TAGS)])


class Dom:
    tree: LexborHTMLParser
    listed: list[list[Node]]

    def __init__(self, tree: LexborHTMLParser) -> None:
        self.tree = tree
        self._survey()
        if self.elements("template") and compose(tree):
            self._survey()

    def _survey(self) -> None:
        root = self.tree.root
        assert root is not None  # the parser supplies one
        if self._list(node_of(root)) > DEEPEST_WALK:
            flatten(root)
            self._list(node_of(root))

    def _list(self, node: Node) -> int:
        """List the elements under a root, and return how deep they nest."""
        self.listed = [[] for _ in range(len(_LISTED) + 1)]
        depth = deepest = 0
        while True:
            number = tag_id(node)
            if 0 <= number < MOST_TAGS and _PLACE_OF_ID[number]:
                self.listed[_PLACE_OF_ID[number]].append(node)
            if child := first_child(node):
                node, depth = child, depth + 1
                deepest = max(deepest, depth)
                continue
            while depth and not (child := next_sibling(node)):
                node, depth = parent_of(node), depth - 1
            if not depth:
                return deepest
            node = child

    def elements(self, tag: str) -> list[Node]:
        """Return the nodes with one of the listed tags, in document order. Only compiled code can use them."""
        return self.listed[_PLACES[tag]]

    def named(self, tag: str) -> list[LexborNode]:
        """Return the elements with any tag, in document order. This searches the tree if it has any."""
        return self.tree.tags(tag) if tag not in _PLACES or self.elements(tag) else []

    def values(self, name: str, tag: str) -> list[str]:
        """Return an attribute of the elements with a listed tag, where it is not empty."""
        values = []
        for node in self.elements(tag):
            if value := attribute(node, name):
                values.append(value)
        return values

    def has_few_links(self, most: int) -> bool:
        """Whether it has at most so many distinct links, besides those to parts of itself."""
        found: set[str] = set()
        for node in self.elements("a"):
            href: str = attribute(node, "href")
            if href and href[0] != "#":
                found.add(href)
                if len(found) > most:
                    return False
        return True
