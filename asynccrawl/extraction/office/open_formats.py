"""Reads OpenDocument, RTF and EPUB files from the tree that anydoc makes of them."""

import re
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any
from zipfile import ZipFile

import anydoc

from asynccrawl.extraction import styled
from asynccrawl.extraction.blocks import Block, Reading
from asynccrawl.extraction.grids import Budget, filled
from asynccrawl.extraction.numerals import formatted
from asynccrawl.extraction.office.containers import elements, without_media
from asynccrawl.extraction.office.hidden import shown_content, shown_rtf
from asynccrawl.extraction.office.numbering import item_marker
from asynccrawl.extraction.office.runs import Run, join_runs
from asynccrawl.extraction.office.sheets import Merge, sheet_blocks
from asynccrawl.extraction.office.strikes import STRUCK, with_strikes
from asynccrawl.extraction.tables import table_block

# The library does not tell raised text from the rest, so a caret is written before it in the file.
_RAISED_TERM = rb"(?=(?:<[^<>]*>){0,3}(?:[-+]|\xe2\x88\x92)?(?!(?:st|nd|rd|th)\b)\w)"
_RAISED_RTF = re.compile(rb"(\\super\b\s*(?:\\[a-z]+-?\d*\s*)*+)(?=[-+]?(?!(?:st|nd|rd|th)\b)\w)")
_RAISED_STYLE = re.compile(rb'style:name="([^"]+)"[^<>]*>\s*<[^<>]*style:text-position="(?:super|[1-9])')
_RAISED_CLASS = re.compile(rb"\.([\w-]+)\s*\{[^{}]{0,1000}vertical-align:\s*super")
_FORMATS = {"lower_alpha": "lowerLetter", "upper_alpha": "upperLetter"}
_FORMATS |= {"lower_roman": "lowerRoman", "upper_roman": "upperRoman"}


def read_rtf(data: bytes, limit: int) -> Reading:
    return Reading(_Tree(_RAISED_RTF.sub(rb"\1^", shown_rtf(data)), "rtf", limit).blocks())


def read_package(archive: ZipFile, kind: str, limit: int) -> Reading:
    names = archive.namelist()
    texts = {name: archive.read(name) for name in names if name.endswith(("content.xml", "html", ".htm"))}
    styles = [texts.get("content.xml", b""), *(archive.read(name) for name in names if name.endswith(".css"))]
    raised = _raised_tags(b"".join(styles))
    texts = {name: raised.sub(rb"\1^", text) for name, text in texts.items()}
    if content := texts.get("content.xml"):
        shown = shown_content(content, style_sheet := archive.read("styles.xml") if "styles.xml" in names else b"")
        texts["content.xml"] = with_strikes(shown, style_sheet) if kind == "ods" else shown
    data = without_media(archive, texts)
    parts = [name for name in names if name == "meta.xml" or name.endswith(".opf")][:1]
    declared = {tag: text for part in parts for tag, _, _, text in reversed(list(elements(archive, part)))}
    metadata = {"author": declared.get("creator"), "description": declared.get("description")}
    return Reading(_Tree(data, kind, limit).blocks(), declared.get("title"), declared.get("language"), metadata)


def paragraph_numbers(doc: bytes) -> dict[str, deque[str]]:
    """Return the automatic numbers in a DOC file, which office-oxide lacks, by their text without white space."""
    numbers: dict[str, deque[str]] = {}

    def gather(nodes: list[Any], number: str | None) -> None:
        for node in nodes:
            runs = [run for each in node.content or () for run in each.content or [each]]
            text = "".join(run.text or "" for run in runs)
            if node.kind == "heading":
                number, _, text = text.partition(" ")
            if text and number is not None:
                numbers.setdefault("".join(text.split()), deque()).append(number)
            for label, item in _labelled(node.list) if node.list else ():
                gather(item.blocks, label)
            number = None

    with suppress(anydoc.ConvertError):
        gather(anydoc.to_document(doc, "doc").blocks, None)
    return numbers


def _labelled(node: Any) -> Iterator[tuple[str, Any]]:
    """Yield each item of a list after its number. A bullet is none."""
    for number, item in enumerate(node.items, node.start):
        label = item.marker_label or formatted(number, _FORMATS.get(node.marker, "decimal")) + "."
        yield "" if node.marker == "bullet" else label, item


def _raised_tags(styles: bytes) -> re.Pattern[bytes]:
    """Return a pattern for the tags that raise text, by themselves or by one of a file's styles."""
    tags = [b'text:span text:style-name="%s"' % re.escape(name) for name in _RAISED_STYLE.findall(styles)[:100]]
    tags += [b'span class="%s"' % name for name in _RAISED_CLASS.findall(styles)[:100]]
    return re.compile(rb"(<(?:%s)(?: [^<>]*)?>)" % b"|".join([b"sup", *tags]) + _RAISED_TERM)


