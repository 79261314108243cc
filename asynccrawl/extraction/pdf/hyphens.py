"""Tells a word's own hyphen from one that only breaks it at the end of a line."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from asynccrawl.extraction.pdf.geometry import HYPHEN, Line

_IN_AN_ADDRESS = re.compile(r"\w@\w|www\.|://")
_TYPESETTER = re.compile(r"TeX|dvip|InDesign|Quark|FrameMaker|[gt]roff|Typst|Apache FOP|XEP|Antenna House")
_CONJUNCTIONS = frozenset(("and", "und", "oder"))
# In English, these seldom stand beside a hyphen that only breaks a word.
_HEADS = frozenset(("self", "well", "half", "cost"))
_TAILS = frozenset(("based", "free", "friendly", "related", "specific", "term", "year", "owned", "known", "scale"))
# Of a file that breaks words, more than this share of the lines end in a hyphen. Compounds end one or two in a hundred.
_BROKEN_IF_JUSTIFIED, _BROKEN_IF_RAGGED = 0.04, 0.08


class Hyphens:
    """Those of one file, which are judged by how it spells its words elsewhere."""

    def __init__(self, lines: list[Line], wrapped: Sequence[tuple[Line, Line]], software: str) -> None:
        """`wrapped` has each line of a paragraph with the next. `software` names what made the file."""
        self._words = Counter(" ".join([line.text for line in lines]).lower().split())
        halves = (_halves(above.text[:-1], line.text) for above, line in wrapped if ends_in_hyphen(above.text))
        verdicts = Counter(self._is_own(head, tail) for head, tail in halves)
        usual = _BROKEN_IF_JUSTIFIED if _is_justified(wrapped) else _BROKEN_IF_RAGGED
        # Word processors and browsers break no words unless they are told to.
        seems_to = 3 * verdicts[False] > verdicts[None] or verdicts[None] > usual * len(wrapped)
        self._breaks_words = seems_to or bool(_TYPESETTER.search(software))

    def joint(self, above: str, below: str, is_narrow: bool = False) -> str:
        """Return what is to stand for a hyphen between two lines. Where room is narrow, authors break words by hand."""
        head, tail = _halves(above, below)
        if tail in _CONJUNCTIONS and tail != below and not self._words[head.lower() + tail]:  # "first- and second-year"
            return "- "
        is_own = self._is_own(head, tail)
        return "-" if is_own or (is_own is None and not (self._breaks_words or is_narrow)) else ""

    def mended(self, cell: str) -> str:
        """A cell's lines have been joined, with their hyphens left in."""
        parts, is_one_word = cell.split(HYPHEN), " " not in cell
        joints = (self.joint(above, below, is_one_word) if above and below else "-" for above, below in pairwise(parts))
        return "".join(map(str.__add__, parts, [*joints, ""]))

    def _is_own(self, head: str, tail: str) -> bool | None:
        if not tail[:1].islower() or len(head) < 2 or not head[-1].isalpha() or "-" in head + tail:
            return True
        if _IN_AN_ADDRESS.search(f"{head[-100:]}-{tail[:100]}"):
            return True
        head, tail = (part.lower().strip(".,;:()“”") for part in (head, tail))
        closed, hyphenated, heads, tails = map(self._count, (head + tail, f"{head}-{tail}", head, tail))
        if closed or hyphenated:
            return hyphenated > closed
        if (head in _HEADS and len(tail) > 4) or (tail in _TAILS and len(head) > 3):
            return True
        return True if min(len(head), len(tail)) > 2 and heads > 0 and tails > 1 else None

    def _count(self, word: str) -> int:
        return self._words[word] + self._words[word + ","] + self._words[word + "."]


def ends_in_hyphen(line: str) -> bool:
    return line.endswith((HYPHEN, "-")) and line[-2:-1].isalnum()


def _halves(above: str, below: str) -> tuple[str, str]:
    return above.rpartition(" ")[2], below.lstrip().partition(" ")[0]


def _is_justified(wrapped: Sequence[tuple[Line, Line]]) -> bool:
    inner = [(above, line) for (above, line), (after, _) in pairwise(wrapped) if after is line]
    return 2 * sum(abs(above.right - line.right) < 0.4 * line.size for above, line in inner) > len(inner)
