"""What searching and training give back."""

from typing import Any, Literal

from asynccrawl.errors import CrawlError
from asynccrawl.model import Value

Mode = Literal["auto", "keywords", "vectors", "hybrid"]


class EmbeddingError(CrawlError):
    """A model gave no usable vectors. Those that it gave before are kept."""


class Span(Value, frozen=True):
    """A stretch of a hit's passage, as plain text that whoever shows it must escape."""

    text: str
    match: bool = False
    """Whether it is one of the query's words."""


class Hit(Value, frozen=True, kw_only=True):
    """A paragraph that answers a query."""

    url: str | None
    title: str
    headings: tuple[str, ...]
    text: str
    score: float
    """From 0 to 1. It orders the hits of one query, and says nothing across queries."""
    link: str | None
    """The URL with the paragraph's anchor, page or time. None unless it is an http, https or file URL."""
    passage: tuple[Span, ...]
    """The part of the text that best shows the query's words, on one line."""
    source: str
    document_id: str
    paragraph_id: str
    page: int | None
    sheet: str | None
    start: float | None
    mime_type: str
    language: str | None
    metadata: dict[str, Any]

    @property
    def path(self) -> tuple[str, ...]:
        """The headings above it, after the document's title unless the first heading stands for that."""
        return heading_path(self.title, self.headings)


class Hits(list[Hit]):
    """A list of `Hit`, the best first."""

    mode: Mode = "keywords"
    """How they were ranked, which is never "auto"."""
    fallback: str | None = None
    """Why the vectors went unused, if there are any and the mode was "auto"."""

    @classmethod
    def __get_pydantic_core_schema__(cls, _: object, handler: Any) -> Any:
        return handler.generate_schema(list[Hit])


def heading_path(title: str, headings: tuple[str, ...]) -> tuple[str, ...]:
    """Return the headings, after the title unless the first of them stands for it."""
    return headings if not title or (headings and headings[0] in title) else (title, *headings)


class Skipped(Value, frozen=True):
    """A paragraph that the model refused. Keywords still find it, and every training tries it again."""

    url: str | None
    path: tuple[str, ...]
    paragraph_id: str
    reason: str


class Training(Value, frozen=True, kw_only=True):
    """What `train` has done, so far or in all."""

    model: str
    paragraphs: int
    """How many there are in the database."""
    total: int
    """How many distinct texts had no vector at the start."""
    embedded: int = 0
    dimensions: int | None = None
    pruned: int = 0
    """How many vectors `prune` dropped."""
    skipped: tuple[Skipped, ...] = ()
    """The paragraphs that the model refused, each with `url`, `path`, `paragraph_id` and `reason`."""
    seconds: float = 0.0
    finished: float | None = None
    """When it ended, unless it is still going or broke off."""
