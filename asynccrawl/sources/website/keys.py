"""A URL's key: the normal form that tells pages apart.

It is `/path?query` on the site itself, whatever its scheme or `www.`, and `//host/path?query` elsewhere. It is never
requested, because servers can be particular about spelling.
"""

import re
from urllib.parse import unquote_plus

from asynccrawl.extraction.sessions import is_session, without_embedded
from asynccrawl.net import urls
from asynccrawl.regexes import lazy_regex

_TRACKING: set[str] = {
    *"""gclid gclsrc dclid gbraid wbraid fbclid msclkid yclid ttclid twclid igshid srsltid mc_cid mc_eid mkt_tok _ga _gl
    _hsenc _hsmi __hstc __hssc __hsfp hsctatracking pk_campaign pk_kwd""".split(),  # noqa: SIM905
    *[f"{tool}_{part}" for tool in ("mtm", "mtk", "ptm", "ptk") for part in ("campaign", "kwd", "source", "medium")],
}
# Those that may not be in their normal form: in lower case, or of a character that needs none.
_ESCAPE = lazy_regex(r"%(?!2[0-9A-CF]|3[A-F]|5[B-E]|7[B-D]|[89A-F][0-9A-F])[0-9a-fA-F]{2}")
_UNRESERVED = lazy_regex(r"[\w.~-]", re.ASCII)


class Keys:
    """Those of one site. See `Site` for the arguments."""

    home: str
    host: str
    aliases: tuple[str, ...]
    routes: bool
    ignored: "re.Pattern[str] | None"

    def __init__(self, origin: str, routes: bool, ignored: tuple[str, ...], aliases: tuple[str, ...]) -> None:
        self.aliases = aliases
        self.home, self.host, self.routes = origin, urls.host(origin).removeprefix("www."), routes
        names = [re.escape(name.strip()).replace(r"\*", ".*") for name in ignored]
        self.ignored = re.compile("|".join(names)) if names else None

    def locate(self, url: str) -> tuple[str, str]:
        origin: str = urls.origin(url)
        key, request = self._normal_forms(url[len(origin) :])
        host: str = self.host if origin == self.home else urls.host(origin).removeprefix("www.")
        if host == self.host or host in self.aliases:
            return "/." + key if key.startswith("//") else key, self.home + request
        return f"//{host}{key}", origin + request

    def _normal_forms(self, target: str) -> tuple[str, str]:
        """Return what follows a URL's origin as it is in a key, and as it is to be requested."""
        fragment: str = ""
        if (end := target.find("#")) >= 0:
            target, fragment = target[:end], target[end + 1 :]
        target = without_embedded(target)
        start: int = target.find("?")
        path: str = (target[:start] if start >= 0 else target) or "/"
        key: str = path
        request: str = path
        if start >= 0:
            key, request = self._with_query(path, target[start + 1 :])
        if "%" in key:
            key = _ESCAPE.sub(_normal_escape, key)
        if self.routes and fragment.startswith(("/", "!")) and fragment.strip("!/"):
            route = fragment.partition("#")[0]  # a route can have anchors of its own
            return f"{key}#{route}", f"{request}#{route}"
        return key, request

    def _with_query(self, path: str, query: str) -> tuple[str, str]:
        kept: list[str] = []
        named: list[tuple[str, int, str]] = []  # those of one name stay in their order
        parameters: list[str] = query.split("&")
        for parameter in parameters:
            end: int = parameter.find("=")
            name: str = parameter[:end] if end >= 0 else parameter
            is_ignored: bool = self.ignored is not None and self.ignored.fullmatch(unquote_plus(name)) is not None
            if not is_ignored and not _tracks(name, parameter, query):
                kept.append(parameter)
                if parameter:
                    named.append((name, len(kept), parameter))
        named.sort()
        key = f"{path}?{'&'.join([each[2] for each in named])}" if named else path
        return key, f"{path}?{'&'.join(kept)}" if kept else path


def _tracks(name: str, parameter: str, query: str) -> bool:
    name = name.lower()
    return name in _TRACKING or name.startswith("utm_") or is_session(name, parameter, query)


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()
