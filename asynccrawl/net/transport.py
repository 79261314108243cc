"""One request on the wire: credentials, proxy, address guard, deadline and size limit. No retries, no redirects."""

import asyncio
import os
import re
import ssl
from collections.abc import Awaitable, Callable, Mapping, Sequence
from functools import cached_property
from time import monotonic
from types import SimpleNamespace
from urllib.request import getproxies, proxy_bypass

import aiohttp
from yarl import URL

from asynccrawl.errors import NodeError
from asynccrawl.model import Reason, Value
from asynccrawl.net import codings, tls, urls
from asynccrawl.net.access import credential_headers, header_value, proxy_url
from asynccrawl.net.cookies import Jar
from asynccrawl.net.guard import Guard
from asynccrawl.net.network import Network
from asynccrawl.net.response import Response
from asynccrawl.net.secrets import reveal
from asynccrawl.net.settings import HttpSettings
from asynccrawl.net.sockets import Connector, is_exhaustion

_HEADER_BYTES = 128 * 1024
_ERROR_BODY_BYTES = 256 * 1024
_DECODE_ON_LOOP_BYTES = 64 * 1024
_KEPT_GZIP_BYTES = 4 * 1024


class Request(Value, frozen=True):
    url: str
    method: str = "GET"
    headers: Mapping[str, str] = {}
    body: bytes | None = None
    max_bytes: int | None = None
    timeout: float | None = None
    truncate: bool = False
    """Keep the first `max_bytes` of a larger body, instead of failing."""
    into: Callable[[bytes], Awaitable[object]] | None = None
    """Takes a successful body piece by piece, instead of it being held in memory."""
    keep_gzip: bool = False
    """Leave a large gzipped body to the worker that parses it, which spares the loop and the pipe."""


class TlsError(NodeError):
    """A certificate that no retry will mend."""


