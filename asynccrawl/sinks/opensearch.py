"""An OpenSearch or Elasticsearch index with a row a paragraph, fed through the bulk API."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from asynccrawl.declaration import setting
from asynccrawl.errors import UsageError
from asynccrawl.model import digest
from asynccrawl.net import urls
from asynccrawl.net.secrets import Secret, reveal
from asynccrawl.net.settings import HttpSettings
from asynccrawl.sinks.protocol import Connection, Destination

if TYPE_CHECKING:
    from asynccrawl.net.network import Network

# The servers' own rule. It also keeps out the commas and wildcards that would address other indexes.
_INDEX_NAME = re.compile(r'[^-_+.\\/*?"<>|\s,#:][^\\/*?"<>|\s,#:]*')


@dataclass(frozen=True, kw_only=True)
class OpenSearchSink(Destination):
    """An index of OpenSearch or Elasticsearch, with an entry for each paragraph."""

    url: str
    index: str = "paragraphs"
    basic_auth: Secret | str | None = None
    """`user:password`."""
    api_key: Secret | str | None = None
    """Elasticsearch's, in its encoded form."""
    ca_file: Path | None = None
    vectors: bool = True
    timeout: float = setting(120.0, "time for one request", "SECONDS", above=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        urls.parse_typed(self.url)
        if not _INDEX_NAME.fullmatch(self.index) or self.index != self.index.lower() or len(self.index.encode()) > 255:
            raise UsageError(
                f"{self.index!r} cannot name an index: use lower case, start with a letter or digit, "
                'and leave out spaces and \\ / * ? " < > | , # :'
            )
        if self.basic_auth and self.api_key:
            raise UsageError("give basic_auth or api_key, not both")

    @property
    def takes_vectors(self) -> bool:
        return self.vectors

    def check(self) -> None:
        from asynccrawl.net.access import validate

        validate(self._http())

    def location(self) -> str:
        return digest(urls.parse_typed(self.url), self.index)

    @asynccontextmanager
    async def connect(self, network: "Network") -> AsyncIterator[Connection]:
        from asynccrawl.net.client import Client
        from asynccrawl.sinks.opensearch_index import Index

        async with Client(self._http(), home=self.url, network=network) as http:
            index = Index(http, urls.parse_typed(self.url).rstrip("/"), self.index)
            await index.open()
            yield index

    def _http(self) -> HttpSettings:
        return HttpSettings(
            timeout=self.timeout,
            retries=0,  # the delivery retries
            max_redirects=0,
            basic_auth=self.basic_auth,
            headers={"Authorization": f"ApiKey {reveal(self.api_key).strip()}"} if self.api_key else {},
            ca_file=str(self.ca_file) if self.ca_file else None,
        )
