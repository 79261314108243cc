import shutil
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from asynccrawl import Permissions
from tests.sinks.library import Library
from tests.sinks.servers import free_port
from tests.support import ROOT
from tests.support.commands import Shell
from tests.support.sites import hub, page

FOLDER = '[sinks.files]\ntype = "folder"\npath = "out"\n'


@pytest.fixture
def shell(tmp_path):
    (tmp_path / "asynccrawl.toml").write_text(FOLDER)
    return Shell(tmp_path)


@pytest.fixture
def library(shell):
    return Library(shell.db)


def written(shell):
    return {path.stem for path in (shell.folder / "out").rglob("*.md")}


def test_a_crawl_pushes_and_an_edit_sends_one_document(shell, serve):
    site = serve(hub(3))
    assert "files: complete" in shell.run("crawl", site.url, "--push").stderr
    assert written(shell) == {"index", "p0", "p1", "p2"}
    site.routes["/p1"] = page("/p1", body="<p>One more thing.</p>")
    shell.run("crawl")
    (report,) = shell.json("push")
    assert (report["sink"], report["status"], report["sent"]) == ("files", "complete", 1)
    assert shell.json("push", "--reset", "files")[0]["sent"] == 4


async def test_what_is_left_out_or_rejected_is_told(shell, library):
    library.put("open")
    library.put("closed", permissions=Permissions.only(["staff"]))
    await library.crawl()
    assert "left 1 restricted document out of files" in shell.run("push", "--quiet").stderr
    (shell.folder / "out/wiki/example.com/open.md").write_text("mine")
    library.put("open", "Edited.")
    await library.crawl()
    told = shell.run("push", "--include-restricted", exits=1).stderr
    assert "1 sent, 1 rejected" in told and "https://example.com/open" in told
    assert written(shell) == {"open", "closed"}


async def test_what_a_sink_rejects_fails_the_push_and_counts_as_behind(shell, library):
    (shell.folder / "mine.py").write_text(
        "class Picky:\n"
        "    async def send(self, batch):\n"
        "        return {each.id: 'no' for each in batch.documents}\n"
        "picky = Picky()\n"
    )
    (shell.folder / "asynccrawl.toml").write_text('[sinks.mine]\ntype = "mine:picky"')
    library.put("a")
    library.put("b")
    await library.crawl()
    shell.run("push", exits=1)
    assert shell.json("status")["sinks"][0]["behind"] == 2
    with closing(sqlite3.connect(shell.db)) as db, db:
        db.execute("UPDATE receipts SET since = since - 7200")
    for key in "ab":
        library.put(key, f"Edited {key}, which hides the first change.")
    await library.crawl()
    shell.run("push", exits=1)
    assert "sink mine is 2 changes behind" in shell.run("status", "--max-age", "1h", exits=1).stderr


async def test_a_sink_whose_folder_is_gone_or_new_is_behind(shell, library):
    def behind():
        return shell.json("status")["sinks"][0]["behind"]

    library.put("a")
    await library.crawl()
    shell.run("push")
    assert behind() == 0
    (shell.folder / "asynccrawl.toml").write_text(FOLDER.replace("out", "elsewhere"))
    assert behind() == 1
    shell.run("push")
    assert behind() == 0
    shutil.rmtree(shell.folder / "elsewhere")
    assert behind() == 1


async def test_a_sink_that_is_down_does_not_stop_the_others(shell, library):
    down = f'[sinks.down]\ntype = "opensearch"\nurl = "http://127.0.0.1:{free_port()}"\nretries = 0\n'
    (shell.folder / "asynccrawl.toml").write_text(down + FOLDER)
    library.put("a")
    await library.crawl()
    assert "error: down: connection refused" in shell.run("push", exits=1).stderr
    assert written(shell) == {"a"}
    assert "name the sink" in shell.refuses("push", "--reset")


def test_mistakes_get_one_line(shell):
    assert "did you mean 'files'?" in shell.refuses("push", "file")
    assert "no database" in shell.refuses("push")
    (config := shell.folder / "asynccrawl.toml").write_text('[sinks.pg]\ntype = "postgres"\nurl = { env = "NO_SUCH" }')
    assert "NO_SUCH is not set" in shell.refuses("push")
    config.unlink()
    assert "[sinks.NAME]" in shell.refuses("push")


async def test_a_killed_push_is_made_good(shell, library):
    for number in range(450):
        library.put(f"d{number}")
    await library.crawl()
    with shell.start("push") as process:
        while not written(shell):
            assert process.poll() is None, process.stderr.read()
            time.sleep(0.005)
        process.kill()
    for number in range(0, 450, 2):
        library.drop(f"d{number}")
    await library.crawl()
    shell.run("push")
    assert written(shell) == {f"d{number}" for number in range(1, 450, 2)}


async def test_vectors_trained_after_a_push_reach_the_sink(shell, library):
    (shell.folder / "mine.py").write_text(
        "async def embed(texts):\n"
        "    return [[3.0, 4.0] for _ in texts]\n"
        "class Printer:\n"
        "    takes_vectors = True\n"
        "    async def send(self, batch):\n"
        "        print([round(x, 2) for vector in batch.vectors.values() for x in vector])\n"
        "printer = Printer()\n"
    )
    (shell.folder / "asynccrawl.toml").write_text(
        '[sinks.mine]\ntype = "mine:printer"\n[embedding]\nmodel = "flat"\nfunction = "mine:embed"'
    )
    library.put("a")
    await library.crawl()
    assert shell.run("push").stdout == "[]\n"
    shell.run("train")
    assert [shell.run("push").stdout for _ in range(2)] == ["[0.6, 0.8]\n", ""]


def test_the_example_works_as_a_script_and_from_the_configuration(shell, serve):
    site = serve(hub(2))
    script = shutil.copy(ROOT / "examples/sink.py", shell.folder)
    done = subprocess.run([sys.executable, script, site.url], cwd=shell.folder, capture_output=True, text=True)
    assert done.stdout == "complete: 3 sent, 0 deleted\n", done.stderr
    (shell.folder / "asynccrawl.toml").write_text('[sinks.mine]\ntype = "sink:SqliteSink"\npath = "paragraphs.db"')
    del site.routes["/p0"]
    assert "1 deleted" in shell.run("crawl", "--push").stderr.splitlines()[-1]
    with closing(sqlite3.connect(shell.folder / "paragraphs.db")) as db:
        assert {url for (url,) in db.execute("SELECT url FROM paragraphs")} == {f"{site.url}/", f"{site.url}/p1"}
