"""Reads what a PDF declares beside its drawing: its outline, and the values of form fields."""

from collections.abc import Iterator
from ctypes import byref
from itertools import islice
from typing import Any, NamedTuple

import pypdfium2.raw as api

from asynccrawl.extraction.pdf.geometry import Font, Word, turned
from asynccrawl.extraction.pdf.pdfium import wide_string
from asynccrawl.extraction.pdf.spelling import as_seen

_MOST_BOOKMARKS = 20_000
_HIDDEN = api.FPDF_ANNOT_FLAG_HIDDEN | api.FPDF_ANNOT_FLAG_NOVIEW


class Bookmark(NamedTuple):
    title: str
    level: int
    page: int
    """From 0."""


def read_outline(document: Any) -> list[Bookmark]:
    bookmarks = []
    for each in islice(document.get_toc(), _MOST_BOOKMARKS):
        if (target := each.get_dest()) and (page := target.get_index()) is not None:
            bookmarks.append(Bookmark(wide_string(api.FPDFBookmark_GetTitle, each), each.level + 1, page))
    return bookmarks


def field_words(page: Any, form: Any, turn: int) -> Iterator[Word]:
    """Yield the value of each of a form's fields, as a word where the field lies. Passwords stay out."""
    for index in range(api.FPDFPage_GetAnnotCount(page)):
        field, box = api.FPDFPage_GetAnnot(page, index), api.FS_RECTF()
        shown = api.FPDFAnnot_GetSubtype(field) == api.FPDF_ANNOT_WIDGET and not api.FPDFAnnot_GetFlags(field) & _HIDDEN
        value = " ".join(_value(form, field).split()) if shown else ""
        api.FPDFAnnot_GetRect(field, byref(box))
        api.FPDFPage_CloseAnnot(field)
        if value:
            corners = turned(box.left, box.top, turn), turned(box.right, box.bottom, turn)
            (left, right), (top, bottom) = map(sorted, zip(*corners, strict=True))
            baseline = min((top + bottom) / 2 + 3.5, top + 14)
            yield Word(as_seen(value), left + 2, min(right, left + 5 * len(value)), baseline, 10, Font(), 2**30 + index)


def _value(form: Any, field: Any) -> str:
    match api.FPDFAnnot_GetFormFieldType(form, field):
        case api.FPDF_FORMFIELD_CHECKBOX | api.FPDF_FORMFIELD_RADIOBUTTON:
            return "[x]" if api.FPDFAnnot_IsChecked(form, field) else "[ ]"
        case api.FPDF_FORMFIELD_COMBOBOX | api.FPDF_FORMFIELD_LISTBOX:
            options = range(api.FPDFAnnot_GetOptionCount(form, field))
            chosen = (index for index in options if api.FPDFAnnot_IsOptionSelected(form, field, index))
            labels = ", ".join(wide_string(api.FPDFAnnot_GetOptionLabel, form, field, index) for index in chosen)
            return labels or wide_string(api.FPDFAnnot_GetFormFieldValue, form, field)
        case api.FPDF_FORMFIELD_TEXTFIELD:
            if not api.FPDFAnnot_GetFormFieldFlags(form, field) & api.FPDF_FORMFLAG_TEXT_PASSWORD:
                return wide_string(api.FPDFAnnot_GetFormFieldValue, form, field)
    return ""
