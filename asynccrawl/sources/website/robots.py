"""robots.txt, by RFC 9309, and the robots directives of headers and meta elements."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from protego import Protego

TOKEN = "asynccrawl"
MAX_BYTES = 512 * 1024

_AGENT_LINE = re.compile(r"^([ \t]*user[- ]?agent[ \t]*:[ \t]*)(\*|[a-z_-]*)[^\r\n]*", re.IGNORECASE | re.MULTILINE)
_STANDARD_LINE = re.compile(
    r"^[ \t]*(?:user[- ]?agent|allow|diss?all?ow|diasllow|disallaw|site-?maps?)[ \t:][^#\n]*",
    re.IGNORECASE | re.MULTILINE,
)
_ALLOW_INDEX = re.compile(r"^([ \t]*(?i:allow).*/index\.html)\s*$", re.MULTILINE)
_VALUED_DIRECTIVES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


@dataclass(frozen=True)
class Rules:
    parsed: "Protego | None" = None
    token: str = TOKEN
    is_certain: bool = False
    """Whether this is the site's own word, and not a refusal or a page in its place."""
    crawl_delay: float = 0.0
    for_directories: "Protego | None" = None
    """The rules for URLs that end in a slash. Protego would let `Allow: /index.html` allow `/`."""

    @classmethod
    def parse(cls, body: bytes, token: str = TOKEN) -> "Rules":
        from protego import Protego

        def exact(line: re.Match[str]) -> str:
            # Protego matches by prefix and keeps versions; the RFC compares whole product tokens.
            name = line[2].lower()
            return line[1] + (name if name in ("*", token.lower()) else "-")

        text = body.decode("utf-8-sig", "replace").lstrip("\ufffd").replace("\r", "\n")
        if len(body) >= MAX_BYTES:
            text = text.rpartition("\n")[0]  # half a rule would forbid or allow too much
        text = _AGENT_LINE.sub(exact, text)
        # In Protego any other line ends a group, which the RFC forbids (2.2.4). A delay is for the agents above it.
        rules = "\n".join(_STANDARD_LINE.findall(text))
        delay = Protego.parse(text).crawl_delay(token) if "delay" in text.lower() else None
        parsed = Protego.parse(rules)
        literal, has_index = _ALLOW_INDEX.subn(r"\1*", rules)
        is_certain = not text.lstrip().startswith("<")
        return cls(parsed, token, is_certain, delay or 0.0, Protego.parse(literal) if has_index else parsed)

    def allows(self, url: str) -> bool:
        url = url.partition("#")[0]
        parsed = self.for_directories if url.endswith("/") else self.parsed
        return parsed is None or parsed.can_fetch(url, self.token)

    @property
    def sitemaps(self) -> list[str]:
        return list(self.parsed.sitemaps) if self.parsed else []


def of_headers(headers: Mapping[str, str]) -> frozenset[str]:
    if "X-Robots-Tag" not in headers:
        return frozenset()
    return frozenset().union(*(directives(value) for name, value in headers.items() if name.lower() == "x-robots-tag"))


def directives(value: str) -> set[str]:
    """Read a robots meta element or X-Robots-Tag header, leaving out what is meant for other crawlers."""
    found: set[str] = set()
    for_us = True
    for part in value.lower().split(","):
        name, colon, rest = (each.strip() for each in part.partition(":"))
        if colon and name.startswith(_VALUED_DIRECTIVES):
            continue
        if colon and " " not in name:
            for_us, name = name == TOKEN, rest
        if for_us:
            found.update(name.replace(";", " ").split())
    return found | {"noindex", "nofollow"} if "none" in found else found
