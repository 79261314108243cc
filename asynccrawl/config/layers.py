"""One source's settings: flags over the file, over what the database remembers."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import is_dataclass
from typing import Any

from asynccrawl.config.catalogue import SOURCES, built_in
from asynccrawl.config.reader import Reader
from asynccrawl.declaration import nested_class, settable
from asynccrawl.errors import UsageError
from asynccrawl.model import Value
from asynccrawl.net import urls
from asynccrawl.net.secrets import Secret
from asynccrawl.sources.settings import UNSAVED, Source
from asynccrawl.store.sources import StoredSource

Layer = dict[str, Any]
"""Settings by name. One that is itself a table holds only the keys that this layer gives."""

MERGED = ("extraction", "browser", "login", "transcription", "headers", "cookies")
"""The settings that a layer overrides key by key, not whole."""


class Layers(Value, frozen=True):
    """All that is known of a source before any flag. A new one has only a name and a type."""

    name: str
    type: str
    declared: Source | None = None
    keys: Sequence[str] = ()
    """Those that the file gives."""
    stored: StoredSource | None = None

    @property
    def kind(self) -> Any:
        if self.declared:
            return type(self.declared)
        if self.type == "custom" or self.type not in SOURCES:
            raise UsageError(
                f"{self.name} is made of code, which a database does not hold:"
                " declare it in asynccrawl.toml, or run the program that made it"
            )
        return built_in(SOURCES[self.type])

    @property
    def former_keys(self) -> Sequence[str]:
        """Those that a file gave when the source last ran."""
        keys: Sequence[str] = self._saved.get("from_file", ())
        return keys

    def setting(self, name: str) -> Any:
        return getattr(self.declared, name, None) if self.declared else self._saved.get(name)

    def takes(self, name: str) -> bool:
        return name in settable(self.kind)

    def settle(self, flags: Mapping[str, Any]) -> Source:
        """Return the source to run, or raise UsageError."""
        if self.stored and self.stored.type != self.type:
            raise UsageError(
                f"{self.name!r} is already the name of a {self.stored.type} source: choose another, or remove that one"
            )
        declared = self._declared()
        given = _over(declared, flags)
        remembered = self._remembered(given)
        self._require_unsaved(given)
        source = self._build(_over(remembered, given))
        if self.stored:
            _keep_credentials_home(source, self.stored.url, remembered)
        if self.declared:
            _keep_credentials_home(source, self.declared.home, _without(declared, keys_of(flags)))
        return source

    @property
    def _saved(self) -> Layer:
        return self.stored.settings if self.stored else {}

    def _build(self, layer: Layer) -> Source:
        settings = {name: value for name, value in layer.items() if name not in MERGED or value}
        for name in settings.keys() & MERGED:
            if isinstance(settings[name], Mapping) and (nested := nested_class(self.kind, name)):
                settings[name] = nested(**settings[name])
        if self.declared:
            settings["from_file"] = tuple(self.keys)
        source: Source = self.kind(**settings | {"name": self.name})
        return source

    def _declared(self) -> Layer:
        layer: Layer = {}
        for name, _, inner in (key.partition(".") for key in self.keys):
            value = getattr(self.declared, name)
            if inner:
                layer.setdefault(name, {})[inner] = _as_table(value)[inner]
            else:
                layer[name] = {} if name in MERGED else value
        return layer

    def _remembered(self, given: Layer) -> Layer:
        # What the file once said, it alone goes on saying: a key that is taken out goes back to its default.
        table = _without(self._saved, (UNSAVED, *keys_of(given), *(self.former_keys if self.declared else ())))
        reader, layer = Reader(), {}
        for name, value in table.items():
            if isinstance(value, dict) and name in MERGED and (nested := nested_class(self.kind, name)):
                layer[name] = reader.values(nested, value, (name,))
            else:
                layer |= reader.values(self.kind, {name: value}, ())
        reader.finish(f"{self.name} remembers ")
        return layer

    def _require_unsaved(self, given: Layer) -> None:
        def is_supplied(name: str) -> bool:
            if name in given:  # but one more plain header is no stand-in for a token
                return not _merges(name, given[name]) or _holds((Secret, Callable), given[name]) or was_taken_out(name)
            return was_taken_out(name)

        def was_taken_out(name: str) -> bool:
            # A transform may be what keeps private text out of an index, so losing one is never taken on trust.
            return (
                bool(self.declared) and name != "transforms" and name in {key.split(".")[0] for key in self.former_keys}
            )

        if missing := [name for name in self._saved.get(UNSAVED, ()) if not is_supplied(name)]:
            raise UsageError(
                f"{self.name} last ran with {', '.join(missing)}, which a database does not hold:"
                " give the same again, by flag or in asynccrawl.toml, or run the program that made it"
                + (" (to go on without transforms, say transforms = [])" if "transforms" in missing else "")
                + (" (a secret given as env:VARIABLE is remembered)" if missing != ["transforms"] else "")
            )


def keys_of(layer: Mapping[str, Any]) -> list[str]:
    """Name what a layer sets, as `depth` or `extraction.drop`."""
    keys = []
    for name, value in layer.items():
        keys += [f"{name}.{inner}" for inner in value] if _merges(name, value) else [name]
    return sorted(keys)


def _keep_credentials_home(source: Source, home: str | None, inherited: Layer) -> None:
    """A credential given for one origin does not follow the source's name to another."""
    carried = [name for name, value in inherited.items() if name != "proxy" and _holds(Secret, value)]
    if carried and home and source.home:
        then, now = urls.origin(home), urls.origin(source.home)
        if not urls.shares_credentials(then, now):
            raise UsageError(
                f"{source.name} has {', '.join(carried)} for {then}, and credentials go only to their own origin:"
                f" give them again for {now}, or choose another name"
            )


def _over(lower: Layer, upper: Mapping[str, Any]) -> Layer:
    # These two answer one question, so the upper layer's answer replaces either.
    layer = _without(lower, ("public", "allow") if upper.get("public") or upper.get("allow") else ())
    for name, value in upper.items():
        layer[name] = {**(layer.get(name) or {}), **value} if _merges(name, value) else value
    return layer


def _without(layer: Layer, keys: Iterable[str]) -> Layer:
    layer = dict(layer)
    for name, _, inner in (key.partition(".") for key in keys):
        if inner and name in layer:
            layer[name] = {key: value for key, value in layer[name].items() if key != inner}
        else:
            layer.pop(name, None)
    return layer


def _merges(name: str, value: object) -> bool:
    """An empty table does not merge, but clears."""
    return name in MERGED and isinstance(value, Mapping) and bool(value)


def _holds(kinds: Any, value: object) -> bool:
    return isinstance(value, kinds) or any(_holds(kinds, each) for each in _as_table(value).values())


def _as_table(value: object) -> Mapping[str, Any]:
    return vars(value) if is_dataclass(value) else value if isinstance(value, Mapping) else {}
