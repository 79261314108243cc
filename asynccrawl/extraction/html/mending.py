"""Rules that put back what the model left out, where the text that it kept would be wrong or incomplete without it."""

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.features import Floats, ending
from asynccrawl.extraction.html.layout import HEADING, Box, Layout, Run, is_links, length_of, nearest
from asynccrawl.extraction.html.nodes import attribute
from asynccrawl.regexes import lazy_regex

# Below this chance, a run is boilerplate more often than not if other pages have it too.
SURE = 0.9
# The chance needed by a heading or a question just before a kept run, and by a price just after one.
ATTACHED_BAR = 0.2
# The chance needed by text in a box like one that the model is sure of, and by a paragraph in another such box.
BAR_FOR_PEERS = 0.4
BAR_FOR_REPLIES = 0.04
# And by the paragraph after a quotation.
BAR_FOR_ANSWERS = 0.1
MOST_RUNS_IN_A_ROW = 20
MOST_RUNS_IN_A_CARD = 8
_LONGEST_NOTE_MARK = 5
_LONGEST_PRICE = 60
_RUNS_TO_A_PRICE = 3
_CURRENCY = r"([$¢-¥₠-₿円元]|\b(kr|zł|Kč|Ft|lei|CHF|EUR|USD|GBP)\b)"
_PRICE = lazy_regex(rf"{_CURRENCY}\.? ?\d|\d(,-)? ?{_CURRENCY}")
_STANDFIRST = lazy_regex("excerpt|standfirst|summary")
_SET_APART: int = names.COLLAPSIBLE | names.HIDDEN | names.SEVERITY | names.CALLOUT


def mend(layout: Layout, chances: Floats, title_at: int) -> None:
    runs = layout.runs
    _mend_peers(layout, chances)
    _mend_body(layout)
    _mend_wholes(layout, chances)
    _mend_definitions(layout)
    _mend_series(runs, chances)
    _mend_notes(layout)
    _mend_titles(runs, chances)
    _mend_articles(layout, chances)
    _mend_answers(runs, chances)
    if title_at >= 0:
        title = runs[title_at]
        title.kept = title.kept or (title.form == HEADING and (title.box.kind <= tags.H2 or chances[title_at] > 0.1))
        _mend_standfirst(runs, title_at)
        _mend_prices(runs, chances, title_at)
        _mend_fields(runs, chances, title_at)
        _mend_lone_title(runs, chances, title_at)


def is_suspect(box: Box, in_main: bool) -> bool:
    """In the main element, an aside is more often a note, and an id is made from a heading."""
    if box.kind == tags.ASIDE and not in_main:
        return True
    if box.kind not in (tags.DIV, tags.ASIDE, tags.SECTION, tags.UL, tags.P, tags.FORM, tags.TABLE, tags.TD):
        return False
    by_id = names.name_of(box.id).flags if box.id and not in_main and box.kind != tags.SECTION else 0
    return bool((box.name.flags | by_id) & names.SUSPECT)


def _mend_peers(layout: Layout, chances: Floats) -> None:
    """Ask less of text in markup that the model is sure of elsewhere: a body's last lines, a thread's short replies."""
    runs = layout.runs
    sure: dict[int, Box | None] = {}  # by markup: the one box that the model is sure of, or None if there are several
    best = 0.5  # where all posts are short it is sure of none, and the likeliest must do
    for at in range(len(runs)):
        if runs[at].form != HEADING:
            best = max(best, chances[at])
    for at in range(len(runs)):
        if chances[at] >= min(SURE, best) and runs[at].form != HEADING:
            box = _named_box(runs[at].box)
            markup = _markup(box)
            sure[markup] = box if sure.get(markup, box) is box else None
    for at in range(len(runs)):
        run = runs[at]
        if not run.kept and chances[at] >= BAR_FOR_REPLIES and not is_links(run):
            box = _named_box(run.box)
            if (markup := _markup(box)) in sure:
                is_reply = sure[markup] is not box and run.box.kind >= tags.QUOTE  # a bare `div` is more often a label
                run.kept = is_reply or (best >= SURE and chances[at] >= BAR_FOR_PEERS)


def _named_box(box: Box) -> Box:
    while box.parent is not None and not box.name.count:
        box = box.parent
    return box


