"""What callers may send, and the settings that it stands for."""

from functools import lru_cache
from typing import Annotated, Any, Literal, TypeVar

import msgspec
from msgspec import Meta, field

from asynccrawl.api.paths import PathFilter
from asynccrawl.errors import UsageError
from asynccrawl.extraction.settings import Extraction
from asynccrawl.extras import has_extra
from asynccrawl.net import access, urls
from asynccrawl.net.secrets import Secret
from asynccrawl.net.settings import HttpSettings, is_plain_header
from asynccrawl.sources.website.browser.settings import Browser
from asynccrawl.sources.website.settings import Website

T = TypeVar("T")

FORMATS = ("markdown", "html", "rawHtml", "links")
SOURCE = "api"
"""The name of every caller's source. Each job has a database of its own."""

_HOST_CONCURRENCY = HttpSettings().concurrency
_FRAMING = frozenset({"host", "content-length", "transfer-encoding", "connection", "upgrade", "expect", "range"})
# To ignore one of these would give a wrong answer, or break a promise.
_UNSUPPORTED = ("actions", "appendToId", "lockdown", "profile", "prompt", "redactPII", "webhook", "zeroDataRetention")
_SETTINGS = ("only_main_content", "include_tags", "exclude_tags", "headers", "wait_for", "timeout")

Url = Annotated[str, Meta(max_length=8192)]
Selectors = Annotated[list[Annotated[str, Meta(max_length=500)]], Meta(max_length=100)]
Milliseconds = Annotated[float, Meta(gt=0, le=300_000)]
Limit = Annotated[int, Meta(ge=1, le=100_000)]
Sitemap = Literal["skip", "include", "only"]


class _CallersHeader(Secret):
    """Other secrets are blanked out of all that the process ever shows, which no caller may bring about."""

    def reveal(self) -> str:
        return self.value or ""


class Request(msgspec.Struct, rename="camel", kw_only=True, omit_defaults=True):
    """Unknown fields are ignored."""


class Format(Request):
    type: str


class ScrapeOptions(Request, kw_only=True):
    formats: Annotated[list[str | Format], Meta(max_length=20)] = []
    only_main_content: bool = True
    include_tags: Selectors = []
    exclude_tags: Selectors = []
    headers: Annotated[dict[str, Url], Meta(max_length=50)] = {}
    wait_for: Annotated[float, Meta(ge=0, le=20_000)] = 0
    timeout: Milliseconds = 30_000
    skip_tls_verification: bool = False
    mobile: bool = False

    def __post_init__(self) -> None:
        if lacking := [each for each in self.format_names if each not in FORMATS]:
            raise UsageError(f"the format {lacking[0]!r} is not supported, only {', '.join(FORMATS)}")
        if framing := [name for name in self.headers if name.lower() in _FRAMING]:
            raise UsageError(f"the header {framing[0]} cannot be set")

    @property
    def format_names(self) -> list[str]:
        return [each if isinstance(each, str) else each.type for each in self.formats] or ["markdown"]

    @property
    def content(self) -> str | None:
        return ", ".join(filter(str.strip, self.include_tags)) or None

    @property
    def needs_body(self) -> bool:
        return bool(self.content or {"rawHtml", "links"}.intersection(self.format_names))

    @property
    def warnings(self) -> list[str]:
        unmet = {
            "skipTlsVerification is ignored: certificates are always checked": self.skip_tls_verification,
            "mobile is ignored": self.mobile,
            "waitFor is ignored: the server lacks the 'browser' extra": self.wait_for and not has_extra("browser"),
        }
        return [warning for warning, is_asked in unmet.items() if is_asked]

    def website(self, url: str, *, public_only: bool, **settings: Any) -> Website:
        if self.content or self.exclude_tags or not self.only_main_content:
            content = self.content or (None if self.only_main_content else "body")
            keep = [content] if content and not self.only_main_content else []
            drop = list(filter(str.strip, self.exclude_tags))
            settings["extraction"] = Extraction(content=content, keep=keep, drop=drop)
        if self.wait_for and has_extra("browser"):
            pause = f"await new Promise(done => setTimeout(done, {int(self.wait_for)}))"
            settings |= {"render": "always", "browser": Browser(script=pause)}
        if self.headers:
            settings["headers"] = {
                name: value if is_plain_header(name) else _CallersHeader(value) for name, value in self.headers.items()
            }
        # A template would be learnt after the first documents have been handed out, and then change them.
        settings |= {"template": False, "timeout": self.timeout / 1000}
        website = Website(url, name=SOURCE, public_only=public_only, **settings)
        access.validate(website)
        return website

    def page(self, url: str, *, public_only: bool) -> Website:
        """The settings for single pages of this URL's origin."""
        options = msgspec.json.encode(ScrapeOptions(**{name: getattr(self, name) for name in _SETTINGS}))
        build = _page_settings.__wrapped__ if self.headers else _page_settings  # credentials are not kept
        return build(urls.origin(urls.parse_typed(url)), options, public_only)


