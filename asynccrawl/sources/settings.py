"""What every kind of source can be told, and what one run can."""

import math
import mimetypes
from abc import ABC
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields, is_dataclass
from datetime import date
from enum import Enum
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, get_args

from asynccrawl.declaration import EXTRACTION, SCOPE, Settings, declared, default_of, not_blank, setting
from asynccrawl.errors import UsageError
from asynccrawl.extraction.settings import EXTRACTOR_VERSION, Extraction
from asynccrawl.extraction.sniffing import BINARY_TYPES, MARKDOWN
from asynccrawl.model import PUBLIC, RESTRICTED, Document, Kind, Permissions, digest
from asynccrawl.net.secrets import Secret
from asynccrawl.net.settings import HttpSettings
from asynccrawl.regexes import lazy_regex

Transform = Callable[[Document], Awaitable[Document | None]]
"""Returns the document to store, or None to drop it."""

UNSAVED = "unsaved"
"""In remembered settings: the names of those that could not be stored."""

_PASSWORD = lazy_regex(r"\s*\w+://[^/?#@]*:[^/?#@]*@")

_MOST_PICTURES = 1000

_TYPE_NAMES = BINARY_TYPES | {"md": MARKDOWN, "markdown": MARKDOWN}

_scope = partial(setting, group="scope", affects=SCOPE)
_permission = partial(setting, group="permissions", affects=EXTRACTION)
_limit = partial(setting, group="crawl limits")
_run = partial(setting, group="run")
_mode = partial(setting, group="mode")


def _check_rule(rule: str) -> None:
    not_blank(rule)
    if _PASSWORD.match(rule):
        raise UsageError("a rule is stored, so it cannot carry a password: give the URL without it")


def _media_type(name: str) -> str:
    name = name.lower().lstrip(".")
    if "/" in name or name in get_args(Kind):
        return name
    if not (found := _TYPE_NAMES.get(name) or mimetypes.types_map.get(f".{name}")):
        raise UsageError(f"{name!r} is not a kind of node, a known file extension or a MIME type")
    return found


@dataclass(frozen=True, kw_only=True)
class Source(HttpSettings, ABC):
    """The base of every source, with the settings that they all take."""

    type: ClassVar[str]

    name: str = setting("", "the source's name, by default its host and path", "NAME", group="scope")
    depth: int | None = _scope(None, "the most links or levels from the start", least=0, label="Depth")
    include: Sequence[str] = _scope((), "crawl only what matches", "GLOB", check=_check_rule, label="Include only")
    exclude: Sequence[str] = _scope((), "leave out matching URLs", "GLOB", check=_check_rule, label="Exclude")
    types: Sequence[str] = _scope(
        (),
        "keep only these kinds, extensions or MIME types",
        "TYPE",
        flag="--type",
        check=_media_type,
        affects=EXTRACTION,
    )
    extraction: Extraction = setting(Extraction, "how bytes become paragraphs", affects=EXTRACTION)
    extraction_timeout: float = setting(60.0, "time to extract one document", "SECONDS", above=0, group="item limits")
    transforms: Sequence[Transform] = setting((), "functions that rewrite or drop documents", affects=EXTRACTION)
    deadline: float = _limit(300.0, "time for one call of a transform or a custom source", "SECONDS", above=0)
    public: bool = _permission(False, "anybody may read the documents whose audience is unknown")
    allow: Sequence[str] = _permission((), "only these may read the documents", "IDENTITY", check=not_blank)
    mass_delete_count: int = _limit(10, "deletions are held only if more than this", least=0)
    mass_delete_share: float = _limit(0.25, "and only if more than this share of the source", "SHARE", least=0)
    from_file: Sequence[str] = field(default=(), compare=False, repr=False)
    """The keys that asynccrawl.toml gave, so that one taken out of the file is not then remembered."""

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.public and self.allow:
            raise UsageError("a source is either public or has an allow list, not both")
        self._set("name", self.name.strip() or self.default_name())
        if not self.name or not self.name.isprintable():
            raise UsageError("a source needs a name, of printable characters")

    def default_name(self) -> str:
        return ""

    @property
    def home(self) -> str | None:
        """The URL that the user named, if any. Credentials go to its origin only."""
        return getattr(self, "url", None)

    @property
    def extraction_fingerprint(self) -> str:
        """A digest of all that decides what document a node gives. When it changes, everything is read again."""
        return digest(repr((EXTRACTOR_VERSION, _affecting(self, EXTRACTION), self.permissions(None))))

    @property
    def scope_fingerprint(self) -> str:
        """A digest of the settings that decide which nodes are covered. Only a crawl with the same one is resumed."""
        return digest(repr(_affecting(self, SCOPE)))

    @property
    def audience(self) -> Permissions:
        """Who may read the documents whose readers the source does not know."""
        return self.permissions(RESTRICTED)

    @property
    def transform_names(self) -> str:
        return " ".join(map(_identity, self.transforms))

    def time_to_extract(self, data: bytes | str) -> float:
        """OCR takes seconds a page, so with it a PDF gets the timeout for each of its pictures."""
        if self.extraction.ocr and isinstance(data, bytes) and b"%PDF-" in data[:1024]:
            return self.extraction_timeout * min(2 + data.count(b"/Image"), _MOST_PICTURES)
        return self.extraction_timeout

    def permissions(self, named: Permissions | None) -> Permissions:
        """Who may read a document, given what the source itself says of it."""
        if self.allow:
            return (named or PUBLIC).within(Permissions.only(self.allow))
        permissions = named or (RESTRICTED if self.has_credentials else PUBLIC)
        return PUBLIC if self.public and permissions == RESTRICTED else permissions

    def accepts(self, kind: str, mime_type: str | None) -> bool:
        """Whether an item may be of a wanted type. With no MIME type yet, only its kind can rule it out."""
        wanted = {_media_type(each) for each in self.types}
        if not wanted or kind in wanted:
            return True
        return mime_type.partition(";")[0].lower() in wanted if mime_type else any("/" in each for each in wanted)

    def remembered(self) -> dict[str, Any]:
        """The settings that differ from the defaults, as JSON. Callables and literal secrets are only named."""
        settings: dict[str, Any] = {}
        for name, value in _chosen(self).items():
            try:
                settings[name] = _plain(value, _refuse)
            except TypeError:
                settings.setdefault(UNSAVED, []).append(name)
        return settings