def _markup(box: Box) -> int:
    return box.name.key * 64 + box.kind


def _mend_body(layout: Layout) -> None:
    """Put back lines from the midst of the content that nothing sets apart, since losing one may lose a fact."""
    runs = layout.runs
    before = -1
    for after in range(len(runs)):
        if runs[after].kept:
            if 0 <= before < after - 1 and length_of(runs, before + 1, after) <= 1000:
                for at in range(before + 1, after):
                    runs[at].kept = _is_plain_line(runs[at], before, after) or _is_formula(runs[at])
                _mend_facts(runs, before, after)
            before = after


def _is_plain_line(run: Run, before: int, after: int) -> bool:
    """Whether a run is in an element of text, and no class or link sets it apart from the runs on both sides."""
    if is_links(run) or run.box.kind < tags.DETAILS or run.name is not names.NAMELESS:
        return False
    box: Box | None = run.box
    while box is not None and (box.start > before or box.end <= after):
        if box.name is not names.NAMELESS:
            return False
        box = box.parent
    return True


def _is_formula(run: Run) -> bool:
    return len(run.marks) == 1 and run.marks[0].kind == "math" and run.marks[0].start == 0


def _mend_facts(runs: list[Run], before: int, after: int) -> None:
    """Several fields together are a box of facts, such as an event's time and place."""
    values: list[int] = [at for at in range(before + 2, after) if _is_fact(runs[at], before, after)]
    if len(values) > 1:
        for at in values:
            runs[at - 1].kept = runs[at].kept = True


def _is_fact(value: Run, before: int, after: int) -> bool:
    """Whether a run is the value of a field, and is in no quotation, form or box named like boilerplate."""
    if not value.continues or is_links(value):
        return False
    box: Box | None = value.box
    while box is not None and (box.start > before or box.end <= after):
        if is_suspect(box, False) or box.kind == tags.FORM or box.kind == tags.QUOTE:
            return False
        box = box.parent
    return True


def _mend_wholes(layout: Layout, chances: Floats) -> None:
    """A row, quotation or field makes no sense in part, nor a question without its answer, nor "Sources:" alone."""
    runs = layout.runs
    for box in layout.boxes:
        start, end = box.start, box.end
        if _is_announced(box, runs) or _is_caption_of_kept(box, runs) or _is_digression(box, runs):
            _keep(box, runs)
        is_set_apart = box.kind == tags.DETAILS or box.flags & _SET_APART or _is_inset(box, runs)
        is_whole = box.kind == tags.TR or box.kind == tags.QUOTE or (end - start == 2 and runs[end - 1].continues)
        if start == end or not (is_set_apart or is_whole) or end - start > MOST_RUNS_IN_A_ROW:
            continue
        kept, best = 0, 0.0
        for at in range(start, end):
            kept, best = kept + runs[at].kept, max(best, chances[at])
        follows_kept = is_set_apart and (runs[start].kept or (start and runs[start - 1].kept))
        if is_whole and 2 * kept >= end - start:
            _keep(box, runs)
        elif follows_kept and (best >= 0.4 or _goes_on_the_prose(box, runs)):
            for at in range(start, end):
                runs[at].kept = runs[at].kept or not is_links(runs[at])


def _mend_definitions(layout: Layout) -> None:
    """A term goes with its definition. Without either, the other would seem to belong to its neighbour."""
    runs = layout.runs
    for box in layout.boxes:
        if box.kind == tags.DD and 0 < box.start < box.end <= box.start + MOST_RUNS_IN_A_ROW:
            term = runs[box.start - 1]
            if term.box.kind == tags.DT and _has_kept(box, runs):
                term.kept = True
            elif term.box.kind == tags.DT and term.kept:
                _keep(box, runs)


def _is_inset(box: Box, runs: list[Run]) -> bool:
    """Whether a box is an aside among the paragraphs, as a box of facts is, and not beside them."""
    if box.kind != tags.ASIDE or not box.start:
        return False
    before = runs[box.start - 1].box
    return before.kind == tags.P and before.parent is box.parent


