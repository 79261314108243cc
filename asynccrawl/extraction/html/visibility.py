"""Which hidden elements a reader can open, and which a browser would never show."""

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.layout import Box, Run, length_of
from asynccrawl.extraction.html.nodes import Node, attribute, has_attribute

# A hidden element with less than this is a message that waits for its moment, unless something opens it.
LONGEST_MESSAGE = 300
_RUNS_COMPARED = 8


def is_hidden(flags: int) -> bool:
    return bool(flags & names.HIDDEN) and not flags & names.WIDE


def is_shown_phrase(node: Node, flags: int) -> bool:
    """Whether a hidden phrase is to be read: it is the source of a formula, or the rest of a shortened text."""
    if flags & (names.POPUP | names.NARROW):
        return False
    if tags.find(node, tags.MATH):
        return True
    if flags & (names.UNSEEN | names.BOILERPLATE):
        return False
    opens = flags & names.COLLAPSIBLE or names.name_of(attribute(node, "id")).flags & names.COLLAPSIBLE
    return tags.is_longer(node, 40 if opens else LONGEST_MESSAGE)


def is_shown_box(box: Box, runs: list[Run]) -> bool:
    """Whether a hidden box, which has been read up to the last of the runs, is content."""
    if box.kind in (tags.TR, tags.LI, tags.DD, tags.DT, tags.BODY, tags.MAIN) or tags.find(box.node, tags.MATH):
        return True  # a list or a table that shows a part at a time
    if (box.kind >= tags.H1 and not box.flags & names.COLLAPSIBLE) or _repeats(box, runs):
        return False
    return _can_be_opened(box, runs) or length_of(runs, box.start, len(runs)) > LONGEST_MESSAGE


def _can_be_opened(box: Box, runs: list[Run]) -> bool:
    if has_attribute(box.node, "aria-labelledby") or names.name_of(box.id).flags & names.COLLAPSIBLE:
        return True
    outer: Box | None = box
    for _ in range(3):
        if outer is not None:
            if outer.flags & names.COLLAPSIBLE or outer.kind == tags.DETAILS:
                return True
            outer = outer.parent
    if box.start and runs[box.start - 1].text[-1] in "?？؟":
        return True
    before = tags.previous_element(box.node)
    if not before:
        return False
    if tags.H1 < tags.kind_of(before) <= tags.H6 or tags.kind_of(before) == tags.LABEL:
        return not box.within & tags.bit(tags.FORM)
    button = tags.find(before, tags.BUTTON)
    if not button:
        button = before
    elif tags.is_longer(before, len(tags.words_of(button))):
        return False  # what it opens is beside it
    return (
        has_attribute(button, "aria-expanded")
        or has_attribute(button, "aria-controls")
        or has_attribute(button, "onclick")
    )


def _repeats(box: Box, runs: list[Run]) -> bool:
    """Whether a box says again what stands just before it, as the source of a comment does, kept for editing."""
    if box.flags & names.COLLAPSIBLE or box.parent is None or box.start in (len(runs), box.parent.start):
        return False
    own: str = _letters(runs[box.start].text[:2000])
    repeated = 0
    for run in runs[max(box.parent.start, box.start - _RUNS_COMPARED) : box.start]:
        if _letters(run.text[:50])[:30] in own:
            repeated += len(_letters(run.text[:2000]))
    return 2 * repeated > len(own)


def _letters(text: str) -> str:
    return "".join([character for character in text if character.isalnum()])
