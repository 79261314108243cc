"""Puts together what a browser would before showing a page: streamed sections and declarative shadow roots."""

from selectolax.lexbor import LexborHTMLParser, LexborNode

from asynccrawl.errors import NodeError
from asynccrawl.model import Reason
from asynccrawl.regexes import lazy_regex

# React marks where a late section goes with a template, B:1 or P:1, and sends it in a hidden element, S:1.
_PLACEHOLDER = lazy_regex(r"(.*)([BP]):([0-9a-f]+)")
# Each level copies all that is inside it.
_DEEPEST_SHADOW = 32
_DEEPEST_HOST = 128


def compose(tree: LexborHTMLParser) -> bool:
    """Return whether the tree was changed."""
    if has_shadows := _attach_shadows(templates := tree.tags("template"), 0):
        templates = tree.tags("template")
    placeholders = [each for each in templates if _PLACEHOLDER.fullmatch(each.id or "")]
    return (bool(placeholders) and _place_streamed(tree, placeholders)) or has_shadows


def _place_streamed(tree: LexborHTMLParser, templates: list[LexborNode]) -> bool:
    sections = {each.id: each for each in tree.css('[id*="S:"]')}
    late = {each.mem_id for each in sections.values()}
    # Outermost first, since moving a section copies it, and the copy's own placeholders are the ones to fill.
    waiting = [each for each in templates if late.isdisjoint(_ancestors(each))]
    count = len(sections)
    while waiting:
        template = waiting.pop()
        found = _PLACEHOLDER.fullmatch(template.id or "")
        if not found or not template.parent or not (section := sections.pop(f"{found[1]}S:{found[3]}", None)):
            continue
        if found[2] == "B":
            _remove_fallback(template)
        for copy in _copy_before(template, list(section.iter(include_text=True))):
            waiting += copy.css("template") if copy.is_element_node else ()
        section.decompose(recursive=False)
        template.decompose(recursive=False)
    return len(sections) < count


def _ancestors(node: LexborNode) -> list[int]:
    found = []
    while (parent := node.parent) is not None:
        found.append((node := parent).mem_id)
    return found


def _remove_fallback(template: LexborNode) -> None:
    """Remove what stands in for a section, up to the comment that ends its boundary."""
    fallback: list[LexborNode] = []
    depth, node = 0, template.next
    while node is not None:
        if (comment := node.comment_content) is not None:
            depth += comment.startswith("$") - (comment == "/$")
            if depth < 0:
                for each in fallback:
                    each.decompose(recursive=False)
                return
        fallback.append(node)
        node = node.next


def _attach_shadows(templates: list[LexborNode], depth: int) -> bool:
    """Replace each host's children with its shadow tree, in which they fill the slots."""
    roots = [each for each in templates if "shadowrootmode" in each.attrs or "shadowroot" in each.attrs]
    if roots and depth > _DEEPEST_SHADOW:
        raise NodeError(Reason.UNREADABLE, "the page nests its shadow roots too deep")
    # Innermost first, since a copy of a template is empty.
    for template in reversed(roots):
        # In SVG and MathML, a template is an ordinary element.
        if (host := template.parent) is None or not (fragments := template.template_fragments()):
            continue
        if len(_ancestors(template)) > _DEEPEST_HOST:
            raise NodeError(Reason.UNREADABLE, "the page nests its shadow roots too deep")
        shadow = fragments[0]
        _attach_shadows(shadow.css("template"), depth + 1)
        light = [each for each in host.iter(include_text=True) if each.mem_id != template.mem_id]
        _fill_slots(shadow.css("slot"), light)
        _copy_before(template, list(shadow.iter(include_text=True)))
        for node in (template, *light):
            node.decompose(recursive=False)
    return bool(roots)


def _fill_slots(slots: list[LexborNode], light: list[LexborNode]) -> None:
    assigned: dict[str, list[LexborNode]] = {}
    for node in light:
        if not node.is_comment_node:
            assigned.setdefault(node.attributes.get("slot") or "", []).append(node)
    for slot in slots:
        nodes = assigned.pop(slot.attributes.get("name") or "", [])
        if any(not each.is_empty_text_node for each in nodes):
            _copy_before(slot, nodes)
            slot.decompose(recursive=False)
        else:
            slot.unwrap(delete_empty=True)


def _copy_before(place: LexborNode, nodes: list[LexborNode]) -> list[LexborNode]:
    copies = []
    for node in nodes:
        place.insert_before(node)
        if (copy := place.prev) is not None:
            copies.append(copy)
    return copies
