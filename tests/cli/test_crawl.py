import json
import os
import shlex
import signal
import subprocess
import sys
import time

import pytest

from tests.support.commands import Shell
from tests.support.sites import Reply, hub, page, redirect

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and pseudo-terminals")


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def suggested(stderr, purpose):
    (line,) = [line for line in stderr.splitlines() if line.strip().startswith(purpose)]
    return shlex.split(line.partition("asynccrawl ")[2])


def test_the_summary_groups_failures_and_its_commands_work(shell, serve):
    site = serve({"/": page("home", "/a?x=1&y=2", "/b", "/c"), "/c": Reply(status=403)})
    done = shell.run("crawl", site.url, "--db", "my kb.db")
    assert not done.stdout
    assert "1 added, 3 failed" in done.stderr
    assert "2  http_error  HTTP 404" in done.stderr
    assert "1  http_error  HTTP 403" in done.stderr
    assert "HTTP 404" in shell.run(*suggested(done.stderr, "look into")).stdout
    shell.run(*suggested(done.stderr, "get the documents"))
    assert (shell.folder / "documents.jsonl").read_text().count("\n") == 1


def test_settings_are_remembered_and_can_be_taken_back(shell, serve):
    site = serve(hub(2) | {"/p0": page("p0", "/deep"), "/deep": page("deep")})
    (shell.folder / "out.txt").write_text("/p1\n")
    assert shell.json("crawl", site.url, "--name", "kb", "--depth", 1, "--exclude-file", "out.txt")["added"] == 2
    assert shell.json("crawl")["added"] == 0
    assert shell.json("crawl", "kb", "--depth", "none", "--exclude", "")["added"] == 2


def test_a_budget_is_incomplete_and_resumes(shell, serve):
    site = serve(hub(6))
    done = shell.run("crawl", site.url, "--max-pages", 2, "--json")
    assert json.loads(done.stdout)["status"] == "incomplete"
    assert shell.json(*suggested(done.stderr, "resume"))["added"] == 5


def test_review_first(shell, serve):
    paths = ["/blog/1", "/blog/2", "/docs/1"]
    site = serve({"/": page("home", *paths)} | {path: page(path) for path in paths})
    assert shell.json("crawl", site.url, "--no-extract")["discovered"] == 4
    assert "(2 URLs)  /blog/*" in shell.run("tree").stdout
    assert shell.json("exclude", "/blog/*")["skipped"] == 2
    assert shell.json("extract")["added"] == 2
    assert shell.json("exclude", "--undo", site.url + "/blog/*")["discovered"] == 2
    assert shell.json("extract")["added"] == 2


def test_undoing_a_rule_of_the_file_says_that_it_will_return(shell, serve):
    site = serve(hub(2))
    (shell.folder / "asynccrawl.toml").write_text(f'[sources.docs]\nurl = "{site.url}"\nexclude = ["/p0"]\n')
    shell.run("crawl")
    shell.run("exclude", "/p1")
    (warning,) = shell.json("exclude", "--undo", "/p0", "/p1")["warnings"]
    assert warning.startswith("/p0: it came from the configuration file")


def test_credentials_are_sent_and_remembered_only_by_reference(shell, serve):
    site, env = serve(hub(0)), {"TOKEN": "token-value"}
    (shell.folder / "key").write_text("key-value\n")
    flags = ["--bearer", "env:TOKEN", "--header", "X-Key: file:key", "--cookie", "a=env:TOKEN", "--user-agent", "mine"]
    shell.run("crawl", site.url, *flags, env=env)
    site.log.clear()
    shell.run("crawl", env=env)
    sent = [site.log[-1].headers[name] for name in ("Authorization", "X-Key", "Cookie", "User-Agent")]
    assert sent == ["Bearer token-value", "key-value", "a=token-value", "mine"]
    assert b"-value" not in shell.db.read_bytes()
    assert not shell.export()[0]["permissions"]["public"]


