import json
from pathlib import Path

import pytest

from asynccrawl import Extraction, Secret, UsageError, Website
from asynccrawl.config import Config, resolve
from asynccrawl.store.sources import SourceState, StoredSource

SITE = '[sources.docs]\nurl = "https://example.com/docs/"\n'
TOKEN = Secret(env="WIKI_TOKEN")
NO_FILE = Config()


def row(source, **state):
    """What the database holds once the source has run."""
    return StoredSource(
        1, source.name, source.type, source.home, json.loads(json.dumps(source.remembered())), [], SourceState(**state)
    )


def one(config=NO_FILE, before=None, target=None, **flags):
    (source,) = resolve(config, [row(before)] if before else [], [target] if target else [], flags)
    return source


def test_flags_override_the_file_which_overrides_memory(load):
    remembered = Extraction(drop=[".a"], keep=[".a"], content=".a")
    before = Website("https://example.com/docs/", name="docs", depth=1, throttle=1, retries=1, extraction=remembered)
    config = load(SITE + 'depth = 2\nthrottle = 2\nextraction = { drop = [".b"], keep = [".b"] }')
    source = one(config, before, depth=3, extraction={"drop": [".c"]})
    assert (source.depth, source.throttle, source.retries) == (3, 2, 1)
    assert source.extraction == Extraction(drop=[".c"], keep=[".b"], content=".a")


def test_what_is_remembered_comes_back_the_same(load):
    source = Website("example.com", bearer=TOKEN, headers={"Accept": "x", "X-Key": TOKEN}, proxy="http://localhost:1")
    assert one(before=source) == source
    rows = one(load('[sources.a]\ntype = "sql"\ndatabase = "sqlite:///a.db"\ntables = [{ name = "t", text = "x" }]'))
    assert one(before=rows) == rows


def test_a_key_taken_out_of_the_file_is_forgotten_but_a_flag_is_not(load):
    more = (
        'public = true\nbearer = { env = "WIKI_TOKEN" }\nheaders.X-Key = { env = "WIKI_TOKEN" }\nextraction.drop = "p"'
    )
    before = one(load(SITE + more), depth=1, headers={"Accept": "x"})
    assert one(load(SITE), before) == Website(
        "https://example.com/docs/", name="docs", depth=1, headers={"Accept": "x"}
    )


def test_a_login_merges_key_by_key_and_can_be_cleared(load):
    config = load(SITE + 'login = { url = "/in", username = "ann", password = { env = "WIKI_TOKEN" } }')
    before = one(config, login={"username": "bob"}, browser={"wait_for": "main"})
    assert (before.login.url, before.login.username, before.login.password) == ("https://example.com/in", "bob", TOKEN)
    assert one(before=before) == before
    assert one(before=before, login=None).login is None
    after = one(load(SITE), before)
    assert (after.login, after.browser.wait_for) == (None, "main")


def test_transforms_are_only_dropped_on_purpose(load):
    before = one(load(SITE + 'transforms = ["hooks:redact"]'))
    for config in (NO_FILE, load(SITE)):
        with pytest.raises(UsageError, match="docs last ran with transforms"):
            one(config, before)
    assert not one(load(SITE + "transforms = []"), before).transforms


def test_a_source_never_runs_without_the_credentials_that_a_program_gave_it(load):
    before = Website("example.com", headers={"X-Key": "literal"})
    for flags in ({}, {"headers": {"Accept": "x"}}):
        with pytest.raises(UsageError, match="last ran with headers"):
            one(before=before, **flags)
    assert one(before=before, headers={"X-Key": TOKEN}).has_credentials


def test_with_no_target_those_that_cannot_run_are_left_out(load):
    shelf = one(load('[sources.shelf]\ntype = "hooks:Shelf"\npath = "."'))
    others = [Website("a.example", bearer=Secret(env="NOT_SET")), Website("b.example"), one(load(SITE))]
    told = []
    sources = resolve(load('[sources.new]\nurl = "c.example"'), list(map(row, others)), [], {}, left_out=told.append)
    assert [each.name for each in sources] == ["new", "b.example"]
    assert "NOT_SET is not set" in told[0]
    assert "docs is no longer in" in told[1]
    with pytest.raises(UsageError, match="shelf is made of code"):
        one(before=shelf)


@pytest.mark.parametrize(("kind", "settings"), [("hooks:Shelf", {}), ("website", {"transforms": ["hooks:redact"]})])
def test_a_database_names_no_code(load, kind, settings):
    load(SITE + 'transforms = ["hooks:redact"]')
    stored = StoredSource(1, "a", kind, None, {"url": "example.com"} | settings, [], SourceState())
    with pytest.raises(UsageError, match="code"):
        resolve(NO_FILE, [stored], ["a"], {})


@pytest.mark.parametrize("target", ["docs", "example.com/docs", "http://www.example.com/docs/", "new.example/en/"])
def test_a_url_finds_the_source_that_has_it(load, target):
    source = one(load(SITE))
    stored = [row(source, given=source.url, start="https://new.example/en/")]
    assert resolve(load(SITE), stored, [target, "docs"], {}) == [source]
    assert [each.name for each in resolve(NO_FILE, stored, [target], {})] == ["docs"]


def test_credentials_do_not_follow_a_name_to_another_origin(load):
    before = Website("example.com", name="docs", bearer=TOKEN)
    for config, stored in ((NO_FILE, before), (load(SITE + 'bearer = { env = "WIKI_TOKEN" }'), None)):
        with pytest.raises(UsageError, match="only to their own origin"):
            one(config, stored, "https://other.example", name="docs")
    assert one(NO_FILE, before, "https://other.example", name="docs", bearer=TOKEN).url == "https://other.example/"


def test_a_folder_is_found_by_any_spelling(load):
    before = one(target="project", name="mine", depth=1)
    assert before.path == load.folder
    assert one(before=before, target="./project/../project/") == before


def test_a_flag_applies_to_the_sources_that_take_it(load):
    site, folder = resolve(NO_FILE, [], ["localhost:8000", "project"], {"subtree": True})
    assert (site.subtree, folder.type) == (True, "folder")
    with pytest.raises(UsageError, match="subtree is not a setting of"):
        one(target="project", subtree=True)


@pytest.mark.parametrize(
    ("targets", "flags", "message"),
    [
        (["dcos"], {}, "no source or folder named 'dcos'; did you mean 'docs'?"),
        (["wiki.exmaple.com"], {}, "did you mean 'wiki.example.com'?"),
        (["intranet"], {}, "needs its http://"),
        (["./missing"], {}, "there is no folder ./missing"),
        (["project/hooks.py"], {}, "is a file"),
        (["mirror.example"], {}, "both a folder and a site"),
        (["docs"], {"name": "manual"}, "cannot be renamed"),
        (["a.example", "b.example"], {"name": "x"}, "exactly one"),
        (["project"], {"name": "docs"}, "already the name of a website source"),
        (["me:hunter22@example.com"], {}, "cannot carry a password"),
    ],
)
def test_a_doubtful_target_is_refused(load, targets, flags, message):
    Path("mirror.example").mkdir()
    with pytest.raises(UsageError) as error:
        resolve(load(SITE), [row(Website("wiki.example.com"))], targets, flags)
    assert message in str(error.value)
    assert "hunter22" not in str(error.value)
