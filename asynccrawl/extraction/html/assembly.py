"""The runs that were kept, as blocks."""

import re

from asynccrawl.extraction.blocks import Block, new_block
from asynccrawl.extraction.html import tags
from asynccrawl.extraction.html.layout import FENCE, HEADING, ITEM, PROSE, ROWS, Box, Figure, Layout, Run
from asynccrawl.extraction.html.references import Targets
from asynccrawl.extraction.tables import Cell, new_cell, table_of_cells
from asynccrawl.markdown.offsets import Mark, new_mark

_LIKE_A_MARKER = re.compile(r"- |\d{1,9}\. ")
_LONGEST_ALT = 1000
_LONGEST_BADGE = 40


def to_blocks(layout: Layout, base: "str | None") -> list[Block]:
    """Gather items into lists, keep each term with the start of its definition, and anchor the rest of that to it."""
    assembly = Assembly(Targets(base))
    runs, figures = layout.runs, layout.figures
    shown = 0
    for at in range(len(runs) + 1):
        while shown < len(figures) and figures[shown].at <= at:
            if _is_among_content(figures[shown], runs):
                assembly.add_figure(figures[shown])
            shown += 1
        if at < len(runs):
            index = at + 1 if _is_badge(runs, at) else at - 1 if _is_badge(runs, at - 1) else at
            if runs[index].kept and not (_names_a_language(runs, index) or _repeats_its_tab(runs, index)):
                assembly.add(runs[index])
    assembly.close()
    return assembly.blocks


class Assembly:
    targets: Targets
    blocks: list[Block]
    # The block that more lines may join.
    first: "Run | None"
    last: "Run | None"
    pieces: list[str]
    marks: list[Mark]
    length: int
    anchor: "str | None"
    terms: list[Box]  # those with an id that are being defined, outermost first

    def __init__(self, targets: Targets) -> None:
        self.targets, self.blocks, self.pieces, self.marks, self.terms = targets, [], [], [], []
        self.first = self.last = self.anchor = None
        self.length = 0

    def add(self, run: Run) -> None:
        if not self._joins(run):
            self.close()
            while self.terms and not _defines(run, self.terms[-1]):
                self.terms.pop()
            if run.form == PROSE and run.box.kind == tags.DT and run.box.id:
                self.terms.append(run.box)
            self.anchor = self.terms[-1].id if self.terms else None
            self.first = run
        elif self.length:
            self._write("\n")
        self.last = run
        if run.form == ITEM and not self._is_loose():
            self._write(run.prefix)
            self._write_item(run)
        elif run.form != ROWS:
            self._mark(run.marks, self.length, self.marks)
            self._write(run.text)

    def _joins(self, run: Run) -> bool:
        last = self.last
        if last is None or run.form != last.form or run.quotes != last.quotes:
            return False
        if run.form == ITEM:
            return not self._is_loose()
        if run.form != PROSE:
            return False
        return run.continues or (last.box.kind == tags.DT and _is_definition(run.box))

    def _is_loose(self) -> bool:
        """Whether the block is more of an item that something else has interrupted, and so starts with no marker."""
        return self.first is not None and self.first.form == ITEM and self.first.prefix.isspace()

    def _write(self, text: str) -> None:
        self.pieces.append(text)
        self.length += len(text)

    def _write_item(self, run: Run) -> None:
        start, text, indent = self.length, run.text, len(run.prefix)
        if "\n" not in text:
            self._mark(run.marks, start, self.marks)
            self._write_line(text)
            return
        lines: list[str] = text.split("\n")
        added: list[int] = []  # by offset, the indentation written before it
        for number in range(len(lines)):
            if number:
                self._write("\n" + " " * indent)
            self._write_line(lines[number])
            if run.marks:
                added += [number * indent] * (len(lines[number]) + 1)
        for mark in run.marks:
            mark.start += added[mark.start]
            mark.end += added[mark.end]
        self._mark(run.marks, start, self.marks)

    def _write_line(self, line: str) -> None:
        if line and "-" <= line[0] <= "9" and _LIKE_A_MARKER.match(line):
            self.marks.append(new_mark("literal", self.length, self.length + 1, ""))
        self._write(line)

    def _mark(self, marks: list[Mark], shift: int, placed: list[Mark]) -> None:
        """Move marks into a block, with their targets resolved. One that leads nowhere is left out."""
        for mark in marks:
            mark.start += shift
            mark.end += shift
            if mark.target:
                mark.target = self.targets.resolve(mark.target)
                if not mark.target:
                    continue
                if mark.alt:
                    mark.alt = mark.alt[:_LONGEST_ALT]
                if mark.link:
                    mark.link = self.targets.resolve(mark.link)
            placed.append(mark)

    def add_figure(self, figure: Figure) -> None:
        last = self.last
        if last is not None and ((last.prefix and figure.box.within & tags.bit(tags.LI)) or last.box.kind == tags.DT):
            self._mark(figure.marks, self.length, self.marks)  # a picture does not end a list
            return
        self.close()
        block = new_block("text", "", [])
        self._mark(figure.marks, 0, block.marks)
        self.blocks.append(block)

    def close(self) -> None:
        first = self.first
        if first is None:
            return
        text = self.pieces[0] if len(self.pieces) == 1 else "".join(self.pieces)
        if first.form == ROWS:
            block = self._table(first)
            block.marks.extend(self.marks)
        elif first.form == HEADING:
            block = new_block("heading", text, self.marks)
            block.level = first.box.kind - tags.H1 + 1
        elif first.form == FENCE:
            block = new_block("code", text, self.marks)
            block.language = first.label
        else:
            block = new_block("list" if first.form == ITEM and not self._is_loose() else "text", text, self.marks)
        for quote in first.quotes:
            block.marks.append(new_mark("quote", 0, len(block.text), quote))
        if first.prefix and block.kind != "list":
            block.marks.append(new_mark("item", 0, len(block.text), first.prefix))
        block.origin = first
        block.anchor = (first.label if first.form == HEADING else "") or self.anchor
        self.blocks.append(block)
        self.first = self.last = None
        self.marks, self.length = [], 0
        self.pieces.clear()

    def _table(self, table: Run) -> Block:
        assert table.rows is not None
        rows: list[list[Cell]] = []
        for line in table.rows:
            runs: list[Run] = line
            rows.append([self._cell(run) for run in runs])
        head: list[Cell] = rows[0]
        if not all([cell.text for cell in head]) or any([len(row) > len(head) for row in rows]):
            used = {column for row in rows for column in range(len(row)) if row[column].text}
            rows = [[row[column] for column in range(len(row)) if column in used] for row in rows]
        return table_of_cells(rows, table.header_rows)

    def _cell(self, run: Run) -> Cell:
        if not run.marks:
            return new_cell(run.text, run.marks)
        cell = new_cell(run.text, [])
        self._mark(run.marks, 0, cell.marks)
        return cell


