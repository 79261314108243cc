import json

import pytest

from asynccrawl.errors import NodeError
from asynccrawl.extraction.formats import assemble, extract
from asynccrawl.extraction.records import read_records, to_records
from asynccrawl.extraction.settings import Extraction

RECORDS = [
    {"Title": "Returns", "Content": "Within thirty days.\n\nKeep the receipt."},
    {"Title": "Returns", "Content": "Refunds take a week."},
    {"Title": "Prices", "Content": "Tea is 3 €.", "PageNumber": 2},
    {"Title": "Prices", "Content": "| a | b |", "SheetName": "Menu"},
]


def from_records(records, url, settings):
    return assemble(read_records(records), "application/json", url, settings)


def test_records_round_trip():
    document = from_records(RECORDS, "https://example.com/a", Extraction())
    assert (document.title, document.url) == ("Returns", "https://example.com/a")
    assert to_records(document) == RECORDS


@pytest.mark.parametrize(
    "saved",
    [
        json.dumps(RECORDS).encode(),
        json.dumps(RECORDS, indent=2, ensure_ascii=False).encode("utf-16"),
        "\n".join(map(json.dumps, RECORDS)).encode("utf-8-sig"),
        f"```json\n{json.dumps(RECORDS)}\n```\n".encode(),
        json.dumps([{key.lower(): str(value) for key, value in each.items()} for each in RECORDS]).encode(),
        json.dumps([{"PageNumber": float("nan"), "SheetName": None} | each for each in RECORDS]).encode(),
    ],
)
def test_a_json_file_of_records(saved):
    assert to_records(extract(saved, url="a.json")) == RECORDS


def test_a_record_is_titled_by_its_headings_or_the_document():
    document = extract("Intro\n\n# Install\n\n## Linux\n\nRun it.", "text/markdown")
    assert [each["Title"] for each in to_records(document)] == ["Install", "Install > Linux"]


def test_a_long_record_is_split():
    document = from_records(
        [{"Title": "T", "Content": "One more sentence. " * 200, "PageNumber": 3}], None, Extraction()
    )
    assert len(document.paragraphs) > 2
    assert {(each.headings, each.page) for each in document.paragraphs} == {(("T",), 3)}


@pytest.mark.parametrize(
    ("record", "cause"),
    [
        ("text", "Content"),
        ({"Title": "T"}, "Content"),
        ({"Content": ["a"]}, "list"),
        ({"Content": "a", "PageNumber": "ii"}, "'ii'"),
    ],
)
def test_a_bad_record_is_named(record, cause):
    with pytest.raises(NodeError, match=f"record 2.*{cause}"):
        from_records([RECORDS[0], record], None, Extraction())
