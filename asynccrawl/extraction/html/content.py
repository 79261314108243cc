"""Finds a page's main content."""

from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from asynccrawl.extraction.html import selection
from asynccrawl.extraction.html.classifier import trained
from asynccrawl.extraction.html.dom import Dom
from asynccrawl.extraction.html.fallback import trafilatura_content
from asynccrawl.extraction.html.layout import Layout, length_of
from asynccrawl.extraction.html.metadata import Declarations
from asynccrawl.extraction.html.walk import walk
from asynccrawl.extraction.settings import Extraction

SHORT_PAGE = 500
FEW_IMAGES = 5
FEW_LINKS = 5
NEXT_TO_NOTHING = 150
LEAST_CONFIDENCE = 0.1
MOST_RUNS_FOR_A_SECOND_OPINION = 2000  # trafilatura's time grows faster than the page


def main_content(dom: Dom, page: Declarations, settings: Extraction) -> Layout:
    """Return the page's runs, with those that are content marked as kept."""
    tree = dom.tree
    reader = _Reader(tree, page, settings)
    if settings.content and (chosen := tree.css(settings.content)):
        return reader.read(chosen)
    if settings.extractor == "trafilatura":
        return reader.second_opinion()
    body = [each for each in (tree.body or tree.root,) if each]
    layout = reader.read(body)
    length = length_of(layout.runs, 0, len(layout.runs))
    is_manual = page.is_manual
    main = selection.main_box(layout)
    if length < NEXT_TO_NOTHING and not (is_manual and main):
        whole = reader.read(body, tidy=False)
        if selection.keep_prose(whole, length > 0) >= max(NEXT_TO_NOTHING, 10 * length):
            return whole
    if is_manual or length < SHORT_PAGE or _is_bare(dom, page, bool(main)):
        if main:
            selection.keep_main(layout, main, is_manual)
        if not (is_manual and main):
            selection.drop_suspects(layout, page, trained(), bool(main))
    else:
        is_unsure = selection.keep_likely(layout, page, trained()) < LEAST_CONFIDENCE
        if is_unsure and len(layout.runs) <= MOST_RUNS_FOR_A_SECOND_OPINION:
            other: Layout = reader.second_opinion()
            if other.runs:
                return other
    selection.drop_second_copies(layout)
    return layout


def _is_bare(dom: Dom, page: Declarations, has_main: bool) -> bool:
    """Whether a page has no room for teasers: it hardly links anywhere, or it is unadorned and marks its content."""
    if has_main and not page.is_promoted and len(dom.elements("img")) <= FEW_IMAGES:
        return True
    return dom.has_few_links(FEW_LINKS)


class _Reader:
    """Walks parts of one tree, under the source's `drop` and `keep`."""

    tree: LexborHTMLParser
    base: "str | None"
    settings: Extraction
    kept: list[LexborNode]
    verdicts: dict[int, bool]

    def __init__(self, tree: LexborHTMLParser, page: Declarations, settings: Extraction) -> None:
        self.tree, self.base, self.settings = tree, page.base, settings
        self.kept = [node for selector in settings.keep for node in tree.css(selector)]
        self.verdicts = {node.mem_id: False for selector in settings.drop for node in tree.css(selector)}
        self.verdicts |= {node.mem_id: True for node in self.kept}

    def read(self, roots: list[LexborNode], tidy: bool = True) -> Layout:
        if len(roots) > 1 or self.verdicts:
            roots = list(self._outermost({node.mem_id for node in (*roots, *self.kept)}))
        return walk(roots, self.settings, self.base, self.verdicts, tidy)

    def second_opinion(self) -> Layout:
        """Return trafilatura's choice among what is not dropped, and after it whatever else must be kept."""
        pinned = self.read([]).runs
        tree = self.tree.clone() if self.settings.drop else self.tree
        for selector in self.settings.drop:
            for node in tree.css(selector):
                if node.tag != "html":
                    node.decompose(recursive=False)
        layout = trafilatura_content(tree, self.base, self.settings)
        texts = {run.text for run in layout.runs}
        layout.runs += [run for run in pinned if run.text not in texts]
        return layout

    def _outermost(self, wanted: set[int]) -> Iterable[LexborNode]:
        """Yield in document order those of the wanted elements that are not inside another, or a dropped one."""
        stack = [(self.tree.root, False)] if self.tree.root else []
        while stack:
            node, dropped = stack.pop()
            verdict = self.verdicts.get(node.mem_id)
            if node.mem_id in wanted and (verdict or not dropped):
                yield node
            else:
                stack += [(child, dropped or verdict is False) for child in reversed(list(node.iter()))]
