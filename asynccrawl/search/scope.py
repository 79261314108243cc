"""Which documents a query may find: those that its reader may read, and that pass its filters."""

import mimetypes
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any

import msgspec

from asynccrawl.errors import UsageError
from asynccrawl.extraction import sniffing
from asynccrawl.model import Permissions
from asynccrawl.store import bulk
from asynccrawl.store.database import Connection

_SHORT_TYPES = sniffing.BINARY_TYPES | {"text": sniffing.TEXT, "markdown": sniffing.MARKDOWN, "md": sniffing.MARKDOWN}


@dataclass(frozen=True, kw_only=True)
class Scope:
    identities: tuple[str, ...] = ()
    everything: bool = False
    sources: tuple[str, ...] = ()
    languages: tuple[str, ...] = ()
    types: tuple[str, ...] = ()
    """As `type_prefix` gives them."""
    metadata: tuple[tuple[tuple[str, str], ...], ...] = ()
    """For each filter, the keys and values of which a document needs one."""

    def condition(self, db: Connection) -> tuple[str, list[str]]:
        """Return an SQL test of a row of `documents`, and its parameters. It holds until the next call."""
        tests, parameters = ["true"], []
        if not self.everything:
            admits = cache(lambda stored: msgspec.json.decode(stored, type=Permissions).admits(self.identities))
            db.create_function("admits", 1, admits)
            tests.append("CASE WHEN permissions IS NULL THEN true ELSE admits(permissions) END")
        if self.sources:
            tests.append(f"source {bulk.AMONG}")
            parameters.append(bulk.listed(self.sources))
        if self.languages:  # "en" covers "en-GB"
            tests.append(_either("instr(language || '-', ?) = 1", len(self.languages)))
            parameters += (f"{each.lower().replace('_', '-')}-" for each in self.languages)
        if self.types:
            tests.append(_either("instr(mime_type || ';', ?) = 1", len(self.types)))
            parameters += self.types
        for choices in self.metadata:
            holds = _either("instr(facets, ?)", len(choices))
            tests.append(f"(SELECT {holds} FROM details WHERE number = documents.number)")
            parameters += (facet_lines([pair]) for pair in choices)
        return " AND ".join(tests), parameters

    def count(self, db: Connection) -> dict[str, int]:
        """How many documents of each source it takes in."""
        test, parameters = self.condition(db)
        return dict(db.execute(f"SELECT source, count(*) FROM documents WHERE {test} GROUP BY source", parameters))


def several(names: str | Iterable[str] | None) -> tuple[str, ...]:
    """One string is one name, never a list of letters."""
    return tuple(map(well_formed, (names,) if isinstance(names, str) else names or ()))


def well_formed(text: str) -> str:
    """Replace the halves of surrogate pairs that a command line or JSON can hold, and SQLite cannot."""
    return text.encode(errors="replace").decode()


def facets(value: Any, key: str = "") -> Iterator[tuple[str, str]]:
    """Flatten metadata to keys and values. A nested key is dotted, and each item of a list stands alone."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from facets(inner, f"{key}.{name}" if key else str(name))
    elif isinstance(value, list | tuple | set | frozenset):
        for item in value:
            yield from facets(item, key)
    elif value is not None:
        yield well_formed(key), well_formed(str(value).lower() if isinstance(value, bool) else str(value))


def wanted(metadata: Mapping[str, Any], above: str = "") -> Iterator[tuple[tuple[str, str], ...]]:
    """Yield the choices that each key of a filter allows."""
    for key, value in metadata.items():
        if isinstance(value, Mapping):
            yield from wanted(value, f"{above}{key}.")
        else:
            yield tuple(facets(value, f"{above}{key}"))


def facet_lines(pairs: Iterable[tuple[str, str]]) -> str:
    return "".join(f"\n{bulk.listed((key, value.casefold()))}" for key, value in pairs)


def _either(test: str, count: int) -> str:
    return f"({' OR '.join([test] * count) or 'false'})"


def type_prefix(name: str) -> str:
    name = name.lower().removeprefix(".")
    if (family := name.removesuffix("/*")) != name or name in ("audio", "video", "image"):
        return f"{family}/"
    if not (known := name if "/" in name else _SHORT_TYPES.get(name) or mimetypes.types_map.get(f".{name}")):
        raise UsageError(f"{name!r} is not a type: give an extension such as pdf, or a media type such as text/html")
    return f"{known};"
