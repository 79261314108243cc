"""Counting which blocks the pages of each host and folder share."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import chain
from math import sqrt

from asynccrawl.extraction.paragraphs import checksum
from asynccrawl.extraction.template.outline import BRIEF, UNIQUE, numbers, unpack_doubts

_FEWEST_IN_A_HOST, _FEWEST_IN_A_FOLDER = 5, 8
_DEEPEST_FOLDER = 6
_SAMPLE = 100  # pages
# The share of the pages that must have a block, or on which extraction must doubt it.
_SHARED, _DOUBTED = 1 / 2, 1 / 10
_FEWEST_DOUBTS = 3

Shared = dict[int, bool]
"""By mark, whether one page keeps the block. None keeps a stray, which extraction more often leaves out."""
Ballot = tuple[int, str, bytes, bytes]
"""A page's turn to be in a sample, its key, and the marks and doubts of its outline."""


def ballot(key: str, marks: bytes, doubts: bytes) -> Ballot:
    return checksum(key), key, marks, doubts


def sections(key: str) -> tuple[str, ...]:
    """The host of a page's key, which is '' for the site's own, and then each folder above it, ending in a slash."""
    return _sections(key.partition("?")[0].rpartition("/")[0])


@lru_cache(1024)
def _sections(folder: str) -> tuple[str, ...]:
    parts = folder.split("/")
    host = 3 if folder.startswith("//") else 1
    ends = range(host + 1, min(len(parts), host + _DEEPEST_FOLDER) + 1)
    return "/".join(parts[:host]), *("/".join(parts[:end]) + "/" for end in ends)


class Sample:
    """Some of a section's pages. Which ones does not depend on their order, and a new page displaces at most one."""

    def __init__(self, section: str) -> None:
        self.fewest = _FEWEST_IN_A_FOLDER if section.endswith("/") else _FEWEST_IN_A_HOST
        self.seen = 0
        self._ballots: list[Ballot] = []

    def add(self, ballots: list[Ballot]) -> None:
        self.seen += len(ballots)
        self._ballots += ballots
        if len(self._ballots) > 3 * _SAMPLE:
            self._ballots = sorted(self._ballots)[:_SAMPLE]

    def template(self, settled: Collection[int] = (), margin: float = 0) -> Shared:
        """What is `settled` needs only half as many pages, so that one page more cannot rewrite a site.

        A majority must be clear by `margin` standard deviations.
        """
        if self.seen < self.fewest and not settled:
            return {}
        _, keys, all_marks, all_doubts = zip(*sorted(self._ballots)[:_SAMPLE], strict=True)
        marks = Counter(numbers(b"".join(all_marks)))
        aside, left_out = _count_doubts(all_doubts)
        shared = _SHARED * len(keys) + margin * sqrt(len(keys)) / 2
        doubted = max(_DOUBTED * len(keys), _FEWEST_DOUBTS - 1)

        def is_stray(mark: int) -> bool:
            return left_out[mark] > marks[mark] == aside[mark] > 0

        def is_supported(mark: int, share: float) -> bool:
            if is_stray(mark) or marks[mark] + left_out[mark] > share * shared:
                return True
            return not mark & BRIEF and aside[mark] + left_out[mark] > share * doubted

        found = {mark for mark in settled if is_supported(mark, 1 / 2) and marks[mark] + left_out[mark] > 1}
        if self.seen >= self.fewest:
            likely = *_more_than(shared, marks), *left_out
            found.update(mark for mark in likely if mark in marks and is_supported(mark, 1))
        return {mark: not is_stray(mark) for mark in found - {UNIQUE}}


def _count_doubts(pages: Iterable[bytes]) -> tuple[Counter[int], Counter[int]]:
    """For each doubted block, count the pages that keep it beside their body, and those that leave it out."""
    unpacked = [unpack_doubts(each) for each in pages if each]
    doubts = [each for _, kept in unpacked for each in kept]
    lines = Counter(chain.from_iterable(left_out for left_out, _ in unpacked) if doubts else ())
    return (
        Counter(each.mark for each in doubts if not each.is_body),
        Counter({each.mark: min(map(lines.__getitem__, each.lines)) for each in doubts}),
    )


def _more_than(least: float, counts: Counter[int]) -> list[int]:
    if max(counts.values(), default=0) <= least:  # as in most folders, and quick to see
        return []
    return [mark for mark, count in counts.items() if count > least]


def census(
    folders: Iterable[tuple[tuple[str, ...], list[Ballot]]], settled: Mapping[str, Collection[int]]
) -> dict[str, Shared]:
    """Return the marks that each section shares, and no section around it. Pages come in the order of their keys."""
    found = {
        section: marks for section, each in _samples(folders) if (marks := each.template(settled.get(section, ())))
    }
    for section in found:
        outer = sections(section)[:-1] if section.endswith("/") else ()
        for mark in found[section].keys() & chain(*(found.get(each, ()) for each in outer)):
            del found[section][mark]
    return {section: marks for section, marks in found.items() if marks}


def _samples(folders: Iterable[tuple[tuple[str, ...], list[Ballot]]]) -> Iterator[tuple[str, Sample]]:
    """Yield each section once it has been passed. Other hosts' keys sort into the midst of the site's own."""
    samples: dict[str, Sample] = {}
    for around, ballots in folders:
        for section in [each for each in samples if each and each not in around]:
            yield section, samples.pop(section)
        for section in around:
            (samples.get(section) or samples.setdefault(section, Sample(section))).add(ballots)
    yield from samples.items()
