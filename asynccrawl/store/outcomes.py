"""What the store hands a source, and what it takes back."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from enum import IntEnum, StrEnum, auto
from typing import Literal, NamedTuple, Self

from msgspec import field

from asynccrawl.errors import NodeError, status_of
from asynccrawl.model import Permissions, Reason, State, Value
from asynccrawl.store.records import Capture, Record

Mode = Literal["full", "quick", "incremental", "discover", "extract", "only", "offline"]
TARGETED = ("extract", "only", "offline")
"""The modes that visit chosen nodes only."""
ROOT = ""
CONTAINERS = ("root", "sitemap", "folder")
"""The kinds of node that only list others."""
WAITING = "?"
"""The queue that the loop does not serve. Its nodes wait for a round to send them to another."""
ELSEWHERE = "elsewhere"
"""The queue of URLs on other sites, which are recorded and never requested."""
RECORDINGS = "recordings"
"""The queue of video and audio, whatever their host."""
MATCHES_EXCLUSION = "an exclusion matches it"
STRIKES = 3
"""The runs in a row after which a doubtful answer is believed: see doubts.py."""
CLOSED = "closed"
"""The doubt of a public page that asks for a login. Once that is believed, its text stays, but not its readers."""
IS_CLOSED = f"doubt IS NOT NULL AND doubt = '{CLOSED}' AND strikes >= {STRIKES}"


class Edge(IntEnum):
    LINK = 0
    """One step deeper, unless the source does not follow links."""
    CHILD = 1
    """One step deeper: an entry of a sitemap or listing."""
    ALIAS = 2
    """The same depth: a redirect, or a sitemap of the site."""
    MENTION = 3
    """Recorded, but not followed."""


class NodeRow(Value, frozen=True, gc=False):
    """A node as the store has it. schema.sql describes the fields."""

    id: int
    key: str
    url: str | None
    kind: str = "page"
    queue: str = ""
    depth: int = 1
    state: str = State.PENDING
    reason: str | None = None
    gone: int = 0
    listed: int = 0
    visited: int = 0
    checked: float | None = None
    version: str | None = None
    cursor: str | None = None
    payload: str | None = None
    doubt: str | None = None
    strikes: int = 0
    mime_type: str | None = None
    """Of its stored document; None if it has none."""
    parents: int = 0
    """In a custom source, how many list it."""
    pending: bool = False
    archived: str | None = None
    """The version of its archived body."""


class Children(Value, frozen=True, gc=False):
    """Links or listed items of one kind."""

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
    keeps_each: bool = False
    """Each parent's payload is kept, and not only the first one's."""

    def url(self, key: str) -> str | None:
        return self.urls[key] or (self.origin + key if self.origin else None)

    def only(self, keys: Iterable[str]) -> Self:
        return self.replace(urls={key: self.urls[key] for key in keys if key in self.urls})

    def mentioned(self, reason: Reason, detail: str) -> Self:
        """Return the same children, not to be followed."""
        return self.replace(edge=Edge.MENTION, reason=reason, detail=detail)


class Outlinks(Value, frozen=True, gc=False):
    """What a visit found out about other nodes. By default nothing: the stored links stay, and are followed."""

    children: Sequence[Children] = ()
    complete: bool = False
    """The children replace the stored ones, instead of adding to them."""
    follow_stored: bool = True
    cursor: str | None = None
    """More children are to come: visit the node again with this."""
    deleted: Sequence[str] = ()
    """Keys of nodes that the source says are gone."""
    moved: Sequence[str] = ()
    """Keys of nodes that have left their parents. `children` may say where they are now."""
    revisit: Sequence[str] = ()
    """Keys of nodes whose outcome in this generation has turned out to be premature."""


NO_LINKS = Outlinks(complete=True)
DEAD_END = Outlinks(follow_stored=False)


class Verdict(StrEnum):
    STORED = auto()
    NOT_MODIFIED = auto()
    UNCHECKED = auto()
    """Not requested, and taken to be as it was."""
    DISCOVERED = auto()
    """Read for its links only."""
    SKIPPED = auto()
    """Read, and gives no document. A stored one stays."""
    REFUSED = auto()
    """Not requested, because of a setting. A stored document stays."""
    UNAVAILABLE = auto()
    """Could not be read. A stored document stays."""
    GONE = auto()
    """There is evidence for deleting its document."""


_STATES = {
    Verdict.STORED: State.CRAWLED,
    Verdict.DISCOVERED: State.DISCOVERED,
    Verdict.UNAVAILABLE: State.FAILED,
    **dict.fromkeys((Verdict.SKIPPED, Verdict.REFUSED, Verdict.GONE), State.SKIPPED),
}


class Transformed(NamedTuple):
    """Digests of what a source's transforms were given, so that they run again only if that changes."""

    transforms: str
    content: bytes
    readers: bytes | None
    dropped: bool
    set_readers: bool


class Outcome(Value, frozen=True, gc=False):
    """What came of visiting one node."""

    verdict: Verdict
    reason: Reason | None = None
    detail: str = ""
    links: Outlinks = Outlinks()
    record: Record | None = None
    version: str | None = None
    """What lets the source tell, next time, that the node is unchanged."""
    url: str | None = None
    """Its new address, if it has one."""
    readers: Permissions | None = None
    """Narrower permissions for the stored document, where there is no new one."""
    doubt: str | None = None
    """Names an answer that is not believed yet: see doubts.py."""
    transformed: Transformed | None = None
    capture: Capture | None = None
    """For the archive."""
    status: int | None = None
    """Of the HTTP answer that made it fail."""

    @classmethod
    def of_error(cls, error: NodeError) -> Self:
        return cls(Verdict.UNAVAILABLE, error.reason, error.detail, status=status_of(error))

    @property
    def state(self) -> State | None:
        """None leaves the node's state as it is."""
        is_broken_link = self.verdict is Verdict.GONE and self.reason is Reason.HTTP_ERROR
        return State.FAILED if is_broken_link else _STATES.get(self.verdict)

    @property
    def wants_login(self) -> bool:
        return self.verdict is Verdict.UNAVAILABLE and (self.reason is Reason.LOGIN or self.status == 401)

    @property
    def is_refusal(self) -> bool:
        return self.wants_login or self.status == 403

    @property
    def was_read(self) -> bool:
        if self.verdict is Verdict.GONE:
            return self.reason not in (Reason.ROBOTS, Reason.EXCLUDED)
        return self.verdict not in (Verdict.UNCHECKED, Verdict.REFUSED, Verdict.UNAVAILABLE)


class Generation(Value, frozen=True):
    """One pass over a source, which may take several runs. Nodes record the last that reached them."""

    id: int
    run: int
    source: int
    name: str
    mode: Mode = "full"
    fresh_from: int = 0
    follow_links: bool = True
    queue: Callable[[str], str] = lambda key: ""
    ids: dict[str, int] = field(default_factory=dict)
    """Of nodes that were looked up lately, by key. Navigation repeats on every page."""

    @property
    def targeted(self) -> bool:
        return self.mode in TARGETED

    def follows(self, edge: int) -> bool:
        if edge == Edge.ALIAS:
            return True
        return not self.targeted and (edge == Edge.CHILD or (edge == Edge.LINK and self.follow_links))
