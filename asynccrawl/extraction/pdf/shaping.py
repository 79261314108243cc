"""Rebuilds the lines of scripts whose glyphs join, stack or run from right to left.

pdfium's text of such a line has words out of order, letters reversed or doubled, and spaces inside words.
"""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from ctypes import c_ulong, cast, create_string_buffer
from itertools import groupby, repeat
from typing import Any

import pypdfium2.raw as api
from msgspec import Struct
from msgspec.structs import replace

from asynccrawl.extraction.pdf import pdfium
from asynccrawl.extraction.pdf.geometry import Word, turned
from asynccrawl.extraction.pdf.spelling import RIGHT_TO_LEFT

SHAPED = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")
_LAM_ALEF = re.compile("\u0644[\u0622\u0623\u0625\u0627]")
_SPACE = 0.22  # of the type size


_Box = Sequence[float]


class _Cluster(Struct):
    """A glyph, or the glyphs that the file spells out together as `ActualText`."""

    text: str
    left: float
    right: float


class Shaper:
    def __init__(self, page: Any, text_page: int) -> None:
        self._text_page = text_page
        objects = [pdfium.address(each.raw) for each in page.get_objects([api.FPDF_PAGEOBJ_TEXT])]
        self._marks = {each: mark for each in objects if (mark := _actual_text(each))}
        self._bounds: dict[tuple[int, str], list[_Box]] = {}
        for mark, *bounds in zip(self._marks.values(), *pdfium.object_bounds(list(self._marks)), strict=True):
            self._bounds.setdefault(mark, []).append(bounds)

    def words(self, line: str, first: Word, turn: int) -> list[Word]:
        """Return the words of a line from left to right, in the style of `first`, where the line starts."""
        clusters = list(self._clusters(line, first.order, turn))
        if RIGHT_TO_LEFT.search(line):
            clusters = _as_seen(clusters)
        words: list[Word] = []
        spaced = True
        for each in clusters:
            if each.text.isspace():
                spaced = spaced or each.right > each.left  # pdfium adds some of no width, inside words
            elif spaced or each.left - words[-1].right > _SPACE * first.size:
                order = words[-1].order + len(words[-1].text) + 1 if words else first.order
                words.append(replace(first, text=each.text, left=each.left, right=each.right, order=order))
                spaced = False
            else:
                words[-1].text += each.text
                words[-1].right = max(words[-1].right, each.right)
        return words

    def _clusters(self, line: str, start: int, turn: int) -> Iterator[_Cluster]:
        handle, indices = self._text_page, range(start, start + len(line))
        characters = zip(
            line,
            map(pdfium.char_is_generated, repeat(handle), indices),
            map(pdfium.char_object, repeat(handle), indices),
            zip(*pdfium.char_boxes(handle, indices), strict=True),
            strict=True,
        )
        drawn = ((letter, self._marks.get(by), box) for letter, generated, by, box in characters if not generated)
        seen = set()
        for (mark, box), glyph in groupby(drawn, key=lambda each: each[1:]):
            text = "".join(letter for letter, _, _ in glyph)
            if not mark:
                # pdfium reverses the letters of a ligature along with its line, except those that it spells out itself.
                reverse = RIGHT_TO_LEFT.match(text) and not _LAM_ALEF.fullmatch(text)
                yield _cluster(text[::-1] if reverse else text, [box], turn)
            elif mark not in seen:
                seen.add(mark)
                yield _cluster(mark[1], self._bounds[mark], turn)


def _cluster(text: str, boxes: list[_Box], turn: int) -> _Cluster:
    ends = [turned(x, y, turn)[0] for box in boxes for x, y in (box[:2], box[2:])]
    return _Cluster(text, min(ends), max(ends))


def _as_seen(clusters: list[_Cluster]) -> list[_Cluster]:
    """Sort from left to right, and turn each cluster's letters round to match. A vowel mark joins its letter."""
    letters = [each for each in clusters if not unicodedata.combining(each.text[0])] or clusters[:1]
    for mark in clusters:
        if unicodedata.combining(mark.text[0]) and mark is not letters[0]:
            centre = mark.left + mark.right
            min(letters, key=lambda each: (each.text.isspace(), abs(each.left + each.right - centre))).text += mark.text
    for each in letters:
        if RIGHT_TO_LEFT.search(each.text):
            each.text = each.text[::-1]
    return sorted(letters, key=lambda each: each.left + each.right)


def _actual_text(text_object: int) -> tuple[int, str] | None:
    """Return the mark that spells an object out, which its neighbours may share, and the spelling."""
    pointer = cast(text_object, api.FPDF_PAGEOBJECT)
    for index in range(api.FPDFPageObj_CountMarks(pointer)):
        mark, size = api.FPDFPageObj_GetMark(pointer, index), c_ulong()
        if api.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", None, 0, size) and size.value:
            buffer = create_string_buffer(size.value)
            pointer_type = api.FPDFPageObjMark_GetParamBlobValue.argtypes[2]
            api.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", cast(buffer, pointer_type), size.value, size)
            encoding = "utf-16" if buffer.raw.startswith(b"\xfe\xff") else "latin-1"
            if text := buffer.raw.decode(encoding, "replace"):
                return pdfium.address(mark), text
    return None
