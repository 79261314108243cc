"""Finds the lines that are ruled on a page, and the grids that they form."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from ctypes import c_float, c_int, cast
from itertools import pairwise, repeat
from typing import Any

import pypdfium2.raw as api
from pypdfium2 import PdfMatrix

from asynccrawl.extraction.pdf import pdfium
from asynccrawl.extraction.pdf.geometry import Rule, Rules, turned

_THICKEST = 3.5
_NEAR = 2.5
# A page of more is a map or a chart.
_MOST_PATHS = 20_000
_MOST_RULES = 600
_MOST_SEGMENTS = 2000

_Stroke = tuple[float, float, float, float]


def read_rules(page: Any, turn: int) -> Rules:
    """Return the page's rules, each kind sorted, with the pieces of one line joined."""
    count = api.FPDFPage_CountObjects(page)
    objects = list(map(pdfium.page_object, repeat(pdfium.address(page.raw)), range(count)))
    horizontal, vertical = [], []
    for x0, y0, x1, y1 in _strokes(objects, PdfMatrix()):
        (x0, y0), (x1, y1) = turned(x0, y0, turn), turned(x1, y1, turn)
        width, height = abs(x1 - x0), abs(y1 - y0)
        if height <= _THICKEST and width > height:
            horizontal.append(Rule((y0 + y1) / 2, min(x0, x1), max(x0, x1)))
        elif width <= _THICKEST and height > width:
            vertical.append(Rule((x0 + x1) / 2, min(y0, y1), max(y0, y1)))
    rules = Rules(_joined(horizontal), _joined(vertical))
    return rules if max(map(len, rules)) <= _MOST_RULES else Rules([], [])


def between(rules: list[Rule], low: float, high: float) -> list[Rule]:
    return rules[bisect_left(rules, (low,)) : bisect_right(rules, (high,))]


def grids(rules: Rules) -> Iterator[tuple[float, float, float, float]]:
    """Yield the left, top, right and bottom of each set of rules that cross, and that part both rows and columns."""
    groups: list[tuple[list[Rule], set[Rule]]] = []
    for rule in rules.horizontal:
        met = between(rules.vertical, rule.start - _NEAR, rule.end + _NEAR)
        if down := {each for each in met if each.start - _NEAR <= rule.at <= each.end + _NEAR}:
            across = [rule]
            for group in [group for group in groups if not down.isdisjoint(group[1])]:
                groups.remove(group)
                across += group[0]
                down |= group[1]
            groups.append((across, down))
    for across, down in groups:
        left, right = min(each.start for each in across), max(each.end for each in across)
        top, bottom = min(each.start for each in down), max(each.end for each in down)
        parts_rows = any(top + 5 < each.at < bottom - 5 for each in across)
        if parts_rows and any(left + 5 < each.at < right - 5 for each in down):
            yield left, top, right, bottom


def _strokes(objects: list[int], matrix: Any) -> Iterator[_Stroke]:
    """Yield the corners of thin shapes and the ends of straight strokes."""
    kinds = list(map(pdfium.object_type, objects))
    paths = [each for each, kind in zip(objects, kinds, strict=True) if kind == api.FPDF_PAGEOBJ_PATH]
    if len(paths) > _MOST_PATHS:
        return
    for path, left, bottom, right, top in zip(paths, *pdfium.object_bounds(paths), strict=True):
        if min(right - left, top - bottom) <= _THICKEST:
            yield *matrix.on_point(left, bottom), *matrix.on_point(right, top)
        elif right - left > 8 or top - bottom > 8:
            yield from _edges(cast(path, api.FPDF_PAGEOBJECT), matrix)
    for form in (each for each, kind in zip(objects, kinds, strict=True) if kind == api.FPDF_PAGEOBJ_FORM):
        pointer = cast(form, api.FPDF_PAGEOBJECT)
        inside = list(map(pdfium.form_object, repeat(form), range(api.FPDFFormObj_CountObjects(pointer))))
        yield from _strokes(inside, _matrix(pointer).multiply(matrix))


def _edges(path: Any, outer: Any) -> Iterator[_Stroke]:
    """Yield each side of a stroked path. Of a filled one yield the bounds of each part, since shading is no rule."""
    stroked, count = c_int(), api.FPDFPath_CountSegments(path)
    api.FPDFPath_GetDrawMode(path, c_int(), stroked)
    if count > _MOST_SEGMENTS or (count <= 5 and not stroked):
        return
    matrix, x, y = _matrix(path).multiply(outer), c_float(), c_float()
    parts: list[list[tuple[float, float]]] = []
    for index in range(count):
        segment = api.FPDFPath_GetPathSegment(path, index)
        if (kind := api.FPDFPathSegment_GetType(segment)) == api.FPDF_SEGMENT_BEZIERTO:
            return
        if kind == api.FPDF_SEGMENT_MOVETO or not parts:
            parts.append([])
        api.FPDFPathSegment_GetPoint(segment, x, y)
        parts[-1].append(matrix.on_point(x.value, y.value))
    for points in parts:
        if stroked:
            yield from ((*start, *end) for start, end in pairwise(points))
        else:
            xs, ys = zip(*points, strict=True)
            yield min(xs), min(ys), max(xs), max(ys)


def _matrix(page_object: Any) -> Any:
    matrix = api.FS_MATRIX(1, 0, 0, 1, 0, 0)
    api.FPDFPageObj_GetMatrix(page_object, matrix)
    return PdfMatrix.from_raw(matrix)


def _joined(pieces: list[Rule]) -> list[Rule]:
    lines: list[list[Rule]] = []
    for piece in sorted(pieces):
        if lines and piece.at - lines[-1][0].at <= _NEAR:
            lines[-1].append(piece)
        else:
            lines.append([piece])
    rules: list[Rule] = []
    for line in lines:
        at, first = line[0].at, len(rules)
        for _, start, end in sorted(line, key=lambda piece: piece.start):
            if len(rules) > first and start <= rules[-1].end + _NEAR:
                rules[-1] = Rule(at, rules[-1].start, max(end, rules[-1].end))
            else:
                rules.append(Rule(at, start, end))
    return [rule for rule in rules if rule.end - rule.start > 6]
