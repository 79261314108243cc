"""Reads Word documents and slides from the tree that office-oxide makes of them."""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import dropwhile, groupby
from typing import Any, Literal

import msgspec
import office_oxide

from asynccrawl.errors import NodeError
from asynccrawl.extraction import styled
from asynccrawl.extraction.blocks import Block, Reading
from asynccrawl.extraction.grids import Budget
from asynccrawl.extraction.office.docx import MATH_FONT, NUMBER_FONT
from asynccrawl.extraction.office.numbering import item_marker
from asynccrawl.extraction.office.runs import CODE_FONT, Run, join_runs
from asynccrawl.extraction.tables import on_one_line, table_block
from asynccrawl.model import Reason

_MARGINS = ("first_page_header", "header", "even_page_header", "first_page_footer", "footer", "even_page_footer")
_TITLE_HALF_POINTS = 36
_PAGE_NUMBER = re.compile(r"\W*+(page)?\W*+\d{0,4}\W*+(of)?\W*+\d{0,4}\W*+", re.I)


class _Node(msgspec.Struct, gc=False):
    """Any part of the tree. Only these fields are decoded: styling is most of the rest."""

    type: str = ""
    text: str = ""
    content: "list[_Node] | str" = ""
    level: int = 0
    id: int = 0
    note_id: int = 0
    hyperlink: str | None = None
    bold: bool = False
    italic: bool = False
    strikethrough: bool = False
    vertical_align: str | None = None
    font_name: str | None = None
    font_size_half_pt: int | None = None
    author: str | None = None
    marker: str | None = None
    ordered: bool = False
    start_number: int | None = None
    items: "tuple[_Node, ...]" = ()
    nested: "_Node | None" = None
    caption: str | None = None
    rows: "tuple[_Node, ...]" = ()
    cells: "tuple[_Node, ...]" = ()
    is_header: bool = False
    col_span: int = 1
    row_span: int = 1

    @property
    def children(self) -> "list[_Node]":
        return [] if isinstance(self.content, str) else self.content


class _Section(msgspec.Struct):
    title: str | None = None
    hidden: bool = False
    elements: tuple[_Node, ...] = ()
    speaker_notes: tuple[_Node, ...] | None = None
    header: _Node | None = None
    footer: _Node | None = None
    first_page_header: _Node | None = None
    first_page_footer: _Node | None = None
    even_page_header: _Node | None = None
    even_page_footer: _Node | None = None


class _Tree(msgspec.Struct):
    metadata: dict[str, Any]
    sections: list[_Section]


def read_word(data: bytes, kind: Literal["doc", "docx"], limit: int) -> Reading:
    """Footnotes follow the body, and then each running header or footer, once."""
    tree, budget = _parse(data, kind), Budget(limit)
    nodes = _gather((node for section in tree.sections for node in section.elements), [])
    _number_notes(nodes)
    _mark_code(nodes)
    if kind == "doc":
        from asynccrawl.extraction.office.open_formats import paragraph_numbers

        _number_paragraphs(nodes, paragraph_numbers(data))
    blocks = [block for section in tree.sections for block in _blocks(section.elements, budget)]
    blocks = _with_code_joined(blocks)
    if blocks and blocks[0].kind == "text" and _opens_with_title(tree):
        # The library passes off the first heading as the title of a file that declares none.
        if tree.metadata.get("title") == next((block.text for block in blocks if block.kind == "heading"), None):
            tree.metadata["title"] = None
        blocks[0] = Block("heading", " ".join(blocks[0].text.split()))
    margins = (getattr(section, name) for section in tree.sections for name in _MARGINS)
    lines = dict.fromkeys(block.text for margin in margins if margin for block in _blocks(margin.children, budget))
    if running := [Block("text", line) for line in lines if not _PAGE_NUMBER.fullmatch(line)]:
        blocks += (Block("heading", ""), *running)
    return _reading(blocks, tree)


