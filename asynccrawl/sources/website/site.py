"""The site that a crawl is of, and how its URLs are told apart."""

from functools import cached_property

import msgspec

from asynccrawl.errors import UsageError
from asynccrawl.net import urls
from asynccrawl.sources.website.keys import Keys

SITEMAP_PREFIX = "sitemap:"
"""Sets a sitemap's key apart from that of a page at the same URL."""


class Site(msgspec.Struct, frozen=True, dict=True):
    origin: str
    routes: bool = False
    """Whether `#/a` and `#!/a` are pages of their own, as they are once rendered."""
    ignored: tuple[str, ...] = ()
    """The names of query parameters to remove, in which `*` stands for anything."""
    former: tuple[str, ...] = ()
    """The hosts that it has moved from. Its links and the user's rules may still name them."""

    @cached_property
    def routed(self) -> "Site":
        return Site(self.origin, True, self.ignored, self.former)

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.origin, self.routes, self.ignored, self.former)

    @property
    def host(self) -> str:
        return self.keys.host

    def locate(self, url: str) -> tuple[str, str]:
        """Return a URL's key, and the URL to request: on the site's own origin, without tracking or session ids."""
        return self.keys.locate(url)

    def path_key(self, url: str) -> str:
        """Like a key, but with the rest of the URL untouched."""
        host = urls.host(url).removeprefix("www.")
        return ("" if host in (self.host, *self.former) else f"//{host}") + url[len(urls.origin(url)) :]

    def address(self, key: str, url: str) -> str:
        """Where to request a stored node now, since the site may have moved."""
        return url if host_of(key) else self.origin + url[len(urls.origin(url)) :]


def host_of(key: str) -> str:
    """The host in a key, or nothing for the site's own."""
    key = key.removeprefix(SITEMAP_PREFIX)
    return key[2 : key.index("/", 2)] if key.startswith("//") else ""


def is_subdomain_home(key: str) -> bool:
    return key.startswith("//") and key == f"//{host_of(key)}/"


def check_parameter(name: str) -> None:
    if not name.strip() or not set(name).isdisjoint("?&=,"):
        raise UsageError(f"{name!r} is not the name of a parameter: give one at a time, such as 'sort' or 'filter*'")
