"""What an answer shows of whether we are signed in."""

import re

from selectolax.lexbor import LexborNode

from asynccrawl.extraction.html import parse_html
from asynccrawl.net.response import Response
from asynccrawl.regexes import lazy_regex
from asynccrawl.sources.website.login.forms import PASSWORD, TEXT, shown
from asynccrawl.sources.website.soft_errors import says_refused

_OUT = rb"(?:log|sign)[-_ ]?(?:out|off)"
_WAY_OUT = lazy_regex(rb"""(?:href|action)=["']?[^"'<>\s]{0,200}?%s|>\s*%s\s*<""" % (_OUT, _OUT), re.IGNORECASE)
_WAY_IN = lazy_regex(rb"(?:log|sign)[-_ ]?in", re.IGNORECASE)
_PASSWORD_INPUT = lazy_regex(rb"""type\s*=\s*["']?password""", re.IGNORECASE)
_LITTLE_ELSE = 600


def offers_logout(response: Response) -> bool:
    return _is_html(response) and bool(_WAY_OUT.search(response.body))


def offers_only_login(response: Response) -> bool:
    return _is_html(response) and not offers_logout(response) and bool(_WAY_IN.search(response.body))


def asks_for_password(response: Response) -> bool:
    return _is_html(response) and bool(_PASSWORD_INPUT.search(response.body)) and not offers_logout(response)


def is_form(response: Response) -> bool:
    """Whether the page is a login form and little else, as a manual that shows one is not."""
    if not asks_for_password(response):
        return False
    if not (body := _without_frame(response)) or len(" ".join(body.text().split())) > _LITTLE_ELSE:
        return False
    forms = body.css("form") or [body]
    return any(len(shown(each, PASSWORD)) == 1 and 1 <= len(shown(each, TEXT)) <= 2 for each in forms)


def is_refusal(response: Response) -> bool:
    return says_refused(_own_text(response))


def says_little(response: Response) -> bool:
    return len(_own_text(response)) <= _LITTLE_ELSE


def _own_text(response: Response) -> str:
    return " ".join(body.text(separator=" ").split()) if (body := _without_frame(response, "header")) else ""


def _without_frame(response: Response, *more: str) -> LexborNode | None:
    tree = parse_html(response.body, response.headers.get("Content-Type"), response.url).tree
    tree.strip_tags(["script", "style", "noscript", "nav", "footer", "aside", "select", "dialog", *more])
    return tree.body


def _is_html(response: Response) -> bool:
    return "html" in response.headers.get("Content-Type", "html")