class Transport:
    def __init__(self, settings: HttpSettings, network: Network, home: str | None) -> None:
        self._settings = settings
        self._home = home
        self._credentials, self._is_private = credential_headers(settings), settings.has_credentials
        self._proxy = reveal(settings.proxy) if settings.proxy else None
        self._proxies: dict[str, URL | None] = {}
        if self._proxy:
            proxy_url(self._proxy)
        self._certificates = tls.read_certificates(settings.ca_file)
        self._weak_dhe: set[str] = set()  # origins that would choose DHE, with too small a key
        self._sockets = network.sockets
        self._user_agent = header_value(settings.user_agent)
        self.guard = Guard(network.resolver, settings.public_only)
        self.cookies = Jar()
        self._lender: Transport | None = None

    def borrow(self, lender: "Transport") -> None:
        """Use another's connections, and so its guard. Cookies and credentials stay apart."""
        self._lender, self.guard = lender, lender.guard
        self._proxies, self._weak_dhe = lender._proxies, lender._weak_dhe

    @cached_property
    def _connector(self) -> aiohttp.TCPConnector:
        return Connector(self._sockets, resolver=self.guard, ttl_dns_cache=300)

    @cached_property
    def _system_proxies(self) -> dict[str, str]:
        return getproxies()

    @cached_property
    def _session(self) -> aiohttp.ClientSession:
        return self._new_session()

    @cached_property
    def _traced_session(self) -> aiohttp.ClientSession:
        """Tracing adds a tenth to the cost of a request, so only those that need it pay."""
        trace = aiohttp.TraceConfig()
        trace.on_request_headers_sent.append(_report_sent)
        trace.on_request_redirect.append(_refuse_redirect)
        return self._new_session(trace)

    def _new_session(self, *traces: aiohttp.TraceConfig) -> aiohttp.ClientSession:
        return aiohttp.ClientSession(
            connector=(self._lender or self)._connector,
            connector_owner=False,
            cookie_jar=self.cookies,
            headers={"User-Agent": self._user_agent, "Accept-Encoding": codings.OFFERED},
            timeout=aiohttp.ClientTimeout(total=None),
            trace_configs=list(traces),
            auto_decompress=False,
            max_line_size=_HEADER_BYTES,
            max_field_size=_HEADER_BYTES,
            max_headers=1024,
        )

    async def close(self) -> None:
        for name in ("_session", "_traced_session", "_connector"):
            if name in vars(self):
                await vars(self)[name].close()

    def credentials_for(self, url: str) -> Mapping[str, str]:
        is_withheld = self._is_private and self._home and not urls.shares_credentials(self._home, url)
        return {} if is_withheld else self._credentials

    def proxy_for(self, url: str) -> URL | None:
        if (origin := urls.origin(url)) not in self._proxies:
            address = self._proxy
            if not address and (variables := self._system_proxies).keys() - {"no"} and not proxy_bypass(urls.host(url)):
                address = variables.get(url.partition(":")[0]) or variables.get("all")
            self._proxies[origin] = proxy = proxy_url(address) if address else None
            if proxy:
                self.guard.proxies.add(proxy.host or "")
        return self._proxies[origin]

    async def send(self, request: Request, on_sent: Callable[[], None] | None) -> Response:
        seconds = request.timeout or self._settings.timeout
        waiting_since = monotonic()
        while True:
            offers_dhe = not self._weak_dhe or urls.origin(request.url) not in self._weak_dhe
            try:
                async with asyncio.timeout(seconds):
                    response = await self._exchange(request, on_sent)
                self._sockets.last_answer = monotonic()
                return response
            except TimeoutError:
                raise NodeError(Reason.TIMEOUT, f"no full answer in {seconds:g} s") from None
            except aiohttp.ClientConnectorCertificateError as error:
                raise TlsError(Reason.NETWORK_ERROR, tls.explain(error.certificate_error)) from None
            except aiohttp.ClientConnectorError as error:
                if is_exhaustion(error.os_error):
                    await self._sockets.wait_for_files(waiting_since, seconds)
                elif getattr(error.os_error, "reason", None) == "DH_KEY_TOO_SMALL" and offers_dhe:
                    self._weak_dhe.add(urls.origin(request.url))
                else:
                    raise NodeError(Reason.NETWORK_ERROR, _explain(error)) from None
            except (aiohttp.ClientError, UnicodeError) as error:  # the resolver's, for an impossible name
                raise NodeError(Reason.NETWORK_ERROR, _explain(error)) from None

    async def websocket(
        self, url: str, headers: Mapping[str, str], protocols: Sequence[str]
    ) -> aiohttp.ClientWebSocketResponse:
        """Open a WebSocket to an http(s) URL. Raises NodeError or aiohttp's own errors."""
        return await self._traced_session.ws_connect(
            URL(url, encoded=True),
            headers={**self.credentials_for(url), **headers},
            protocols=protocols,
            proxy=(proxy := await self._vet(url)),
            ssl=await self._tls_for(url, proxy),
            max_msg_size=self._settings.max_bytes,
        )

    async def _tls_for(self, url: str, proxy: URL | None) -> ssl.SSLContext | bool:
        if not (url.startswith("https:") or (proxy and proxy.scheme == "https")):
            return True
        context = tls.context(self._certificates, dhe=urls.origin(url) not in self._weak_dhe)
        return context.result() if context.done() else await asyncio.shield(asyncio.wrap_future(context))

    async def _vet(self, url: str) -> URL | None:
        """Apply the address guard where the resolver will not be asked. Return the proxy to go through."""
        if proxy := self.proxy_for(url):
            await self.guard.check(urls.hostname(url))
        else:
            self.guard.check_literal(urls.hostname(url))
        return proxy

    async def _exchange(self, request: Request, on_sent: Callable[[], None] | None) -> Response:
        url = request.url.partition("#")[0]
        proxy = await self._vet(url)
        async with (self._traced_session if on_sent else self._session).request(
            request.method,
            URL(url, encoded=True),  # or yarl would respell the query
            headers={**self.credentials_for(url), **request.headers},
            data=request.body,
            allow_redirects=False,
            proxy=proxy,
            ssl=await self._tls_for(url, proxy),
            trace_request_ctx={"on_sent": on_sent},
        ) as answer:
            body, coding = await self._read(answer, request), answer.headers.get("Content-Encoding")
        is_gzipped = request.keep_gzip and answer.status == 200 and coding == "gzip" and len(body) > _KEPT_GZIP_BYTES
        if body and coding and not is_gzipped:
            body = await self._decode(body, coding, request, failed=answer.status >= 300)
        return Response(request.url, answer.status, answer.headers, body, is_gzipped=is_gzipped)

    async def _read(self, answer: aiohttp.ClientResponse, request: Request) -> bytes:
        if answer.status == 304:
            return b""
        failed = answer.status >= 300
        limit, truncate = self._limit(request, failed), failed or request.truncate
        if not truncate and (answer.content_length or 0) > limit:
            raise codings.too_large(limit)
        chunks, size = [], 0
        while size <= limit and (chunk := await answer.content.readany()):
            size += len(chunk)
            if request.into and not failed:
                await request.into(chunk)
            else:
                chunks.append(chunk)
        if size > limit and not truncate:
            raise codings.too_large(limit)
        return b"".join(chunks)[:limit]

    async def _decode(self, body: bytes, coding: str, request: Request, *, failed: bool) -> bytes:
        limit = self._limit(request, failed)
        job = body, coding, self._settings.max_bytes if failed or request.truncate else limit
        try:
            body = (
                await asyncio.to_thread(codings.decode, *job)
                if len(body) > _DECODE_ON_LOOP_BYTES
                else codings.decode(*job)
            )
        except NodeError:
            if not failed:
                raise
            return b""  # the status says enough
        return body[:limit]

    def _limit(self, request: Request, failed: bool) -> int:
        return _ERROR_BODY_BYTES if failed else request.max_bytes or self._settings.max_bytes


