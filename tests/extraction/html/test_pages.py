"""Whole pages of our own, each beside the Markdown that it should give."""

from pathlib import Path

import pytest

from asynccrawl import extract


@pytest.mark.parametrize("page", sorted(Path(__file__).with_name("pages").glob("*.html")), ids=lambda page: page.stem)
def test_page(page):
    document = extract(page.read_bytes(), "text/html", f"https://site.test/docs/{page.name}")
    assert document.markdown + "\n" == page.with_suffix(".md").read_text("utf-8")
