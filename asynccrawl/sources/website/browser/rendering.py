"""What came of running a page's scripts."""

from collections.abc import Mapping, Sequence
from typing import Self

from asynccrawl.errors import HttpError, NodeError
from asynccrawl.model import Reason, Value, digest
from asynccrawl.net import urls
from asynccrawl.net.response import Response


class Rendering(Response, frozen=True, kw_only=True):
    """The answer that a server would have given had it made the page itself. A page that leaves is a 302."""

    address: str = ""
    """What the address bar shows in the end, since a script can change that without leaving."""
    faults: Mapping[str, NodeError] = {}
    """By URL, the scripts and data that the page asked for and did not get."""
    denied: frozenset[str] = frozenset()
    """The URLs of the data that was answered as a stranger's request may be: refused, missing or redirected."""

    @property
    def needs_login(self) -> bool:
        return any(_status(fault) == 401 for fault in self.faults.values())


class Faults(Value, frozen=True):
    """The requests of a rendered page that failed. It is false if none of them is a cause for concern."""

    outages: dict[str, NodeError]
    """By URL, those of the site's own servers. A 401 is none: it is how an app learns that nobody is signed in."""
    novel: dict[str, NodeError]
    """Of the rest, those that did not fail last time. A dead tracker is dead every time."""
    marks: list[str]
    """Hashes of the rest, for next time."""
    was_shell: bool
    all: dict[str, NodeError]
    refusal: tuple[Reason, str] | None
    """The cause, if one of the novel ones is a 401 or 403 of the site's own servers."""

    @classmethod
    def of(cls, rendering: Rendering, usual: Sequence[str], *, was_shell: bool) -> Self:
        site = urls.site(urls.host(rendering.url))
        faults = {url.partition("?")[0]: fault for url, fault in rendering.faults.items()}
        own = {url: fault for url, fault in faults.items() if urls.site(urls.host(url)) == site}
        outages = {url: fault for url, fault in own.items() if _may_pass(fault)}
        rest = {digest(url)[:8]: url for url in faults if url not in outages}
        novel = {url: faults[url] for mark, url in rest.items() if mark not in usual}
        refusals = (
            (reason, f"it needs {url}: {fault.detail}")
            for status, reason in ((403, Reason.HTTP_ERROR), (401, Reason.LOGIN))
            for url, fault in novel.items()
            if url in own and _status(fault) == status
        )
        return cls(outages, novel, sorted(rest)[:100], was_shell, faults, next(refusals, None))

    def __bool__(self) -> bool:
        return bool(self.outages or self.novel)

    @property
    def cause(self) -> tuple[Reason, str]:
        return self.cause_at(next(iter(self.outages or self.novel)))

    def cause_at(self, url: str) -> tuple[Reason, str]:
        return self.all[url].reason, f"it needs {url}: {self.all[url].detail}"


def _may_pass(fault: NodeError) -> bool:
    if isinstance(fault, HttpError):
        return fault.status in (408, 429) or fault.status >= 500
    return fault.reason is not Reason.SOFT_404


def _status(fault: NodeError) -> int | None:
    return fault.status if isinstance(fault, HttpError) else None
