"""Whether a page says anything that the pages around it do not."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import filterfalse, groupby, pairwise, starmap

from asynccrawl.extraction.paragraphs import checksum
from asynccrawl.sources.website.families import Address
from asynccrawl.sources.website.series import VACANT
from asynccrawl.sources.website.texts import Corpus, Text, as_plain, untimed, words_in

_A_SENTENCE = 7  # words
# What JSON or CSV may add to the page that it renders: unknown words, and known ones in a new order.
_WORDS_OF_A_FORMAT, _PAIRS_OF_A_FORMAT = 12, 40

_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+|[。！？]")
_PHRASE_END = re.compile(r"[|·•()]|[,:;](?!\d)|\s[-–—»>]\s")
_KEY_OR_URL = re.compile(r"^[\w.\[\]-]+: |https?://\S+", re.MULTILINE)
_EXTENSION = re.compile(r"\.[a-z]{3,5}$")
_COUNT = re.compile(r"\d+(?:[.,]\d{3})*")
_MONTHS = "january february march april may june july august september october november december"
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


def _sentences(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Yield each with whether it is a table's row."""
    for line in map(untimed, lines):
        is_row = line.startswith("|")
        yield from ((each, is_row) for each in ([line] if is_row else _SENTENCE_END.split(line)))


def _as_quoted(sentence: str) -> str:
    """What the plain text of a page that has this sentence must hold."""
    plain, is_cut_short = as_plain(sentence), sentence.rstrip(" ]").endswith(("…", "..."))
    return plain and f" {plain}{'' if is_cut_short else ' '}"


def _has_phrase(page: Text, plain: str) -> bool:
    word = max(plain.split(), key=len)
    lines = (line for line in page.raw.lower().splitlines() if word in line)
    return any(as_plain(phrase) == plain for line in lines for phrase in _PHRASE_END.split(line) if word in phrase)


