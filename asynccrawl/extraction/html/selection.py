"""Which runs are the main content. Each function sets `Run.kept`."""

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.classifier import Classifier
from asynccrawl.extraction.html.features import Features, Floats, ending
from asynccrawl.extraction.html.layout import FENCE, HEADING, ROWS, Box, Layout, Run, is_links, length_of
from asynccrawl.extraction.html.metadata import Declarations

# The chance that a run needs, where the model is sure of the page. The less sure it is, the less it asks.
BAR = 0.72
# Boilerplate is seldom made of code or data.
BAR_FOR_CODE = 0.02
BAR_FOR_TABLES = 0.1
# The chance needed by what opens from a kept run, and by a heading or a question just before one.
ATTACHED_BAR = 0.2
# Below this chance, a run is boilerplate more often than not if other pages have it too.
SURE = 0.9
MOST_RUNS_IN_A_ROW = 20


def main_box(layout: Layout) -> "Box | None":
    """Return the first main element that has more than headings."""
    for box in layout.boxes:
        if box.kind == tags.MAIN:
            for at in range(box.start, box.end):
                if layout.runs[at].form != HEADING:
                    return box
    return None


def keep_main(layout: Layout, main: Box, is_manual: bool) -> None:
    """Keep the main element, narrowed to a manual's one article or widened by a title that stands before it."""
    runs = layout.runs
    title = _first_title(runs, main.start, main.end)
    articles: list[Box] = [
        box for box in layout.boxes if box.kind == tags.ARTICLE and main.start <= box.start < box.end <= main.end
    ]
    if is_manual and len(articles) == 1 and articles[0].start <= title < articles[0].end:
        main = articles[0]
    if title < 0:
        title = _first_title(runs, 0, main.start)
    for at in range(len(runs)):
        runs[at].kept = main.start <= at < main.end or at == title or runs[at].pinned


def _first_title(runs: list[Run], start: int, end: int) -> int:
    for at in range(start, end):
        if runs[at].form == HEADING and runs[at].box.kind == tags.H1:
            return at
    return -1


def drop_suspects(layout: Layout, page: Declarations, model: Classifier, in_main: bool) -> None:
    """Ask the model only about what is named like boilerplate, or leads like a menu, and keep all the rest."""
    runs = layout.runs
    before: list[bool] = [run.kept for run in runs]
    suspect: list[bool] = [False] * len(runs)
    done = 0
    for box in layout.boxes:
        if done <= box.start < box.end and box.end - box.start < len(runs) and _is_suspect(box, in_main):
            suspect[box.start : box.end] = before[box.start : box.end]
            done = box.end
    menu = 0
    while not in_main and menu < len(runs) and runs[menu].form != HEADING and is_links(runs[menu]):
        menu += 1
    if menu < len(runs):
        suspect[:menu] = before[:menu]
    if any(suspect):
        keep_likely(layout, page, model)
        for at in range(len(runs)):
            runs[at].kept = before[at] and (runs[at].kept or not suspect[at])
            runs[at].is_doubted = runs[at].is_doubted and suspect[at]


def _is_suspect(box: Box, in_main: bool) -> bool:
    """In the main element, an aside is more often a note, and an id is made from a heading."""
    if box.kind == tags.ASIDE and not in_main:
        return True
    if box.kind not in (tags.DIV, tags.ASIDE, tags.SECTION, tags.UL, tags.P, tags.FORM, tags.TABLE, tags.TD):
        return False
    by_id = names.name_of(box.id).flags if box.id and not in_main and box.kind != tags.SECTION else 0
    return bool((box.name.flags | by_id) & names.SUSPECT)


def keep_likely(layout: Layout, page: Declarations, model: Classifier) -> float:
    """Keep what the model believes in, and return its confidence, from 0 to 1."""
    features = Features(layout, page, model.linear)
    return keep_by_chance(layout, model.chances(features), features.title_at)


def keep_by_chance(layout: Layout, chances: Floats, title_at: int) -> float:
    runs = layout.runs
    expected = believed = 0.0
    for at in range(len(runs)):
        expected += chances[at] * len(runs[at].text)
        believed += chances[at] * chances[at] * len(runs[at].text)
    confidence = believed / expected
    bar = BAR * confidence
    for at in range(len(runs)):
        run = runs[at]
        least = BAR_FOR_CODE if run.form == FENCE else BAR_FOR_TABLES if run.form == ROWS else bar
        run.kept = run.pinned or chances[at] >= min(bar, least)
        run.is_doubted = chances[at] < SURE
    _mend_body(layout)
    _mend_wholes(layout, chances)
    if (
        title_at >= 0
        and runs[title_at].form == HEADING
        and (runs[title_at].box.kind <= tags.H2 or chances[title_at] > 0.1)
    ):
        runs[title_at].kept = True
    return confidence


