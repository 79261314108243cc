"""Finds a page's main content, by the cheapest method that the page allows."""

import re
from collections.abc import Iterable

from selectolax.lexbor import LexborHTMLParser, LexborNode

from asynccrawl.extraction.html.dom import Dom
from asynccrawl.extraction.html.fallback import trafilatura_content
from asynccrawl.extraction.html.layout import Layout, Run
from asynccrawl.extraction.html.metadata import Declarations
from asynccrawl.extraction.html.scanning import Skimmer
from asynccrawl.extraction.html.selection import all_but_furniture, likely_content
from asynccrawl.extraction.html.skimming import skimmer_of
from asynccrawl.extraction.html.walk import walk
from asynccrawl.extraction.settings import Extraction

# Documentation generators put nothing but content in their main element, even when it is all links.
MANUAL_GENERATOR = re.compile(
    "antora|asciidoc|bookdown|dartdoc|docbook|docfx|docusaurus|docutils|doxygen|exdoc|gitbook|javadoc|makeinfo|mdbook"
    "|mkdocs|pandoc|pdoc|quarto|rustdoc|sphinx|starlight|texi2|vitepress|vuepress",
    re.IGNORECASE,
)
MOST_IMAGES_ON_A_PLAIN_PAGE = 5
SHORT_PAGE = 500
NEXT_TO_NOTHING = 150
LEAST_CONFIDENCE = 0.2
MOST_RUNS_FOR_A_SECOND_OPINION = 2000  # trafilatura's time grows faster than the page


def main_content(dom: Dom, page: Declarations, settings: Extraction) -> list[Run]:
    tree = dom.tree
    body = tree.body or tree.root
    if body is None:
        return []
    reader = _Reader(tree, page, settings)
    if settings.content and (chosen := tree.css(settings.content)):
        return reader.read(chosen).runs
    if settings.extractor == "trafilatura":
        return reader.second_opinion()
    title = page.facts.get("title", "")
    is_manual = MANUAL_GENERATOR.search(page.generator) is not None
    # A page that is not promoted and has few pictures has no teasers or adverts either.
    is_plain = is_manual or not (page.is_promoted or len(dom.named("img")) > MOST_IMAGES_ON_A_PLAIN_PAGE)
    main = _main_elements(dom, is_manual) if is_plain else []
    may_skim = is_manual and not (reader.verdicts or settings.link_targets)
    layout = reader.read(main or [body], skimmer=skimmer_of(dom) if may_skim else None)
    if is_manual and main and any(run.kind != "heading" for run in layout.runs):
        return layout.runs
    if _is_shorter(layout.runs, NEXT_TO_NOTHING) and (rescued := _rescue(reader.read([body], tidy=False), layout)):
        return rescued
    if is_plain or _is_shorter(layout.runs, SHORT_PAGE):
        return all_but_furniture(layout, title, scoped=bool(main) or is_manual)
    runs, confidence = likely_content(layout, title)
    if confidence < LEAST_CONFIDENCE and len(layout.runs) <= MOST_RUNS_FOR_A_SECOND_OPINION:
        return reader.second_opinion() or runs
    return runs


class _Reader:
    """Walks parts of one tree, under the source's `drop` and `keep`."""

    def __init__(self, tree: LexborHTMLParser, page: Declarations, settings: Extraction) -> None:
        self.tree, self.base, self.settings = tree, page.base, settings
        self.kept = [node for selector in settings.keep for node in tree.css(selector)]
        self.verdicts = {node.mem_id: False for selector in settings.drop for node in tree.css(selector)}
        self.verdicts |= {node.mem_id: True for node in self.kept}

    def read(self, roots: list[LexborNode], *, tidy: bool = True, skimmer: Skimmer | None = None) -> Layout:
        if len(roots) > 1 or self.verdicts:
            roots = list(self._outermost({node.mem_id for node in (*roots, *self.kept)}))
        return walk(roots, self.settings, self.base, self.verdicts, tidy=tidy, skimmer=skimmer)

    def second_opinion(self) -> list[Run]:
        """Return trafilatura's choice among what is not dropped, and after it whatever else must be kept."""
        pinned = self.read([]).runs
        for selector in self.settings.drop:
            for node in self.tree.css(selector):
                if node.tag != "html":
                    node.decompose(recursive=False)
        runs = trafilatura_content(self.tree, self.base, self.settings)
        texts = {run.text for run in runs}
        return runs + [run for run in pinned if run.text not in texts]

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


def _main_elements(dom: Dom, is_manual: bool) -> list[LexborNode]:
    """Return the main element, narrowed to a manual's one article or widened by a title that stands before it."""
    if (main := next(iter(dom.named("main")), None) or dom.tree.css_first("[role=main]")) is None:
        return []
    if not (titles := dom.named("h1")):
        return [main]
    article, node = None, titles[0].parent
    while node is not None and node.mem_id != main.mem_id:
        article, node = node if node.tag == "article" else article, node.parent
    if node is None:
        return [main] if main.css_first("h1") else [titles[0], main]
    return [article] if is_manual and article and len(main.css("article")) == 1 else [main]


def _is_shorter(runs: list[Run], length: int) -> bool:
    return len(runs) < length and sum([len(run.text) for run in runs]) < length


def _rescue(whole: Layout, tidied: Layout) -> list[Run]:
    """Return the prose of a page that keeps it where furniture belongs: in an aside, or a header left unclosed."""
    runs = whole.runs
    prose = [run.linked * 2 < len(run.text) or run.kind == "heading" for run in runs]
    for box in whole.boxes:
        if tidied.runs and box.tag == "footer" and any(prose[box.start : box.end]):
            prose[box.start : box.end] = [False] * (box.end - box.start)
    found = [run for run, is_prose in zip(runs, prose, strict=True) if is_prose or run.pinned]
    before = sum(len(run.text) for run in tidied.runs)
    return [] if _is_shorter(found, max(NEXT_TO_NOTHING, 10 * before)) else found
