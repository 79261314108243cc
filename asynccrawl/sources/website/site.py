"""The site that a crawl is of, and how its URLs are told apart."""

from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from asynccrawl.errors import UsageError
from asynccrawl.net import urls
from asynccrawl.sources.website.keys import Keys

if TYPE_CHECKING:
    from asynccrawl.store.sources import StoredSource

SITEMAP_PREFIX = "sitemap:"
"""Sets a sitemap's key apart from that of a page at the same URL."""


class Site(msgspec.Struct, frozen=True, dict=True):
    origin: str
    routes: bool = False
    """Whether `#/a` and `#!/a` are pages of their own, as they are once rendered."""
    ignored: tuple[str, ...] = ()
    """The names of query parameters to remove, in which `*` stands for anything."""
    former: tuple[str, ...] = ()
    """The hosts that it has moved from, which the user's rules may still name."""
    aliases: tuple[str, ...] = ()
    """Those that have moved whole, so that a link to one of them is a link to the site."""
    subdomains: bool = False

    @cached_property
    def routed(self) -> "Site":
        return msgspec.structs.replace(self, routes=True)

    @cached_property
    def literal(self) -> "Site":
        """For sitemaps and redirects, which name a host on purpose."""
        return msgspec.structs.replace(self, aliases=())

    @cached_property
    def keys(self) -> Keys:
        return Keys(self.origin, self.routes, self.ignored, self.aliases)

    @property
    def host(self) -> str:
        return self.keys.host

    def covers(self, host: str) -> bool:
        """Whether a host, as `host_of` gives it, is part of the site."""
        return not host or (self.subdomains and urls.site(host) == urls.site(self.host))

    def locate(self, url: str) -> tuple[str, str]:
        """Return a URL's key, and the URL to request: on the site's own origin, without tracking or session ids."""
        return self.keys.locate(url)

    def path_key(self, url: str) -> str:
        """Like a key, but with the rest of the URL untouched."""
        host = urls.host(url).removeprefix("www.")
        return ("" if host == self.host else f"//{host}") + url[len(urls.origin(url)) :]

    def address(self, key: str, url: str) -> str:
        """Where to request a stored node now, since the site may have moved."""
        return url if host_of(key) else self.origin + url[len(urls.origin(url)) :]


def stored_site(source: "StoredSource", start: str = "") -> Site:
    """A list of URLs has no start."""
    return Site(
        urls.origin(start),
        ignored=tuple(source.settings.get("ignore_parameters", ())),
        former=tuple(source.state.former),
        aliases=tuple(source.state.aliases),
        subdomains=source.settings.get("subdomains", False),
    )


def site_of(source: "StoredSource") -> Site | None:
    """What a website's keys are relative to. A list's are relative to nothing; other sources have None."""
    if source.type == "urls":
        return stored_site(source).routed
    if source.type != "website" or not source.url:
        return None
    return stored_site(source, source.state.start or source.url).routed


def host_of(key: str) -> str:
    """The host in a key, or nothing for the site's own."""
    key = key.removeprefix(SITEMAP_PREFIX)
    return key[2 : key.index("/", 2)] if key.startswith("//") else ""


def path_of(key: str) -> str:
    key = key.removeprefix(SITEMAP_PREFIX)
    return key.removeprefix(f"//{host_of(key)}")


def is_subdomain_home(key: str) -> bool:
    return key.startswith("//") and key == f"//{host_of(key)}/"


def check_parameter(name: str) -> None:
    if not name.strip() or not set(name).isdisjoint("?&=,"):
        raise UsageError(f"{name!r} is not the name of a parameter: give one at a time, such as 'sort' or 'filter*'")
