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
    pass


class UsageError(CrawlError, ValueError):
    pass


class MissingExtra(UsageError):
    def __init__(self, extra: str, feature: str) -> None:
        super().__init__(f"{feature} needs the '{extra}' extra: in the asynccrawl folder, pip install '.[{extra}]'")

    def __reduce__(self) -> tuple[Any, ...]:
        return UsageError, self.args


class StoreError(CrawlError):
    pass


class SourceBusy(StoreError):
    pass


class SourceError(CrawlError):
    pass


class NodeError(CrawlError):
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
    def __init__(self, status: int, detail: str = "") -> None:
        super().__init__(Reason.HTTP_ERROR, f"HTTP {status} {detail}".strip())
        self.status = status


class RetryLater(NodeError):
    """Raise it in a source's callable to be called again after `seconds`."""

    def __init__(self, seconds: float, detail: str = "the source kept asking for a retry") -> None:
        super().__init__(Reason.SOURCE_ERROR, detail)
        self.seconds = seconds
