"""Calls into pdfium by the thousand. A loop of ordinary ctypes calls would cost more than pdfium's own work."""

from array import array
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from ctypes import PYFUNCTYPE, c_double, c_int, c_uint, c_void_p, cast
from itertools import count, repeat
from typing import Any

import pypdfium2.raw as api


def _bound(function: Any, result: Any, *arguments: Any) -> Callable[..., Any]:
    """Return the function with plain integers for its pointers. It keeps the GIL, since each call is so short."""
    return PYFUNCTYPE(result, *arguments)(address(function))


def address(pointer: Any) -> int:
    return cast(pointer, c_void_p).value or 0


char_code = _bound(api.FPDFText_GetUnicode, c_uint, c_void_p, c_int)
char_object = _bound(api.FPDFText_GetTextObject, c_void_p, c_void_p, c_int)
char_size = _bound(api.FPDFText_GetFontSize, c_double, c_void_p, c_int)
char_is_generated = _bound(api.FPDFText_IsGenerated, c_int, c_void_p, c_int)
object_font = _bound(api.FPDFTextObj_GetFont, c_void_p, c_void_p)
object_type = _bound(api.FPDFPageObj_GetType, c_int, c_void_p)
object_content_id = _bound(api.FPDFPageObj_GetMarkedContentID, c_int, c_void_p)
page_object = _bound(api.FPDFPage_GetObject, c_void_p, c_void_p, c_int)
form_object = _bound(api.FPDFFormObj_GetObject, c_void_p, c_void_p, c_int)

_char_origin = _bound(api.FPDFText_GetCharOrigin, c_int, c_void_p, c_int, c_void_p, c_void_p)
_char_box = _bound(api.FPDFText_GetLooseCharBox, c_int, c_void_p, c_int, c_void_p)
_char_matrix = _bound(api.FPDFText_GetMatrix, c_int, c_void_p, c_int, c_void_p)
_object_bounds = _bound(api.FPDFPageObj_GetBounds, c_int, *[c_void_p] * 5)

Columns = list[Sequence[float]]
"""Several numbers for each thing asked about, with each kind of number in a sequence of its own."""


def char_origins(page: int, indices: Sequence[int]) -> Columns:
    """Return x and y for each character."""
    return _gather(_char_origin, (repeat(page), indices), len(indices), "d", 2, pointers=2)


def char_boxes(page: int, indices: Sequence[int]) -> Columns:
    """Return left, top, right and bottom for each character, by its font's metrics."""
    return _gather(_char_box, (repeat(page), indices), len(indices), "f", 4)


def char_matrices(page: int, indices: Sequence[int]) -> Columns:
    return _gather(_char_matrix, (repeat(page), indices), len(indices), "f", 6)


def object_bounds(objects: Sequence[int]) -> Columns:
    """Return left, bottom, right and top for each object."""
    return _gather(_object_bounds, (objects,), len(objects), "f", 4, pointers=4)


def wide_string(function: Any, *arguments: Any) -> str:
    """Call one of the functions that write UTF-16 to a buffer, and that give its size when they have none."""
    size = function(*arguments, None, 0)
    buffer = (api.FPDF_WCHAR * (size // 2 + 1))()
    function(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").partition("\0")[0]


def _gather(
    function: Callable[..., Any], inputs: Iterable[Iterable[int]], calls: int, kind: str, width: int, pointers: int = 1
) -> Columns:
    """Have each call write its `width` numbers to the next part of one array."""
    numbers = array(kind, [0]) * (calls * width)
    start, step = numbers.buffer_info()[0], numbers.itemsize
    outputs = [count(start + step * field, step * width) for field in range(pointers)]
    deque(map(function, *inputs, *outputs), maxlen=0)
    return [numbers[field::width] for field in range(width)]
