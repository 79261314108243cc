"""The values that every layer shares. All are frozen."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import StrEnum
from hashlib import sha256
from typing import Any, Literal, Self, get_args

import msgspec

from asynccrawl.markdown.spans import Span
from asynccrawl.regexes import lazy_regex

Kind = Literal["file", "folder", "page", "web_file"]
_KINDS = get_args(Kind)
Status = Literal["complete", "incomplete", "failed"]
DOCUMENT_ID = lazy_regex("[0-9a-f]{32}")


def digest(*parts: str) -> str:
    """Return a 128-bit hash, in hex, that is the same on every machine and in every release."""
    return sha256("\0".join(parts).encode(errors="replace")).hexdigest()[:32]


def document_id(source: str, key: str) -> str:
    return digest(source, key)


def content_hash(title: str, paragraphs: bytes) -> str:
    """Take the paragraphs as JSON, which is how they are stored."""
    hasher = sha256(paragraphs)
    hasher.update(title.encode())
    return hasher.hexdigest()[:32]


class State(StrEnum):
    """How far a node got."""

    PENDING = "pending"
    DISCOVERED = "discovered"
    CRAWLED = "crawled"
    SKIPPED = "skipped"
    FAILED = "failed"


class Reason(StrEnum):
    """Why a node gave no document. Each is a string: its name in lower case."""

    # Never requested.
    ROBOTS = "robots"
    DEPTH = "depth"
    EXTERNAL = "external"
    OUT_OF_SCOPE = "out_of_scope"
    EXCLUDED = "excluded"
    NOT_FOLLOWED = "not_followed"
    TRAP = "trap"
    LOGOUT = "logout"
    ACTION = "action"
    PRIVATE_ADDRESS = "private_address"
    UNLINKED = "unlinked"
    # Read, and left out.
    NOINDEX = "noindex"
    DUPLICATE = "duplicate"
    REDIRECT = "redirect"
    EMPTY = "empty"
    LANGUAGE = "language"
    DROPPED = "dropped"
    DELETED = "deleted"
    UNSUPPORTED_TYPE = "unsupported_type"
    SOFT_404 = "soft_404"
    # Could not be read.
    HTTP_ERROR = "http_error"
    TIMEOUT = "timeout"
    NETWORK_ERROR = "network_error"
    REDIRECT_LOOP = "redirect_loop"
    CHALLENGE = "challenge"
    STAND_IN = "stand_in"
    LOGIN = "login"
    NEEDS_BROWSER = "needs_browser"
    TOO_LARGE = "too_large"
    UNREADABLE = "unreadable"
    ENCRYPTED = "encrypted"
    SCANNED = "scanned"
    SOURCE_ERROR = "source_error"
    INTERNAL_ERROR = "internal_error"


GUESSES = (Reason.TRAP, Reason.ACTION, Reason.SOFT_404, Reason.DUPLICATE)
"""The reasons that rest on our judgement, not on the user's settings or the site's word."""


class Value(msgspec.Struct, frozen=True):
    def replace(self, **fields: Any) -> Self:
        """Return a copy with these fields changed."""
        return msgspec.structs.replace(self, **fields)

    def to_dict(self) -> dict[str, Any]:
        """Return the value as JSON would hold it."""
        fields: dict[str, Any] = msgspec.json.decode(msgspec.json.encode(self))
        return fields

    # For Pydantic, which looks for the first two on an annotation and the third on a value that has none.
    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> Any:
        from asynccrawl import interop

        return interop.schema(cls)

    @classmethod
    def __get_pydantic_json_schema__(cls, *_: object) -> Any:
        from asynccrawl import interop

        return interop.json_schema(cls)

    @property
    def __pydantic_serializer__(self) -> Any:
        try:
            from asynccrawl import interop
        except ImportError:  # a debugger reads every attribute
            raise AttributeError("__pydantic_serializer__") from None
        return interop.SERIALIZER

    @property
    def __dict__(self) -> dict[str, Any]:  # type: ignore[override]
        """FastAPI takes `vars()` of what a route returns, unless it is annotated."""
        return self.to_dict()


class PermissionSet(Value, frozen=True):
    """One check that a reader must pass: one of their identities is in `allow`, and none is in `deny`."""

    allow: tuple[str, ...] = ()
    deny: tuple[str, ...] = ()


class Permissions(Value, frozen=True):
    """Who may read a document. If it is not public and has no sets, its readers are unknown and nobody may."""

    public: bool = False
    """Anybody may read it who is not denied."""
    sets: tuple[PermissionSet, ...] = ()
    """Otherwise a reader must pass them all."""

    @classmethod
    def only(cls, allow: Iterable[str], deny: Iterable[str] = ()) -> Self:
        """Restrict a document to the identities in `allow`, less those in `deny`."""
        if isinstance(allow, str) or isinstance(deny, str):
            raise TypeError("allow and deny are lists of identities, not one string")
        return cls(False, (PermissionSet(tuple(sorted(set(allow))), tuple(sorted(set(deny)))),))

    @property
    def restricted(self) -> bool:
        """Whether anybody at all is kept out."""
        return not self.public or any(each.deny for each in self.sets)

    def admits(self, identities: Collection[str]) -> bool:
        """Whether a reader may read it, given all their identities: their own, and their groups'."""
        reader = set(identities)
        if any(reader.intersection(each.deny) for each in self.sets):
            return False
        return self.public or (bool(self.sets) and all(reader.intersection(each.allow) for each in self.sets))

    def within(self, parent: "Permissions") -> "Permissions":
        """Return what holds for a child with these permissions under `parent`."""
        added = (each for each in self.sets if each not in parent.sets)
        return Permissions(self.public and parent.public, (*parent.sets, *added))

    def shared_with(self, other: "Permissions") -> "Permissions":
        """Return the permissions of those who may read both. Unlike in `within`, an unknown audience stays shut."""
        return RESTRICTED if any(not (each.public or each.sets) for each in (self, other)) else other.within(self)


