"""What the store hands a source, and what it takes back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import Literal, NamedTuple, Self

import msgspec

from asynccrawl.model import Reason, State
from asynccrawl.store.records import Record

Mode = Literal["full", "quick", "incremental", "discover", "extract", "only"]
ROOT = ""
CONTAINERS = ("root", "sitemap", "folder")
"""The kinds of node that only list others."""


class Edge(IntEnum):
    LINK = 0
    """One step deeper, unless the source does not follow links."""
    CHILD = 1
    """One step deeper: an entry of a sitemap or listing."""
    ALIAS = 2
    """The same depth: a redirect, or a sitemap of the site."""
    MENTION = 3
    """Recorded, but no route."""


class Known(msgspec.Struct, frozen=True, gc=False):
    """A node as the store has it."""

    id: int
    key: str
    url: str | None
    kind: str
    lane: str
    depth: int
    state: str
    reason: str | None = None
    listed: int = 0
    visited: int = 0
    checked: float | None = None
    version: str | None = None
    cursor: str | None = None
    payload: str | None = None
    mime_type: str | None = None
    """Of its stored document; None if it has none."""


class Children(msgspec.Struct, frozen=True, gc=False):
    edge: Edge
    kind: str
    urls: Mapping[str, str | None]
    """By key."""
    payloads: Mapping[str, str] | None = None
    parent: int | None = None
    """The node that they belong under, if not the one visited."""
    reason: Reason | None = None
    """Why a mention is not followed."""
    detail: str = ""
    origin: str = ""
    """Where `urls` has None, the URL is this and the key. That spares a string for each link."""

    def url(self, key: str) -> str | None:
        return self.urls[key] or (self.origin + key if self.origin else None)

    def only(self, keys: Iterable[str]) -> Self:
        return msgspec.structs.replace(self, urls={key: self.urls[key] for key in keys if key in self.urls})

    def mentioned(self, reason: Reason, detail: str) -> Self:
        """Return the same children, not to be followed."""
        return msgspec.structs.replace(self, edge=Edge.MENTION, reason=reason, detail=detail)


class Original(NamedTuple):
    """What a source's transforms were given."""

    transforms: str
    dropped: bool
    body: bytes


class Visit(msgspec.Struct, frozen=True, gc=False):
    """What came of visiting one node. By default: it is as it was."""

    state: State | None = None
    reason: Reason | None = None
    detail: str = ""
    url: str | None = None
    record: Record | None = None
    original: Original | None = None
    version: str | None = None
    gone: bool = False
    """Evidence for deleting its document."""
    children: Sequence[Children] | None = None
    """None keeps the stored ones."""
    partial: bool = False
    """The children given add to the stored ones."""
    follow: bool = True
    """Whether the walk goes on to stored children that are kept."""
    cursor: str | None = None
    """More children are to come: visit the node again with this."""
    deleted: Sequence[str] = ()
    """Keys of other nodes that are known to be gone."""
    moved: Sequence[str] = ()
    """Keys of other nodes that have left their parents. `children` may say where they are now."""
    read: bool = True
    """False if the node was passed over rather than looked at."""

    @classmethod
    def refusal(cls, reason: Reason, detail: str = "", *, gone: bool = False) -> Self:
        """The node was not requested, and the walk does not go through it."""
        return cls(state=State.SKIPPED, reason=reason, detail=detail, gone=gone, follow=False, read=False)

    @classmethod
    def failure(cls, reason: Reason, detail: str) -> Self:
        """The node could not be read. Its document stays, and its stored children are checked directly."""
        return cls(state=State.FAILED, reason=reason, detail=detail, read=False)

    def replace(self, **fields: object) -> Self:
        return msgspec.structs.replace(self, **fields)


@dataclass(frozen=True)
class Sweep:
    """One walk over a source, as one of its runs sees it."""

    id: int
    run: int
    source: int
    name: str
    mode: Mode = "full"
    fresh_from: int = 0
    follow_links: bool = True
    lane: Callable[[str], str] = lambda key: ""

    @property
    def targeted(self) -> bool:
        """Whether it visits chosen nodes only."""
        return self.mode in ("extract", "only")

    def follows(self, edge: int) -> bool:
        if edge == Edge.ALIAS:
            return True
        return not self.targeted and (edge == Edge.CHILD or (edge == Edge.LINK and self.follow_links))
