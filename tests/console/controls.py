"""Finding things on the console's page."""

import re

import pytest

expect = pytest.importorskip("playwright.async_api").expect

MARKUP = '<img src=x onerror="alert(1)"><script>alert(2)</script>'
ESCAPED = MARKUP.replace("<", "&lt;")


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=isinstance(name, str))


def link(scope, name):
    return scope.get_by_role("link", name=re.compile("^" + re.escape(name).replace("/", r"\/")))


def row(tab, name):
    return tab.get_by_role("treeitem").filter(has=tab.get_by_text(name, exact=True))


async def assert_inert(tab):
    assert await tab.locator("main img, main script, [onerror]").count() == 0
    targets = await tab.locator("a").evaluate_all("links => links.map(link => link.protocol)")
    assert set(targets) == {"http:"}


def standing(tab):
    return tab.get_by_role("heading", level=1).locator(".badge")
