"""Who may use the console, and what a browser may do with its answers.

The token is the first part of every path. A cookie would not do: browsers send it to every port of a host.
"""

import secrets
from dataclasses import dataclass, field

from aiohttp import web
from aiohttp.typedefs import Handler

from asynccrawl.net.listening import as_address, is_everywhere

_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_POLICY = (
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self'",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    # With no policy to make one, no string can ever be assigned as markup.
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
)
_HEADERS = {
    "Content-Security-Policy": "; ".join(_POLICY),
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "X-DNS-Prefetch-Control": "off",
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    host: str
    """The name or address that the console listens on."""
    token: str = field(default_factory=lambda: secrets.token_hex(16), repr=False)

    @web.middleware
    async def admit(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        if not self._answers_to(request):
            raise web.HTTPForbidden(text="The console does not answer to this host name. Name it with --host.")
        if _is_foreign(request):
            raise web.HTTPForbidden(text="The console takes no requests from other sites.")
        offered = request.path.removeprefix("/").partition("/")[0]
        if not (offered.isascii() and secrets.compare_digest(offered, self.token)):
            raise web.HTTPForbidden(text="Open the whole address that 'asynccrawl serve' printed: it is new each time.")
        return await handler(request)

    def _answers_to(self, request: web.Request) -> bool:
        """Any other name may be a stranger's, pointed at this machine. The port is free, for the sake of tunnels."""
        host = request.headers.get("Host", "").lower()
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        return name in (*_LOOPBACK, self.host.lower()) or (is_everywhere(self.host) and as_address(name) is not None)


async def confine(_: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _is_foreign(request: web.Request) -> bool:
    """Another site may link to the console, as a terminal in a browser does, and nothing more."""
    headers = request.headers
    if "Origin" in headers and headers["Origin"].partition("://")[2] != headers["Host"]:
        return True
    is_link = request.method == "GET" and headers.get("Sec-Fetch-Dest") == "document"
    return headers.get("Sec-Fetch-Site") in ("cross-site", "same-site") and not is_link
