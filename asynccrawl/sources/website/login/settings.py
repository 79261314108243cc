"""How to sign in to a website."""

import re
from dataclasses import KW_ONLY, dataclass
from functools import partial
from pathlib import Path
from urllib.parse import parse_qsl

from asynccrawl.declaration import Settings, setting
from asynccrawl.errors import UsageError
from asynccrawl.extraction.settings import check_selector
from asynccrawl.net import urls
from asynccrawl.net.secrets import Secret
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.website.soft_errors import WAY_BACK_NAMES

# The last three mean a return address only on a login page.
_WAY_BACK = lazy_regex(f"{WAY_BACK_NAMES}|dest|from|back", re.IGNORECASE)

_flagged = partial(setting, None, group="credentials")
_selector = partial(setting, None, form="SELECTOR", check=check_selector)


@dataclass(frozen=True)
class Login(Settings):
    """A form's URL with a user name and a password, or a session saved from a browser, or both."""

    url: str | None = _flagged("the page with the sign-in form, such as /login", "URL", flag="--login-url")
    _: KW_ONLY
    username: Secret | str | None = _flagged("the user name", "NAME", flag="--login-user", plain=lambda *_: True)
    password: Secret | str | None = _flagged("the password", "VARIABLE", flag="--login-password-env")
    session_file: str | Path | None = _flagged("cookies saved from a browser", "FILE")
    username_field: str | None = _selector("the user name's input, in place of the guess")
    password_field: str | None = _selector("the password's input, in place of the guess")
    submit: str | None = _selector("the form's button, in place of the guess")
    in_browser: bool = setting(False, "fill in the form in Chromium, even if plain HTTP seems enough")

    def __post_init__(self) -> None:
        missing = [name for name in ("url", "username", "password") if not getattr(self, name)]
        if missing and (self.username or self.password or not self.session_file):
            raise UsageError(f"a login needs a url, username and password, or a session_file; it has no {missing[0]}")
        super().__post_init__()  # not before: an empty password would be wrapped, and count as one
        if self.session_file:
            self._set("session_file", Path(self.session_file).expanduser().absolute())

    def is_at(self, url: str) -> bool:
        """Whether a URL is that of the form, whichever page it is to lead back to."""
        if not self.url:
            return False
        (place, parameters), (own_place, own_parameters) = _parts(url), _parts(self.url)
        return place == own_place and own_parameters <= parameters


def _parts(url: str) -> tuple[tuple[str, str, str], set[tuple[str, str]]]:
    url, _, fragment = url.partition("#")
    path, _, query = url[len(urls.origin(url)) :].partition("?")
    route = fragment.partition("?")[0].strip("!/") if fragment.startswith(("/", "!")) else ""
    parameters = {(name, value) for name, value in parse_qsl(query, True) if not _WAY_BACK.search(name)}
    return (urls.host(url), path.partition(";")[0].rstrip("/"), route), parameters
