import json
import random
import subprocess
import sys
from enum import StrEnum

import pytest

from asynccrawl.errors import NodeError
from asynccrawl.extraction.formats import extract, hashed, sniff, with_language
from asynccrawl.extraction.settings import Extraction
from asynccrawl.model import Document, Reason
from tests.support import public_data

PAGE = b"<!DOCTYPE html><title>Notice</title><p>This %PDF-1.4 file has moved.</p>"
ROWS = b"name,price\ntea,3\ncoffee,4\n"


@pytest.mark.parametrize(
    ("data", "label", "path", "expected"),
    [
        (b"%PDF-1.7\n", "image/png", "get?id=1", "application/pdf"),
        (PAGE, "application/pdf", "a.pdf", "text/html"),
        (b"<p>Moved</p>", "application/pdf", "a.pdf", "text/html"),
        (b"\xef\xbb\xbf<?xml version='1.0'?>\n<!-- x --><html xmlns='x'>", "application/xml", "", "text/html"),
        (PAGE.decode().encode("utf-16"), None, "", "text/html"),
        (b"Just words", "text/html; charset=utf-8", "", "text/html"),
        (b"[Home] and more", "text/html", "", "text/html"),
        (b'{"a": 1}', "text/html", "api", "application/json"),
        (ROWS, "text/html", "a.csv", "text/csv"),
        (ROWS, "application/octet-stream", "get.php?id=1", "text/csv"),
        (b"a,b\n", "application/vnd.ms-excel", "a.csv", "text/csv"),
        (ROWS.decode().encode("utf-16-le"), None, "", "text/csv"),
        (b"<div>Logo</div>\n\nText", "text/plain", "README.md", "text/markdown"),
        (b"# Title\n\nText", None, "", "text/markdown"),
        (b"\n  ```py\n  x = 1\n  ```", None, "", "text/markdown"),
        (b"Well, yes\nWell, no\nWell, maybe\n", None, "", "text/plain"),
        (b"body { color: red }", "text/css", "a", None),
        (b"let a = 1", "text/plain", "a.js?v=2", None),
        (b"TOKEN=1", None, ".env", None),
        (b"<?xml version='1.0'?><rss version='2.0'>", "text/html", "feed", None),
        (b"<svg xmlns='x'><a>x</a></svg>", None, "", None),
        (b"\x89PNG\r\n\x1a\n", "text/html", "", None),
        (b"PK\x03\x04" + bytes(40), "application/zip", "a.zip", None),
        (b"{\\rtf1 Hello}", "application/msword", "a.doc", "application/rtf"),
    ],
)
def test_bytes_decide_before_the_label_and_the_name(data, label, path, expected):
    assert sniff(data, label, f"https://example.com/{path}") == expected


@pytest.mark.parametrize("label", [None, "text/html", "text/plain", "text/csv", "application/octet-stream"])
def test_noise_is_never_text(label):
    for seed in range(20):
        with pytest.raises(NodeError) as error:
            extract(random.Random(seed).randbytes(3000), label)
        assert error.value.reason == Reason.UNSUPPORTED_TYPE


@pytest.mark.parametrize("name", ["a.pdf", "a.docx", "a.xls"])
@pytest.mark.parametrize("data", [b"", b"Access denied"])
def test_a_notice_in_a_documents_place_is_not_its_text(name, data):
    with pytest.raises(NodeError, match="labelled") as error:
        extract(data, None, name)
    assert error.value.reason == Reason.UNREADABLE


def test_a_string_is_sniffed_and_is_never_a_binary_file():
    assert extract(PAGE.decode()).title == "Notice"
    assert extract("Text from the file.", url="https://example.com/a.pdf").text == "Text from the file."
    assert extract("Text from the page.", url="https://example.com/a.aspx").text == "Text from the page."


def test_the_title_falls_back_to_a_heading_and_then_the_file_name():
    assert extract(b"Intro\n\n## Prices\n\nx", url="https://example.com/a.md").title == "Prices"
    assert extract(b"x", url="https://example.com/docs/price%20list.txt?v=1").title == "price list.txt"


def test_nothing_unprintable_comes_out():
    assert extract('{"a": "\\u001b[31mred\\u001b[0m\\u0000\\ud800"}', "application/json").text == "a: red"


