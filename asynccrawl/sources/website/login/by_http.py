"""Signing in through an ordinary form, with no browser."""

import re
import secrets
from urllib.parse import urlencode

from selectolax.lexbor import LexborHTMLParser

from asynccrawl.errors import HttpError
from asynccrawl.extraction.html import parse_html
from asynccrawl.net import urls
from asynccrawl.net.client import Client
from asynccrawl.net.response import Response, may_pass
from asynccrawl.net.transport import Request
from asynccrawl.sources.website.login import signs
from asynccrawl.sources.website.login.account import Account
from asynccrawl.sources.website.login.forms import Form, complaint, find_form

_REFUSAL = re.compile(r"\b(invalid|incorrect|wrong|bad)\b.{0,30}(password|credentials|login)|login failed", re.I)
_NOT_FOR_FORMS = (404, 405, 415, 501)
_NOTICE_BYTES = 2000


async def sign_in(account: Account, http: Client) -> bool:
    """False if the form needs scripts. A password that the site has judged is never sent again: accounts get locked."""
    page = await http.follow(Request(account.url), probes=False)
    if not page.ok and page.status not in (401, 403):
        raise HttpError(page.status)
    for step in range(2):
        tree = _parse(page)
        if not account.login.is_at(page.url) and signs.offers_logout(page):
            return True  # a saved session is still good
        form = find_form(tree, page.url, account.login)
        account.check_destination(page.url)
        if form is None or form.action is None:
            return False
        if step and not form.password:
            raise account.rejection(complaint(tree))
        account.check_destination(form.action)
        page = await _submit(form, page.url, account, http)
        if page.status in _NOT_FOR_FORMS and page.url == form.action:
            return False
        if form.password:
            _judge(page, form, account)
            break
    return True


async def _submit(form: Form, referrer: str, account: Account, http: Client) -> Response:
    assert form.action
    fields = form.filled(account.username, account.password)
    content_type, body = "application/x-www-form-urlencoded", urlencode(fields)
    if form.multipart:
        boundary = secrets.token_hex(16)
        parts = (
            f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
            for name, value in fields
        )
        content_type, body = f"multipart/form-data; boundary={boundary}", "".join(parts) + f"--{boundary}--\r\n"
    # Frameworks check these two against forgery.
    headers = {"Origin": urls.origin(referrer), "Referer": referrer.partition("#")[0], "Content-Type": content_type}
    response = await http.send(Request(form.action, "POST", headers, body.encode()), probes=False, retries=0)
    if not (target := response.location):
        return response
    if response.status in (307, 308):
        account.check_destination(target)
        return await http.follow(Request(target, "POST", headers, body.encode()), probes=False)
    return await http.follow(Request(target), probes=False)


def _judge(page: Response, form: Form, account: Account) -> None:
    tree = _parse(page)
    again = find_form(tree, page.url, account.login)
    is_asked_again = again and again.password == form.password and not signs.offers_logout(page)
    if is_asked_again or (page.status in (400, 401, 403, 422) and page.url == form.action):
        raise account.rejection(complaint(tree) or ("" if page.ok else f"HTTP {page.status}"))
    if may_pass(page.status):
        raise HttpError(page.status)
    notice = complaint(tree) or (tree.text() if len(page.body) < _NOTICE_BYTES else "")
    if (refusal := _REFUSAL.search(notice)) and not signs.offers_logout(page):
        raise account.rejection(refusal[0])


def _parse(page: Response) -> LexborHTMLParser:
    return parse_html(page.body, page.headers.get("Content-Type"), page.url).tree
