"""The part of a paragraph that best shows a query's words, with those words marked."""

import re
from collections.abc import Sequence
from itertools import accumulate, groupby

from asynccrawl.search import words
from asynccrawl.search.results import Span
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection

Range = tuple[int, int]

_PASSAGE, _LEAD = 280, 60  # characters in all, and before the first match
_TABLE_RULE = re.compile(r"^\|(?:---\|)+$", re.MULTILINE)


def passages(db: Connection, texts: Sequence[str], terms: list[str]) -> list[tuple[Span, ...]]:
    """SQLite says which tokens match, since only it knows their stems. They are then found in the text as written."""
    lines = [" ".join(_TABLE_RULE.sub("", text).split()) for text in texts]
    split = [words.split(line) for line in lines]
    db.execute(f'CREATE VIRTUAL TABLE IF NOT EXISTS temp.shown USING fts5 (text, tokenize = "{words.TOKENIZER}")')
    rows = [(at, words.fold("\t".join(pieces[1::2]))) for at, pieces in enumerate(split)]
    db.execute("SAVEPOINT empty")  # deleting the rows would tokenize each again
    bulk.execute(db, "INSERT INTO shown (rowid, text) {rows}", rows)
    marked = dict(db.execute("SELECT rowid, highlight(shown, 0, '<', '>') FROM shown(?)", (words.any_of(terms),)))
    db.execute("ROLLBACK TO empty")
    return [_passage(line, _matches(split[at], marked.get(at, ""))) for at, line in enumerate(lines)]


def _matches(pieces: list[str], marked: str) -> list[Range]:
    ends = list(accumulate(map(len, pieces)))
    matches, left = [], 0
    for start, end, token in zip(ends[::2], ends[1::2], marked.split("\t"), strict=False):
        if "<" in token:
            left = start
        if ">" in token:
            matches.append((left, end))
    return matches


def _passage(line: str, matches: Sequence[Range]) -> tuple[Span, ...]:
    start, end = _window(line, matches)
    spans, done = [Span("… " if start else "")], start
    for left, right in matches:
        if (left := max(left, start)) < (right := min(right, end)):
            spans += Span(line[done:left]), Span(line[left:right], True)
            done = right
    spans += Span(line[done:end]), Span(" …" if end < len(line) else "")
    runs = groupby((span for span in spans if span.text), lambda span: span.match)
    return tuple(Span("".join(span.text for span in run), match) for match, run in runs)


def _window(line: str, matches: Sequence[Range]) -> Range:
    if len(line) <= _PASSAGE:
        return 0, len(line)
    found = [line[left:right].lower() for left, right in matches]
    best, start, beyond = 0, 0, 0
    for first, (left, _) in enumerate(matches):
        while beyond < len(matches) and matches[beyond][0] < left + _PASSAGE - _LEAD:
            beyond += 1
        # The length of the different words in view: long words tend to be the telling ones.
        if (worth := sum(map(len, set(found[first:beyond])))) > best:
            best, start = worth, max(0, min(left - _LEAD, len(line) - _PASSAGE))
    end = start + _PASSAGE
    if start:
        start = line.find(" ", start, start + 20) + 1 or start
    if end < len(line):
        end = max(line.rfind(" ", end - 20, end), 0) or end
    return start, end