def _is_digression(box: Box, runs: list[Run]) -> bool:
    """Whether a box is an aside of plain paragraphs in the midst of kept ones. Authors call those sidebars too."""
    if box.kind != tags.ASIDE or not 0 < box.start < box.end - 1 or box.end == len(runs):
        return False
    if is_links(runs[box.start]) or (box.flags & names.SUSPECT and box.name.text != "sidebar"):
        return False
    if not (runs[box.start - 1].kept and runs[box.end].kept and _has_kept_sibling(box, runs)):
        return False
    inside: list[Run] = runs[box.start + 1 : box.end]
    return all([run.box.kind >= tags.P and not run.box.name.count and 2 * run.linked < len(run.text) for run in inside])


def _is_announced(box: Box, runs: list[Run]) -> bool:
    """Whether a box is a list that a kept line beside it introduces, or a kept heading among the paragraphs."""
    if box.kind not in (tags.UL, tags.OL, tags.DL) or not 0 < box.start < box.end:
        return False
    before = runs[box.start - 1]
    if not before.kept or before.box.parent is not box.parent or is_suspect(box, False):
        return False
    if ending(before.text) == 3:
        return True
    if before.form != HEADING or (is_links(runs[box.start]) and names.name_of(before.text).flags & names.SUSPECT):
        return False
    is_contents = any([mark.target.startswith("#") for mark in runs[box.start].marks])
    return not is_contents and _goes_on_the_prose(box, runs)


def _is_caption_of_kept(caption: Box, runs: list[Run]) -> bool:
    """Whether a box is the caption of one table, listing or quotation, and that is kept."""
    figure = caption.parent
    if caption.kind != tags.FIGCAPTION or figure is None:
        return False
    shows_one = figure.end - figure.start == caption.end - caption.start + 1
    return shows_one and runs[figure.start if figure.start < caption.start else caption.end].kept


def _goes_on_the_prose(box: Box, runs: list[Run]) -> bool:
    """Whether a box stands among kept paragraphs, as their sibling, and nothing names it boilerplate."""
    return not is_suspect(box, "admonition" in box.name.text) and _has_kept_sibling(box, runs)


def _has_kept_sibling(box: Box, runs: list[Run]) -> bool:
    if box.parent is None:
        return False
    for run in runs[max(box.parent.start, box.start - MOST_RUNS_IN_A_ROW) : box.start]:
        if run.kept and run.box.kind == tags.P and run.box.parent is box.parent:
            return True
    return False


def _mend_series(runs: list[Run], chances: Floats) -> None:
    """Lines in one place of a template, such as the times of a live blog, follow their majority in a close call."""
    doubted: list[Run] = []
    for at in range(len(runs)):
        run = runs[at]
        if not run.kept and chances[at] >= BAR_FOR_PEERS and 2 * run.linked < len(run.text):
            doubted.append(run)
    if doubted:
        votes: dict[int, int] = {run.box.place: 0 for run in doubted}
        for run in runs:
            if run.box.place in votes:
                votes[run.box.place] += 1 if run.kept else -1
        for run in doubted:
            run.kept = votes[run.box.place] > 0


def _mend_notes(layout: Layout) -> None:
    """Keep the footnotes whose marks are kept."""
    runs = layout.runs
    targets: set[str] = set()
    for run in runs:
        if run.kept and run.linked and not is_links(run):
            for mark in run.marks:
                if mark.end - mark.start <= _LONGEST_NOTE_MARK and mark.kind == "link" and mark.target[0] == "#":
                    targets.add(mark.target[1:])
    if targets:
        for box in layout.boxes:
            may_be_note = box.kind >= tags.P or bool(box.flags & names.NOTE)
            if may_be_note and 0 < box.end - box.start <= MOST_RUNS_IN_A_ROW and _anchor(box) in targets:
                _keep(box, runs)


def _anchor(box: Box) -> str:
    first = tags.first_element(box.node)
    return box.id or (attribute(first, "id") or attribute(first, "name") if first else "")


