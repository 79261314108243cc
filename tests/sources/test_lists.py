import io
import json

import pytest

from asynccrawl import Secret, UrlList, UsageError
from asynccrawl.sources.lists.files import read
from tests.support.commands import QuickShell
from tests.support.resolver import StubResolver
from tests.support.sites import Reply, page, redirect, text

A, B = "https://a.example/x?ids=1,2", "http://b.example/caf%C3%A9"
QUICK = {"retries": 0, "patience": 0}


@pytest.fixture
def shell(tmp_path):
    return QuickShell(tmp_path)


@pytest.fixture
def two(serve):
    def routes(name):
        return {path: page(name + path, "/other", etag=True) for path in ("/", "/d/a", "/d/b", "/other")}

    return serve(routes("one")), serve(routes("two"), "127.0.0.2")


@pytest.mark.parametrize(
    "saved",
    [
        f"{A}\n{B}",
        f"\ufeff{A}\r\n\r\n  {B}  \r\n",
        f"{A}\rhttp://b.example/café\r".encode("utf-16"),
        f"# mine\nURLs to crawl\n- {A}  # first\n2. <{B}>\n",
        f'"{A}",\n"{B}",\n',
        f"url\n{A}\n{B}\n",
        f"{A.removeprefix('https://')}\n{B}",
        f'id,Address,title\n1,"{A}","One, two"\n,,\n2,{B},"Two\nlines"\n',
        f"sep=;\nExport of May;;\n\nTitel;Link;Preis\nCafé;{A};1,5\nb;{B};2\n".encode("cp1252"),
        f"{A}\t200\n{B}\t404\n",
        f'referrer,url\nhttps://c.example/,"{A}"\nhttps://c.example/,{B}\n',
        json.dumps([A, B], indent=1),
        json.dumps({"urls": [A, B], "count": 2}),
        json.dumps([{"url": A, "title": "a"}, {"URL": B}]),
        f'{{"url": "{A}"}}\n{{"url": "{B}"}}\n',
    ],
)
def test_a_list_is_read_as_people_save_it(saved):
    assert read(io.BytesIO(saved if isinstance(saved, bytes) else saved.encode()), "stdin") == [A, B]


@pytest.mark.parametrize(
    ("saved", "message"),
    [
        ("", "holds no URL"),
        (f"{A}\nnonsense\n", "line 2: 'nonsense' is not a URL"),
        (f"htps://a.example/\n{B}", "line 1: .* not an http or https URL"),
        (f"{A} {B}", "line 1: expected"),
        (f"{B}\nhttps://ann:hunter2@a.example/", "line 2: a URL cannot carry a password"),
        (f"{B}\nann:hunter2@a.example/", "line 2: a URL cannot carry a password"),
        (f"from,to\n{B},{B}", "columns 1 and 2 hold URLs"),
        (f"{B},200\n{B}2,404", "add a first line of headings"),
        (f'["{A}", 3]', "item 2"),
        (f'["{A}",', "not valid JSON"),
        ("http://b.example/café".encode("cp1252"), "line 1: it is not UTF-8"),
    ],
)
def test_a_doubtful_list_is_refused_with_its_cause(saved, message):
    with pytest.raises(UsageError, match=message):
        read(io.BytesIO(saved if isinstance(saved, bytes) else saved.encode()), "stdin")


async def test_only_what_is_listed_is_requested(trial, two):
    listed = [site.url + path for site in two for path in ("/", "/d/a")]
    report = await trial.crawl(UrlList([*listed, listed[1] + "?utm_source=x#top"], name="mine"))
    assert (report.source, report.status, report.added) == ("mine", "complete", 4)
    assert await trial.paths() == set(listed)
    assert all(sorted(site.requested()) == ["/", "/d/a", "/robots.txt"] for site in two)


async def test_each_url_has_a_reason(trial, two):
    one, other = two
    one.routes |= {"/robots.txt": text("User-agent: *\nDisallow: /d/"), "/short": redirect(other.url + "/d/b", 302)}
    await trial.crawl(UrlList([one.url + path for path in ("/d/a", "/short", "/missing", "/a.png")], **QUICK))
    reasons = [trial.reason(one.url + path) for path in ("/d/a", "/short", "/missing", "/a.png")]
    assert reasons == ["robots", "redirect", "http_error", "unsupported_type"]
    assert await trial.paths() == {other.url + "/d/b"}


async def test_what_leaves_the_list_is_deleted_and_what_fails_is_kept(trial, two):
    one, other = two
    await trial.crawl(UrlList([one.url + "/d/a", one.url + "/d/b", other.url + "/"]))
    other.otherwise = other.routes["/"] = one.routes["/new"] = Reply(status=500)
    report = await trial.crawl(UrlList([one.url + "/d/a", one.url + "/new", other.url + "/"], **QUICK))
    assert (report.status, report.unchanged, report.deleted, report.failed) == ("complete", 1, 1, 2)
    assert await trial.paths() == {one.url + "/d/a", other.url + "/"}
    assert (await trial.crawl(UrlList([one.url + "/d/a", one.url + "/d/b"]))).added == 1


async def test_an_unfinished_crawl_takes_up_a_changed_list(trial, two):
    site = two[0]
    await trial.crawl(UrlList([site.url + "/d/a", site.url + "/d/b"]), max_pages=1)
    await trial.crawl(UrlList([site.url + "/d/a", site.url + "/other"]))
    assert await trial.paths(site) == {"/d/a", "/other"}


async def test_a_run_that_reads_nothing_has_failed(trial, two):
    two[0].stop()
    report = await trial.crawl(UrlList([two[0].url], **QUICK))
    assert report.status == "failed" and "connection refused" in report.error


