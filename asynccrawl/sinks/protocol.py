"""What a sink is given, and what a push gives back."""

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, fields
from typing import TYPE_CHECKING, ClassVar, Protocol

from asynccrawl.declaration import Settings, setting
from asynccrawl.errors import CrawlError
from asynccrawl.model import Document, Status, Value
from asynccrawl.net.secrets import Secret

if TYPE_CHECKING:
    from asynccrawl.net.network import Network

Vectors = Callable[[Sequence[Document]], Awaitable[tuple[str, int, Sequence[Sequence[bytes | None]]] | None]]
"""Returns the model, its dimensions, and each document's paragraphs' little-endian float32s; None before training."""


class SinkError(CrawlError):
    """A sink cannot go on, and trying again at once would not help: bad credentials, say."""


class Model(Value, frozen=True):
    name: str
    dimensions: int


class Batch(Value, frozen=True):
    """Changes to apply in any order, since no id comes twice. The same ones may come again."""

    documents: Sequence[Document] = ()
    """Each replaces all that the sink holds under its id."""
    deleted: Sequence[str] = ()
    """Ids to remove, which the sink may never have held."""
    model: Model | None = None
    vectors: Mapping[tuple[str, str], Sequence[float]] = {}
    """By the ids of document and paragraph, for those that `model` has embedded."""


class Sink(Protocol):
    """Three attributes are optional: `enforces_permissions` and `takes_vectors`, both false by default, and `target`,
    a string that names where the documents go. When that changes, everything is sent again."""

    async def send(self, batch: Batch) -> Mapping[str, str] | None:
        """Return once the batch is safe, with the reason for each id that was rejected. Raise if the sink is down."""


class Connection(ABC):
    """An open built-in sink, which can also drop what the store has never heard of."""

    target: str
    enforces_permissions = False

    @abstractmethod
    async def send(self, batch: Batch) -> Mapping[str, str]: ...

    async def begin_reset(self) -> str:
        """Return what `end_reset` will need, which may be called by a later run."""
        return ""

    @abstractmethod
    async def end_reset(self, mark: str, sources: Sequence[str]) -> Sequence[str]:
        """Everything was sent. Drop what is older than `mark`, or return the ids held of these sources."""


@dataclass(frozen=True, kw_only=True)
class Destination(Settings, ABC):
    """A built-in sink's settings."""

    type: ClassVar[str]

    include_restricted: bool = setting(False, "as if every push to it had --include-restricted")
    retries: int = setting(4, "further tries in an outage, after half a second and then twice as long each", least=0)

    @property
    def takes_vectors(self) -> bool:
        return False

    def check(self) -> None:
        """Raise whatever UsageError can be found without the network."""
        for each in fields(self):
            if isinstance(value := getattr(self, each.name), Secret):
                value.reveal()

    @abstractmethod
    def connect(self, network: "Network", model: Model | None) -> AbstractAsyncContextManager[Connection]:
        """Reach the sink, and create what it lacks to hold documents and the vectors of `model`."""


class Rejection(Value, frozen=True):
    id: str
    url: str | None
    reason: str


class PushReport(Value, frozen=True, kw_only=True):
    sink: str
    status: Status
    """Incomplete if anything is rejected, and failed if the sink could not be used."""
    sent: int = 0
    deleted: int = 0
    withheld: int = 0
    """How many restricted documents the sink goes without, in all."""
    unembedded: int = 0
    """How many paragraphs it holds without a vector, though a model was trained."""
    rejected: tuple[Rejection, ...] = ()
    """Every push tries these again."""
    seconds: float = 0.0
    error: str | None = None
