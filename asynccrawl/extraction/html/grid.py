"""Tells tables of data from tables that lay out a page, and puts each cell in its column."""

from asynccrawl.extraction.html import names, tags
from asynccrawl.extraction.html.layout import (
    FENCE,
    HEADING,
    PROSE,
    ROWS,
    Box,
    Figure,
    Run,
    extend,
    length_of,
    nearest,
    new_run,
)
from asynccrawl.extraction.html.nodes import attribute
from asynccrawl.markdown.offsets import copy_at, new_mark

# Spans could otherwise make a small page into a huge table.
WIDEST_SPAN = 50
LONGEST_REPEATED_CELL = 200
MOST_GROWTH = 20
# A cell with more than this is a column of the page, unless the table has a header.
LONGEST_PLAIN_CELL = 1000
MOST_RUNS_IN_AN_ENTRY = 20
LONGEST_LINE = 120
_JOINING = frozenset("():=")


class Grid:
    """A table that has just been read, with the boxes and figures inside it."""

    table: Box
    inner: list[Box]
    runs: list[Run]
    figures: list[Figure]
    start: int  # where the runs of its cells do, after any caption

    def __init__(self, table: Box, inner: list[Box], runs: list[Run], figures: list[Figure]) -> None:
        self.table, self.inner, self.runs, self.figures, self.start = table, inner, runs, figures, table.start

    def of_rows(self) -> "Run | None":
        """Return the table as one run, or None if it reads better as prose."""
        if attribute(self.table.node, "role") in ("presentation", "none"):
            return None
        rows: list[list[Box]] = []
        cells: list[Box] = []
        row: list[Box] = []
        filled = most_filled = 0
        has_tables: bool = False
        for box in self.inner:
            if has_tables and nearest(box.parent, tags.TABLE) is not self.table:
                continue
            if box.kind == tags.TR:
                row, filled = [], 0
            elif box.kind == tags.TD or box.kind == tags.TH:
                if not row:
                    rows.append(row)
                row.append(box)
                cells.append(box)
                filled += box.end > box.start
                most_filled = max(most_filled, filled)
            elif box.kind == tags.TABLE and box.end > box.start:
                has_tables = True
        if most_filled < 2 or len(rows) < 2 or not self._is_tabular(cells):
            return None
        header_rows = 0
        while header_rows < len(rows) and _is_header(rows[header_rows]):
            header_rows += 1
        if header_rows > 1 and len(rows[header_rows - 1]) == 1 < len(rows[header_rows - 2]):
            header_rows -= 1  # it names the first group of rows
        # In a table that is plainly of data, an inner one only lays out a cell, such as the pager.
        if has_tables and not (header_rows and most_filled > 2):
            return None
        if not header_rows and any([self._is_page_part(cell) for cell in cells]):
            return None
        return self._run(rows, cells, 1 if header_rows == len(rows) else header_rows)

    def of_wrapped_cells(self) -> "Run | None":
        """Return a table that has no rows, only header cells and then the others, for a style sheet to wrap."""
        cells: list[Box] = [box for box in self.inner if box.parent is self.table]
        width = 0
        while width < len(cells) and cells[width].flags & names.HEAD:
            width += 1
        if not 1 < width < len(cells) or len(cells) % width or cells[0].start > self.table.start:
            return None
        rows = [cells[at : at + width] for at in range(0, len(cells), width)]
        return self._run(rows, cells, 1) if self._is_tabular(cells) else None

    def of_one_line(self) -> "Run | None":
        """Return a short row that is one phrase, as a cell of bare punctuation shows: a function's signature."""
        runs: list[Run] = self.runs[self.start :]
        if self.figures or not 1 < len(runs) <= MOST_RUNS_IN_AN_ENTRY or length_of(runs, 0, len(runs)) > LONGEST_LINE:
            return None
        if not any([run.text in _JOINING for run in runs]) or any(["\n" in run.text for run in runs]):
            return None
        for at in range(1, len(runs)):
            one, other = runs[at - 1], runs[at]
            is_beside = one.box is not other.box and one.box.parent is other.box.parent
            if not (is_beside and one.form == other.form == PROSE and one.box.kind == other.box.kind == tags.TD):
                return None
        line = new_run(PROSE, "", [], self.table)
        for run in runs:
            extend(line, " ", run)
        return line

    def join_entries(self) -> None:
        """In a table with a head and one column, which is a reference, keep the few lines of each entry together."""
        cells: list[Box] = [box for box in self.inner if box.kind == tags.TD or box.kind == tags.TH]
        if cells and _is_header(cells[:1]) and len(cells) == len([box for box in self.inner if box.kind == tags.TR]):
            for cell in cells:
                if cell.end - cell.start <= MOST_RUNS_IN_AN_ENTRY:
                    for run in self.runs[cell.start + 1 : cell.end]:
                        run.continues = True

    def _is_tabular(self, cells: list[Box]) -> bool:
        """Whether a table could hold it all: there is no text between the cells, and no code that needs its lines."""
        self.start = at = cells[0].start
        for cell in cells:
            if cell.start != at:
                return False
            at = cell.end
        for run in self.runs[self.start :]:
            if run.form == ROWS or (run.form == FENCE and "\n" in run.text):
                return False
        return self.start < at == len(self.runs)

    def _is_page_part(self, cell: Box) -> bool:
        if length_of(self.runs, cell.start, cell.end) > LONGEST_PLAIN_CELL:
            return True
        return cell.end - cell.start > 1 and any([run.form == HEADING for run in self.runs[cell.start : cell.end]])

    def _run(self, rows: list[list[Box]], cells: list[Box], header_rows: int) -> "Run | None":
        room = MOST_GROWTH * (len(cells) + length_of(self.runs, self.start, len(self.runs))) + 1000
        places = self._places(rows, header_rows, room)
        if places is None:
            return None
        table = new_run(ROWS, " ".join([run.text for run in self.runs[self.start :]]), [], self.table)
        first, empty = self.table.index, new_run(PROSE, "", [], self.table)
        contents: list[Run] = [empty] * (len(self.inner) + 1)  # by the index of a box, from the table's
        for cell in cells:
            contents[cell.index - first] = content = self._content(cell)
            table.linked += content.linked
            table.pinned = table.pinned or content.pinned
        for figure in self.figures:
            holder: Box | None = figure.box
            while holder is not None and not self._is_cell(holder, contents):
                holder = holder.parent
            if holder is not None:
                extend(contents[holder.index - first], "", new_run(PROSE, "", figure.marks, holder))
        table.rows, table.header_rows = [], header_rows
        for each in places:
            line: list[Box | None] = each
            table.rows.append(
                [empty if place is None else _for_a_cell(contents[place.index - first]) for place in line]
            )
        return table

    def _is_cell(self, box: Box, contents: list[Run]) -> bool:
        at = box.index - self.table.index
        return 0 < at < len(contents) and self.inner[at - 1] is box and contents[at] is not contents[0]

    def _places(self, rows: list[list[Box]], header_rows: int, room: int) -> "list[list[Box | None]] | None":
        """A cell is repeated in each row that it spans, and a header in each column, so that rows stand alone."""
        grid: list[list[Box | None]] = []
        hanging: dict[int, tuple[int, Box | None]] = {}  # by column: the last row that a cell from above reaches
        for at in range(len(rows)):
            row: list[Box] = rows[at]
            line: list[Box | None] = []
            for cell in row:
                if hanging:
                    _fill_from_above(line, hanging, at)
                columns, down = min(_span(cell, "colspan") or 1, WIDEST_SPAN), _span(cell, "rowspan") or len(rows)
                if columns == 1 and down == 1:
                    line.append(cell)
                    continue
                again = cell if length_of(self.runs, cell.start, cell.end) <= LONGEST_REPEATED_CELL else None
                heads = (at < header_rows and len(row) > 1) or at + 1 < header_rows
                for column in range(columns):
                    hanging[len(line)] = at + down - 1, again if heads or not column else None
                    line.append(cell if not column else again if heads else None)
            if hanging:
                _fill_from_above(line, hanging, at)
                for place in line:
                    room -= 1 + (0 if place is None else length_of(self.runs, place.start, place.end))
                if room < 0:
                    return None
            grid.append(line)
        return grid

    def _content(self, cell: Box) -> Run:
        if cell.end - cell.start == 1 and self.runs[cell.start].form != FENCE:
            return self.runs[cell.start]
        whole = new_run(PROSE, "", [], cell)
        for run in self.runs[cell.start : cell.end]:
            if run.form == FENCE:
                run.marks.append(new_mark("code", 0, len(run.text), ""))
            marker = run.prefix.strip()
            is_item = bool(marker) and whole.text[-1:] not in ".:;,"
            gap = "; " if is_item else "\n" if whole.text[-1:].isdigit() else " "
            if marker.endswith("."):  # steps are referred to by their numbers
                extend(whole, gap, new_run(PROSE, marker.rpartition(" ")[2], [], cell))
                gap = " "
            extend(whole, gap, run)
        return whole


def _for_a_cell(content: Run) -> Run:
    """Marks are moved to where their cell is written, so each further cell with this content needs copies."""
    if content.is_placed:
        return new_run(
            PROSE, content.text, [copy_at(mark, mark.start, mark.end) for mark in content.marks], content.box
        )
    content.is_placed = True
    return content


def _fill_from_above(line: "list[Box | None]", hanging: "dict[int, tuple[int, Box | None]]", row: int) -> None:
    while len(line) in hanging and hanging[len(line)][0] >= row:
        line.append(hanging[len(line)][1])


def _is_header(row: list[Box]) -> bool:
    section = None if row[0].parent is None else row[0].parent.parent
    if section is not None and section.kind == tags.THEAD:
        return True
    return row[-1].kind == tags.TH and all([cell.kind == tags.TH or cell.start == cell.end for cell in row])


def _span(cell: Box, name: str) -> int:
    value = attribute(cell.node, name)
    return int(value) if value and len(value) < 6 and value.strip().isdecimal() else 1
