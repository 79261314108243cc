"""A Push source at Coveo, with an item a document."""

import re
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, ClassVar

from asynccrawl.declaration import setting
from asynccrawl.errors import UsageError
from asynccrawl.net import urls
from asynccrawl.net.secrets import Secret
from asynccrawl.net.settings import HttpSettings
from asynccrawl.sinks.protocol import Connection, Destination, Model

if TYPE_CHECKING:
    from asynccrawl.net.network import Network


@dataclass(frozen=True, kw_only=True)
class CoveoSink(Destination):
    type: ClassVar[str] = "coveo"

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
    push_identities: bool = True
    """False if something else keeps the provider's identities."""
    timeout: float = setting(120.0, "time for one request", "SECONDS", above=0)

    def __post_init__(self) -> None:
        super().__post_init__()
        urls.parse_typed(self.url)
        for name in ("organization", "source", "provider"):
            if (value := getattr(self, name)) is not None and not re.search(r"\w", value):
                raise UsageError(f"{value!r} is not the id of a Coveo {name}")
        if self.members and not (self.provider and self.push_identities):
            raise UsageError("members need a provider, and push_identities")

    def check(self) -> None:
        from asynccrawl.net.access import validate

        validate(self._http())

    @asynccontextmanager
    async def connect(self, network: "Network", model: Model | None) -> AsyncIterator[Connection]:
        from asynccrawl.net.client import Client
        from asynccrawl.sinks.coveo_source import PushSource

        # The upload's address is signed, so its client has no key to give away.
        uploading = HttpSettings(timeout=self.timeout, retries=0, max_redirects=0)
        async with (
            Client(self._http(), home=self.url, network=network) as api,
            Client(uploading, home=self.url, network=network) as uploads,
            PushSource(self, api, uploads) as source,
        ):
            yield source

    def _http(self) -> HttpSettings:
        return HttpSettings(timeout=self.timeout, retries=0, max_redirects=0, bearer=self.api_key)
