"""Gathers text, and the inline elements in it, into runs."""

from collections.abc import Callable, Mapping
from typing import Final

from selectolax.lexbor import LexborNode

from asynccrawl.extraction.html import furniture, phrases
from asynccrawl.extraction.html.dom import by_tag_id, tag_id
from asynccrawl.extraction.html.furniture import is_furniture_class
from asynccrawl.extraction.html.layout import Box, Run
from asynccrawl.extraction.html.scanning import COMMENT, Skimmer, collapse
from asynccrawl.extraction.settings import Extraction

# The parser lets no NUL into the text, so one can stand for a line break until white space has been collapsed.
BREAK: Final = "\0"
# Less than this in a noscript only asks for JavaScript. More is the page itself, put there for crawlers.
LONGEST_NOTICE = 500
# Compiled code would overflow the stack, where the interpreter raises RecursionError.
DEEPEST: Final = 200

LINK: Final = tag_id("a")


class Flow:
    """The inline half of the walk. Each reader takes an element and the box that it is in."""

    def __init__(self, settings: Extraction, base: str | None, verdicts: Mapping[int, bool], tidy: bool) -> None:
        self.settings, self.base, self.verdicts, self.tidy = settings, base, verdicts, tidy
        self.runs: list[Run] = []
        self.pieces: list[str] = []  # of the run being read
        self.linked = self.depth = 0
        self.in_link = self.pinned = False
        self.indent = self.marker = ""
        self.permalink = ""
        self.skimmer: Skimmer | None = None

    def children(self, parent: LexborNode, box: Box) -> None:
        if self.is_plain(parent) and "¶" not in (whole := parent.text_lexbor()):
            self.pieces.append(whole)
        else:
            self.each_child(parent, box)

    def each_child(self, parent: LexborNode, box: Box) -> None:
        """Read without skimming, as a heading or a term must be, since it may hold a permalink."""
        pieces, verdicts = self.pieces, self.verdicts
        self.descend()
        node = parent.first_child
        while node is not None:
            if (text := node.text_content) is not None:
                if pieces or not text.isspace():
                    pieces.append(text)
            elif verdicts and node.mem_id in verdicts:
                self.overruled(node, box)
            elif reader := READERS.get(node.tag_id):
                reader(self, node, box)
            else:
                self.apart(node, box)
            node = node.next
        self.depth -= 1

    def is_plain(self, node: LexborNode) -> bool:
        """Whether an element is known to hold only text and plain phrases."""
        return self.skimmer is not None and self.skimmer.is_plain(node)

    def descend(self) -> None:
        self.depth += 1
        if self.depth > DEEPEST:
            raise RecursionError

    def flush(self, box: Box) -> None:
        """End the run being read."""
        text = collapse("".join(self.pieces))
        self.pieces.clear()
        if not text.isascii():
            text = phrases.visible(text)
        if BREAK in text:
            text = "\n".join(filter(None, map(str.strip, text.split(BREAK))))
        if text:
            linked = len(text) if self.in_link else self.linked
            if self.indent:
                self.runs.append(Run("list", text, box, linked, self.marker or self.indent, None, self.pinned))
                self.marker = ""
            else:
                self.runs.append(Run("text", text, box, linked, "", None, self.pinned))
        self.linked, self.pinned = 0, False

    def overruled(self, node: LexborNode, box: Box) -> None:
        """Read an element that the settings keep or drop."""
        if not self.verdicts[node.mem_id]:
            self.skip(node, box)
            return
        reader = READERS.get(node.tag_id, Flow.children)
        if reader in (Flow.button, Flow.label, Flow.noscript, Flow.skip):
            reader = Flow.apart
        if node.tag_id not in PHRASES:
            self.flush(box)
        start, tidy, self.tidy = len(self.runs), self.tidy, False
        reader(self, node, box)
        self.tidy = tidy
        for run in self.runs[start:]:
            run.pinned = True
        self.pinned = bool(self.pieces)

    def skip(self, node: LexborNode, box: Box) -> None:
        """Leave out an element, but for what the settings keep inside it."""
        if self.verdicts:
            self.descend()
            for child in node.iter():
                if self.verdicts.get(child.mem_id):
                    self.flush(box)
                    self.overruled(child, box)
                    self.flush(box)
                else:
                    self.skip(child, box)
            self.depth -= 1

    def apart(self, node: LexborNode, box: Box) -> None:
        """Read a control or a custom element, which may stand in a sentence but is never part of a word."""
        self.pieces.append(" ")
        self.children(node, box)
        self.pieces.append(" ")

    def span(self, node: LexborNode, box: Box) -> None:
        # KaTeX writes each formula twice: as MathML, and as positioned glyphs.
        names = node.attributes.get("class")  # `attrs` raises an exception inside for a name that is missing
        if names and (names == "katex-html" or (is_furniture_class(names) and self.tidy)):
            self.skip(node, box)
        else:
            self.children(node, box)

    def link(self, node: LexborNode, box: Box) -> None:
        text = node.text_lexbor().strip()
        if len(text) < 10 and (fragment := phrases.permalink(node, text, box)) is not None:
            self.permalink = fragment
            return
        pieces, runs, count = self.pieces, self.runs, len(self.runs)
        if not count and self.tidy and is_furniture_class(node.attributes.get("class") or ""):
            return  # a skip link comes first, so the others are spared the question
        if pieces and (before := node.prev) is not None and before.tag_id == LINK and text[:1].isalnum():
            pieces.append(" ")
        outer, self.in_link = self.in_link, True
        self.children(node, box)
        if len(runs) == count:
            self.linked += len(text)
        else:
            self.flush(box)
        self.in_link = outer
        if self.settings.link_targets and text and (target := phrases.link_target(node, self.base, text)):
            if len(runs) == count:
                pieces.append(f" ({target})")
            elif runs[-1].block is None:
                runs[-1].text += f" ({target})"
            else:
                runs.append(Run("text", f"({target})", box))

    def line_break(self, node: LexborNode, box: Box) -> None:
        """Two in a row part paragraphs."""
        pieces = self.pieces
        if pieces and (pieces[-1] == BREAK or (len(pieces) > 1 and pieces[-2] == BREAK and pieces[-1].isspace())):
            self.flush(box)
        elif pieces:
            pieces.append(BREAK)

    def superscript(self, node: LexborNode, box: Box) -> None:
        if self.pieces:
            self.pieces.append(phrases.before_superscript(self.pieces[-1], node))
        self.children(node, box)

    def image(self, node: LexborNode, box: Box) -> None:
        if self.settings.image_descriptions and (description := (node.attrs.get("alt") or "").strip()):
            self.pieces.append(f" [{description}] ")

    def math(self, node: LexborNode, box: Box) -> None:
        self.pieces.append(phrases.formula(node))

    def button(self, node: LexborNode, box: Box) -> None:
        (self.apart if furniture.is_disclosure(node, box, not self.pieces) else self.skip)(node, box)

    def label(self, node: LexborNode, box: Box) -> None:
        (self.skip if furniture.is_field_label(node, box) else self.apart)(node, box)

    def noscript(self, node: LexborNode, box: Box) -> None:
        (self.children if len(node.text_lexbor()) > LONGEST_NOTICE else self.skip)(node, box)

    def template(self, node: LexborNode, box: Box) -> None:
        if "shadowrootmode" in node.attrs:
            skimmer, self.skimmer = self.skimmer, None  # a template's content is not in the census
            self.children(node.template_fragments()[0], box)
            self.skimmer = skimmer


PHRASES = by_tag_id(
    {
        "abbr acronym b bdi bdo big cite code data del dfn em font ins kbd mark nobr picture q rb": Flow.children,
        "ruby s samp slot small strike strong sub time tt u var wbr": Flow.children,
        "applet area audio canvas col colgroup datalist embed head iframe input link map meta noembed": Flow.skip,
        "noframes object option rp rt script select source style svg textarea title video": Flow.skip,
        "span i": Flow.span,
        "a": Flow.link,
        "br": Flow.line_break,
        "sup": Flow.superscript,
        "img": Flow.image,
        "math": Flow.math,
        "button": Flow.button,
        "label": Flow.label,
        "noscript": Flow.noscript,
        "template": Flow.template,
    }
)
# The walk adds the readers of boxes.
READERS: Final[dict[int, Callable[..., None]]] = {number: reader for number, (_, reader) in PHRASES.items()}
READERS[COMMENT] = Flow.skip
