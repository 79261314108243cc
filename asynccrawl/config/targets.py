"""Finding the sources that a command line means."""

import logging
import os
import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from asynccrawl.config.catalogue import SOURCES, built_in
from asynccrawl.config.files import Config
from asynccrawl.config.layers import Layer, Layers
from asynccrawl.declaration import settable
from asynccrawl.errors import UsageError
from asynccrawl.hints import suggestion
from asynccrawl.net import urls
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.settings import Source
from asynccrawl.sources.website.settings import Website
from asynccrawl.store.sources import StoredSource

Choice = tuple[Layers, Layer]
"""A source, and what the target itself says of it."""

_log = logging.getLogger("asynccrawl")
_PATH = lazy_regex(r"[./~\\]|[A-Za-z]:[\\/]")
_DOMAIN = lazy_regex(r"([^\s/\\:.]+\.)+([^\W\d_]{2,}|xn--[\w-]+)\.?(?=[/?#]|$)")
_SERVER = lazy_regex(r"(localhost|\d+(\.\d+){3}|\[.*\]|[^\s/]+:\d+)(?=[/?#]|$)", re.IGNORECASE)
_PASSWORD = lazy_regex(r"[^/\\]*:[^/\\]*@")


class Known(dict[str, Layers]):
    """The declared and the stored sources, by name."""

    @cached_property
    def by_address(self) -> dict[str, list[Layers]]:
        found: dict[str, list[Layers]] = {}
        for layers in self.values():
            for identity in set(map(_identity, _addresses(layers))):
                found.setdefault(identity, []).append(layers)
        return found


def resolve(
    config: Config,
    stored: Sequence[StoredSource],
    targets: Sequence[str],
    overrides: Mapping[str, Any],
    *,
    lists: Sequence[Layer] = (),
    left_out: Callable[[str], None] = _log.warning,
) -> list[Source]:
    """Return the sources for these URLs, names and folders, or every source if there are none.

    `lists` are further targets, each the `urls` and the `file` of a list.
    A target that cannot run raises UsageError. With no targets, `left_out` is told why instead, and the rest go on.
    """
    known = _known(config, stored)
    flags = dict(overrides)
    name = (flags.pop("name", None) or "").strip()
    if name and len(targets) + len(lists) != 1:
        raise UsageError("--name goes with exactly one URL or folder, or one list")
    named = [_choose(target.strip(), name, known) for target in targets] + [_list(each, name, known) for each in lists]
    if len({layers.name for layers, _ in named[len(targets) :]}) < len(lists):
        raise UsageError("two of the lists would have one name: crawl each by itself, with --name")
    if not (choices := named or [(each, {}) for each in known.values()]):
        raise UsageError("there is no source yet: give a URL or a folder, or declare one in asynccrawl.toml")

    sources: dict[str, Source] = {}
    refusals: list[str] = []
    for layers, given in choices:
        try:
            if not named and config.path and layers.former_keys and not layers.declared:
                raise UsageError(f"{layers.name} is no longer in {config.path}: put it back, name it, or remove it")
            source = _settle(layers, {key: value for key, value in flags.items() if layers.takes(key)} | given)
        except UsageError as error:
            refusals.append(str(error))
        else:
            sources.setdefault(source.name, source)
    if refusals and (named or not sources):
        raise UsageError("\n".join(dict.fromkeys(refusals)))
    for key in flags:
        if not any(key in settable(type(source)) for source in sources.values()):
            raise UsageError(f"{key} is not a setting of {' or '.join(sources)}")
    for refusal in refusals:
        left_out(refusal)
    return list(sources.values())


def _settle(layers: Layers, flags: Layer) -> Source:
    if layers.type == "folder":
        from asynccrawl.sources.connectors.folder import typed_rule

        folder = Path(flags.get("path") or layers.setting("path"))
        for key in flags.keys() & {"include", "exclude"}:
            flags[key] = [typed_rule(folder, rule) if rule.strip() else rule for rule in flags[key]]
    return layers.settle(flags)


def _known(config: Config, stored: Sequence[StoredSource]) -> Known:
    rows = {each.name: each for each in stored}
    known = {
        name: Layers(name, source.type, source, config.keys[name], rows.pop(name, None))
        for name, source in config.sources.items()
    }
    return Known(known | {name: Layers(name, row.type, stored=row) for name, row in rows.items()})


