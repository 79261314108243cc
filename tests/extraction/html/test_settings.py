import pickle

import pytest

from asynccrawl.errors import UsageError
from asynccrawl.extraction.settings import Extraction

PAGE = """<nav><a href=/>Home</a> <span id=release>Release 2</span></nav>
<main><h1>Bees</h1><p>They fly<span class=edit> (edit)</span>.
<div class=rate><p>Rate this<p class=note>Or not</div></main>
<div class=extra><p>More on bees.</div><footer><p>Open daily<p class=legal>No refunds</footer>"""
MAIN = "Bees\n\nThey fly (edit).\n\nRate this\n\nOr not"


@pytest.mark.parametrize(
    ("settings", "text"),
    [
        ({}, MAIN),
        ({"drop": [".edit", ".rate"]}, "Bees\n\nThey fly."),
        ({"drop": ".edit, .rate", "keep": ".note"}, "Bees\n\nThey fly.\n\nOr not"),
        ({"keep": ["footer"], "drop": [".legal"]}, f"{MAIN}\n\nOpen daily"),
        ({"keep": ["#release"]}, f"Release 2\n\n{MAIN}"),
        ({"content": ".extra, h1, .extra p"}, "Bees\n\nMore on bees."),
        ({"content": "footer"}, "Open daily\n\nNo refunds"),
        ({"content": "p", "drop": ["main", "footer"]}, "More on bees."),
        ({"content": ".absent"}, MAIN),
        ({"drop": ["html"]}, ""),
    ],
)
def test_selectors(read, settings, text):
    assert read(PAGE, **settings).text == text


def test_keep_overrules_the_model_and_drop_precedes_it(read, head, prose):
    share = "<div class=share><p><a href=/s>Share</a></div>"
    page = f"{head}<article>{prose('<p class=old>This is out of date.')}</article>{share}"
    assert "Share" not in read(page).text
    assert read(page, keep=[".share a"], drop=[".old"]).text == read(prose()).text + "\n\nShare"


def test_link_targets_and_image_descriptions(within):
    markup = (
        "<p>See <a href='../a b'>the guide</a>, <a href=#x>below</a>, <a href='javascript:f()'>this</a> or "
        "<img alt='a hive' src=h.png> for the details of how all of it is done."
    )
    assert "See the guide, below, this or for" in within(markup).text
    text = within(markup, link_targets=True, image_descriptions=True).text
    assert "See the guide (https://site.test/docs/a%20b), below, this or [a hive] for" in text


def test_trafilatura_keeps_structure_and_obeys_selectors(read, prose):
    middle = "<h2>Use</h2><pre><code>a\n  b</code></pre><p>Call <code>f</code> now.<p class=old>Out of date, all of it."
    page = f"<html><body><article>{prose(middle)}</article><footer>Open daily</footer>"
    document = read(page, extractor="trafilatura", drop=[".old"], keep=["footer"])
    assert "```\na\n  b\n```\n\nCall f now.\n\nIn winter" in document.text
    assert document.text.endswith("Open daily")
    assert document.paragraphs[-1].headings == ("Keeping bees", "Use")


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"content": "div["}, "content: 'div\\[' is not a valid CSS selector"),
        ({"content": ""}, "not a valid CSS"),
        ({"drop": ["p", "//div"]}, "'//div' is not"),
        ({"keep": 3}, "keep: expected a list"),
        ({"fields": {"v": ">>@id"}}, "fields.v"),
        ({"fields": ["v"]}, "fields: expected a table"),
        ({"url_fields": "(?P<v>"}, "not a valid regular expression"),
        ({"url_fields": "/v(.)/"}, "no named group"),
        ({"paragraph_size": 0}, "50 or more"),
        ({"paragraph_size": "big"}, "whole number"),
        ({"max_inflated_bytes": -1}, "max_inflated_bytes"),
        ({"extractor": "best"}, "one of auto, trafilatura"),
        ({"language": "English please"}, "language tag"),
        ({"languages": ["en,de"]}, "language tag"),
        ({"link_targets": "no"}, "true or false"),
    ],
)
def test_bad_settings_are_refused(settings, message):
    with pytest.raises(UsageError, match=message):
        Extraction(**settings)


def test_settings_are_values():
    assert pickle.loads(pickle.dumps(Extraction(drop=["p"]))) == Extraction(drop="p")
