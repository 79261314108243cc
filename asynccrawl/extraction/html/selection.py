"""Which runs are the main content. Each function sets `Run.kept`."""

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.classifier import Classifier
from asynccrawl.extraction.html.features import Features, Floats
from asynccrawl.extraction.html.layout import FENCE, HEADING, ROWS, Box, Layout, Run, is_links
from asynccrawl.extraction.html.mending import SURE, is_suspect, mend
from asynccrawl.extraction.html.metadata import Declarations

# The chance that a run needs, where the model is sure of the page. The less sure it is, the less it asks.
BAR = 0.72
# Boilerplate is seldom made of code or data.
BAR_FOR_CODE = 0.02
BAR_FOR_TABLES = 0.1


def main_box(layout: Layout) -> "Box | None":
    """Return the first main element that has more than headings."""
    for box in layout.boxes:
        if box.kind == tags.MAIN:
            for at in range(box.start, box.end):
                if layout.runs[at].form != HEADING:
                    return box
    return None


def keep_main(layout: Layout, main: Box, is_manual: bool) -> None:
    """Keep the main element, narrowed to a manual's one article or widened by a banner that stands before it."""
    runs = layout.runs
    title = _first_title(runs, main.start, main.end)
    articles: list[Box] = [
        box for box in layout.boxes if box.kind == tags.ARTICLE and main.start <= box.start < box.end <= main.end
    ]
    if is_manual and len(articles) == 1 and articles[0].start <= title < articles[0].end:
        main = articles[0]
    for at in range(len(runs)):
        runs[at].kept = main.start <= at < main.end or runs[at].pinned
    if title < 0 and (before := _first_title(runs, 0, main.start)) >= 0:
        _keep_banner(runs, before, main.start)


def _keep_banner(runs: list[Run], title: int, end: int) -> None:
    """Keep a title, with the tagline or introduction in the box that it opens."""
    banner = runs[title].box
    while banner.parent is not None and banner.parent.start == title and banner.parent.end <= end:
        banner = banner.parent
    for at in range(title, banner.end):
        runs[at].kept = runs[at].kept or at == title or not is_links(runs[at])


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
        if done <= box.start < box.end and box.end - box.start < len(runs) and is_suspect(box, in_main):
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
    mend(layout, chances, title_at)
    return confidence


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
    for run in whole.runs:
        is_footer = has_other_text and run.box.within & tags.bit(tags.FOOTER)
        run.kept = run.pinned or (not is_footer and (2 * run.linked < len(run.text) or run.form == HEADING))
    for box in whole.boxes:
        if _is_closed_dialog(box):
            for run in whole.runs[box.start : box.end]:
                run.kept = run.pinned
    return sum([len(run.text) for run in whole.runs if run.kept])


def _is_closed_dialog(box: Box) -> bool:
    """Some pages show all their content in a dialog, but not in one that waits to fade in."""
    words = box.name.words()
    if "fade" not in words or "show" in words or "in" in words:
        return False
    return box.kind != tags.BODY and bool(names.flags_of(box.node) & names.POPUP)