def _mend_titles(runs: list[Run], chances: Floats) -> None:
    """Text makes no sense without its title, though a byline may stand between them."""
    for at in range(len(runs) - 2, -1, -1):
        run = runs[at]
        if run.introduces:
            run.kept = run.pinned or runs[at + 1].kept
        elif not run.kept and chances[at] >= ATTACHED_BAR:
            if runs[at + 1].kept:
                run.kept = run.form == HEADING or ending(run.text) == 2
            elif run.form == HEADING and (post := run.box.parent) is not None and post.start == at < post.end - 2:
                run.kept = runs[at + 2].kept and runs[at + 1].form != HEADING != runs[at + 2].form


def _mend_answers(runs: list[Run], chances: Floats) -> None:
    """A quotation without the answer to it may be the very claim that the author denies."""
    for at in range(1, len(runs)):
        run, before = runs[at], runs[at - 1]
        if before.kept and len(before.quotes) > len(run.quotes) and run.box.kind == tags.P and not is_links(run):
            quotation = nearest(before.box, tags.QUOTE)
            is_beside = quotation is not None and quotation.parent is run.box.parent
            run.kept = run.kept or (is_beside and chances[at] >= BAR_FOR_ANSWERS)


def _mend_articles(layout: Layout, chances: Floats) -> None:
    """An article or a card that is kept has its title, or it would stand under that of the one before."""
    runs = layout.runs
    for box in layout.boxes:
        if box.kind == tags.ARTICLE and box.start < box.end and _is_dropped_title(runs[box.start]):
            runs[box.start].kept = _has_kept(box, runs)
        elif box.flags & names.TITLE and box.end == box.start + 1 and not runs[box.start].kept:
            card: Box | None = box.parent
            if card is not None and card.start == box.start and card.end - card.start <= MOST_RUNS_IN_A_CARD:
                runs[box.start].kept = chances[box.start] >= ATTACHED_BAR and _has_kept(card, runs)


def _is_dropped_title(run: Run) -> bool:
    return not run.kept and run.form == HEADING and run.box.kind <= tags.H2 and is_links(run)


def _mend_prices(runs: list[Run], chances: Floats, title_at: int) -> None:
    """Keep the price after a product's name or description. It is too short for the model to care about."""
    last_kept = title_at
    for at in range(title_at + 1, len(runs)):
        run = runs[at]
        if run.kept:
            last_kept = at
        elif at == last_kept + 1 and runs[last_kept].form == HEADING and run.box.parent is runs[last_kept].box.parent:
            run.kept = _is_price(run)  # on a card, which may be one link
        elif at - (last_kept if chances[at] >= ATTACHED_BAR else title_at) <= _RUNS_TO_A_PRICE:
            run.kept = not is_links(run) and _is_price(run)


def _is_price(run: Run) -> bool:
    return len(run.text) <= _LONGEST_PRICE and _PRICE.search(run.text) is not None


def _mend_standfirst(runs: list[Run], title_at: int) -> None:
    """Keep the summary that stands beside the title."""
    if title_at + 1 < len(runs) and runs[title_at].kept:
        run = runs[title_at + 1]
        is_beside = run.box.kind == tags.P and run.box.parent is runs[title_at].box.parent
        run.kept = run.kept or (is_beside and not run.linked and _STANDFIRST.search(run.box.name.text) is not None)


def _mend_fields(runs: list[Run], chances: Floats, title_at: int) -> None:
    """Keep the fields between the title and the body, such as a ticket's status."""
    for at in range(title_at + 2, min(title_at + 2 * MOST_RUNS_IN_A_ROW, len(runs))):
        if chances[at] >= SURE:
            return
        if runs[at].continues and not is_links(runs[at]):
            runs[at - 1].kept = runs[at].kept = True


def _mend_lone_title(runs: list[Run], chances: Floats, title_at: int) -> None:
    """Under a title with no text, keep the likeliest line if it is a paragraph: a topic may be only a few words."""
    best = -1
    for at in range(title_at + 1, len(runs)):
        if runs[at].form != HEADING:
            if runs[at].kept:
                return
            best = at if best < 0 or chances[at] > chances[best] else best
    if best >= 0:
        runs[best].kept = runs[best].box.kind == tags.P and not is_links(runs[best])


def _keep(box: Box, runs: list[Run]) -> None:
    for at in range(box.start, box.end):
        runs[at].kept = True


def _has_kept(box: Box, runs: list[Run]) -> bool:
    return any([run.kept for run in runs[box.start : box.end]])