@dataclass
class Comparison:
    """A page beside its relatives: the pages that it varies, came from or links to, and its published siblings."""

    _address: Address
    _page: Text
    _relatives: Corpus
    _linked: Sequence[Text]
    """Those of the relatives that it links to."""
    _has_base: bool
    """There is a page at its stem."""
    _is_narrowed: bool
    """There is a page with all its choices but one."""

    def is_new(self) -> bool:
        if self._address.format and self._has_base:
            return not self._address.is_source and self._adds_to_its_page()
        if self._has_own_name() or any(starmap(self._is_new, _sentences(self._relatives.unquoted(self._page)))):
            return True
        return self._stands_alone and self._is_another_record()

    @property
    def is_listing(self) -> bool:
        """Whether it names several of the pages that it links to."""
        return len(self._entries) >= 2

    @cached_property
    def _entries(self) -> set[Text]:
        return {page for name, page in self._mentions if name not in self._page.names}

    @cached_property
    def _mentions(self) -> list[tuple[str, Text]]:
        """The names of linked pages that it has, each with its page. One may look like a timing, as "1990s" does."""
        spelt = f" {as_plain(f'{self._page.title} {self._page.raw}')} " if self._linked else ""
        return [(name, each) for each in self._linked for name in each.names if f" {name} " in spelt]

    def _has_own_name(self) -> bool:
        """An article or a record is a page in its own right, even if a listing repeats all of it."""
        if self._is_archive:
            return False
        if self.is_no_filter:
            return True
        names, address = self._names, self._address
        if (qualified := set(filter(self._qualifies, names))) and self.is_listing:
            names = names - qualified
        if address.is_selection or address.is_paged:
            names = {name for name in names if self._telling(name.split())}
        elif not self._is_narrowed:
            return bool(names)
        having = self._relatives.having
        return any(_has_phrase(each, name) for name in names for each in having(_as_quoted(untimed(name))))

    @cached_property
    def _names(self) -> set[str]:
        """Those that no relative has."""
        names = set(self._page.names)
        for each in self._relatives.texts:
            names -= each.titles
            # A listing may start with the name of its first entry.
            if self._may_quote(each) or self._address.is_selection:
                names.discard(each.heading)
        return names

    @cached_property
    def is_no_filter(self) -> bool:
        """Whether /color/teal is a page in its own right, though a filter would be spelt and named the same."""
        address = self._address
        if len(address.terms) != 1 or address.is_paged or (self._has_base and not address.path_shape):
            return False
        value = as_plain(_EXTENSION.sub("", address.terms[0][1])).replace(" ", "")
        if not (self._names and any(map(str.isalpha, value))):
            return False
        if any(value in name.replace(" ", "") for name in self._names):
            return self._is_about_itself()
        # A file that has a name of its own, where there is no page for it to filter.
        is_file = bool(address.path_shape and _EXTENSION.search(address.key))
        return is_file and not self._has_base and any(self._telling(name.split()) for name in self._names)

    def _is_about_itself(self) -> bool:
        """Whether it says more of its own than it quotes from the pages that it links to."""
        named: list[Text] = []
        posts = self._relatives.only([each for each in self._linked if self._may_quote(each)])
        mentioned = [(f" {name} ", page) for name, page in self._mentions if name not in self._page.titles]
        own = quoted = 0
        for raw in self._page.raw.splitlines():
            line = as_plain(raw)
            steady = line if (cut := untimed(raw)) == raw else as_plain(cut)
            if (words := self._telling(steady.split())) and not (line in self._names or VACANT.search(line)):
                entries = [page for name, page in mentioned if name in f" {line} "]
                named = entries or named
                is_quoted = entries or posts.has(f" {steady} ")
                if is_quoted or any(all(f" {word} " in each.plain for word in words) for each in named):
                    quoted += len(words)
                else:
                    own += len(words)
        return own > quoted

    def _may_quote(self, other: Text) -> bool:
        """A much larger page is more likely the listing, which quotes this one."""
        return other.size < 1.5 * self._page.size

    def _is_another_record(self) -> bool:
        """Records may share every value with some other, and still each be new."""
        fields = [sentence for sentence, _ in _sentences(self._page.raw.splitlines())]
        if any(len(each.split()) >= _A_SENTENCE for each in fields):
            return False
        return not any(self._relatives.having(*map(_as_quoted, fields)))

    def _qualifies(self, name: str) -> bool:
        """Whether it is another page's name with the URL's terms added, as "red boots" is."""
        rest = " ".join(word for word in name.split() if word not in self._echoes or word.isdigit())
        return rest != name and any(rest in each.names for each in self._relatives.texts)

    def _adds_to_its_page(self) -> bool:
        text = _KEY_OR_URL.sub("|", untimed(self._page.raw))  # a phrase ends there, since the page has the URL too
        values = words_in(text)
        if len(self._figured(self._relatives.lacking(set(values)))) > min(_WORDS_OF_A_FORMAT, len(set(values)) // 4):
            return True
        phrases = dict.fromkeys(each for line in text.splitlines() for each in _PHRASE_END.split(line))
        if self._has_prose(phrases, _A_SENTENCE):
            return True
        pairs = set(pairwise(values))
        allowed = _PAIRS_OF_A_FORMAT + len(pairs) // 4
        for each in self._relatives.likeliest_first():
            if len(pairs) <= allowed:
                break
            pairs.difference_update(pairwise(each.plain.split()))
        return len(pairs) > allowed

    def _is_new(self, sentence: str, is_row: bool) -> bool:
        if not (quoted := _as_quoted(sentence)) or self._relatives.has(quoted):
            return False
        words = quoted.split()
        may_be_control = self._is_variant and len(words) <= _A_SENTENCE
        if may_be_control and checksum(sentence.removeprefix("- ")) in self._left_out:
            return False  # a control that slipped through here
        telling = self._telling(words)
        if not (is_row or telling or self._stands_alone or _CONTROLS.isdisjoint(words)):
            return False  # such as "Showing 21 to 40 of 95"
        if (self._is_variant or self._address.is_paged) and len(words) < 2 * _A_SENTENCE and VACANT.search(sentence):
            return False
        if not (self.is_listing or (self._is_variant and not is_row)):
            return True
        # A listing puts known things side by side in new ways, so only an unknown word or a whole phrase is news.
        if self._relatives.lacking(telling if self.is_listing and not is_row else self._figured(words)):
            return True
        if not is_row and self._is_prose(words, _A_SENTENCE):
            return True
        return self._has_prose(_PHRASE_END.split(sentence), 4)

    def _has_prose(self, phrases: Iterable[str], least_telling: int) -> bool:
        return any(self._is_prose(words_in(each), least_telling) for each in phrases)

    def _is_prose(self, words: list[str], least_telling: int) -> bool:
        """Whether these words make a statement that no relative does."""
        if len(words) < _A_SENTENCE:
            return False
        telling = [word for word in self._figured(words) if not word[0].isdigit()]
        return len(telling) >= least_telling and not self._is_repeated(words)

    def _is_repeated(self, words: list[str]) -> bool:
        """Whether a relative has the same words, but for the URL's terms and the counts of what is listed."""
        if self._relatives.has(f" {' '.join(words)}"):
            return True

        def varies(word: str) -> bool:
            is_count = word[0].isdigit() and (self.is_listing or not self._figured([word]))
            return is_count or (word in self._echoes and word not in _CONTROLS)

        runs = [" ".join(run) for is_gap, run in groupby(words, varies) if not is_gap]
        return len(runs) <= 4 and any(
            re.search(".{1,60}?".join(map(re.escape, runs)), each.plain) for each in self._relatives.having(*runs)
        )

    def _telling(self, words: list[str]) -> list[str]:
        return [word for word in self._figured(words) if not _COUNT.fullmatch(word)]

    def _figured(self, words: Iterable[str]) -> list[str]:
        """The telling words, and the numbers too large to count what the page shows."""
        own = filterfalse(self._echoes.__contains__, filterfalse(_CONTROLS.__contains__, words))
        return [word for word in own if not (word.isdecimal() and len(word) < 6 and int(word) <= self._lines)]

    @property
    def _is_variant(self) -> bool:
        return self._address.is_selection or self._is_narrowed

    @property
    def _is_archive(self) -> bool:
        """Whether it lists the pages of one month, or says that there are none."""
        return self._address.is_month and bool(self._entries or VACANT.search(self._page.raw))

    @property
    def _stands_alone(self) -> bool:
        """Whether nothing suggests that it shows other pages."""
        return not (self._is_variant or self._address.is_paged or self.is_listing)

    @cached_property
    def _echoes(self) -> set[str]:
        """The words of the URL's terms. An archive spells them in a caption or, in whatever language, in its name."""
        spelt_out = (*self._page.names, _MONTHS) if self._is_archive else ()
        return {word for each in (*map(" ".join, self._address.terms), *spelt_out) for word in words_in(each)}

    @cached_property
    def _lines(self) -> int:
        return self._page.raw.count("\n") + 1

    @cached_property
    def _left_out(self) -> frozenset[int]:
        return frozenset().union(*(each.left_out for each in self._relatives.texts))