@dataclass(frozen=True, kw_only=True)
class Controls(Settings):
    """These apply to one run, and to each of its sources; they are not remembered."""

    max_pages: int | None = _run(None, "stop after this many documents; the next run resumes", least=1)
    max_time: float | None = _run(None, "stop after this long, such as 90s or 2h", "TIME", above=0, most=math.inf)
    rebuild: bool = _mode(False, "fetch and extract everything again")
    extract: bool = _mode(True, "only discover: review with tree, then extract", flag="--no-extract")
    discovered: bool = setting(False, "extract what was only discovered, and nothing else")
    offline: bool = setting(False, "extract everything again from the archive, with no request", group="extract")
    quick: bool = _mode(False, "fetch only new pages, and those that a sitemap says have changed")
    full: bool = _mode(False, "list everything, even if the source can list only its changes")
    only: Sequence[str] = _mode((), "refresh only this URL or node id", "URL")
    allow_mass_delete: bool = _run(False, "apply deletions, however many")

    def __post_init__(self) -> None:
        super().__post_init__()
        modes = {"only": self.only, "quick": self.quick, "no-extract": not self.extract, "discovered": self.discovered}
        chosen = [name for name, on in (modes | {"rebuild": self.rebuild, "offline": self.offline}).items() if on]
        if len(chosen) > 1:
            raise UsageError(f"{chosen[0]} and {chosen[1]} cannot be used together")


def _chosen(settings: Any) -> dict[str, Any]:
    """Only what differs from the defaults, so that declaring a new setting changes nothing that is stored."""
    values = ((each, getattr(settings, each.name)) for each in fields(settings))
    return {each.name: value for each, value in values if value != default_of(each)}


def _affecting(settings: Any, effect: int) -> dict[str, object]:
    facts = {}
    for name, value in sorted(_chosen(settings).items()):
        each = settings.__dataclass_fields__[name]
        if each.compare and declared(each).affects & effect:
            facts[name] = _plain(value, _identity)
        elif isinstance(value, Settings) and not declared(each).affects and (inner := _affecting(value, effect)):
            facts[name] = inner
    return facts


def _plain(value: object, otherwise: Callable[[object], object]) -> object:
    match value:
        case None | bool() | int() | float() | str():
            return value
        case date() | Enum():
            return str(value)
        case Path():
            return str(value.absolute())
        case Secret(env=str(env)):
            return {"env": env}
        case Secret(file=str(file)):
            return {"file": str(Path(file).expanduser().absolute())}
        case Mapping():
            return {name: _plain(value[name], otherwise) for name in sorted(value, key=str)}
        case list() | tuple():
            return [_plain(each, otherwise) for each in value]
        case set() | frozenset():
            return _plain(sorted(value, key=repr), otherwise)
    if is_dataclass(value) and not isinstance(value, Secret) and not callable(value):
        return _plain(_chosen(value), otherwise)
    return otherwise(value)


def _identity(value: object) -> str:
    """What stays the same from one process to the next, of a function or another object."""
    return getattr(value, "__qualname__", type(value).__qualname__)


def _refuse(value: object) -> None:
    raise TypeError
