"""Reads the words in a picture of a page, with RapidOCR. Its models come with it, so nothing is downloaded."""

import math
from functools import cache
from statistics import median
from typing import Any

from asynccrawl.errors import MissingExtra, NodeError
from asynccrawl.extraction.pdf.geometry import Font, Word
from asynccrawl.extras import has_extra
from asynccrawl.model import Reason

_DOTS_PER_POINT = 200 / 72
_LONGEST_SIDE = 3000
# The engine is less sure than this of a script that it does not know, and of specks.
_LEAST_CONFIDENCE = 0.8


_Box = list[complex]
"""A line's corners, clockwise from the top left."""


def recognise(page: Any) -> list[Word]:
    """Return each line of a page as one word. The page is turned until most of it can be read, if it ever can."""
    scale = min(_DOTS_PER_POINT, _LONGEST_SIDE / max(*page.get_size(), 1))
    for rotation in (0, 90, 270, 180):
        found = engine()(page.render(scale, rotation).to_numpy())
        if not found.txts:
            break
        boxes = [[complex(x, y) / scale for x, y in box] for box in found.boxes]
        lines = zip(found.txts, boxes, found.scores, strict=True)
        sure = [(text.strip(), box) for text, box, score in lines if score >= _LEAST_CONFIDENCE and text.strip()]
        # A line holds about two letters for each height of its length, or one ideograph.
        read = sum(_length(box) for text, box in sure if _is_level(box) and len(text) > 0.6 * _length(box))
        if read > 0.4 * sum(map(_length, boxes)):
            return _words([text for text, _ in sure], [box for _, box in sure])
    return []


def _is_level(box: _Box) -> bool:
    return abs(box[1] - box[0]) > abs(box[3] - box[0])


def _length(box: _Box) -> float:
    """Return the longer side, as a multiple of the shorter."""
    shorter, longer = sorted((abs(box[1] - box[0]), abs(box[3] - box[0])))
    return longer / max(shorter, 1)


def _words(texts: list[str], boxes: list[_Box]) -> list[Word]:
    """Place the lines as if the page had been scanned straight."""
    slope = sum(box[1] - box[0] for box in boxes)
    boxes = [[corner * slope.conjugate() / abs(slope) for corner in box] for box in boxes]
    # A box's height varies with the letters in it, so only a much taller one is taken for larger type.
    heights = [max(1, min(abs(box[1] - box[0]), abs(box[3] - box[0]))) for box in boxes]
    usual = median(heights)
    words: list[Word] = []
    for text, box, height in zip(texts, boxes, heights, strict=True):
        size = round(0.8 * usual * 1.5 ** max(0, math.floor(math.log(height / usual, 1.45))), 1)
        baseline = sum(box).imag / 4 + size / 3
        words.append(Word(text, box[0].real, box[1].real, baseline, size, Font(), 1000 * len(words)))
    return words


@cache
def engine() -> Any:
    if not has_extra("ocr"):
        raise NodeError(Reason.SCANNED, str(MissingExtra("ocr", "reading scanned pages")))
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.text_score": 0,
            "Global.max_side_len": _LONGEST_SIDE,
            "Global.use_cls": False,
            "Det.limit_type": "max",
            "Det.limit_side_len": 1600,
            "Det.unclip_ratio": 2.0,  # in a tighter box, spaces go unread
            "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # each worker has a core
        }
    )
