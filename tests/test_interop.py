import pydantic
import pytest
from fastapi import FastAPI
from fastapi.testclient import TestClient

import asynccrawl
from asynccrawl import Change, Document, Hit, Hits, Reason, Report
from asynccrawl.model import Failure
from tests.support.sites import html

DOCUMENT = asynccrawl.extract(html("keys", body='<p>See <a href="/a">this</a>.</p>'), "text/html", "http://localhost/")
REPORT = Report(sources=(Report(failures=(Failure(Reason.TIMEOUT, "slow", 1, "/a"),)),))
HIT = Hit(
    **dict.fromkeys(("url", "link", "page", "sheet", "start", "language")),
    **dict.fromkeys(("title", "text", "source", "document_id", "paragraph_id", "mime_type"), "x"),
    headings=("a",),
    score=0.5,
    passage=(asynccrawl.Span("x", True),),
    metadata={"title": 1},
)
VALUES = [DOCUMENT, REPORT, HIT, Change(1, "added", "id", "source", None, DOCUMENT)]


def answer(value, annotation=None):
    def route():
        return value

    if annotation:
        route.__annotations__["return"] = annotation
    (app := FastAPI()).get("/")(route)
    with TestClient(app) as client:
        assert client.get("/openapi.json").status_code == 200
        return client.get("/").json()


@pytest.mark.parametrize("value", VALUES, ids=lambda value: type(value).__name__)
def test_a_route_may_return_a_value_however_it_is_annotated(value):
    fields = value.to_dict()
    assert answer(value) == answer(value, type(value)) == fields
    assert answer([value]) == answer([value], list[type(value)]) == [fields]
    assert answer({"a": value}) == answer({"a": value}, dict) == {"a": fields}


def test_a_route_may_return_hits():
    assert answer(Hits([HIT])) == answer(Hits([HIT]), Hits) == [HIT.to_dict()]


def test_values_are_fields_of_pydantic_models():
    class Answer(pydantic.BaseModel):
        document: Document
        hits: list[Hit]
        report: Report | None = None

    given = Answer(document=DOCUMENT, hits=[HIT], report=REPORT)
    assert Answer.model_validate_json(given.model_dump_json()) == Answer.model_validate(given.model_dump()) == given
    assert "paragraphs" in Answer.model_json_schema()["properties"]["document"]["properties"]
    with pytest.raises(pydantic.ValidationError, match="title"):
        Answer(document={"title": 3}, hits=[])