PUBLIC = Permissions(public=True)
"""The permissions of a document that anybody may read."""
RESTRICTED = Permissions()
"""The permissions of a document whose readers are unknown. Nobody may read it, unless its source says who."""


class Paragraph(Value, frozen=True, gc=False):
    """A unit of retrieval: neighbouring blocks under one heading."""

    id: str
    """Unique in its document, and unchanged by edits elsewhere in it."""
    text: str
    """Plain text, with lists, tables and code laid out as in Markdown."""
    headings: tuple[str, ...] = ()
    """The headings above it, outermost first."""
    anchor: str | None = None
    """The fragment that links to it in the document's URL."""
    page: int | None = None
    """The page of a PDF, or the slide, from 1."""
    sheet: str | None = None
    """The name of a workbook's sheet."""
    start: float | None = None
    """Seconds into a recording."""
    repeated: int = 0
    """How many leading characters repeat the paragraph before: the header of a table that was split."""
    spans: tuple[Span, ...] | None = None
    """Its links, emphasis and other markup, from which `markdown` is written, or None if they are not known."""

    @property
    def markdown(self) -> str:
        """The text with its markup, without the headings above it."""
        from asynccrawl.markdown import structure, writer

        return writer.write(structure.of_paragraph(self))

    def replace(self, **fields: Any) -> Self:
        """Return a copy with these fields changed.

        Setting the text or the headings drops links and images, since they may hold what was meant to be removed.
        Changing either drops all other spans too.
        """
        if self.spans is not None and "spans" not in fields and ("text" in fields or "headings" in fields):
            same = fields.get("text", self.text) == self.text and fields.get("headings", self.headings) == self.headings
            kept = (span for span in self.spans if span.kind not in ("link", "image", "figure"))
            fields["spans"] = tuple(kept) if same else None
        return msgspec.structs.replace(self, **fields)

    __replace__ = replace


class Document(Value, frozen=True, kw_only=True):
    """The content of one page, file or row."""

    id: str = ""
    """Made from the source's name and the page's path or the node's id, so the same on every run."""
    source: str = ""
    """The name of its source."""
    url: str | None = None
    title: str = ""
    mime_type: str = "text/plain"
    """The format that it was read from."""
    language: str | None = None
    """The tag that it declares, such as `en-GB`."""
    depth: int = 0
    """The fewest links or levels from the start."""
    metadata: dict[str, Any] = {}
    """What it declares, such as `author` or `published`, and the fields that its source adds."""
    permissions: Permissions = PUBLIC
    content_hash: str = ""
    """A hash of the title and the paragraphs."""
    paragraphs: tuple[Paragraph, ...] = ()

    @property
    def text(self) -> str:
        """The whole main content, headings included, each part once."""
        return "\n\n".join([text for _, text in self.outline()])

    @property
    def markdown(self) -> str:
        """The same as CommonMark, with its links, images and emphasis. Nothing in it is raw HTML."""
        from asynccrawl.markdown import structure, writer

        return writer.write(structure.of_document(self.paragraphs))

    def outline(self) -> Iterator[tuple[int, str]]:
        """Yield the content in reading order as (level, text), where level 0 is body text and 1 the top heading."""
        above: tuple[str, ...] = ()
        for paragraph in self.paragraphs:
            if (headings := paragraph.headings) != above:
                shared = len(headings)
                while headings[:shared] != above[:shared]:
                    shared -= 1
                yield from enumerate(headings[shared:], shared + 1)
                above = headings
            yield 0, paragraph.text[paragraph.repeated :]