def read_slides(data: bytes, kind: Literal["ppt", "pptx"], limit: int) -> Reading:
    """Speaker notes follow their slide. Hidden slides stay out, but keep their numbers."""
    tree, budget = _parse(data, kind), Budget(limit)
    slides = tree.sections
    # The library adds the template's own text as a last slide, which lacks the heading of a real one.
    if slides and slides[-1].title == "Slide Master" and slides[-1].elements[0].type != "heading":
        slides.pop()
    blocks = []
    for number, slide in enumerate(slides, 1):
        if not slide.hidden:
            for block in (Block("heading", ""), *_blocks(slide.elements + (slide.speaker_notes or ()), budget)):
                block.page = number
                blocks.append(block)
    return _reading(blocks, tree)


def _parse(data: bytes, kind: Literal["doc", "docx", "ppt", "pptx"]) -> _Tree:
    with office_oxide.Document.from_bytes(data, kind) as document:
        tree = msgspec.json.decode(document.to_ir_json(), type=_Tree)
    if tree.metadata.get("text_truncated"):
        raise NodeError(Reason.UNREADABLE, f"the {kind.upper()} file is damaged: part of its text cannot be read")
    return tree


def _gather(nodes: Iterable[_Node], found: list[_Node]) -> list[_Node]:
    """Add the nodes to `found`, each before its descendants."""
    for node in nodes:
        found.append(node)
        if node.type != "text":
            _gather(node.children or node.items or node.rows or node.cells, found)
            if node.nested:
                _gather([node.nested], found)
    return found


def _number_notes(nodes: list[_Node]) -> None:
    """Give each note and each reference to it the same mark, counted through the document."""
    marks: dict[tuple[str, int], str] = {}
    for node in nodes:
        if node.type in ("footnote_ref", "endnote_ref") and not _is_comment(node):
            node.text = marks.setdefault((node.type.removesuffix("_ref"), node.note_id), f"[{len(marks) + 1}]")
    for node in nodes if marks else ():
        if (mark := marks.get((node.type, node.id))) and node.children:
            runs = dropwhile(lambda run: run.text.isspace(), node.children[0].children)
            node.children[0].content = [_Node("text", mark + " "), *runs]


def _mark_code(nodes: list[_Node]) -> None:
    """A monospaced font marks code, unless the whole document is typed in one."""
    fonts = {font for font in {node.font_name for node in nodes} if font and CODE_FONT.search(font)}
    runs = [node for node in nodes if node.font_name in fonts]
    if runs and sum(len(run.text) for run in runs) < 0.9 * sum(len(node.text) for node in nodes):
        for run in runs:
            run.type = "code"


def _number_paragraphs(nodes: list[_Node], numbers: dict[str, deque[str]]) -> None:
    for node in nodes:
        if node.type in ("heading", "paragraph") and (due := numbers.get(_key(node))):
            node.children.insert(0, _Node("text", due.popleft() + " ", font_name=NUMBER_FONT))


def _key(node: _Node) -> str:
    return "".join("".join([run.text for run in node.children if run.type in ("text", "code")]).split())


def _with_code_joined(blocks: list[Block]) -> list[Block]:
    """Each line of code is a paragraph of its own."""
    joined: list[Block] = []
    for is_code, group in groupby(blocks, lambda block: block.kind == "code"):
        run = list(group)
        joined += [Block("code", "\n".join(block.text for block in run))] if is_code else run
    return joined


def _opens_with_title(tree: _Tree) -> bool:
    """Word's Title style is not among its heading styles, so only its size tells."""
    nodes = (node for section in tree.sections for node in section.elements if _inline(node))
    sizes = (max(run.font_size_half_pt or 0 for run in node.children) for node in nodes)
    first, second = next(sizes, 0), next(sizes, 0)
    return first >= _TITLE_HALF_POINTS and first > second


def _reading(blocks: list[Block], tree: _Tree) -> Reading:
    declared = tree.metadata
    metadata = {name: declared.get(name) for name in ("author", "description", "modified")}
    return Reading(blocks, declared.get("title"), declared.get("language"), metadata)


