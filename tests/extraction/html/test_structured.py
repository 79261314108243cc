"""JSON-LD, and fields that take every match."""

import json

import pytest

from asynccrawl import Extraction
from asynccrawl.extraction.formats import extract
from asynccrawl.sinks.rows import rows_of
from asynccrawl.store.records import pack, unpack
from tests.support.sites import html, prose

PRODUCT = {"@type": "Product", "name": "Pump", "offers": [{"price": 12.5, "inStock": True}]}


def stored(*scripts, body="", **settings):
    head = "".join(f'<script type="application/ld+json">{each}</script>' for each in scripts)
    page = html("pump", head=head, body=body).encode()
    return unpack(pack(extract(page, "text/html", "http://a.test/", settings=Extraction(**settings))).body)


@pytest.mark.parametrize("form", ["{}", "[{}]", "<!--{}-->", "//<![CDATA[\n[{}]\n//]]>", "{};"])
def test_json_ld_comes_out_parsed(form):
    scripts = form.format(json.dumps(PRODUCT)), "{not json", '{"@type": "Article", "articleBody": "All of it"}'
    assert stored(*scripts).metadata["json_ld"] == [PRODUCT, {"@type": "Article"}]
    assert "json_ld" not in stored("", "3").metadata


def test_what_no_database_takes_is_left_out():
    odd = '{"a": "x\\u0000\\ud800\ny", "b": NaN, "c": 1e999, "d": 123456789012345678901234567890}'
    deep, large = '{"a":' * 500 + "1" + "}" * 500, json.dumps({"a": "x" * 300_000})
    first, second = stored(odd, large, deep).metadata["json_ld"]
    assert first == {"a": "x\ny", "b": None, "c": None, "d": "123456789012345678901234567890"}
    assert json.dumps(second).count("{") < 40


def test_only_a_documents_first_row_has_it():
    document = stored(json.dumps(PRODUCT), body=f"<h2>More</h2><p>{prose('more')}</p>")
    assert ["json_ld" in row["metadata"] for row in rows_of(document)] == [True, False]


def test_a_field_can_take_every_match():
    body = '<i class="tag" lang="a"> one\ntag</i><i class="tag"></i><i class="tag" lang="b">two</i>'
    fields = {"tags[]": ".tag", "codes[]": ".tag@lang", "first": ".tag", "none[]": ".none"}
    expected = {"tags": ["one tag", "two"], "codes": ["a", "b"], "first": "one tag"}
    assert stored(body=body, fields=fields).metadata == expected
