"""Include and exclude rules: a URL or id names one node, and `*` stands for anything."""

import fnmatch
import re
from collections.abc import Iterable, Mapping
from functools import lru_cache
from urllib.parse import unquote

from asynccrawl.errors import UsageError
from asynccrawl.net import urls
from asynccrawl.sources.shortlist import Shortlist
from asynccrawl.sources.website.site import Site, host_of

_ORIGIN = re.compile(r"^\w+://[^/]*")
_INDEX = re.compile(r"/(index\.(html?|php)|default\.aspx?)$", re.IGNORECASE)  # another name for its folder
_NAMES_A_HOST = re.compile(r"[^/]*(://|\w\.\w|:\d)")


class Patterns:
    def __init__(self, patterns: Iterable[str], site: Site | None = None, copies: Mapping[str, str] | None = None):
        """With a site, patterns are read as its URLs: whole, without the scheme, or as paths.

        `copies` has further keys to match, each with the pattern that it goes with.
        """
        typed = [pattern.strip() for pattern in patterns]
        spelt = {unquote(_as_key(pattern, site)) for pattern in typed} if site else set(typed)
        self._site = site
        self._spelt = spelt
        self._exact = {pattern for pattern in spelt if "*" not in pattern}
        self._copies = {key for key, rule in (copies or {}).items() if rule in typed}
        self._pages = {_INDEX.sub("/", each) for each in self._exact} if site else set()
        self._glob = _Globs(spelt - self._exact)
        # Every URL of a source begins alike, so `*docs*` must not see the `docs.example.com` or `~/docs` above it.
        self._whole = _Globs(filter(_NAMES_A_HOST.match, spelt - self._exact))
        self._hosted = _Globs(each for each in spelt - self._exact if each.startswith("//"))
        self._whole_file = _Globs(each for each in spelt - self._exact if each.startswith("file:"))

    @staticmethod
    def url_of(pattern: str, site: Site) -> str | None:
        """None if it is no URL, as with a star for the port."""
        first = pattern.partition("/")[0].lower()
        if site.origin:
            names_host = bool(first) and urls.site(first.removeprefix("www.")) == urls.site(site.host)
        else:  # a list of URLs, which may be on any host
            names_host = bool(_NAMES_A_HOST.match(first)) and not first.startswith("*")
        try:
            return (
                urls.parse_typed(pattern) if "://" in pattern or names_host else urls.join(site.origin + "/", pattern)
            )
        except UsageError:
            return None

    def __bool__(self) -> bool:
        return bool(self._spelt)

    def covers(self, other: "Patterns") -> bool:
        """Whether these are the same rules as the others, or match them as if they were URLs."""
        return all(each in self._spelt or self._glob.match(each) for each in other._spelt)

    def match(self, key: str, url: str | None) -> bool:
        if not self:
            return False
        if key in self._copies:
            return True
        url = url or ""
        if self._site:
            key, url = unquote(key), unquote(url)
        if key in self._exact or url in self._exact or _INDEX.sub("/", key) in self._pages:
            return True
        if url.startswith("file:"):
            return self._glob.match(key) or self._glob.match(f"/{key}") or self._whole_file.match(url)
        if self._site:  # as written too, since a key's query is in another order; and `*.pdf` means `/a.pdf?v=2`
            elsewhere = host_of(key) and f"//{host_of(key)}"
            names = [key, key.partition("?")[0], elsewhere + _ORIGIN.sub("", url)]
            if not self._site.origin:  # in a list of URLs, a path is meant on every host
                if key.removeprefix(elsewhere) in self._exact:
                    return True
                if any(map(self._hosted.match, names)):
                    return True
                names = [name.removeprefix(elsewhere) for name in names]
        else:
            names = [key, _ORIGIN.sub("", url)]
        return any(map(self._glob.match, set(names))) or self._whole.match(url)


class _Globs:
    def __init__(self, globs: Iterable[str]) -> None:
        self._globs = list(globs)
        self._shortlist = Shortlist(each.split("*") for each in self._globs)

    def match(self, name: str) -> bool:
        return bool(self._globs) and any(
            _compiled(self._globs[each]).match(name) for each in self._shortlist.candidates(name)
        )


@lru_cache(maxsize=20_000)
def _compiled(glob: str) -> re.Pattern[str]:
    # Only `*` is special: `?` and brackets are ordinary parts of URLs.
    return re.compile(fnmatch.translate(re.sub(r"[?\[]", r"[\g<0>]", glob)))


def _as_key(pattern: str, site: Site) -> str:
    url = None if pattern.startswith("*") else Patterns.url_of(pattern, site)
    if url is None or ("*" in urls.host(url) and "://" in pattern):
        return pattern
    return site.path_key(url) if "*" in pattern else site.locate(url)[0]
