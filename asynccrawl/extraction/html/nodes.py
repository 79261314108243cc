"""All that the walk asks of a tree, bound to selectolax. `nodes.pyx` binds the same names to lexbor itself.

Compiled, a node is only an address, so it must not outlive its tree. Either way, a node that is missing is false.
"""

import operator
import sys
from array import array
from collections.abc import Callable
from typing import Any, TypeAlias

from selectolax.lexbor import LexborNode

Node: TypeAlias = Any
NO_NODE: Node = None
_UTF_32 = f"utf-32-{sys.byteorder[0]}e"


def node_of(wrapper: LexborNode) -> Node:
    return wrapper


# These are called for every node, and an `attrgetter` takes half the time of a function.
address: Callable[[Node], int] = operator.attrgetter("mem_id")
tag_id: Callable[[Node], int] = operator.attrgetter("tag_id")
first_child: Callable[[Node], Node] = operator.attrgetter("first_child")
next_sibling: Callable[[Node], Node] = operator.attrgetter("next")
previous_sibling: Callable[[Node], Node] = operator.attrgetter("prev")
parent_of: Callable[[Node], Node] = operator.attrgetter("parent")


def tag_name(node: Node) -> str:
    """Return an element's tag, or nothing for another node."""
    return node.tag if node.is_element_node else ""


def text_of(node: Node) -> str:
    """Return a text node's text, or all the text in an element."""
    return node.text_content or node.text_lexbor() or ""


def attribute(node: Node, name: str) -> str:
    """Return an attribute's value, which is empty if there is none."""
    return node.attributes.get(name) or ""


def has_attribute(node: Node, name: str) -> bool:
    return name in node.attributes


class AttributeSet:
    def __init__(self, names: list[str]) -> None:
        self._bits = {name: 1 << index for index, name in enumerate(names)}

    def on(self, node: Node) -> int:
        """Return a bit for each of the names that an element has, the first name's being the lowest."""
        return sum([self._bits.get(name, 0) for name in node.attributes])


class ClassCache:
    """Values by an element's class attribute. It may forget any of them. Compiled, a look-up makes no string."""

    def __init__(self) -> None:
        self._values: dict[str, Any] = {}

    def get(self, node: Node) -> Any:
        return self._values.get(attribute(node, "class"))

    def put(self, classes: str, value: Any) -> None:
        if len(self._values) >= 4096:
            self._values.clear()
        self._values[classes] = value


class CodePoints(list[int]):
    """An array that grows, in which text is worked on before it becomes a string."""

    def put(self, at: int, text: str) -> int:
        """Copy a text to a place, and return where it ends."""
        if at > len(self):
            self.extend([0] * (at - len(self)))
        self[at : at + len(text)] = text.encode() if text.isascii() else map(ord, text)
        return at + len(text)

    def put_text_of(self, at: int, node: Node) -> int:
        return self.put(at, text_of(node))

    def string(self, start: int, end: int) -> str:
        return array("I", self[start:end]).tobytes().decode(_UTF_32, "surrogatepass")


code_at: Callable[[CodePoints, int], int] = operator.getitem
set_code: Callable[[CodePoints, int, int], None] = operator.setitem
find_byte = bytes.find
find_character = str.find


def spliced(head: str, text: str, start: int) -> str:
    return head + text[start:]
