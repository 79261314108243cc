"""A URL's key: the normal form that tells pages apart.

It is `/path?query` on the site itself, whatever its scheme or `www.`, and `//host/path?query` elsewhere. It is never
requested, because servers can be particular about spelling.
"""

import re
from collections.abc import Callable

from asynccrawl.net import urls
from asynccrawl.regexes import lazy_regex

_TRACKING: set[str] = {
    *"""gclid gclsrc dclid gbraid wbraid fbclid msclkid yclid ttclid twclid igshid srsltid mc_cid mc_eid mkt_tok _ga _gl
    _hsenc _hsmi __hstc __hssc __hsfp hsctatracking pk_campaign pk_kwd phpsessid jsessionid cftoken cfid oscsid
    zenid""".split(),  # noqa: SIM905
    *[f"{tool}_{part}" for tool in ("mtm", "mtk", "ptm", "ptk") for part in ("campaign", "kwd", "source", "medium")],
}
# Short values of these name real things, such as a conference session.
_SESSIONS: set[str] = {"sid", "sessid", "session", "sessionid", "session_id"}
_SESSION_ID = lazy_regex(r"=(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{24,}", re.IGNORECASE)
_SESSION_IN_PATH = lazy_regex(r";(jsessionid|phpsessid)=[^/;]*|/\(S\([a-z0-5]{24}\)\)", re.IGNORECASE)
# Those that may not be in their normal form: in lower case, or of a character that needs none.
_ESCAPE = lazy_regex(r"%(?!2[0-9A-CF]|3[A-F]|5[B-E]|7[B-D]|[89A-F][0-9A-F])[0-9a-fA-F]{2}")
_UNRESERVED = lazy_regex(r"[\w.~-]", re.ASCII)


def locate(url: str, home: str, host: str, is_ignored: Callable[[str], object] | None, routes: bool) -> tuple[str, str]:
    """See `Site.locate`. The site's origin is `home`."""
    origin: str = urls.origin(url)
    key, request = _normal_forms(url[len(origin) :], is_ignored, routes)
    other: str = host if origin == home else urls.host(origin).removeprefix("www.")
    if other == host:
        return "/." + key if key.startswith("//") else key, home + request
    return f"//{other}{key}", origin + request


def _normal_forms(target: str, is_ignored: Callable[[str], object] | None, routes: bool) -> tuple[str, str]:
    """Return what follows a URL's origin as it is in a key, and as it is to be requested."""
    fragment: str = ""
    end: int = target.find("#")
    if end >= 0:
        target, fragment = target[:end], target[end + 1 :]
    start: int = target.find("?")
    path: str = target[:start] if start >= 0 else target
    if ";" in path or "(" in path:
        path = _SESSION_IN_PATH.sub("", path) or "/"
    key = request = path
    if start >= 0:
        key, request = _with_query(path, target[start + 1 :], is_ignored)
    if "%" in key:
        key = _ESCAPE.sub(_normal_escape, key)
    if routes and fragment.startswith(("/", "!")) and fragment.strip("!/"):
        route = fragment.partition("#")[0]  # a route can have anchors of its own
        return f"{key}#{route}", f"{request}#{route}"
    return key, request


def _with_query(path: str, query: str, is_ignored: Callable[[str], object] | None) -> tuple[str, str]:
    kept: list[str] = []
    named: list[tuple[str, int, str]] = []  # those of one name stay in their order
    parameters: list[str] = query.split("&")
    for parameter in parameters:
        end: int = parameter.find("=")
        name: str = parameter[:end] if end >= 0 else parameter
        if not _tracks(name, parameter) and not (is_ignored and is_ignored(name)):
            kept.append(parameter)
            if parameter:
                named.append((name, len(kept), parameter))
    named.sort()
    key = f"{path}?{'&'.join([each[2] for each in named])}" if named else path
    return key, f"{path}?{'&'.join(kept)}" if kept else path


def _tracks(name: str, parameter: str) -> bool:
    name = name.lower()
    if name in _SESSIONS:
        return _SESSION_ID.fullmatch(parameter, len(name)) is not None
    return name in _TRACKING or name.startswith(("utm_", "aspsessionid"))


def _normal_escape(escape: re.Match[str]) -> str:
    character = chr(int(escape[0][1:], 16))
    return character if _UNRESERVED.match(character) else escape[0].upper()
