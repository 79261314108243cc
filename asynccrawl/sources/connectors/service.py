"""What the connectors of web services share: an address, and requests to it that carry a token."""

import asyncio
import re
from base64 import b64encode
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, urlsplit

from asynccrawl.declaration import checked
from asynccrawl.errors import HttpError, NodeError, SourceError, UsageError
from asynccrawl.model import Listing, Reason
from asynccrawl.net import urls
from asynccrawl.net.response import Response
from asynccrawl.net.secrets import Secret, conceal, reveal
from asynccrawl.sources.connectors.bodies import without_guessing
from asynccrawl.sources.custom.settings import Connector

if TYPE_CHECKING:
    from asynccrawl.net.client import Client

LOOKUP_ERRORS = (NodeError, LookupError, TypeError)
"""An answer of an unforeseen shape says as little as none."""

Login = Callable[[], Awaitable[str]]
"""Returns the value of an Authorization header. It is called again when the service refuses that value."""

_CLOSED = re.compile(r"not permitted to use confluence|cannot access confluence", re.IGNORECASE)
"""How Confluence words a 403 that is meant."""


@dataclass(frozen=True)
class Service(Connector):
    url: str

    def __post_init__(self) -> None:
        self._set("url", self.root_of(urls.parse_typed(checked("url", str, self.url))))  # first, as it gives the name
        super().__post_init__()
        self._set("extraction", without_guessing(self.extraction))

    def root_of(self, url: str) -> str:
        """Return the service's address, given what a person may have copied from a browser."""
        return urls.origin(url) + urlsplit(url).path.rstrip("/")

    def default_name(self) -> str:
        return f"{self.type}:{self.url.partition('://')[2]}"

    def _as_names(self, setting: str) -> None:
        names = getattr(self, setting)
        if not all(name.strip() for name in names):
            raise UsageError(f"{setting} cannot hold an empty name")
        self._set(setting, tuple(dict.fromkeys(name.strip() for name in names)))


class Api:
    """Takes paths and never URLs, so that nothing a service answers can send its token elsewhere."""

    def __init__(self, http: "Client", root: str, login: Login | None) -> None:
        self._http = http
        self._root = root
        self._login = login
        self._authorization: str | None = None
        self._renewing = asyncio.Lock()

    async def json(self, path: str, params: Mapping[str, Any] | None = None) -> Any:
        return _answered(await self.get(path, params), path).json()

    async def get(self, path: str, params: Mapping[str, Any] | None = None) -> Response:
        url = f"{self._root}/{path.lstrip('/')}"
        if not self._login:
            return await self._http.get(url, params=params)
        refused = None
        for _ in range(2):
            async with self._renewing:
                if self._authorization == refused:  # or another request has renewed it meanwhile
                    self._authorization = await self._login()
            if (authorization := self._authorization) is None or authorization == refused:
                break
            response = await self._http.get(url, params=params, headers={"Authorization": authorization})
            if response.status != 401:
                return response
            if (origin := urls.origin(response.url)) != urls.origin(url):
                raise HttpError(401, f"after a redirect to {origin}, which is sent no credentials")
            refused = authorization
        cause = "they are wrong, have expired or lack a scope"
        raise SourceError(f"{urls.host(url)} refused the credentials (HTTP 401): {cause}")


def _answered(response: Response, path: str = "") -> Response:
    """Raise for an error, in the service's own words, or for a redirect to a page that is not the API's."""
    if not response.ok:
        message = re.search(rb'"message":\s*"([^"]{1,200})"', response.body)
        raise HttpError(response.status, message[1].decode(errors="replace") if message else "")
    if response.body.lstrip().startswith(b"<") and not urlsplit(response.url).path.endswith(path):
        raise NodeError(Reason.LOGIN, "it redirects to a web page")
    return response


async def ended(listing: Listing, confirm_login: Callable[[], Awaitable[None]]) -> Listing:
    """A last page counts as complete only if the account is still signed in. What it shows holds either way."""
    if listing.next_cursor is None:
        try:
            await confirm_login()
        except NodeError:
            return listing.replace(partial=True)
    return listing


def is_closed_to_visitors(error: Exception) -> bool:
    """Whether an anonymous request was turned away for good. A bare 403 may be a firewall or a rate limit."""
    if isinstance(error, HttpError):
        return error.status in (401, 404) or (error.status == 403 and bool(_CLOSED.search(error.detail)))
    return isinstance(error, NodeError) and error.reason is Reason.LOGIN


def is_refusal(error: Exception) -> bool:
    """Whether the account may not see what it asked for. Services answer the same for what does not exist."""
    return isinstance(error, HttpError) and error.status in (403, 404, 410) and "rate limit" not in error.detail.lower()


def cause_of(error: Exception) -> str:
    return error.detail if isinstance(error, NodeError) else "the answer has an unknown form"


def segment(text: object) -> str:
    """Return an id as one part of a path."""
    return quote(str(text), safe="")


def fixed_login(user: str | None, token: Secret | str) -> Login:
    """Basic authentication if there is a user, and otherwise a bearer token."""

    async def login() -> str:
        value = reveal(token).strip()
        if user:
            return _authorization("Basic", b64encode(f"{user}:{value}".encode()).decode())
        return _authorization("Bearer", value)

    return login


def issued(response: Response) -> str:
    """Return the Authorization value for the answer of an OAuth token endpoint."""
    answer = response.json() if response.body.lstrip().startswith(b"{") else {}
    if not response.ok or not isinstance(token := answer.get("access_token"), str):
        cause = answer.get("error_description") or answer.get("error") or f"HTTP {response.status}"
        raise SourceError(f"{urls.host(response.url)} issued no token: {cause}")
    return _authorization("Bearer", token)


def _authorization(scheme: str, token: str) -> str:
    conceal(token)
    if not (token.isascii() and token.isprintable()):
        raise SourceError("a token cannot hold a line break or a character outside ASCII")
    return f"{scheme} {token}"
