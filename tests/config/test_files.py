import re
import subprocess
import sys
from pathlib import Path

import pytest

from asynccrawl import Secret, UsageError, config
from tests.support import ROOT

SITE = '[sources.docs]\nurl = "docs.example.com"\n'


def problems(load, text):
    with pytest.raises(UsageError) as error:
        load(text)
    return [line.partition("asynccrawl.toml")[2].removeprefix(": ") for line in str(error.value).splitlines()]


def test_the_default_file_is_optional_but_a_named_one_is_not(load):
    assert config.load(None) == config.Config()
    with pytest.raises(UsageError, match=r"cannot read other\.toml"):
        config.load(Path("other.toml"))
    Path("asynccrawl.toml").write_text(SITE)
    assert config.load(None).sources["docs"].url == "https://docs.example.com/"


def test_every_kind_of_value(load):
    (load.folder / "key.txt").write_text("a-key-in-a-file\r\n")
    loaded = load("""
        [sources.docs]
        url = "https://docs.example.com"
        throttle = 1
        exclude = "/old/*"
        render = "never"
        transforms = ["hooks:redact"]
        headers = { Accept-Language = "fr", X-Key = { file = "key.txt" } }
        extraction = { drop = [".ad"], fields = { release = ".version" } }
        [sources.notes]
        type = "custom"
        discover = "hooks:discover"
        extract = "hooks.py:fetch"
        [sources.shelf]
        type = "hooks:Shelf"
        path = "shelf"
        rows = 2
        [sources.rows]
        type = "sql"
        database = "sqlite:///notes.db"
        tables = [{ name = "notes", text = "body" }]
        [sinks.copy]
        type = "folder"
        path = "out"
        [sinks.index]
        type = "elasticsearch"
        url = "http://localhost:9200"
        api_key = { env = "WIKI_TOKEN" }
        [sinks.mine]
        type = "hooks:printer"
        [embedding]
        model = "./model"
    """)
    docs, notes, shelf, rows = loaded.sources.values()
    assert (docs.name, docs.throttle, docs.exclude, docs.extraction.drop) == ("docs", 1, ("/old/*",), (".ad",))
    assert (docs.headers["Accept-Language"], docs.headers["X-Key"].reveal()) == ("fr", "a-key-in-a-file")
    assert (docs.transforms[0].__name__, notes.extract.__name__) == ("redact", "fetch")
    assert (shelf.type, shelf.path, shelf.rows) == ("Shelf", load.folder / "shelf", 2)
    assert (rows.database, rows.tables[0].text) == (f"sqlite:///{load.folder}/notes.db", ("body",))
    assert (loaded.sinks["copy"].path, loaded.sinks["index"].api_key) == (load.folder / "out", Secret(env="WIKI_TOKEN"))
    assert (type(loaded.sinks["mine"]).__name__, loaded.embedder.model) == ("Printer", str(load.folder / "model"))


def test_every_problem_is_told_at_once(load):
    assert problems(
        load,
        """
        [source.x]
        [sources."docs.example.com"]
        url = "docs.example.com"
        dept = 2
        drop = ".ad"
        sitemaps = "yes"
        render = "alway"
        exclude = ["/a", 2]
        throttle = -1
        concurrency = 0
        bearer = { env = "WIKI_TOKN" }
        [sources.wiki]
        type = "confluense"
        [sources.blog]
        type = "wordpress"
        """,
    ) == [
        "source: unknown key; did you mean 'sources'?",
        "sources.\"docs.example.com\".dept: unknown key; did you mean 'depth'?",
        "sources.\"docs.example.com\".drop: unknown key; did you mean 'extraction.drop'?",
        'sources."docs.example.com".sitemaps: expected true or false, not a string',
        "sources.\"docs.example.com\".render: expected one of auto, always, never; did you mean 'always'?",
        'sources."docs.example.com".exclude[1]: expected a string, not a whole number',
        'sources."docs.example.com".throttle: expected a number, 0 or more, not -1',
        'sources."docs.example.com".concurrency: expected a whole number, 1 or more, not 0',
        'sources."docs.example.com".bearer: the environment variable WIKI_TOKN is not set;'
        " did you mean 'WIKI_TOKEN'?",
        "sources.wiki.type: expected one of website, urls, custom, folder, sql, wordpress, confluence, zendesk,"
        " salesforce; did you mean 'confluence'?",
        "sources.blog: url is missing",
    ]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (SITE + "depth = true", "expected a whole number, not true or false"),
        (SITE + "depth = 1.5", "not a fraction"),
        (SITE + 'name = "other"', "that of its table"),
        (SITE + 'from_file = ["x"]', "unknown key"),
        (SITE + 'transforms = ["hook:redact"]', "no module 'hook'; did you mean 'hooks'?"),
        (SITE + 'transforms = ["hooks:redakt"]', "did you mean 'redact'?"),
        (SITE + 'transforms = ["hooks.redact"]', 'named as "module:name"'),
        (SITE + 'transforms = ["hooks:printer"]', "not a function"),
        (SITE + "transforms = [1]", 'expected "module:name", not a whole number'),
        (SITE + 'browser = "chrome"', "expected a table, not a string"),
        (SITE + "timeout = inf", "not one so large"),
        (SITE + 'bearer = { file = "none.txt" }', "cannot read the secret"),
        (SITE + 'extraction.drop = ["a >"]', "not a valid CSS selector"),
        (SITE + 'ca_file = "C:\\temp\\new.pem"', "single quotes"),
        (SITE + 'ca_file = "C:\\Users"', "single quotes"),
        (SITE + "user_agent = “bot”", "curly quotes"),
        (SITE + "sitemaps = False", "lower case"),
        ('[sources.docs.example.com]\nurl = "x"', 'needs quotes: [sources."docs.example.com"]'),
        ('[[sources]]\nurl = "x"', "expected tables such as [sources.NAME]"),
        ('[sources]\nurl = "x"', "expected a table such as [sources.NAME]"),
        ('[sources.a]\ntype = "hooks:Unfinished"', "Unfinished lacks connect"),
        ('[sources.a]\ntype = "hooks:Printer"', "not a subclass of Connector"),
        ('[sinks.a]\npath = "x"', "type is missing"),
        ('[sinks.a]\ntype = "hooks:redact"', "a sink is an object with"),
    ],
)
def test_a_mistake_is_explained(load, text, message):
    (problem,) = problems(load, text)
    assert message in problem


