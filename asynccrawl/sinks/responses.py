"""What an HTTP sink's answer means for the push. None of it is ever a document's fault."""

from asynccrawl.errors import HttpError, RetryLater
from asynccrawl.net.response import Response, may_pass
from asynccrawl.sinks.protocol import SinkError


def accepted(response: Response, service: str) -> Response:
    """Return a successful response. Otherwise raise: SinkError, unless the trouble may pass."""
    if response.ok:
        return response
    detail = f"from {service}: {' '.join(response.body.decode(errors='replace').split())[:300]}".rstrip(": ")
    if may_pass(response.status):
        if response.retry_after is not None:
            raise RetryLater(response.retry_after, f"HTTP {response.status} {detail}")
        raise HttpError(response.status, detail)
    advice = " (check the credentials, and what they may do)" if response.status in (401, 403) else ""
    raise SinkError(f"HTTP {response.status} {detail}{advice}")
