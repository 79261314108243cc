"""Where a link or an image may lead."""

import re

from asynccrawl.ada import join_url
from asynccrawl.extraction.sessions import without_session

_LONGEST = 2048
_SCHEMES = ("http://", "https://", "mailto:", "tel:", "ftp://")
_USERINFO = re.compile(r"^(\w+://)[^/]*@")


def absolute(base: str | None, reference: str | None) -> str | None:
    """Resolve a reference, without the crawler's session. None if that gives no valid URL."""
    url = join_url(base or reference, reference) if reference else None
    return without_session(url, base) if url else None


def safe_target(base: str | None, reference: str) -> str:
    """Return a reference as an absolute URL without a password, or nothing if it could run or open a local file."""
    if len(reference) > _LONGEST:
        return ""
    url = absolute(base, reference) or absolute(None, reference) or ""
    if not url.startswith(_SCHEMES):
        return ""
    return found[1] + url[found.end() :] if "@" in url and (found := _USERINFO.match(url)) else url