def test_browser_flags_add_to_those_remembered(shell, serve):
    site = serve(hub(0))
    (shell.folder / "open.js").write_text("openAll()", "utf-16")
    shell.run("crawl", site.url, "--render", "never", "--wait-for", "main")
    shell.run("crawl", "--script", "open.js")
    assert b'{"script": "openAll()", "wait_for": "main"}' in shell.db.read_bytes()


def test_a_session_file_is_sent_until_it_is_forgotten(shell, serve):
    site = serve(hub(0))
    (shell.folder / "cookies.txt").write_text("127.0.0.1\tFALSE\t/\tFALSE\t0\tsession\tsigned-in\n")
    for flags in (["--session-file", "cookies.txt"], []):
        shell.run("crawl", site.url, *flags)
        assert site.log[-1].headers.get("Cookie") == "session=signed-in"
    shell.run("crawl", "--no-login")
    assert "Cookie" not in site.log[-1].headers
    assert "it has no password" in shell.refuses("crawl", "--login-url", "/login", "--login-user", "me")


def test_the_report_is_printed_on_every_exit_1(shell, serve):
    site = serve({"/": Reply(status=403)})
    (shell.folder / "out.jsonl").write_text("precious")
    report = shell.json("crawl", site.url, "-o", "out.jsonl", exits=1)
    assert (report["status"], "403" in report["error"]) == ("failed", True)
    assert (shell.folder / "out.jsonl").read_text() == "precious"


def test_a_source_that_cannot_run_fails_the_command_but_not_the_others(shell, serve):
    shell.run("crawl", serve(hub(0)).url, "--name", "locked", "--bearer", "env:TOKEN", env={"TOKEN": "token-value"})
    shell.run("crawl", serve(hub(1)).url)
    report = shell.json("crawl", exits=1)
    assert report["unchanged"] == 2
    assert "TOKEN" in report["error"]


def test_held_deletions_are_listed_with_the_way_on(shell, serve):
    site = serve(hub(12))
    shell.run("crawl", site.url)
    site.routes = {"/": site.routes["/"]}
    stderr = shell.run("crawl", exits=1).stderr
    assert f"{site.url}/p11" in stderr
    assert shell.json(*suggested(stderr, "apply"))["deleted"] == 12


def test_only_finds_its_source(shell, serve):
    one, other = serve(hub(2)), serve(hub(2))
    shell.run("crawl", one.url, other.url)
    other.routes["/p1"] = page("new")
    one.log.clear()
    assert shell.json("crawl", "--only", other.url + "/p1")["updated"] == 1
    assert "is not part of" in shell.refuses("crawl", one.url, "--only", other.url + "/p1")
    assert "name the source" in shell.refuses("crawl", "--only", "/p1")
    assert not one.log


def test_output_holds_only_the_sources_crawled(shell, serve):
    shell.run("crawl", serve(hub(3)).url)
    assert shell.run("crawl", serve(hub(1)).url, "-q", "-o", "out.jsonl").stderr == ""
    assert (shell.folder / "out.jsonl").read_text().count("\n") == 2


def test_push_follows_the_crawl(shell, serve):
    (shell.folder / "asynccrawl.toml").write_text('[sinks.files]\ntype = "folder"\npath = "mirror"\n')
    assert shell.json("crawl", serve(hub(1)).url, "--push")["added"] == 2
    assert len(list((shell.folder / "mirror").rglob("*.md"))) == 2


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGTERM"])
def test_a_signal_stops_a_run_that_others_can_watch_and_that_resumes(shell, serve, name):
    site = serve(hub(1) | {"/p0": page("p0", "/p1"), "/p1": page("p1", "/p2"), "/p2": page("slow", delay=600)})
    with shell.start("crawl", site.url, "--json", start_new_session=True) as crawl:
        try:
            wait_until(lambda: "/p2" in site.requested() and shell.json("status")["sources"][0]["documents"] == 3)
            (source,) = shell.json("status")["sources"]
            assert (source["running"], source["pending"], source["runs"][0]["report"]["added"]) == (True, 1, 3)
            assert "another run" in shell.json("crawl", exits=1)["error"]
            assert "another run" in shell.refuses("exclude", "/p0", exits=1)
            os.killpg(crawl.pid, getattr(signal, name))
            stdout, stderr = crawl.communicate(timeout=60)
        finally:
            crawl.kill()
    assert (crawl.returncode, json.loads(stdout)["status"]) == (130, "incomplete")
    site.routes["/p2"] = page("quick")
    assert shell.json(*suggested(stderr, "resume"))["added"] == 1


