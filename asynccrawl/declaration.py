"""Declaring a setting, once. Its validation, flag, TOML key, console field, fingerprint and reference follow."""

import json
import os
import re
import sys
from collections import abc
from collections.abc import Callable, Iterator, Mapping
from dataclasses import MISSING, Field, field, fields, is_dataclass
from functools import cache
from pathlib import Path
from types import NoneType, SimpleNamespace, UnionType
from typing import Any, Literal, NamedTuple, Union, get_args, get_origin, get_type_hints

import msgspec

from asynccrawl.errors import UsageError
from asynccrawl.hints import suggestion
from asynccrawl.net.secrets import Secret, redact

Place = tuple[str | int, ...]

SCOPE = 1
"""It changes which nodes a crawl covers, so an unfinished crawl starts over."""
EXTRACTION = 2
"""It changes the document that a node gives, so everything is read again."""

INVALID: Any = object()
"""Stands for a value whose problem has been noted."""

LISTS = (abc.Sequence, abc.Collection, abc.Iterable, abc.Set, list, set, frozenset)
_NOUNS: dict[Any, str] = {bool: "true or false", int: "a whole number", float: "a number", str: "a string"}
_NOUNS |= {NoneType: "None", abc.Callable: "a function", Path: "a path", dict: "a table", Mapping: "a table"}
_NOUNS |= dict.fromkeys((tuple, *LISTS), "a list")


class Setting(NamedTuple):
    help: str = ""
    form: str = ""
    """The flag's placeholder, such as SECONDS, SIZE or FILE. It also picks the flag's parser."""
    least: float | None = None
    above: float | None = None
    most: float = sys.maxsize
    check: Callable[[str], object] | None = None
    """Raises UsageError for a bad string, whether alone or in a list or table."""
    plain: Callable[[str, str], bool] | None = None
    """Whether this key and string are no secret. Otherwise a string is wrapped wherever a Secret may stand."""
    affects: int = 0
    """SCOPE, EXTRACTION or both. For a nested class of settings, 0 leaves it to each field."""
    group: str = ""
    """The group of flags that it is in. Without one it has no flag."""
    flag: str = ""
    """By default the name, with hyphens."""
    label: str = ""
    """Its label in the console's form. Without one the console cannot set it."""


# Nothing is known of a field that is only annotated, and to cover too much again is the safe mistake.
_UNDECLARED = Setting(affects=SCOPE)


def setting(default: Any, help: str, form: str = "", **details: Any) -> Any:
    """A dataclass field. A class as the default is called for each instance. For `details`, see `Setting`."""
    metadata = {"setting": Setting(help, form, **details)}
    if isinstance(default, type):
        return field(default_factory=default, metadata=metadata)
    return field(default=default, metadata=metadata)


class Settings:
    """The base of a frozen dataclass whose constructor validates its fields, declared or only annotated."""

    def __post_init__(self) -> None:
        validator = Validator()
        kind: Any = type(self)
        for name, each in settable(kind).items():
            value = getattr(self, name)
            if value is not each.default or (value and isinstance(value, str)):  # a default may need wrapping too
                self._set(name, validator.read(annotation_of(kind, name), value, (name,), declared(each)))
        validator.finish()

    def _set(self, name: str, value: object) -> None:
        object.__setattr__(self, name, value)


