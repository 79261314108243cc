import sqlite3
from argparse import ArgumentTypeError
from contextlib import closing
from dataclasses import fields

import pytest

from asynccrawl import Extraction, Website
from asynccrawl.cli import COMMANDS
from asynccrawl.cli.arguments import Parser, add_database, duration, share, size
from asynccrawl.cli.crawl import crawl_command
from asynccrawl.sources.settings import Controls
from tests.support import ROOT
from tests.support.commands import Shell
from tests.support.sites import hub


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_help_and_is_documented(shell, name):
    assert f"  {name} " in shell.run("--help").stdout
    assert "--db" in shell.run(name, "--help").stdout
    assert f"`{name}" in (ROOT / "docs/cli.md").read_text("utf-8")


def test_every_setting_and_control_has_a_documented_flag():
    add_database(parser := Parser("crawl", ""))
    crawl_command(parser)
    flagged = {part for action in parser._actions for part in action.dest.split(".")}
    settings = {each.name for kind in (Website, Extraction, Controls) for each in fields(kind)}
    assert settings - flagged == {"transforms", "url_filter", "from_file", "discovered", "offline"}
    manual = "".join((ROOT / "docs" / name).read_text("utf-8") for name in ("cli.md", "settings.md"))
    flags = [action.option_strings[0] for action in parser._actions if action.option_strings]
    assert [flag for flag in flags if flag not in manual and flag != "-h"] == []


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--depth", "-1"], "--depth: takes a whole number"),
        (["--depth", "9" * 30], "--depth: takes a whole number"),
        (["--dept", "1"], "did you mean '--depth'?"),
        (["--throttle", "nan"], "--throttle: takes a time"),
        (["--max-time", "0"], "max_time: expected a number, more than 0"),
        (["--max-pages", "0"], "--max-pages: takes a whole number, 1 or more"),
        (["--workers", "0"], "--workers"),
        (["--render", "sometimes"], "--render: invalid choice"),
        (["--quick", "--rebuild"], "cannot be used together"),
        (["--content", "div["], "not a valid CSS selector"),
        (["--exclude", "“/blog/*”"], "left the quotes on"),
        (["--exclude-file", "absent.txt"], "cannot read absent.txt"),
        (["--config", "absent.toml"], "cannot read absent.toml"),
        (["--ca-file", "absent.pem"], "absent.pem"),
        (["--script", "absent.js"], "cannot read absent.js"),
        (["--bearer", "env:NOT_SET_ANYWHERE"], "NOT_SET_ANYWHERE is not set"),
        (["--public", "--allow", "staff"], "not both"),
        (["--only", "ftp://localhost/x"], "not an http or https URL"),
        (["--push"], "needs a sink"),
        (["-o", "crawl.db"], "belongs to the database"),
        (["-o", "-", "--json"], "stdout"),
        (["--db", "no/such/folder/crawl.db"], "cannot use"),
        (["--db", "x" * 250], "name too long"),
        (["--db", ""], "cannot be empty"),
        (["--name", "\udcff"], "not valid text"),
        (["http://"], "not an http or https URL"),
        (["u:pw@a.test"], "cannot carry a password"),
    ],
)
def test_bad_input_gets_one_line_before_any_request_or_database(shell, serve, words, message):
    site = serve(hub(1))
    assert message in shell.refuses("crawl", site.url, *words)
    assert not site.log
    assert not list(shell.folder.iterdir())


@pytest.mark.parametrize(
    "words",
    [
        ["--exclude", "http://u:hunter2@a.test/x"],
        ["--header", "hunter2"],
        ["--cookie", "hunter2"],
        ["--baerer=hunter2"],
        ["--login-password-env", "hunter2!"],
    ],
)
def test_a_mistyped_secret_is_not_echoed(shell, serve, words):
    assert "hunter2" not in shell.refuses("crawl", serve().url, *words)


@pytest.mark.parametrize(
    "words", ["export", "status", "tree", "why x", "external", "exclude /x", "extract", "prune", "remove x", "check"]
)
def test_only_crawl_creates_a_database(shell, words):
    shell.refuses(*words.split())
    assert not list(shell.folder.iterdir())


def test_a_foreign_database_is_left_alone(shell, serve):
    with closing(sqlite3.connect(shell.db)) as db:
        db.execute("CREATE TABLE precious (x)")
    before = shell.db.read_bytes()
    for words in (["crawl", serve().url], ["status"]):
        assert "not an asynccrawl database" in shell.refuses(*words)
    assert shell.db.read_bytes() == before


def test_an_unknown_command_gets_a_hint(shell):
    assert "did you mean 'status'?" in shell.refuses("stauts")
    assert "put 'crawl' before it" in shell.refuses("example.invalid")
    assert "the command comes first" in shell.refuses("--db", "x", "status")


def test_quantities():
    assert [duration(each) for each in ("0.5", "250ms", "36H", "1h30m", "7 d")] == [0.5, 0.25, 129_600, 5400, 604_800]
    assert [size("20MB"), size("1.5k"), share("25%"), share(".5")] == [20_000_000, 1500, 0.25, 0.5]
    for parse, text in [(duration, "-1"), (duration, "inf"), (duration, ""), (size, "2 miles"), (share, "25")]:
        with pytest.raises(ArgumentTypeError):
            parse(text)


def test_commands_import_only_what_they_need(tmp_path, serve):
    def imported(*words):
        log = Shell(tmp_path, PYTHONPROFILEIMPORTTIME="1").run(*words).stderr
        return {line.rpartition("|")[2].strip() for line in log.splitlines()}

    crawling = imported("crawl", serve(hub(1)).url)
    assert "aiohttp" in crawling
    assert not crawling & {"rich", "numpy", "aiohttp.web", "asynccrawl.search.index"}
    assert not (imported("status") | imported("export")) & {"aiohttp", "rich", "selectolax"}
