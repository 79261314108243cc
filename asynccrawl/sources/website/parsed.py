"""What a worker is told about a page, and the facts that it reports."""

from collections.abc import Collection, Sequence

from asynccrawl.extraction.settings import Extraction
from asynccrawl.extraction.template.outline import Outline
from asynccrawl.model import Document, Permissions, Reason, Value, document_id
from asynccrawl.sources.website.series import Series
from asynccrawl.sources.website.site import Site
from asynccrawl.sources.website.soft_errors import StockAnswer
from asynccrawl.store.outcomes import Children, Edge
from asynccrawl.store.records import Record, pack

BRIEF = 500  # characters: no error, notice or challenge says more


class PageOptions(Value, frozen=True):
    """What is the same for all of a source's pages."""

    source: str
    site: Site
    extraction: Extraction
    permissions: Permissions
    extract: bool = True
    extract_files: bool = True
    selectors: Sequence[str] = ()
    """To look for, because they are not yet known to match anything."""
    outlines: bool = False

    def record(
        self,
        key: str,
        document: Document,
        canonical: str | None = None,
        text: str | None = None,
        outline: Outline | None = None,
    ) -> Record:
        identity = {"id": document_id(self.source, key), "source": self.source, "permissions": self.permissions}
        return pack(document.replace(**identity), canonical, text, outline)


class Page(Value, frozen=True):
    key: str
    url: str
    body: bytes
    content_type: str | None
    stock: StockAnswer | None = None
    address: str | None = None
    """Of a rendered page: the URL that its links are relative to."""
    name: str | None = None
    """Of a download: the file name that the server gives it."""
    shared: Collection[int] = ()
    """This and the next are the site's template: see `Trim`."""
    spared: Collection[int] = ()
    inflate_to: int = 0
    """Of a body that is still gzipped: the most bytes that it may hold."""


class Parsed(Value, frozen=True):
    mime_type: str | None
    record: Record | None = None
    error: tuple[Reason, str] | None = None
    """Why extraction gave no record."""
    title: str = ""
    brief: str = ""
    """Its title and the start of its text."""
    size: int = 0
    """Characters of text."""
    links: Children = Children(Edge.LINK, "page", {})
    recordings: Sequence[Children] = ()
    robots: frozenset[str] = frozenset()
    canonical: str | None = None
    refresh: tuple[str, str] | None = None
    """The key and URL that it sends browsers on to at once."""
    series: Series | None = None
    selectors: Sequence[str] = ()
    is_stock: bool = False
    is_shell: bool = False
    """Scripts have yet to make its content."""
    has_gap: bool = False
    """Scripts may add to its content."""
    is_blank: bool = False
    """Of a rendered page: it has no text but a placeholder."""
    has_title: bool = True
    has_challenge: bool = False
    says_not_found: bool = False
    is_sign_in: bool = False
    """It is named like a login form, asks for a password, and says next to nothing."""


class Glance(Value, frozen=True):
    """What is needed of a page that is only evidence about another: a probe, or the end of a redirect."""

    text: str = ""
    """With its title."""
    links: frozenset[str] = frozenset()
    asks_for_password: bool = False
    is_login_form: bool = False
