"""How a source talks to its servers."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

from asynccrawl.declaration import EXTRACTION, SCOPE, Settings, setting
from asynccrawl.errors import UsageError
from asynccrawl.net.secrets import Secret

_TOKEN = re.compile(r"[!#$%&'*+\-.^_`|~0-9A-Za-z]+")
_PLAIN_HEADERS = frozenset({"accept", "accept-language", "cache-control", "dnt", "from", "referer", "user-agent"})

_request = partial(setting, group="requests")
_credential = partial(setting, group="credentials", affects=SCOPE | EXTRACTION)  # an answer depends on who asks
_limit = partial(setting, group="item limits", affects=SCOPE)


def is_plain_header(header: str, value: object = None) -> bool:
    return header.lower() in _PLAIN_HEADERS


def _is_only_an_address(key: str, proxy: str) -> bool:
    return bool(re.fullmatch(r"(\w+://)?(\[[^@]*\]|[^:@]*)(:\d+)?(/[^@]*)?", proxy))


@dataclass(frozen=True, kw_only=True)
class HttpSettings(Settings):
    credential_names: ClassVar[tuple[str, ...]] = ("basic_auth", "bearer", "cookies")
    """The settings that are credentials whatever they hold, unlike `headers`."""

    throttle: float = _request(0.0, "the least gap between requests to a site", "SECONDS", least=0, label="Throttle")
    concurrency: int = _request(8, "the most requests to a host at once", least=1, label="Concurrency")
    timeout: float = _request(30.0, "time for a whole request, body included", "SECONDS", above=0)
    retries: int = _request(3, "further tries of a request that fails", least=0)
    patience: float = _request(20.0, "time to wait for a host that stops answering", "SECONDS", least=0)
    max_retry_after: float = _request(600.0, "the longest pause that a host may ask for", "SECONDS", least=0)
    max_bytes: int = _limit(20_000_000, "the largest body, after decompression", "SIZE", least=1)
    max_redirects: int = _limit(10, "the most redirects in a row", least=0)
    user_agent: str = _request("asynccrawl/0.1", "the User-Agent header", affects=SCOPE)
    headers: Mapping[str, Secret | str] = _credential(
        dict, "headers to send", "'NAME: SECRET'", flag="--header", plain=is_plain_header
    )
    cookies: Mapping[str, Secret | str] = _credential(dict, "cookies to send", "NAME=SECRET", flag="--cookie")
    basic_auth: Secret | str | None = _credential(None, "`user:password`", "SECRET")
    bearer: Secret | str | None = _credential(None, "a bearer token", "SECRET")
    proxy: Secret | str | None = _request(
        None, "in place of what HTTP_PROXY, HTTPS_PROXY and NO_PROXY say", "URL", plain=_is_only_an_address
    )
    ca_file: str | None = _request(None, "certificates to trust besides the system's", "FILE")
    public_only: bool = _request(False, "refuse private addresses and local files, even as the start", affects=SCOPE)

    def __post_init__(self) -> None:
        super().__post_init__()
        if not all(map(_TOKEN.fullmatch, (*self.headers, *self.cookies))):
            raise UsageError("a header's or cookie's name cannot be empty or hold spaces or punctuation")
        self._set("headers", dict(self.headers))  # or the caller could add a credential later

    @property
    def has_credentials(self) -> bool:
        return any(getattr(self, each) for each in self.credential_names) or not all(map(is_plain_header, self.headers))
