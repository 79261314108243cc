"""A page's identity.

A key is the normal form that tells URLs apart: `/path?query` on the site itself, whatever its scheme or `www.`, and
`//host/path?query` elsewhere. It is never requested, because servers can be particular about spelling.
"""

import re
from functools import cached_property
from urllib.parse import unquote_plus

import msgspec

from asynccrawl.errors import UsageError
from asynccrawl.net import urls
from asynccrawl.regexes import lazy_regex

SITEMAP_PREFIX = "sitemap:"
"""Sets a sitemap's key apart from that of a page at the same URL."""

_NOISE = lazy_regex(
    r"(utm_\w+|gclid|gclsrc|dclid|gbraid|wbraid|fbclid|msclkid|yclid|ttclid|twclid|igshid|srsltid|mc_cid|mc_eid|mkt_tok"
    r"|_ga|_gl|_hsenc|_hsmi|__hs(tc|sc|fp)|hsctatracking|[pm]t[km]_(campaign|kwd|source|medium)|pk_(campaign|kwd)"
    r"|phpsessid|jsessionid|aspsessionid\w*|cftoken|cfid|oscsid|zenid)(=.*)?"
    # Short values of these name real things, such as a conference session.
    r"|(sid|sessid|session|session_?id)=(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{24,}",
    re.IGNORECASE,
)
_SESSION_IN_PATH = lazy_regex(r";(jsessionid|phpsessid)=[^/;]*|/\(S\([a-z0-5]{24}\)\)", re.IGNORECASE)
# Those that may not be in their normal form: in lower case, or of a character that needs none.
_ESCAPE = lazy_regex(r"%(?!2[0-9A-CF]|3[A-F]|5[B-E]|7[B-D]|[89A-F][0-9A-F])[0-9a-fA-F]{2}")
_UNRESERVED = lazy_regex(r"[\w.~-]", re.ASCII)


class Site(msgspec.Struct, frozen=True, dict=True):
    origin: str
    routes: bool = False
    """Whether `#/a` and `#!/a` are pages of their own, as they are once rendered."""
    ignored: tuple[str, ...] = ()
    """The names of query parameters to remove, in which `*` stands for anything."""

    @cached_property
    def routed(self) -> "Site":
        return Site(self.origin, True, self.ignored)

    @cached_property
    def _ignored(self) -> re.Pattern[str]:
        return re.compile("|".join(re.escape(name.strip()).replace(r"\*", ".*") for name in self.ignored))

    @cached_property
    def host(self) -> str:
        return urls.host(self.origin).removeprefix("www.")

    def locate(self, url: str) -> tuple[str, str]:
        """Return a URL's key, and the URL to request: on the site's own origin, without tracking or session ids."""
        url, _, fragment = url.partition("#")
        origin = urls.origin(url)
        path, mark, query = url[len(origin) :].partition("?")
        if ";" in path or "(" in path:
            path = _SESSION_IN_PATH.sub("", path) or "/"
        key = request = path
        if mark:
            parameters = query.split("&")
            if self.ignored:
                parameters = [each for each in parameters if not self._ignored.fullmatch(_name(each))]
            if kept := [each for each in parameters if not _NOISE.fullmatch(each)]:
                request += "?" + "&".join(kept)
            if kept := sorted(filter(None, kept), key=lambda each: each.partition("=")[0]):
                key += "?" + "&".join(kept)
        if "%" in key:
            key = _ESCAPE.sub(_normal_escape, key)
        if self.routes and fragment.startswith(("/", "!")) and fragment.strip("!/"):
            route = fragment.partition("#")[0]  # a route can have anchors of its own
            key, request = f"{key}#{route}", f"{request}#{route}"
        if origin == self.origin or (host := urls.host(url).removeprefix("www.")) == self.host:
            return "/." + key if key.startswith("//") else key, self.origin + request
        return f"//{host}{key}", origin + request

    def path_key(self, url: str) -> str:
        """Like a key, but with the rest of the URL untouched."""
        host = urls.host(url).removeprefix("www.")
        return ("" if host == self.host else f"//{host}") + url[len(urls.origin(url)) :]

    def address(self, key: str, url: str) -> str:
        """Where to request a stored node now, since the site may have moved."""
        return url if host_of(key) else self.origin + url[len(urls.origin(url)) :]


def host_of(key: str) -> str:
    """The host in a key, or nothing for the site's own."""
    key = key.removeprefix(SITEMAP_PREFIX)
    return key[2 : key.index("/", 2)] if key.startswith("//") else ""


def check_parameter(name: str) -> None:
    if not name.strip() or not set(name).isdisjoint("?&=,"):
        raise UsageError(f"{name!r} is not the name of a parameter: give one at a time, such as 'sort' or 'filter*'")


def _name(parameter: str) -> str:
    return unquote_plus(parameter.partition("=")[0])


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()
