"""Finds where a page's tables are: by its tags, inside grids of rules, and where gaps line up from row to row."""

import re
from collections.abc import Iterator
from itertools import pairwise
from operator import attrgetter

from asynccrawl.extraction.pdf.cells import LEADER, cell_text, read_table
from asynccrawl.extraction.pdf.geometry import Line, Phrase, Rules, Table, Tag, Word
from asynccrawl.extraction.pdf.lines import BULLET, FIGURE, Row, as_line, in_rows, is_walled, merged
from asynccrawl.extraction.pdf.rules import between, grids

CAPTION = re.compile(r"(table|tab\.|figure|fig\.|exhibit|chart|listing) ?[\dA-Z]{1,4}\b|(sources?|notes?) ?:", re.I)
_MARKER = re.compile(r"\(?(\d{1,2}|[a-z]|[ivx]+)[.)]|\[\w{1,4}\]|\d+(\.\d+)+\.?|[$€£¥]")
_PRICE = re.compile(r"\d+\.\d\d")
_MOST_LONE_LINES = 6
_MOST_WORDS_IN_CELL = 200


def tagged_tables(words: list[Word]) -> tuple[list[Word], list[Table]]:
    """Return the words that are in no tagged table, and those tables. One that only lays out the page is none."""
    tagged: dict[int, dict[Tag, list[Word]]] = {}
    for word in words:
        if word.tag and word.tag.table:
            tagged.setdefault(word.tag.table, {}).setdefault(word.tag, []).append(word)
    tables = {}
    for number, cells in tagged.items():
        rows, columns = sorted({tag.row for tag in cells}), sorted({tag.column for tag in cells})
        if min(len(rows), len(columns)) > 1 and max(map(len, cells.values())) <= _MOST_WORDS_IN_CELL:
            texts = [[cell_text(cells.get(Tag(0, number, row, column), [])) for column in columns] for row in rows]
            inside = [word for cell in cells.values() for word in cell]
            left, right = min(word.left for word in inside), max(word.right for word in inside)
            tables[number] = Table(texts, 1, left, right, min(word.baseline for word in inside), inside[0].order)
    rest = [word for word in words if not (word.tag and word.tag.table in tables)] if tables else words
    return rest, list(tables.values())


def ruled_tables(phrases: list[Phrase], rules: Rules) -> tuple[list[Phrase], list[Table]]:
    """Return the phrases that are in no grid, and the grids as tables."""
    tables = []
    for left, top, right, bottom in sorted(grids(rules), key=lambda box: (box[2] - box[0]) * (box[3] - box[1])):
        inside = (each for each in phrases if top < each.baseline - each.size / 3 < bottom)
        rows = in_rows(each for each in inside if left < (each.left + each.right) / 2 < right)
        walls = between(rules.vertical, left + 5, right - 5)
        # A frame may hold a title above the table and notes below it, where no rule parts columns.
        walled = [any(wall.start < row[0].baseline - row[0].size / 3 < wall.end for wall in walls) for row in rows]
        parted = [at for at, row in enumerate(rows) if walled[at] or (_is_tabular(row) and not _is_marker(row[0]))]
        if not parted or sum(walled) < 0.6 * len(parted):
            continue
        rows = [_closed_up(row, rules) for row in rows[parted[0] : parted[-1] + 1]]
        if (table := read_table(rows, rules)) and _filled_share(table) > 0.3:
            taken = {id(word) for row in rows for phrase in row for word in phrase.words}
            phrases = [each for each in phrases if id(each.words[0]) not in taken]
            tables.append(table)
    return phrases, tables


def lines_and_tables(phrases: list[Phrase], rules: Rules) -> Iterator[Line | Table]:
    """Read one column of a page from the top down."""
    rows = [_closed_up(row, rules) for row in in_rows(phrases)]
    typewritten = all(phrase.words[0].font.monospace for phrase in phrases if phrase.length > 3)
    done = at = 0
    while at < len(rows):
        if not _is_tabular(rows[at]):
            at += 1
            continue
        start, end = _extent(rows, at, done, rules)
        yield from map(as_line, rows[done:start])
        table = read_table(rows[start:end], rules)
        is_code = not typewritten and all(phrase.words[0].font.monospace for row in rows[start:end] for phrase in row)
        if table and not is_code and _is_plausible(table, rows[start:end], rules):
            yield table
        else:
            yield from _as_drawn(rows[start:end])
        done = at = end
    yield from map(as_line, rows[done:])


