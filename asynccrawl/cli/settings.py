"""Flags, from the declarations of settings. A source's is absent from the arguments unless it is given."""

import json
import re
from argparse import SUPPRESS, ArgumentParser, ArgumentTypeError, BooleanOptionalAction, Namespace, _ArgumentGroup
from collections.abc import Callable, Mapping
from functools import partial
from types import NoneType
from typing import Any, Literal, get_args, get_origin

from asynccrawl.cli.arguments import duration, path, rule, share, size, whole
from asynccrawl.config import read_patterns
from asynccrawl.declaration import LISTS, Setting, declared, default_of, flattened, options_of
from asynccrawl.net.secrets import Secret
from asynccrawl.sources.settings import Controls
from asynccrawl.sources.website.settings import Website

# A setting's `group`: (title, note).
GROUPS = {
    "scope": (
        "what to crawl",
        "A source remembers these and all the settings below. A flag that takes a list may repeat; '' empties it.",
    ),
    "requests": ("requests", None),
    "browser": ("browser and media", None),
    "credentials": (
        "credentials",
        "Give a SECRET as env:VARIABLE or file:PATH, which is remembered. A value typed in full lasts for one run.",
    ),
    "permissions": ("permissions", "What is read with credentials is restricted, unless one of these is given."),
    "extraction": ("extraction", None),
    "item limits": ("limits on one page or document", None),
    "crawl limits": ("limits on a crawl", None),
}
REQUESTS = ("requests", "browser", "credentials")

_PREFIX = "setting."


def add_settings(parser: ArgumentParser, *names: str) -> None:
    """Add these groups of flags."""
    groups = {name: parser.add_argument_group(*GROUPS[name]) for name in names}
    for key, annotation, field in flattened(Website):
        if (rules := declared(field)).group in groups:
            details = _details(annotation, rules, default_of(field))
            groups[rules.group].add_argument(flag_of(key, rules), dest=_PREFIX + key, default=SUPPRESS, **details)
    if "scope" in groups:
        add = partial(groups["scope"].add_argument, default=SUPPRESS, metavar="FILE", action="append", type=path)
        add("--exclude-file", dest=f"{_PREFIX}exclude_files", help="exclusions: a JSON array, or one a line")
    if "credentials" in groups:
        add = partial(groups["credentials"].add_argument, default=SUPPRESS, action="store_true")
        add("--no-login", dest=f"{_PREFIX}no_login", help="forget the form and the session file")


def add_controls(group: _ArgumentGroup, name: str) -> None:
    """Add the flags of `Controls` that are in this group. Nothing remembers them, so a switch has no opposite."""
    for key, annotation, field in flattened(Controls):
        if (rules := declared(field)).group == name:
            switch: dict[str, Any] = {"action": "store_false" if field.default else "store_true", "help": rules.help}
            details = switch if annotation is bool else _details(annotation, rules, field.default)
            default = [] if field.default == () else field.default
            group.add_argument(flag_of(key, rules), dest=key, default=default, **details)


def overrides(args: Namespace) -> dict[str, Any]:
    """Return the settings that were given as flags. One named `a.b` goes in a table `a`."""
    settings: dict[str, Any] = {}
    mappings = {key for key, annotation, _ in flattened(Website) if get_origin(annotation) is Mapping}
    for dest, value in vars(args).items():
        if dest.startswith(_PREFIX):
            table, _, name = dest.removeprefix(_PREFIX).rpartition(".")
            if isinstance(value, list):  # an empty value is how a remembered list is cleared
                value = list(filter(None, value))
                value = dict(value) if dest.removeprefix(_PREFIX) in mappings else value
            (settings.setdefault(table, {}) if table else settings)[name] = value
    for file in settings.pop("exclude_files", ()):
        settings["exclude"] = [*settings.get("exclude", ()), *read_patterns(file)]
    if settings.pop("no_login", False):
        settings["login"] = None
    return settings


def flag_of(key: str, rules: Setting) -> str:
    return rules.flag or "--" + key.rpartition(".")[2].replace("_", "-")


