"""robots.txt, by RFC 9309, and the robots directives of headers and meta elements."""

import re
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING
from urllib.parse import quote, unquote

from msgspec import field

from asynccrawl.model import Value
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.shortlist import Shortlist

if TYPE_CHECKING:
    from protego import Protego

TOKEN = "asynccrawl"
MAX_BYTES = 512 * 1024

_LINE = lazy_regex(
    r"^[ \t]*(?:(user[- ]?agent)|(site-?maps?)|(crawl[- ]?delay)|allow|diss?all?ow|diasllow|disallaw)"
    r"(?:[ \t]*:|[ \t])[ \t]*([^#\n]*)",
    re.IGNORECASE | re.MULTILINE,
)
_PRODUCT_TOKEN = lazy_regex(r"\*|[a-z_-]*")
_PLAIN = lazy_regex(r"[\w.~/=-]*", re.ASCII)
_ALLOW_INDEX = lazy_regex(r"^([ \t]*(?i:allow).*/index\.html)\s*$", re.MULTILINE)
_VALUED_DIRECTIVES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


class Rules(Value, frozen=True):
    lines: Sequence[str] = ()
    """The Allow and Disallow lines that are meant for us."""
    shortlist: Shortlist = field(default_factory=lambda: Shortlist(()))
    sitemaps: Sequence[str] = ()
    crawl_delay: float = 0.0
    is_certain: bool = False
    """Whether this is the site's own word, and not a refusal or a page in its place."""

    @classmethod
    def parse(cls, body: bytes, token: str = TOKEN) -> "Rules":
        """Protego lets other lines end a group, and matches agents by prefix. The RFC does neither (2.2.1, 2.2.4)."""
        text = body.decode("utf-8-sig", "replace").lstrip("\ufffd").replace("\r", "\n")
        if len(body) >= MAX_BYTES:
            text = text.rpartition("\n")[0]  # half a rule would forbid or allow too much
        groups: dict[str, list[re.Match[str]]] = {}
        # A delay is for the agents just above it, though it does not end their group.
        agents, above, last, sitemaps = set[str](), set[str](), "rule", []
        for line in _LINE.finditer(text):
            is_agent, is_sitemap, is_delay, value = line.groups()
            if is_sitemap:
                sitemaps.append(value.strip())
            elif is_agent:
                named = {_PRODUCT_TOKEN.findall(value.lower())[0]} & {"*", token.lower()}
                agents = named if last == "rule" else agents | named
                above, last = above | named if last == "agent" else named, "agent"
                groups = {name: [] for name in named} | groups
            else:
                last = "delay" if is_delay and last != "rule" else "rule"
                for agent in above if is_delay else agents:
                    groups[agent].append(line)
        ours = groups.get(token.lower(), groups.get("*", []))
        rules, delays = [each for each in ours if not each[3]], tuple(each[0] for each in ours if each[3])
        shortlist = Shortlist(map(_normal, re.split("[*$]", each[4].strip())) for each in rules)
        delay = _protego(delays).crawl_delay(TOKEN) if delays else None
        is_certain = not text.lstrip().startswith("<")
        return cls([each[0] for each in rules], shortlist, list(filter(None, sitemaps)), delay or 0.0, is_certain)

    def allows(self, url: str) -> bool:
        if not self.lines:
            return True
        url = url.partition("#")[0]
        lines = [self.lines[each] for each in sorted(self.shortlist.candidates(_normal(url[url.find("/", 8) :])))]
        if url.endswith("/"):  # Protego would let `Allow: /index.html` allow `/`
            lines = [_ALLOW_INDEX.sub(r"\1*", line) for line in lines]
        return not lines or _protego(tuple(lines)).can_fetch(url, TOKEN)


@lru_cache(maxsize=2_000)
def _protego(lines: tuple[str, ...]) -> "Protego":
    from protego import Protego

    return Protego.parse("\n".join(("User-agent: *", *lines)))


def _normal(text: str) -> str:
    """One spelling for all ways of escaping it."""
    return text if _PLAIN.fullmatch(text) else quote(unquote(text), safe="/=")


def of_headers(headers: Mapping[str, str]) -> frozenset[str]:
    if "X-Robots-Tag" not in headers:
        return frozenset()
    return frozenset().union(*(directives(value) for name, value in headers.items() if name.lower() == "x-robots-tag"))


@lru_cache(maxsize=64)
def directives(value: str) -> frozenset[str]:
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
    return frozenset(found | {"noindex", "nofollow"} if "none" in found else found)