def _closed_up(row: Row, rules: Rules) -> Row:
    """Join a list's marker to its item, and phrases that were only drawn apart or spread to fill the line."""
    joined = row[:1]
    for before, phrase in pairwise(row):
        gap = (phrase.left - before.right) / phrase.size
        is_price = len(joined) > 1 and _PRICE.fullmatch(before.words[0].text)  # a clause's number comes first
        marks = _is_marker(joined[-1]) and not is_price and (gap < 3 or BULLET.match(before.words[0].text + " "))
        near = gap < 0.4 or (marks and (not FIGURE.fullmatch(_words(phrase)) or before.words[0].text in "$€£¥"))
        spread = gap < 2 and before.length > 3 and _is_justified(before, phrase, gap)
        if (near or spread) and not is_walled(before.right, phrase, rules.vertical):
            joined[-1] = merged([joined[-1], phrase])
        else:
            joined.append(phrase)
    return joined


def _is_justified(before: Phrase, after: Phrase, gap: float) -> bool:
    """Whether a gap is little wider than the spaces beside it, in a line that was drawn in one go."""
    if not 0 < after.order - before.words[-1].order <= len(before.words[-1].text) + 2:
        return False
    if FIGURE.fullmatch(after.words[0].text) and FIGURE.fullmatch(before.words[-1].text):
        return False
    spaces = [
        other.left - one.right for words in (before.words[-2:], after.words[:2]) for one, other in pairwise(words)
    ]
    return any(gap * after.size < 2.2 * space for space in spaces) and not before.words[-1].font.monospace


def _words(phrase: Phrase) -> str:
    return " ".join([word.text for word in phrase.words[:4]])


def _is_marker(phrase: Phrase) -> bool:
    text = phrase.words[0].text
    return len(phrase.words) == 1 and bool(BULLET.fullmatch(text + " ") or _MARKER.fullmatch(text))


def _is_tabular(row: Row) -> bool:
    return len(row) > 1 and not CAPTION.match(_words(row[0]))


def _step(above: Row, below: Row) -> float:
    return (below[0].baseline - above[0].baseline) / min(above[0].size, below[0].size)


def _extent(rows: list[Row], first: int, floor: int, rules: Rules) -> tuple[int, int]:
    """Return the range of rows that may be one table with the row `first`, none of them before `floor`."""
    last = first
    left, second, right = rows[first][0].left, rows[first][1].left, rows[first][-1].right
    for index in range(first + 1, len(rows)):
        row, above = rows[index], rows[index - 1]
        if _step(above, row) > 3.6 or index - last > _MOST_LONE_LINES or CAPTION.match(_words(row[0])):
            break
        if len(row) > 1:
            if (
                last > first + 1
                and index > last + 1
                and _is_new_header(row, rows[last], _step(rows[last], rows[last + 1]))
            ):
                break
            if _step(above, row) > 2 and last > first + 1 and not _aligned(row, rows[last]):
                break
            last = index
            left, second, right = min(left, row[0].left), row[1].left, max(right, row[-1].right)
        elif row[0].size > 1.2 * rows[last][0].size or (
            row[0].left < second - 2 * row[0].size < second < row[0].right
            and row[0].right - row[0].left > 0.6 * (right - left)
        ):
            break
    end, latest = last + 1, max(phrase.order for phrase in rows[last])
    while end < len(rows) and len(rows[end]) == 1 and _step(rows[end - 1], rows[end]) < 1.45:
        phrase = rows[end][0]
        wraps = phrase.left > second - phrase.size or (phrase.words[0].text.islower() and phrase.right < second)
        if not (wraps or phrase.order < latest):
            break
        end += 1
    start = first
    while start > max(floor, first - 4) and _heads(rows[start - 1], rows[start], rows[first], left, right, rules):
        start -= 1
    return start, end