class _Tree:
    def __init__(self, data: bytes, kind: Any, limit: int) -> None:
        self._document, self._is_workbook, self._budget = anydoc.to_document(data, kind), kind == "ods", Budget(limit)
        self._notes = {note.id: number for number, note in enumerate(self._document.notes, 1)}

    def blocks(self) -> list[Block]:
        if self._is_workbook:
            return list(self._sheets())
        notes = (styled.join([f"[{self._notes[note.id]}] ", self._flat(note.blocks)]) for note in self._document.notes)
        return [*self._blocks(self._document.blocks), *(Block("text", note) for note in notes)]

    def _sheets(self) -> Iterator[Block]:
        name = "Sheet1"  # the library names the sheets only if there are several
        for node in self._document.blocks:
            if node.table:
                rows, merges = self._cells(node.table)
                cells = {number: row for number, texts in enumerate(rows) if (row := filled(texts))}
                yield from sheet_blocks(name, cells, merges, self._budget)
            elif node.kind == "heading":
                name = str(self._inline(node.content or ()))

    def _blocks(self, nodes: Iterable[Any]) -> Iterator[Block]:
        for node in nodes:
            match node.kind:
                case "heading":
                    yield Block("heading", styled.collapse(self._inline(node.content)), level=node.level)
                case "paragraph":
                    yield Block("text", self._inline(node.content))
                case "list":
                    yield from self._list(node.list)
                case "table":
                    rows, merges = self._cells(node.table)
                    for top, bottom, column, _ in merges:
                        for row in rows[top + 1 : bottom + 1]:
                            row[column] = rows[top][column]
                            self._budget.spend(len(row[column]))
                    yield table_block(rows, node.table.header_rows or 1)
                case "block_quote":
                    yield from self._blocks(node.blocks)
                case "code_block":
                    yield Block("code", node.text, language=node.lang or "")
                case "math":
                    yield Block("text", styled.marked("math", node.text))

    def _list(self, node: Any) -> Iterator[Block]:
        """A numbered heading comes as an item, and interrupts the list."""
        lines: list[str] = []
        for label, item in _labelled(node):
            marker = item_marker(label)
            indent = " " * (marker.index(" ") + 1)
            for block in self._blocks(item.blocks):
                if block.kind in ("text", "list"):
                    for line in filter(None, styled.split(block.styled, "\n")):
                        lines.append(styled.join([marker, line]))
                        marker = indent
                    continue
                yield Block("list", styled.join(lines, "\n"))
                numbered = block.kind == "heading" and label
                yield Block("heading", styled.join([label, block.styled], " "), block.level) if numbered else block
                lines, marker, indent = [], "", ""
        yield Block("list", styled.join(lines, "\n"))

    def _cells(self, table: Any) -> tuple[list[list[str]], list[Merge]]:
        grid = [[slot.cell for slot in row] for row in table.grid]
        merges = [
            (row, row + cell.row_span - 1, column, column + cell.col_span - 1)
            for row, cells in enumerate(grid)
            for column, cell in enumerate(cells)
            if cell and cell.row_span * cell.col_span > 1
        ]
        return [[self._flat(cell.blocks) if cell else "" for cell in row] for row in grid], merges

    def _flat(self, nodes: Iterable[Any]) -> str:
        parts = []
        for node in nodes:
            if node.kind == "paragraph":
                parts.append(self._inline(node.content))
            else:
                parts += [block.styled for block in self._blocks([node])]
        return styled.collapse(styled.join(parts, " "))

    def _inline(self, nodes: Iterable[Any]) -> str:
        text = join_runs(self._runs(nodes, ""))
        self._budget.spend(len(text))
        return text

    def _runs(self, nodes: Iterable[Any], link: str) -> Iterator[Run]:
        for node in nodes:
            match node.kind:
                case "text":
                    style = node.style
                    for at, text in enumerate(node.text.split(STRUCK)):
                        if text:
                            yield Run(text, link, style.strike or at % 2 == 1, style.bold, style.italic, style.code)
                case "link":
                    yield from self._runs(node.content, node.target.value if node.target.kind == "external" else "")
                case "math":
                    yield Run(node.text, math=True)
                case "note_ref" if node.note_id in self._notes:
                    yield Run(f"[{self._notes[node.note_id]}]")
                case "checkbox":
                    yield Run("[x] " if node.checked else "[ ] ")
                case "line_break":
                    yield Run("\n")
