"""Reads CSV, whichever delimiter it was saved with."""

import csv
import re
from collections import Counter
from collections.abc import Iterator
from io import StringIO

from asynccrawl.errors import NodeError
from asynccrawl.extraction.blocks import Block, Reading
from asynccrawl.extraction.grids import Budget, filled, grid_block, split_preamble
from asynccrawl.extraction.tiers import fold_header
from asynccrawl.model import Reason

# On a tie the earlier wins: commas turn up inside cells, as decimal marks, far more often than tabs do.
_DELIMITERS = "\t;|,"
_SAMPLE = 65_536
_LONGEST_CAPTION = 500

# A cell may hold a whole article. The module has no setting for one reader alone.
csv.field_size_limit(2**31 - 1)


def read_csv(text: str, limit: int) -> Reading:
    """A title above the header becomes the document's, so that the paragraphs are those of the bare table."""
    if declared := re.match(r'"?sep=(.)"?[,;\t]*\n', text, re.I):
        delimiter, text = declared[1], "\n" + text[declared.end() :]
    else:
        delimiter = max(_DELIMITERS, key=lambda each: _fit(text[:_SAMPLE], each), default=",")
    rows = [row for cells in _rows(text, delimiter) if (row := filled(cells))]
    if not rows:
        return Reading([])
    above, rows = split_preamble(fold_header(rows))
    table = grid_block(rows, Budget(limit))
    if sum(map(len, above)) > _LONGEST_CAPTION:
        return Reading([Block("text", "\n".join(above)), table])
    title, *notes = [line.lstrip("# ") for line in above] or [""]
    return Reading([table], title, metadata={"description": " ".join(notes)})


def _fit(sample: str, delimiter: str) -> tuple[float, bool]:
    """Score a delimiter by how many rows it cuts into the same number of cells."""
    rows = [cells for cells in csv.reader(StringIO(sample), delimiter=delimiter, skipinitialspace=True) if any(cells)]
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    agreeing = max(widths.values(), default=0)
    if widths.total() * 2 <= len(rows) and agreeing < 2:
        return 0, delimiter == ","
    # Quotes left in a cell mean that the cuts fell in the wrong places.
    stray = sum(any(cell.endswith('"') for cell in cells) for cells in rows)
    return (agreeing + widths.total() - stray) / len(rows), False


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    # An open quote swallows every later row, and the end mark with them.
    end = "\0end"
    reader = csv.reader(StringIO(f"{text}\n{end}"), delimiter=delimiter, skipinitialspace=True)
    line = 1
    for cells in reader:
        if cells == [end]:
            return
        if cells and cells[-1].endswith(end):
            raise NodeError(Reason.UNREADABLE, f"the quote opened in the CSV row at line {line} is never closed")
        yield cells
        line = reader.line_num + 1
