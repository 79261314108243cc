"""Sources that are a hierarchy behind two async functions."""

from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, ClassVar

from asynccrawl.model import Content, Listing, Node
from asynccrawl.sources.settings import Source

if TYPE_CHECKING:
    from asynccrawl.net.client import Client

Extracted = Content | bytes | str | list[dict[str, Any]]
Discover = Callable[[Node, str | None], Awaitable[Listing]]
Extract = Callable[[Node], Awaitable[Extracted]]
Changes = Callable[[str, str | None], Awaitable[Listing]]


@dataclass(frozen=True)
class Hierarchy:
    """An open connection to a source."""

    discover: Discover
    """Returns one page of one parent's children."""
    extract: Extract
    """Returns a node's content: `Content`, bytes, a string or a list of records."""
    changes: Changes | None = None
    """Given the last run's checkpoint and a cursor, returns one page of what changed or was deleted since."""
    is_hidden: Callable[[Node], Awaitable[bool]] | None = None
    """Whether the service withholds a node that it no longer lists. If so, nobody may read it until it is deleted."""


@dataclass(frozen=True, kw_only=True)
class Connector(Source):
    """The base of a source with settings of its own. Subclass it as a frozen dataclass, whose fields they are."""

    def __init_subclass__(cls) -> None:
        # Never inherited, or a database would remember a subclass as the built-in connector that it extends.
        cls.type = vars(cls).get("type", cls.__name__)

    @property
    def call_gap(self) -> float:
        """The least seconds between calls. A connector needs none, as the HTTP client throttles its requests."""
        return 0.0

    @property
    def effective_include(self) -> Sequence[str]:
        """The rules of `include`, and any that they imply."""
        return self.include

    @abstractmethod
    def connect(self, http: "Client") -> AbstractAsyncContextManager[Hierarchy]:
        """Authenticate on entry, raising SourceError if that fails, and let go on exit."""


@dataclass(frozen=True)
class CustomSource(Connector):
    """A hierarchy behind two async functions: `discover` lists a node's children, and `extract` gives its content."""

    type: ClassVar[str] = "custom"

    name: str = ""
    _: KW_ONLY
    discover: Discover
    extract: Extract
    changes: Changes | None = None
    open: Callable[["Client"], Awaitable[object]] | None = None
    """Called first, with the run's HTTP client."""
    close: Callable[[], Awaitable[object]] | None = None

    @property
    def call_gap(self) -> float:
        return self.throttle  # the functions may reach their service by any means

    @asynccontextmanager
    async def connect(self, http: "Client") -> AsyncIterator[Hierarchy]:
        if self.open:
            await self.open(http)
        try:
            yield Hierarchy(self.discover, self.extract, self.changes)
        finally:
            if self.close:
                await self.close()
