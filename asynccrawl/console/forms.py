"""All that a browser can ask for. Nothing here can hold code, a local path or a secret, and nothing else is read."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal, get_args, get_origin

from msgspec import Meta, Struct

from asynccrawl.declaration import LISTS, annotation_of, declared, options_of, settable
from asynccrawl.search.results import Mode
from asynccrawl.sources.website.settings import Website
from asynccrawl.store.run_changes import Kind

CONTROLS: dict[str, dict[str, Any]] = {
    "crawl": {},
    "discover": {"extract": False},
    "extract": {"discovered": True},
    "quick": {"quick": True},
    "rebuild": {"rebuild": True},
}
Action = Literal["crawl", "discover", "extract", "quick", "rebuild"]
Count = Annotated[int, Meta(ge=0, lt=2**53)]
Rule = Annotated[str, Meta(max_length=4096)]


class Form(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    pass


def _described(name: str) -> dict[str, Any]:
    field, annotation = settable(Website)[name], annotation_of(Website, name)
    rules, origin = declared(field), get_origin(annotation)
    kind = "choice" if origin is Literal else "list" if origin in LISTS else options_of(annotation)[0].__name__
    choices = get_args(annotation) if origin is Literal else ()
    return {"kind": kind, "default": field.default, "choices": choices} | {
        key: getattr(rules, key) for key in ("label", "help", "form", "least")
    }


FIELDS = {name: _described(name) for name, field in settable(Website).items() if declared(field).label}
"""The settings of a `Website` that the console shows and sets: those declared with a label."""


def shown(remembered: Mapping[str, Any]) -> dict[str, Any]:
    return {name: remembered.get(name, each["default"]) for name, each in FIELDS.items()}


class WithSettings(Form, frozen=True, kw_only=True):
    settings: dict[str, Any] = {}
    """`Website` validates the values."""

    def __post_init__(self) -> None:
        if unknown := self.settings.keys() - FIELDS.keys():
            raise ValueError(f"the console cannot set {', '.join(sorted(unknown))}")


class NewWebsite(WithSettings, frozen=True):
    url: str
    name: str = ""
    action: Literal["crawl", "discover"] = "crawl"


class NewList(Form, frozen=True):
    urls: str
    """The text as it was pasted."""
    name: str = ""
    action: Literal["crawl", "discover"] = "crawl"


class OfSource(Form, frozen=True):
    source: str


class Crawl(WithSettings, frozen=True):
    """There is no URL here, so a source and its credentials stay where they are."""

    source: str
    action: Action = "crawl"
    only: tuple[str, ...] = ()
    approve: Count | None = None
    """The run whose held deletions may be applied."""
    shown: dict[str, Any] = {}
    """The settings that the form began with."""


class Prune(OfSource, frozen=True):
    shown: Count | None = None
    """How many documents the user has agreed to delete."""


class Preview(WithSettings, frozen=True):
    source: str
    action: Literal["exclude", "crawl", "prune", "remove"]
    patterns: tuple[Rule, ...] = ()
    offset: Count = 0


class RunChanges(Form, frozen=True):
    run: Count
    kind: Kind
    offset: Count = 0


class Rules(OfSource, frozen=True):
    patterns: Annotated[list[Rule], Meta(min_length=1)]


class Family(OfSource, frozen=True):
    family: Annotated[str, Meta(pattern=r"\S")]


class TemplateText(OfSource, frozen=True):
    text: Annotated[str, Meta(pattern=r"\S")]
    undo: bool = False


class Branch(OfSource, frozen=True):
    branch: str = ""
    after: str | None = None
    text: str = ""
    outcome: str | None = None


class Address(OfSource, frozen=True):
    address: str


class Excerpt(Address, frozen=True):
    paragraphs: Count


class Query(Form, frozen=True):
    query: str
    source: str | None = None
    mode: Mode = "auto"
    public: bool = False
    """Search as a reader with no identity would."""
    limit: Annotated[int, Meta(le=200)] = 20


class OfSink(Form, frozen=True):
    sink: str


class OfJob(Form, frozen=True):
    job: str
