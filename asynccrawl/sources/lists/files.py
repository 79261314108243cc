"""Reading a list of URLs as people save it: one a line, a column of a table, or JSON."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from asynccrawl.errors import UsageError
from asynccrawl.net import urls
from asynccrawl.regexes import lazy_regex

Entries = Iterable[tuple[str, str]]
"""Each URL as written, after its place in the file."""

_MAX_BYTES = 200_000_000
_SAMPLE = 200  # lines, from which a table's layout is judged
_WHOLE_URL = lazy_regex(r"https?://", re.IGNORECASE)
_URL = lazy_regex(
    r"[a-z][a-z0-9+.-]*://|([\w-]+\.)+[^\W\d_][\w-]+\.?([:/?#]|$)|[\w.-]+:\d+(/|$)|\d+(\.\d+){3}(/|$)", re.I
)
_HEADING = lazy_regex(r"((page|web|full)[ _]?)?(urls?|uri|links?|address|loc|href)|pages?", re.IGNORECASE)
_ASIDE = lazy_regex(r"^[ \t]*(#(?![,;\t|])|// |```|sep=.$).*", re.MULTILINE)
_TEXT = lazy_regex(r"[^\s/]+\s[^/]*")
_BULLET = lazy_regex(r"([-*•]|\d+[.)])\s+")
_WRAPPING = ' \t\u00a0\u200b\ufeff"“”‘’`<>'


def read_file(path: Path) -> list[str]:
    try:
        with path.open("rb") as file:
            return read(file, str(path))
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None


def read(file: BinaryIO, name: str) -> list[str]:
    """Raises UsageError at any entry that is no URL: to pass over a mistyped one would delete its document."""
    if len(data := file.read(_MAX_BYTES + 1)) > _MAX_BYTES:
        raise UsageError(f"{name} is larger than {_MAX_BYTES // 1_000_000} MB")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0", b"\x1f\x8b")):
        raise UsageError(f"{name} is a workbook or an archive: save the URLs as CSV or text")
    # Only the URLs need be UTF-8. A spreadsheet's other columns often are not.
    text = _ASIDE.sub("", re.sub(r"\r\n?", "\n", data.decode(json.detect_encoding(data), "replace")))
    try:
        entries = _from_json(text) if re.match(r'\s*(\{|\[\s*([\]"{\'\[]|$))', text) else _from_text(text, name)
        found = [_checked(place, entry) for place, entry in entries]
    except (UsageError, csv.Error) as error:
        raise UsageError(f"{name}: {error}") from None
    if not found:
        raise UsageError(f"{name} holds no URL: expected one a line, a column of CSV, or a JSON array")
    return found


def _checked(place: str, entry: str) -> str:
    try:
        if "\ufffd" in entry:
            raise UsageError("it is not UTF-8: save the file as UTF-8")
        if not _URL.match(entry) and "@" not in entry:  # that may be a password, which must not be quoted
            raise UsageError(f"{entry[:80]!r} is not a URL; correct it, or take it out")
        if re.search(r"\s(?=https?://)|\n", entry):
            raise UsageError("expected one URL, and there are several")
        return urls.parse_typed(entry)
    except UsageError as error:
        raise UsageError(f"{place}: {error}") from None


def _from_json(text: str) -> Entries:
    try:
        is_lines = re.match(r"\s*\{.*\}[ \t]*\n\s*\{", text)
        items = [json.loads(line) for line in text.split("\n") if line.strip()] if is_lines else json.loads(text)
    except (ValueError, RecursionError) as error:
        raise UsageError(f"it is not valid JSON: {error}") from None
    if isinstance(items, dict):
        arrays = [each for each in items.values() if isinstance(each, list)]
        items = [items] if "url" in items else arrays[0] if len(arrays) == 1 else [items]
    for number, item in enumerate(items, 1):
        if isinstance(item, dict):
            item = item.get("url") or next((value for key, value in item.items() if _HEADING.fullmatch(key)), None)
        if not isinstance(item, str):
            raise UsageError(f'item {number}: expected a URL, or an object with a "url"')
        if entry := item.strip(_WRAPPING):
            yield f"item {number}", entry


def _from_text(text: str, name: str) -> Entries:
    sample = list(islice(filter(str.strip, io.StringIO(text)), _SAMPLE))
    delimiter = _delimiter(sample, name)
    cells = _column(text, delimiter) if delimiter else _lines(text)
    has_begun = False
    for number, cell in cells:
        # A title or a heading may come first, but not something that was meant as a URL.
        has_begun = has_begun or bool(_URL.match(cell) or re.match(r"\S*:/|/", cell))
        if cell and has_begun and not _HEADING.fullmatch(cell):
            yield f"line {number}", cell


def _lines(text: str) -> Iterator[tuple[int, str]]:
    for number, line in enumerate(text.split("\n"), 1):
        line = re.split(r"\s#", line)[0].strip(_WRAPPING)
        line = _bare(line[bullet.end() :] if (bullet := _BULLET.match(line)) else line.rstrip(",;"))
        if "://" in line and " " in line and not (_URL.match(line) and re.search(r"\.[a-z]{3,4}$", line)):
            raise UsageError(f"line {number}: expected a URL alone; write a space within one as %20")
        yield number, line


def _bare(cell: str) -> str:
    cell = cell.strip(_WRAPPING)
    return cell[1:].removesuffix("'") if cell.startswith("'") else cell


def _delimiter(lines: list[str], name: str) -> str | None:
    """What separates the columns, if this is a table. A URL may have commas of its own."""
    if any(_HEADING.fullmatch(_bare(line.strip())) for line in lines[:1]):
        return None
    for delimiter in sorted("\t,;|", key=lambda each: -sum(each in line for line in lines)):
        rows = [[_bare(cell) for cell in row] for row in csv.reader(map(str.strip, lines), delimiter=delimiter)]
        if any(len(row) > 1 and any(map(_HEADING.fullmatch, row)) and not any(map(_URL.match, row)) for row in rows):
            return delimiter
        filled = [row for row in rows if any(map(_URL.match, row))]
        if not filled or min(map(len, filled)) < 2 or not any(any(row[1:]) for row in filled):
            continue
        has_heading = len(rows[0]) > 1 and rows[0] != filled[0]
        is_plain = any(not _URL.match(row[0]) or _TEXT.fullmatch(row[1]) or _WHOLE_URL.match(row[1]) for row in filled)
        if delimiter == "\t" or has_heading or is_plain or name.lower().endswith(".csv"):
            return delimiter
        if len(filled) > 1 and len(set(map(len, filled))) == 1 and not name.lower().endswith(".txt"):
            raise UsageError(f"{delimiter!r} may separate columns or be part of each URL: add a first line of headings")
    return None


def _column(text: str, delimiter: str) -> Iterator[tuple[int, str]]:
    def rows() -> Iterator[tuple[int, list[str]]]:
        reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=False)
        return ((reader.line_num, row) for row in reader if any(row))

    sample = [[_bare(cell) for cell in row] for _, row in islice(rows(), _SAMPLE)]

    def columns(pattern: re.Pattern[str]) -> set[int]:
        return {index for row in sample for index, cell in enumerate(row) if pattern.match(cell)}

    headings = [row for row in sample if not any(map(_URL.match, row))]
    named = {index for row in headings for index, cell in enumerate(row) if _HEADING.fullmatch(cell)}
    chosen = named & columns(_WHOLE_URL) or named & columns(_URL) or columns(_WHOLE_URL) or columns(_URL)
    if len(chosen) > 1:
        chosen = {
            index for row in headings for index in chosen if _bare("".join(row[index:][:1])).lower() == "url"
        } or chosen
    if len(chosen) > 1:
        numbers = " and ".join(str(index + 1) for index in sorted(chosen)[:5])
        raise UsageError(f"columns {numbers} hold URLs: give the one to crawl the heading 'url'")
    for index in chosen:
        yield from ((number, _bare(row[index])) for number, row in rows() if index < len(row))
