"""What a URL's spelling tells: whether it may be a variant of another page, and which family of URLs it is in.

The words here only decide how long a family is tried, and how closely its text is compared. None drops a page,
except for the source that a published page was built from.
"""

import re
from functools import lru_cache
from urllib.parse import unquote_plus

from msgspec import Struct

from asynccrawl.regexes import lazy_regex

# How many pages of a family may bring nothing new in a row.
_PATIENCE = 48
PATIENCE_WITH_PAGING = 1000
_PATIENCE_WITH_ONE_TERM = 250
_PATIENCE_WITH_VIEWS = 16
PATIENCE_WITH_COMBINATIONS = 32

_FORMATS = "json|csv|tsv|xml|txt|md|ya?ml|rss|atom|ics|bib|diff|patch"
_FORMAT = lazy_regex(rf"\.({_FORMATS})$")
_MARKUP = lazy_regex(r"(?:/\d+)?/(_source|annotate|blame|raw)/?$")
"""What a wiki's page, or one version of it, was written in. It is judged as another format."""
_FORMAT_IN_QUERY = lazy_regex(rf"(?<![^&])_?(?:format|fmt|output|export)=({_FORMATS}|tab)(?![^&])", re.IGNORECASE)
_SOURCES = "/_sources/"
_SOURCE = lazy_regex(rf"{_SOURCES}(.+?)(?:\.(?:rst|md|ipynb|txt)){{1,2}}$")
"""Where Sphinx puts a copy of the file that each page was built from."""
_IN_PATH = "sort(?:-?by)?|order(?:-?by)?|filters?|colou?r|size|brand|price|tags?|categor(?:y|ies)|authors?"
_PATH_TERM = lazy_regex(
    rf"/(?:({_IN_PATH})[/_:-]([^/]+)|([\w-]+)=([^/]+)|(page)/(\d+)|(index)(\d+)\.html|((?:19|20)\d\d)/([01]?\d))(?=/|$)"
)
_PATH_TERMS = lazy_regex(rf"(?:{_PATH_TERM.pattern})+/?$")
_FORM = lazy_regex(r"/(add|new|reply|print)/?$")
"""A page that shows another above a form, or for printing."""
_NUMBER = lazy_regex(r"\b[0-9a-f]{7,}\b|\d+")
_SUBSCRIPT = lazy_regex(r"(?<=\[)\d+(?=\])")

_PAGING = lazy_regex(r"_?(page|paged|pg|pagenum|page_?n[or]|seite|offset|start|skip|limitstart|index)", re.IGNORECASE)
_CURSOR = lazy_regex(r"_?(next|after|before|cursor|continue|page_?token)", re.IGNORECASE)
_ORDER = lazy_regex(r"(.*[_.-])?(sort\w*|order(_?by)?|ordering|dir|direction)", re.IGNORECASE)
_VIEW = lazy_regex(
    r"_?(facet|shape|style|layout|display|theme|skin|print\w*|format|output|export|limit|per_?page|page_?size"
    r"|share|replytocom|highlight|ref|referr?er|redirect\w*|return\w*|back\w*|destination)",
    re.IGNORECASE,
)
_FILTER = lazy_regex(
    r"_?(filter.*|selected_facets|f\[\]|fq|q|s|query|search|sql|colou?r|size|brand|(m(in|ax)_?)?price.*|tags?|labels?"
    r"|cat|categor(y|ies)|authors?|date archive)",
    re.IGNORECASE,
)
_IDENTIFIER = lazy_regex(r"\w*id|p|t|title|slug|sku|name|article|item|product|topic|thread", re.IGNORECASE)
_ROUTE = lazy_regex(r"action|act|do|op|task|mode|view|tab|module|route|controller", re.IGNORECASE)
"""Parameters that choose a kind of page, so that each value is a family of its own."""
_A_MONTH = lazy_regex(r"(19|20)\d\d[-/]?(0[1-9]|1[0-2])")
_A_WORD = lazy_regex(r"[a-z_/-]{1,24}", re.IGNORECASE)


