"""The kinds of element that the walk tells apart, and ways to get about among elements."""

from selectolax.lexbor import LexborHTMLParser

from asynccrawl.extraction.html.lexicon import is_space_code
from asynccrawl.extraction.html.nodes import (
    NO_NODE,
    CodePoints,
    Node,
    address,
    code_at,
    first_child,
    next_sibling,
    parent_of,
    previous_sibling,
    set_code,
    tag_id,
)

# Boxes. The model knows them by these numbers.
DIV = 0
BODY = 1
MAIN = 2
ARTICLE = 3
SECTION = 4
ASIDE = 5
HEADER = 6
FOOTER = 7
NAV = 8
DIALOG = 9
FORM = 10
FIGURE = 11
FIGCAPTION = 12
DETAILS = 13
SUMMARY = 14
QUOTE = 15
P = 16
UL = 17
OL = 18
LI = 19
DL = 20
DT = 21
DD = 22
TABLE = 23
THEAD = 24
TR = 25
TD = 26
TH = 27
CAPTION = 28
PRE = 29
H1 = 30
H2 = 31  # and so on
H6 = 35
# Phrases.
SPAN = 36
LINK = 37
STRONG = 38
EMPHASIS = 39
CODE = 40
STRIKE = 41
INSERTED = 42
Q = 43
SUP = 44
SUB = 45
BR = 46
IMG = 47
MATH = 48
SCRIPT = 49
BUTTON = 50
LABEL = 51
INPUT = 52
NOSCRIPT = 53
CUSTOM = 54
# Neither.
TEXT = 55
IGNORED = 56

_TAGS = {
    DIV: "div address center fieldset hgroup hr legend tbody tfoot",
    BODY: "body html",
    MAIN: "main",
    ARTICLE: "article",
    SECTION: "section",
    ASIDE: "aside",
    HEADER: "header",
    FOOTER: "footer",
    NAV: "nav",
    DIALOG: "dialog",
    FORM: "form",
    FIGURE: "figure",
    FIGCAPTION: "figcaption",
    DETAILS: "details",
    SUMMARY: "summary",
    QUOTE: "blockquote",
    P: "p",
    UL: "ul menu dir",
    OL: "ol",
    LI: "li",
    DL: "dl",
    DT: "dt",
    DD: "dd",
    TABLE: "table",
    THEAD: "thead",
    TR: "tr",
    TD: "td",
    TH: "th",
    CAPTION: "caption",
    PRE: "pre listing xmp plaintext",
    **{H1 + level: f"h{level + 1}" for level in range(6)},
    SPAN: "span abbr acronym bdi bdo big data font mark nobr picture rb ruby slot small time u wbr",
    LINK: "a",
    STRONG: "strong b",
    EMPHASIS: "em i cite dfn var",
    CODE: "code kbd samp tt",
    STRIKE: "s del strike",
    INSERTED: "ins",
    Q: "q",
    SUP: "sup",
    SUB: "sub",
    BR: "br",
    IMG: "img",
    MATH: "math",
    SCRIPT: "script",
    BUTTON: "button",
    LABEL: "label",
    INPUT: "input",
    NOSCRIPT: "noscript",
    IGNORED: "applet area audio base canvas col colgroup datalist embed head iframe link map meta noembed noframes"
    " object option rp rt select source style svg template textarea title video",
}
# lexbor numbers the standard tags from 1. Any other has an address for a number.
MOST_TAGS = 256

_SAMPLE = LexborHTMLParser("<p>a<!-- -->")


def id_of_tag(tag: str) -> int:
    return _SAMPLE.create_node(tag).tag_id


def _kinds() -> bytes:
    text, comment = _SAMPLE.css("p")[0].iter(include_text=True)
    kinds = {id_of_tag(tag): kind for kind, tags in _TAGS.items() for tag in tags.split()}
    kinds |= {text.tag_id: TEXT, comment.tag_id: IGNORED}
    return bytes([kinds.get(number, CUSTOM) for number in range(MOST_TAGS)])


_KINDS: bytes = _kinds()


def kind_of(node: Node) -> int:
    number = tag_id(node)
    return _KINDS[number] if 0 <= number < MOST_TAGS else CUSTOM


def bit(kind: int) -> int:
    one: int = 1  # compiled, a bare 1 has only 32 bits
    return one << kind


def following(node: Node, root: Node, descend: bool = True) -> Node:
    """Return the next node in document order, as long as that is inside `root`."""
    if descend and (child := first_child(node)):
        return child
    while address(node) != address(root):
        if sibling := next_sibling(node):
            return sibling
        node = parent_of(node)
    return NO_NODE


def find(root: Node, kind: int) -> Node:
    """Return the first element of a kind inside another."""
    node = first_child(root)
    while node and kind_of(node) != kind:
        node = following(node, root)
    return node


def first_element(parent: Node) -> Node:
    node = first_child(parent)
    return next_element(node) if node and kind_of(node) >= TEXT else node


def next_element(node: Node) -> Node:
    node = next_sibling(node)
    while node and kind_of(node) >= TEXT:
        node = next_sibling(node)
    return node


def previous_element(node: Node) -> Node:
    node = previous_sibling(node)
    while node and kind_of(node) >= TEXT:
        node = previous_sibling(node)
    return node


def elements_from(node: Node, most: int) -> list[Node]:
    """Return an element and those after it under the same parent."""
    found: list[Node] = []
    while node and len(found) < most:
        found.append(node)
        node = next_element(node)
    return found


def words_of(root: Node, enough: int = -1) -> str:
    """Return the text in an element on one line, without that of scripts and graphics.

    It may be cut short once it is longer than `enough`.
    """
    codes: CodePoints = CodePoints()
    length: int = 0
    was_space: bool = True
    node = first_child(root)
    while node and not 0 <= enough < length - was_space:
        kind = kind_of(node)
        if kind == TEXT:
            for at in range(length, codes.put_text_of(length, node)):
                code: int = code_at(codes, at)
                is_space: bool = code == 32 if 32 <= code < 127 else is_space_code(code)
                set_code(codes, length, 32 if is_space else code)
                length += 1 - (is_space & was_space)
                was_space = is_space
        elif kind < SPAN and not was_space:
            length, was_space = codes.put(length, " "), True
        node = following(node, root, kind != IGNORED and kind != SCRIPT)
    return codes.string(0, length - was_space) if length else ""


def is_longer(root: Node, length: int) -> bool:
    """Whether the words of an element have more characters than this."""
    return len(words_of(root, length)) > length