class Validator:
    """Fits values to annotations. It notes every problem and goes on, so that they can all be told at once."""

    def __init__(self) -> None:
        self.problems: list[str] = []

    def finish(self, prefix: str = "") -> None:
        if self.problems:
            raise UsageError("\n".join(prefix + each for each in self.problems))

    def problem(self, place: Place, message: str) -> Any:
        steps = (f"[{key}]" if isinstance(key, int) else f".{_quoted(key)}" for key in place)
        self.problems.append(redact(f"{''.join(steps)[1:]}: {message}" if place else message))
        return INVALID

    def wrong_type(self, place: Place, expected: str, value: object) -> Any:
        # The value itself is never repeated: it may be a secret in the wrong place.
        given = "a fraction" if type(value) is float else _noun(type(value))
        return self.problem(place, f"expected {expected}, not {given}")

    def read(self, annotation: Any, value: Any, place: Place, rules: Setting = _UNDECLARED) -> Any:
        """Return the value as the annotation has it, or INVALID."""
        options = options_of(annotation)
        if isinstance(value, os.PathLike) and rules.form in ("FILE", "MODEL") and Path not in options:
            value = os.fspath(value)
        if isinstance(value, str) and Secret in options:
            return value if rules.plain and rules.plain(str(place[-1]), value) else Secret(value)
        if type(value) in options:
            return self._within(rules, value, place)
        for option in options:
            origin, arguments = get_origin(option) or option, get_args(option) or (Any, Any)
            if origin in (dict, Mapping):
                if isinstance(value, Mapping):
                    return self._table(arguments, value, place, rules)
            elif origin in LISTS or (origin is tuple and arguments[-1] is ...):
                if isinstance(value, abc.Iterable) and not isinstance(value, str | bytes | Mapping):
                    return self._list(origin, arguments[0], value, place, rules)
            elif (fitted := _fit(option, value)) is not INVALID:
                return self._within(rules, fitted, place)
        for option in options:
            if _noun(option) == "a list" and (isinstance(value, str) or is_dataclass(value)):
                return self.read(option, [value], place, rules)
            if get_origin(option) is Literal and isinstance(value, str):
                return self.problem(place, f"expected {_noun(option)}{suggestion(value, map(str, get_args(option)))}")
        nouns = dict.fromkeys(_noun(each) for each in options if each is not NoneType)
        return self.wrong_type(place, " or ".join(nouns), value)

    def _table(self, kinds: tuple[Any, ...], given: Mapping[Any, Any], place: Place, rules: Setting) -> Any:
        if kinds[0] is str and not all(isinstance(key, str) for key in given):
            return self.problem(place, "expected strings as keys")
        table = {key: self.read(kinds[1], each, (*place, str(key)), rules) for key, each in given.items()}
        if any(each is INVALID for each in table.values()):
            return INVALID
        return given if all(table[key] is each for key, each in given.items()) else table

    def _list(self, origin: Any, kind: Any, given: abc.Iterable[Any], place: Place, rules: Setting) -> Any:
        ordered = sorted(given, key=repr) if isinstance(given, abc.Set) else given  # or fingerprints would vary
        items = [self.read(kind, each, (*place, index), rules) for index, each in enumerate(ordered)]
        if any(each is INVALID for each in items):
            return INVALID
        fitted = {list: list, set: set, frozenset: frozenset, abc.Set: frozenset}.get(origin, tuple)(items)
        return given if fitted == given else fitted  # the caller may share a mutable one

    def _within(self, rules: Setting, value: Any, place: Place) -> Any:
        if isinstance(value, int | float) and (rules.least is not None or rules.above is not None):
            noun = _noun(type(value))
            if rules.least is not None and not value >= rules.least:
                return self.problem(place, f"expected {noun}, {rules.least} or more, not {value:g}")
            if rules.above is not None and not value > rules.above:
                return self.problem(place, f"expected {noun}, more than {rules.above}, not {value:g}")
            if value > rules.most:
                limit = "not one so large" if rules.most == sys.maxsize else f"at most {rules.most:,}"
                return self.problem(place, f"expected {noun}, {limit}")
        elif isinstance(value, str) and rules.check:
            try:
                rules.check(value)
            except UsageError as error:
                return self.problem(place, str(error))
        return value


def checked(name: str, annotation: Any, value: Any, **details: Any) -> Any:
    """Validate one argument of a function as if it were a setting."""
    value = (validator := Validator()).read(annotation, value, (name,), Setting(**details))
    validator.finish()
    return value


def not_blank(text: str) -> None:
    if not text.strip():
        raise UsageError("it cannot be empty")


def declared(each: Field[Any]) -> Setting:
    rules: Setting = each.metadata.get("setting", _UNDECLARED)
    return rules


def default_of(each: Field[Any]) -> Any:
    return each.default if each.default_factory is MISSING else each.default_factory()


def settable(kind: Any) -> dict[str, Field[Any]]:
    return {each.name: each for each in fields(kind) if each.init}


def flattened(kind: Any, prefix: str = "") -> Iterator[tuple[str, Any, Field[Any]]]:
    """The key, annotation and field of each setting, with those of a nested class as `extraction.drop`."""
    for name, each in settable(kind).items():
        if nested := nested_class(kind, name):
            yield from flattened(nested, f"{prefix}{name}.")
        else:
            yield prefix + name, annotation_of(kind, name), each


def nested_class(kind: Any, name: str) -> Any:
    """The dataclass that a setting is, or None."""
    options = options_of(annotation_of(kind, name)) if name in kind.__dataclass_fields__ else ()
    return next((each for each in options if is_dataclass(each) and each is not Secret), None)


@cache
def annotation_of(kind: Any, name: str) -> Any:
    written = kind.__dataclass_fields__[name].type
    if isinstance(written, type):
        return written
    owner = next(base for base in kind.__mro__ if name in getattr(base, "__annotations__", ()))
    holder: Any = SimpleNamespace(__annotations__={name: written})
    try:
        return get_type_hints(holder, {"Secret": Secret}, getattr(sys.modules.get(owner.__module__), "__dict__", {}))[
            name
        ]
    except (NameError, TypeError):  # it is meant for type checkers only
        return Any if isinstance(written, str) else written


def options_of(annotation: Any) -> tuple[Any, ...]:
    return get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)


def _fit(option: Any, value: Any) -> Any:
    origin = get_origin(option) or option
    if origin is Path:
        return Path(value) if isinstance(value, str | os.PathLike) and os.fspath(value) else INVALID
    if origin is abc.Callable:
        return value if callable(value) else INVALID
    if isinstance(origin, type) and is_dataclass(origin):
        return value if isinstance(value, origin) else INVALID
    try:
        return msgspec.convert(value, option, builtin_types=(bytes,))
    except msgspec.ValidationError:
        return INVALID
    except (TypeError, NameError):  # an annotation that cannot be checked, such as a Protocol
        return value


def _noun(annotation: Any) -> str:
    origin = get_origin(annotation) or annotation
    if origin is Literal:
        return f"one of {', '.join(map(str, get_args(annotation)))}"
    name = getattr(origin, "__name__", "object")
    return _NOUNS.get(origin) or f"{'an' if name[0] in 'AEIOaeio' else 'a'} {name}"


def _quoted(key: str) -> str:
    return key if re.fullmatch(r"[\w-]+", key) else json.dumps(key, ensure_ascii=not key.isprintable())
