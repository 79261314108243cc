"""Which columns of which table make a document."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from asynccrawl.declaration import Settings
from asynccrawl.errors import UsageError


@dataclass(frozen=True)
class Table(Settings):
    """A table, view or query, and the columns that make a document of each row. No other column is read."""

    name: str
    """`table` or `schema.table`. With a query, any name."""
    _: KW_ONLY
    text: Sequence[str]
    key: Sequence[str] = ("id",)
    """Together unique, and never null."""
    query: str | None = None
    format: Literal["text", "html", "markdown"] = "text"
    title: str | None = None
    url: str | None = None
    version: str | None = None
    """Changes whenever the text does. Without it, every run reads the text to compare it."""
    allow: str | None = None
    """Lists who may read the row: an array, a JSON array, or names between commas."""
    deny: str | None = None
    metadata: Sequence[str] = ()

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.text and self.key):
            raise UsageError(f"table {self.name!r} needs a key column and a text column")
        if not all(name.strip() for name in (self.name, *self.columns(with_text=True))):
            raise UsageError("the names of a table and its columns cannot be empty")
        if self.deny and not self.allow:
            raise UsageError(f"table {self.name!r} has a deny column, and needs an allow column too")

    def columns(self, *, with_text: bool) -> list[str]:
        optional = (each for each in (self.title, self.url, self.version, self.allow, self.deny) if each is not None)
        return list(dict.fromkeys((*self.key, *optional, *self.metadata, *(self.text if with_text else ()))))
