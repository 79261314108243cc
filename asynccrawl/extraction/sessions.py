"""The parts of a URL that belong to one visitor's session. They are secret, and new in every crawl."""

import re

from asynccrawl.regexes import lazy_regex

_SESSIONS: set[str] = {"phpsessid", "jsessionid", "cftoken", "oscsid", "zenid"}
# Short values of these name real things, such as a conference session. So do MongoDB's ids, of 24 hexadecimal digits.
_PERHAPS_SESSIONS: set[str] = {"sid", "sessid", "session", "sessionid", "session_id"}
_SESSION_ID = lazy_regex(r"=(?![a-f\d]{24}$)(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{24,}", re.IGNORECASE)
_EMBEDDED = lazy_regex(
    r";(jsessionid|phpsessid)=[^/;?&]*|(?<=[?&])phpsessid=[^;&]*;|/\(S\([a-z0-5]{24}\)\)", re.IGNORECASE
)
AGAINST_FORGERY = {"sesskey", "sectok", "_wpnonce", "authenticity_token", "form_key", "csrfmiddlewaretoken"}
AGAINST_FORGERY |= {"csrf", "_csrf", "_xsrf", "csrftoken", "csrfkey", "csrf_token", "_csrf_token", "atl_token"}


def is_session(name: str, parameter: str, query: str) -> bool:
    """Take a query's `name=value`, and its name in lower case."""
    if name == "cfid":  # ColdFusion's comes as a pair
        return "cftoken=" in query.lower()
    if name in _PERHAPS_SESSIONS:
        return _SESSION_ID.fullmatch(parameter, len(name)) is not None
    return name in _SESSIONS or name.startswith("aspsessionid")


def without_embedded(address: str) -> str:
    """Remove a session id that is no parameter of its own: one in the path, or set off by a semicolon."""
    return _EMBEDDED.sub("", address) if ";" in address or "(" in address else address


def without_session(url: str, page: str | None) -> str:
    """For a link that is published, so it loses its tokens against forged requests too. Other sites' links stay."""
    if ("?" not in url and ";" not in url and "(" not in url) or not page or _host(page) != _host(url):
        return url
    address, mark, fragment = url.partition("#")
    path, has_query, query = without_embedded(address).partition("?")
    kept: list[str] = []
    for parameter in query.split("&"):
        name = parameter.partition("=")[0].lower()
        if name not in AGAINST_FORGERY and not is_session(name, parameter, query):
            kept.append(parameter)
    return f"{path}{has_query if kept else ''}{'&'.join(kept)}{mark}{fragment}"


def _host(url: str) -> str:
    return url.partition("://")[2].partition("/")[0].rpartition("@")[2].lower().removeprefix("www.")
