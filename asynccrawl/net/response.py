"""An HTTP answer, read in full."""

from collections.abc import Mapping
from datetime import UTC, datetime
from email.message import Message
from email.utils import collapse_rfc2231_value, parsedate_to_datetime
from string import punctuation
from typing import Any, Self
from urllib.parse import quote

import msgspec

from asynccrawl.errors import HttpError, NodeError
from asynccrawl.model import Reason, Value
from asynccrawl.net import urls

_REDIRECTS = frozenset({301, 302, 303, 307, 308})


class Response(Value, frozen=True):
    """An HTTP answer, read in full."""

    url: str
    """The URL that answered, after any redirects."""
    status: int
    headers: Mapping[str, str]
    """Names are case-insensitive."""
    body: bytes
    is_gzipped: bool = False
    """The body has yet to be decompressed. Only a request with `keep_gzip` gets such an answer."""

    @property
    def ok(self) -> bool:
        """Whether the status is 2xx."""
        return 200 <= self.status < 300

    @property
    def location(self) -> str | None:
        """Where a redirect leads, if this is one and it leads anywhere."""
        if self.status not in _REDIRECTS or not (target := self.headers.get("Location")):
            return None
        return urls.join(self.url, quote(target, safe=punctuation, errors="surrogateescape"))

    @property
    def file_name(self) -> str | None:
        """The name that `Content-Disposition` gives a download."""
        if not (header := self.headers.get("Content-Disposition")):
            return None
        message = Message()
        message["Content-Disposition"] = header.encode(errors="replace").decode()
        # `filename*`, which can spell any name, comes last.
        names = [value for key, value in message.get_params([], "Content-Disposition") if key == "filename"]
        return collapse_rfc2231_value(names[-1]) if names else None

    @property
    def permanent(self) -> bool:
        return self.status in (301, 308)

    @property
    def retry_after(self) -> float | None:
        value = self.headers.get("Retry-After", "").strip()
        if value.replace(".", "", 1).isdecimal():
            return float(value)
        if not (until := _date(value)):
            return None
        # By the server's own clock if it tells us, since ours may differ.
        return max(0.0, (until - (_date(self.headers.get("Date", "")) or datetime.now(UTC))).total_seconds())

    def raise_for_status(self) -> Self:
        """Raise `HttpError` unless the status is 2xx."""
        if not self.ok:
            raise HttpError(self.status)
        return self

    def json(self) -> Any:
        """Return the body as parsed JSON, or raise `NodeError`."""
        try:
            return msgspec.json.decode(self.body.removeprefix(b"\xef\xbb\xbf"))
        except (msgspec.DecodeError, UnicodeError):
            raise NodeError(Reason.UNREADABLE, "the answer is not JSON") from None


def may_pass(status: int) -> bool:
    """Whether a status tells of the server's trouble, and so says nothing about what was asked for."""
    return status in (408, 429) or status >= 500


def _date(text: str) -> datetime | None:
    try:
        date = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return date if date.tzinfo else date.replace(tzinfo=UTC)
