"""Every error that asynccrawl raises on purpose.

CrawlError
├── UsageError      bad settings or input; nothing was requested (exit 2)
│   └── MissingExtra
├── StoreError      the database cannot be used now (exit 1)
│   └── SourceBusy
├── SourceError     a whole source cannot go on (exit 1)
└── NodeError       one node cannot be read, for a `Reason`; the crawl goes on
    ├── HttpError
    └── RetryLater
"""

import traceback
from typing import Any

from asynccrawl.model import Reason


class CrawlError(Exception):
    """The base of every error that asynccrawl raises on purpose."""


class UsageError(CrawlError, ValueError):
    """A setting or argument is wrong. Nothing was requested."""


class MissingExtra(UsageError):
    """A feature needs an extra that is not installed."""

    def __init__(self, extra: str, feature: str) -> None:
        super().__init__(f"{feature} needs the '{extra}' extra: in the asynccrawl folder, pip install '.[{extra}]'")

    def __reduce__(self) -> tuple[Any, ...]:
        return UsageError, self.args


class StoreError(CrawlError):
    """The database cannot be used now, as when the disk is full. What was committed before is kept."""


class SourceBusy(StoreError):
    """Another run, in this process or another, is crawling the source."""


class SourceError(CrawlError):
    """Raise it in a source's function to fail the whole run of that source. Nothing is deleted."""


class NodeError(CrawlError):
    """One page or file cannot be read. It has a `reason`, and a `detail` in words. A crawl goes on without it."""

    def __init__(self, reason: Reason, detail: str, trace: str = "") -> None:
        super().__init__(detail)
        self.reason = reason
        self.detail = detail
        self.trace = trace
        """Of a fault in asynccrawl: its traceback, as text so that it can leave a worker."""

    @staticmethod
    def internal(error: Exception) -> "NodeError":
        trace = "".join(traceback.format_exception(error))
        return NodeError(Reason.INTERNAL_ERROR, f"{type(error).__name__}: {error}", trace)

    def __reduce__(self) -> tuple[Any, ...]:
        return NodeError, (self.reason, self.detail, self.trace)


class HttpError(NodeError):
    """An answer was not a success. It has the HTTP `status`."""

    def __init__(self, status: int, detail: str = "") -> None:
        super().__init__(Reason.HTTP_ERROR, f"HTTP {status} {detail}".strip())
        self.status = status


class RetryLater(NodeError):
    """Raise it in a source's function or a sink's `send`, to be called again after `seconds`."""

    def __init__(self, seconds: float, detail: str = "the source kept asking for a retry") -> None:
        super().__init__(Reason.SOURCE_ERROR, detail)
        self.seconds = seconds


def status_of(error: NodeError) -> int | None:
    return error.status if isinstance(error, HttpError) else None