def may_be_variant(key: str) -> bool:
    return "?" in key or _SOURCES in key or any(each.search(key) for each in (_FORMAT, _MARKUP, _PATH_TERMS, _FORM))


class _Term(Struct, frozen=True, gc=False):
    """A name with one value, and what their spelling suggests."""

    pair: tuple[str, str]
    shape: str
    turns_the_page: bool
    sorts: bool
    is_view: bool
    filters: bool


class Address(Struct, frozen=True, gc=False):
    """A key, taken apart into the page that it varies and the terms that vary it."""

    key: str
    stem: str
    """Its path without terms or the ending of a format."""
    terms: tuple[tuple[str, str], ...]
    """Names and values, from its path and its query. Parameters without a value say nothing."""
    choices: tuple[tuple[str, str], ...]
    """The terms that do not merely turn the page."""
    format: str
    path_shape: str = ""
    query_shape: str = ""
    is_sorted: bool = False
    is_view: bool = False
    """It is spelt like another way to show a page, or like a page with a return address."""
    is_selection: bool = False
    """It is spelt like a view, or like a filter over other pages."""

    @classmethod
    @lru_cache(4096)  # a round meets a key as a link, and then as an arrival
    def of(cls, key: str) -> "Address":
        path, _, query = key.partition("?")
        stem, terms, shape = path, [], ""
        if not query and (source := _SOURCE.search(path)):
            stem = f"{path[: source.start()]}/{source[1]}"
            return cls(key, stem, terms=(), choices=(), format="source", is_view=True, is_selection=True)
        if ending := _FORMAT.search(path) or _MARKUP.search(path):
            stem, shape = path[: ending.start()], _NUMBER.sub("*", ending[0])
        elif tail := _PATH_TERMS.search(path):
            stem = path[: tail.start()]
            for term in _PATH_TERM.finditer(tail[0]):
                name, value = filter(None, term.groups())
                is_date = name.isdigit()
                terms.append(
                    _term("date archive", f"{name}-{value:0>2}") if is_date else _term(name, unquote_plus(value))
                )
                shape += "/*/*/" if is_date else term[0][: term[0].rindex(value)] + "*"
        in_query = [term for parameter in query.split("&") for term in _terms_in(parameter)]
        terms += in_query
        ending = ending or _FORMAT_IN_QUERY.search(query)
        is_view = bool(ending) or any(each.is_view for each in terms)
        return cls(
            key,
            stem,
            terms=tuple([each.pair for each in terms]),
            choices=tuple([each.pair for each in terms if not each.turns_the_page]),
            format=ending[1] if ending else "",
            path_shape=shape,
            query_shape="&".join([each.shape for each in in_query]) or "*" * bool(query),
            is_sorted=any(each.sorts for each in terms),
            is_view=is_view,
            is_selection=is_view or any(each.filters for each in terms),
        )

    def family(self, *, wide: bool = False) -> str:
        """A wide family takes in the pages beside its own, as /posts/*?share=* does."""
        if self.is_source:
            return f"{self.key.partition(_SOURCES)[0]}{_SOURCES}*"
        return _place(self.stem, wide) + self.path_shape + (f"?{self.query_shape}" if self.query_shape else "")

    def combinations(self, *, wide: bool = False) -> str:
        """The family of all the variants of its page that only barren variants lead to."""
        return _place(self.stem, wide) + {".": ".*?**", "/": "/**", "": "?**"}[self.path_shape[:1]]

    @property
    def is_source(self) -> bool:
        return self.format == "source"

    @property
    def is_month(self) -> bool:
        return any(_A_MONTH.fullmatch(value) and not _IDENTIFIER.fullmatch(name) for name, value in self.choices)

    @property
    def is_paged(self) -> bool:
        return len(self.choices) < len(self.terms)

    @property
    def patience(self) -> int:
        if self.is_view:
            return _PATIENCE_WITH_VIEWS
        return (PATIENCE_WITH_PAGING, _PATIENCE_WITH_ONE_TERM, _PATIENCE)[min(len(self.choices), 2)]

    @property
    def rank(self) -> int:
        """Families are tried in this order, so that a page comes before its variants."""
        is_vague = not all(_IDENTIFIER.fullmatch(name) for name, _ in self.choices)
        return 4 * (len(self.choices) + bool(self.format)) + self.is_view + self.is_selection + is_vague

    def is_about(self, other: "Address") -> bool:
        """Whether the two differ only in the kind of page, as an article and its history do."""
        ours, theirs = ({term for term in each.choices if not _ROUTE.fullmatch(term[0])} for each in (self, other))
        return bool(ours) and ours == theirs and self.stem == other.stem and self.choices != other.choices

    def follows(self, other: "Address") -> bool:
        """Whether it is a further page of the other's list, which need not spell out its own order or size."""
        if self.stem.rstrip("/") != other.stem.rstrip("/") or not self.is_paged:
            return False
        is_later = any(value not in ("0", "1") for _, value in set(self.terms).difference(self.choices))
        return self.choices == other.choices or (
            is_later and not other.is_paged and set(other.choices) < set(self.choices)
        )

    def bases(self) -> list[str]:
        """The keys of the page that it varies, in its usual spellings."""
        folder = self.stem.removesuffix("/index")
        return [self.key.partition("?")[0], self.stem, f"{folder}/", f"{self.stem}.html"]

    def leads_to_another(self, link: "Address") -> bool:
        """Whether a link looks like a page in its own right, and not like one more variant."""
        if link.is_selection or link.is_paged or not link.terms:
            return False
        if link.stem != self.stem:
            return not (self.choices and set(self.choices) <= set(link.terms))
        ours, theirs = ({name for name, _ in each.terms} for each in (self, link))
        return not (ours <= theirs or theirs <= ours) and set(self.choices).isdisjoint(link.terms)

    def broader(self) -> list[str]:
        """The keys that have a query, and one choice less."""
        path, _, query = self.key.partition("?")
        parts = query.split("&")
        chosen = (at for at, part in enumerate(parts) if not _turns_the_page(*part.partition("=")[::2]))
        return [f"{path}?{'&'.join(parts[:at] + parts[at + 1 :])}" for at in chosen] if len(parts) > 1 else []


