import datetime
import sqlite3
from contextlib import closing

import pytest

from asynccrawl import Content, Extraction, Listing, Node, NodeError, Reason, Secret
from tests.support.crawls import contents
from tests.support.hierarchies import Tree, stored
from tests.support.sites import html


@pytest.mark.parametrize(
    ("name", "content", "mime_type", "title", "text"),
    [
        ("Note", "Plain words.", "text/plain", "Note", "Plain words."),
        ("Intro to Node.js", "Plain words.", "text/plain", "Intro to Node.js", "Plain words."),
        ("C# notes.md", b"Some *words*.", "text/markdown", "C# notes.md", "Some words."),
        ("a.md", bytearray(b"# Own title\n\nWords."), "text/markdown", "Own title", "Words."),
        ("Page", Content(html("h").encode(), "text/html"), "text/html", "Page", "has been weighed"),
        ("Rows", [{"Title": "Day", "Content": datetime.date(2020, 1, 2)}], "application/json", "Rows", "2020-01-02"),
    ],
)
async def test_forms_of_content(trial, name, content, mime_type, title, text):
    tree = Tree().put("a", name=name)
    tree.faults["extract", "a"] = content
    await trial.crawl(tree.source())
    document = (await stored(trial))[title]
    assert document.mime_type == mime_type
    assert text in document.text


async def test_records_keep_their_places(trial):
    tree = Tree().put("a")
    tree.faults["extract", "a"] = [{"Title": "T", "Content": "C", "PageNumber": 3, "SheetName": "S"}]
    await trial.crawl(tree.source())
    (paragraph,) = (await stored(trial))["a"].paragraphs
    assert (paragraph.headings, paragraph.text, paragraph.page, paragraph.sheet) == (("T",), "C", 3, "S")


@pytest.mark.parametrize(
    ("fault", "detail"),
    [
        (OSError("disk"), "extract raised OSError: disk"),
        (None, "extract returned None, not Content"),
        (["text"], "str, not a dict as a record"),
        ([{"Content": lambda: 0}], "not JSON"),
        ([{"Body": "x"}], 'record 1 is not an object with a "Content"'),
        ([{"Content": "x" * 2000}], "1,000"),
        (Content(b"x", 5), "int, not a string as its MIME type"),
    ],
)
async def test_a_failed_extraction_keeps_the_document_and_is_tried_again(trial, fault, detail):
    tree = Tree().put("a", text="Old.")
    source = tree.source(max_bytes=1000)
    await trial.crawl(source)
    tree.edit("a", "New.")
    tree.faults["extract", "a"] = fault
    assert (await trial.crawl(source)).failed == 1
    assert detail in trial.outcome("a")[1]
    assert (await stored(trial))["a"].text == "Old."
    tree.faults.clear()
    await trial.crawl(source)
    assert (await stored(trial))["a"].text == "New."


async def test_without_a_version_the_content_is_compared(trial):
    tree = Tree().put("a", version=None)
    await trial.crawl(tree.source())
    assert ((await trial.crawl(tree.source())).unchanged, tree.count("extract")) == (1, 2)


async def test_extract_can_say_that_an_item_is_gone(trial):
    tree = Tree().put("a", version=None)
    await trial.crawl(tree.source())
    tree.faults["extract", "a"] = NodeError(Reason.DELETED, "in the bin")
    assert (await trial.crawl(tree.source())).deleted == 1


async def test_a_file_that_becomes_a_folder_loses_its_document(trial):
    tree = Tree().put("a")
    await trial.crawl(tree.source())
    tree.put("a", kind="folder").put("b", "a")
    await trial.crawl(tree.source())
    assert set(await stored(trial)) == {"b"}


async def test_metadata_is_inherited_and_relabelled_without_extracting(trial):
    page = html("Heading", head='<meta name="description" content="own">')
    tree = Tree().put("f", kind="folder", metadata={"team": "ops", "description": "given", "tier": 1})
    tree.put("a", "f", text=page, name="Name", metadata={"tier": 2}, url="https://wiki.test/v1/a", data={"k": 1})
    source = tree.source(extraction=Extraction(url_fields=r"/(?P<release>v\d)/"))
    await trial.crawl(source)
    assert (await stored(trial))["Name"].metadata == {"team": "ops", "description": "given", "tier": 2, "release": "v1"}

    tree.edit("f", metadata={})
    tree.edit("a", name="", url="https://wiki.test/v2/a")
    assert ((await trial.crawl(source)).updated, tree.count("extract")) == (1, 1)
    assert (await stored(trial))["Heading"].metadata == {"description": "own", "tier": 2, "release": "v2"}


async def test_types_spare_the_download_where_they_can(trial):
    tree = Tree().put("page", kind="page", mime_type="text/html").put("a.md", "page").put("b.txt", "page")
    tree.put("c.md", "page", mime_type="application/octet-stream")
    for _ in range(2):
        await trial.crawl(tree.source(types=["md"]))
        tree.edit("page", metadata={"seen": True})
    assert set(await stored(trial)) == {"a.md", "c.md"}
    assert (tree.calls["extract", "page"], tree.calls["extract", "b.txt"]) == (0, 1)
    assert trial.reason("b.txt") == "unsupported_type"


async def test_discovering_first_and_extracting_later(trial):
    tree = Tree().put("f", kind="folder").put("a", "f").put("b", "f")
    assert ((await trial.crawl(tree.source(), extract=False)).discovered, tree.count("extract")) == (2, 0)
    assert ((await trial.crawl(tree.source(), discovered=True)).added, tree.count("discover")) == (2, 2)
    await trial.crawl(tree.source(), only="a")
    assert (tree.calls["extract", "a"], tree.calls["extract", "b"]) == (2, 1)


async def test_no_secret_is_kept_or_shown(trial, monkeypatch, caplog):
    token = "tok-5f3a9c1e7b2d4086"
    monkeypatch.setenv("TREE_TOKEN", token)
    tree = Tree().put("a").put("b").put("linked", kind="folder")
    tree.faults["extract", "b"] = RuntimeError(f"GET /b?key={token} failed")
    tree.faults["discover", "linked"] = Listing([Node("c", url=f"https://files.test/c?key={token}")])
    tree._page = lambda items, cursor: (items[1:], None) if cursor else (items[:1], f"/list?key={token}")

    async def transform(document):
        with closing(sqlite3.connect(trial.db)) as db:  # while the listing is still under way
            assert token not in str(db.execute("SELECT cursor FROM nodes").fetchall())
        return document

    source = tree.source(bearer=Secret(env="TREE_TOKEN"), cookies={"session": token}, transforms=[transform])
    with caplog.at_level("DEBUG"):
        report = await trial.crawl(source)
    assert (report.added, report.failed) == (1, 2)
    assert "would store a secret" in trial.outcome("linked")[1]

    assert token.encode() not in contents(trial.db)
    assert token not in repr((source, report, await trial.changes(), caplog.text))
