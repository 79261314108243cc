import sqlite3
from contextlib import closing

from tests.support.sites import Reply, hub, page


def test_why_in_words_and_json(shell, serve):
    site = serve(hub(30) | {"/p29": Reply(status=404)})
    shell.run("crawl", site.url)
    found = shell.json("why", site.url + "/p29")
    assert (found["state"], found["reason"], found["linked_from"]) == ("failed", "http_error", [site.url + "/"])
    shown = shell.run("why", "/").stdout
    assert f"Links (30):\n  http_error  {site.url}/p29" in shown
    assert "and 10 more" in shown
    assert "more" not in shell.run("why", "/", "--all").stdout
    assert "never seen" in shell.run("why", "/p0/").stdout


def test_tree_is_cut_evenly_and_says_so(shell, serve):
    paths = [f"/a/{number}" for number in range(3)] + ["/b/x/1", "/b/x/2"]
    site = serve({"/": page("home", *paths)})
    shell.run("crawl", site.url, "--name", "kb")
    done = shell.run("tree", "--depth", 1)
    assert done.stdout == "kb\n├─ /\n├─ /a/  (3 URLs)  /a/*\n└─ /b/  (2 URLs)  /b/*\n"
    assert "Not all is shown" in done.stderr
    assert shell.run("tree", "kb", "a", "--limit", 1).stdout == "kb /a/\n├─ 0  [http_error: HTTP 404]\n└─ ...\n"
    assert shell.run("tree", site.url + "/b/*").stdout.startswith("kb /b/\n└─ x/  (2 URLs)")
    (tree,) = shell.json("tree", "--outcome", "failed", "--match", "x/")
    assert [each["node"]["key"] for each in tree["children"][0]["children"][0]["children"]] == paths[3:]
    assert "did you mean 'failed'?" in shell.refuses("tree", "--outcome", "faild")


def test_max_age_watches_sources_and_sinks(shell, serve):
    shell.run("crawl", serve(hub(1)).url, "--name", "kb")
    config = shell.folder / "asynccrawl.toml"
    config.write_text('[sinks.files]\ntype = "folder"\npath = "mirror"\n')
    shell.run("status", "--max-age", "36h")
    with closing(sqlite3.connect(shell.db)) as db, db:
        db.execute("UPDATE changes SET at = at - 3 * 86400")
    assert "sink files is 2 changes behind" in shell.run("status", "--max-age", "36h", exits=1).stderr
    config.write_text(f'[sources.new]\ntype = "website"\nurl = "{serve().url}"\n')
    assert shell.json("status", "--max-age", "36h", exits=1)["overdue"] == ["new has never been crawled"]
    assert "kb was last refreshed" in shell.run("status", "kb", "--max-age", "0", exits=1).stderr
    config.write_text("[broken")
    assert "2 documents" in shell.run("status").stdout
    shell.refuses("status", "--max-age", "36h")


def test_stale_documents_are_shown_and_pruned(shell, serve):
    site = serve(hub(2))
    shell.run("crawl", site.url)
    site.routes["/p1"] = Reply(status=403)
    shell.run("crawl")
    assert "3 documents, 1 stale, 1 failed" in shell.run("status").stdout
    assert shell.json("prune")["deleted"] == 1
    assert len(shell.export()) == 2


def test_a_linked_domain_becomes_a_source(shell, serve):
    other = serve(hub(1))
    domain = other.url.removeprefix("http://")
    shell.run("crawl", serve({"/": page("home", other.url + "/p0")}).url)
    assert domain in shell.run("external").stdout
    assert "nothing links to" in shell.refuses("external", "--add", "unlinked.invalid")
    shell.run("external", "--add", domain)
    assert not other.log
    assert "already" in shell.refuses("external", "--add", domain)
    assert shell.json("crawl")["added"] == 2
    assert shell.json("external")[0]["crawled_as"] == domain


def test_exclude_finds_the_source_or_asks(shell, serve):
    one, other = serve(hub(2)), serve(hub(2))
    (shell.folder / "notes").mkdir()
    (shell.folder / "notes/a.txt").write_text("A note.")
    shell.run("crawl", one.url, other.url, "./notes")
    assert "--source" in shell.refuses("exclude", one.url + "/p0", "/p1")
    assert "none of the sources" in shell.refuses("exclude", "https://elsewhere.invalid/x")
    assert shell.json("exclude", one.url + "/p0", other.url + "/p*", "notes/a.txt")["deleted"] == 4
    assert {each["url"] for each in shell.export()} == {one.url + "/", one.url + "/p1", other.url + "/"}
    assert "matches nothing" in shell.run("exclude", "/blog", "--source", one.url).stderr
    assert "no such exclusion" in shell.refuses("exclude", "--undo", one.url + "/p0", other.url + "/never")
    assert shell.json("why", one.url + "/p0")["reason"] == "excluded"
    shell.run("remove", "./notes")
    assert len(shell.json("status")["sources"]) == 2


def test_read_stores_nothing(shell, serve):
    site = serve({"/": page("home", body='<p class="ad">Buy the large one now, while our stocks last.</p>')})
    (shell.folder / "a.md").write_text("# Title\n\nSome text.")
    assert "[1] Title\nSome text." in shell.run("read", "a.md").stdout
    assert shell.json("read", site.url)["title"] == "home"
    assert "HTTP 404" in shell.refuses("read", site.url + "/gone", exits=1)
    for typed in ("absent.pdf", "absent", "docs/absent.xyz", "./absent.xyz"):
        assert "there is no file" in shell.refuses("read", typed)
    assert not shell.db.exists()

    shell.run("crawl", site.url, "--name", "kb", "--content", ".ad")
    assert [each["text"][:3] for each in shell.json("read", site.url, "--source", "kb")["paragraphs"]] == ["Buy"]
    assert "did you mean 'kb'?" in shell.refuses("read", site.url, "--source", "kb2")


def test_check_tries_each_source(shell, serve):
    sites = {"open": serve(hub(0)), "shut": serve({"/": Reply(status=401)})}
    tables = (f'[sources.{name}]\ntype = "website"\nurl = "{site.url}"\n' for name, site in sites.items())
    (shell.folder / "asynccrawl.toml").write_text("".join(tables))
    assert "is valid: 2 sources" in shell.run("check", "--offline").stderr
    assert not sites["open"].log
    assert {each["source"]: each["ok"] for each in shell.json("check", exits=1)} == {"open": True, "shut": False}
    assert not shell.db.exists()
