"""Reads XLSX and XLSM workbooks as a stream of cells.

office-oxide would stop at 10,000 rows, and fills in every empty cell of a sparse sheet.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from string import digits
from typing import NamedTuple
from zipfile import ZipFile

from asynccrawl.extraction.blocks import Block, Reading
from asynccrawl.extraction.grids import Budget, Row
from asynccrawl.extraction.office.containers import elements
from asynccrawl.extraction.office.number_formats import BUILT_IN, display
from asynccrawl.extraction.office.runs import Run, join_runs
from asynccrawl.extraction.office.sheets import Merge, sheet_blocks
from asynccrawl.extraction.styled import marked, strip

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_RANGE = re.compile(r"([A-Z]+)(\d+):([A-Z]+)(\d+)")


class _Style(NamedTuple):
    code: str = "General"
    is_struck: bool = False


_PLAIN = _Style()


class _RichText:
    """Gathers a string's runs, with the formatting that changes their meaning."""

    def __init__(self) -> None:
        self._runs: list[Run] = []
        self._strike = self._raised = False

    def add(self, name: str, parent: str, attributes: dict[str, str], text: str) -> None:
        if name == "t" and parent != "rPh":  # a reading aid for kanji, not text
            self._runs.append(Run(text, strike=self._strike, raised=self._raised))
            self._strike = self._raised = False
        elif name == "strike":
            self._strike = _is_on(attributes)
        elif name == "vertAlign":
            self._raised = attributes.get("val") == "superscript"

    def take(self) -> str:
        runs, self._runs = self._runs, []
        return join_runs(runs)


def _is_on(attributes: dict[str, str]) -> bool:
    return attributes.get("val") not in ("0", "false")


def read_xlsx(archive: ZipFile, limit: int) -> Reading:
    return _Workbook(archive, Budget(limit)).read()


class _Workbook:
    def __init__(self, archive: ZipFile, budget: Budget) -> None:
        self._archive, self._budget = archive, budget
        self._names = {name.lower(): name for name in archive.namelist()}
        self._path = self._related("", "officeDocument")[0]
        self._strings = [
            text for part in self._related(self._path, "sharedStrings") for text in self._texts(part, "si")
        ]
        styles = (style for part in self._related(self._path, "styles") for style in self._cell_styles(part))
        self._styles = {str(number): style for number, style in enumerate(styles)}
        self._from_1904 = False

    def read(self) -> Reading:
        parts = {key: path for key, kind, path in self._relationships(self._path) if kind == "worksheet"}
        blocks: list[Block] = []
        for name, _, attributes, _ in elements(self._archive, self._path):
            if name == "workbookPr":
                self._from_1904 |= attributes.get("date1904") in ("1", "true")
            elif name == "sheet" and attributes.get("state", "visible") == "visible":
                key = next((value for key, value in attributes.items() if key.endswith(":id")), "")
                if part := parts.pop(key, None):
                    blocks += self._sheet(_unescaped(attributes["name"]), part)
        core = self._related("", "core-properties")
        declared = {name: text for part in core for name, _, _, text in elements(self._archive, part)}
        metadata = {"author": declared.get("creator")} | {key: declared.get(key) for key in ("description", "modified")}
        return Reading(blocks, declared.get("title"), declared.get("language"), metadata)

    def _sheet(self, title: str, part: str) -> list[Block]:
        rows: dict[int, Row] = {}
        merges: list[Merge] = []
        row: Row = {}
        number = column = 0
        value, inline = "", _RichText()
        for name, parent, attributes, text in elements(self._archive, part):
            if name == "v":
                value += text
            elif name == "c":
                column = _column(attributes["r"].rstrip(digits)) if "r" in attributes else column + 1
                style = self._styles.get(attributes.get("s", "0"), _PLAIN)
                if value and (shown := strip(self._shown(value, attributes.get("t", "n"), style.code))):
                    self._budget.spend(len(shown))
                    row[column] = marked("strike", shown) if style.is_struck and "~~" not in shown else shown
                value = ""
            elif name == "row":
                number = int(attributes.get("r", number + 1))
                if row:
                    rows.setdefault(number, {}).update(row)
                row, column = {}, 0
            elif name == "mergeCell" and (found := _RANGE.fullmatch(attributes.get("ref", ""))):
                merges.append((int(found[2]), int(found[4]), _column(found[1]), _column(found[3])))
            elif name == "is":
                value = inline.take()
            else:
                inline.add(name, parent, attributes, text)
        blocks = sheet_blocks(title, rows, merges, self._budget)
        if boxes := [text for drawing in self._related(part, "drawing") for text in self._texts(drawing, "p") if text]:
            self._budget.spend(sum(map(len, boxes)))
            blocks += [] if blocks else [Block("heading", "")]
            blocks.append(Block("text", "\n".join(boxes), sheet=title))
        return blocks

    def _shown(self, value: str, kind: str, code: str) -> str:
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        if kind != "n":
            return _unescaped(value)
        try:
            number = float(value)
        except ValueError:
            return value
        return display(number, code, self._from_1904)

    def _texts(self, part: str, unit: str) -> Iterator[str]:
        runs = _RichText()
        for name, parent, attributes, text in elements(self._archive, part):
            if name == unit:
                yield _unescaped(runs.take())
            else:
                runs.add(name, parent, attributes, text)

    def _cell_styles(self, part: str) -> Iterator[_Style]:
        codes, struck, fonts = dict(BUILT_IN), set(), 0
        for name, parent, attributes, _ in elements(self._archive, part):
            if name == "numFmt" and parent == "numFmts":
                codes[int(attributes["numFmtId"])] = attributes.get("formatCode", "General")
            elif name == "strike" and _is_on(attributes):
                struck.add(str(fonts))
            elif name == "font":
                fonts += 1
            elif name == "xf" and parent == "cellXfs":
                code = codes.get(int(attributes.get("numFmtId", 0)), "General")
                yield _Style(code, attributes.get("fontId") in struck)

    def _related(self, part: str, kind: str) -> list[str]:
        paths = dict.fromkeys(path for _, each, path in self._relationships(part) if each == kind)
        return [path for path in paths if path.lower() in self._names]

    def _relationships(self, part: str) -> Iterator[tuple[str, str, str]]:
        """Yield the id, kind and path of each part that `part` refers to."""
        folder, name = posixpath.split(part)
        if listing := self._names.get(posixpath.join(folder, "_rels", f"{name}.rels").lower()):
            for tag, _, fields, _ in elements(self._archive, listing):
                if tag == "Relationship":
                    path = posixpath.normpath(posixpath.join(folder, fields["Target"])).lstrip("/")
                    yield fields["Id"], fields["Type"].rpartition("/")[2], self._names.get(path.lower(), path)


@lru_cache(maxsize=1024)
def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters.upper()[:3])))


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda found: chr(int(found[1], 16)), text) if "_x" in text else text