class Node(Value, frozen=True):
    """One item of a custom source. The root's id is the empty string."""

    id: str
    """Unique in the source, and stable across renames and moves."""
    kind: Kind = "file"
    """`file`, `web_file`, `page` or `folder`. All but folders have content."""
    name: str = ""
    """The title, unless it is a file name and the file has a title of its own."""
    url: str | None = None
    mime_type: str | None = None
    version: str | None = None
    """Anything that changes when the content does. Without one, the content is fetched on every run."""
    metadata: dict[str, Any] = {}
    """Becomes the document's, and is inherited by children."""
    permissions: Permissions | None = None
    """Who may read it. A reader must pass its ancestors' permissions too."""
    has_children: bool | None = None
    """Whether to call `discover` on it. By default folders and pages have children, and files do not."""
    parent: str | None = None
    """The id of its parent. Only a listing of changes needs to give it."""
    data: dict[str, Any] = {}
    """Whatever `discover` wants to hand to `extract`. Stored, but neither inherited nor exported."""

    def __post_init__(self) -> None:
        if not isinstance(self.id, str):
            raise TypeError(f"a node's id is a string, not {type(self.id).__name__}")
        if self.kind not in _KINDS:
            raise ValueError(f"a node's kind is one of {', '.join(_KINDS)}, not {self.kind!r}")


class Listing(Value, frozen=True):
    """One page of one parent's children, or of a source's changes."""

    nodes: Sequence[Node] = ()
    next_cursor: str | None = None
    """Where the next page starts, or None on the last page."""
    partial: bool = False
    """Some children may be missing, so absence deletes nothing."""
    deleted: Sequence[str] = ()
    """Ids of nodes known to be gone, with all beneath them. It wins over `nodes`."""
    checkpoint: str | None = None
    """What the next run's `changes` should be given, instead of this run's start time."""


class Content(Value, frozen=True):
    """The bytes of a file in any supported format."""

    data: bytes
    mime_type: str | None = None


class Change(Value, frozen=True):
    """An entry of the change log. A deletion has no document."""

    cursor: int
    """Its place in the log, from which `Crawler.changes_since` goes on."""
    change: Literal["added", "updated", "deleted"]
    id: str
    """The document's."""
    source: str
    url: str | None
    document: Document | None = None


class Failure(Value, frozen=True):
    """The nodes of a run that failed, or were skipped, for one cause."""

    reason: Reason
    detail: str
    """The cause in words, such as `HTTP 404`."""
    count: int
    example: str
    """The URL or id of one of them."""


class Deletion(Value, frozen=True):
    """A document that a run deleted, or would have, and why."""

    id: str
    url: str | None
    reason: Reason


class Report(Value, frozen=True, kw_only=True):
    """What a run did. A run of several sources sums theirs, and lists them in `sources`."""

    source: str = ""
    """The source's name, if there was only one."""
    status: Status = "incomplete"
    """`complete`, `failed`, or `incomplete` if it was stopped early and can resume."""
    added: int = 0
    updated: int = 0
    unchanged: int = 0
    deleted: int = 0
    failed: int = 0
    """Nodes that could not be read, such as broken links. They do not fail the run."""
    skipped: int = 0
    """Nodes that were left out on purpose."""
    discovered: int = 0
    """Nodes that were found and not extracted, with `extract=False`."""
    seconds: float = 0.0
    error: str | None = None
    """Why the run failed."""
    warnings: tuple[str, ...] = ()
    failures: tuple[Failure, ...] = ()
    """The failed nodes, by cause."""
    skips: tuple[Failure, ...] = ()
    """Why other URLs gave no document, those that were never requested included."""
    deletions: tuple[Deletion, ...] = ()
    """Every document withdrawn, even one that this same run had added before meeting a better copy."""
    held: tuple[Deletion, ...] = ()
    """The deletions that were held back for being too many."""
    sources: tuple["Report", ...] = ()


class Progress(Value, frozen=True):
    """One source's run at this moment."""

    source: str
    done: int
    """Every fetch, whatever came of it."""
    queued: int
    failed: int
    rate: float
    """Nodes a second, lately."""
    delay: float
    """Seconds now kept between requests."""
    waiting: str | None = None
    """What the run is waiting for, if it is."""