@pytest.mark.parametrize(
    "line",
    [
        'bearer = "hunter22"',
        'bearer = { value = "hunter22" }',
        'bearer = { env = "xox-hunter22" }',
        'baerer = "hunter22"',
        'headers = { Authorization = "hunter22" }',
        'proxy = "localhost:3128:me:hunter22"',
        'cookies = { id = "hunter22" }',
        'proxy = "http://me:hunter22@localhost:3128"',
        '[sinks.a]\ntype = "postgres"\nurl = "postgresql://localhost/db?password=hunter22"',
        '[sources.db]\ntype = "sql"\ntables = [{ name = "notes", text = "body" }]\n'
        'database = "mssql+pyodbc:///?odbc_connect=DSN%3Dx%3BPWD%3Dhunter22"',
    ],
)
def test_a_literal_secret_is_refused_and_not_repeated(load, line):
    (problem,) = problems(load, SITE + line)
    assert "hunter22" not in problem


def test_secrets_need_not_be_at_hand_for_a_command_that_sends_none(load):
    assert load(SITE + 'bearer = { env = "NOT_SET" }', secrets=False).sources["docs"].bearer == Secret(env="NOT_SET")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows(load, encoding):
    text = SITE + 'exclude = ["/café"]\n'
    assert load(text.replace("\n", "\r\n"), encoding) == load(text)
    with pytest.raises(UsageError, match="not UTF-8 at line 3"):
        load(text, "cp1252")


def test_only_the_types_named_are_imported(load):
    load(SITE)
    code = "import sys, asynccrawl.config as c; c.load('project/asynccrawl.toml'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True)
    assert not re.search(r"asynccrawl\.(sinks|search|sources\.connectors)", modules)


def test_the_manuals_examples_load(load):
    examples = re.findall(r"```toml\n(.*?)```", (ROOT / "docs/configuration.md").read_text(), re.DOTALL)
    assert examples
    assert all(load(each, secrets=False).sources for each in examples)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text", ['// old\n ["/a#b", " /é/*", ""]\r\n', "# old\r\n/a#b # why\r\n\r\n\t/é/*", "/a#b\r/é/*\r"]
)
def test_a_list_of_exclusions(tmp_path, text, encoding):
    (tmp_path / "list").write_bytes(text.encode(encoding))
    assert config.read_patterns(tmp_path / "list") == ["/a#b", "/é/*"]


@pytest.mark.parametrize("text", ['["/a",', '{"urls": ["/a"]}', "[1]", '"/a",\n"/b"', 'urls\n["/a"]'])
def test_broken_json_is_never_taken_for_a_line(tmp_path, text):
    (tmp_path / "list").write_text(text)
    with pytest.raises(UsageError, match="JSON"):
        config.read_patterns(tmp_path / "list")


@pytest.mark.parametrize("line", ["“/blog/*”", "- /blog/*", "/blog/*, /tags/*", "http://a.test/x;http://a.test/y"])
def test_a_line_that_would_match_nothing_is_refused(tmp_path, line):
    (file := tmp_path / "list.txt").write_text(f"/old\u200b\nSmith, John.pdf\n{line}\n", "utf-8")
    with pytest.raises(UsageError, match="line 3"):
        config.read_patterns(file)
    file.write_text(file.read_text("utf-8").replace(line, ""), "utf-8")
    assert config.read_patterns(file) == ["/old", "Smith, John.pdf"]
