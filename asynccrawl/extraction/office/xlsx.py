"""Reads XLSX and XLSM workbooks as a stream of cells.

office-oxide would stop at 10,000 rows, and fills in every empty cell of a sparse sheet.
"""

import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from string import digits
from zipfile import ZipFile

from asynccrawl.extraction.blocks import Block, Reading
from asynccrawl.extraction.grids import Budget, Row
from asynccrawl.extraction.office.containers import elements
from asynccrawl.extraction.office.number_formats import BUILT_IN, display
from asynccrawl.extraction.office.sheets import Merge, sheet_blocks

_ESCAPE = re.compile("_x([0-9A-Fa-f]{4})_")
_RANGE = re.compile(r"([A-Z]+)(\d+):([A-Z]+)(\d+)")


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
        self._codes = [code for part in self._related(self._path, "styles") for code in self._number_formats(part)]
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
        value = ""
        for name, parent, attributes, text in elements(self._archive, part):
            if name == "v" or (name == "t" and parent in ("is", "r")):
                value += text
            elif name == "c":
                column = _column(attributes["r"].rstrip(digits)) if "r" in attributes else column + 1
                if value and (shown := self._shown(value, attributes).strip()):
                    self._budget.spend(len(shown))
                    row[column] = shown
                value = ""
            elif name == "row":
                number = int(attributes.get("r", number + 1))
                if row:
                    rows.setdefault(number, {}).update(row)
                row, column = {}, 0
            elif name == "mergeCell" and (found := _RANGE.fullmatch(attributes.get("ref", ""))):
                merges.append((int(found[2]), int(found[4]), _column(found[1]), _column(found[3])))
        blocks = sheet_blocks(title, rows, merges, self._budget)
        if boxes := [text for drawing in self._related(part, "drawing") for text in self._texts(drawing, "p") if text]:
            self._budget.spend(sum(map(len, boxes)))
            blocks += [] if blocks else [Block("heading", "")]
            blocks.append(Block("text", "\n".join(boxes), sheet=title))
        return blocks

    def _shown(self, value: str, attributes: dict[str, str]) -> str:
        kind = attributes.get("t", "n")
        if kind == "s":
            return self._strings[int(value)]
        if kind == "b":
            return "TRUE" if value in ("1", "true") else "FALSE"
        if kind != "n":
            return _unescaped(value)
        try:
            number, style = float(value), int(attributes.get("s", 0))
        except ValueError:
            return value
        return display(number, self._codes[style] if style < len(self._codes) else "General", self._from_1904)

    def _texts(self, part: str, unit: str) -> Iterator[str]:
        runs = []
        for name, parent, _, text in elements(self._archive, part):
            if name == "t" and parent != "rPh":  # a reading aid for kanji, not text
                runs.append(text)
            elif name == unit:
                yield _unescaped("".join(runs))
                runs = []

    def _number_formats(self, part: str) -> Iterator[str]:
        codes = dict(BUILT_IN)
        for name, parent, attributes, _ in elements(self._archive, part):
            if name == "numFmt" and parent == "numFmts":
                codes[int(attributes["numFmtId"])] = attributes.get("formatCode", "General")
            elif name == "xf" and parent == "cellXfs":
                yield codes.get(int(attributes.get("numFmtId", 0)), "General")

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
