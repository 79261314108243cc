"""URLs, read as a browser reads them."""

import re
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from asynccrawl.ada import join_url
from asynccrawl.errors import UsageError
from asynccrawl.regexes import lazy_regex

if TYPE_CHECKING:
    from publicsuffixlist import PublicSuffixList

_USERINFO = lazy_regex(r"^(https?://)[^/@]*@")
_TYPED_USERINFO = lazy_regex(r"(?!mailto:)(\w+://)?[^/?#@]*@", re.IGNORECASE)
_HAS_SCHEME = lazy_regex(r"[a-z][a-z0-9+.-]*:(?!\d+(/|$))", re.IGNORECASE)


def join(base: str, reference: str) -> str | None:
    """Resolve a reference, without its user name and password. None unless it is a valid http(s) URL."""
    url = join_url(base, reference)
    if not url or not url.startswith(("http://", "https://")):
        return None
    return _USERINFO.sub(r"\1", url) if "@" in url else url


def parse_typed(text: str) -> str:
    """Return the URL that a person means, who may leave out the scheme."""
    text = text.strip()
    bare = not _HAS_SCHEME.match(text)
    typed = f"http://{text}" if bare else text
    if _TYPED_USERINFO.match(text):
        raise UsageError("a URL cannot carry a password, as URLs are stored: use basic authentication instead")
    url = join(typed, typed) if "://" in typed and not text.startswith(("/", ".")) else None
    if url is None:
        raise UsageError(f"{text!r} is not an http or https URL")
    # Public names speak TLS; an address, a single label or a port of its own is a local server.
    if bare and not _is_local_name(hostname(url)) and ":" not in host(url):
        return join("https://" + text, "https://" + text) or url
    return url


def origin(url: str) -> str:
    """`https://example.com:8443`, of a URL that has been through `join`."""
    end = url.find("/", 8)
    return url if end < 0 else url[:end]


def shares_credentials(home: str, url: str) -> bool:
    """Credentials go to the origin that they were given for, or to the same host over TLS, and nowhere else."""
    return origin(url) in (origin(home), origin(home).replace("http://", "https://"))


def host(url: str) -> str:
    """`example.com:8443`, with the port only if it is not the scheme's own."""
    return origin(url).partition("://")[2]


def hostname(url: str) -> str:
    name = host(url)
    return name[1 : name.index("]")] if name.startswith("[") else name.partition(":")[0]


@lru_cache(maxsize=1024)
def site(host: str) -> str:
    """The registered domain of a host, with its port: what its subdomains share."""
    name, colon, port = host.partition(":")
    if name.startswith("[") or _is_local_name(name):
        return host
    return (_public_suffixes().privatesuffix(name) or name) + colon + port


def _is_local_name(name: str) -> bool:
    return "." not in name or name.replace(".", "").isdigit()


@cache
def _public_suffixes() -> "PublicSuffixList":
    from publicsuffixlist import PublicSuffixList

    return PublicSuffixList()
