"""TLS: what is offered to servers, and why a certificate was refused."""

import ssl
from concurrent.futures import Future, ThreadPoolExecutor
from functools import lru_cache

from asynccrawl.errors import UsageError

# Python's own, and after them the TLS 1.2 suites that Chromium still offers. The level bounds certificates' keys too.
_CIPHERS = (
    "@SECLEVEL=2:ECDHE+AESGCM:ECDHE+CHACHA20:ECDHE+AES+SHA384:ECDHE+AES+SHA256:DHE+AESGCM:DHE+AES+SHA256:!aNULL:!aDSS:!AESCCM"
    ":!PSK:ECDHE+AES+SHA1:AES128-GCM-SHA256:AES256-GCM-SHA384:AES128-SHA:AES256-SHA"
)
_LEGACY_SERVER_CONNECT = 0x4  # which the ssl module names only from Python 3.12
_UNKNOWN_ISSUER = (2, 20, 21)  # OpenSSL's X509_V_ERR codes
_SELF_SIGNED = (18, 19)


@lru_cache(maxsize=16)
def context(extra_certificates: str | None, *, dhe: bool) -> Future[ssl.SSLContext]:
    """Reading the system's certificates takes a tenth of a second, so it is done once, and in a thread."""
    thread = ThreadPoolExecutor(1, "asynccrawl-tls")
    made = thread.submit(_context, extra_certificates, dhe)
    thread.shutdown(wait=False)
    return made


def _context(extra_certificates: str | None, dhe: bool) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.set_ciphers(_CIPHERS if dhe else f"{_CIPHERS}:!DHE")
    # A server that predates secure renegotiation does no harm so long as there is no renegotiating.
    context.options |= _LEGACY_SERVER_CONNECT | ssl.OP_NO_RENEGOTIATION
    context.set_alpn_protocols(["http/1.1"])
    if extra_certificates:
        context.load_verify_locations(cadata=extra_certificates)
    return context


def read_certificates(ca_file: str | None) -> str | None:
    if not ca_file:
        return None
    try:
        with open(ca_file, encoding="ascii", errors="ignore") as file:  # noqa: PTH123
            context(certificates := file.read() or "none", dhe=True).result()
    except OSError as error:
        cause = "it holds no PEM certificate" if isinstance(error, ssl.SSLError) else error.strerror
        raise UsageError(f"cannot use {ca_file}: {cause}") from None
    return certificates


def explain(error: Exception) -> str:
    code, cause = getattr(error, "verify_code", 0), getattr(error, "verify_message", "")
    if code in _UNKNOWN_ISSUER:
        cause = (
            "its issuer is unknown. Either the server leaves out an intermediate certificate, which browsers fetch for"
            " themselves, or the authority is private: give that certificate with --ca-file"
        )
    elif code in _SELF_SIGNED:
        cause += "; to trust it, give it with --ca-file"
    return f"the certificate is not trusted: {cause}"
