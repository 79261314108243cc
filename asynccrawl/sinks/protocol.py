"""What a sink is given, and what a push gives back."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple, Protocol

from asynccrawl.declaration import Settings, setting
from asynccrawl.errors import CrawlError
from asynccrawl.model import Document, Permissions, Status, Value
from asynccrawl.store.sinks import Model

if TYPE_CHECKING:
    from asynccrawl.net.network import Network

Vectors = Callable[[Sequence[Document]], Awaitable[tuple[str, int, Sequence[Sequence[bytes | None]]] | None]]
"""Returns the model, its dimensions, and each document's paragraphs' little-endian float32s; None before training."""
SourceNames = Callable[[], Awaitable[Sequence[str]]]
"""Returns the sources of the database that is being pushed."""


class SinkError(CrawlError):
    """A sink cannot go on, and trying again at once would not help: bad credentials, say."""


class Batch(Value, frozen=True):
    """Changes to apply in any order, since no id comes twice. The same ones may come again."""

    documents: Sequence[Document] = ()
    """Each replaces all that the sink holds under its id."""
    deleted: Sequence[str] = ()
    """Ids to remove, which the sink may never have held."""
    model: Model | None = None
    """The embedding model, for a sink that takes vectors."""
    vectors: Mapping[tuple[str, str], Sequence[float]] = {}
    """By the ids of document and paragraph, for those that `model` has embedded."""


class Bookmark(NamedTuple):
    """What a push leaves in a sink, by which the next can tell that either side was restored from a backup."""

    sent: int = 0
    """The cursor up to which the sink has the changes."""
    end: int = 0
    mark: int = 0
    """These two are the `Position` of the log's end. The sink has no change past it."""


class Sink(Protocol):
    """Any object with this method can be pushed to.

    Three attributes are optional: `enforces_permissions` and `takes_vectors`, both false by default, and `target`,
    a string that names where the documents go. When that changes, everything is sent again.
    """

    async def send(self, batch: Batch) -> Mapping[str, str] | None:
        """Return once the batch is safe, with the reason for each id that was rejected. Raise if the sink is down."""


class Connection(ABC):
    """An open built-in sink. Opening it does the least that deleting needs, and `prepare` does the rest."""

    target: str
    enforces_permissions = False

    async def prepare(self, model: Model | None, sources: SourceNames, checkpoint: str) -> str:
        """Get ready for documents and the vectors of `model`. Return the `checkpoint` for the next push."""
        return ""

    async def finish(self, checkpoint: str) -> str:
        """Every change has been sent. Return the `checkpoint` anew."""
        return checkpoint

    async def holds_any(self, sources: Sequence[str]) -> bool:
        """Whether it has a document of one of these sources. False if it cannot tell."""
        return False

    async def bookmark(self, database: str) -> Bookmark:
        """Return what this database's pushes last left here."""
        return Bookmark()

    async def save_bookmark(self, database: str, place: Bookmark) -> None:
        """Keep it, if that is possible, where a backup of the documents would have it too."""
        return

    def objection(self, permissions: Permissions) -> str | None:
        """Say why the sink could not enforce these permissions, though it enforces others."""
        return None

    @abstractmethod
    async def send(self, batch: Batch) -> Mapping[str, str]: ...

    @abstractmethod
    async def written(self, sources: Sequence[str]) -> Sequence[str]:
        """Return the ids of these sources' documents in the sink, if it shows that asynccrawl wrote them."""


@dataclass(frozen=True, kw_only=True)
class Destination(Settings, ABC):
    """A built-in sink's settings."""

    include_restricted: bool = setting(False, "as if every push to it had --include-restricted")
    retries: int = setting(4, "further tries in an outage, after half a second and then twice as long each", least=0)

    @property
    def takes_vectors(self) -> bool:
        return False

    def check(self) -> None:
        """Raise whatever UsageError can be found without the network."""

    @abstractmethod
    def location(self) -> str | None:
        """Name the target as far as that needs no network and no secret.

        None stands for `Connection.target`, while a push keeps that from being read.
        """

    @abstractmethod
    def connect(self, network: "Network") -> AbstractAsyncContextManager[Connection]:
        """Reach the sink, and create its folder, table or index if that is missing."""


def location_of(sink: Sink | Destination) -> str | None:
    """If this is not what it was at the last push, the sink has none of the documents."""
    return sink.location() if isinstance(sink, Destination) else str(getattr(sink, "target", ""))


class Rejection(Value, frozen=True):
    """A document that a sink would not take, with its reason."""

    id: str
    url: str | None
    reason: str


class PushReport(Value, frozen=True, kw_only=True):
    """What a push to one sink did."""

    sink: str
    status: Status
    """Failed if the sink could not be used, which `error` explains, or if it rejected anything."""
    sent: int = 0
    """Documents, in this push."""
    deleted: int = 0
    withheld: int = 0
    """How many restricted documents the sink goes without, in all."""
    withheld_for: tuple[str, ...] = ()
    """The commonest reasons, if it is a sink that enforces permissions."""
    unembedded: int = 0
    """How many paragraphs it holds without a vector, though a model was trained."""
    rejected: tuple[Rejection, ...] = ()
    """Every push tries these again."""
    seconds: float = 0.0
    error: str | None = None
