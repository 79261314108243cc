import asyncio
import csv
import errno
import io
import json
import os
import re

import pytest

import asynccrawl
from asynccrawl import CustomSource, Listing, Node, Permissions
from tests.support.sites import hub, page

KEYS = {"id", "source", "url", "title", "mime_type", "language", "depth", "metadata", "permissions", "content_hash"}
ESCAPES = "\x1b]0;owned\x07 \x9b31m \u2028"


@pytest.fixture
def store(trial):
    """Stores a source in which each node's text is its name."""

    def store(*nodes):
        async def discover(parent, cursor):
            return Listing(nodes)

        async def extract(node):
            return [{"Title": node.name, "Content": node.name, "PageNumber": 3}]

        asyncio.run(trial.crawl(CustomSource("notes", discover=discover, extract=extract)))

    return store


def files(folder):
    return sorted(path.name for path in folder.rglob("[!.]*") if path.is_file())


def test_jsonl_has_the_documented_keys(shell, store):
    store(Node("a", name="Alpha"))
    (document,) = shell.export()
    assert document.keys() == KEYS | {"paragraphs"}
    assert document["paragraphs"][0].keys() == {"id", "text", "headings", "anchor", "page", "sheet", "start"}


def test_records_read_back_as_the_same_paragraphs(shell, store):
    store(Node("a", name="Alpha"), Node("b", name="Beta"))
    data = shell.run("export", "--format", "records").stdout
    assert json.loads(data)[0] == {"Title": "Alpha", "Content": "Alpha", "PageNumber": 3}
    assert [each.text for each in asynccrawl.extract(data, "application/json").paragraphs] == ["Alpha", "Beta"]


def test_since_gives_changes_and_deletions(shell, serve):
    site = serve(hub(2))
    shell.run("crawl", site.url, "--name", "kb")
    cursor = shell.export("--since", 0)[-1]["cursor"]
    site.routes["/p0"] = page("new")
    del site.routes["/p1"]
    shell.run("crawl")
    lines = shell.export("--since", cursor)
    assert [(each["change"], each["url"]) for each in lines] == [
        ("updated", site.url + "/p0"),
        ("deleted", site.url + "/p1"),
    ]
    assert shell.export("--since", lines[-1]["cursor"]) == []
    assert "another database" in shell.refuses("export", "--since", 999)
    assert "needs the jsonl" in shell.refuses("export", "--since", 0, "--format", "csv")
    shell.run("remove", site.url)
    assert {each["change"] for each in shell.export("--since", 0, "--source", "kb")} == {"deleted"}


@pytest.mark.parametrize("format", ["markdown", "csv", "records"])
def test_restricted_documents_stay_out_of_formats_that_cannot_say_so(shell, store, format):
    store(Node("a", name="Open"), Node("b", name="Salaries", permissions=Permissions.only(["hr"])))
    done = shell.run("export", "--format", format, "-q")
    assert ("Open" in done.stdout, "Salaries" in done.stdout) == (True, False)
    assert "1 restricted document" in done.stderr
    assert "Salaries" in shell.run("export", "--format", format, "--include-restricted").stdout
    assert len(shell.export()) == 2


def test_no_cell_is_a_formula(shell, store):
    names = ["=1+1", "+1", "-1", "@SUM(A1)", " =2", "\x00=3"]
    store(*(Node(str(number), name=name) for number, name in enumerate(names)))
    rows = list(csv.reader(io.StringIO(shell.run("export", "--format", "csv").stdout)))
    assert len(rows) == 1 + len(names)
    assert not [cell for row in rows for cell in row if re.match(r"\s*[=+@-]", cell)]


def test_csv_has_a_column_for_each_key_of_the_metadata_that_it_may_show(shell, store):
    secret = Node("c", name="C", metadata={"salary": 1}, permissions=Permissions.only(["hr"]))
    tagged = Node("a", name="A", metadata={"tags": ["x", "y"], "low": -3})
    store(tagged, Node("b", name="B", metadata={"text": "=1+1"}), secret)
    rows = list(csv.DictReader(io.StringIO(shell.run("export", "--format", "csv").stdout)))
    assert list(rows[0])[-4:] == ["start", "metadata.low", "metadata.tags", "metadata.text"]
    assert sorted(list(row.values())[-3:] for row in rows) == [["", "", "'=1+1"], ["-3", '["x","y"]', ""]]


def test_crawled_text_cannot_drive_the_terminal(shell, store):
    store(Node(f"id{ESCAPES}x", name=f"Name {ESCAPES}\nsecond line"))
    (document,) = shell.export()
    commands = [["tree"], ["tree", "--json"], ["why", document["id"]], ["why", document["id"], "--json"]]
    for words in commands + [["export", "--format", each] for each in ("jsonl", "markdown", "csv", "records")]:
        stdout = shell.run(*words).stdout
        assert "Name" in stdout
        assert not re.search("[\x1b\x07\x9b]", stdout)
    assert "\nsecond line" not in shell.run("tree").stdout


def test_a_folder_follows_the_documents_and_nothing_leaves_it(shell, store):
    out = shell.folder / "deep" / "out"
    hostile = Node("h", name="../../../up", url="https://example.invalid/%2e%2e/..%2f..%2f..%2fup")
    store(Node("a", name="Alpha"), Node("b", name="Beta"), hostile)
    shell.run("export", "--format", "markdown", "-o", "deep/out")
    assert len(files(out)) == 3
    assert files(shell.folder / "deep") == files(out)
    assert not list(shell.folder.glob("*.md"))

    (out / "mine.md").write_text("mine")
    store(Node("a", name="Alpha"), Node("b", name="Beta", permissions=Permissions.only(["hr"])))
    shell.run("export", "--format", "markdown", "-o", "deep/out")
    shell.run("export", "--format", "records", "-o", "deep/out")
    assert files(out) == ["Alpha.json", "Alpha.md", "mine.md"]


def test_the_file_name_chooses_the_format(shell, store):
    store(Node("a", name="Alpha"))
    for name, start in {"a.csv": '"id"', "a.md": "---", "a.json": '{"id"', "new/": '{"id"'}.items():
        shell.run("export", "-o", name)
        assert (shell.folder / name.replace("/", "/documents.jsonl")).read_text().startswith(start)


def test_no_database_is_ever_replaced(shell, store):
    store(Node("a", name="Alpha"))
    (shell.folder / "link").symlink_to(shell.db)
    (shell.folder / "backup").write_bytes(shell.db.read_bytes())
    for name in ("crawl.db", "./crawl.db-wal", "crawl.db-search", "link", "backup"):
        assert "database" in shell.refuses("export", "-o", name)
    assert len(shell.export()) == 1


def test_a_failed_export_leaves_the_old_file(shell, store, monkeypatch):
    store(Node("a", name="Alpha"))
    (out := shell.folder / "out.jsonl").write_text("precious")
    out.chmod(0o600)
    before = set(shell.folder.iterdir())

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        assert "No space left" in shell.refuses("export", "-o", out, exits=1)
    assert (out.read_text(), set(shell.folder.iterdir())) == ("precious", before)
    mode = out.stat().st_mode
    shell.run("export", "-o", out)
    assert out.stat().st_mode == mode
