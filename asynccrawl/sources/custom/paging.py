"""Following a listing's cursors, so that it resumes where it stopped and always comes to an end."""

import json
from dataclasses import dataclass, field

from asynccrawl.errors import NodeError
from asynccrawl.model import Listing, Reason, digest
from asynccrawl.net.secrets import redact
from asynccrawl.store.outcomes import NodeRow

_IDLE_PAGES = 1000


@dataclass
class Paging:
    """One parent's listing, between its pages."""

    cursor: str | None = None
    partial: bool = False
    """Whether any page so far has said that it was."""
    _seen: set[str] = field(default_factory=set)
    _idle: int = 0

    @classmethod
    def resumed(cls, node: NodeRow) -> "Paging":
        return cls(*json.loads(node.cursor)) if node.cursor else cls()

    def turn(self, listing: Listing) -> str | None:
        """Move past a page. Return what the store should keep until the next, or None if it was the last."""
        self.partial = self.partial or bool(listing.partial)
        if not listing.next_cursor:  # many services end with an empty one
            return None
        cursor = digest("cursor", listing.next_cursor)
        if cursor in self._seen or listing.next_cursor == self.cursor:
            raise NodeError(Reason.SOURCE_ERROR, "its listing repeats a cursor")
        page = digest("page", *listing.deleted, *(each.id for each in listing.nodes))
        self._idle = self._idle + 1 if page in self._seen else 0
        if self._idle >= _IDLE_PAGES:
            raise NodeError(Reason.SOURCE_ERROR, f"its listing went on for {_IDLE_PAGES:,} pages with nothing new")
        self._seen |= {cursor, page}
        self.cursor = listing.next_cursor
        # A link to the next page may carry the token. Such a listing resumes from its start instead.
        return json.dumps([self.cursor if redact(self.cursor) == self.cursor else None, self.partial])
