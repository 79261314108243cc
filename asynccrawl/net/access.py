"""Reading and checking what a source needs to get in: headers, tokens and a proxy."""

from base64 import b64encode

from yarl import URL

from asynccrawl.errors import UsageError
from asynccrawl.net import tls
from asynccrawl.net.secrets import conceal, reveal
from asynccrawl.net.settings import HttpSettings


def credential_headers(settings: HttpSettings) -> dict[str, str]:
    """Read the secrets that a source sends. Raises UsageError if one is missing or malformed."""
    headers = {name: reveal(value) for name, value in settings.headers.items()}
    if settings.cookies:
        headers["Cookie"] = "; ".join(f"{name}={reveal(value)}" for name, value in settings.cookies.items())
    if settings.bearer:
        headers["Authorization"] = f"Bearer {reveal(settings.bearer).strip()}"
    if settings.basic_auth:
        if ":" not in (pair := reveal(settings.basic_auth)):
            raise UsageError("basic authentication takes user:password")
        conceal(encoded := b64encode(pair.encode()).decode())
        headers["Authorization"] = f"Basic {encoded}"
    return {name: header_value(value) for name, value in headers.items()}


def validate(settings: HttpSettings) -> None:
    """Raise now whatever UsageError the first request would."""
    credential_headers(settings)
    header_value(settings.user_agent)
    tls.read_certificates(settings.ca_file)
    if settings.proxy:
        proxy_url(reveal(settings.proxy))


def header_value(value: str) -> str:
    if not value.replace("\t", " ").isprintable():
        raise UsageError("a header, cookie or token cannot hold a line break or control character")
    return value


def proxy_url(address: str) -> URL:
    if "@" in address:
        conceal(address)
    try:
        proxy = URL(address if "://" in address else f"http://{address}")
    except ValueError:
        proxy = URL()
    if proxy.scheme not in ("http", "https") or not proxy.host:
        raise UsageError("a proxy is written http://host:port or https://host:port")
    return proxy