async def test_credentials_stay_with_one_origin(trial, two):
    one, other = two
    with pytest.raises(UsageError, match="one origin only"):
        UrlList([one.url, other.url], bearer="sesame")
    one.routes["/away"] = redirect(other.url + "/d/a", 302)
    await trial.crawl(UrlList([one.url, one.url + "/away"], bearer=Secret("sesame")))
    assert {hit.headers.get("Authorization") for hit in one.log} == {"Bearer sesame"}
    assert {hit.headers.get("Authorization") for hit in other.log} == {None}


async def test_a_list_with_a_public_host_reaches_no_private_one(trial, two):
    trial.resolver = StubResolver({"public.example": "93.184.216.34"})
    listed = UrlList([two[0].url, "http://public.example/"], exclude=["public.example/*"])  # so it is never dialled
    report = await trial.crawl(listed)
    assert trial.reason(two[0].url + "/") == "private_address" and not two[0].log
    assert "a list of their own" in report.warnings[0]


async def test_a_dead_name_does_not_make_a_list_public_unless_a_proxy_may_know_it(trial, two, serve):
    trial.resolver = StubResolver({"dead.test": None})
    listed = [two[0].url, "http://dead.test/"]
    assert (await trial.crawl(UrlList(listed, **QUICK))).added == 1
    await trial.crawl(UrlList(listed, proxy=serve({}).url, **QUICK))
    assert trial.reason(two[0].url + "/") == "private_address"


async def test_public_only_holds_for_a_list(trial, two):
    await trial.crawl(UrlList([two[0].url], public_only=True))
    assert trial.reason(two[0].url + "/") == "private_address" and not two[0].log


def test_the_commands_work_on_a_list(shell, two):
    one, other = two
    listed = [site.url + path for site in two for path in ("/d/a", "/d/b")]
    (shell.folder / "pages.csv").write_text("title,url\n" + "".join(f"x,{url}\n" for url in listed))
    assert shell.json("crawl", "--urls", "pages.csv")["source"] == "pages.csv"
    assert sorted(shell.run("export", "--format", "urls").stdout.split()) == listed
    assert shell.json("why", listed[0])["state"] == "crawled"
    assert "not in the list" in shell.json("why", one.url + "/other")["detail"]
    assert f"//127.0.0.2:{other.port}/d/*" in shell.run("tree").stdout
    assert "├─ a" in shell.run("tree", other.url + "/d").stdout
    assert "pages.csv" in shell.run("status").stdout
    assert shell.json("crawl", "--only", listed[0])["unchanged"] == 1
    assert shell.json("exclude", "/d/b")["deleted"] == 2
    assert shell.json("exclude", other.url + "/*")["deleted"] == 1
    shell.run("exclude", "--undo", "/d/b")
    assert shell.json("crawl")["added"] == 1

    (shell.folder / "pages.csv").write_text(listed[0])
    assert shell.json("crawl")["deleted"] == 1
    (shell.folder / "pages.csv").unlink()
    report = shell.json("crawl")
    assert report["unchanged"] == 1 and "is missing" in report["warnings"][0]


def test_a_piped_list_is_remembered_and_another_file_does_not_replace_one(shell, two, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(two[0].url.encode())))
    assert shell.json("crawl", "--urls", "-")["added"] == 1
    assert shell.json("crawl", "urls")["unchanged"] == 1
    (shell.folder / "urls").write_text(two[1].url)
    assert "--name" in shell.refuses("crawl", "--urls", "urls")


def test_remembered_credentials_do_not_follow_a_list_to_another_origin(shell, two):
    shell.env["TOKEN"] = "sesame"
    (file := shell.folder / "urls.txt").write_text(two[0].url)
    shell.run("crawl", "--urls", file, "--bearer", "env:TOKEN")
    assert not shell.run("export", "--format", "urls").stdout
    file.write_text(two[1].url)
    assert "credentials go only to their own origin" in shell.refuses("crawl", "--urls", file)
    shell.run("crawl")
    assert {hit.headers.get("Authorization") for hit in two[1].log} == {None}


def test_discovered_pages_are_exported_as_urls_unless_they_need_credentials(shell, two):
    shell.run("crawl", two[0].url, "--no-extract")
    shell.run("crawl", two[1].url, "--no-extract", "--bearer", "sesame")
    done = shell.run("export", "--format", "urls")
    assert done.stdout.split() == [two[0].url + "/", two[0].url + "/other"] and "left out 2 URLs" in done.stderr
    assert len(shell.run("export", "--format", "urls", "--include-restricted").stdout.split()) == 4


def test_a_list_is_declared_checked_and_extracted_again_offline(shell, two):
    (shell.folder / "pages.txt").write_text(f"{two[0].url}/d/a\n{two[1].url}/d/a\n")
    (shell.folder / "asynccrawl.toml").write_text('[sources.mine]\ntype = "urls"\nfile = "pages.txt"\narchive = true')
    shell.run("check")
    assert shell.json("crawl")["added"] == 2
    for site in two:
        site.stop()
    assert shell.json("extract", "--offline", "--drop", "h1")["updated"] == 2


def test_commands_ignore_the_parameters_that_a_list_does(shell, two):
    url = two[0].url + "/d/a?ref=1"
    (shell.folder / "pages.txt").write_text(url)
    assert shell.json("crawl", "--urls", "pages.txt", "--ignore-parameter", "ref")["added"] == 1
    assert shell.json("why", url)["state"] == "crawled"
    assert shell.json("exclude", url)["deleted"] == 1
