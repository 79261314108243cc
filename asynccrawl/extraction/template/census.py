"""Counting which blocks the pages of each host and folder share."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache

from asynccrawl.extraction.template.outline import UNIQUE, numbers

FEWEST_IN_A_HOST, FEWEST_IN_A_FOLDER = 5, 8
_DEEPEST_FOLDER = 6


def sections(key: str) -> tuple[str, ...]:
    """The host of a page's key, which is '' for the site's own, and then each folder above it, ending in a slash."""
    return _sections(key.partition("?")[0].rpartition("/")[0])


@lru_cache(1024)
def _sections(folder: str) -> tuple[str, ...]:
    parts = folder.split("/")
    host = 3 if folder.startswith("//") else 1
    ends = range(host + 1, min(len(parts), host + _DEEPEST_FOLDER) + 1)
    return "/".join(parts[:host]), *("/".join(parts[:end]) + "/" for end in ends)


class Census:
    """A block is counted from when it turns up twice within three pages, as one that most of them have must.

    That leaves out each page's own, which are nearly all. Pages in the order of their keys always give the same counts.
    """

    def __init__(self, known: Iterable[int] = ()) -> None:
        self.pages: Counter[str] = Counter()
        self._counts: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self._counted = set(known)
        self._recent: dict[str, list[tuple[tuple[str, ...], bytes]]] = {}

    def add(self, key: str, packed: bytes) -> set[int]:
        """Return those of the page's marks that are counted."""
        around, marks = sections(key), set(numbers(packed))
        marks.discard(UNIQUE)
        recent, unseen = self._recent.get(around[0], []), marks - self._counted
        for their_sections, theirs in recent if unseen else ():
            if repeated := unseen.intersection(numbers(theirs)):
                self._counted |= repeated
                self._count(their_sections, repeated)
        self._recent[around[0]] = [*recent[-1:], (around, packed)]
        self.pages.update(around)
        self._count(around, marks := marks & self._counted)
        return marks

    def _count(self, around: tuple[str, ...], marks: set[int]) -> None:
        for section in around if marks else ():
            self._counts[section].update(marks)

    def is_shared(self, section: str, mark: int) -> bool:
        fewest = FEWEST_IN_A_FOLDER if section.endswith("/") else FEWEST_IN_A_HOST
        return fewest <= self.pages[section] < 2 * self._counts[section][mark]

    def template(self, settled: Collection[tuple[str, int]]) -> Iterator[tuple[str, int]]:
        """Yield each shared mark with the outermost section that shares it.

        What is `settled` stays down to a quarter of the pages, so that one page more cannot rewrite a site.
        """
        found: set[tuple[str, int]] = set()
        for section in sorted(self._counts):
            outer, least = sections(section + "/" * (not section.endswith("/")))[:-1], self.pages[section] / 4
            for mark, count in self._counts[section].items():
                holds = count > max(least, 1) and ((section, mark) in settled or self.is_shared(section, mark))
                if holds and not any((each, mark) in found for each in outer):
                    found.add((section, mark))
                    yield section, mark
