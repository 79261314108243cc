"""The inline half of the walk, which gathers text and phrases into runs."""

from asynccrawl.extraction.html import ages, formulas, names, phrases, seams, tags
from asynccrawl.extraction.html.layout import ITEM, PROSE, Box, Figure, Run
from asynccrawl.extraction.html.line import BREAK, GUARD, NO_GAP, SEAM, SPACE, Line
from asynccrawl.extraction.html.nodes import (
    Node,
    address,
    attribute,
    find_character,
    first_child,
    has_attribute,
    next_sibling,
    previous_sibling,
    text_of,
)
from asynccrawl.extraction.settings import Extraction
from asynccrawl.extraction.superscripts import raised
from asynccrawl.extraction.targets import safe_target
from asynccrawl.markdown.spans import SpanKind

# Less than this in a noscript only asks for JavaScript. More is the page itself, put there for crawlers.
LONGEST_NOTICE = 500
_LONGEST_SCRIPTED = 12
_MASKED_LINK: str = "/cdn-cgi/l/email-protection#"


class Flow:
    """Each reader takes an element and the box that it is in."""

    base: "str | None"
    link_targets: bool
    image_descriptions: bool
    verdicts: dict[int, bool]
    tidy: bool
    line: Line
    runs: list[Run]
    figures: list[Figure]
    indent: str  # of the list's item being read
    marker: str  # its indentation and marker, until a run has taken them
    quotes: tuple[str, ...]
    pinned: bool
    introduces: bool  # the run being read is a tab's title
    keeps_lines: bool
    permalink: str
    formula: str  # the last one, which a page may give again as a picture or a script
    formula_end: int

    def __init__(self, settings: Extraction, base: "str | None", verdicts: dict[int, bool], tidy: bool) -> None:
        self.link_targets, self.image_descriptions = settings.link_targets, settings.image_descriptions
        self.base, self.verdicts, self.tidy = base, verdicts, tidy
        self.line, self.runs, self.figures, self.quotes = Line(), [], [], ()
        self.indent = self.marker = self.permalink = self.formula = ""
        self.pinned = self.introduces = self.keeps_lines = False
        self.formula_end = 0

    def element(self, node: Node, kind: int, box: Box, wanted: bool) -> None:
        """Read any element. One that is `wanted` is read even if it is boilerplate or hidden."""
        raise NotImplementedError

    def children(self, parent: Node, box: Box) -> None:
        node = first_child(parent)
        while node:
            kind = tags.kind_of(node)
            if kind == tags.TEXT:
                if self.keeps_lines:
                    self.lines(text_of(node).split("\n"), box)
                else:
                    self.line.write_node(node)
            elif self.verdicts and address(node) in self.verdicts:
                self.overruled(node, kind, box)
            elif kind != tags.IGNORED:
                self.element(node, kind, box, False)
            node = next_sibling(node)

    def lines(self, lines: list[str], box: Box) -> None:
        self.line.write(lines[0])
        for each in lines[1:]:
            self.line_break(box)
            self.line.write(each)

    def line_break(self, box: Box) -> None:
        if self.line.gap == BREAK:  # two in a row part paragraphs
            self.flush(box)
        elif self.line.length:
            self.line.gap = BREAK

    def flush(self, box: Box) -> None:
        """End the run being read."""
        if self.line.length:
            self.add(self.line.take(box))
        elif self.line.marks:
            self.figures.append(Figure(self.line.take(box).marks, box, len(self.runs)))
        else:
            self.line.name = names.NAMELESS

    def add(self, run: Run) -> None:
        if self.indent:
            run.prefix, self.marker = self.marker or self.indent, ""
            if run.form == PROSE:
                run.form = ITEM
        run.quotes, run.pinned, self.pinned = self.quotes, self.pinned, False
        run.introduces, self.introduces = self.introduces, False
        self.runs.append(run)

    def overruled(self, node: Node, kind: int, box: Box) -> None:
        """Read an element that the settings keep or drop."""
        if not self.verdicts[address(node)]:
            self.skip(node, box)
            return
        if kind < tags.SPAN:
            self.flush(box)
        start, tidy, self.tidy = len(self.runs), self.tidy, False
        is_control = kind in (tags.BUTTON, tags.LABEL, tags.NOSCRIPT, tags.SCRIPT, tags.IGNORED)
        self.element(node, tags.CUSTOM if is_control else kind, box, True)
        self.tidy = tidy
        for run in self.runs[start:]:
            run.pinned = True
        self.pinned = self.line.length > 0

    def skip(self, parent: Node, box: Box) -> None:
        """Leave out an element, but for what the settings keep inside it."""
        if not self.verdicts:
            return
        node = first_child(parent)
        while node:
            is_kept = self.verdicts.get(address(node), False)
            if is_kept:
                self.flush(box)
                self.overruled(node, tags.kind_of(node), box)
                self.flush(box)
            node = tags.following(node, parent, not is_kept)

    def inline(self, node: Node, kind: int, name: names.Name, flags: int, present: int, box: Box) -> None:
        line = self.line
        if not line.length:
            if flags & names.GUTTER and name.count == 1 and next_sibling(node) and tags.words_of(node).isdecimal():
                return  # the number of a line
            if line.name is names.NAMELESS:
                line.name = name
        elif line.gap <= GUARD:
            seams.set_off(line, node, kind, name, flags, box)
        self.phrase(node, kind, flags, box)
        if flags & names.BLOCK:
            line.owe(GUARD)
        if present & (names.HAS_DATETIME | names.HAS_TITLE):
            ages.give_date(line, node, kind, present)

    def phrase(self, node: Node, kind: int, flags: int, box: Box) -> None:
        line = self.line
        if flags & names.MASKED:
            line.write(phrases.unmasked(attribute(node, "data-cfemail")))
        elif flags & names.FORMULA and kind != tags.IMG and self.delimited_formula(node, box):
            pass
        elif flags & names.CHECKBOX and (has_attribute(node, "role") or not (line.length or box.kind >= tags.H1)):
            self.checkbox(attribute(node, "aria-checked") == "true" or "fa-check" in attribute(node, "class"))
            self.children(node, box)
        elif kind == tags.STRIKE or flags & names.STRUCK:
            is_new = line.begin("strike")
            self.phrase(node, tags.SPAN if kind == tags.STRIKE else kind, flags & ~names.STRUCK, box)
            if is_new and line.end():
                line.owe(GUARD)
        elif kind == tags.SPAN or kind == tags.INSERTED:
            if flags & names.NUMERATOR and line.last().isdigit():
                line.owe(SPACE)
            if flags & (names.BLOCK | names.BADGE) or (box.flags & names.FLEX and seams.is_laid_out_alone(node, box)):
                self.apart(node, box)
            else:
                self.children(node, box)
                if flags & names.LABEL and line.last().isalpha():
                    line.owe(GUARD)
        elif kind == tags.LINK:
            self.link(node, flags, box)
        elif kind == tags.CODE:
            self.marked("code", node, box)
            if (after := next_sibling(node)) and tags.kind_of(after) == tags.SPAN and line.last().isalpha():
                line.owe(GUARD)  # a flag before a name
        elif kind == tags.STRONG:
            if box.kind < tags.H1:
                self.marked("strong", node, box)
            else:
                self.children(node, box)
        elif kind == tags.EMPHASIS:
            self.marked("emphasis", node, box)
        elif kind == tags.BR:
            self.line_break(box)
        elif kind == tags.IMG:
            self.image(node, flags)
        else:
            self.rare_phrase(node, kind, flags, box)

    def rare_phrase(self, node: Node, kind: int, flags: int, box: Box) -> None:
        if kind == tags.SUP:
            self.superscript(node, flags, box)
        elif kind == tags.SUB:
            self.subscript(node, box)
        elif kind == tags.Q:
            self.between("“", node, "”", box)
        elif kind == tags.MATH:
            self.write_formula(formulas.of_mathml(node))
        elif kind == tags.SCRIPT:
            self.write_formula(formulas.of_script(node))
        elif kind == tags.INPUT:
            if _shows_a_state(node, flags, box):
                self.checkbox(has_attribute(node, "checked"))
        elif kind == tags.BUTTON:
            self.button(node, flags, box)
        elif (kind == tags.LABEL and _is_field_label(node, box)) or (
            kind == tags.NOSCRIPT and not tags.is_longer(node, LONGEST_NOTICE)
        ):
            self.skip(node, box)
        else:
            self.apart(node, box)

    def marked(self, kind: SpanKind, node: Node, box: Box) -> None:
        is_new = self.line.begin(kind)
        self.children(node, box)
        if is_new:
            self.line.end()

    def apart(self, node: Node, box: Box) -> None:
        """Read a control or a custom element, which may stand in a sentence but is never part of a word."""
        if seams.goes_on_a_price(self.line, node):
            self.line.gap = NO_GAP
        elif self.line.last().isalnum() or self.line.last() in ".,:;!?)":
            self.line.owe(SPACE)
        self.children(node, box)
        self.line.owe(GUARD)

    def between(self, opening: str, node: Node, closing: str, box: Box) -> None:
        self.line.write(opening)
        self.children(node, box)
        self.line.write(closing)

    def link(self, node: Node, flags: int, box: Box) -> None:
        line, href = self.line, attribute(node, "href")
        if flags & names.SOURCE and self.tidy and text_of(node).lower() == "source":
            line.retract("·")
            return
        is_note: bool = False
        if find_character(href, "#") >= 0:
            text: str = text_of(node)
            text = text.strip() if text and (text[0] <= " " or text[-1] <= " " or text[-1] == "\xa0") else text
            if len(text) < 10 and phrases.is_permalink(node, text, box):
                self.permalink = phrases.fragment_of(href)
                return
            if href[0] == "#":
                if self.tidy and phrases.is_skip_link(text, flags):
                    return
                is_note = bool(flags & names.NOTE) and line.last() not in " [(" and phrases.is_note_mark(text)
                if len(href) == 1 or (box.kind >= tags.H1 and not is_note):
                    href = ""  # a script's handle, or a heading that links to itself
            elif _MASKED_LINK in href:
                href = "mailto:" + phrases.unmasked(phrases.fragment_of(href))
        if line.length and line.gap <= SEAM and _follows_a_link(node):
            line.gap = GUARD
        if is_note:
            line.write("[")
        count = len(self.runs)
        is_new = bool(href) and line.begin("link", href)
        self.children(node, box)
        if is_new:
            has_text = line.end()
            if self.link_targets and href[0] != "#" and (has_text or len(self.runs) > count):
                self.write_target(href, has_text)
        if is_note:
            line.write("]")
        if len(self.runs) > count:
            self.flush(box)

    def write_target(self, href: str, in_line: bool) -> None:
        target = safe_target(self.base, href) if self.base else href.strip()
        if not target or target.lower().startswith(("javascript:", "data:")):
            return
        if not in_line:
            last: Run = self.runs[-1]
            if last.form <= ITEM:
                last.text += f" ({target})"
            else:
                self.line.write(f"({target})")
        elif self.line.last_words().rstrip("/") != target.rstrip("/"):
            gap = self.line.gap
            self.line.write(f" ({target})")
            self.line.gap = gap

    def superscript(self, node: Node, flags: int, box: Box) -> None:
        """Keep ten cubed from reading as 103, and a footnote's mark from reading as a power."""
        line, text = self.line, tags.words_of(node)
        last = line.last()
        is_linked = bool(tags.find(node, tags.LINK)) or line.find("link") is not None
        written: str = raised(text)
        if written == text or text[0] == "[" or last == "[":
            if text in ("TM", "SM"):
                line.owe(SPACE)
            self.children(node, box)
            return
        if (is_linked or flags & names.NOTE) and phrases.is_note_mark(text):
            self.between("[", node, "]", box)
        elif is_linked or not line.length or len(text) > _LONGEST_SCRIPTED:
            self.apart(node, box)
        elif phrases.is_numerator(node):
            if last.isalnum():
                line.owe(SPACE)
            self.children(node, box)
            return
        elif seams.are_cents(line, node):
            seams.write_point(line, node)
            self.children(node, box)
        elif len(written) == len(text) + 1:
            self.between("^", node, "", box)
        else:
            self.between("^(", node, ")", box)
        line.owe(GUARD)

    def subscript(self, node: Node, box: Box) -> None:
        """H2O reads as it is, but a base must not join its number, nor an index its name."""
        line, text = self.line, tags.words_of(node)
        last, after = line.last(), next_sibling(node)
        before_digit = bool(after) and tags.kind_of(after) == tags.TEXT and text_of(after)[:1].isdigit()
        if not text or not last.isalnum() or (text.isdigit() and not last.isdigit() and not before_digit):
            self.children(node, box)
            return
        if text.isalnum():
            self.between("_", node, "", box)
        else:
            self.between("_(", node, ")", box)
        line.owe(GUARD)

    def image(self, node: Node, flags: int) -> None:
        source, alt = phrases.image_source(node), attribute(node, "alt")
        if formula := formulas.of_image(node, source, flags):
            self.write_formula(formula)
        elif flags & names.EMOJI:
            self.line.write(alt)
        else:
            if source and not flags & names.DECORATIVE:
                self.line.image(source, alt)
            if self.image_descriptions and alt.strip():
                self.line.write(f" [{alt.strip()}] ")

    def delimited_formula(self, node: Node, box: Box) -> bool:
        """Read TeX that waits for a script to draw it, if that is all that an element holds besides its number."""
        if source := attribute(node, "data-latex") or attribute(node, "data-tex"):
            self.write_formula(formulas.tex(source))
            return True
        number = tags.first_element(node)
        if number and (tags.next_element(number) or not text_of(number).startswith("(")):
            return False
        before, _, after = text_of(node).partition(text_of(number)) if number else (text_of(node), "", "")
        if (before.strip() and after.strip()) or not formulas.is_delimited(source := before + after):
            return False
        self.write_formula(formulas.tex(source))
        if number:
            self.line.owe(SPACE)
            self.children(number, box)
        return True

    def write_formula(self, formula: str) -> None:
        line = self.line
        if not formula or (formula == self.formula and line.length == self.formula_end):
            return
        if line.last().isalnum():
            line.owe(SPACE)
        line.begin("math")
        line.write(formula)
        line.end()
        self.formula, self.formula_end = formula, line.length

    def checkbox(self, is_checked: bool) -> None:
        self.line.owe(SPACE)
        self.line.write("[x]" if is_checked else "[ ]")
        self.line.gap = SPACE

    def button(self, node: Node, flags: int, box: Box) -> None:
        text = tags.words_of(node)
        if operation := phrases.operation(text):
            self.line.write(f" {operation} ")
        elif phrases.is_title(node, text, flags, box, not self.line.length) or self._is_in_a_sentence(node, text):
            self.apart(node, box)
        else:
            self.skip(node, box)

    def _is_in_a_sentence(self, button: Node, text: str) -> bool:
        """Whether words come before and after it, as around a term that opens its definition."""
        after = next_sibling(button)
        is_followed = bool(after) and tags.kind_of(after) == tags.TEXT and not text_of(after).isspace()
        return is_followed and self.line.length > 0 and text[:1].islower()


def _follows_a_link(node: Node) -> bool:
    before = previous_sibling(node)
    return bool(before) and tags.kind_of(before) == tags.LINK


def _shows_a_state(field: Node, flags: int, box: Box) -> bool:
    """Whether a field is a checkbox that tells the reader something, and not one that waits for an answer."""
    if attribute(field, "type").lower() != "checkbox" or flags & names.COLLAPSIBLE:
        return False
    if has_attribute(field, "disabled") or has_attribute(field, "readonly"):
        return True
    is_listed = box.kind in (tags.LI, tags.TD, tags.P) and not has_attribute(field, "name")
    return is_listed and not box.within & tags.bit(tags.FORM)


def _is_field_label(label: Node, box: Box) -> bool:
    """Outside a form, a label is how an answer is opened without a script."""
    return bool(box.within & tags.bit(tags.FORM)) and (
        has_attribute(label, "for") or bool(tags.find(label, tags.INPUT))
    )
