"""Pairs the titles in a row of tabs with their panels."""

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.nodes import NO_NODE, Node, address, attribute, first_child, has_attribute, parent_of
from asynccrawl.regexes import lazy_regex

_MOST_TABS = 50
_LEVELS = 3
_OF_A_TAB = lazy_regex(r"(?i)tab(?!le)")


class Tabs:
    """Titles are moved to their panels where those can be found, and otherwise stay where they are."""

    titles: dict[int, str]  # by the address of their panel; empty if that starts with its title already
    moved: dict[int, bool]  # by the address of each title met so far
    in_rows: set[int]
    root: Node
    ids: dict[str, Node]  # of the elements before `unseen`
    unseen: Node

    def __init__(self, root: Node) -> None:
        self.titles, self.moved, self.in_rows, self.ids = {}, {}, set(), {}
        self.root, self.unseen = root, first_child(root)

    def claim(self, title: Node) -> bool:
        """Return whether a title is to be left out here."""
        if address(title) not in self.moved:
            self.moved[address(title)] = False
            bar = title
            for _ in range(_LEVELS):
                if not (bar := parent_of(bar)):
                    break
                if len(row := _titles_in(bar)) > 1:
                    self._pair(bar, row)
                    break
        return self.moved[address(title)]

    def is_in_a_row(self, title: Node) -> bool:
        return address(title) in self.in_rows

    def _pair(self, bar: Node, row: list[Node]) -> None:
        panels: list[Node] = [self._named_by(title) for title in row]
        distinct = len({address(panel) for panel in panels if panel})
        only_filter = distinct == 1 and all(panels)
        if not distinct or only_filter:
            after: list[Node] = [] if _alternate(row) else _panels_after(bar, row)
            if not distinct or _are_panels(after):
                panels, only_filter = after, False
        if names.flags_of(row[0]) & (names.TAB | names.NAMED_TAB) == names.NAMED_TAB and not _are_panels(panels):
            return  # a class alone may as well be a filter's, or a link's
        for at in range(len(row)):
            title, panel = row[at], panels[at] if panels else NO_NODE
            # A title that has no panel among others that have is that of a panel that is not in the page.
            self.moved[address(title)] = bool(panels)
            self.in_rows.add(address(title))
            if panel and not only_filter:
                words = tags.words_of(title)
                self.titles.setdefault(address(panel), "" if _is_headed(panel, words) else words)

    def _named_by(self, title: Node) -> Node:
        name = attribute(title, "aria-controls") or attribute(title, "data-bs-target") or _href(title)
        if not name:
            return NO_NODE
        name = name.removeprefix("#")
        is_found: bool = name in self.ids
        while self.unseen and not is_found:
            if tags.kind_of(self.unseen) < tags.TEXT and (found := attribute(self.unseen, "id")):
                self.ids.setdefault(found, self.unseen)
                is_found = found == name
            self.unseen = tags.following(self.unseen, self.root)
        return self.ids.get(name, NO_NODE)


def is_title(node: Node, kind: int, flags: int) -> bool:
    """Besides ARIA's tabs there are labels of radio buttons, which switch panels without a script."""
    if flags & names.TAB or (kind == tags.LABEL and has_attribute(node, "for")):
        return True
    if not flags & names.NAMED_TAB or ((inner := tags.first_element(node)) and names.flags_of(inner) & names.TAB):
        return False
    return kind == tags.BUTTON or _href(node).startswith("#")


def _are_panels(elements: list[Node]) -> bool:
    named = [each and _OF_A_TAB.search(attribute(each, "role") or attribute(each, "class")) for each in elements]
    return bool(named) and all(named)


def _is_headed(panel: Node, title: str) -> bool:
    first = tags.first_element(panel)
    if not first or not tags.H1 <= tags.kind_of(first) <= tags.H6:
        return False
    return tags.words_of(first) == title and not names.flags_of(first) & (names.HIDDEN | names.UNSEEN | names.NARROW)


def _href(title: Node) -> str:
    """A title may be an item with a link in it."""
    link = tags.first_element(title) if tags.kind_of(title) == tags.LI else title
    return attribute(link, "href") if link else ""


def first_title(bar: Node) -> Node:
    """Return the tab that a navigation bar starts with, if it does."""
    for _ in range(_LEVELS):
        if not (bar := tags.first_element(bar)) or names.flags_of(bar) & names.TAB:
            return bar
    return NO_NODE


def _titles_in(parent: Node, levels: int = _LEVELS) -> list[Node]:
    found: list[Node] = []
    for child in tags.elements_from(tags.first_element(parent), 2 * _MOST_TABS):
        if is_title(child, tags.kind_of(child), names.flags_of(child)):
            found.append(child)
        elif tags.kind_of(child) != tags.INPUT and not (found and _is_after(found[-1], child)):
            inner = _titles_in(child, levels - 1) if levels > 1 else []
            if len(inner) == 1 and len(tags.words_of(child)) == len(tags.words_of(inner[0])):
                found += inner
            elif found and tags.is_longer(child, 0):
                break  # the row ends, and a panel may have tabs of its own
    return found


def _is_after(title: Node, node: Node) -> bool:
    """Whether a node is the panel that follows its own title."""
    after = tags.next_element(title)
    return bool(after) and address(after) == address(node) and tags.kind_of(title) == tags.LABEL


def _alternate(row: list[Node]) -> bool:
    after = tags.next_element(row[0])
    return bool(after) and tags.kind_of(after) < tags.SPAN and address(after) != address(row[1])


def _panels_after(bar: Node, row: list[Node]) -> list[Node]:
    """Find as many elements side by side as there are titles: after the row, or inside what comes after it."""
    last = row[-1]
    while address(parent_of(last)) != address(bar):
        last = parent_of(last)
    for _ in range(_LEVELS):
        after = tags.next_element(last)
        if after:
            holder = after
            is_last = not tags.next_element(after)
            for _ in range(_LEVELS):
                panels = tags.elements_from(holder, _MOST_TABS + 1)
                if len(panels) >= len(row) and _are_alike(panels, len(row)):
                    return panels[: len(row)]
                if not (holder := tags.first_element(holder)):
                    break
            if not is_last:
                break
        if not (last := parent_of(last)):
            break
    return []


def _are_alike(elements: list[Node], count: int) -> bool:
    """Whether just the first `count` are of one kind, and start their classes with one word."""
    first = names.class_of(elements[0]).words()[:1]
    kind = tags.kind_of(elements[0])
    alike = [tags.kind_of(each) == kind and names.class_of(each).words()[:1] == first for each in elements[: count + 1]]
    is_box = kind in (tags.DIV, tags.SECTION, tags.PRE, tags.CUSTOM, tags.FIGURE)
    return is_box and (all(alike[:count]) or len(elements) == count) and not all(alike[count:] or [False])
