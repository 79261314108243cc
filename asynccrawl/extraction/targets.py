"""Where a link or an image may lead."""

import re

from ada_url import join_url

_LONGEST = 2048
_SCHEMES = ("http://", "https://", "mailto:", "tel:", "ftp://")
_USERINFO = re.compile(r"^(\w+://)[^/]*@")
# The parser would give these back as they are: a domain that is no number and no Punycode, and no dot segment.
_NORMAL = re.compile(
    r"https?://(?:(?!xn--)[a-z\d-]++\.)*+(?!xn--)[a-z][a-z\d-]*+"
    r"(?:/(?!\.|%2[eE])[\w.~+,=&%:!$()*;@-]*+)++(?:\?[\w.~+,=&%:!$()*;@/?-]*+)?+",
    re.ASCII,
)
is_normal = _NORMAL.fullmatch


def absolute(base: str | None, reference: str | None) -> str | None:
    """Resolve a reference, or return None if that gives no valid URL."""
    if base and reference and is_normal(base):  # nearly every page asks for itself, and for its canonical URL
        if reference == "#":
            return base + reference
        if is_normal(reference):
            return reference
    try:
        return join_url(base or reference, reference) if reference else None
    except ValueError:
        return None


def safe_target(base: str | None, reference: str) -> str:
    """Return a reference as an absolute URL without a password, or nothing if it could run or open a local file."""
    if len(reference) > _LONGEST:
        return ""
    if is_normal(reference):
        return reference
    url = absolute(base, reference) or absolute(None, reference) or ""
    if not url.startswith(_SCHEMES):
        return ""
    return found[1] + url[found.end() :] if "@" in url and (found := _USERINFO.match(url)) else url
