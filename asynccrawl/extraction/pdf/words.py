"""Takes the words out of a PDF's page, with the place, size and font of each."""

import math
import re
import sys
from bisect import bisect
from collections import defaultdict
from collections.abc import Mapping
from ctypes import cast, create_string_buffer
from functools import lru_cache
from itertools import chain, compress, pairwise, repeat
from operator import ne
from typing import Any

import pypdfium2.raw as api

from asynccrawl.extraction.pdf import pdfium
from asynccrawl.extraction.pdf.geometry import HYPHEN, Font, Tag, Word, turned
from asynccrawl.extraction.pdf.shaping import SHAPED, Shaper

_WORD = re.compile(f"[^\\s\0{HYPHEN}]+{HYPHEN}?|{HYPHEN}")
_SHAPED_LINE = re.compile(f"^[^\r\n]*?{SHAPED.pattern}[^\r\n]*", re.M)
_MONOSPACE = re.compile(
    rb"mono(?!type)|courier|consol|menlo|monaco|typewriter|code(?:pro|-)|nimbusmon|(?:cm\w{0,2}|sf|ec|tx|t1x)tt", re.I
)
_BOLD = re.compile(rb"bold|black|heavy|demi|-medi(?:ital)?$|cm(?:ss)?bx?(?:ti)?\d|sf[bs]x\d|(?-i:[a-z][TO]BI?$)", re.I)
# A font of bitmaps gives a size that has nothing to do with its glyphs.
_USUAL_SIZE = 10.0
_CLOSERS = ".,;:!?)]”’\"'"

SLANTED = 4
"""In place of a turn, for text that runs diagonally, as a watermark does."""

_Style = tuple[int, float, Font]
"""The quarter turns that text runs at, its size and its font."""


def read_words(page: Any, text_page: Any, tags: Mapping[int, Tag]) -> dict[int, list[Word]]:
    """Return the words in the order of drawing, by the quarter turns that they run at.

    `tags` is by marked content id.
    """
    handle, text = pdfium.address(text_page.raw), _characters(text_page)
    shaped = {}
    if not text.isascii() and SHAPED.search(text):
        shaped = {found.start(): found[0] for found in _SHAPED_LINE.finditer(text)}
        # One letter stands for each such line until it is shaped.
        text = _SHAPED_LINE.sub(lambda found: "x".ljust(len(found[0])), text)
    starts, lasts, objects = _spans(handle, text)
    styles = _styles(handle, dict(zip(objects, starts, strict=True)))
    (xs, ys), (lefts, tops, rights, bottoms) = pdfium.char_origins(handle, starts), pdfium.char_boxes(handle, lasts)
    tagged = map(tags.get, map(pdfium.object_content_id, objects)) if tags else repeat(None)
    words: dict[int, list[Word]] = defaultdict(list)
    for index, (start, last, drawn_by, x, y, right, tag) in enumerate(
        zip(starts, lasts, objects, xs, ys, rights, tagged, strict=False)
    ):
        turn, size, font = styles[drawn_by]
        if 0 < turn < SLANTED:
            (x, y), right = turned(x, y, turn), (tops[index], -lefts[index], -bottoms[index])[turn - 1]
        else:
            y = -y
        words[turn].append(Word(text[start : last + 1], x, right if right > x else x, y, size, font, start, tag))
    if shaped:
        shaper = Shaper(page, handle)
        for turn, drawn in words.items():
            lines = (
                shaper.words(shaped[word.order], word, turn % SLANTED) if word.order in shaped else [word]
                for word in drawn
            )
            words[turn] = list(chain.from_iterable(lines))
    return {turn: [word for word in drawn if _is_in_reach(word)] for turn, drawn in words.items()}


def _is_in_reach(word: Word) -> bool:
    """A damaged file can draw at infinity, or at no number at all."""
    return -1e6 < word.left <= word.right < 1e6 and -1e6 < word.baseline < 1e6


def _characters(text_page: Any) -> str:
    """Return the page's text with each character at the index that pdfium knows it by."""
    count = text_page.count_chars()
    text: str = text_page.get_text_range(errors="surrogatepass")
    if len(text) == count:
        return text.replace("\ufffe", HYPHEN)
    # pdfium left some out, or counts the halves of a surrogate pair.
    codes = map(pdfium.char_code, repeat(pdfium.address(text_page.raw)), range(count))
    return "".join([chr(code) if code <= sys.maxunicode else "\0" for code in codes])


def _spans(handle: int, text: str) -> tuple[list[int], list[int], list[int]]:
    """Return the first and last index of each word, and the object that draws its first character.

    A word is cut where its letters leave the baseline, as an exponent or a footnote's mark does.
    """
    spans = [found.span() for found in _WORD.finditer(text)]
    starts, lasts = [start for start, _ in spans], [end - 1 for _, end in spans]
    objects = list(map(pdfium.char_object, repeat(handle), starts))
    mixed = list(compress(spans, map(ne, objects, map(pdfium.char_object, repeat(handle), lasts))))
    # Asking about every letter costs too much. A raised one is the last, or has only punctuation after it.
    probes = [(start, start + len(text[start + 1 : end].rstrip(_CLOSERS)), end - 1) for start, end in mixed]
    xs, ys = pdfium.char_origins(handle, list(chain.from_iterable(probes)))
    cuts = []
    for at, (start, end) in zip(range(0, len(ys), 3), mixed, strict=True):
        if not (ys[at] == ys[at + 1] == ys[at + 2] or xs[at] == xs[at + 1] == xs[at + 2]):
            origins = zip(*pdfium.char_origins(handle, range(start, end)), strict=True)
            steps = (min(abs(x - next_x), abs(y - next_y)) for (x, y), (next_x, next_y) in pairwise(origins))
            cuts += [index for index, step in enumerate(steps, start + 1) if step > 0.8]
    for cut in reversed(cuts):
        at = bisect(starts, cut)
        starts.insert(at, cut)
        lasts.insert(at - 1, cut - 1)
        objects.insert(at, pdfium.char_object(handle, cut))
    return starts, lasts, objects


def _styles(handle: int, characters: dict[int, int]) -> dict[int, _Style]:
    """Return the style of each text object, given a character of each."""
    indices = list(characters.values())
    fonts, sizes = map(pdfium.object_font, characters), map(pdfium.char_size, repeat(handle), indices)
    keys = list(zip(fonts, sizes, *pdfium.char_matrices(handle, indices)[:4], strict=True))
    styles = {key: _style(*key) for key in set(keys)}
    return dict(zip(characters, map(styles.__getitem__, keys), strict=True))


def _style(font: int | None, size: float, a: float, b: float, c: float, d: float) -> _Style:
    turn = (0 if a * size >= 0 else 2) if abs(a) >= abs(b) else (1 if b * size > 0 else 3)
    if min(abs(a), abs(b)) > 0.3 * max(abs(a), abs(b)):
        turn = SLANTED
    size = abs(size * (a * d - b * c)) / (math.hypot(a, b) or 1)
    name = create_string_buffer(256)
    api.FPDFFont_GetBaseFontName(cast(font or 0, api.FPDF_FONT), name, len(name))
    return turn, round(size, 1) if 1.5 < size < 10_000 else _USUAL_SIZE, _font(name.value)


@lru_cache(maxsize=256)
def _font(name: bytes) -> Font:
    return Font(bool(_BOLD.search(name)), bool(_MONOSPACE.search(name)))