def _choose(target: str, name: str, known: Known) -> Choice:
    if target in known and name in ("", target):
        return known[target], {}
    if "://" in target:
        return _website(target, name, known)
    if _PASSWORD.match(target):  # to be refused as that, by a message that does not repeat it
        return _website(f"https://{target}", name, known)
    path = Path(os.path.expanduser(target))  # noqa: PTH111 - Path's raises on ~name
    is_folder = bool(target) and os.path.isdir(path)  # noqa: PTH112 - Path's raises on a long name
    domain = None if _PATH.match(target) else _DOMAIN.match(target)
    if is_folder and domain:
        raise UsageError(f"{target} is both a folder and a site: say ./{target} or https://{target}")
    if is_folder:
        return _folder(path.resolve(), name, known)
    if os.path.isfile(path):  # noqa: PTH113
        raise UsageError(f"{target} is a file: crawl its folder, or see its text with `asynccrawl read`")
    if _PATH.match(target):
        raise UsageError(f"there is no folder {target}")
    if _SERVER.match(target):
        return _website(target, name, known)
    if target in known and not domain:
        raise UsageError(f"{target} already has a name, and a source cannot be renamed")
    if not domain:
        hint = suggestion(target, known) or " (a site on your own network needs its http://)"
        raise UsageError(f"there is no source or folder named {target!r}{hint}")
    layers, given = _website(target, name, known)
    host = domain[0].lower().removeprefix("www.")
    others = (each for each in known if each.partition("/")[0] != host)
    if layers.name not in known and not name and (hint := suggestion(target, others, 0.9)):
        raise UsageError(f"there is no source named {target!r}{hint} To crawl that site, say https://{target}")
    return layers, given


def _website(target: str, name: str, known: Known) -> Choice:
    site = Website(target)
    having = known.by_address.get(site.name, [])
    layers = _among(having, target, name, site.name) or known.get(name or site.name)
    if layers is None:
        return Layers(name or site.name, "website"), {"url": site.url}
    if layers not in having:
        if not name or not layers.takes("url"):
            raise _taken(layers)
        return layers, {"url": site.url}
    # A URL typed in full is taken at its word, unless it is merely where the source's own URL leads on the same site.
    own = _addresses(layers)[0]
    moved = urls.host(own).removeprefix("www.") != urls.host(site.url).removeprefix("www.")
    is_newer = "://" in target and (moved or _identity(own) == site.name)
    return layers, {"url": site.url} if is_newer and layers.type == "website" and not layers.declared else {}


def _folder(path: Path, name: str, known: Known) -> Choice:
    default = built_in(SOURCES["folder"])(path=path).name
    folders = (each for each in known.values() if each.type == "folder")
    having = [each for each in folders if Path(each.setting("path")).resolve() == path]
    if layers := _among(having, str(path), name, default):
        return layers, {}
    layers = known.get(name or default)
    if layers and (not name or layers.type != "folder"):
        raise _taken(layers)
    return layers or Layers(name or default, "folder"), {"path": path}


def _list(given: Layer, name: str, known: Known) -> Choice:
    file, default = given["file"], built_in(SOURCES["urls"])(file=given["file"]).name
    lists = (each for each in known.values() if each.type == "urls" and each.setting("file"))
    having = [each for each in lists if Path(each.setting("file")).resolve() == file]
    layers = _among(having, str(file), name, default) or known.get(name or default)
    if layers and (layers.type != "urls" or (file and not name and layers not in having)):
        raise _taken(layers)
    # Where credentials go is found again from the new list, unless the configuration says it.
    return layers or Layers(name or default, "urls"), given if layers and "url" in layers.keys else given | {"url": ""}


def _among(having: list[Layers], target: str, name: str, default: str) -> Layers | None:
    """Pick one of the sources that already have a target."""
    named = next((each for each in having if each.name == (name or default)), None)
    if named or name or not having:
        return named
    if len(having) > 1:
        raise UsageError(f"{target} belongs to {' and '.join(each.name for each in having)}: name the one you mean")
    return having[0]


def _addresses(layers: Layers) -> list[str]:
    """A source's own URL, and then the start that it has moved to."""
    home = layers.declared.home if layers.declared else layers.stored and layers.stored.url
    if layers.type == "urls" or not isinstance(home, str) or not home.startswith(("http://", "https://")):
        return []
    state = layers.stored and layers.stored.state
    return [home, state.start] if state and state.start and state.given in (home, None) else [home]


def _identity(url: str) -> str:
    """The same for every spelling of a start URL: with or without `www.`, TLS or a last slash."""
    return Website(url).name


def _taken(layers: Layers) -> UsageError:
    place = layers.setting("file") or layers.setting("url") or layers.setting("path")
    where = f" at {place}" if isinstance(place, str | Path) else ""
    return UsageError(f"{layers.name!r} is already the name of a {layers.type} source{where}: choose one with --name")
