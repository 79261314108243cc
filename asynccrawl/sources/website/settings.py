"""A website as a source."""

from collections.abc import Callable, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import ClassVar, Literal
from urllib.parse import unquote

from asynccrawl.declaration import EXTRACTION, SCOPE, not_blank, setting
from asynccrawl.errors import UsageError
from asynccrawl.model import Permissions
from asynccrawl.net import urls
from asynccrawl.sources.settings import Source
from asynccrawl.sources.website.browser.settings import Browser
from asynccrawl.sources.website.login.settings import Login
from asynccrawl.sources.website.media.settings import Transcription
from asynccrawl.sources.website.site import Site, check_parameter

_scope = partial(setting, group="scope", affects=SCOPE)
_limit = partial(setting, group="crawl limits", least=1, affects=SCOPE)


@dataclass(frozen=True)
class Website(Source):
    """The pages and files of a site, found from `url` by its links and sitemaps."""

    type: ClassVar[str] = "website"
    credential_names: ClassVar[tuple[str, ...]] = (*Source.credential_names, "login")

    url: str
    _: KW_ONLY
    sitemaps: bool = _scope(True, "read sitemaps", label="Read sitemaps")
    follow_links: bool = _scope(True, "follow links", label="Follow links")
    documents: bool = _scope(
        True, "read linked PDFs, Office files and the like", affects=EXTRACTION, label="Read PDF and Office files"
    )
    subdomains: bool = _scope(False, "take in the site's subdomains", label="Include subdomains")
    subtree: bool = _scope(False, "stay under the start URL's folder", label="Stay under the start folder")
    url_filter: Callable[[str], bool] | None = setting(None, "exclude the URLs that it is false for", affects=SCOPE)
    archive: bool = _scope(False, "keep bodies as received, to extract them again or export them", affects=EXTRACTION)
    ignore_parameters: Sequence[str] = _scope(
        (),
        "remove this query parameter from every link",
        "NAME",
        affects=SCOPE | EXTRACTION,
        check=check_parameter,
        flag="--ignore-parameter",
        label="Ignore parameters",
    )
    keep_families: Sequence[str] = _scope(
        (),
        "fetch and publish a family of URLs even if it brings nothing new",
        "GLOB",
        flag="--keep-family",
        label="Keep families of URLs",
    )
    template: bool = setting(
        True, "keep the text that most pages share around their body only once", affects=EXTRACTION, group="extraction"
    )
    keep_text: Sequence[str] = setting(
        (), "leave on every page the template's text that contains this", "TEXT", check=not_blank, group="extraction"
    )
    render: Literal["auto", "always", "never"] = setting(
        "auto", "when to run a page's scripts", affects=EXTRACTION, group="browser", label="Render in a browser"
    )
    browser: Browser = setting(Browser, "how pages are rendered")
    login: Login | None = setting(None, "how to sign in")
    media: bool = _scope(False, "turn the site's own video and audio into text", group="browser")
    transcription: Transcription = setting(Transcription, "how recordings become text")
    ignore_robots: bool = setting(
        False,
        "for a site's owner: disregard robots.txt, noindex and nofollow",
        affects=SCOPE | EXTRACTION,
        group="requests",
    )
    ignore_noindex: bool = setting(
        False, "keep pages that say noindex", affects=EXTRACTION, group="requests", label="Keep pages marked noindex"
    )
    max_sitemap_bytes: int = _limit(50_000_000, "the largest sitemap", "SIZE")
    max_url_length: int = _limit(2048, "the most characters in a URL")
    max_query_parameters: int = _limit(30, "the most query parameters in a URL")

    def __post_init__(self) -> None:
        super().__post_init__()
        self._resolve_urls()

    def _resolve_urls(self) -> None:
        self._set("url", urls.parse_typed(self.url))
        if self.archive and self.transforms:
            raise UsageError("a source with transforms cannot archive: the bodies would hold what they take out")
        if self.login and (given := self.login.url):
            url = urls.join(self.url, given) if given.startswith(("/", "#", "?")) else given
            self._set("login", replace(self.login, url=urls.parse_typed(url or given)))

    @property
    def audience(self) -> Permissions:
        return self.permissions(None)  # no page names its readers

    def default_name(self) -> str:
        site = Site(urls.origin(url := urls.parse_typed(self.url)))
        name = site.host + site.locate(url)[0].rstrip("/")
        return readable if (readable := unquote(name)).isprintable() else name
