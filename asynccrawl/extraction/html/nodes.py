"""All that the walk asks of a tree, bound to selectolax. `nodes.pyx` binds the same names to lexbor itself.

Compiled, a node is only an address, so it must not outlive its tree. Either way, a node that is missing is false.
"""

from typing import Any, TypeAlias

from selectolax.lexbor import LexborNode

Node: TypeAlias = Any
NO_NODE: Node = None


def node_of(wrapper: LexborNode) -> Node:
    return wrapper


def address(node: Node) -> int:
    """Return what `LexborNode.mem_id` does."""
    return int(node.mem_id)


def first_child(node: Node) -> Node:
    return node.first_child


def next_sibling(node: Node) -> Node:
    return node.next


def previous_sibling(node: Node) -> Node:
    return node.prev


def parent_of(node: Node) -> Node:
    return node.parent


def tag_id(node: Node) -> int:
    return int(node.tag_id)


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
        self.extend([0] * (at - len(self)))
        self[at : at + len(text)] = map(ord, text)
        return at + len(text)

    def put_text_of(self, at: int, node: Node) -> int:
        return self.put(at, text_of(node))

    def string(self, start: int, end: int) -> str:
        return "".join(map(chr, self[start:end]))


code_at = CodePoints.__getitem__
set_code = CodePoints.__setitem__
find_byte = bytes.find
find_character = str.find


def spliced(head: str, text: str, start: int) -> str:
    return head + text[start:]
