"""Which URLs a website source may request, as far as the URL alone can tell."""

import re
from typing import NamedTuple

from asynccrawl.errors import SourceError
from asynccrawl.model import Reason
from asynccrawl.net import urls
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.patterns import Patterns
from asynccrawl.sources.website import traps
from asynccrawl.sources.website.actions import action_in
from asynccrawl.sources.website.media.players import RECORDING_ENDING
from asynccrawl.sources.website.settings import Website
from asynccrawl.sources.website.site import SITEMAP_PREFIX, Site, host_of
from asynccrawl.store.families import overruling
from asynccrawl.store.outcomes import MATCHES_EXCLUSION
from asynccrawl.store.sources import StoredSource

# Not .js or .css: a page about Node.js is as likely as a link to a script. A colon marks a wiki's File: page.
_NOT_TEXT = lazy_regex(
    r"/[^/:]*\.(a?png|jpe?g|gif|webp|avif|bmp|ico|svgz?|tiff?|psd|eps|mp[34]|m4[av]|wav|flac|og[agv]|opus|webm|mov|avi|mkv"
    r"|wm[av]|flv|zip|t?gz|bz2|xz|zst|7z|rar|tar|jar|whl|deb|rpm|apk|dmg|iso|exe|msi|woff2?|[ot]tf|eot)",
    re.IGNORECASE,
)
_DOCUMENT = lazy_regex(r"\.(pdf|docx?|xls[xm]?|ppt|pp[ts]x|od[tsp]|rtf|epub|csv|txt|json)$", re.IGNORECASE)
_FEW_PAGES = 2
LOGOUT = lazy_regex(r"(^|[/=?&_.-])(log|sign)[-_]?(out|off)($|[/?&=.;])", re.IGNORECASE)


class Refusal(NamedTuple):
    """Why a URL is not requested."""

    reason: Reason
    detail: str


FORBIDDEN = Refusal(Reason.ROBOTS, "robots.txt forbids it")
EXCLUDED = Refusal(Reason.EXCLUDED, MATCHES_EXCLUSION)


class Scope:
    def __init__(self, settings: Website, site: Site, start: str, source: StoredSource) -> None:
        self.site = site
        self._settings = settings
        self.start, _ = site.routed.locate(start)
        self.folder: str | None = _subtree(settings.url, self.start) if settings.subtree else ""
        self._start_folder = start and _subtree(settings.url, self.start)
        self._inside = self._outside = 0
        self._included = Patterns(settings.include, site)
        self._excluded = Patterns(source.all_exclusions, site, source.state.copies)
        self._kept = Patterns(settings.keep_families, site)
        self._is_signed_in = settings.has_credentials

    def covers(self, key: str) -> bool:
        """A sitemap may be on any host, such as a CDN's. Only the site's own pages are taken from it."""
        return not (host := host_of(key)) or key.startswith(SITEMAP_PREFIX) or self.site.covers(host)

    def excludes(self, key: str, url: str) -> bool:
        if self._excluded.match(key, url):
            return True
        try:
            return bool((wanted := self._settings.url_filter) and not wanted(url))
        except Exception as error:
            raise SourceError(f"url_filter raised {error!r} for {url}") from error

    def note_new_page(self, key: str) -> None:
        is_inside = (key.partition("?")[0].partition("#")[0] + "/").startswith(self._start_folder)
        self._inside += is_inside
        self._outside += not is_inside

    @property
    def advice(self) -> str | None:
        """Someone who starts below the root often wants only that folder."""
        if self._included or self._outside <= max(self._inside, _FEW_PAGES):
            return None
        return (
            f"{self._outside:,} of the {self._inside + self._outside:,} new pages are outside {self._start_folder};"
            " to stay in that folder, use --subtree"
        )

    def trap(self, url: str) -> str | None:
        return traps.in_url(url, self._settings.max_url_length, self._settings.max_query_parameters)

    def action(self, key: str) -> Refusal | None:
        """Only a rule that spells out the command overrules this. Who keeps `*` wants listings, not a full cart."""
        if not (command := action_in(key, is_signed_in=self._is_signed_in)):
            return None
        command = re.sub(r"^/\d+|(?<=/)\d+$", "", command)
        if any(command in each for each in self._kept.matching(key, self.site.origin + key)):
            return None
        rule = overruling(f"*{command}*")
        return Refusal(Reason.ACTION, f"it looks like a link that does something; to fetch it, use {rule}")

    def refuse(self, key: str, url: str, *, is_named: bool = False) -> Refusal | None:
        """`is_named` says that the user or a sitemap has named it as a page."""
        if key == self.start:
            return None
        if not self.covers(key):
            return Refusal(Reason.EXTERNAL, host_of(key))
        if not key.startswith(SITEMAP_PREFIX) and self.excludes(key, url):
            return EXCLUDED
        if trap := self.trap(url):
            return Refusal(Reason.TRAP, trap)
        if key.startswith(SITEMAP_PREFIX):
            return None if self._settings.sitemaps else Refusal(Reason.NOT_FOLLOWED, "sitemaps are off")
        return self._refuse_page(key, url) or (None if is_named else self.action(key) or self._history(key, url))

    def _history(self, key: str, url: str) -> Refusal | None:
        if not (view := traps.history_in(key, self.start)) or self._kept.match(key, url):
            return None
        return Refusal(
            Reason.TRAP, f"it is in the history of a repository or a page; to fetch it, use {overruling(f'*{view}*')}"
        )

    def _refuse_page(self, key: str, url: str) -> Refusal | None:
        path = key.partition("?")[0]
        if self.folder and not (path.partition("#")[0] + "/").startswith(self.folder):
            return Refusal(Reason.OUT_OF_SCOPE, f"outside {self.folder}")
        if self._included and not self._included.match(key, url):
            return Refusal(Reason.EXCLUDED, "no include rule matches it")
        if self._is_signed_in and LOGOUT.search(key):
            return Refusal(Reason.LOGOUT, "it would end the session")
        if self._settings.login and self._settings.login.is_at(url):
            return Refusal(Reason.LOGIN, "it is the login page")
        if self._settings.media and RECORDING_ENDING.search(path):
            return None
        if path == key and "#" not in key and (ending := _NOT_TEXT.fullmatch(path, path.rfind("/"))):
            return Refusal(Reason.UNSUPPORTED_TYPE, f"a .{ending[1].lower()} file")
        if not self._settings.documents and names_document(key):
            return Refusal(Reason.UNSUPPORTED_TYPE, "documents are off")
        return None


def names_document(key: str) -> bool:
    return bool(_DOCUMENT.search(key.partition("?")[0]))


def _subtree(given: str, start: str) -> str:
    """The folder that was asked for, unless the start has left it."""
    folder = _folder(Site(urls.origin(given)).locate(given)[0])
    return folder if start.startswith(folder) else _folder(start)


def _folder(start: str) -> str:
    """`/docs/index.html`, `/docs/` and `/docs` all mean `/docs/`."""
    folder, _, last = start.partition("#")[0].partition("?")[0].rpartition("/")
    return f"{folder}/" if not last or re.search(r"\.[a-z]\w{1,4}$", last, re.IGNORECASE) else f"{folder}/{last}/"