def _blocks(nodes: Iterable[_Node], budget: Budget) -> Iterator[Block]:
    for node in nodes:
        match node.type:
            case "heading" if text := styled.collapse(_inline(node)):
                yield Block("heading", text, level=node.level)
            case "paragraph" if _is_code(node):
                yield Block("code", "".join([run.text or "\n" for run in node.children]).rstrip())
            case "paragraph" if text := _inline(node):
                yield Block("text", text)
            case "list":
                yield Block("list", styled.join(_items(node, "", budget), "\n"))
            case "table":
                yield Block("text", node.caption or "")
                yield _table(node, budget)
            case "code_block" if isinstance(node.content, str):
                yield Block("code", node.content)
            case "text_box":
                yield from _blocks(node.children, budget)
            case "footnote" | "endnote" if not _is_comment(node):
                yield from _blocks(node.children, budget)


def _is_code(paragraph: _Node) -> bool:
    has_code = False
    for run in paragraph.children:
        if run.type not in ("code", "line_break"):
            return False
        has_code |= run.type == "code"
    return has_code


def _is_comment(note: _Node) -> bool:
    """Reviewers' comments arrive as endnotes. They are no part of what the author published."""
    return note.author is not None or (note.marker or "").lower().startswith("comment")


def _inline(node: _Node) -> str:
    is_heading = node.type == "heading"  # whose style makes it bold
    runs = []
    for run in node.children:
        text = "\n" if run.type == "line_break" else run.text.replace("\u2011", "-")
        link = "" if not run.hyperlink or run.hyperlink.startswith("#") else run.hyperlink
        strong, emphasis = run.bold and not is_heading, run.italic and not is_heading
        code, math, raised = run.type == "code", run.font_name == MATH_FONT, run.vertical_align == "superscript"
        runs.append(Run(text, link, run.strikethrough, strong, emphasis, code, math, raised))
    return join_runs(runs)


def _flat(node: _Node, budget: Budget, collapse: Callable[[str], str] = on_one_line) -> str:
    """Return all that an item or a cell holds, on one line."""
    parts = []
    for child in node.children:
        if child.type == "table":
            cells = (_flat(cell, budget) for row in child.rows for cell in row.cells)
            parts.append(styled.join(filter(None, cells), "; "))
        elif child.type == "paragraph" and not _is_code(child):
            parts.append(_inline(child))
        else:
            parts += [block.styled for block in _blocks([child], budget)]
    return collapse(styled.join(parts, "\n"))


def _items(node: _Node, indent: str, budget: Budget) -> Iterator[str]:
    for number, item in enumerate(node.items, node.start_number or 1):
        marker = f"{number}. " if node.ordered else "- "
        runs = item.children[0].children if item.children else []
        if runs and runs[0].font_name == NUMBER_FONT:
            marker = item_marker(runs.pop(0).text.strip())
        if text := _flat(item, budget, styled.collapse):
            yield styled.join([indent + marker, text])
        if item.nested:
            yield from _items(item.nested, indent + " " * (marker.index(" ") + 1) if text else indent, budget)


def _table(node: _Node, budget: Budget) -> Block:
    """Lay cells out by column. One that spans rows is repeated in each, so that a row makes sense alone."""
    header_rows = next((index for index, row in enumerate(node.rows) if not row.is_header), 1) or 1
    rows: list[list[str]] = []
    spanning: dict[int, tuple[int, str]] = {}  # by column: the row where the span ends, and its text
    for index, row in enumerate(node.rows):
        spanning = {column: span for column, span in spanning.items() if span[0] > index}
        cells = {column: text for column, (_, text) in spanning.items()}
        column = 0
        for cell in row.cells:
            while column in cells:
                column += 1
            text = _flat(cell, budget)
            for offset in range(max(1, min(cell.col_span, 64))):
                cells[column] = text if not offset or (index < header_rows - 1) else ""
                spanning[column] = (index + cell.row_span, cells[column])
                column += 1
        rows.append([cells.get(column, "") for column in range(max(cells, default=-1) + 1)])
        budget.spend(sum(len(text) + 3 for text in rows[-1]))
    if all(len(row) <= 1 for row in rows):  # a frame around prose
        return Block("text", styled.join([text for row in rows for text in row if text], "\n"))
    return table_block(rows, header_rows)
