"""Opens a PDF, and gives each way of failing its reason."""

import math
import re
import threading
import zlib
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium
import pypdfium2.raw as api

from asynccrawl.errors import NodeError
from asynccrawl.extraction.blocks import Reading
from asynccrawl.extraction.grids import Budget
from asynccrawl.extraction.pdf.geometry import Font, Line, Rules, Word
from asynccrawl.extraction.pdf.layout import page_blocks
from asynccrawl.extraction.pdf.ocr import recognise
from asynccrawl.extraction.pdf.page import Page, lay_out
from asynccrawl.extraction.pdf.pdfium import wide_string
from asynccrawl.extraction.pdf.rules import read_rules
from asynccrawl.extraction.pdf.spelling import spelled
from asynccrawl.extraction.pdf.structure import field_words, read_outline
from asynccrawl.extraction.pdf.tags import read_tags
from asynccrawl.extraction.pdf.words import SLANTED, read_words
from asynccrawl.model import Reason

# pdfium keeps global state, so not even two different documents may be used at once.
_PDFIUM = threading.Lock()

_STREAM = re.compile(rb">>\s*stream\r?\n")
# A scanner's stamp or a page number is not a text layer.
_LONGEST_STAMP = 40


def read_pdf(data: bytes, limit: int, ocr: bool = False) -> Reading:
    if b"%PDF-" not in data[:1024]:
        raise NodeError(Reason.UNREADABLE, f"it is labelled PDF, but is {'text' if data else 'empty'}")
    _measure_streams(data, Budget(limit))
    with _PDFIUM:
        try:
            with closing(pdfium.PdfDocument(data)) as document:
                pages, scanned, recognised = _pages(document, Budget(limit), ocr)
                title, author, subject, creator, producer = (
                    wide_string(api.FPDF_GetMetaText, document, key)
                    for key in (b"Title", b"Author", b"Subject", b"Creator", b"Producer")
                )
                outline = read_outline(document)
                language = wide_string(api.FPDFCatalog_GetLanguage, document)
        except pdfium.PdfiumError as error:
            if error.err_code in (api.FPDF_ERR_PASSWORD, api.FPDF_ERR_SECURITY):
                raise NodeError(Reason.ENCRYPTED, "the PDF is protected by a password or a certificate") from None
            raise NodeError(Reason.UNREADABLE, f"the PDF is damaged or cut short: {error}") from None
    if scanned and not any(page for number, page in enumerate(pages, 1) if number not in scanned):
        advice = (
            "in which OCR finds no text in a script that it knows" if ocr else "with no text layer; --ocr reads them"
        )
        raise NodeError(Reason.SCANNED, f"the PDF's pages are pictures {advice}")
    metadata = {"author": author, "description": subject, "scanned_pages": scanned, "ocr_pages": recognised}
    return Reading(page_blocks(pages, outline, f"{creator} {producer}"), title, language, metadata)


def _measure_streams(data: bytes, budget: Budget) -> None:
    """Inflate what pdfium will, which sets itself no useful limit. Pictures are never decoded, so they are free."""
    at = 0
    while found := _STREAM.search(data, at):
        dictionary, at = data[max(at, found.start() - 1000) : found.start()].rpartition(b" obj")[2], found.end()
        if re.search(rb"/Subtype\s*/Image|/EmbeddedFile", dictionary):
            continue
        inflater = zlib.decompressobj()
        try:
            while not inflater.eof and (chunk := data[at : at + 4096]):
                budget.spend(len(inflater.decompress(chunk)))
                at += len(chunk) - len(inflater.unused_data)
        except zlib.error:
            continue


def _pages(document: Any, budget: Budget, ocr: bool) -> tuple[list[Page], list[int], list[int]]:
    """Return the pages, and the numbers of the pictures among them: those left unread, and those that OCR read."""
    if document.get_formtype() != api.FORMTYPE_NONE:
        document.init_forms()
    pages, scanned, recognised = [], [], []
    for index in range(len(document)):
        with closing(document[index]) as page, closing(page.get_textpage()) as text:
            budget.spend(text.count_chars())
            words = read_words(page, text, read_tags(page))
            length = sum(len(word.text) for each in words.values() for word in each[: _LONGEST_STAMP + 1])
            if length <= _LONGEST_STAMP and _is_picture(page, share=0.5 if length else 0):
                scanned.append(index + 1)
                if ocr and (found := recognise(page)):
                    recognised.append(scanned.pop())
                    pages.append(lay_out(found, Rules([], [])))
                    continue
            pages.append(_laid_out(page, words, document.formenv))
    return pages, scanned, recognised


def _laid_out(page: Any, words: dict[int, list[Word]], form: Any) -> Page:
    """Text that runs another way than most, such as a stamp down the margin, follows the rest."""
    slanted = dict.fromkeys(spelled(word.text) for word in words.pop(SLANTED, ()))
    main, *others = sorted(words, key=lambda turn: -len(words[turn])) or [0]
    upright = [*words.get(main, ()), *(field_words(page, form, main) if form else ())]
    laid_out = lay_out(upright, read_rules(page, main)) if upright else []
    laid_out += [each for turn in others for each in lay_out(words[turn], Rules([], []))]
    if text := " ".join(slanted).strip():
        laid_out.append(Line(text, 0, 0, 10_000, 1, Font()))  # far below, and too small to be a heading
    return laid_out


def _is_picture(page: Any, share: float) -> bool:
    bounds = [image.get_bounds() for image in page.get_objects([api.FPDF_PAGEOBJ_IMAGE])]
    return bool(
        sum((right - left) * (top - low) for left, low, right, top in bounds) > share * math.prod(page.get_size())
    )
