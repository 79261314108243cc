"""A session that someone saved from their own browser."""

import json
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import msgspec

from asynccrawl.errors import UsageError
from asynccrawl.extraction.text.plain import as_text, unfenced
from asynccrawl.net import urls
from asynccrawl.sources.website.cookies import Cookie, Storage

_MAX_BYTES = 20_000_000
_HTTP_ONLY = "#HttpOnly_"


@dataclass(frozen=True, repr=False)
class Saved:
    cookies: list[Cookie]
    storage: Storage


def read_saved(path: Path, url: str) -> Saved:
    """Keep only what belongs to the URL's site: an export may hold a person's sessions everywhere."""
    try:
        with path.open("rb") as file:
            data = file.read(_MAX_BYTES + 1)
    except OSError as error:
        raise UsageError(f"cannot read {path}: {error.strerror}") from None
    if len(data) > _MAX_BYTES:
        raise UsageError(f"{path} is too large to be a saved session")
    text = unfenced(as_text(data)).lstrip()
    try:
        saved = _from_json(json.loads(text)) if text.startswith(("{", "[")) else Saved(_from_lines(text), {})
    except json.JSONDecodeError as error:
        raise UsageError(f"{path} is not valid JSON at line {error.lineno}: {error.msg}") from None
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise UsageError(f"{path} is not a Playwright storage state, a cookies.txt or a JSON list of cookies") from None

    site = urls.site(urls.hostname(url))
    cookies = [each for each in saved.cookies if urls.site(each.domain.lower().strip(".[]")) == site]
    storage = {origin: items for origin, items in saved.storage.items() if urls.site(urls.hostname(origin)) == site}
    if not cookies and not storage:
        raise UsageError(f"{path} holds no session for {urls.hostname(url)}")
    return Saved([each for each in cookies if not 0 < each.expires < time.time()], storage)


def _from_json(state: Any) -> Saved:
    if isinstance(state, list):
        state = {"cookies": state}
    storage = {
        each["origin"]: {"localStorage": {item["name"]: item["value"] for item in each["localStorage"]}}
        for each in state.get("origins", ())
    }
    return Saved([_from_fields(each) for each in state["cookies"]], storage)


def _from_fields(fields: dict[str, Any]) -> Cookie:
    """Playwright, browser extensions and Selenium each have their own name for the expiry."""
    expires = fields.get("expires") or fields.get("expirationDate") or fields.get("expiry") or -1
    return msgspec.convert(fields | {"expires": expires}, Cookie)


def _from_lines(text: str) -> list[Cookie]:
    cookies = []
    for line in map(str.strip, text.split("\n")):
        if line and (line.startswith(_HTTP_ONLY) or not line.startswith("#")):
            # An editor may have turned the tabs into spaces, and a value may be empty.
            domain, subdomains, path, secure, expires, name, *value = line.removeprefix(_HTTP_ONLY).split(maxsplit=6)
            domain = "." * (subdomains.upper() == "TRUE") + domain.lstrip(".")
            flags = secure.upper() == "TRUE", line.startswith(_HTTP_ONLY)
            cookies.append(Cookie(name, "".join(value), domain, path, *flags, float(expires)))
    return cookies