class Scrape(ScrapeOptions, kw_only=True):
    url: Url


class Batch(ScrapeOptions, kw_only=True):
    urls: Annotated[list[Url], Meta(min_length=1, max_length=10_000)]
    ignore_invalid_urls: bool = field(default=True, name="ignoreInvalidURLs")
    max_concurrency: Annotated[int, Meta(ge=1)] = 32

    @property
    def scrape_options(self) -> ScrapeOptions:
        return self

    @property
    def job_warnings(self) -> list[str]:
        return self.warnings


class _Discovery(Request, kw_only=True):
    url: Url
    sitemap: Sitemap = "include"
    ignore_query_parameters: bool = False

    @property
    def scope(self) -> dict[str, Any]:
        return {
            "sitemaps": self.sitemap != "skip",
            "follow_links": self.sitemap != "only",
            "ignore_parameters": ["*"] if self.ignore_query_parameters else [],
        }


class Crawl(_Discovery, kw_only=True):
    limit: Limit = 10_000
    include_paths: list[str] = []
    exclude_paths: list[str] = []
    regex_on_full_url: bool = field(default=False, name="regexOnFullURL")
    max_discovery_depth: Annotated[int, Meta(ge=0, le=1_000_000)] | None = None
    crawl_entire_domain: bool = False
    allow_subdomains: bool = False
    allow_external_links: bool = False
    ignore_robots_txt: bool = False
    delay: Annotated[float, Meta(ge=0, le=60)] = 0.0
    max_concurrency: Annotated[int, Meta(ge=1)] = _HOST_CONCURRENCY
    scrape_options: ScrapeOptions = field(default_factory=ScrapeOptions)

    @property
    def job_warnings(self) -> list[str]:
        unmet = {
            "allowExternalLinks is ignored: a crawl stays on its site": self.allow_external_links,
            "ignoreRobotsTxt is ignored: robots.txt is always obeyed": self.ignore_robots_txt,
        }
        return [warning for warning, is_asked in unmet.items() if is_asked] + self.scrape_options.warnings

    def website(self, *, public_only: bool) -> Website:
        paths = self.include_paths, self.exclude_paths
        return self.scrape_options.website(
            self.url,
            public_only=public_only,
            depth=self.max_discovery_depth,
            subtree=not self.crawl_entire_domain,
            subdomains=self.allow_subdomains,
            url_filter=PathFilter(*paths, whole_url=self.regex_on_full_url) if any(paths) else None,
            throttle=self.delay,
            concurrency=min(self.max_concurrency, _HOST_CONCURRENCY),
            archive=self.scrape_options.needs_body,
            **self.scope,
        )


class Map(_Discovery, kw_only=True):
    search: Annotated[str, Meta(max_length=500)] = ""
    include_subdomains: bool = True
    limit: Limit = 5_000
    timeout: Milliseconds = 30_000

    def website(self, *, public_only: bool) -> Website:
        scope: dict[str, Any] = self.scope | {"subtree": True, "subdomains": self.include_subdomains}
        return Website(self.url, name=SOURCE, public_only=public_only, template=False, **scope)


def parse(body: bytes, kind: type[T]) -> T:
    try:
        return msgspec.convert(_given(msgspec.json.decode(body)), kind, strict=False)
    except msgspec.ValidationError as error:
        raise UsageError(str(error).replace("`$.", "`")) from None
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise UsageError("the body is not valid JSON") from None


def _given(fields: object) -> object:
    """A null is a field that was left out."""
    if not isinstance(fields, dict):
        return fields
    if asked := [name for name in _UNSUPPORTED if fields.get(name)]:
        raise UsageError(f"{asked[0]} is not supported")
    return {
        name: _given(each) if name == "scrapeOptions" else each for name, each in fields.items() if each is not None
    }


@lru_cache(maxsize=64)  # checking settings costs a fifth of a scrape's time on the event loop
def _page_settings(origin: str, options: bytes, public_only: bool) -> Website:
    """Somebody is waiting, so a failure is tried again only once."""
    website = msgspec.json.decode(options, type=ScrapeOptions).website
    return website(origin, public_only=public_only, ignore_noindex=True, retries=1, max_retry_after=60.0)
