"""Documents as runs of words, and searching hundreds of them for a sentence without reading each."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from asynccrawl.model import Document

_SEARCHES_UNINDEXED = 48  # which cost about as much as indexing does

# The first choice takes a run of simple words at once, which is over twice as fast.
_WORDS = re.compile(
    r"[a-z]++(?: [a-z]++){0,99}(?![^\W_])|[\u3040-\u9fff\u0e00-\u0e7f]|\d+(?:[.,:]\d+)*(?![^\W_])|[^\W_]+"
)
_TIMING = re.compile(r"\d(?:[\d.,]{0,20}+ ?(?:m?s|sec|seconds)\b|(?<!\w\d)(?:\d:\d\d:\d\d\b|\d*\.\d{7,}))")
_TITLE_PART = re.compile(r"\s[-–—»>]\s|[|·•]|:\s")


def as_plain(text: str) -> str:
    """Only its words, in lower case, with a space between each two."""
    return " ".join(_WORDS.findall(text.lower()))


def words_in(text: str) -> list[str]:
    return as_plain(text).split()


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
    """An inverted index. A set of texts is an integer, in which each text has a bit.

    A text is indexed only once it has been searched often: a menu's pages soon are, and most posts never.
    """

    def __init__(self) -> None:
        self._texts: list[Text] = []
        self._bits: dict[Text, int] = {}
        self._postings: dict[str, int] = {}
        self._lines: dict[int, int] = {}  # by a line's hash, the bit of the last text that has it
        self._unindexed = 0
        self._searches: list[int] = []

    def set_of(self, texts: Iterable[Text]) -> int:
        members = 0
        for text in texts:
            if text not in self._bits:
                self._bits[text] = bit = 1 << len(self._texts)
                self._unindexed |= bit
                self._texts.append(text)
                self._searches.append(0)
                self._lines.update(dict.fromkeys(map(hash, text.raw.splitlines()), bit))
            members |= self._bits[text]
        return members

    def search(self, members: int, *fragments: str) -> Iterator[Text]:
        for fragment in fragments:
            for word in fragment.split(" ")[1:-1]:  # one at the very edge may be a part of a longer one
                members &= self._postings.get(word, 0) | self._unindexed
        while members:
            members ^= 1 << (at := members.bit_length() - 1)
            self._searches[at] += 1
            if self._searches[at] == _SEARCHES_UNINDEXED:
                self._index(at)
            if all(map((text := self._texts[at]).has, fragments)):
                yield text

    def has_word(self, members: int, word: str) -> bool:
        return bool(members & self._postings.get(word, 0)) or any(self.search(members, f" {word} "))

    def has_line(self, members: int, line: str) -> bool:
        return bool(members & self._lines.get(hash(line), 0))

    def _index(self, at: int) -> None:
        postings, bit = self._postings, 1 << at
        for word in set(self._texts[at].plain.split()):
            postings[word] = postings[word] | bit if word in postings else bit
        self._unindexed ^= bit


class Corpus:
    """Some texts to search for fragments of their plain form."""

    def __init__(self, texts: Sequence[Text], index: WordIndex) -> None:
        self.texts, self._index, self._members = texts, index, index.set_of(texts)
        self._last_match: Text | None = None

    def only(self, texts: Sequence[Text]) -> "Corpus":
        return Corpus(texts, self._index)

    def has(self, fragment: str) -> bool:
        if self._last_match and self._last_match.has(fragment):
            return True
        found = next(self.having(fragment), None)
        self._last_match = found or self._last_match
        return found is not None

    def having(self, *fragments: str) -> Iterator[Text]:
        """Yield the texts that have them all."""
        return self._index.search(self._members, *fragments)

    def unquoted(self, text: Text) -> Iterator[str]:
        """Yield a text's lines, but for those known to be in these letter for letter, as most of a variant's are."""
        return (line for line in text.raw.splitlines() if not self._index.has_line(self._members, line))

    def likeliest_first(self) -> list[Text]:
        """The text that had the last fragment found will have most of the rest."""
        return sorted(self.texts, key=lambda each: each is not self._last_match)

    def lacking(self, words: Iterable[str]) -> list[str]:
        """Return those of the words that no text has."""
        return [word for word in words if not self._index.has_word(self._members, word)]