def form_of(annotation: Any, rules: Setting) -> str:
    return rules.form or ("N" if {int, float} & set(options_of(annotation)) else "TEXT")


def _details(annotation: Any, rules: Setting, default: Any) -> dict[str, Any]:
    text = f"{rules.help} (default: {_shown(default, rules.form)})" if default else rules.help
    details: dict[str, Any] = {"help": text.replace("%", "%%").replace("`", "")}
    options, origin = options_of(annotation), get_origin(annotation)
    if annotation is bool:
        return details | {"action": BooleanOptionalAction}
    if origin is Literal:
        return details | {"choices": get_args(annotation)}
    if origin is Mapping or origin in LISTS:
        details["action"] = "extend" if _PARSERS.get(rules.form) in (_commas, _cookies) else "append"
    form = form_of(annotation, rules)
    if form == "N" and int in options:
        parse: Callable[[str], object] = partial(_whole, least=int(rules.least or 0), optional=NoneType in options)
        details["help"] += "; 'none' lifts the limit" * (NoneType in options and rules.group != "run")
    elif Secret in options and form not in _PARSERS:
        parse = secret
    else:
        parse = _PARSERS.get(form) or (float if form == "N" else _optional if NoneType in options else str)
    return details | {"type": parse, "metavar": form}


def _shown(default: Any, form: str) -> str:
    if form == "SIZE" and not default % 10**6:
        return f"{default // 10**6}MB"
    if isinstance(default, float):
        return f"{default:.0%}" if form == "SHARE" else f"{default:g}"
    return "on" if default is True else str(default)


def _whole(text: str, least: int, optional: bool) -> int | None:
    return None if optional and text.lower() == "none" else whole(text, least)


def _optional(text: str) -> str | None:
    return text or None


def _commas(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _file(text: str) -> str | None:
    return str(path(text).absolute()) if text else None


def secret(text: str) -> Secret | str | None:
    kind, _, name = text.partition(":")
    if kind == "env":
        return _variable(name)
    return Secret(file=name) if kind == "file" else text or None


def _variable(name: str) -> Secret:
    if not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise ArgumentTypeError("takes the name of an environment variable, not its value")
    return Secret(env=name)


def _script(text: str) -> str | None:
    try:
        data = path(text).read_bytes() if text else b""
        return data.decode(json.detect_encoding(data)) or None
    except (OSError, UnicodeError) as error:
        raise ArgumentTypeError(f"cannot read {text}: {getattr(error, 'strerror', 'it is not UTF-8')}") from None


def _pair(text: str, separator: str, form: str) -> tuple[str, str]:
    name, found, value = text.partition(separator)
    if not (found and name.strip() and value.strip()):
        raise ArgumentTypeError(f"takes {form}")  # without quoting what may be a secret
    return name.strip(), value.strip()


def _header(text: str) -> tuple[str, Secret | str | None] | None:
    if not text:
        return None
    name, value = _pair(text, ":", "'NAME: VALUE'")
    return name, secret(value)


def _cookies(text: str) -> list[tuple[str, Secret | str | None]]:
    """One cookie, or a whole Cookie header as a browser shows it."""
    pairs = [_pair(each, "=", "NAME=VALUE") for each in text.split(";") if each.strip()]
    return [(name, secret(value)) for name, value in pairs]


def _field(text: str) -> tuple[str, str] | None:
    return _pair(text, "=", "NAME=SELECTOR") if text else None


# By a setting's `form`.
_PARSERS: dict[str, Callable[[str], object]] = {
    "SECONDS": duration,
    "TIME": duration,
    "SIZE": size,
    "SHARE": share,
    "GLOB": rule,
    "FILE": _file,
    "PROGRAM": _file,
    "SCRIPT": _script,
    "VARIABLE": _variable,
    "TAG,...": _commas,
    "'NAME: SECRET'": _header,
    "NAME=SECRET": _cookies,
    "NAME=SELECTOR": _field,
}
