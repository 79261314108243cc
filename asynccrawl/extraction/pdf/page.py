"""Lays one page's words out as lines and tables, in reading order."""

from operator import attrgetter

from asynccrawl.extraction.pdf.columns import regions
from asynccrawl.extraction.pdf.geometry import Line, Phrase, Rules, Table, Word
from asynccrawl.extraction.pdf.lines import as_line, in_rows, join_words
from asynccrawl.extraction.pdf.tables import lines_and_tables, ruled_tables, tagged_tables

Page = list[Line | Table]


def lay_out(words: list[Word], rules: Rules) -> Page:
    words, tagged = tagged_tables(words)
    phrases, ruled = ruled_tables(join_words(words, rules.vertical), rules)
    tables = tagged + ruled
    rows = in_rows(phrases)
    # A running header or footer belongs to no column, and is no table's row.
    header, footer = [], []
    if len(rows) > 12:
        if rows[1][0].baseline - rows[0][0].baseline > 2.2 * rows[0][0].size and len(rows[0]) <= 3:
            header = [as_line(rows.pop(0))] if all(rows[0][0].baseline < each.baseline for each in tables) else []
        if rows[-1][0].baseline - rows[-2][0].baseline > 2.2 * rows[-1][0].size and len(rows[-1]) <= 3:
            footer = [as_line(rows.pop())] if all(rows[-1][0].baseline > each.baseline for each in tables) else []
    page: Page = [*header]
    for region in regions([*(phrase for row in rows for phrase in row), *tables], rules.horizontal):
        run: list[Phrase] = []
        for item in sorted(region, key=attrgetter("baseline")):
            if isinstance(item, Phrase):
                run.append(item)
            else:
                page += (*lines_and_tables(run, rules), item)
                run = []
        page += lines_and_tables(run, rules)
    return [each for each in (*page, *footer) if isinstance(each, Table) or each.text.strip()]
