"""Whether a page says anything that the pages around it do not."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby
from operator import itemgetter

from asynccrawl.model import Document
from asynccrawl.sources.website.families import Address
from asynccrawl.sources.website.series import VACANT

_A_SENTENCE = 7  # words
_KEYS_OF_A_FORMAT = 12  # the words that JSON or CSV may add to the page that it renders

_WORD = re.compile(r"[\u3040-\u9fff\u0e00-\u0e7f]|\d+(?:[.,:]\d+)*(?![^\W_])|[^\W_]+")
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|[。！？]")
_PHRASE_END = re.compile(r"[|·•()]|[,:;](?!\d)|\s[-–—»>]\s")
_TITLE_PART = re.compile(r"\s[-–—»>]\s|[|·•]|:\s")
_KEY = re.compile(r"^[\w.\[\]-]+: ", re.MULTILINE)
_VOLATILE = re.compile(r"\d[\d.,]* ?(?:m?s|sec|seconds)\b|\b\d\d:\d\d:\d\d\b|\b\d+\.\d{7,}")
_COUNT = re.compile(r"\d+(?:[.,]\d{3})*")
_CONTROLS = frozenset(
    re.findall(
        r"\w+",
        """a all and are as by for from in is no not of on or the to where with you
        page pages next previous prev first last older newer back more read continue reading other
        show shows showing shown displaying viewing view list grid found matching match matches total per
        result results row rows item items product products post posts article articles entry entries record records
        sort sorted order ordered ascending descending asc desc filter filters filtered facet facets selected active
        clear reset remove search tag tags tagged category categories author archive archives posted
        true false null""",
    )
)
"""The words of a listing's own controls and captions."""


def _plain(text: str) -> str:
    return " ".join(_WORD.findall(text.lower()))


class Text:
    """A document, reduced to what comparisons need."""

    def __init__(self, document: Document) -> None:
        self.raw = document.text
        self.plain = _plain(f"{document.title} {self.raw}")
        self.titles = frozenset(filter(None, map(_plain, _TITLE_PART.split(document.title))))
        self.heading = next((_plain(each.headings[0]) for each in document.paragraphs if each.headings), "")

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(self.plain.split())

    @cached_property
    def phrases(self) -> frozenset[str]:
        return frozenset(_plain(phrase) for line in self.raw.splitlines() for phrase in _PHRASE_END.split(line))


class Comparison:
    """A page beside its relatives: the pages that it varies, came from or links to, and its published siblings."""

    def __init__(
        self, address: Address, page: Text, relatives: Sequence[Text], linked: Sequence[Text], *, is_narrowed: bool
    ) -> None:
        """`linked` are among the `relatives`. `is_narrowed` says that there is a page with the same terms but one."""
        self._address, self._page, self._relatives, self._linked = address, page, relatives, linked
        self._is_narrowed = is_narrowed
        self._echoes = {word for term in address.terms for word in _plain(" ".join(term)).split()}

    def is_new(self) -> bool:
        if self._has_own_name():
            return True
        if self._address.format:
            return self._adds_to_its_page()
        return any(self._is_new(sentence, is_row) for sentence, is_row in self._sentences())

    @cached_property
    def is_listing(self) -> bool:
        """Whether it names several of the pages that it links to."""
        own, text = self._page.titles | {self._page.heading, ""}, f" {self._page.plain} "
        names = ((each.titles | {each.heading}) - own for each in self._linked)
        return sum(any(f" {name} " in text for name in each) for each in names) >= 2

    def _has_own_name(self) -> bool:
        """An article or a record is a page in its own right, even if a listing repeats all of it."""
        page, address = self._page, self._address
        names = set(page.titles | {page.heading}) - {""}
        for each in self._relatives:
            names -= each.titles
            if len(each.plain) < 1.5 * len(page.plain) or address.is_selection:  # a listing may start with its name
                names.discard(each.heading)
        if address.format:
            return False
        if names and self.is_listing:
            names = {name for name in names if not self._qualifies(name)}
        if address.is_selection or address.is_paged:
            names = {name for name in names if self._telling(name.split())}
        elif not self._is_narrowed:
            return bool(names)
        return any(name in each.phrases for name in names for each in self._relatives)

    def _qualifies(self, name: str) -> bool:
        """Whether it is another page's name with the URL's terms added, as "red boots" is."""
        rest = " ".join(word for word in name.split() if word not in self._echoes or word.isdigit())
        return rest != name and any(rest in each.titles or rest == each.heading != "" for each in self._relatives)

    def _adds_to_its_page(self) -> bool:
        values = _plain(_VOLATILE.sub("", _KEY.sub("", self._page.raw))).split()
        unknown = set(self._telling(values)) - self._known_words
        return len(unknown) > min(_KEYS_OF_A_FORMAT, len(set(values)) // 2)

    def _sentences(self) -> Iterator[tuple[str, bool]]:
        for line in _VOLATILE.sub("", self._page.raw).splitlines():
            is_row = line.startswith("|")
            yield from ((each, is_row) for each in ([line] if is_row else _SENTENCE_END.split(line)))

    def _is_new(self, sentence: str, is_row: bool) -> bool:
        plain = _plain(sentence)
        if not plain or plain in self._known_text:
            return False
        words = plain.split()
        telling = self._telling(words)
        if not is_row and not telling and not _CONTROLS.isdisjoint(words):
            return False  # such as "Showing 21 to 40 of 95"
        is_variant = self._address.is_selection or self._is_narrowed
        if (is_variant or self._address.is_paged) and len(words) < 2 * _A_SENTENCE and VACANT.search(sentence):
            return False
        if not (self.is_listing or (is_variant and not is_row)):
            return True
        # A listing puts known things side by side in new ways, so only a whole phrase or an unknown word is news.
        if not self._known_words.issuperset(telling if self.is_listing and not is_row else self._figured(words)):
            return True
        phrases = (_plain(each) for each in _PHRASE_END.split(sentence))
        if sum(not word[0].isdigit() for word in telling) >= _A_SENTENCE and not is_row and not self._is_caption(words):
            return True
        return any(self._is_prose(each.split()) and each not in self._known_text for each in phrases)

    def _is_prose(self, words: list[str]) -> bool:
        return len(words) >= _A_SENTENCE and len(self._telling(words)) >= 4 and not self._is_caption(words)

    def _is_caption(self, words: list[str]) -> bool:
        """Whether a relative has the same words, but for the URL's terms and a listing's counts."""
        blanks = [
            (word in self._echoes and word not in _CONTROLS) or (self.is_listing and word[0].isdigit())
            for word in words
        ]
        runs = [
            " ".join(word for word, _ in run)
            for is_blank, run in groupby(zip(words, blanks, strict=True), itemgetter(1))
            if not is_blank
        ]
        return len(runs) <= 4 and bool(re.search(".{1,60}?".join(map(re.escape, runs)), self._known_text))

    def _telling(self, words: list[str]) -> list[str]:
        return [word for word in self._figured(words) if not _COUNT.fullmatch(word)]

    def _figured(self, words: list[str]) -> list[str]:
        """The telling words, and the numbers too large to count what the page shows."""
        return [
            word
            for word in words
            if word not in _CONTROLS
            and word not in self._echoes
            and not (len(word) < 6 and word.isdecimal() and int(word) <= self._lines)
        ]

    @cached_property
    def _lines(self) -> int:
        return self._page.raw.count("\n") + 1

    @cached_property
    def _known_text(self) -> str:
        return "\n".join(each.plain for each in self._relatives)

    @cached_property
    def _known_words(self) -> frozenset[str]:
        return frozenset().union(*(each.words for each in self._relatives))