def _is_new_header(row: Row, last: Row, gap: float) -> bool:
    """Whether a row that follows a gap and a title names other columns than those of the row before them."""
    return gap > 1.8 and len(row) != len(last) and not any(FIGURE.fullmatch(_words(phrase)) for phrase in row)


def _aligned(row: Row, above: Row) -> bool:
    """Whether no phrase of either row reaches across a gap in the other, but for a few."""
    crossing = sum(
        phrase.left < one.right and other.left < phrase.right
        for these, those in ((row, above), (above, row))
        for one, other in pairwise(those)
        for phrase in these
    )
    return crossing <= (len(row) + len(above)) // 6


def _heads(row: Row, below: Row, first: Row, left: float, right: float, rules: Rules) -> bool:
    """Whether a lone line over a table is part of its header."""
    phrase = row[0]
    if len(row) > 1 or _step(row, below) > 2.2 or phrase.size > 1.1 * first[0].size or CAPTION.match(_words(phrase)):
        return False
    if phrase.order > min(each.order for each in below) and phrase.order < max(each.order for each in first):
        return True

    def is_ruled(top: float, bottom: float) -> bool:
        return any(each.start < left + 9 and right - 9 < each.end for each in between(rules.horizontal, top, bottom))

    if is_ruled(phrase.baseline, below[0].baseline - 2):
        return False
    return phrase.left > left + (right - left) / 3 or is_ruled(phrase.baseline - 3 * phrase.size, phrase.baseline)


def _filled_share(table: Table) -> float:
    return sum(bool(cell) for row in table.rows for cell in row) / (len(table.rows) * len(table.rows[0]))


def _is_axis(column: tuple[str, ...]) -> bool:
    """Whether a column counts down in even steps, as the scale beside a chart does, and as years do not."""
    scale = [float(cell.replace(",", "")) for cell in column if re.fullmatch(r"-?\d[\d,]{0,11}(\.\d+)?", cell)]
    steps = {round(above - below, 6) for above, below in pairwise(scale)}
    return len(scale) > 4 and len(steps) == 1 and min(steps) > 0 and steps != {1}


def _is_plausible(table: Table, rows: list[Row], rules: Rules) -> bool:
    """Tell a table from what else has gaps: contents, formulas, a chart's labels, a block of authors."""
    phrases = [phrase for row in rows for phrase in row]
    full = [row for row in table.rows if sum(map(bool, row)) > 1]
    if _filled_share(table) < 0.45 or len(full) < max(2, len(table.rows) / 2):
        return False
    if any(map(_is_axis, zip(*table.rows, strict=True))):
        return False
    dotted = sum(bool(LEADER.search(" ".join(word.text for word in merged(row).words[-8:]))) for row in rows)
    if dotted > len(full) / 3 and sum(bool(FIGURE.fullmatch(cell)) for cell in full[-1][1:]) <= 1:
        return False
    if len(set(map(attrgetter("size"), phrases))) > 2 and sum(each.length for each in phrases) < 3 * len(phrases):
        return False
    near = between(rules.horizontal, table.baseline - 3 * phrases[0].size, rows[-1][0].baseline + phrases[0].size)
    if sum(rule.end - rule.start > 0.8 * (table.right - table.left) for rule in near) > 1:
        return True
    has_figures = sum(any(FIGURE.fullmatch(cell) for cell in row[1:]) for row in full) >= len(full) / 2
    lefts = [round(phrase.left / 2) for row in rows for phrase in row[1:]]
    flush = len(set(lefts)) <= len(lefts) / 2 and not phrases[0].words[0].font.monospace
    return (has_figures or flush) and (len(full) > 2 or (len(table.rows[0]) > 2 and flush))


def _as_drawn(rows: list[Row]) -> Iterator[Line]:
    """Read blocks that stand side by side one after the other, if that is how they were drawn."""
    numbered = [(phrase.order, number, phrase) for number, row in enumerate(rows) for phrase in row]
    numbered.sort(key=lambda each: each[0])
    returns = sum(one[1] > other[1] for one, other in pairwise(numbered))
    if not returns or sum(phrase.length for _, _, phrase in numbered) < 8 * len(numbered):
        yield from map(as_line, rows)
    else:
        yield from (as_line([phrase]) for _, _, phrase in numbered)
