"""Finds the columns, rows and header of a table, from its rules, its white space and the order of drawing."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, groupby, pairwise
from operator import itemgetter

from msgspec import Struct
from msgspec.structs import replace

from asynccrawl.extraction.pdf.geometry import HYPHEN, Phrase, Rule, Rules, Table, Word
from asynccrawl.extraction.pdf.lines import FIGURE, Row, in_rows, join_words, merged, text_of
from asynccrawl.extraction.pdf.rules import between
from asynccrawl.extraction.pdf.spelling import reads_leftward
from asynccrawl.extraction.text.plain import joint

LEADER = re.compile(r"[.·…](?:(?: ?[.·]){3,}|(?: ?…)+) ?")
_YEAR = re.compile(r"(19|20)\d\d(\W\d{2,4})?\W*(\^\S+)?")
_MOST_HEADER_ROWS = 4

_Column = tuple[float, float]


class _Piece(Struct, gc=False):
    """One line of a cell, and the columns from `first` to `last` that it lies in."""

    phrase: Phrase
    text: str
    is_figure: bool
    first: int = 0
    last: int = 0


_Pieces = list[_Piece]


def read_table(rows: list[Row], rules: Rules) -> Table | None:
    """Return the table that lines of text make, if they have two columns and two rows."""
    lines = [line for row in rows if (line := [piece for phrase in row if (piece := _piece(phrase)).text])]
    if len(lines) < 2:
        return None
    top, bottom = lines[0][0].phrase.baseline, lines[-1][0].phrase.baseline
    left, right = min(row[0].left for row in rows), max(row[-1].right for row in rows)
    walls = [rule for rule in between(rules.vertical, left, right) if rule.start < bottom and rule.end > top]
    floors = [rule for rule in between(rules.horizontal, top, bottom) if rule.start < right and rule.end > left]
    columns = _columns(lines, walls)
    if len(columns) < 2:
        return None
    lines = [[part for piece in line for part in _placed(piece, columns)] for line in lines]
    ruled = [_ruled_columns(above, below, floors, columns) for above, below in pairwise(lines)]
    header = _header_lines(lines, ruled, len(columns))
    head = _header(lines[:header], floors, walls, columns)
    body = _body(lines[header:], ruled[header:], len(columns), is_grid=bool(walls))
    table = head + body
    if len(table) < 2:
        return None
    if reads_leftward("".join(table[0])):
        table = [row[::-1] for row in table]
    return Table(table, len(head), left, right, top, min(phrase.order for row in rows for phrase in row))


def cell_text(words: list[Word]) -> str:
    return _text([piece for row in in_rows(join_words(words, [])) if (piece := _piece(merged(row))).text])


def _piece(phrase: Phrase) -> _Piece:
    text = LEADER.sub(" ", text_of(phrase)).strip()
    return _Piece(phrase, text, bool(FIGURE.fullmatch(text)))


def _columns(lines: list[_Pieces], walls: list[Rule]) -> list[_Column]:
    """Grow columns from the narrowest phrases up, so that one which spans several does not join them."""
    phrases = [piece.phrase for line in lines if len(line) > 1 for piece in line]
    columns: list[_Column] = []
    for phrase in sorted(phrases, key=lambda each: each.right - each.left):
        met = [each for each in columns if each[0] < phrase.right and phrase.left < each[1]]
        if between(walls, phrase.left + 2, phrase.right - 2) and met:
            continue
        if not met:
            columns.append((phrase.left, phrase.right))
        elif len(met) == 1:
            columns[columns.index(met[0])] = min(met[0][0], phrase.left), max(met[0][1], phrase.right)
    columns.sort()
    # By column, the lines that have a phrase in it alone, and those that have one which goes on into the next.
    own: list[set[int]] = [set() for _ in columns]
    onward: list[set[int]] = [set() for _ in columns]
    figures = [0] * len(columns)
    for number, line in enumerate(lines if columns else ()):
        for piece in line:
            first, last = _span(piece.phrase, columns)
            for spanned in range(first, last) if len(line) > 1 else ():
                onward[spanned].add(number)
            if first == last:
                own[first].add(number)
                figures[first] += piece.is_figure
    joined, used = columns[:1], own[0] if columns else set()
    height = lines[-1][0].phrase.baseline - lines[0][0].phrase.baseline
    tall = [wall for wall in walls if wall.end - wall.start > 0.6 * height]
    walled = any(between(tall, before[1] - 1, after[0] + 1) for before, after in pairwise(columns))
    for index, column in enumerate(columns[1:], 1):
        parting = between(walls, joined[-1][1] - 1, column[0] + 1)
        together = len(used & own[index])
        # Where rules part the other columns, it takes rows of figures to show one that they do not.
        shown = not walled or 1 < together <= 2 * figures[index] or together > max(3, 0.6 * len(lines))
        if parting or (shown and together > len(onward[index - 1]) / 2):
            joined.append(column)
            used = own[index]
        else:
            joined[-1], used = (joined[-1][0], column[1]), used | own[index]
    return joined


def _span(phrase: Phrase, columns: list[_Column]) -> tuple[int, int]:
    met = [index for index, (left, right) in enumerate(columns) if left < phrase.right and phrase.left < right]
    if met:
        return met[0], met[-1]
    nearest = min(range(len(columns)), key=lambda at: max(columns[at][0] - phrase.right, phrase.left - columns[at][1]))
    return nearest, nearest


def _placed(piece: _Piece, columns: list[_Column]) -> Iterator[_Piece]:
    """Give a piece its columns. Figures that stand so close as to seem one phrase go each to their own."""
    piece.first, piece.last = _span(piece.phrase, columns)
    words = piece.phrase.words
    if piece.first < piece.last and len(words) > 1 and sum(not FIGURE.fullmatch(word.text) for word in words) <= 1:
        phrases = [phrase for word in words for phrase in join_words([word], [])]
        spans = [_span(phrase, columns) for phrase in phrases]
        if all(first == last for first, last in spans):
            for (column, _), group in groupby(zip(spans, phrases, strict=True), key=itemgetter(0)):
                yield replace(_piece(merged([phrase for _, phrase in group])), first=column, last=column)
            return
    yield piece


def _ruled_columns(above: _Pieces, below: _Pieces, floors: list[Rule], columns: list[_Column]) -> set[int]:
    """Return the columns in which a rule parts two lines. One that only underlines words does not count."""
    upper, lower = above[0].phrase, below[0].phrase
    rules = [
        rule
        for rule in between(floors, upper.baseline - upper.size / 4, lower.baseline - lower.size / 4)
        if rule.at > upper.baseline + upper.size / 5
        or not any(each.phrase.left - 2 < rule.start and rule.end < each.phrase.right + 4 for each in above)
    ]
    middles = [(left + right) / 2 for left, right in columns]
    return {index for rule in rules for index, middle in enumerate(middles) if rule.start < middle < rule.end}


def _has_data(line: _Pieces) -> bool:
    figures = [piece for piece in line if piece.is_figure and piece.first and not _YEAR.fullmatch(piece.text)]
    return len(figures) * 3 >= len(line)


def _header_lines(lines: list[_Pieces], ruled: list[set[int]], width: int) -> int:
    """Count the lines of the header: down to the first rule across the table, or else to the first figures."""
    data = next((index for index, line in enumerate(lines) if index and _has_data(line)), len(lines))
    named: set[int] = set()
    for index, columns in enumerate(ruled[: min(data + 1, 10)], 1):
        named.update(piece.first for piece in lines[index - 1] if piece.first == piece.last)
        if len(columns) == width and (len(named) >= width - 1 or index >= data):
            return index
    starts = [0, *(index + 1 for index, new in enumerate(_row_starts(lines, ruled, width)) if new), len(lines)]
    end = starts[1]
    if data < min(len(lines), 8):
        # Under the first row, what has no label of its own and no figures still names columns.
        for start, after in pairwise(starts[1:]):
            row = [piece for line in lines[start:after] for piece in line]
            grouped = len({piece.first for line in lines[:start] for piece in line}) < width - 1
            if after > data or all(piece.first == 0 for piece in row):
                break
            if any(piece.first == 0 for piece in row) and not grouped and any(e.first == 0 for e in lines[0]):
                break
            end = after
    return end


def _header(lines: list[_Pieces], floors: list[Rule], walls: list[Rule], columns: list[_Column]) -> list[list[str]]:
    """Return a row for each tier of the header. A name over several columns is repeated in each."""
    stacks: list[list[_Pieces]] = [[] for _ in columns]
    for number, line in enumerate(lines):
        for piece in line:
            if number < len(lines) - 1 or walls:
                _widen(piece, line, lines[number + 1 :], floors, walls, columns)
            for stack in stacks[piece.first : piece.last + 1]:
                above = stack[-1][-1] if stack else None
                if (
                    above
                    and (above.first, above.last) == (piece.first, piece.last)
                    and not _parted(above, piece, floors)
                ):
                    stack[-1].append(piece)
                else:
                    stack.append([piece])
    tiers = min(max(map(len, stacks)), _MOST_HEADER_ROWS)
    names = [[*map(_text, stack[: tiers - 1]), " ".join(map(_text, stack[tiers - 1 :]))] for stack in stacks]
    names = [[name for name in stack if name] or [""] for stack in names]
    return [[stack[min(tier, len(stack) - 1)] for stack in names] for tier in range(tiers)]


def _parted(above: _Piece, below: _Piece, floors: list[Rule]) -> bool:
    rules = between(floors, above.phrase.baseline + above.phrase.size / 5, below.phrase.baseline - 2)
    return any(rule.start < below.phrase.left + 2 and below.phrase.right - 2 < rule.end for rule in rules)


def _widen(
    piece: _Piece, line: _Pieces, below: list[_Pieces], floors: list[Rule], walls: list[Rule], columns: list[_Column]
) -> None:
    """Extend a name over the columns that its rules give it: those between its walls, or over its underline."""
    phrase = piece.phrase
    if walls:
        beside = [wall.at for wall in walls if wall.start < phrase.baseline - phrase.size / 3 < wall.end]
        left = max((at for at in beside if at < phrase.left + 1), default=-1e9)
        right = min((at for at in beside if at > phrase.right - 1), default=1e9)
    else:
        under = between(floors, phrase.baseline, phrase.baseline + 2.5 * phrase.size)
        rule = next((each for each in under if each.start < phrase.left + 3 and phrase.right - 3 < each.end), None)
        if not rule or rule.at > below[-1][0].phrase.baseline:
            return
        left, right = rule.start, rule.end
    if all(other is piece or not left < other.phrase.left + 1 < right for other in line):
        covered = [index for index, column in enumerate(columns) if left < sum(column) / 2 < right]
        if covered and (beside if walls else covered[0]):
            piece.first, piece.last = covered[0], covered[-1]


def _body(lines: list[_Pieces], ruled: list[set[int]], width: int, *, is_grid: bool) -> list[list[str]]:
    rows: list[list[_Pieces]] = []
    over: list[set[int]] = []  # by row, the columns that have a rule above it
    for line, new, rules in zip(lines, [True, *_row_starts(lines, ruled, width)], [set(), *ruled], strict=False):
        if new:
            rows.append([[] for _ in range(width)])
            over.append(rules)
        for piece in line:
            rows[-1][piece.first].append(piece)
    texts = [list(map(_text, row)) for row in rows]
    if is_grid and width > 2 and all(2 * len(each) >= width for each in over[1:]):
        _repeat_merged(texts, over, width)
    return texts


def _repeat_merged(rows: list[list[str]], over: list[set[int]], width: int) -> None:
    """In a grid, a label that no rule parts from the gaps in the full rows beside it is theirs too."""
    for column in range(width):
        starts = [number for number, rules in enumerate(over) if not number or column in rules]
        if len(starts) < 2:
            continue
        for span in (rows[start:end] for start, end in pairwise([*starts, len(rows)])):
            texts = [row[column] for row in span if row[column]]
            if len(texts) == 1 and all(row.count("") == (not row[column]) for row in span):
                for row in span:
                    row[column] = texts[0]


def _row_starts(lines: list[_Pieces], ruled: list[set[int]], width: int) -> list[bool]:
    """Say of each line after the first whether it starts a row, or goes on with cells that wrap."""
    parted = [len(columns) * 2 >= width for columns in ruled]
    bands = [0, *accumulate(parted)]
    figures = [{piece.first for piece in line if piece.is_figure} for line in lines]
    # Rules part all the rows, unless most rows of figures share their band with another.
    full = Counter(band for band, line in zip(bands, lines, strict=False) if len(line) > 1 and _has_data(line))
    by_rules = sum(parted) >= 2 and sum(count for count in full.values() if count > 2) <= full.total() / 2
    by_rules = by_rules and (bool(full) or len(lines) < 8 * sum(parted))
    # A cell's later line is often drawn before the next cell's first, which ties the two lines together.
    latest = list(accumulate((max(piece.phrase.order for piece in line) for line in lines), max))
    earliest = list(accumulate((min(piece.phrase.order for piece in line) for line in reversed(lines)), min))[::-1]
    tied = [before > after for before, after in zip(latest, earliest[1:], strict=False)]
    if sum(not each for each in tied) < min(2, len(lines) // 3):  # drawn column by column
        tied = [False] * len(tied)
    starts = []
    row, row_figures = list(lines[0]) if lines else [], set(figures[0]) if lines else set()
    for index, line in enumerate(lines[1:]):
        clash = len(row_figures & figures[index + 1])
        if parted[index]:
            new = True
        elif by_rules:
            new = clash >= max(2, len(line) / 2) and any(piece.first == 0 for piece in line)
        else:
            new = bool(clash) or not (tied[index] or _wraps(row, lines[index], line))
        starts.append(new)
        row = list(line) if new else row + line
        row_figures = figures[index + 1] | (set() if new else row_figures)
    return starts


def _wraps(row: _Pieces, above: _Pieces, line: _Pieces) -> bool:
    """Whether the wording and spacing alone show that a line goes on with the row above."""
    step = (line[0].phrase.baseline - above[0].phrase.baseline) / line[0].phrase.size
    if step < 0.85:
        return True
    if step > 1.6:
        return False
    filled = {piece.first for piece in row}
    if line[0].first > 0:
        lone_words = {piece.first for piece in above if len(piece.phrase.words) == 1 and piece.text[-1].isalnum()}
        if len(line) > 1 and all(piece.first in lone_words and piece.text[0].isupper() for piece in line):
            return False
        return not any(piece.is_figure for piece in line) and len(line) < len(filled) + (0 not in filled)
    runs_on = line[0].text[0].islower() or line[0].text[0] == "(" or above[0].text.endswith((HYPHEN, ","))
    return runs_on and (filled == {0} or (len(line) < len(filled) and not any(piece.is_figure for piece in line)))


def _text(pieces: _Pieces) -> str:
    """A hyphen that ends a line is left to be judged once the whole file has been read."""
    text = ""
    for piece in pieces:
        text += piece.text if not text or text.endswith(HYPHEN) else joint(text, piece.text) + piece.text
    return text
