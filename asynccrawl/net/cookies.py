"""The cookie jar."""

import re
from collections.abc import Sequence

from aiohttp import CookieJar
from yarl import URL

from asynccrawl.regexes import lazy_regex

_PREFERENCE = lazy_regex(
    r"[^=]*(lang|locale|culture|currency|i18n|history|viewed)|\s*(hl|theme|skin)\s*=", re.IGNORECASE
)


class Jar(CookieJar):
    def __init__(self) -> None:
        super().__init__(unsafe=True, quote_cookie=False)  # "unsafe" only admits numeric hosts
        self.keeps_preferences = False
        """Once set, neither a link such as /lang/de nor a list of the products last viewed changes later pages."""

    def update_cookies_from_headers(self, headers: Sequence[str], response_url: URL) -> None:
        if self.keeps_preferences:
            headers = [header for header in headers if not _PREFERENCE.match(header)]
        super().update_cookies_from_headers(headers, response_url)