@lru_cache(1024)
def _place(stem: str, wide: bool) -> str:
    host_end = stem.find("/", 2) if stem.startswith("//") else 0
    host, path = (stem, "") if host_end < 0 else (stem[:host_end], stem[host_end:])
    return host + _NUMBER.sub("*", re.sub(r"[^/]+(?=/?$)", "*", path, count=1) if wide else path)


@lru_cache(4096)  # a site's many URLs are made of few parameters
def _terms_in(parameter: str) -> list[_Term]:
    name, equals, value = map(unquote_plus, parameter.partition("="))
    name, value = (_SUBSCRIPT.sub("", name), value) if equals else ("", name)
    values = value.split(",") if " " not in value and "_" not in value else [value]
    return [_term(name, each) for each in values if each]


def _term(name: str, value: str) -> _Term:
    is_route = _ROUTE.fullmatch(name) and _A_WORD.fullmatch(value)
    shape = f"{name}={value if is_route else '*'}" if name else "*"
    sorts = bool(_ORDER.fullmatch(name)) and not value.isdigit()
    is_view = sorts or bool(_VIEW.fullmatch(name)) or _is_return_address(name, value)
    return _Term((name, value), shape, _turns_the_page(name, value), sorts, is_view, bool(_FILTER.fullmatch(name)))


def _turns_the_page(name: str, value: str) -> bool:
    return bool((value.isdigit() and _PAGING.fullmatch(name)) or (_CURSOR.fullmatch(name) and "/" not in value))


def _is_return_address(name: str, value: str) -> bool:
    # Under these names, a path is what the page shows.
    is_subject = name.lower() in ("", "path", "file", "page", "p", "id")
    return value.startswith(("/", "http://", "https://")) and not is_subject
