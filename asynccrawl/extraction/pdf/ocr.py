"""Reads the words in a picture of a page, with RapidOCR. Its models come with it, so nothing is downloaded."""

import math
from functools import cache
from importlib.util import find_spec
from statistics import median
from typing import Any

from asynccrawl.errors import NodeError
from asynccrawl.extraction.pdf.geometry import Font, Word
from asynccrawl.model import Reason

_DOTS_PER_POINT = 200 / 72
_LONGEST_SIDE = 3000
# The engine is less sure than this of a script that it does not know, and of specks.
_LEAST_CONFIDENCE = 0.8


def recognise(page: Any) -> list[Word]:
    """Return each line that the engine finds as one word, placed as if the page had been scanned straight."""
    scale = min(_DOTS_PER_POINT, _LONGEST_SIDE / max(*page.get_size(), 1))
    found = _engine()(page.render(scale).to_numpy())
    if not found.txts:
        return []
    boxes = [[complex(x, y) / scale for x, y in box] for box in found.boxes]  # clockwise from the top left
    slope = sum(box[1] - box[0] for box in boxes)
    boxes = [[corner * slope.conjugate() / abs(slope) for corner in box] for box in boxes]
    # A box's height varies with the letters in it, so only a much taller one is taken for larger type.
    heights = [abs(box[3] - box[0]) for box in boxes]
    usual = median(heights)
    words: list[Word] = []
    for text, box, height in zip(found.txts, boxes, heights, strict=True):
        size = round(0.8 * usual * 1.5 ** max(0, math.floor(math.log(height / usual, 1.45))), 1)
        baseline = sum(box).imag / 4 + size / 3
        if text.strip():
            words.append(Word(text.strip(), box[0].real, box[1].real, baseline, size, Font(), 1000 * len(words)))
    return words


@cache
def _engine() -> Any:
    if not find_spec("rapidocr"):
        raise NodeError(Reason.SCANNED, "reading scanned pages needs the extra: pip install 'asynccrawl[ocr]'")
    from rapidocr import RapidOCR

    return RapidOCR(
        params={
            "Global.log_level": "error",
            "Global.text_score": _LEAST_CONFIDENCE,
            "Global.max_side_len": _LONGEST_SIDE,
            "Global.use_cls": False,
            "Det.limit_type": "max",
            "Rec.rec_batch_num": 1,  # a batch is padded to its longest line
            "EngineConfig.onnxruntime.intra_op_num_threads": 1,  # each worker has a core
        }
    )