def _explain(error: Exception) -> str:
    """Name the cause without the URL, so that failures group and no secret is quoted."""
    match error:
        case aiohttp.ClientConnectorDNSError():
            return f"cannot resolve {error.host}"
        case aiohttp.ClientSSLError():
            cause = (getattr(error.os_error, "reason", None) or "no cause given").lower().replace("_", " ")
            return f"the TLS handshake failed ({cause})"
        case aiohttp.ClientProxyConnectionError():
            return "cannot connect to the proxy"
        case aiohttp.ClientHttpProxyError():
            return f"the proxy answered {error.status}"
        case aiohttp.ClientOSError() if error.errno:
            return os.strerror(error.errno).lower()
        case aiohttp.ClientPayloadError():
            return "the answer was cut short"
        case aiohttp.ClientResponseError():  # aiohttp calls this a 400, though the server never said so
            return _explain_malformed(error.message)
        case aiohttp.InvalidURL() | UnicodeError():
            return "the URL cannot be requested"
    return "the connection failed"


def _explain_malformed(message: str) -> str:
    """The parser quotes the whole line, whose value may be a secret."""
    if not re.search(r"header|Content-Length|Transfer-Encoding", rule := message.partition(":")[0], re.IGNORECASE):
        return "the answer is not valid HTTP"
    name = re.search(r"\n +b'([^:'=]{1,40}):", message)
    return (
        f"the answer has a malformed header{f', {name[1]!r}' if name else ''} ({rule[:80]}),"
        " which browsers may overlook: correct it on the server, or use a --proxy that does"
    )


async def _report_sent(_session: aiohttp.ClientSession, context: SimpleNamespace, _parameters: object) -> None:
    if context.trace_request_ctx:
        asyncio.get_running_loop().call_soon(context.trace_request_ctx["on_sent"])  # the write itself comes next


async def _refuse_redirect(_session: aiohttp.ClientSession, _context: SimpleNamespace, _parameters: object) -> None:
    """aiohttp follows a WebSocket's redirects by itself, which would take it past the guard."""
    raise NodeError(Reason.NETWORK_ERROR, "a WebSocket may not redirect")
