"""What a visit has found out about a URL, before anything is decided."""

from collections.abc import Collection, Sequence
from typing import Literal

from msgspec import Struct

from asynccrawl.model import Document, Value
from asynccrawl.net.response import Response
from asynccrawl.sources.website.browser.rendering import Faults
from asynccrawl.sources.website.parsed import Glance, Parsed
from asynccrawl.sources.website.scope import Refusal
from asynccrawl.sources.website.soft_errors import StockAnswer


class Redirect(Value, frozen=True):
    kind: Literal["permanent", "temporary", "refresh", "script"]
    key: str
    url: str
    status: int | None = None
    """Of its last answer; None if that was not requested."""
    target: Glance | None = None
    revisit: Sequence[str] = ()


class Facts(Struct):
    answer: Response | Redirect | Refusal
    page: Parsed | None = None
    stock: StockAnswer | None = None
    """If the page is the host's answer to URLs that cannot exist."""
    faults: Faults | None = None
    """If it was rendered."""
    shell: Response | None = None
    """The answer that was rendered."""
    digest: str | None = None
    """Of the answer, if the same one would have the same outcome."""
    stored: Document | None = None
    """This and the next are looked up only for answers that could be errors in disguise."""
    stored_links: Collection[str] = ()
    is_start: bool = False
    site_is_down: bool = False
    trust: Literal["only", "rebuild"] | None = None
