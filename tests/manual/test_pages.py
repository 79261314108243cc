import re
from collections import Counter
from functools import cache

import pytest
from markdown_it import MarkdownIt

import asynccrawl
from tests.manual import api
from tests.support import ROOT

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


@cache
def tokens(page):
    return MarkdownIt().enable("table").parse(page.read_text("utf-8"))


def links(page):
    inline = (each for token in tokens(page) for each in token.children or ())
    targets = (each.attrs.get("href") or each.attrs.get("src") for each in inline)
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    """As GitHub makes them."""
    seen, parsed = Counter(), tokens(page)
    for at, token in enumerate(parsed):
        if token.type == "heading_open":
            slug = re.sub(r"[^\w -]", "", parsed[at + 1].content.lower()).replace(" ", "-")
            yield f"{slug}-{seen[slug]}" if seen[slug] else slug
            seen[slug] += 1


def resolves(page, link):
    path, _, anchor = link.partition("#")
    target = (page.parent / path).resolve() if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_and_anchor_resolves(page):
    assert [link for link in links(page) if not resolves(page, link)] == []


def test_the_readme_leads_to_every_page():
    linked = {ROOT / link.partition("#")[0] for link in links(ROOT / "README.md")}
    assert set(PAGES) - linked == {ROOT / "README.md"}


def test_the_api_reference_has_every_public_name():
    assert sorted(" ".join(api.SECTIONS.values()).split()) == sorted([*asynccrawl.__all__, "Index"])


def test_every_public_name_has_a_docstring():
    assert [name for name in asynccrawl.__all__ if not api.definition(name)[2]] == []


def test_the_api_reference_is_current():
    assert api.PAGE.read_text("utf-8") == api.page(), "run: python -m tests.manual.api"
