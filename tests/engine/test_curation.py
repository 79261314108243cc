"""Rules mean what they name."""

import random

import pytest

from asynccrawl import Folder
from asynccrawl.errors import UsageError
from asynccrawl.sources.patterns import Patterns, rule_for
from asynccrawl.sources.website.site import Site
from tests.support.commands import QuickShell
from tests.support.sites import hub


@pytest.mark.parametrize("site", [None, Site("http://127.0.0.1")])
def test_the_rule_for_a_key_matches_no_other(site):
    rng = random.Random(0)
    keys = {"/" + "".join(rng.choices("aA2*[", k=rng.randint(1, 4))) for _ in range(200)}
    for key in keys:
        rule = Patterns([rule_for(key)], site)
        assert [each for each in keys if rule.match(each, None)] == [key]
        branch = Patterns([rule_for(key) + "*"], site)
        assert {each for each in keys if branch.match(each, None)} == {each for each in keys if each.startswith(key)}


async def test_a_file_with_a_star_in_its_name(trial, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    for name in ("a*.txt", "ab.txt"):
        (notes / name).write_text(f"The {name} file.")
    await trial.crawl(Folder(path=notes, name="notes"))
    async with trial.crawler() as crawler:
        assert (await crawler.exclude("notes", ["a%2A.txt"])).deleted == 1
    assert (await trial.crawl(Folder(path=notes, name="notes"))).added == 0


async def test_an_undo_takes_back_one_rule_in_any_spelling(serve, trial):
    await trial.crawl(site := serve(hub(3)), name="s")
    async with trial.crawler() as crawler:
        await crawler.exclude("s", ["/p1", "/p*"])
        with pytest.raises(UsageError, match=r"/p2: it is still excluded by /p\*"):
            await crawler.exclude("s", ["/p2"], undo=True)
        assert (await crawler.exclude("s", [f"{site.url}/p*"], undo=True)).discovered == 2
    assert trial.reason("/p1") == "excluded"


def test_the_command_names_each_entry_that_did_nothing(serve, tmp_path):
    shell = QuickShell(tmp_path)
    shell.run("crawl", serve(hub(3)).url)
    assert "/q1: it matches nothing" in shell.run("exclude", "/p0", "/q1").stderr
    assert "/p2: there is no such exclusion" in shell.run("exclude", "--undo", "/p0", "/p2").stderr
