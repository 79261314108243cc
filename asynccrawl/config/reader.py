"""Turning tables into settings. A table spells what only Python has: secrets, paths, functions and nested classes."""

import os
import re
from collections import abc
from collections.abc import Mapping
from dataclasses import MISSING, is_dataclass
from pathlib import Path
from types import NoneType
from typing import Any, get_origin

from asynccrawl.config.imports import import_named
from asynccrawl.declaration import (
    INVALID,
    Place,
    Setting,
    Validator,
    annotation_of,
    declared,
    flattened,
    options_of,
    settable,
)
from asynccrawl.errors import UsageError
from asynccrawl.hints import did_you_mean, suggestion
from asynccrawl.net.secrets import Secret, holds_secret
from asynccrawl.regexes import lazy_regex

_SECRET_FORMS = '{ env = "NAME" } or { file = "PATH" }'
_RELATIVE_SQLITE = lazy_regex(r"^sqlite(\+\w+)?:///(?![/\\]|[A-Za-z]*:|$)")
# When a string of each form is a path. A model may be a name on its hub instead, and a program one on PATH.
_PATHS = {"FILE": "", "MODEL": r"(\.\.?|~)[/\\]", "PROGRAM": r".*[/\\]"}


class Reader(Validator):
    def __init__(self, folder: Path | None = None, *, secrets: bool = True) -> None:
        """Without the file's `folder`, tables come from a database. With `secrets`, each must be there to read."""
        super().__init__()
        self._folder, self._secrets = folder, secrets

    def build(self, kind: Any, table: Mapping[str, Any], place: Place, **fixed: Any) -> Any:
        """Return an instance of a dataclass, or INVALID."""
        before = len(self.problems)
        values = self.values(kind, table, place, without=fixed.keys()) | fixed
        needed = {name for name, each in settable(kind).items() if each.default is each.default_factory is MISSING}
        for name in sorted(needed - values.keys() - table.keys()):
            self.problem(place, f"{name} is missing")
        try:
            built = kind(**values) if needed <= values.keys() else INVALID
        except (ValueError, TypeError) as error:
            follows_from_another = (table.keys() - values.keys()) & set(re.findall(r"\w+", str(error)))
            return INVALID if follows_from_another else self.problem(place, str(error))
        return built if len(self.problems) == before else INVALID

    def values(self, kind: Any, table: Mapping[str, Any], place: Place, without: abc.Container[str] = ()) -> Any:
        """Return the table's valid values, as the dataclass takes them."""
        known, values = {name: each for name, each in settable(kind).items() if name not in without}, {}
        for key, value in table.items():
            if key in known:
                values[key] = self.read(annotation_of(kind, key), value, (*place, key), declared(known[key]))
            else:
                nested = did_you_mean(name for name, _, _ in flattened(kind) if name.endswith(f".{key}"))
                self.problem((*place, key), f"unknown key{nested or suggestion(key, known)}")
        return {key: value for key, value in values.items() if value is not INVALID}

    def read(self, annotation: Any, value: Any, place: Place, rules: Setting = Setting()) -> Any:  # noqa: B008
        options = options_of(annotation)
        nested = next(filter(is_dataclass, options), None)
        if Secret in options and value is not None:
            return self._secret(value, place, rules, may_be_plain=str in options)
        if isinstance(value, dict) and nested:
            return self.build(nested, value, place)
        if isinstance(value, str) and re.match(_PATHS.get(rules.form, "" if Path in options else "(?!)"), value):
            value = self._path(value, place, Path if Path in options else str)
        elif {get_origin(each) or each for each in options} - {NoneType} == {abc.Callable}:
            if not isinstance(value, str):
                return self.wrong_type(place, '"module:name"', value)
            if (value := self.code(value, place)) is not INVALID and not callable(value):
                return self.problem(place, "not a function")
        elif value is not None and set(options) - {NoneType} == {nested}:
            return self.wrong_type(place, "a table", value)
        return value if value is INVALID else super().read(annotation, value, place, rules)

    def code(self, reference: str, place: Place) -> Any:
        if self._folder is None:
            return self.problem(place, "only a configuration file may name code")
        try:
            return import_named(reference, self._folder)
        except UsageError as error:
            return self.problem(place, str(error))

    def _path(self, text: str, place: Place, form: type) -> Any:
        if not text.strip() or any(each < " " for each in text):
            return self.problem(place, "not a path; put one with backslashes in 'single quotes'")
        return form(Path(self._folder or "", os.path.expanduser(text)))  # noqa: PTH111 - Path's raises on ~name

    def _secret(self, value: Any, place: Place, rules: Setting, *, may_be_plain: bool) -> Any:
        if isinstance(value, str):
            if may_be_plain and (self._folder is None or (rules.plain and rules.plain(str(place[-1]), value))):
                return value
            if may_be_plain and re.match(r"[\w+]+://", value) and not holds_secret(value):
                return _RELATIVE_SQLITE.sub(lambda found: f"{found[0]}{self._folder}/", value)
            return self.problem(place, f"a secret is never written here: use {_SECRET_FORMS}")
        key = next(iter(value)) if isinstance(value, dict) and len(value) == 1 else ""
        if key not in ("env", "file"):
            return self.problem(place, f"expected {_SECRET_FORMS}{suggestion(key, ('env', 'file'))}")
        if (name := self.read(str, value[key], (*place, key), Setting(form=key.upper()))) is INVALID:
            return INVALID
        if key == "env" and not re.fullmatch(r"[A-Za-z_]\w*", name):
            return self.problem(place, "env takes a variable's bare name, not its value and not $NAME")
        secret = Secret(**{key: name})
        try:
            if self._secrets and not secret.reveal():
                return self.problem(place, f"the secret in {name} is empty")
        except UsageError as error:
            others = (each for each in os.environ if each != name)
            return self.problem(place, str(error) + (suggestion(name, others, 0.8) if key == "env" else ""))
        return secret
