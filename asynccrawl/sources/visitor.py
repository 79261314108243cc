"""The seam between the engine and a source: a visitor knows how to visit one node, and the engine does the rest."""

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import AsyncExitStack
from typing import Any, NamedTuple, Protocol, TypeVar

from asynccrawl.model import Document, Value
from asynccrawl.net.client import Client
from asynccrawl.sources.settings import Controls
from asynccrawl.store import documents, graph
from asynccrawl.store.database import Connection, Store
from asynccrawl.store.outcomes import Generation, Mode, NodeRow, Outcome
from asynccrawl.store.sources import StoredSource
from asynccrawl.store.tally import Tally

T = TypeVar("T")


class Runner(Protocol):
    """Runs a job away from the event loop, perhaps on another machine.

    The function must be importable, and all that passes picklable. A file that it reads must be a `Path` argument.
    A runner may have a `backlog`: the number of jobs that keeps it busy.
    """

    async def run(self, function: Callable[..., T], *args: Any, deadline: float) -> T: ...


class Round(NamedTuple):
    has_sent: bool = False
    """Some nodes that were waiting are now pending."""
    published: Sequence[int] = ()


class Context(Value, frozen=True):
    """What the engine hands a visitor for one run."""

    http: Client
    runner: Runner
    controls: Controls
    store: Store
    source: StoredSource
    """Changes to its `state` are saved with the next commit."""
    warn: Callable[[str], None]
    resources: AsyncExitStack
    """Closed when the run ends."""

    async def recall(self, keys: Iterable[str]) -> dict[str, NodeRow]:
        return await self.store.read(graph.recall, self.source.id, list(keys))

    async def document(self, node: NodeRow) -> Document | None:
        return await self.store.read(documents.load, node.id) if node.mime_type else None


class Visitor(ABC):
    follow_links = True
    rechecks_orphans = False
    """Whether to visit a node that nothing leads to any more, and keep its document if that fails."""
    lists_all = False
    """Whether its root names every node, so that one which is missing there has certainly gone."""
    coverage = ""
    """Once it is open, a digest of whatever besides its settings decides which nodes it covers."""
    unread_folder: str | None = None
    """A folder that could not be listed, and to which any missing node may have moved."""
    replays = False
    """Whether what an abandoned generation has just read may be taken from the store instead of visited again."""

    def __init__(self, context: Context) -> None:
        self.context = context

    @property
    def mode(self) -> Mode:
        controls = self.context.controls
        if controls.only:
            return "only"
        return "extract" if controls.discovered else "full" if controls.extract else "discover"

    @property
    def lists_first(self) -> bool:
        """Whether to finish depth 0, where sitemaps and lists of changes are, before going deeper."""
        return False

    @property
    def problem(self) -> str | None:
        """Why the run has failed as a whole, though it went on. Such a run deletes nothing."""
        return None

    @abstractmethod
    async def open(self) -> None:
        """Get ready, or raise SourceError."""

    @abstractmethod
    def screen(self, node: NodeRow) -> Outcome | None:
        """Refuse a node that can be refused without any request."""

    @abstractmethod
    async def visit(self, node: NodeRow) -> Outcome:
        """May raise NodeError to fail the node, or SourceError to end the run."""

    @abstractmethod
    async def locate(self, address: str) -> tuple[str, str | None]:
        """Return the key and URL of the node that a person means, or raise UsageError."""

    def queue(self, key: str) -> str:
        """Name the queue that a node waits in, so that a slow host holds up no other. Called off the loop."""
        return ""

    def concurrency(self, queue: str) -> int:
        """How many nodes of a queue to visit at once."""
        return self.context.http.settings.concurrency

    def next_round(
        self, db: Connection, generation: Generation, screen: Callable[[NodeRow], Outcome | None], tally: Tally
    ) -> Round:
        """With nothing else pending, choose among the nodes that `queue` made wait. Called in a transaction."""
        return Round()

    async def amendments(self) -> AsyncIterator[list[tuple[NodeRow, Outcome]]]:
        """After the loop, yield corrections to documents that it passed by, or read before it knew better."""
        yield []

    def finished(self) -> str | None:  # noqa: B027 - most visitors have nothing to do
        """Called when a generation has covered everything. May return why the run should still count as failed."""
