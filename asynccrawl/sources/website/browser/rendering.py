"""What came of running a page's scripts."""

from collections.abc import Mapping, Sequence
from typing import Self

from asynccrawl.errors import HttpError, NodeError, status_of
from asynccrawl.model import Reason, Value, digest
from asynccrawl.net import urls
from asynccrawl.net.response import Response, may_pass


class Rendering(Response, frozen=True, kw_only=True):
    """The answer that a server would have given had it made the page itself. A page that leaves is a 302."""

    address: str = ""
    """What the address bar shows in the end, since a script can change that without leaving."""
    faults: Mapping[str, NodeError] = {}
    """By URL, the scripts and data that the page asked for and did not get."""
    denied: frozenset[str] = frozenset()
    """The URLs of the data that was answered as a stranger's request may be: refused, missing or redirected."""

    def was_answered(self, *statuses: int) -> bool:
        """Whether any of its requests failed with one of these."""
        return any(status_of(fault) in statuses for fault in self.faults.values())


class Faults(Value, frozen=True):
    """The requests of a rendered page that failed. It is false if none of them is a cause for concern."""

    outages: dict[str, NodeError]
    """By URL, those of the site's own servers. A 401 is none: it is how an app learns that nobody is signed in."""
    novel: dict[str, NodeError]
    """Those that did not fail last time. A dead tracker is dead every time."""
    marks: list[str]
    """Hashes of them all, for next time."""
    was_shell: bool
    all: dict[str, NodeError]
    refused: dict[str, int]
    """By whole URL, those of the novel that the site's own servers answered with 401 or 403."""
    lost_code: list[str]
    """The site's own scripts that are missing, as after a deployment."""

    @classmethod
    def of(cls, rendering: Rendering, usual: Sequence[str], *, was_shell: bool) -> Self:
        site = urls.site(urls.host(rendering.url))
        faults = {_plain(url): fault for url, fault in rendering.faults.items()}
        marks = {digest(url)[:8]: url for url in faults}
        novel = {url: faults[url] for mark, url in marks.items() if mark not in usual}
        own = {url: fault for url, fault in rendering.faults.items() if urls.site(urls.host(url)) == site}
        outages = {_plain(url): fault for url, fault in own.items() if _is_outage(fault)}
        statuses = {url: status_of(fault) or 0 for url, fault in own.items() if _plain(url) in novel}
        refused = {url: status for url, status in statuses.items() if status in (401, 403)}
        lost = [url for url, fault in own.items() if status_of(fault) in (404, 410) or fault.reason is Reason.STAND_IN]
        return cls(outages, novel, sorted(marks)[:100], was_shell, faults, refused, lost)

    def __bool__(self) -> bool:
        return bool(self.outages or self.novel)

    @property
    def has_new_outage(self) -> bool:
        return not self.novel.keys().isdisjoint(self.outages)

    @property
    def cause(self) -> tuple[Reason, str]:
        return self.cause_at(min(self.outages or self.novel, key=lambda url: url not in self.novel))

    def cause_at(self, url: str) -> tuple[Reason, str]:
        fault = self.all[url := _plain(url)]
        return fault.reason, f"it needs {url}: {fault.detail}"


def _plain(url: str) -> str:
    return url.partition("?")[0]


def _is_outage(fault: NodeError) -> bool:
    if isinstance(fault, HttpError):
        return may_pass(fault.status)
    return fault.reason is not Reason.STAND_IN
