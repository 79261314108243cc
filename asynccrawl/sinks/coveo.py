"""A Push source at Coveo, with an item a document."""

import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING
from urllib.parse import quote

from asynccrawl.declaration import setting
from asynccrawl.errors import UsageError
from asynccrawl.model import digest
from asynccrawl.net import urls
from asynccrawl.net.secrets import Secret
from asynccrawl.net.settings import HttpSettings
from asynccrawl.sinks.coveo_identities import Identities, IdentityType
from asynccrawl.sinks.protocol import Connection, Destination

if TYPE_CHECKING:
    from asynccrawl.net.network import Network


@dataclass(frozen=True, kw_only=True)
class CoveoSink(Destination):
    """A Coveo Push source, with an item for each document."""

    organization: str
    source: str
    """The id of a Push source."""
    api_key: Secret | str
    url: str = "https://api.cloud.coveo.com"
    """Other regions have api-ca, api-eu, api-au or apihipaa for api."""
    provider: str | None = None
    """The source's security identity provider. Naming it says that the source enforces permissions."""
    members: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The identities in each group."""
    types: Mapping[str, IdentityType] = field(default_factory=dict)
    """The types of identities whose names do not tell."""
    emails: Mapping[str, str] = field(default_factory=dict)
    """The address with which each user signs in to search."""
    push_identities: bool = True
    """False if something else keeps the provider's identities."""
    timeout: float = setting(120.0, "time for one request", "SECONDS", above=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        urls.parse_typed(self.url)
        for name in ("organization", "source", "provider"):
            if (value := getattr(self, name)) is not None and not re.search(r"\w", value):
                raise UsageError(f"{value!r} is not the id of a Coveo {name}")
        if (self.members or self.emails) and not (self.provider and self.push_identities):
            raise UsageError("members and emails need a provider, and push_identities")

    def check(self) -> None:
        from asynccrawl.net.access import validate

        validate(self._http())

    def location(self) -> str:
        return digest(self._organization_url(), self.source, self._identities().fingerprint)

    @asynccontextmanager
    async def connect(self, network: "Network") -> AsyncIterator[Connection]:
        from asynccrawl.net.client import Client
        from asynccrawl.sinks.coveo_source import PushSource

        # The upload's address is signed, so its client has no key to give away.
        uploading = HttpSettings(timeout=self.timeout, retries=0, max_redirects=0)
        async with (
            Client(self._http(), home=self.url, network=network) as api,
            Client(uploading, home=self.url, network=network) as uploads,
            PushSource(api, uploads, self._organization_url(), self.source, self._identities(), self.retries) as source,
        ):
            source.target = self.location()
            yield source

    def _organization_url(self) -> str:
        return f"{urls.origin(urls.parse_typed(self.url))}/push/v1/organizations/{quote(self.organization, safe='')}"

    def _identities(self) -> Identities:
        return Identities(self.provider, self.push_identities, self.members, self.types, self.emails)

    def _http(self) -> HttpSettings:
        return HttpSettings(timeout=self.timeout, retries=0, max_redirects=0, bearer=self.api_key)