def _mend_body(layout: Layout) -> None:
    """Put back lines from the midst of the content that nothing sets apart, since losing one may lose a fact."""
    runs = layout.runs
    before = -1
    for after in range(len(runs)):
        if runs[after].kept:
            if 0 <= before < after - 1 and length_of(runs, before + 1, after) <= 1000:
                for at in range(before + 1, after):
                    runs[at].kept = _is_plain_line(runs[at], before, after)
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


def _mend_wholes(layout: Layout, chances: Floats) -> None:
    """A row or quotation makes no sense in part, nor a question without its answer, nor text without its title."""
    runs = layout.runs
    for box in layout.boxes:
        start, end = box.start, box.end
        if box.kind == tags.FIGCAPTION and box.parent is not None and _shows_kept_text(box.parent, box, runs):
            for at in range(start, end):
                runs[at].kept = True
        is_collapsible = box.kind == tags.DETAILS or box.flags & (names.COLLAPSIBLE | names.HIDDEN | names.SEVERITY)
        is_whole = box.kind == tags.TR or box.kind == tags.QUOTE
        if start == end or not (is_collapsible or is_whole) or end - start > MOST_RUNS_IN_A_ROW:
            continue
        kept, best = 0, 0.0
        for at in range(start, end):
            kept, best = kept + runs[at].kept, max(best, chances[at])
        if is_whole:
            if 2 * kept >= end - start:
                for at in range(start, end):
                    runs[at].kept = True
        elif (runs[start].kept or (start and runs[start - 1].kept)) and (best >= 0.4 or _goes_on_the_prose(box, runs)):
            for at in range(start, end):
                runs[at].kept = runs[at].kept or not is_links(runs[at])
    for at in range(len(runs) - 2, -1, -1):
        run = runs[at]
        if run.introduces:
            run.kept = run.pinned or runs[at + 1].kept
        elif not run.kept and runs[at + 1].kept and chances[at] >= ATTACHED_BAR:
            run.kept = run.form == HEADING or ending(run.text) == 2


def _shows_kept_text(figure: Box, caption: Box, runs: list[Run]) -> bool:
    """Whether a figure is of one table, listing or quotation, and that is kept."""
    if figure.end - figure.start != caption.end - caption.start + 1:
        return False
    return runs[figure.start if figure.start < caption.start else caption.end].kept


def _goes_on_the_prose(box: Box, runs: list[Run]) -> bool:
    """Whether a box stands among kept paragraphs, as their sibling, and nothing names it boilerplate."""
    if box.parent is None or _is_suspect(box, False):
        return False
    for run in runs[max(box.parent.start, box.start - MOST_RUNS_IN_A_ROW) : box.start]:
        if run.kept and run.box.kind == tags.P and run.box.parent is box.parent:
            return True
    return False


def drop_second_copies(layout: Layout) -> None:
    """Of text that is given once for each size of screen, keep the first."""
    runs = layout.runs
    variants: list[Box] = [
        box for box in layout.boxes if box.flags & names.VARIANT and 0 < box.end - box.start < len(runs)
    ]
    if not variants:
        return
    owners: list[Box | None] = [None] * len(runs)
    for box in variants:
        owners[box.start : box.end] = [box] * (box.end - box.start)
    first: dict[str, int] = {}
    for at in range(len(runs)):
        if runs[at].kept and not runs[at].pinned:
            runs[at].kept = owners[first.setdefault(runs[at].text, at)] is owners[at]


def keep_prose(whole: Layout, has_other_text: bool) -> int:
    """Keep the prose of a page that has it where boilerplate belongs, and return its length."""
    length = 0
    for run in whole.runs:
        is_footer = has_other_text and run.box.within & tags.bit(tags.FOOTER)
        run.kept = run.pinned or (not is_footer and (2 * run.linked < len(run.text) or run.form == HEADING))
        length += len(run.text) if run.kept else 0
    return length
