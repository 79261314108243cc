"""Documents as runs of words, and searching hundreds of them for a sentence without reading each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from asynccrawl.model import Document

_WORD = re.compile(r"[\u3040-\u9fff\u0e00-\u0e7f]|\d+(?:[.,:]\d+)*(?![^\W_])|[^\W_]+")
_TIMING = re.compile(r"\d(?:[\d.,]{0,20}+ ?(?:m?s|sec|seconds)\b|(?<!\w\d)(?:\d:\d\d:\d\d\b|\d*\.\d{7,}))")
_TITLE_PART = re.compile(r"\s[-–—»>]\s|[|·•]|:\s")


def words_in(text: str) -> list[str]:
    return _WORD.findall(text.lower())


def as_plain(text: str) -> str:
    return " ".join(words_in(text))


def untimed(text: str) -> str:
    """Drop durations, times of day and long fractions, which a page may give anew at each request."""
    return _TIMING.sub("", text)


class Text:
    """A document, reduced to what comparisons need."""

    def __init__(self, document: Document, left_out: Iterable[int]) -> None:
        self.left_out = frozenset(left_out)
        """The checksums of the lines that extraction left out of its page."""
        self.raw, self.title = document.text, document.title
        self.size = len(self.raw) + len(self.title)
        self.titles = frozenset(filter(None, map(as_plain, _TITLE_PART.split(document.title))))
        self.heading = next((as_plain(each.headings[0]) for each in document.paragraphs if each.headings), "")
        self.names = (self.titles | {self.heading}) - {""}
        self._last_match = 0

    @cached_property
    def plain(self) -> str:
        """Its words, each between spaces, but for timings."""
        return " " + as_plain(untimed(f"{self.title} {self.raw}")) + " "

    def has(self, fragment: str) -> bool:
        """A variant mostly repeats a text in its order, so the search goes on from the last match."""
        if (at := self.plain.find(fragment, self._last_match)) < 0:
            at = self.plain.find(fragment, 0, self._last_match + len(fragment))
        self._last_match = at if at >= 0 else self._last_match
        return at >= 0


class WordIndex:
    """An inverted index. A set of texts is an integer, in which each text has a bit."""

    def __init__(self) -> None:
        self.postings: dict[str, int] = {}
        self.texts: list[Text] = []
        self._bits: dict[Text, int] = {}

    def bit_of(self, text: Text) -> int:
        """Index it, if it is new."""
        if not (bit := self._bits.get(text)):
            bit = self._bits[text] = 1 << len(self.texts)
            self.texts.append(text)
            postings = self.postings
            for word in set(text.plain.split()):
                postings[word] = postings[word] | bit if word in postings else bit
        return bit


class Corpus:
    """Some texts to search. They are indexed only when that begins, since names alone settle many comparisons."""

    def __init__(self, texts: Sequence[Text], index: WordIndex) -> None:
        self.texts, self._index = texts, index
        self._last_match: Text | None = None

    def only(self, texts: Sequence[Text]) -> "Corpus":
        return Corpus(texts, self._index)

    def has(self, fragment: str) -> bool:
        """Whether any text has this in its plain form."""
        if self._last_match and self._last_match.has(fragment):
            return True
        found = next(self.having(fragment), None)
        self._last_match = found or self._last_match
        return found is not None

    def having(self, *fragments: str) -> Iterator[Text]:
        """Yield the texts that have them all. A word at a fragment's very edge may be a part of a longer one."""
        candidates, postings = self._members, self._index.postings
        for fragment in fragments:
            for word in fragment.split(" ")[1:-1]:
                candidates &= postings.get(word, 0)
        while candidates:
            candidates ^= 1 << (at := candidates.bit_length() - 1)
            if all(map((text := self._index.texts[at]).has, fragments)):
                yield text

    def lacking(self, words: Iterable[str]) -> list[str]:
        """Return those of the words that no text has."""
        members, postings = self._members, self._index.postings
        return [word for word in words if not members & postings.get(word, 0)]

    @cached_property
    def _members(self) -> int:
        return sum(set(map(self._index.bit_of, self.texts)))
