"""A list of URLs as a source: a website with no start, no bounds and no links."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field
from pathlib import Path
from typing import Any, ClassVar

from asynccrawl.errors import UsageError
from asynccrawl.net.urls import origin, parse_typed
from asynccrawl.sources.lists.files import read_file
from asynccrawl.sources.settings import Source
from asynccrawl.sources.website.settings import Website


@dataclass(frozen=True)
class UrlList(Website):
    """Pages on any hosts. With neither `urls` nor `file`, it is the list that was last crawled under this name."""

    type: ClassVar[str] = "urls"

    urls: Sequence[str] | None = field(default=None, repr=False, compare=False)
    _: KW_ONLY
    file: Path | None = None
    """Read on every run that is not given `urls`."""
    url: str = ""
    """The origin that credentials go to. By default the list's own, if it has only one."""

    depth: int | None = field(default=None, init=False)
    sitemaps: bool = field(default=False, init=False)
    follow_links: bool = field(default=False, init=False)
    subdomains: bool = field(default=False, init=False)
    subtree: bool = field(default=False, init=False)

    def __post_init__(self) -> None:
        Source.__post_init__(self)
        if self.urls is not None:
            self._set("urls", tuple(map(parse_typed, self.urls)))
        if self.url or self.has_credentials:
            self._set("url", self.url or self._only_origin())
            self._resolve_urls()

    def default_name(self) -> str:
        return self.file.name if self.file else "urls"

    @property
    def home(self) -> str | None:
        return self.url or None

    def remembered(self) -> dict[str, Any]:
        """Without the URLs, which the store has as nodes."""
        return {name: value for name, value in super().remembered().items() if name != "urls"}

    def _only_origin(self) -> str:
        listed = read_file(self.file) if self.urls is None and self.file else self.urls or ()
        if len(origins := sorted(set(map(origin, listed)))) == 1:
            return origins[0]
        raise UsageError(
            "credentials go to one origin only"
            + (f", and the list has both {origins[0]} and {origins[1]}" if origins else "")
            + ": give them with a list of that origin's URLs alone"
        )