def test_url_fields_apply_to_documents():
    settings = Extraction(url_fields=r"/v(?P<version>\d+)/")
    assert extract(b"x", url="https://example.com/v2/a.txt", settings=settings).metadata == {"version": "2"}


def test_a_url_field_that_matches_nothing_leaves_a_documents_own():
    settings = Extraction(url_fields=r"(?:/by/(?P<author>\w+))?/docs/")
    notes = b"---\nauthor: The keeper\n---\nFeed them."
    assert extract(notes, url="https://site.test/docs/a.md", settings=settings).metadata == {"author": "The keeper"}
    assert extract(notes, url="https://site.test/by/us/docs/a.md", settings=settings).metadata == {"author": "us"}


def test_languages():
    settings = Extraction(languages=["en", "pt-BR"])
    for language in ("en-GB", "EN", "pt", "pt_br", None):
        assert with_language(Document(language=language), settings).language == language
    for language in ("de", "pt-PT", "eng"):
        with pytest.raises(NodeError) as error:
            with_language(Document(language=language), settings)
        assert error.value.reason == Reason.LANGUAGE
    assert with_language(Document(language="de"), Extraction(language="en", languages=["en"])).language == "en"


def test_the_hash_follows_the_content_only():
    (paragraph,) = extract("<h1>A</h1>text", "text/html").paragraphs
    document = Document(title="T", paragraphs=(paragraph,))
    assert hashed(document.replace(url="elsewhere", depth=3)).content_hash == hashed(document).content_hash
    changes = ({}, {"text": "other"}, {"headings": ("B",)}, {"page": 2})
    others = [document.replace(paragraphs=(paragraph.replace(**change),)) for change in changes]
    assert len({hashed(each).content_hash for each in (*others, document.replace(title="U"))}) == 5


def test_a_page_imports_no_document_reader():
    script = f"import sys; from asynccrawl.extraction.formats import extract; extract({PAGE!r}); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert "asynccrawl.extraction.formats" in loaded
    assert not {"pypdfium2", "office_oxide", "xlrd", "pyromark", "anydoc"} & set(loaded)


def read_public(name):
    return extract(public_data(name).read_bytes(), "application/octet-stream", f"https://example.com/{name}")


def test_public_files_give_their_strings():
    missing = set()
    for name, strings in json.loads(public_data("expected.json").read_bytes()).items():
        text = " ".join(read_public(name).text.split())
        missing |= {(name, string) for string in strings if string not in text}
    # These belong to the printed handout of the speaker's notes, not to a slide.
    name = "documents/pptx/testPPT_various.pptx"
    assert missing == {(name, "This is the header text."), (name, "This is the footer text.")}


def test_public_files_give_their_pages_and_sheets():
    for name, places in json.loads(public_data("expected_locations.json").read_bytes()).items():
        paragraphs = read_public(name).paragraphs
        for place in places:
            where = (place.get("page") or place.get("slide"), place.get("sheet"))
            if any(where):
                there = [
                    text
                    for each in paragraphs
                    if (each.page, each.sheet) == where
                    for text in (*each.headings, each.text)
                ]
                assert place["text"] in " ".join(" ".join(there).split()), (name, place)


def test_public_files_need_no_label_and_fail_cleanly_when_damaged():
    rng = random.Random(0)
    for path in sorted(public_data("documents").glob("*/*")):
        data = path.read_bytes()
        assert extract(data).paragraphs == read_public(path).paragraphs, path.name
        for _ in range(5):
            damaged = bytearray(data[: rng.choice([len(data), rng.randrange(len(data))])])
            damaged[rng.randrange(len(damaged))] ^= 0xFF
            try:
                assert extract(damaged, None, path.name).content_hash
            except NodeError as error:
                assert error.reason in (Reason.UNREADABLE, Reason.UNSUPPORTED_TYPE, Reason.TOO_LARGE)


def test_words_title_style_is_the_top_heading():
    assert read_public("documents/docx/testWORD.docx").paragraphs[0].headings == ("Sample Word Document Title",)


def test_a_url_may_be_a_subclass_of_str():
    home = StrEnum("Pages", {"home": "http://h/a"}).home
    assert extract("<p>See <a href=b>this</a>.", "text/html", home).markdown == "See [this](http://h/b)."