def _is_among_content(figure: Figure, runs: list[Run]) -> bool:
    """Whether text beside a figure was kept, in the nearest box that holds more than its caption."""
    box = figure.box
    while box.parent is not None and box.end - box.start < 2:
        if box.end > box.start and runs[box.start].kept:
            return True
        box = box.parent
    before = after = False
    for at in range(max(box.start, figure.at - 2), min(box.end, figure.at + 2)):
        before, after = before or (runs[at].kept and at < figure.at), after or (runs[at].kept and at >= figure.at)
    if box.parent is None or box.kind == tags.BODY:
        return before and (after or figure.at == box.end)
    return (before or figure.at == box.start) and (after or figure.at == box.end) and (before or after)


def _is_badge(runs: list[Run], at: int) -> bool:
    """Whether a few words before a heading belong under it: they open its list item, or share a box with just it."""
    if not 0 <= at < len(runs) - 1 or runs[at + 1].form != HEADING or runs[at].form > ITEM:
        return False
    box = runs[at + 1].box.parent
    if box is None or box.start != at or len(runs[at].text) > _LONGEST_BADGE:
        return False
    return box.kind == tags.LI or (runs[at + 1].box.kind > tags.H2 and box.end == at + 2)


def _names_a_language(runs: list[Run], at: int) -> bool:
    """Whether a run is the label on a piece of code, which says no more than its fence."""
    if at + 1 == len(runs) or runs[at + 1].form != FENCE or runs[at].box.kind != tags.DIV or runs[at].introduces:
        return False
    return runs[at].form == PROSE and runs[at].text.lower() == runs[at + 1].label


def _repeats_its_tab(runs: list[Run], at: int) -> bool:
    """Whether a panel starts with its tab's title, which only a printed page shows."""
    return at > 0 and runs[at - 1].introduces and runs[at].form == PROSE and runs[at].text == runs[at - 1].text


def _is_definition(box: Box) -> bool:
    return box.kind == tags.DT or box.kind == tags.DD or (box.parent is not None and box.parent.kind == tags.DD)


def _defines(run: Run, term: Box) -> bool:
    """Whether a run is still in a term's definition, which ends with its list, or at the next term or a heading."""
    if term.parent is None or run.form == HEADING or (run.box.kind == tags.DT and run.box.parent is term.parent):
        return False
    return term.start < run.box.start < term.parent.end
