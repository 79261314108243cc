"""Include and exclude rules: a URL or id names one node, `*` stands for anything, and `%2A` for a star."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import unquote

from asynccrawl.errors import UsageError
from asynccrawl.net import urls
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.shortlist import Shortlist
from asynccrawl.sources.website.site import Site, host_of, site_of

if TYPE_CHECKING:
    from asynccrawl.store.sources import StoredSource

_ORIGIN = lazy_regex(r"^\w+://[^/]*")
_INDEX = lazy_regex(r"/(index\.(html?|php)|default\.aspx?)$", re.IGNORECASE)  # another name for its folder
_NAMES_A_HOST = lazy_regex(r"[^/]*(://|\w\.\w|:\d)")
_STAR = "\0"  # a literal one, while rules and names are compared


def rule_for(key: str) -> str:
    """Return the rule that names this node and no other."""
    return key.replace("*", "%2A")


class Patterns:
    def __init__(self, patterns: Iterable[str], site: Site | None = None, copies: Mapping[str, str] | None = None):
        """With a site, patterns are read as its URLs: whole, without the scheme, or as paths.

        `copies` has further keys to match, each with the pattern that it goes with.
        """
        self._site = site and site.routed  # or a rule for one route would name the page that holds them all
        self._typed: defaultdict[str, list[str]] = defaultdict(list)
        for pattern in (typed := dict.fromkeys(map(str.strip, patterns))):
            self._typed[self._spell(pattern)].append(pattern)
        self._copies = {key: self._spell(rule) for key, rule in (copies or {}).items() if rule in typed}
        self._exact = {each for each in self._typed if "*" not in each}
        globs = [each for each in self._typed if "*" in each]
        self._glob = _Globs(globs)
        # Every URL of a source begins alike, so `*docs*` must not see the `docs.example.com` or `~/docs` above it.
        self._whole = _Globs(filter(_NAMES_A_HOST.match, globs))
        self._hosted = _Globs(each for each in globs if each.startswith("//"))
        self._whole_file = _Globs(each for each in globs if each.startswith("file:"))

    @staticmethod
    def url_of(pattern: str, site: Site) -> str | None:
        """None if it is no URL, as with a star for the port."""
        first = pattern.partition("/")[0].lower()
        if site.origin:
            sites = map(urls.site, (site.host, *site.former))
            names_host = bool(first) and urls.site(first.removeprefix("www.")) in sites
        else:  # a list of URLs, which may be on any host
            names_host = bool(_NAMES_A_HOST.match(first)) and not first.startswith("*")
        try:
            url = urls.parse_typed(pattern) if "://" in pattern or names_host else urls.join(site.origin + "/", pattern)
        except UsageError:
            return None
        if url and urls.host(url).removeprefix("www.") in site.former:
            path = url.removeprefix(urls.origin(url))
            return url if path == "/*" else site.origin + path  # a rule for all of that host is meant for it alone
        return url

    def __bool__(self) -> bool:
        return bool(self._typed)

    def match(self, key: str, url: str | None) -> bool:
        return bool(self._typed) and next(self._matches(key, url), None) is not None

    def matching(self, key: str, url: str | None) -> list[str]:
        """Return the rules that match a node, as they were typed."""
        return self._as_typed(self._matches(key, url))

    def same_as(self, pattern: str) -> list[str]:
        """Return the rules that are this pattern, in any spelling."""
        return self._as_typed([self._spell(pattern)])

    def covering(self, pattern: str) -> list[str]:
        """Return the rules that are this pattern, or match it as if it were a URL."""
        return self._as_typed([self._spell(pattern), *self._glob.matches(self._as_name(pattern))])

    def _as_typed(self, rules: Iterable[str]) -> list[str]:
        return [typed for rule in dict.fromkeys(rules) for typed in self._typed.get(rule, ())]

    def _spell(self, pattern: str) -> str:
        name = self._as_name(pattern)
        return page_name(name) if self._site and "*" not in name else name

    def _as_name(self, pattern: str) -> str:
        pattern = _as_key(pattern.strip(), self._site) if self._site else pattern.strip()
        return "*".join(map(self._literal, pattern.split("*")))

    def _literal(self, text: str) -> str:
        return (unquote(text) if self._site else text.replace("%2A", "*")).replace("*", _STAR)

    def _matches(self, key: str, url: str | None) -> Iterator[str]:
        if key in self._copies:
            yield self._copies[key]
        key, url = self._literal(key), self._literal(url or "")
        page = page_name(key) if self._site else key
        yield from self._exact.intersection((page, url))
        if url.startswith("file:"):
            names, whole = [key, f"/{key}"], self._whole_file
        elif self._site:  # as written too, since a key's query is in another order; and `*.pdf` means `/a.pdf?v=2`
            elsewhere = host_of(key) and f"//{host_of(key)}"
            names, whole = [key, key.partition("?")[0], elsewhere + _ORIGIN.sub("", url)], self._whole
            if not self._site.origin:  # in a list of URLs, a path is meant on every host
                yield from self._exact.intersection([page.removeprefix(elsewhere)])
                for name in names:
                    yield from self._hosted.matches(name)
                names = [name.removeprefix(elsewhere) for name in names]
        else:
            names, whole = [key, _ORIGIN.sub("", url)], self._whole
        for name in set(names):
            yield from self._glob.matches(name)
        yield from whole.matches(url)


def exclusions_of(source: "StoredSource") -> Patterns:
    return Patterns(source.all_exclusions, site_of(source), source.state.copies)


class _Globs:
    def __init__(self, globs: Iterable[str]) -> None:
        self._globs = list(globs)
        self._shortlist = Shortlist(each.split("*") for each in self._globs)

    def matches(self, name: str) -> list[str]:
        candidates = self._shortlist.candidates(name) if self._globs else ()
        return [self._globs[each] for each in candidates if _compiled(self._globs[each]).match(name)]


@lru_cache(maxsize=20_000)
def _compiled(glob: str) -> re.Pattern[str]:
    # Only `*` is special: `?` and brackets are ordinary parts of URLs.
    return re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", glob)))


def page_name(key: str) -> str:
    """The same for /guide, /guide/ and /guide/index.html, since sites change from one to another."""
    return _INDEX.sub("", key).removesuffix("/") + "/"


def _as_key(pattern: str, site: Site) -> str:
    url = None if pattern.startswith("*") else Patterns.url_of(pattern, site)
    if url is None or ("*" in urls.host(url) and "://" in pattern):
        return pattern
    return site.path_key(url) if "*" in pattern else site.locate(url)[0]