def test_a_pipe_gets_plain_lines(shell, serve, monkeypatch):
    monkeypatch.setattr("asynccrawl.cli.progress._FIRST_LINE_SECONDS", 0.05)
    stderr = shell.run("crawl", serve(hub(1, delay=0.1)).url).stderr
    assert "queued, 0 failed" in stderr
    assert "\x1b" not in stderr


@posix
def test_a_terminal_gets_a_live_display_in_which_markup_is_text(shell, serve):
    site = serve(hub(1) | {"/p0": page("slow", delay=600)})
    screen, terminal = os.openpty()
    words = "crawl", site.url, "--name", "[/bold]kb"
    with shell.start(*words, stdout=subprocess.DEVNULL, stderr=terminal, env={"TERM": "xterm"}) as crawl:
        os.close(terminal)
        try:
            shown = b""
            while b"pages/s" not in shown:
                shown += os.read(screen, 4096)
            crawl.terminate()
            while b"interrupted" not in shown:
                shown += os.read(screen, 4096)
            assert crawl.wait(60) == 130
        finally:
            crawl.kill()
            os.close(screen)
    assert shown.count(b"[/bold]kb") >= 2
    assert shown.rfind(b"\x1b[?25h") > shown.rfind(b"\x1b[?25l"), "the cursor is left hidden"


def test_a_reader_that_leaves_is_no_error(tmp_path, shell, serve):
    shell.run("crawl", serve(hub(1)).url)
    for words in (["export"], ["tree"]):
        with Shell(tmp_path).start(*words) as process:
            process.stdout.close()
            assert (process.stderr.read(), process.wait()) == ("", 141)


@pytest.mark.parametrize(("start", "exits"), [("/", 1), ("/forbidden", 1), ("/login", 0)])
def test_a_site_behind_a_login_form_names_the_flags(shell, serve, start, exits):
    routes = {"/": redirect("/login", 302), "/forbidden": redirect("/users/sign_in?back=%2F", 302)}
    routes["/login"] = Reply("<title>Log in</title><form><input name=user><input type=password></form>")
    site = serve(routes | {"/robots.txt": Reply("User-agent: *\nDisallow: /users/", content_type="text/plain")})
    said = shell.run("crawl", site.url + start, exits=exits).stderr
    assert "--login-url URL" in said
    assert "--ignore-robots" not in said


def test_deletions_are_explained_and_status_says_how_to_apply_held_ones(shell, serve):
    site = serve(hub(20))
    shell.run("crawl", site.url)
    site.routes["/p0"] = page("/p0", head="<meta name=robots content=noindex>")
    assert f"Deleted: 1 noindex such as {site.url}/p0" in " ".join(shell.run("crawl").stderr.split())
    site.routes = hub(1)
    look = suggested(shell.run("crawl", exits=1).stderr, "look into a deletion")
    assert site.url + "/p" in shell.run(*look).stdout
    assert "--allow-mass-delete" in shell.run("status").stdout


def test_a_start_page_that_wants_credentials_names_the_flags(shell, serve):
    site = serve({"/": Reply(status=401)})
    assert "--basic-auth env:VARIABLE" in shell.run("crawl", site.url, exits=1).stderr
